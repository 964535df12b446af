//! Runs each pass on the function in `snapshots/` that has its name, and compares what comes out with the snapshot beside
//! it. `INSTA_UPDATE=always` rewrites the snapshots.

use zonda_ir::{MatrixUnit, Module, Type, passes};
use zonda_kernel::{
    Capabilities, Compiled, DotProducts, Extent, Form, Function, MatrixUnits, Options, ParallelLoop, Parameter, Target,
};

use crate::legalize::{arena, atomics, barriers, faults, lanes, opaque, parameters};
use crate::lower::tiles::predicates;
use crate::lower::{addresses, alignment, elements, narrow, recurrences, reloads, unroll};
use crate::{Bits, Facts, Program, Summary, Tuning, sharing};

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
    registers: 255,
    spare_group_registers: 32 << 10,
    aligned_buffers: true,
    compute_units: 4,
    simd_width: 32,
    intel_compiler: false,
    software_subnormals: false,
    matrix_units: None,
    dot_products: DotProducts::NONE,
};
/// Of each count and each scalar.
const SIZE: u64 = 4096;

/// Each argument is a binding or a scalar of its own; but those of a second function, which is a combiner, are operands.
fn read(name: &str) -> Vec<Function> {
    let file = format!("src/snapshots/{name}.zir");
    let module: Module = std::fs::read_to_string(file).unwrap().parse().unwrap();
    let function = |(place, kernel): (usize, zonda_ir::Kernel)| {
        let parameter = |(index, argument): (u32, &zonda_ir::Argument)| match argument.kind.ty() {
            _ if place == 1 => Parameter::Operand(index as u8),
            Some(Type::GLOBAL_PTR) => Parameter::Address(index),
            _ => Parameter::Scalar(index),
        };
        Function { parameters: (0..).zip(&kernel.arguments).map(parameter).collect(), ..Function::new(kernel) }
    };
    module.kernels.into_iter().enumerate().map(function).collect()
}

