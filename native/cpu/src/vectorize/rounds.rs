//! Lets one vector run a loop with a barrier for its whole group, as in a tree reduction.
//!
//! Stopping every vector in every round costs far more than such a round's work. If work-items bring nothing to the
//! loop but their ids, the group's last vector can play each vector in turn, and skip those that a test of the id
//! leaves idle. The others have had their go by then, and wait at one barrier after the loop.

use rustc_hash::FxHashSet;
use zonda_ir::analysis::{Analyses, Cfg, Loop, LoopTest, Uniformity};
use zonda_ir::{
    BinaryOp, Block, Builder, Builtin, Copier, Edge, Kernel, Op, Predicate, Scope, Space, Terminator, Type, Value,
};

use super::lane_in_vector;
use super::tails::Tail;
use super::trees::Tree;

const BARRIER: Op = Op::Barrier(Scope::Group);
pub(super) const ID: Op = Op::Builtin(Builtin::LocalId, 0);

pub(super) struct Rounds {
    pub cycle: Loop,
    /// The block that jumps to the loop.
    pub entry: Block,
    /// Which edge of the header stays in the loop.
    pub inside: usize,
    /// What the body takes from outside itself and differs between work-items, each after its operands.
    pub from_id: Vec<Value>,
    pub guard: Option<Guard>,
    tail: Option<Tail>,
}

/// The branch by which only work-items whose ids are below a bound do anything in a round.
#[derive(Clone, Copy)]
pub(super) struct Guard {
    pub block: Block,
    /// The edge that they take.
    pub side: usize,
    pub predicate: Predicate,
    pub bound: Value,
}

/// The kernel's loops must be closed. Says whether it has changed any.
pub(super) fn hand_to_last_vector(kernel: &mut Kernel, width: u32) -> bool {
    let Some([size, 1, 1]) = kernel.group_size.filter(|size| size[0].is_multiple_of(width)) else { return false };
    let analyses = Analyses::new(kernel);
    let uniformity = uniformity(&analyses);
    let barrier = if kernel.sub_group_size == Some(size) { Op::Barrier(Scope::SubGroup) } else { BARRIER };
    let of = |index| Rounds::of(&analyses, &uniformity, index, &barrier);
    let (found, size, width) =
        (Vec::from_iter((0..analyses.loops().all.len()).filter_map(of)), size.into(), width.into());
    for rounds in &found {
        let tree = Tree::unroll(kernel, rounds, size, width);
        // The only vector of a group has nobody to take over from.
        let from = if barrier == BARRIER { rounds.rewrite(kernel, size, width) } else { rounds.entry };
        let exit = kernel[rounds.cycle.header].terminator.edges()[1 - rounds.inside].target;
        tree.inspect(|tree| tree.offer(kernel, from, exit));
    }
    !found.is_empty()
}

/// Across a group of one axis.
fn uniformity(analyses: &Analyses) -> Uniformity {
    let kernel = analyses.kernel;
    let differs = |value: Value| match kernel[value].op {
        Op::Address(_) => kernel.ty(value) == Type::Ptr(Space::Private),
        Op::Param => false,
        ref op => *op == ID || !op.is_pure(),
    };
    Uniformity::new(kernel, (&analyses.cfg, analyses.joins()), |value| differs(value).into(), |_, axes| axes)
}

impl Rounds {
    fn of(analyses: &Analyses, uniformity: &Uniformity, index: usize, barrier: &Op) -> Option<Rounds> {
        let (kernel, loops, dominators) = (analyses.kernel, analyses.loops(), analyses.dominators());
        let cycle = &loops.all[index];
        let (header, body, latch) = (&kernel[cycle.header], &cycle.blocks[1..], cycle.latches[0]);
        let is_uniform = |value: &Value| uniformity.axes(*value) == 0;
        let is_inside = |edge: &Edge| loops.innermost(edge.target) == Some(index);
        let inside = header.terminator.edges().iter().position(is_inside)?;
        let is_plain = header.terminator.condition().iter().chain(&header.params).all(is_uniform)
            && header.insts.iter().all(|&inst| kernel[inst].op.is_pure())
            && header.terminator.edges().get(1 - inside).is_some_and(|it| !is_inside(it) && it.args.is_empty())
            && header.terminator.edges()[inside].args.is_empty()
            && body.iter().all(|&block| loops.innermost(block) == Some(index))
            && body.iter().all(|&block| kernel[block].terminator.edges().iter().all(is_inside));

        let insts = body.iter().flat_map(|&block| kernel[block].insts.iter().map(move |&inst| (block, inst)));
        let impure = Vec::from_iter(insts.filter(|&(_, inst)| !kernel[inst].op.is_pure()));
        let is_barrier =
            |&(block, inst): &(Block, Value)| kernel[inst].op == *barrier && dominators.dominates(block, latch);
        let work = match &impure[..] {
            [barrier, work @ ..] | [work @ .., barrier] if is_barrier(barrier) => work,
            _ => return None,
        };
        if !is_plain || work.iter().any(|&(_, inst)| kernel[inst].op.is_collective()) {
            return None;
        }

        let from_id = brought(kernel, uniformity, body)?;
        let guard = |(block, side): (Block, usize)| {
            let LoopTest { predicate, low, high } = LoopTest::of(kernel, block, side)?;
            let busy = kernel[block].terminator.edges()[side].target;
            let holds = kernel[low].op == ID
                && is_uniform(&high)
                && dominators.dominates(block, latch)
                && analyses.cfg.predecessors(busy).len() == 1
                && work.iter().all(|&(block, _)| dominators.dominates(busy, block));
            holds.then_some(Guard { block, side, predicate, bound: high })
        };
        let guard = body.iter().flat_map(|&block| [(block, 0), (block, 1)]).find_map(guard);
        let tail = Tail::of(analyses, uniformity, header.terminator.edges()[1 - inside].target);
        Some(Rounds { cycle: cycle.clone(), entry: dominators.parent(cycle.header)?, inside, from_id, guard, tail })
    }

