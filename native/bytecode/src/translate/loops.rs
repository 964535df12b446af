//! Loops. A short one of known length is unrolled; any other is run until the state at its header stops widening.

use std::rc::Rc;

use noak::AccessFlags;
use zonda_ir::Value;
use zonda_kernel::Cause;

use super::control::{Walk, end_of_path};
use super::join::{Exit, Join};
use super::value::{Array, Home, Java, ObjectId, Referent, State};
use super::{Place, Result, Stop, Translator, refuse};
use crate::class::flow::Cycle;

/// The most turns, and IR values, of a loop that is unrolled for speed.
const SHORT: (u64, usize) = (16, 2_500);
/// The same, for a loop that cannot be compiled otherwise.
const LONG: (u64, usize) = (256, 40_000);
/// How often a loop's body is translated before the loop is given up.
const MAX_ATTEMPTS: usize = 20;
/// How many ways round a loop are told apart by which objects its variables hold.
const MAX_WAYS: usize = 16;
/// How deep the immutable objects that go round a loop may be nested.
const MAX_NESTING: usize = 8;

impl Translator<'_, '_> {
    pub(crate) fn run_loop(&mut self, walk: &mut Walk, header: usize, cycle: &Cycle) -> Result<()> {
        let ((class, method, _), start) = (self.place(), walk.code.flow.blocks[header].instructions.start);
        match &self.hooks {
            Some(hooks) => (hooks.run_loop)(self, walk, header, cycle, (class, method, start)),
            None => self.run_sequential_loop(walk, header, cycle),
        }
    }

    pub(crate) fn run_sequential_loop(&mut self, walk: &mut Walk, header: usize, cycle: &Cycle) -> Result<()> {
        let (class, method, _) = self.place();
        let start = walk.code.flow.blocks[header].instructions.start;
        let place = (class, method, start);
        let fallbacks = &self.session.fallbacks;
        let needed = fallbacks.unrolled.contains(&place);
        if needed || !(fallbacks.compact || fallbacks.rolled.contains(&place)) {
            let (checkpoint, state) = (self.checkpoint(walk), self.state.clone());
            if self.unroll(walk, header, cycle, if needed || self.session.unrolls_all { LONG } else { SHORT }, place)? {
                return Ok(());
            }
            self.roll_back(walk, &checkpoint);
            self.state = state;
        }
        let first_made = self.next_object;
        self.repeats += 1;
        let piled = self.widen(walk, header, cycle);
        self.repeats -= 1;
        let Some(piled) = piled? else { return Ok(()) };
        if self.session.fallbacks.unrolled.insert(place) {
            return Err(Stop::Restart);
        }
        self.arrive(start, walk.code.lines[start])?;
        self.place_piled(&piled, first_made)?;
        refuse(
            "strings or exceptions pile up in the turns of this loop, with no bound on how many are alive",
            "keep numbers, and make the text from them after the launch",
        )
    }

    /// Gives up unless the header decides, at each turn, whether there is another.
    fn unroll(
        &mut self,
        walk: &mut Walk,
        header: usize,
        cycle: &Cycle,
        limit: (u64, usize),
        place: Place,
    ) -> Result<bool> {
        if walk.code.flow.blocks[header].successors.iter().all(|&next| cycle.blocks[next]) {
            return Ok(false);
        }
        let start = self.kernel().instruction_count();
        for _ in 0..=limit.0 {
            self.gap = None;
            let mark = self.mark();
            self.run_block(walk, header)?;
            let goes_on = !walk.waiting[header].is_empty() || cycle.body.iter().any(|&b| !walk.waiting[b].is_empty());
            if goes_on && self.gap.is_none_or(|gap| gap > limit.0) {
                return Ok(false);
            }
            self.run_blocks(walk, &cycle.body)?;
            if end_of_path(self.meet(std::mem::take(&mut walk.waiting[header]), self.floor()))?.is_none() {
                return Ok(true);
            }
            self.release(mark, &Java::Nothing);
            if self.kernel().instruction_count() - start > limit.1 {
                break;
            }
        }
        self.session.fallbacks.rolled.insert(place);
        Ok(false)
    }

