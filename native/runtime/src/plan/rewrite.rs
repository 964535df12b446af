//! Kernels as a recorded list needs them. A list freezes its arguments, so scalars that may change are loaded from a
//! buffer. And no host looks between its kernels, so each gives up at once if an earlier one has faulted.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use zonda_ir::{ArgumentKind, Builder, Kernel, Op, Predicate, Type, Value};
use zonda_jit::{Compiled, Parameter};

use super::Plan;
use crate::program::Program;
use crate::{Buffer, Error, Launch, Result};

impl Plan {
    pub(super) fn code(
        &self,
        launch: &Launch<'_>,
        buffers: &[Buffer<'_>],
        guarded: bool,
    ) -> Result<(Arc<Compiled>, Arc<Program>)> {
        let device = self.device;
        let compiled = if device.shares_memory() || !guarded && launch.compiled.changeable_scalars.is_empty() {
            launch.compiled.clone()
        } else {
            device.rewritten.get(launch.compiled, guarded, || rewrite(launch, guarded))?
        };
        let program = Launch { compiled: &compiled, ..*launch }.program(device, buffers)?;
        Ok((compiled, program))
    }
}

/// The launch's scalars, then the addresses of its parameters and of the earlier claim. Those that may change move to
/// the end of `parameters`, which will be copied to `buffer`.
pub(super) fn scalars(
    launch: &Launch<'_>,
    buffer: u64,
    parameters: &mut Vec<u64>,
    earlier_claim: Option<u64>,
) -> SmallVec<[u64; 16]> {
    let mut scalars = SmallVec::from_slice(launch.scalars);
    scalars.extend([buffer + 8 * parameters.len() as u64, earlier_claim.unwrap_or(0)]);
    let changeable = launch.compiled.changeable_scalars.iter();
    parameters.extend(changeable.map(|&index| std::mem::take(&mut scalars[index as usize])));
    scalars
}

fn rewrite(launch: &Launch<'_>, guarded: bool) -> Result<Compiled> {
    let mut compiled = Compiled::clone(launch.compiled);
    let first_added = launch.scalars.len() as u32;
    for (kernel, parameters) in compiled.module.kernels.iter_mut().zip(&mut compiled.parameters) {
        let body = kernel.add_block();
        kernel[body] = std::mem::take(&mut kernel[Kernel::ENTRY]);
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
    compiled.spirv = zonda_spirv::write(&compiled.module).map_err(|error| Error::Argument(error.to_string()))?;
    Ok(compiled)
}

fn argument(kernel: &mut Kernel, parameters: &[Parameter], wanted: Parameter) -> Option<Value> {
    let index = parameters.iter().position(|&parameter| parameter == wanted)?;
    Some(kernel.leaf(Op::Argument { index: index as u32, offset: 0 }, kernel.arguments[index].kind.ty()?))
}
