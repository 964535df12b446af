//! Staging for matrix units, which take [fragments] from registers, or whole [blocks] from local memory.

mod blocks;
mod bulk;
mod factors;
mod fragments;
mod layout;

use zonda_ir::{BinaryOp, Builder, Builtin, Type, Value};

pub use self::factors::Factors;
use self::layout::ITEMS;

/// A function of the work-item's number, in the part that differs between work-items and the part that does not.
fn parts(ir: &mut Builder, function: impl Fn(u32) -> u32) -> (Value, i64) {
    let item = ir.builtin(Builtin::LocalId, 0, Type::I32);
    (ir.by_bits(item, ITEMS, |item| function(item) - function(0)), function(0).into())
}

fn by_item(ir: &mut Builder, function: impl Fn(u32) -> u32) -> Value {
    let (own, fixed) = parts(ir, function);
    ir.binary_imm(BinaryOp::Add, own, fixed)
}

/// From the corner to a line of the left matrix, which is a row, or to one of the right.
fn offset_of(ir: &mut Builder, side: usize, line: Value) -> [Value; 2] {
    let zero = ir.int(Type::I32, 0);
    if side == 0 { [zero, line] } else { [line, zero] }
}
