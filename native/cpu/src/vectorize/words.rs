//! Makes one load of four bytes that lie side by side, where each would be gathered by itself.

use rustc_hash::FxHashMap;
use zonda_ir::passes::Replacements;
use zonda_ir::{BinaryOp, Block, Builder, Kernel, Op, Type, Value};

use super::shapes::Shapes;

/// The loads of a word's bytes, from the lowest address up.
pub(super) struct Word(Block, [Value; 4]);

pub(super) fn find(kernel: &Kernel, shapes: &Shapes, blocks: &[Block]) -> Vec<Word> {
    let mut words = Vec::new();
    for &block in blocks {
        for run in kernel[block].insts.split(|&inst| kernel[inst].op.has_effect()) {
            let mut waiting = FxHashMap::default();
            for &inst in run {
                let Op::Load { pointer, .. } = kernel[inst].op else { continue };
                let is_apart = shapes.stride(pointer).is_none_or(|stride| stride != 0 && stride % 4 == 0);
                let is_byte = (kernel.ty(inst), kernel.ty(pointer)) == (Type::I8, Type::GLOBAL_PTR);
                let Some((start, offset)) = place(kernel, pointer).filter(|_| is_byte && is_apart) else { continue };
                waiting.insert((start, offset), inst);
                for lowest in offset - 3..=offset {
                    let keys = [0, 1, 2, 3].map(|byte| (start, lowest + byte));
                    if keys.iter().all(|key| waiting.contains_key(key)) {
                        words.push(Word(block, keys.map(|key| waiting[&key])));
                        keys.iter().for_each(|key| _ = waiting.remove(key));
                    }
                }
            }
        }
    }
    words
}

/// A base and an index, and a small constant that is added to the index.
fn place(kernel: &Kernel, pointer: Value) -> Option<([Value; 2], i64)> {
    let Op::Offset { base, index, stride: 1 } = kernel[pointer].op else { return None };
    Some(match kernel[index].op {
        Op::Binary(BinaryOp::Add, rest, count) if let Some(count @ ..0x1_0000) = kernel.as_const(count) => {
            ([base, rest], count as i64)
        }
        _ => ([base, index], 0),
    })
}

pub(super) fn join(kernel: &mut Kernel, words: &[Word]) {
    let mut replacements = Replacements::default();
    for &Word(block, loads) in words {
        let earliest = kernel[block].insts.iter().enumerate().find_map(|(at, inst)| {
            Some((at, loads.iter().position(|load| load == inst)?, kernel[*inst].op.pointer()?))
        });
        let (at, byte, pointer) = earliest.expect("a word's loads are in its block");
        let rest = kernel[block].insts.split_off(at);
        let mut ir = Builder::new(kernel, block);
        let pointer = ir.offset_bytes(pointer, -(byte as i64));
        let word = ir.push(Op::Load { pointer, align: 1, volatile: false }, Type::I32);
        for (byte, load) in (0..).zip(loads) {
            let shifted = ir.binary_imm(BinaryOp::LShr, word, 8 * byte);
            replacements.add(load, ir.resize(shifted, Type::I8, false));
        }
        kernel[block].insts.extend(rest);
    }
    replacements.apply(kernel);
}
