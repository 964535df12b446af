//! The portable forms of [`Op::Special`]. Each does its work at once, so nothing is left to wait for.

use rustc_hash::FxHashMap;

use super::matrices::{add_product, widen};
use super::rewrite;
use crate::{
    BinaryOp, BlockCopy, BlockProduct, Builder, Builtin, Kernel, MatrixElement, Op, Predicate, Special, Type, Value,
};

/// `is_kept` says which of them the engine has.
pub fn expand_specials(kernel: &mut Kernel, is_kept: impl Fn(Special) -> bool) -> bool {
    let mut sums = FxHashMap::<Value, Vec<Value>>::default();
    rewrite(kernel, |ir, inst| match ir.kernel[inst].op.clone() {
        Op::Special(special, operands) if !is_kept(special) => Some(match special {
            Special::DotBytes => dot(ir, [MatrixElement::U8, MatrixElement::I8], &operands),
            Special::DotBFloat16s => dot(ir, [MatrixElement::Bf16; 2], &operands),
            Special::CopyAhead => copy(ir, operands[0], operands[1]),
            Special::MultiplyBlocks(product) => sums.entry(inst).or_insert(multiply(ir, product, &operands))[0],
            Special::CanCopyBlocks(_) => is_aligned(ir, &operands),
            Special::CopyBlock(copy) => copy_block(ir, copy, &operands),
            Special::PrepareSignal | Special::AwaitSignal => ir.bool(true),
            Special::AwaitCopies | Special::PublishStores | Special::AwaitProducts(_) => ir.bool(true),
        }),
        Op::MatrixSum(product, index) => Some(sums.get(&product)?[usize::from(index)]),
        _ => None,
    })
}

fn dot(ir: &mut Builder, elements: [MatrixElement; 2], operands: &[Value]) -> Value {
    (0..32).step_by(8 * elements[0].bytes() as usize).fold(operands[2], |sum, shift| {
        let factors = [0, 1].map(|side| {
            let lowered = ir.binary_imm(BinaryOp::LShr, operands[side], shift);
            widen(ir, elements[side], lowered)
        });
        add_product(ir, sum, factors)
    })
}

fn copy(ir: &mut Builder, to: Value, from: Value) -> Value {
    for offset in (0..Special::PIECE.into()).step_by(4) {
        let [to, from] = [to, from].map(|start| ir.offset_bytes(start, offset));
        let word = ir.load(Type::I32, from);
        ir.store(to, word);
    }
    to
}

/// The portable copy would take any source. It turns down what Hopper does, so that tests reach the other ways.
fn is_aligned(ir: &mut Builder, source: &[Value]) -> Value {
    let start = ir.bits(source[0]);
    let all = source[1..3].iter().fold(start, |all, &pitch| ir.binary(BinaryOp::Or, all, pitch));
    let low = ir.binary_imm(BinaryOp::And, all, (Special::PIECE - 1).into());
    ir.compare_imm(Predicate::Eq, low, 0)
}

fn copy_block(ir: &mut Builder, copy: BlockCopy, operands: &[Value]) -> Value {
    let &[start, row_pitch, plane_pitch, columns, rows, _, buffer, _, left, top, plane] = operands else {
        unreachable!("the kernel has been verified")
    };
    let [item, items] = [Builtin::LocalId, Builtin::GroupSize].map(|builtin| ir.builtin(builtin, 0, Type::I32));
    let ty = if copy.element_bytes == 1 { Type::I8 } else { Type::I16 };
    let (width, height) = (copy.width().into(), copy.height().into());
    let has_more =
        |ir: &mut Builder, at: &[Value]| ir.compare_imm(Predicate::ULt, at[0], i64::from(copy.lines) * width);
    ir.loop_while(&[item], has_more, |ir, at| {
        let [within, line] = [BinaryOp::URem, BinaryOp::UDiv].map(|op| ir.binary_imm(op, at[0], width));
        let [down, part] = [BinaryOp::URem, BinaryOp::UDiv].map(|op| ir.binary_imm(op, line, height));
        let passed = ir.binary_imm(BinaryOp::Mul, part, width);
        let along = ir.binary(BinaryOp::Add, passed, within);
        let [column, row] = [(left, along), (top, down)].map(|(first, more)| ir.binary(BinaryOp::Add, first, more));
        let [column, row, plane] = [column, row, plane].map(|number| ir.resize(number, Type::I64, false));
        let [has_column, has_row] = [(column, columns), (row, rows)].map(|(a, b)| ir.compare(Predicate::ULt, a, b));
        let (exists, zero) = (ir.binary(BinaryOp::And, has_column, has_row), ir.int(ty, 0));
        let element = ir.if_then(exists, &[zero], |ir| {
            let first = [(row, row_pitch), (plane, plane_pitch)].into_iter().fold(start, |pointer, (number, pitch)| {
                let bytes = ir.binary(BinaryOp::Mul, number, pitch);
                ir.offset(pointer, bytes, 1)
            });
            let pointer = ir.offset(first, column, copy.element_bytes);
            vec![ir.load(ty, pointer)]
        });
        let address = ir.binary_imm(BinaryOp::Mul, at[0], copy.element_bytes.into());
        let shuffled = ir.shuffled(address);
        let place = ir.offset(buffer, shuffled, 1);
        ir.store(place, element[0]);
        vec![ir.binary(BinaryOp::Add, at[0], items)]
    });
    buffer
}

fn multiply(ir: &mut Builder, product: BlockProduct, operands: &[Value]) -> Vec<Value> {
    let (item, zero) = (ir.builtin(Builtin::LocalId, 0, Type::I32), ir.int(Type::I32, 0));
    let line = |side: usize, item, sum| product.address(side, BlockProduct::place_of_sum(item, sum)[side], 0);
    let own = [0, 1].map(|side| ir.by_bits(item, BlockProduct::ITEMS, |item| line(side, item, 0)));
    let has_more = |ir: &mut Builder, all: &[Value]| ir.compare_imm(Predicate::ULt, all[0], product.depth().into());
    let mut all = ir.loop_while(&[&[zero], &operands[2..]].concat(), has_more, |ir, all| {
        let (mut next, mut loaded) = (vec![ir.binary_imm(BinaryOp::Add, all[0], 1)], FxHashMap::default());
        for (sum, &total) in (0..).zip(&all[1..]) {
            let factors = [0, 1].map(|side| {
                *loaded.entry((side, line(side, 0, sum))).or_insert_with(|| {
                    let passed = ir.binary_imm(BinaryOp::Mul, all[0], product.address(side, 0, 1).into());
                    let first = ir.binary(BinaryOp::Add, own[side], passed);
                    let address = ir.binary_imm(BinaryOp::Add, first, line(side, 0, sum).into());
                    element_at(ir, product.elements[side], operands[side], address)
                })
            });
            next.push(add_product(ir, total, factors));
        }
        next
    });
    all.split_off(1)
}

fn element_at(ir: &mut Builder, element: MatrixElement, block: Value, address: Value) -> Value {
    let (shuffled, byte) = (ir.shuffled(address), ir.binary_imm(BinaryOp::And, address, 3));
    let (aligned, shift) = (ir.binary_imm(BinaryOp::And, shuffled, -4), ir.binary_imm(BinaryOp::Shl, byte, 3));
    let pointer = ir.offset(block, aligned, 1);
    let word = ir.load(Type::I32, pointer);
    let lowered = ir.binary(BinaryOp::LShr, word, shift);
    widen(ir, element, lowered)
}
