//! Evens out a loop whose length differs from one iteration to the next. Each work-item has an iteration of its own,
//! but the whole sub-group is the team for one long loop after another. For the longest, the whole group is.

use zonda_ir::{BinaryOp, Builder, Builtin, Copier, Edge, Predicate, Type, Value};
use zonda_kernel::{Form, Function, Schedule};

use super::members::Team;
use super::rounds::Rounds;
use super::stretches::Pace;
use super::{Entered, Teaming, enter};

/// With fewer turns for each of its work-items, a group would lose more at its barriers than it gains.
const TURNS_FOR_GROUP: u32 = 8;

impl Teaming {
    /// Whether every iteration comes to the first loop once, having done nothing yet.
    pub fn can_balance(&self) -> bool {
        self.starts_quietly && !(self.needs_order && self.loops[0].has_stores(&self.body.kernel))
    }

    pub fn balanced(&self, schedule: &Schedule, form: Form) -> Function {
        let (mut entry, shared, size) = (self.body.clone(), &self.loops[0], self.sub_group);
        let counting = &shared.turn.counting;
        let (before, mut arguments) = counting.intercept(&mut entry.kernel, &shared.blocks);
        let Entered { team, is_live, indices } = enter(&mut entry, form, [1, 1], (size, [schedule.group, 1]), true);
        let mut ir = Builder::new(&mut entry.kernel, before);
        let pace = self.pace(0, schedule);
        if shared.folds.is_some() && schedule.group > size && !self.cpu {
            let group = Team { size: schedule.group, member: ir.builtin(Builtin::LocalId, 0, Type::I32), ..team };
            arguments = self.help(&mut ir, (&group, pace), TURNS_FOR_GROUP * group.size, is_live, &arguments);
        }
        let team = Team { size, member: ir.builtin(Builtin::SubGroupLane, 0, Type::I32), ..team };
        // A relay is no faster at the serial steps than one work-item, and so gains only on longer loops.
        let enough = if shared.folds.is_some() { size / 2 } else { 2 * size };
        let arguments = self.help(&mut ir, (&team, pace), enough, is_live, &arguments);
        let spare = ir.kernel.add_block();
        ir.branch(is_live, Edge::new(counting.header, &arguments), spare);
        self.finish(entry, &indices, (size, [schedule.group, 1]), "balanced")
    }

    /// Has a team run each of its members' loops that has more than `enough` turns. Gives the arguments that the member's
    /// loop goes on from.
    fn help(
        &self,
        ir: &mut Builder,
        (team, pace): (&Team, Pace),
        enough: u32,
        is_live: Value,
        initial: &[Value],
    ) -> Vec<Value> {
        let (shared, counting) = (&self.loops[0], &self.loops[0].turn.counting);
        let count = counting.count(ir, &Copier::default(), initial);
        let (enough, nobody) = (ir.int(ir.ty(count), enough.into()), ir.int(Type::I32, team.size.into()));
        let is_long = ir.compare(Predicate::ULt, enough, count);
        let is_long = ir.binary(BinaryOp::And, is_long, is_live);
        let waiting = ir.select(is_long, team.member, nobody);
        let first_of = |ir: &mut Builder, waiting| {
            team.gather(ir, vec![waiting], |ir, [a, b]| vec![ir.binary(BinaryOp::UMin, a[0], b[0])])[0]
        };
        let state = [&[first_of(ir, waiting), waiting], initial].concat();
        let is_someone = |ir: &mut Builder, state: &[Value]| ir.compare(Predicate::Ne, state[0], nobody);
        let mut state = ir.loop_while(&state, is_someone, |ir, state| {
            let (owner, mut outer) = (state[0], Copier::default());
            let mut inputs = team.of_member(ir, &[&self.inputs, initial].concat(), owner);
            let its = inputs.split_off(self.inputs.len());
            outer.values.extend(self.inputs.iter().copied().zip(inputs));
            let rounds = Rounds { shared, team, outer: &outer, initial: &its, is_wanted: ir.bool(true), kept: None };
            let (carried, has_failed) = rounds.write(ir, pace);
            // After a failed check, the owner runs its loop from the start, and throws there.
            let (ended, is_own) = (counting.ended(ir, &outer, &its, &carried), team.is_member(ir, owner));
            let never = ir.bool(false);
            let (is_done, waiting) = (ir.select(has_failed, never, is_own), ir.select(is_own, nobody, state[1]));
            // A group waits here, so its members have read the owner's inputs before the next owner's are written.
            let mut next = vec![first_of(ir, waiting), waiting];
            next.extend(ended.into_iter().zip(&state[2..]).map(|(new, &old)| ir.select(is_done, new, old)));
            next
        });
        state.split_off(2)
    }
}
