//! The block of iterations that one group runs.

use zonda_ir::{Builder, Value};

use super::{Entered, Staging};
use crate::lower::grid;

pub struct Frame<'s> {
    pub staging: &'s Staging,
    pub bounds: Vec<[Value; 2]>,
    /// The indices of its first iteration.
    pub corner: Vec<Value>,
}

/// An `offset` counts from the corner, along x and y.
impl Frame<'_> {
    fn indices(&self, ir: &mut Builder, offset: [Value; 2]) -> Vec<Value> {
        grid::moved(ir, &self.corner, offset)
    }

    pub fn has(&self, ir: &mut Builder, offset: [Value; 2]) -> Value {
        let indices = self.indices(ir, offset);
        grid::is_inside(ir, &indices, &self.bounds)
    }

    /// Unless the iteration is known to be in the range, the nearest one that is stands in.
    pub(super) fn enter(&self, ir: &mut Builder, offset: [Value; 2], is_inside: bool) -> Entered {
        let indices = self.indices(ir, offset);
        let indices = if is_inside { indices } else { grid::nearest(ir, indices, &self.bounds) };
        self.staging.enter(ir, &indices, false)
    }

    /// Enters a work-item's iterations. Gives them, their number of turns, and what they carry into the first.
    pub(super) fn start(&self, ir: &mut Builder, offsets: &[[Value; 2]]) -> (Vec<Entered>, Value, Vec<Value>) {
        let (turn, all) = (&self.staging.turn, Vec::from_iter(offsets.iter().map(|&it| self.enter(ir, it, false))));
        let count = turn.counting.count(ir, &all[0].run.copier, &all[0].initial);
        let states = Vec::from_iter(all.iter().flat_map(|entered| turn.state(&entered.initial)));
        (all, count, states)
    }

    /// The last of the offsets is the farthest.
    pub fn finish(&self, ir: &mut Builder, offsets: &[[Value; 2]], states: &[Value]) {
        let all = Vec::from_iter(offsets.iter().map(|&offset| self.indices(ir, offset)));
        self.staging.finish_all(ir, &all, &self.bounds, states);
    }
}
