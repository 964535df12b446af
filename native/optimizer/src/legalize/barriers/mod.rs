//! Keeps a group together. A device may hang if a work-item leaves while the others wait at a barrier.
//!
//! So a work-item that throws before a barrier goes on, touching no memory and leaving its loops, until no barrier is
//! ahead. And where a branch decides whether a barrier is reached, and could go different ways within a group, the
//! group votes: if it is divided, it reports that and leaves.

mod survey;
mod votes;

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::passes::{self, Replacements};
use zonda_ir::{BinaryOp, Block, Builder, Edge, Kernel, Op, Predicate, Space, Terminator, Type, UnaryOp, Value};

use self::survey::Survey;
use self::votes::Ballot;
use super::faults::Record;
use zonda_kernel::Function;

pub fn keep_together(entry: &mut Function) {
    if !end_blocks_at_barriers(&mut entry.kernel) {
        return;
    }
    let mut survey = Survey::new(&entry.kernel);
    if survey.checks.is_empty() && survey.divided.is_empty() {
        return;
    }
    let record = Record::new(entry);
    let Function { kernel, barrier_sites, .. } = entry;
    let failed = Flag(word(kernel, "failed", Space::Private, 1));
    let start = split(kernel, Kernel::ENTRY, 0);
    failed.set(&mut Builder::new(kernel, Kernel::ENTRY), false);
    let ballot = (survey.polls || !survey.divided.is_empty()).then(|| Ballot::new(kernel, failed));
    let moved = |block: Block| if block == Kernel::ENTRY { start } else { block };

    let mut replacements = Replacements::default();
    for &block in &survey.ahead {
        let last = if survey.after_fault[block.index()] {
            avoid_zero_divisors(kernel, moved(block), &mut survey.loaded);
            skip_memory(kernel, moved(block), failed, &survey.loaded, &mut replacements)
        } else {
            moved(block)
        };
        let mut ir = Builder::new(kernel, last);
        if let Some(&throwing) = survey.checks.get(&block) {
            go_on_after_fault(&mut ir, throwing, failed, record);
        } else if let Some(&side) = survey.ways_out.get(&block) {
            force(&mut ir, side, failed);
        } else if let Some((ballot, location)) = ballot.zip(survey.divided.get(&block)) {
            let site = barrier_sites.iter().find(|site| site.0 == *location).or(barrier_sites.first());
            ballot.vote(&mut ir, record, site.map_or(0, |site| site.1));
        } else if let Some(ballot) = ballot.filter(|_| survey.polls) {
            ballot.poll(&mut ir);
        }
    }
    for &block in survey.beyond.iter().filter(|block| survey.after_fault[block.index()]) {
        leave_if_failed(kernel, block, failed);
    }
    replacements.apply(kernel);
    passes::optimize(kernel);
}

/// A private word that says whether this work-item has thrown. The optimiser turns it into values.
#[derive(Clone, Copy)]
struct Flag(Value);

impl Flag {
    fn set(self, ir: &mut Builder, failed: bool) {
        let word = ir.int(Type::I32, failed.into());
        ir.store(self.0, word);
    }

    fn get(self, ir: &mut Builder) -> Value {
        let word = ir.load(Type::I32, self.0);
        ir.compare_imm(Predicate::Ne, word, 0)
    }
}

fn word(kernel: &mut Kernel, name: &str, space: Space, count: u32) -> Value {
    kernel.reserve(name, space, 4 * count, 4)
}

/// Moves a block's instructions from `at` on, and its terminator, to a new block that it jumps to.
fn split(kernel: &mut Kernel, block: Block, at: usize) -> Block {
    let rest = kernel.add_block();
    kernel[rest].insts = kernel[block].insts.split_off(at);
    kernel[rest].terminator = std::mem::replace(&mut kernel[block].terminator, Terminator::Jump(rest.into()));
    rest
}

/// Says whether there are any.
fn end_blocks_at_barriers(kernel: &mut Kernel) -> bool {
    let before = kernel.blocks.len();
    for mut block in kernel.block_ids() {
        while let Some(at) = kernel[block].insts.iter().position(|&inst| matches!(kernel[inst].op, Op::Barrier(_))) {
            block = split(kernel, block, at + 1);
        }
    }
    kernel.blocks.len() > before
}

fn leave_if_failed(kernel: &mut Kernel, block: Block, failed: Flag) {
    let (rest, exit) = (split(kernel, block, 0), kernel.add_block());
    let mut ir = Builder::new(kernel, block);
    let failed = failed.get(&mut ir);
    ir.branch(failed, exit, rest);
}

/// Makes a work-item that has thrown take this side of the current block's branch.
fn force(ir: &mut Builder, side: usize, failed: Flag) {
    let Terminator::Branch(condition, [then, otherwise]) = ir.kernel[ir.block].terminator.clone() else { return };
    let failed = failed.get(ir);
    let forced = if side == 0 {
        ir.binary(BinaryOp::Or, condition, failed)
    } else {
        let sound = ir.unary(UnaryOp::Not, failed);
        ir.binary(BinaryOp::And, condition, sound)
    };
    ir.branch(forced, then, otherwise);
}

