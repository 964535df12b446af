//! Writes a loop whose turns the members of a team share.
//!
//! In each *round*, a member takes one or more runs of neighbouring turns, and the next member takes the turns after
//! each run. So the team's loads lie side by side.

use zonda_ir::{BinaryOp, Builder, Copier, Predicate, Type, UnaryOp, Value};

use super::cells::{Cells, Phase};
use super::members::Team;
use super::shared::Shared;
use super::stretches::{Pace, Round, Stretch};
use crate::lower::straight::{Run, Step};
use crate::lower::turn::repeat;

/// A relay through more members than this is a loop.
const MAX_UNROLLED_MEMBERS: u32 = 16;

pub struct Rounds<'a> {
    pub shared: &'a Shared,
    pub team: &'a Team,
    /// What stands for the values from before the loop, and for its first arguments.
    pub outer: &'a Copier,
    pub initial: &'a [Value],
    /// If not, it takes no turns.
    pub is_wanted: Value,
    /// Where the loop has rows that are kept: their cells, and the steps that fill those.
    pub kept: Option<(&'a Cells<'a>, &'a [Step])>,
}

/// One of a member's turns.
struct Taken {
    run: Run,
    number: Value,
    exists: Value,
    cell: Option<Value>,
}

impl Rounds<'_> {
    /// Gives the carried values after the last turn, and whether some check has failed. If so, nothing has been written.
    pub fn write(&self, ir: &mut Builder, pace: Pace) -> (Vec<Value>, Value) {
        let (Shared { turn, folds, .. }, team) = (self.shared, self.team);
        let count = turn.counting.count(ir, self.outer, self.initial);
        let (zero, is_sound) = (ir.int(ir.ty(count), 0), self.check_ends(ir, count));
        let runs = ir.binary(BinaryOp::And, is_sound, self.is_wanted);
        let (count, is_first) = (ir.select(runs, count, zero), team.is_first(ir));
        let mut state = turn.state(self.initial);
        if let Some(folds) = folds {
            state = folds.start(ir, state, is_first, zero);
        }
        // Besides what is carried, a member keeps whether a check has failed, and how many turns the team has taken.
        state.extend([ir.int(Type::I32, 0), zero]);

        let [plain, kept] = Stretch::all(pace, self.kept.map_or(0, |it| it.0.turns));
        let take = |ir: &mut Builder, stretches: &[Stretch], state: Vec<Value>| {
            stretches.iter().fold(state, |state, stretch| {
                stretch.write(ir, (team.size, count), &state, |ir, round, state| self.round(ir, round, state))
            })
        };
        state = take(ir, &plain, state);
        self.fill(ir, &kept, count, state[state.len() - 1]);
        state = take(ir, &kept, state);
        let (failures, mut state) = (state[state.len() - 2], state[..state.len() - 2].to_vec());
        if let Some(folds) = folds {
            state = team.gather(ir, state, |ir, pair| folds.combine(ir, turn, pair));
        }
        let mut has_failed = ir.unary(UnaryOp::Not, is_sound);
        if self.shared.has_checks() {
            let any = team.gather(ir, vec![failures], |ir, [a, b]| vec![ir.binary(BinaryOp::Or, a[0], b[0])]);
            let any = ir.compare_imm(Predicate::Ne, any[0], 0);
            has_failed = ir.binary(BinaryOp::Or, has_failed, any);
        }
        state.truncate(turn.carried.len());
        (state, has_failed)
    }

    fn at(&self, ir: &mut Builder, number: Value, alive: Value) -> Run {
        Run { copier: self.shared.turn.counting.at(ir, self.outer, self.initial, number), alive }
    }

    fn check_ends(&self, ir: &mut Builder, count: Value) -> Value {
        if self.shared.ends.is_empty() {
            return ir.bool(true);
        }
        let (runs, last) = (ir.compare_imm(Predicate::Ne, count, 0), ir.binary_imm(BinaryOp::Sub, count, 1));
        let (zero, mut alive) = (ir.int(ir.ty(count), 0), runs);
        let [first, last] = [zero, last].map(|number| {
            let mut run = self.at(ir, number, alive);
            self.shared.ends.iter().for_each(|&step| run.write(ir, step));
            alive = run.alive;
            run
        });
        for &(value, is_signed) in &self.shared.rising {
            let predicate = if is_signed { Predicate::SLe } else { Predicate::ULe };
            let rises = ir.compare(predicate, first.value(value), last.value(value));
            alive = ir.binary(BinaryOp::And, alive, rises);
        }
        ir.compare(Predicate::Eq, alive, runs)
    }

    /// Loads what these stretches keep, so that all those loads are under way before the first is needed.
    fn fill(&self, ir: &mut Builder, stretches: &[Stretch], count: Value, done: Value) {
        let Some((cells, steps)) = self.kept.filter(|it| !it.1.is_empty()) else { return };
        stretches.iter().fold(vec![done], |state, stretch| {
            stretch.write(ir, (self.team.size, count), &state, |ir, round, _| {
                let mut all = self.take(ir, round);
                for &step in steps {
                    for Taken { run, cell, .. } in &mut all {
                        cell.iter().for_each(|&cell| cells.write(ir, run, step, cell, Phase::Filling));
                    }
                }
                Vec::new()
            })
        });
    }

    /// This member's turns.
    fn take(&self, ir: &mut Builder, round: Round) -> Vec<Taken> {
        let Round { runs, run, done, left, first_cell } = round;
        let member = ir.resize(self.team.member, ir.ty(done), false);
        let first = ir.binary_imm(BinaryOp::Mul, member, run.into());
        let take = |place: u32| {
            let offset = ir.binary_imm(BinaryOp::Add, first, (place / run * run * self.team.size + place % run).into());
            let exists = match left {
                Some(left) => ir.compare(Predicate::ULt, offset, left),
                None => ir.bool(true),
            };
            let number = ir.binary(BinaryOp::Add, done, offset);
            let cell = first_cell.map(|first| ir.int(Type::I32, (first + place).into()));
            Taken { run: self.at(ir, number, exists), number, exists, cell }
        };
        (0..runs * run).map(take).collect()
    }

    fn write_step(&self, ir: &mut Builder, run: &mut Run, step: Step, cell: Option<Value>) {
        match self.kept.zip(cell) {
            Some(((cells, _), cell)) => cells.write(ir, run, step, cell, Phase::Turn),
            None => run.write(ir, step),
        }
    }

    fn round(&self, ir: &mut Builder, round: Round, state: &[Value]) -> Vec<Value> {
        let (Shared { turn, steps, folds, .. }, mut all) = (self.shared, self.take(ir, round));
        for &step in steps.iter().filter(|&&step| !turn.is_serial(step)) {
            all.iter_mut().for_each(|taken| self.write_step(ir, &mut taken.run, step, taken.cell));
        }

        let (mut failures, mut state) = (state[state.len() - 1], state[..state.len() - 1].to_vec());
        for taken in all.iter().filter(|_| self.shared.has_checks()) {
            let (has_passed, one) = (ir.compare(Predicate::Eq, taken.run.alive, taken.exists), ir.int(Type::I32, 1));
            failures = ir.select(has_passed, failures, one);
        }
        for run in all.chunks(round.run as usize) {
            state = if folds.is_some() { self.advance(ir, run, state, false) } else { self.relay(ir, run, state) };
        }
        state.push(failures);
        state
    }

    /// Takes a state through the serial steps of some of this member's turns.
    fn advance(&self, ir: &mut Builder, turns: &[Taken], mut state: Vec<Value>, stores: bool) -> Vec<Value> {
        let Shared { turn, steps, folds, .. } = self.shared;
        let is_wanted = |&step: &Step| turn.is_serial(step) && (stores || !step.is_store(ir.kernel));
        let serial = Vec::from_iter(steps.iter().copied().filter(is_wanted));
        for taken in turns {
            let mut run = taken.run.clone();
            let write = |run: &mut Run| serial.iter().for_each(|&step| self.write_step(ir, run, step, taken.cell));
            let mut next = turn.take_by(&mut run, &state, write);
            next.extend(folds.iter().flat_map(|it| it.whens(ir, &run, taken.number, &state[turn.carried.len()..])));
            state = next.into_iter().zip(state).map(|(next, old)| ir.select(taken.exists, next, old)).collect();
        }
        state
    }

    /// Takes the team's state through each member's run in order. All members run the steps each time, and the result
    /// of the one whose run it is goes to the others. Each keeps the state that its own run starts from, for its stores.
    fn relay(&self, ir: &mut Builder, run: &[Taken], state: Vec<Value>) -> Vec<Value> {
        let (team, length) = (self.team, state.len());
        let pass = |ir: &mut Builder, member: Value, both: &[Value]| {
            let ((state, kept), is_own) = (both.split_at(length), team.is_member(ir, member));
            let next = self.advance(ir, run, state.to_vec(), false);
            let mut next = team.of_member(ir, &next, member);
            next.extend(state.iter().zip(kept).map(|(&now, &kept)| ir.select(is_own, now, kept)));
            next
        };
        let mut both = [&state[..], &state[..]].concat();
        let unrolled = team.size.min(MAX_UNROLLED_MEMBERS);
        let [zero, parts] = [0, team.size / unrolled].map(|number| ir.int(Type::I32, number.into()));
        let pass_part = |ir: &mut Builder, part: Value, both: &[Value]| {
            let first = ir.binary_imm(BinaryOp::Mul, part, unrolled.into());
            (0..unrolled).fold(both.to_vec(), |both, number| {
                let member = ir.binary_imm(BinaryOp::Add, first, number.into());
                pass(ir, member, &both)
            })
        };
        both = if unrolled == team.size {
            pass_part(ir, zero, &both)
        } else {
            repeat(ir, [zero, parts], &both, pass_part)
        };
        let kept = both.split_off(length);
        let is_stored = |step: &Step| step.is_store(ir.kernel) && self.shared.turn.is_serial(*step);
        if self.shared.steps.iter().any(is_stored) {
            self.advance(ir, run, kept, true);
        }
        both
    }
}
