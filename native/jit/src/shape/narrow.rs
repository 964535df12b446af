//! Does long arithmetic in ints where only its low half is used. That is half the work on a GPU, and lets an index
//! that went through a long be seen as the sum that it is.

use zonda_ir::{BinaryOp, Builder, Conversion, Kernel, Op, Type, Value, passes};

const MAX_DEPTH: u32 = 5;

pub fn run(kernel: &mut Kernel) -> bool {
    passes::rewrite(kernel, |ir, inst| match ir.kernel[inst].op {
        Op::Convert(Conversion::Trunc, long) if ir.ty(inst) == Type::I32 => in_ints(ir, long, MAX_DEPTH),
        _ => None,
    })
}

fn in_ints(ir: &mut Builder<'_>, long: Value, depth: u32) -> Option<Value> {
    let Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), a, b) = ir.kernel[long].op else {
        return None;
    };
    let depth = depth.checked_sub(1)?;
    let [a, b] = [a, b].map(|it| in_ints(ir, it, depth).unwrap_or_else(|| ir.resize(it, Type::I32, true)));
    Some(ir.binary(op, a, b))
}
