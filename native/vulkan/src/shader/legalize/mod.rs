//! Rewrites, within the IR, what a shader lacks or leaves undefined.

mod conditions;
mod division;
mod floats;
mod generic;
mod integers;
mod nvidia;
mod pointers;
mod software;

use rustc_hash::FxHashMap;
use zonda_ir::analysis::Cfg;
use zonda_ir::{BinaryOp, Builder, Builtin, Kernel, Type, Value};

pub(super) use conditions::pack_conditions;
pub(super) use division::divide_longs;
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

/// The same integer, of which the driver knows nothing.
fn hidden(ir: &mut Builder, integer: Value) -> Value {
    let zero = hidden_zero(ir);
    let zero = ir.resize(zero, ir.ty(integer), false);
    ir.binary(BinaryOp::Xor, zero, integer)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shader::Target;

    /// Runs passes on one of the kernels in `snapshots/`, and compares the result with the snapshot of this name.
    fn check<T>(kernel: &str, name: &str, passes: impl FnOnce(&mut Kernel) -> T) {
        let file = format!("src/shader/legalize/snapshots/{kernel}.zir");
        let mut kernel: Kernel = std::fs::read_to_string(file).unwrap().parse().unwrap();
        let before = kernel.to_string();
        passes(&mut kernel);
        zonda_ir::verify(&kernel).unwrap();
        assert_ne!(kernel.to_string(), before, "{name}");
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, kernel.to_string());
        });
    }

    #[test]
    fn each_pass_gives_its_snapshot() {
        check("nvidia", "nvidia", hide_from_nvidia);
        check("integers", "integers", integers);
        check("division", "division", divide_longs);
        check("pointers", "software", guard_software);
        check("floats", "atomics", |kernel| float_atomics(kernel, &Target::default()));
        check("floats", "casts", saturate_casts);
        check("floats", "products", fuse_products_with_zero);
        check("floats", "zeros", hide_zeros);
        check("floats", "estimates", spoil_estimates);
        check("pointers", "local_arguments", local_arguments);
        check("pointers", "addresses", |kernel| addresses(kernel, 1 << 57, &mut Vec::new()));
        check("generic", "generic", tag_generic_pointers);
        check("variables", "constants", |kernel| gather_constants(kernel, &mut Vec::new()));
        check("variables", "arrays", crate::shader::arrays::fit_accesses);
        check("loop", "old_software", |kernel| guard_old_software(kernel, &mut Vec::new()));
    }
}
