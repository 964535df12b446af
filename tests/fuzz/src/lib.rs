//! Each target says whether its input was accepted. Whatever the input, it must return, and soon.

#![forbid(unsafe_code)]

mod heap;
mod seeds;

use zonda_ir::{Module, passes};
use zonda_kernel::{Capabilities, Cause, CompileError, Form, Options, Target};
use zonda_optimizer::{Facts, Program, Tuning};

pub use heap::ClassPath;
pub use seeds::write_seeds;

const GPU: Capabilities = Capabilities {
    cpu: false,
    fp64: true,
    approximations: true,
    int64_atomics: true,
    local_int64_atomics: true,
    float_atomic_add: false,
    sub_group_size: Some(32),
    sub_group_sizes: 32,
    max_group_size: 256,
    local_memory_bytes: 1 << 15,
    private_memory_bytes: 64,
    compute_units: 4,
    simd_width: 32,
    intel_compiler: true,
    software_subnormals: false,
    matrix_units: None,
    dot_products: zonda_kernel::DotProducts::NONE,
    registers: 255,
    spare_group_registers: 32 << 10,
    aligned_buffers: true,
};

pub fn spirv(bytes: &[u8]) -> bool {
    zonda_spirv::read(bytes, &[]).map(optimize).is_ok()
}

pub fn ir(bytes: &[u8]) -> bool {
    let Ok(module) = String::from_utf8_lossy(bytes).parse::<Module>() else { return false };
    let printed = module.to_string();
    assert!(printed.parse::<Module>().is_ok(), "what was printed does not parse:\n{printed}");
    optimize(module);
    true
}

/// Compiles the class's `void run(int)`, though no JVM has verified it.
pub fn class_file(bytes: &[u8], classes: &ClassPath) -> bool {
    let Some(mut heap) = heap::ImaginaryHeap::new(bytes, classes) else { return false };
    let outcome = compile(&mut heap);
    assert!(outcome.as_ref().err().is_none_or(|error| error.cause != Cause::Bug), "{outcome:?}");
    outcome.is_ok()
}

fn compile(heap: &mut heap::ImaginaryHeap) -> Result<(), CompileError> {
    let target = Target { capabilities: GPU, form: Form::ForEach(1), options: Options::default() };
    let translation = zonda_bytecode::translate(target, Default::default(), heap)?;
    let program = Program::new(translation.parallel, target, Tuning { eager: true, ..Tuning::default() })?;
    let (scalars, extent) = (vec![64; translation.captures.scalars.len()], [64, 1, 1]);
    let zonda_optimizer::Summary { proved, effort, .. } = program.summarize(&scalars, extent);
    let facts = Facts { proved, scale: program.scale((&scalars, extent), effort, || u64::MAX), ..Facts::default() };
    program.compile(&facts, &scalars, extent).map(drop)
}

fn optimize(mut module: Module) {
    module.kernels.iter_mut().for_each(passes::optimize);
}