    /// Looks for a state that covers every turn. If there is none, it gives the one that it has got to.
    fn widen(&mut self, walk: &mut Walk, header: usize, cycle: &Cycle) -> Result<Option<State>> {
        let (floor, first_made) = (self.floor(), self.next_object);
        let mut join = self.open_header(cycle)?;
        join.first_made = first_made;
        for attempt in 0..MAX_ATTEMPTS {
            self.resume(Exit { block: join.block, state: join.state.clone() });
            let (checkpoint, mark) = (self.checkpoint(walk), self.mark());
            let turn = self.run_block(walk, header).and_then(|()| self.run_blocks(walk, &cycle.body));
            // Code for each of several objects that link to each other soon grows too large.
            if matches!(&turn, Err(Stop::Refused(refusal)) if refusal.cause == Cause::Limit) && !self.session.extended {
                self.place_piled(&join.state, first_made)?;
            }
            turn?;
            let mut widened = false;
            if end_of_path(self.meet(std::mem::take(&mut walk.waiting[header]), floor))?.is_some() {
                self.state.collect(floor);
                if !self.may_go_round(first_made)? {
                    return Ok(Some(self.state.clone()));
                }
                self.release(mark, &Java::Nothing);
                for exit in self.ways_round(if attempt < 2 { 1 } else { MAX_WAYS }) {
                    widened |= join.add(&mut self.function.kernel, &mut self.next_object, exit, true);
                }
            }
            if !widened {
                join.connect(&mut self.function.kernel);
                return Ok(None);
            }
            join.forget_backward();
            self.roll_back(walk, &checkpoint);
        }
        Ok(Some(join.state))
    }

    /// Starts with a parameter for each number that may change, which leaves most loops nothing to widen.
    fn open_header(&mut self, cycle: &Cycle) -> Result<Join> {
        let (floor, entry) = (self.floor(), self.leave());
        let mut join = Join::new(&mut self.function.kernel, entry, floor);
        let mut state = std::mem::take(&mut join.state);
        for slot in cycle.assigned.ones() {
            join.expect_change(&mut self.function.kernel, &mut state.locals[slot]);
        }
        for object in state.objects.values_mut() {
            let layout = self.linker().layout(object.class)?;
            for (index, field) in Rc::make_mut(object).fields.iter_mut().enumerate() {
                if !layout.get(index).is_some_and(|field| field.field().flags.contains(AccessFlags::FINAL)) {
                    join.expect_change(&mut self.function.kernel, field);
                }
            }
        }
        join.state = state;
        Ok(join)
    }

    /// Whether the state can be taken into the next turn of a loop that has made the objects from `first_made` on.
    fn may_go_round(&mut self, first_made: ObjectId) -> Result<bool> {
        let (mut nesting, mut made) = (0, 0);
        for value in self.state.values() {
            value.references(0, &mut |reference, depth| {
                nesting = nesting.max(depth);
                for case in reference.cases() {
                    if let Referent::Array(array @ Array { home: Home::Unknown, .. }) = &case.referent {
                        made = made.max(array.made);
                    }
                }
            });
        }
        if made >= first_made && self.session.fallbacks.scalarized.insert(self.array_places[&made].0) {
            return Err(Stop::Restart);
        }
        Ok(made < first_made && nesting <= MAX_NESTING)
    }

    /// Splits the path until each reference has one of the kernel's objects. A reference that may have several needs
    /// more objects at the header than it had, and would do so again at each attempt.
    fn ways_round(&mut self, limit: usize) -> Vec<Exit> {
        let (floor, always) = (self.floor(), self.bool(true));
        let mut ways = vec![self.leave()];
        let mut settled = 0;
        while settled < ways.len() && ways.len() < limit {
            let Some(condition) = undecided_object(&ways[settled].state, floor) else {
                settled += 1;
                continue;
            };
            self.block = ways[settled].block;
            let mut taken = Exit { block: self.split(condition), state: ways[settled].state.clone() };
            ways[settled].block = self.block;
            for (way, holds) in [(&mut taken, true), (&mut ways[settled], false)] {
                way.state.assume(condition, holds, always);
                way.state.collect(floor);
            }
            ways.push(taken);
        }
        ways
    }
}

/// A condition that decides which of several objects a reference points to.
fn undecided_object(state: &State, floor: ObjectId) -> Option<Value> {
    let mut found = None;
    for value in state.values() {
        value.references(0, &mut |reference, _| {
            let mut objects = reference.cases().iter().filter(|case| case.referent.object() >= Some(floor));
            if let (Some(first), Some(_)) = (objects.next(), objects.next()) {
                found.get_or_insert(first.when);
            }
        });
    }
    found
}
