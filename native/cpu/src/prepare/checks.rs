//! Checks an `int` index against a `long` length in 32 bits, since a vector of longs takes twice the registers.

use zonda_ir::{BinaryOp, Conversion, Kernel, Op, Predicate, Type, passes};

pub(super) fn shorten(kernel: &mut Kernel) {
    passes::rewrite(kernel, |ir, inst| {
        let Op::Compare(Predicate::ULt, long, length) = ir.kernel[inst].op else { return None };
        let Op::Convert(Conversion::SExt, index) = ir.kernel[long].op else { return None };
        // A negative index is then beyond the length in either width.
        let is_not_negative =
            matches!(ir.kernel[length].op, Op::Binary(BinaryOp::SMax, _, low) if ir.kernel.as_const(low) == Some(0));
        (is_not_negative && ir.ty(index) == Type::I32).then(|| {
            let reachable = ir.binary_imm(BinaryOp::UMin, length, 1 << 31);
            let short = ir.resize(reachable, Type::I32, false);
            ir.compare(Predicate::ULt, index, short)
        })
    });
}
