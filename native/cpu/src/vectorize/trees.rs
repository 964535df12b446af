//! Unrolls the rounds of a tree reduction: `for (s = size / 2; s > 0; s /= 2) if (id < s) a[id] += a[id + s]`.
//!
//! As a loop, each late round masks a whole vector for a few lanes, and then waits for a store that its load only
//! partly covers. Unrolled, the early rounds are whole vectors with no test, and the late ones are scalars that stay
//! in registers. Where the first span is not a constant, the copy is for half the group, and the loop takes any other.

use rustc_hash::FxHashMap;
use zonda_ir::{BinaryOp, Block, Builder, Copier, Kernel, Op, Predicate, Space, Terminator, Type, Value, Variable};

use super::lane_in_vector;
use super::rounds::{ID, Rounds};

/// The most instructions that the copy may stand for, before its constants are folded.
const MAX_COPIED: usize = 1500;

/// All the rounds, as one block that one vector runs for its group.
pub(super) struct Tree {
    block: Block,
    first_span: Value,
}

/// The loop's instructions, as a busy work-item meets them.
struct Round<'a> {
    rounds: &'a Rounds,
    /// Each value, with the argument that it takes if it is a parameter.
    steps: Vec<(Value, Option<Value>)>,
    next_span: Value,
}

/// What scalars have left in each element of local memory, and the store that put it there.
type Known = FxHashMap<(Variable, i64), (Value, Value)>;

impl Tree {
    pub fn unroll(kernel: &mut Kernel, rounds: &Rounds, size: i64, width: i64) -> Option<Tree> {
        let (round, header) = (Round::of(kernel, rounds)?, kernel[rounds.cycle.header].clone());
        let &[param] = &header.params[..] else { return None };
        let given = kernel[rounds.entry].terminator.edges()[0].args[0];
        let ty = Some(kernel.ty(given)).filter(|ty| matches!(ty, Type::I32 | Type::I64))?;
        let first_span = if kernel.as_const(given).is_some() { given } else { kernel.constant(ty, size as u64 / 2) };

        let block = kernel.add_block();
        let (mut ir, mut span, mut known, mut copied) = (Builder::new(kernel, block), first_span, Known::default(), 0);
        loop {
            let mut shared = Copier::default();
            shared.values.insert(param, span);
            header.insts.iter().for_each(|&inst| _ = shared.inst(&mut ir, inst));
            let goes_on = ir.kernel.as_const(shared.value(header.terminator.condition()?))?;
            if (goes_on != 0) != (rounds.inside == 0) {
                return (copied > 0).then_some(Tree { block, first_span });
            }
            let busy;
            (busy, span) = round.plan(ir.kernel, &shared, size)?;
            let step = if busy % width == 0 { width } else { 1 };
            copied += (busy / step) as usize * round.steps.len();
            if copied > MAX_COPIED || step == 1 && busy > width {
                return None;
            }
            if step == 1 {
                round.play_scalars(&mut ir, &shared, busy, &mut known)?;
            } else {
                known.clear();
                round.play_vectors(&mut ir, &shared, busy, width);
            }
        }
    }

    /// Puts the copy beside the loop, on the edge by which `from` enters that. Both go on to `exit`.
    pub fn offer(&self, kernel: &mut Kernel, from: Block, exit: Block) {
        let choice = kernel.add_block();
        let start = std::mem::replace(&mut kernel[from].terminator.edges_mut()[0], choice.into());
        Builder::new(kernel, self.block).jump(exit, &[]);
        let mut ir = Builder::new(kernel, choice);
        let fits = ir.compare(Predicate::Eq, start.args[0], self.first_span);
        ir.branch(fits, self.block, start);
    }
}

