//! A kernel's arguments.

use rustc_hash::FxHashMap;
use zonda_ir::analysis::Cfg;
use zonda_ir::{Kernel, Op, Value};

use zonda_kernel::{Function, Parameter};

/// Drops the arguments that nothing uses.
pub fn prune(entry: &mut Function) {
    let kernel = &mut entry.kernel;
    let leaves = kernel.used_leaves(&Cfg::new(kernel)).into_iter();
    let mut used: Vec<_> = leaves
        .filter_map(
            |leaf| if let Op::Argument { index, .. } = kernel[leaf].op { Some((index as usize, leaf)) } else { None },
        )
        .collect();
    used.sort_unstable();
    kernel.arguments = used.iter().map(|&(index, _)| kernel.arguments[index].clone()).collect();
    entry.parameters = used.iter().map(|&(index, _)| entry.parameters[index]).collect();
    let renumber =
        |(&(_, old), index): (&(usize, _), u32)| (old, kernel.leaf(Op::Argument { index, offset: 0 }, kernel.ty(old)));
    let renumbered: FxHashMap<_, _> = used.iter().zip(0..).map(renumber).collect();
    kernel.map_operands(|value| renumbered.get(&value).copied().unwrap_or(value));
}

/// The argument that takes a parameter, if there is one.
pub fn argument(kernel: &mut Kernel, parameters: &[Parameter], wanted: Parameter) -> Option<Value> {
    let index = parameters.iter().position(|&parameter| parameter == wanted)?;
    Some(kernel.leaf(Op::Argument { index: index as u32, offset: 0 }, kernel.arguments[index].kind.ty()?))
}
