//! Reads the element of `total[e] += f()` a second time, where the optimiser could not follow the first to its store.
//!
//! That is so if the value waits on the stack during a recursive call, or comes from one of several arrays or classes.
//! Iterations would then lose each other's sums. The second read gives what Java's did, unless the iteration has itself
//! written the element meanwhile. A [note](notes) tells which, and the code takes the first value in that case.

mod notes;
mod survey;

use rustc_hash::FxHashMap;
use zonda_ir::analysis::Cfg;
use zonda_ir::passes::{self, Replacements};
use zonda_ir::{Block, Builder, Conversion, Copier, Kernel, Op, Space, Type, Value};

use self::notes::{Index, Note};
use self::survey::{Code, Need, Waiting};
use super::stack::{Call, Stack};

/// For the routines of a recursion, which starts at the end of `start`. `merged` are the values that several loads lead to.
/// Gives the variables that each call must put on the stack before any other, by the call's `from`.
pub fn read_after_calls(
    kernel: &mut Kernel,
    cfg: &Cfg,
    merged: &[Value],
    (start, calls): (Block, &[&Call]),
    stack: Stack,
) -> FxHashMap<Block, Vec<Value>> {
    let code = Code::new(kernel, cfg, &cfg.order()[1..]);
    let passes_call = |waiting: &Waiting| calls.iter().any(|call| waiting.between.contains(&call.from));
    let (all, writes) = (code.waiting(code.loads().chain(merged.iter().copied()), passes_call), code.writes());
    if all.is_empty() {
        return FxHashMap::default();
    }
    let index = Index::new(&mut Builder::new(kernel, start), stack);
    let notes = Vec::from_iter(all.iter().map(|_| Note::new(kernel)));
    let mut pushed = FxHashMap::default();
    for call in calls {
        let own = all.iter().zip(&notes).filter(|(waiting, _)| waiting.between.contains(&call.from));
        let own = Vec::from_iter(own.map(|(_, &note)| note));
        index.enter(&mut Builder::new(kernel, call.from), &own);
        let rest = std::mem::take(&mut kernel[call.back].insts);
        index.leave(&mut Builder::new(kernel, call.back), &own);
        kernel[call.back].insts.extend(rest);
        pushed.insert(call.from, own.iter().map(|note| note.variable).collect());
    }
    rewrite(kernel, &all, &notes, &writes, Some(index));
    pushed
}

/// For a whole function, whose recursions have become loops with these headers. With no effect between the load and the
/// store, the optimiser needs no help.
pub fn read_again(kernel: &mut Kernel, merged: &[Value], recursions: &[Block]) {
    if merged.is_empty() && recursions.is_empty() {
        return;
    }
    let cfg = Cfg::new(kernel);
    let code = Code::new(kernel, &cfg, cfg.order());
    let needs_help = |waiting: &Waiting| {
        let is_hidden = merged.contains(&waiting.old) || recursions.iter().any(|it| waiting.between.contains(it));
        is_hidden && code.passes_only_own_effects(waiting)
    };
    let loads = code.loads().filter(|_| !recursions.is_empty());
    let all = code.waiting(loads.chain(merged.iter().copied()), needs_help);
    if !all.is_empty() {
        let (writes, notes) = (code.writes(), Vec::from_iter(all.iter().map(|_| Note::new(kernel))));
        rewrite(kernel, &all, &notes, &writes, None);
    }
}