    /// Gives the block whose first edge now enters the loop.
    fn rewrite(&self, kernel: &mut Kernel, size: i64, width: i64) -> Block {
        let choice = self.wait_after(kernel, size, width);
        let (header, body, latch) = (self.cycle.header, &self.cycle.blocks[1..], self.cycle.latches[0]);
        let (each, zero) = (kernel.add_block(), kernel.constant(Type::I32, 0));
        let first = kernel.add_param(each, Type::I32);
        let round =
            std::mem::replace(&mut kernel[header].terminator.edges_mut()[self.inside], Edge::new(each, &[zero]));

        let mut ir = Builder::new(kernel, each);
        let played = play(&mut ir, &self.from_id, first);
        ir.jump(round.target, &[]);
        for &block in body {
            let mut insts = kernel[block].insts.clone();
            insts.retain(|&inst| kernel[inst].op != BARRIER);
            for &inst in &insts {
                kernel[inst].op.operands_mut().into_iter().for_each(|operand| *operand = played.value(*operand));
            }
            kernel[block].insts = insts;
            kernel[block].terminator = played.terminator(&kernel[block].terminator);
        }

        let mut ir = Builder::new(kernel, latch);
        let next_round = ir.kernel[latch].terminator.edges()[0].clone();
        let next = ir.binary_imm(BinaryOp::Add, first, width);
        let mut more = ir.compare_imm(Predicate::SLt, next, size);
        if let Some(Guard { predicate, bound, .. }) = self.guard {
            let id = ir.resize(next, ir.ty(bound), false);
            let busy = ir.compare(predicate, id, bound);
            more = ir.binary(BinaryOp::And, more, busy);
        }
        ir.branch(more, Edge::new(each, &[next]), next_round);
        choice
    }

    /// Sends all vectors but the last past the loop, to a barrier. Gives the block that does so.
    fn wait_after(&self, kernel: &mut Kernel, size: i64, width: i64) -> Block {
        let header = self.cycle.header;
        let start = kernel[self.entry].terminator.edges()[0].clone();
        let [choice, wait] = [(); 2].map(|()| kernel.add_block());
        let last = self.tail.as_ref().map_or(wait, |tail| tail.copy(kernel, wait));
        let exit = std::mem::replace(&mut kernel[header].terminator.edges_mut()[1 - self.inside], last.into());
        let mut ir = Builder::new(kernel, wait);
        ir.push(BARRIER, Type::Void);
        ir.kernel[wait].terminator =
            if self.tail.is_some() { Terminator::Return } else { Terminator::Jump(exit.target.into()) };

        ir.block = choice;
        let (id, lane) = (ir.kernel.leaf(ID, Type::I32), lane_in_vector(ir.kernel, Type::I32));
        let position = ir.binary(BinaryOp::Sub, id, lane);
        let is_last = ir.compare_imm(Predicate::Eq, position, size - width);
        ir.branch(is_last, start.clone(), wait);

        ir.block = self.entry;
        if remove_barrier_before(ir.kernel, self.entry) {
            ir.jump(choice, &[]);
            return choice;
        }
        // A loop with no turns has no barrier, and part of the group may have gone another way.
        let mut first_turn = Copier::default();
        first_turn.values.extend(ir.kernel[header].params.iter().copied().zip(start.args));
        ir.kernel[header].insts.clone().into_iter().for_each(|inst| _ = first_turn.inst(&mut ir, inst));
        let mut test = first_turn.terminator(&ir.kernel[header].terminator);
        test.edges_mut()[self.inside] = choice.into();
        test.edges_mut()[1 - self.inside] = exit;
        ir.kernel[self.entry].terminator = test;
        choice
    }
}

