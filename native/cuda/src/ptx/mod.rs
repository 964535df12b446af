//! IR to PTX. Registers, scheduling and reconvergence are left to NVIDIA's driver.

mod arithmetic;
mod blocks;
pub(crate) mod bulk;
mod function;
mod legalize;
mod matrices;
mod memory;

use std::fmt::Write;
use std::sync::Arc;

use zonda_engine::LOCAL_ALIGN;
use zonda_ir::{Argument, BlockData, BlockProduct, Kernel, MathFunction, Module, passes};

use self::function::Function;
use crate::maps::Maps;

/// The oldest PTX that knows all of these targets; drivers have read it since 2020.
const VERSION: &str = "7.0";
/// The first that knows Hopper's own instructions.
const HOPPER_VERSION: &str = "8.0";
pub const MAX_ARGUMENT_BYTES: u32 = 4096;
const TARGETS: [u32; 4] = [80, 75, 70, 60];
/// The local memory that a launch adds, into which local pointer arguments are offsets.
const LAUNCH_LOCAL: &str = "launch_local";

#[derive(Clone, Copy)]
pub struct Target {
    /// The GPU's compute capability: 90 for 9.0.
    pub sm: u32,
}

pub struct Program {
    pub text: String,
    pub kernels: Vec<Entry>,
}

pub struct Entry {
    pub name: String,
    /// What the kernel is called in the PTX.
    pub symbol: String,
    pub arguments: Vec<Argument>,
    pub group_size: Option<[u32; 3]>,
    /// The local memory that each launch must add for the kernel's own variables.
    pub added_local_bytes: u32,
    /// The most registers that the values passed to one block take. The kernel needs at least as many.
    pub least_registers: u32,
    pub(crate) maps: Option<Arc<Maps>>,
}

#[derive(Debug, thiserror::Error)]
#[error("kernel {kernel:?} requires sub-groups of {size}, and NVIDIA's have 32")]
pub struct SubGroupError {
    kernel: String,
    size: u32,
}

pub fn compile(module: Module, target: Target) -> Result<Program, SubGroupError> {
    let (sm, version, suffix, align) = match target.sm {
        blocks::HOPPER if module.kernels.iter().any(blocks::has_products) => {
            (blocks::HOPPER, HOPPER_VERSION, "a", BlockProduct::PERIOD)
        }
        _ => (TARGETS.into_iter().find(|&sm| sm <= target.sm).unwrap_or(target.sm), VERSION, "", LOCAL_ALIGN),
    };
    let mut text = format!(".version {version}\n.target sm_{sm}{suffix}\n.address_size 64\n\n");
    let _ = writeln!(text, ".extern .shared .align {align} .b8 {LAUNCH_LOCAL}[];");
    let mut kernels = Vec::new();
    for (index, mut kernel) in module.kernels.into_iter().enumerate() {
        if let Some(size) = kernel.sub_group_size.filter(|&size| size != 32) {
            return Err(SubGroupError { kernel: kernel.name, size });
        }
        passes::expand_matrix_products(&mut kernel, |product| matrices::has_instruction(sm, product));
        passes::expand_specials(&mut kernel, |special| blocks::has_instruction(sm, special));
        prepare(&mut kernel);
        bulk::drop_unmappable(&mut kernel);
        let readable = kernel.name.chars().take(80).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
        let symbol = format!("k{index}_{}", String::from_iter(readable));
        text += &Function::write(&kernel, &symbol, sm);
        let added_local_bytes = blocks::lay_out(&kernel).last().copied().unwrap_or(0);
        let maps = Maps::of(&kernel).map(Arc::new);
        let registers = |block: &BlockData| block.params.iter().map(|&it| kernel.ty(it).bits() / 32).sum();
        let least_registers = kernel.blocks.iter().map(registers).max().unwrap_or(0);
        let Kernel { name, arguments, group_size, .. } = kernel;
        kernels.push(Entry { name, symbol, arguments, group_size, added_local_bytes, least_registers, maps });
    }
    Ok(Program { text, kernels })
}

/// The program's text, with the registers of one kernel's work-items stated.
pub fn with_register_budget(text: &str, entry: &Entry, registers: u32) -> String {
    let (start, mut text) = (text.find(&format!("\n.visible .entry {}(", entry.symbol)).unwrap_or(0), text.to_owned());
    if let Some(body) = text[start..].find("\n{") {
        text.insert_str(start + body, &format!("\n.maxnreg {registers}"));
    }
    text
}

fn prepare(kernel: &mut Kernel) {
    use MathFunction::*;
    let kept = &[NativeCos, NativeDivide, NativeExp2, NativeLog2, NativeRsqrt, NativeSin, NativeSqrt];
    passes::optimize(kernel);
    zonda_math::expand(kernel, zonda_math::Target { fast_fma: true, kept });
    legalize::run(kernel);
    passes::optimize(kernel);
}