/// `writes` has the block and the bytes of each write to global memory.
fn rewrite(
    kernel: &mut Kernel,
    all: &[Waiting],
    notes: &[Note],
    writes: &FxHashMap<Value, (Block, u32)>,
    index: Option<Index>,
) {
    let mut replacements = Replacements::default();
    let mut first_reads = FxHashMap::default();
    for (waiting, &note) in all.iter().zip(notes) {
        for arm in &waiting.arms {
            let mut ir = Builder::new(kernel, arm.block);
            let after = arm.load.and_then(|load| ir.kernel[arm.block].insts.iter().position(|&it| it == load));
            let end = after.map_or(ir.kernel[arm.block].insts.len(), |at| at + 1);
            let rest = ir.kernel[arm.block].insts.split_off(end);
            note.start(&mut ir, arm.load);
            // Others may be changing the element, which is no race while that value goes unused.
            if let Some(load) = arm.load.filter(|_| waiting.is_unused_first)
                && let Op::Load { volatile, .. } = &mut ir.kernel[load].op
            {
                *volatile = true;
            }
            if let Need::Everywhere { .. } = waiting.need {
                first_reads.insert(waiting.old, Copier::default().inst(&mut ir, waiting.old));
            }
            ir.kernel[arm.block].insts.extend(rest);
        }
    }
    for (waiting, &note) in all.iter().zip(notes) {
        let Need::Everywhere { block, before, ref path } = waiting.need else { continue };
        let at = kernel[block].insts.iter().position(|&it| Some(it) == before).unwrap_or(kernel[block].insts.len());
        let (rest, first) = (kernel[block].insts.split_off(at), first_reads[&waiting.old]);
        let mut ir = Builder { location: kernel[first].location, kernel, block };
        let pointer = ir.kernel[first].op.operands()[0];
        let pointer = computed_again(&mut ir, pointer);
        let old = note.settle(&mut ir, pointer, first);
        let copies = follow(&mut ir, waiting.old, old, path).values;
        copies.into_iter().for_each(|(original, copy)| replacements.add(original, copy));
        kernel[block].insts.extend(rest);
    }
    passes::rewrite(kernel, |ir, inst| {
        let (&(block, bytes), pointer) = (writes.get(&inst)?, ir.kernel[inst].op.pointer()?);
        let store_of = |(waiting, &note): (&Waiting, &Note)| match &waiting.need {
            Need::AtStores(stores) => Some((waiting.old, waiting.widening, stores.get(&inst)?.clone(), note)),
            Need::Everywhere { .. } => None,
        };
        if let Some((merged, widening, path, note)) = all.iter().zip(notes).find_map(store_of) {
            let stored = ir.ty(ir.kernel[inst].op.operands()[1]);
            let first = ir.convert(Conversion::Trunc, merged, stored);
            let old = note.settle(ir, pointer, first);
            let old = widening.map_or(old, |widening| ir.convert(widening, old, Type::I32));
            follow(ir, merged, old, &path).inst(ir, inst);
        } else {
            ir.kernel[ir.block].insts.push(inst);
        }
        let passing = all.iter().zip(notes).filter(|(waiting, _)| waiting.spans(block));
        passing.for_each(|(_, note)| note.strike_out(ir, pointer, bytes));
        index.iter().for_each(|index| index.strike_out(ir, pointer, bytes));
        Some(inst)
    });
    replacements.apply(kernel);
}

/// Repeats the instructions of a path, with `new` in place of `old`.
fn follow(ir: &mut Builder, old: Value, new: Value, path: &[Value]) -> Copier {
    let mut copier = Copier::default();
    copier.values.insert(old, new);
    path.iter().for_each(|&inst| _ = copier.inst(ir, inst));
    copier
}

/// What a pointer is made of, if that is no number. The address of a row comes from a table that never changes.
fn pointer_parts(kernel: &Kernel, value: Value) -> impl Iterator<Item = Value> {
    let is_row = matches!(kernel[value].op, Op::Convert(Conversion::Bitcast, _));
    let operands = kernel[value].op.operands().into_iter();
    operands.filter(move |&it| is_row || kernel.ty(it).space() == Some(Space::Global))
}

/// A pointer cannot wait on the stack.
fn computed_again(ir: &mut Builder, value: Value) -> Value {
    if ir.kernel[value].op.is_leaf() {
        return value;
    }
    let (parts, mut copier) = (Vec::from_iter(pointer_parts(ir.kernel, value)), Copier::default());
    for part in parts {
        copier.values.insert(part, computed_again(ir, part));
    }
    copier.inst(ir, value)
}
