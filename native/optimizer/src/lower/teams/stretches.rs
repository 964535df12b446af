//! Cuts a shared loop into *stretches*, each of which has rounds of one shape.
//!
//! The cut depends only on the pace and the number of turns. So in loops that have both in common, a turn goes to the same
//! member, and has the same cell.

use zonda_ir::{BinaryOp, Builder, Predicate, Value};

/// What one member takes in a round.
#[derive(Clone, Copy)]
pub struct Pace {
    pub runs: u32,
    /// The turns in each.
    pub run: u32,
    /// How many single turns, where too few are left for that.
    pub last: u32,
}

/// Its numbers of turns are those of one member.
#[derive(Clone, Copy)]
pub struct Stretch {
    runs: u32,
    run: u32,
    /// It runs only while so many turns are left. If that is 0, its last round may lack some.
    least: u32,
    /// Where the rows are kept. Its rounds are then written out, and run once.
    first_cell: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Round {
    pub runs: u32,
    pub run: u32,
    /// How many of the team's turns come before it.
    pub done: Value,
    /// How many there still are, unless there are enough.
    pub left: Option<Value>,
    pub first_cell: Option<u32>,
}

impl Stretch {
    /// Those that keep nothing, and then those that keep the rows in so many cells.
    pub fn all(Pace { runs, run, last }: Pace, cells: u32) -> [Vec<Stretch>; 2] {
        let whole = Stretch { runs, run, least: cells.max(runs * run), first_cell: None };
        if cells == 0 {
            let shorter = (runs > 1 && run > 1).then_some(Stretch { runs: 1, least: run, ..whole });
            let rest = Stretch { runs: last, run: 1, least: 0, ..whole };
            return [[whole].into_iter().chain(shorter).chain([rest]).collect(), Vec::new()];
        }
        // Fewer turns are left than there are cells. Each bit of their number has its own.
        let of_bit = |turns: u32| Stretch { runs: runs.min(turns / run), run, least: turns, first_cell: Some(turns) };
        let bits = (run.ilog2()..cells.ilog2()).rev().map(|bit| of_bit(1 << bit));
        [vec![whole], bits.chain([Stretch { runs: 1, run, least: 0, first_cell: Some(0) }]).collect()]
    }

    /// For a team of this size, in a loop of `count` turns. The state ends with how many are done, and `round` gets the rest.
    pub fn write(
        &self,
        ir: &mut Builder,
        (size, count): (u32, Value),
        state: &[Value],
        mut round: impl FnMut(&mut Builder, Round, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let Stretch { runs, run, least, first_cell } = *self;
        let [length, enough] = [size * runs * run, size * least].map(|it| ir.int(ir.ty(count), it.into()));
        let has_more = |ir: &mut Builder, state: &[Value]| {
            let left = ir.binary(BinaryOp::Sub, count, state[state.len() - 1]);
            ir.compare(if least == 0 { Predicate::Ne } else { Predicate::ULe }, enough, left)
        };
        let mut advance = |ir: &mut Builder, state: &[Value], first_cell: Option<u32>| {
            let (done, state) = (state[state.len() - 1], &state[..state.len() - 1]);
            let left = (least == 0).then(|| ir.binary(BinaryOp::Sub, count, done));
            let mut next = round(ir, Round { runs, run, done, left, first_cell }, state);
            let taken = left.map_or(length, |left| ir.binary(BinaryOp::UMin, left, length));
            next.push(ir.binary(BinaryOp::Add, done, taken));
            next
        };
        let Some(first) = first_cell else {
            return ir.loop_while(state, has_more, |ir, state| advance(ir, state, None));
        };
        let (is_wanted, firsts) = (has_more(ir, state), (first..first + least.max(1)).step_by((runs * run) as usize));
        ir.if_then(is_wanted, state, |ir| firsts.fold(state.to_vec(), |state, first| advance(ir, &state, Some(first))))
    }
}
