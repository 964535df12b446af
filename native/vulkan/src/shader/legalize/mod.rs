//! Rewrites, within the IR, what a shader lacks or leaves undefined.

mod floats;
mod generic;
mod integers;
mod nvidia;
mod pointers;
mod software;

use rustc_hash::FxHashMap;
use zonda_ir::analysis::Cfg;
use zonda_ir::{BinaryOp, Builder, Builtin, Kernel, Type, Value};

pub(super) use floats::{float_atomics, fuse_products_with_zero, hide_zeros, saturate_casts, spoil_estimates};
pub(super) use generic::tag_generic_pointers;
pub(super) use integers::integers;
pub(super) use nvidia::hide_from_nvidia;
pub(super) use pointers::{addresses, gather_constants, local_arguments};
pub(super) use software::{guard_old_software, guard_software};

/// Replaces the leaves that `replace` gives a value for. What it builds goes before the rest of the kernel, and
/// may use the old leaf.
fn replace_leaves(kernel: &mut Kernel, mut replace: impl FnMut(&mut Builder, Value) -> Option<Value>) {
    let leaves = kernel.used_leaves(&Cfg::new(kernel));
    let body = std::mem::take(&mut kernel[Kernel::ENTRY].insts);
    let mut ir = Builder::new(kernel, Kernel::ENTRY);
    let new = FxHashMap::from_iter(leaves.into_iter().filter_map(|leaf| Some((leaf, replace(&mut ir, leaf)?))));
    let prologue = std::mem::replace(&mut kernel[Kernel::ENTRY].insts, body);
    kernel.map_operands(|value| new.get(&value).copied().unwrap_or(value));
    kernel[Kernel::ENTRY].insts.splice(..0, prologue);
}

/// An `I32` that the driver cannot know to be zero.
fn hidden_zero(ir: &mut Builder) -> Value {
    let groups = ir.builtin(Builtin::GroupCount, 0, Type::I32);
    ir.binary_imm(BinaryOp::LShr, groups, 31)
}