fn copy(ir: &mut Builder, inst: Value, copies: &mut FxHashMap<Value, Value>) {
    let mut original = ir.kernel[inst].clone();
    original.op.operands_mut().into_iter().for_each(|operand| *operand = *copies.get(operand).unwrap_or(operand));
    let copy = ir.kernel.add_inst(original);
    ir.kernel[ir.block].insts.push(copy);
    copies.insert(inst, copy);
}

/// A work-item that has thrown passes the check of a divisor too, and a CPU's OpenCL runtime would trap on a zero.
fn avoid_zero_divisors(kernel: &mut Kernel, block: Block, loaded: &mut FxHashSet<Value>) {
    let insts = std::mem::take(&mut kernel[block].insts);
    let mut ir = Builder::new(kernel, block);
    for inst in insts {
        if let Op::Binary(op @ (BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem), a, divisor) =
            ir.kernel[inst].op
        {
            // A test for zero would be dropped as known, after the check.
            let safe = ir.binary_imm(BinaryOp::UMax, divisor, 1);
            loaded.extend(loaded.contains(&divisor).then_some(safe));
            ir.kernel[inst].op = Op::Binary(op, a, safe);
        }
        ir.kernel[block].insts.push(inst);
    }
}

/// Puts a block's accesses to memory, and what follows from them, where a work-item that has thrown skips them. Gives
/// the block that now has the terminator.
fn skip_memory(
    kernel: &mut Kernel,
    block: Block,
    failed: Flag,
    loaded: &FxHashSet<Value>,
    replacements: &mut Replacements,
) -> Block {
    let (insts, terminator) = (std::mem::take(&mut kernel[block].insts), std::mem::take(&mut kernel[block].terminator));
    let is_shared = |kernel: &Kernel, inst: Value| kernel[inst].op.is_collective();
    let runs: Vec<_> = insts.split_inclusive(|&inst| is_shared(kernel, inst)).collect();
    let mut ir = Builder::new(kernel, block);
    for run in runs {
        let (shared, own): (Vec<_>, Vec<_>) = run.iter().copied().partition(|&inst| is_shared(ir.kernel, inst));
        let (skipped, kept): (Vec<_>, Vec<_>) =
            own.into_iter().partition(|&inst| loaded.contains(&inst) || !ir.kernel[inst].op.is_pure());
        ir.kernel[ir.block].insts.extend(kept);
        if !skipped.is_empty() {
            let results: Vec<_> = skipped.iter().copied().filter(|&inst| ir.ty(inst) != Type::Void).collect();
            let zeros: Vec<_> = results.iter().map(|&inst| ir.kernel.constant(ir.ty(inst), 0)).collect();
            let failed = failed.get(&mut ir);
            let sound = ir.unary(UnaryOp::Not, failed);
            let merged = ir.if_then(sound, &zeros, |ir| {
                let mut copies = FxHashMap::default();
                skipped.iter().for_each(|&inst| copy(ir, inst, &mut copies));
                results.iter().map(|result| copies[result]).collect()
            });
            results.into_iter().zip(merged).for_each(|(old, new)| replacements.add(old, new));
        }
        ir.kernel[ir.block].insts.extend(shared);
    }
    ir.kernel[ir.block].terminator = terminator;
    ir.block
}

/// Gives the check that ends the current block its own copy of the blocks that throw, which rejoins its other side.
fn go_on_after_fault(ir: &mut Builder, throwing: usize, failed: Flag, record: Record) {
    force(ir, 1 - throwing, failed);
    let edges = ir.kernel[ir.block].terminator.edges().to_vec();
    let mut detour = Detour {
        failed,
        record,
        onward: edges[1 - throwing].clone(),
        blocks: FxHashMap::default(),
        values: FxHashMap::default(),
    };
    let target = detour.copy_from(ir.kernel, edges[throwing].target);
    ir.kernel[ir.block].terminator.edges_mut()[throwing].target = target;
}

struct Detour {
    failed: Flag,
    record: Record,
    onward: Edge,
    blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
}

impl Detour {
    /// Depth first, so that a value is copied before its uses are.
    fn copy_from(&mut self, kernel: &mut Kernel, original: Block) -> Block {
        if let Some(&block) = self.blocks.get(&original) {
            return block;
        }
        let mut data = kernel[original].clone();
        let mut ir = Builder::new(kernel, original);
        let (block, params) = ir.block_taking(&data.params);
        self.blocks.insert(original, block);
        self.values.extend(data.params.iter().copied().zip(params));
        ir.block = block;
        data.insts.iter().for_each(|&inst| copy(&mut ir, inst, &mut self.values));
        for operand in data.terminator.operands_mut() {
            *operand = *self.values.get(operand).unwrap_or(operand);
        }
        if let Terminator::Throw { site, ref details } = data.terminator {
            let site = ir.int(Type::I32, site.into());
            self.record.write(&mut ir, site, details);
            self.failed.set(&mut ir, true);
            ir.jump(self.onward.target, &self.onward.args);
            return block;
        }
        data.terminator.edges_mut().iter_mut().for_each(|edge| edge.target = self.copy_from(kernel, edge.target));
        kernel[block].terminator = data.terminator;
        block
    }
}
