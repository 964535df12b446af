//! On AMD's GPUs a condition is a mask of lanes, which takes two of about a hundred scalar registers. Where too many wait to
//! be used at once, as in a tile that tests each of its places, this keeps them as the bits of ints instead.

use std::ops::Range;

use rustc_hash::FxHashMap;
use zonda_ir::analysis::Analyses;
use zonda_ir::{BinaryOp, Builder, Kernel, Predicate, Space, Type, Value, passes};

use super::hidden_zero;

/// The most conditions that may wait as masks.
const MAX_WAITING: usize = 20;
/// One that waits for fewer instructions stays a mask.
const BRIEF: usize = 16;

pub fn pack_conditions(kernel: &mut Kernel) {
    let crowded = crowded(&Analyses::new(kernel));
    if crowded.is_empty() {
        return;
    }
    let words = kernel.reserve("conditions", Space::Private, 4 * crowded.len().div_ceil(32) as u32, 4);
    let places = FxHashMap::from_iter(crowded.into_iter().zip(0i64..));
    let place = |ir: &mut Builder, condition: Value| {
        places.get(&condition).map(|number| (ir.offset_bytes(words, number / 32 * 4), 1 << (number % 32)))
    };
    let unpack = |ir: &mut Builder, operand: &mut Value| {
        let Some((pointer, bit)) = place(ir, *operand) else { return };
        // The driver must not see that it has made this test before, or it would keep that mask.
        let (word, zero) = (ir.load(Type::I32, pointer), hidden_zero(ir));
        let word = ir.binary(BinaryOp::Add, word, zero);
        ir.store(pointer, word);
        let own = ir.binary_imm(BinaryOp::And, word, bit);
        *operand = ir.compare_imm(Predicate::Ne, own, 0);
    };
    for block in kernel.block_ids() {
        let insts = std::mem::take(&mut kernel[block].insts);
        let mut ir = Builder::new(kernel, block);
        for inst in insts {
            let mut op = ir.kernel[inst].op.clone();
            op.operands_mut().into_iter().for_each(|operand| unpack(&mut ir, operand));
            ir.kernel[inst].op = op;
            ir.kernel[block].insts.push(inst);
            if let Some((pointer, bit)) = place(&mut ir, inst) {
                let word = ir.load(Type::I32, pointer);
                let (set, cleared) = (ir.binary_imm(BinaryOp::Or, word, bit), ir.binary_imm(BinaryOp::And, word, !bit));
                let word = ir.select(inst, set, cleared);
                ir.store(pointer, word);
            }
        }
        let mut terminator = std::mem::take(&mut ir.kernel[block].terminator);
        terminator.operands_mut().into_iter().for_each(|operand| unpack(&mut ir, operand));
        kernel[block].terminator = terminator;
    }
    passes::promote_variables(kernel);
    passes::remove_dead_code(kernel);
}

/// The conditions that wait for long, and at some time with too many others.
fn crowded(analyses: &Analyses) -> Vec<Value> {
    let mut waits = Vec::from_iter(waits(analyses).into_iter().filter(|it| it.1.len() >= BRIEF));
    waits.sort_unstable_by_key(|it| it.1.start);
    let (mut waiting, mut crowds) = (Vec::<usize>::new(), Vec::new());
    for (_, wait) in &waits {
        waiting.retain(|&end| end > wait.start);
        waiting.push(wait.end);
        crowds.extend((waiting.len() > MAX_WAITING).then_some(wait.start));
    }
    let meets_a_crowd = |wait: &Range<usize>| {
        crowds.get(crowds.partition_point(|&at| at < wait.start)).is_some_and(|at| wait.contains(at))
    };
    waits.iter().filter(|it| meets_a_crowd(&it.1)).map(|it| it.0).collect()
}

/// For each instruction that gives a condition: the stretch of the code from there to its last use, or to the end of a loop
/// that uses it.
fn waits(analyses: &Analyses) -> FxHashMap<Value, Range<usize>> {
    let (kernel, loops, order) = (analyses.kernel, analyses.loops(), analyses.cfg.order());
    let (mut spans, mut end) = (FxHashMap::default(), 0);
    for &block in order {
        let start = end;
        end += kernel[block].insts.len() + 1;
        spans.insert(block, start..end);
    }
    let of_loop = |blocks: &[_]| spans[&blocks[0]].start..spans[&blocks[blocks.len() - 1]].end;
    let mut waits = FxHashMap::<Value, Range<usize>>::default();
    for &block in order {
        let insts = kernel[block].insts.iter().map(|&inst| (Some(inst), kernel[inst].op.operands().to_vec()));
        let all = insts.chain([(None, kernel[block].terminator.operands().collect())]);
        for (at, (inst, operands)) in spans[&block].clone().zip(all) {
            for operand in operands {
                let Some(wait) = waits.get_mut(&operand) else { continue };
                let around = loops.around(block).map(|index| of_loop(&loops.all[index].blocks));
                wait.end = around.filter(|it| it.start > wait.start).fold(wait.end.max(at), |end, it| end.max(it.end));
            }
            waits.extend(inst.filter(|&it| kernel.ty(it) == Type::Bool).map(|it| (it, at..at)));
        }
    }
    waits
}
