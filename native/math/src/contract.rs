//! Fuses multiplications into the additions that use them.

use zonda_ir::{BinaryOp, Builder, Kernel, Op, UnaryOp, Value};

pub(crate) fn fuse(kernel: &mut Kernel) {
    for block in kernel.block_ids() {
        for value in std::mem::take(&mut kernel[block].insts) {
            let location = kernel[value].location;
            if let Some(fused) = fused(&mut Builder { kernel, block, location }, value) {
                kernel[value].op = fused;
            }
            kernel[block].insts.push(value);
        }
    }
}

fn fused(builder: &mut Builder, sum: Value) -> Option<Op> {
    let Op::Binary(op @ (BinaryOp::FAdd | BinaryOp::FSub), left, right) = builder.kernel[sum].op else { return None };
    let factors = |value: Value| match builder.kernel[value].op {
        Op::Binary(BinaryOp::FMul, a, b) => Some((a, b)),
        _ => None,
    };
    let products = (factors(left), factors(right));
    let mut signed = |value| if op == BinaryOp::FSub { builder.unary(UnaryOp::FNeg, value) } else { value };
    match products {
        (_, Some((a, b))) => Some(Op::Fma(signed(a), b, left)),
        (Some((a, b)), None) => Some(Op::Fma(a, b, signed(right))),
        (None, None) => None,
    }
}