/// What blocks take from outside and differs between work-items, each after its operands; if all follows from the id.
pub(super) fn brought(kernel: &Kernel, uniformity: &Uniformity, blocks: &[Block]) -> Option<Vec<Value>> {
    let blocks = blocks.iter().map(|&block| &kernel[block]);
    let own = FxHashSet::from_iter(blocks.clone().flat_map(|block| block.params.iter().chain(&block.insts)));
    let mut from_id = Vec::new();
    for block in blocks {
        let used = block.insts.iter().flat_map(|&inst| kernel[inst].op.operands());
        for value in used.chain(block.terminator.operands()).filter(|value| !own.contains(value)) {
            trace_to_id(kernel, uniformity, value, &mut from_id)?;
        }
    }
    Some(from_id)
}

/// Computes those values again, for the vector whose ids start at `first`.
pub(super) fn play(ir: &mut Builder, from_id: &[Value], first: Value) -> Copier {
    let mut played = Copier::default();
    for &value in from_id {
        if ir.kernel[value].op == ID {
            let ty = ir.ty(value);
            let (first, lane) = (ir.resize(first, ty, false), lane_in_vector(ir.kernel, ty));
            played.values.insert(value, ir.binary(BinaryOp::Add, first, lane));
        } else {
            played.inst(ir, value);
        }
    }
    played
}

/// Adds what it takes to compute a value from the id and from uniform values, if that can be done.
fn trace_to_id(kernel: &Kernel, uniformity: &Uniformity, value: Value, steps: &mut Vec<Value>) -> Option<()> {
    const MAX_STEPS: usize = 64;
    let mut pending = vec![value];
    while let Some(&value) = pending.last() {
        let is_known = |value: &Value| uniformity.axes(*value) == 0 || steps.contains(value);
        let op = &kernel[value].op;
        match op.operands().into_iter().find(|operand| !is_known(operand)) {
            _ if is_known(&value) => _ = pending.pop(),
            _ if !op.is_pure() || op.is_leaf() && *op != ID || steps.len() + pending.len() > MAX_STEPS => return None,
            Some(operand) => pending.push(operand),
            None => steps.push(value),
        }
    }
    Some(())
}

/// Removes a barrier from which only arithmetic leads to the end of this block, if there is one.
fn remove_barrier_before(kernel: &mut Kernel, mut block: Block) -> bool {
    let cfg = Cfg::new(kernel);
    while matches!(kernel[block].terminator, Terminator::Jump(_)) {
        if let Some(place) = kernel[block].insts.iter().rposition(|&inst| !kernel[inst].op.is_pure()) {
            let is_barrier = kernel[kernel[block].insts[place]].op == BARRIER;
            if is_barrier {
                kernel[block].insts.remove(place);
            }
            return is_barrier;
        }
        let &[from] = cfg.predecessors(block) else { break };
        block = from;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Generator;
    use crate::prepare::Prepared;
    use crate::snapshot::assert_rewrites;

    /// For a halving loop with this body: `None` if it is left alone, else whether idle vectors are skipped.
    fn skips(body: &str) -> Option<bool> {
        let text = format!(
            r#"kernel "k"(%in: ptr.global, %n: i32) group_size 64 1 1 {{
  %tile = local 256 align 4
  %l = local_id i32 0
b0:
  %own = offset ptr.local %tile, %l, 4
  %given = offset ptr.global %in, %l, 4
  %x = load i32 %given
  jump b1(%n)
b1(%span: i32):
  %more = slt bool 0:i32, %span
  branch %more, b2, b5
b2:
{body}
  jump b4
b4:
  barrier group
  %half = lshr i32 %span, 1:i32
  jump b1(%half)
b5:
  return
}}"#
        );
        let kernel = Prepared::new(text.parse().unwrap(), Generator::Cranelift).unwrap().specialize(false, 8);
        let analyses = Analyses::new(&kernel);
        Rounds::of(&analyses, &uniformity(&analyses), 0, &BARRIER).map(|rounds| rounds.guard.is_some())
    }

    #[test]
    fn a_tree_and_its_tail_go_to_the_last_vector() {
        let prepared =
            Prepared::new(include_str!("snapshots/tree.zir").parse().unwrap(), Generator::Cranelift).unwrap();
        let mut kernel = prepared.specialize(false, 8);
        assert_rewrites!("tree", kernel, assert!(hand_to_last_vector(&mut kernel, 4)));
    }

    #[test]
    fn a_loop_is_handed_over_only_if_work_items_bring_nothing_but_their_ids() {
        let guarded =
            |test: &str, stored: &str| skips(&format!("%c = {test}\nbranch %c, b3, b4\nb3:\nstore %own, {stored}"));
        assert_eq!(guarded("slt bool %l, %span", "%span"), Some(true));
        assert_eq!(guarded("slt bool %span, %l", "%span"), Some(false));
        assert_eq!(guarded("slt bool %l, %span", "%x"), None);
        assert_eq!(skips("%y = load i32 %tile\nbarrier group\njump b3\nb3:\nstore %own, %y"), None);
    }
}