fn compare(name: &str, text: String) {
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

fn check<T>(name: &str, pass: impl FnOnce(&mut Function) -> T) {
    let mut function = read(name).remove(0);
    pass(&mut function);
    passes::remove_dead_code(&mut function.kernel);
    zonda_ir::verify(&function.kernel).unwrap();
    compare(name, function.kernel.to_string());
}

/// The program, and the facts and the numbers of a launch of it.
fn launch(name: &str, capabilities: Capabilities, form: Form, forced: &str) -> (Program, Facts, Vec<u64>, Extent) {
    let mut functions = read(name).into_iter();
    let (body, combiner) = (functions.next().unwrap(), functions.next());
    let (bindings, changeable_scalars) = (body.parameters.len(), if name == "plans" { vec![1] } else { Vec::new() });
    let parallel = ParallelLoop {
        body,
        combiner,
        start: None,
        bindings,
        nested_tables: Vec::new(),
        row_starts: Vec::new(),
        changeable_scalars,
    };
    let target = Target { capabilities, form, options: Options::default() };
    let program = Program::new(parallel, target, Tuning { forced: forced.into(), ..Tuning::default() }).unwrap();
    let (scalars, extent) = (vec![SIZE; bindings], [0, 1, 2].map(|axis| if axis < form.axes() { SIZE } else { 1 }));
    let Summary { proved, effort, .. } = program.summarize(&scalars, extent);
    let scale = program.scale((&scalars, extent), effort, || u64::MAX);
    let shares = program.shares((&scalars, extent), &Bits::default(), |_| Some(1024)).0;
    (program, Facts { proved, scale, shares, ..Facts::default() }, scalars, extent)
}

/// The whole pipeline, with these words of a schedule forced.
fn compile(name: &str, capabilities: Capabilities, form: Form, forced: &str) -> Compiled {
    let (program, facts, scalars, extent) = launch(name, capabilities, form, forced);
    Compiled::clone(&program.compile(&facts, &scalars, extent).unwrap())
}

fn check_schedule(name: &str, form: Form, forced: &str) {
    let compiled = compile(name, GPU, form, forced);
    compare(name, format!("; {}\n{}", compiled.schedule, compiled.module));
}

#[test]
fn forks() {
    check("forks", |it| {
        it.fork_sites.push(None);
        sharing::separate(it);
    });
}

#[test]
fn lowering() {
    check("narrow", |it| narrow::run(&mut it.kernel) | narrow::skip_headers(&mut it.kernel));
    check("addresses", |it| addresses::share(&mut it.kernel));
    check("alignment", |it| alignment::mark(&mut it.kernel, &|index| [4, 2][index as usize]));
    check("elements", |it| {
        elements::promote(it, &Bits::default());
        passes::optimize(&mut it.kernel);
    });
    check("recurrences", |it| {
        assert!(recurrences::count_up(&mut it.kernel) && recurrences::forward_stores(it, &Bits::default()));
        passes::optimize(&mut it.kernel);
    });
    check("predicates", |it| {
        *it = predicates::straighten(it).unwrap();
        predicates::resolve(&mut it.kernel)
    });
    check("inner_rows", |it| predicates::split_off_inner_rows(&mut it.kernel));
    check("own_places", |it| predicates::split_off_own_places(&mut it.kernel, [1, 1]));
    check("reloads", |it| reloads::run(&mut it.kernel, 2));
    check("unroll", |it| {
        unroll::run(&mut it.kernel, 100, 0);
        passes::simplify(&mut it.kernel);
    });
}

#[test]
fn legalizing() {
    check("arena", |it| arena::move_private_arrays(it, &GPU));
    check("atomics", |it| atomics::expand(&mut it.kernel, &GPU));
    check("barriers", barriers::keep_together);
    check("faults", faults::lower);
    check("lanes", |it| lanes::flatten_groups(&mut it.kernel));
    check("opaque", opaque::hide_floats);
    check("parameters", parameters::prune);
}

#[test]
fn schedules() {
    check_schedule("proofs", Form::ForEach(1), "tile=1x1 wide=false");
    check_schedule("tiles", Form::ForEach(2), "tile=2x1");
    check_schedule("reduction", Form::Reduce(Type::I32), "unroll=0");
    check_schedule("updates", Form::ForEach(1), "gather=none tile=1x1 wide=false");
    check_schedule("overwrites", Form::ForEach(1), "gather=none tile=1x1 wide=false");
    check_schedule("retries", Form::ForEach(1), "gather=none tile=1x1 wide=false");
    check_schedule("teams", Form::ForEach(1), "team=2 turns=1 unroll=0 wide=false");
    check_schedule("kept_rows", Form::ForEach(1), "team=2 turns=1 keep=2 unroll=0 wide=false");
    check_schedule("balance", Form::ForEach(1), "balance=true turns=1 unroll=0 wide=false");
    check_schedule("nests", Form::ForEach(1), "jam=2 unroll=0 wide=false");
    check_schedule("staging", Form::ForEach(2), "stage=2 tile=1x1 wide=false");
    let cpu = Capabilities { cpu: true, private_memory_bytes: u32::MAX, ..GPU };
    compare("packing", compile("staging", cpu, Form::ForEach(2), "pack=4 tile=1x2 wide=false").module.to_string());
    compare("packed_nests", compile("packed_nests", cpu, Form::ForEach(1), "jam=2").module.to_string());
    check_schedule("transposition", Form::ForEach(2), "unroll=0 wide=false");
    check_schedule("gather", Form::ForEach(2), "unroll=0 wide=false");
}

#[test]
fn reshaping() {
    let (program, facts, scalars, extent) = launch("reshape", GPU, Form::ForEach(1), "");
    let reshaped =
        program.reshaped(&facts, (&scalars, extent), program.summarize(&scalars, extent).effort, || 0).unwrap();
    compare("reshape", format!("; {:?}\n{}", reshaped.extent, reshaped.program.parallel.body.kernel));
}

#[test]
fn products_of_bytes() {
    let dot_products = DotProducts { bytes: true, bfloat16: false };
    let cpu = Capabilities { cpu: true, private_memory_bytes: u32::MAX, dot_products, ..GPU };
    compare("dots", compile("bytes", cpu, Form::ForEach(2), "pack=8 tile=1x1 wide=false").module.to_string());
}

/// Even the smallest block is thousands of lines, so its snapshot has only those where work-items wait or work together.
#[test]
fn matrix_units() {
    let units = MatrixUnits { unit: MatrixUnit::Nvidia, bfloat16: true, tf32: true, mixed_bytes: true, blocks: true };
    let hopper = Capabilities { matrix_units: Some(units), ..GPU };
    for (name, forced) in [("fragments", "matrix=true tile=2x2"), ("blocks", "matrix=blocks tile=8x8")] {
        let compiled = compile("bytes", hopper, Form::ForEach(2), forced);
        let parsed: Module = compiled.module.to_string().parse().unwrap();
        parsed.kernels.iter().for_each(|kernel| zonda_ir::verify(kernel).unwrap());
        let marks = ["kernel", "barrier", "matrix.", "copy", "signal", "await", "publish", "multiply_blocks"];
        let text = parsed.to_string();
        let lines = text.lines().filter(|line| marks.iter().any(|mark| line.contains(mark)));
        let short = Vec::from_iter(lines.map(|line| &line[..line.len().min(120)]));
        compare(name, format!("; {}\n{}", compiled.schedule, short.join("\n")));
    }
}

#[test]
fn plans() {
    let compiled = compile("plans", GPU, Form::ForEach(1), "tile=1x1");
    compare("plans", crate::for_plans(&compiled, 2, true).unwrap().module.to_string());
}

#[test]
fn a_schedule_follows_the_device_and_takes_only_legal_words() {
    let few = Capabilities { registers: 64, ..GPU };
    let cpu = Capabilities { cpu: true, aligned_buffers: false, simd_width: 8, private_memory_bytes: u32::MAX, ..few };
    let of = |name, device, form, forced| compile(name, device, form, forced).schedule.to_string();
    let product = |device| of("product", device, Form::ForEach(2), "");
    assert_eq!(product(GPU), "tile=16x8 group=256 row=32 unroll=0 wide=true stage=8");
    assert_eq!(product(few), "tile=4x4 group=256 row=32 unroll=0 wide=true stage=8");
    assert_eq!(product(cpu), "tile=1x2 group=64 row=1024 unroll=0 wide=true pack=128");
    assert_eq!(
        of("reduction", cpu, Form::Reduce(Type::I32), "tile=2x2 group=1"),
        "tile=1x1 group=16 row=16 unroll=0 wide=false reduce=chunks levels=5"
    );
    assert!(of("transposition", GPU, Form::ForEach(2), "").ends_with("transpose=true"));
    assert!(of("arena", GPU, Form::ForEach(1), "tile=4x4 reduce=chunks").starts_with("tile=1x1"));
}
