//! The atomics that SPIR-V or the device has no instruction for.

use zonda_ir::{AtomicOp, BinaryOp, Builder, Conversion, Edge, Kernel, Op, Predicate, Type, Value, passes};
use zonda_kernel::Capabilities;

pub fn expand(kernel: &mut Kernel, device: &Capabilities) -> bool {
    passes::rewrite(kernel, |ir, inst| {
        let Op::Atomic { op, pointer, value } = ir.kernel[inst].op else { return None };
        let ty = ir.ty(value);
        let adds_floats = device.float_atomic_add && (ty == Type::F32 || device.fp64);
        let is_lacking = ir.kernel[inst].op.is_abstract(ty) || op == AtomicOp::FAdd && !adds_floats;
        is_lacking.then(|| swap_loop(ir, pointer, ty, |ir, old| ir.updated(op, old, value)))
    })
}

/// Replaces an element by what `change` makes of it, and gives what it was. The loop tries again until no other
/// work-item has come between its read and its write.
pub fn swap_loop(
    ir: &mut Builder,
    pointer: Value,
    ty: Type,
    change: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let (word, own) =
        (if ty.bits() == 64 { Type::I64 } else { Type::I32 }, Type::int_of_width(ty.bits()).unwrap_or(ty));
    let (pointer, shift) = if own == word { (pointer, ir.int(word, 0)) } else { containing_word(ir, pointer) };
    let first = ir.push(Op::Load { pointer, align: word.bytes(), volatile: true }, word);
    let (retry, state) = ir.block_taking(&[first]);
    ir.jump(retry, &[first]);
    ir.block = retry;

    let (expected, done) = (state[0], ir.kernel.add_block());
    let lowered = ir.binary(BinaryOp::LShr, expected, shift);
    let old_bits = ir.resize(lowered, own, false);
    let old = ir.convert(Conversion::Bitcast, old_bits, ty);
    let new = change(ir, old);
    let mut new = ir.bits(new);
    if own != word {
        let flipped = ir.binary(BinaryOp::Xor, old_bits, new);
        let flipped = ir.resize(flipped, word, false);
        let flipped = ir.binary(BinaryOp::Shl, flipped, shift);
        new = ir.binary(BinaryOp::Xor, expected, flipped);
    }
    // Most candidates for a minimum or a maximum change nothing, and so need not fight for the word.
    let (unchanged, swap) = (ir.compare(Predicate::Eq, new, expected), ir.kernel.add_block());
    ir.branch(unchanged, done, swap);
    ir.block = swap;
    let found = ir.compare_swap(pointer, expected, new);
    let won = ir.compare(Predicate::Eq, found, expected);
    ir.branch(won, done, Edge::new(retry, &[found]));
    ir.block = done;
    old
}

/// No device swaps less than four bytes. Gives the aligned word that holds an element, and the element's first bit.
fn containing_word(ir: &mut Builder, pointer: Value) -> (Value, Value) {
    let address = ir.convert(Conversion::Bitcast, pointer, Type::I64);
    let (low, zero) = (ir.resize(address, Type::I32, false), ir.int(Type::I32, 0));
    let bytes = ir.binary_imm(BinaryOp::And, low, 3);
    let back = ir.binary(BinaryOp::Sub, zero, bytes);
    (ir.offset(pointer, back, 1), ir.binary_imm(BinaryOp::Shl, bytes, 3))
}