impl<'a> Round<'a> {
    /// The body may have no branch but its guard, and no effect but plain accesses to local memory.
    fn of(kernel: &Kernel, rounds: &'a Rounds) -> Option<Round<'a>> {
        let (header, guard, mut steps) = (rounds.cycle.header, rounds.guard?, Vec::new());
        let mut edge = &kernel[header].terminator.edges()[rounds.inside];
        while edge.target != header {
            let block = &kernel[edge.target];
            steps.extend(block.params.iter().zip(&edge.args).map(|(&param, &arg)| (param, Some(arg))));
            for &inst in &block.insts {
                match kernel[inst].op {
                    Op::Barrier(_) => continue,
                    Op::Load { pointer, volatile: false, .. } | Op::Store { pointer, volatile: false, .. }
                        if kernel.ty(pointer) == Type::Ptr(Space::Local) => {}
                    ref op if op.is_pure() => {}
                    _ => return None,
                }
                steps.push((inst, None));
            }
            edge = match &block.terminator {
                Terminator::Jump(next) => next,
                Terminator::Branch(_, edges) if edge.target == guard.block => &edges[guard.side],
                _ => return None,
            };
        }
        Some(Round { rounds, steps, next_span: *edge.args.first()? })
    }

    /// How many work-items are busy in a round, and the next round's span.
    fn plan(&self, kernel: &mut Kernel, shared: &Copier, size: i64) -> Option<(i64, Value)> {
        // Nothing jumps to this block; it serves only to fold the constants.
        let (aside, guard) = (kernel.add_block(), self.rounds.guard?);
        let id = kernel.leaf(ID, Type::I32);
        let played = self
            .play(&mut Builder::new(kernel, aside), shared, id, |ir, played, inst| Some(_ = played.inst(ir, inst)))?;
        let bound = kernel.as_const(played.value(guard.bound)).filter(|&bound| bound <= size as u64)?;
        let busy = bound as i64 + i64::from(guard.predicate == Predicate::SLe);
        let next = played.value(self.next_span);
        kernel.as_const(next).filter(|_| (1..=size).contains(&busy)).map(|_| (busy, next))
    }

    /// Copies the round for one id, and leaves each access to memory to `access`.
    fn play(
        &self,
        ir: &mut Builder,
        shared: &Copier,
        id: Value,
        mut access: impl FnMut(&mut Builder, &mut Copier, Value) -> Option<()>,
    ) -> Option<Copier> {
        let mut played = shared.clone();
        for (value, arg) in self.rounds.from_id.iter().map(|&value| (value, None)).chain(self.steps.iter().copied()) {
            match (arg, &ir.kernel[value].op) {
                (Some(arg), _) => _ = played.values.insert(value, played.value(arg)),
                (_, &ID) => _ = played.values.insert(value, ir.resize(id, ir.ty(value), false)),
                (_, op) if op.is_pure() => _ = played.inst(ir, value),
                _ => access(ir, &mut played, value)?,
            }
        }
        Some(played)
    }

    fn play_vectors(&self, ir: &mut Builder, shared: &Copier, busy: i64, width: i64) {
        for first in (0..busy).step_by(width as usize) {
            let lane = lane_in_vector(ir.kernel, Type::I32);
            let id = ir.binary_imm(BinaryOp::Add, lane, first);
            self.play(ir, shared, id, |ir, played, inst| Some(_ = played.inst(ir, inst)));
        }
    }

    /// Lanes run in step, and these run one after another. So it fails if one touches what another writes.
    fn play_scalars(&self, ir: &mut Builder, shared: &Copier, busy: i64, known: &mut Known) -> Option<()> {
        let (mut touched, mut element) = (Vec::new(), known.values().next().map(|&(value, _)| ir.ty(value)));
        for number in 0..busy {
            let id = ir.int(Type::I32, number);
            self.play(ir, shared, id, |ir, played, inst| {
                let stored = if let Op::Store { value, .. } = ir.kernel[inst].op { Some(value) } else { None };
                let place = place(ir.kernel, played.value(ir.kernel[inst].op.pointer()?))?;
                let ty = ir.ty(stored.unwrap_or(inst));
                let clashes =
                    |&(at, by, wrote): &(_, i64, bool)| at == place && by != number && (wrote || stored.is_some());
                // Elements of one type either coincide or lie apart.
                if *element.get_or_insert(ty) != ty
                    || place.1 % i64::from(ty.bytes()) != 0
                    || touched.iter().any(clashes)
                {
                    return None;
                }
                touched.push((place, number, stored.is_some()));
                match (stored, known.get(&place).copied()) {
                    (None, Some((value, _))) => _ = played.values.insert(inst, value),
                    (None, None) => _ = played.inst(ir, inst),
                    (Some(value), earlier) => {
                        ir.kernel[ir.block].insts.retain(|&it| earlier.is_none_or(|(_, store)| it != store));
                        known.insert(place, (played.value(value), played.inst(ir, inst)));
                    }
                }
                Some(())
            })?;
        }
        Some(())
    }
}

/// The variable that a pointer leads into and its offset in bytes, if that is a constant.
fn place(kernel: &Kernel, pointer: Value) -> Option<(Variable, i64)> {
    match kernel[pointer].op {
        Op::Address(variable) => Some((variable, 0)),
        Op::Offset { base, index, stride } => {
            let ((variable, start), count) = (place(kernel, base)?, kernel.ty(index).signed(kernel.as_const(index)?));
            Some((variable, start.checked_add(count.checked_mul(stride.into())?)?))
        }
        _ => None,
    }
}
