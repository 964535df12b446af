//! Kernels as a plan's recorded command list needs them. A list freezes its arguments, so scalars that may change are
//! loaded from a buffer. And no host looks between its kernels, so each gives up at once if an earlier one has thrown.

use rustc_hash::FxHashMap;
use zonda_ir::{ArgumentKind, Builder, Kernel, Predicate, Type};
use zonda_kernel::{CompileError, Compiled, Parameter};

use crate::legalize::parameters::argument;
use crate::pipeline::write_spirv;

/// Adds two scalars from `first_added` on: the address of the changeable ones, and that of an earlier kernel's claim.
/// The second is used only if the code is to be `guarded`.
pub fn for_plans(compiled: &Compiled, first_added: u32, guarded: bool) -> Result<Compiled, CompileError> {
    let mut compiled = compiled.clone();
    for (kernel, parameters) in compiled.module.kernels.iter_mut().zip(&mut compiled.parameters) {
        let body = kernel.vacate_entry();
        let mut add_pointer = |kernel: &mut Kernel, name: &str, scalar: u32| {
            let pointer = kernel.add_argument(name, Type::GLOBAL_PTR);
            kernel.arguments[parameters.len()].kind = ArgumentKind::Restrict;
            parameters.push(Parameter::Scalar(scalar));
            pointer
        };
        let buffer = add_pointer(kernel, "parameters", first_added);
        let earlier = guarded.then(|| add_pointer(kernel, "earlier_claim", first_added + 1));

        let mut ir = Builder::new(kernel, Kernel::ENTRY);
        let mut loaded = FxHashMap::default();
        for (slot, &scalar) in (0..).zip(&compiled.changeable_scalars) {
            if let Some(argument) = argument(ir.kernel, parameters, Parameter::Scalar(scalar)) {
                let pointer = ir.offset_bytes(buffer, 8 * slot);
                loaded.insert(argument, ir.load(ir.ty(argument), pointer));
            }
        }
        if let Some(earlier) = earlier {
            let (claim, give_up) = (ir.load(Type::I32, earlier), ir.kernel.add_block());
            let clear = ir.compare_imm(Predicate::Eq, claim, 0);
            ir.branch(clear, body, give_up);
            // Later kernels look only at this one's claim.
            if let Some(own) = argument(ir.kernel, parameters, Parameter::FaultClaim) {
                ir.block = give_up;
                ir.store(own, claim);
            }
        } else {
            ir.jump(body, &[]);
        }
        kernel.map_operands(|value| loaded.get(&value).copied().unwrap_or(value));
    }
    compiled.spirv = write_spirv(&compiled.module, &compiled.name)?;
    Ok(compiled)
}
