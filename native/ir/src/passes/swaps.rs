//! Atomic updates that are made of compare-and-swap.

use crate::{AtomicOp, BinaryOp, Builder, Conversion, Edge, Op, Predicate, Type, UnaryOp, Value};

/// Adding at least this much cannot give a subnormal, and is not changed by one.
const LEAST_SAFE_ADDEND: f64 = 1.0 / (1u128 << 100) as f64;

/// Replaces an element by what `change` makes of it, and gives what it was. The loop tries again until no other
/// work-item has come between its read and its write.
pub fn swap_loop(
    ir: &mut Builder,
    pointer: Value,
    ty: Type,
    change: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    // No device swaps less than four bytes.
    swap_loop_in(ir, if ty.bits() == 64 { Type::I64 } else { Type::I32 }, pointer, ty, change)
}

/// The same, where what is swapped is the `word` that holds the element.
pub fn swap_loop_in(
    ir: &mut Builder,
    word: Type,
    pointer: Value,
    ty: Type,
    change: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let own = Type::int_of_width(ty.bits()).unwrap_or(ty);
    let (pointer, shift) = if own == word { (pointer, ir.int(word, 0)) } else { containing_word(ir, pointer, word) };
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

/// Gives the aligned word that holds an element, and the element's first bit.
pub fn containing_word(ir: &mut Builder, pointer: Value, word: Type) -> (Value, Value) {
    let address = ir.convert(Conversion::Bitcast, pointer, Type::I64);
    let (low, zero) = (ir.resize(address, Type::I32, false), ir.int(Type::I32, 0));
    let bytes = ir.binary_imm(BinaryOp::And, low, i64::from(word.bytes()) - 1);
    let back = ir.binary(BinaryOp::Sub, zero, bytes);
    let (start, first_bit) = (ir.offset(pointer, back, 1), ir.binary_imm(BinaryOp::Shl, bytes, 3));
    (start, ir.resize(first_bit, word, false))
}

/// For a device whose atomic addition of floats flushes subnormals to zero. Tiny addends go by compare-and-swap.
pub fn add_keeping_subnormals(ir: &mut Builder<'_>, pointer: Value, addend: Value) -> Value {
    let (size, least) = (ir.unary(UnaryOp::FAbs, addend), ir.float(Type::F32, LEAST_SAFE_ADDEND));
    let tiny = ir.compare(Predicate::FLt, size, least);
    let (plain, retry, swap) = (ir.kernel.add_block(), ir.kernel.add_block(), ir.kernel.add_block());
    let (done, result) = ir.block_taking(&[addend]);
    ir.branch(tiny, retry, plain);

    ir.block = plain;
    let old = ir.atomic(AtomicOp::FAdd, pointer, addend);
    ir.jump(done, &[old]);

    ir.block = retry;
    let old_bits = ir.push(Op::Load { pointer, align: 4, volatile: true }, Type::I32);
    let old = ir.convert(Conversion::Bitcast, old_bits, Type::F32);
    let sum = ir.binary(BinaryOp::FAdd, old, addend);
    let new_bits = ir.convert(Conversion::Bitcast, sum, Type::I32);
    // The usual tiny addend is zero, which then need not fight for the word.
    let unchanged = ir.compare(Predicate::Eq, new_bits, old_bits);
    ir.branch(unchanged, Edge::new(done, &[old]), swap);

    ir.block = swap;
    let found = ir.compare_swap(pointer, old_bits, new_bits);
    let won = ir.compare(Predicate::Eq, found, old_bits);
    ir.branch(won, Edge::new(done, &[old]), retry);

    ir.block = done;
    result[0]
}
