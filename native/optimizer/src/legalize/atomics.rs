//! The atomics that SPIR-V or the device has no instruction for.

use zonda_ir::{AtomicOp, Kernel, Op, Type, passes};
use zonda_kernel::Capabilities;

pub fn expand(kernel: &mut Kernel, device: &Capabilities) -> bool {
    passes::rewrite(kernel, |ir, inst| {
        let Op::Atomic { op, pointer, value } = ir.kernel[inst].op else { return None };
        let ty = ir.ty(value);
        let adds_floats = device.float_atomic_add && (ty == Type::F32 || device.fp64);
        let is_lacking = ir.kernel[inst].op.is_abstract(ty) || op == AtomicOp::FAdd && !adds_floats;
        is_lacking.then(|| passes::swap_loop(ir, pointer, ty, |ir, old| ir.updated(op, old, value)))
    })
}
