//! Translates a marked loop as one iteration. A loop whose iterations turn out to depend on each other, or that has
//! any shape but that of a counted `for`, is translated as the sequential loop that it is.

use std::ops::Range;

use rustc_hash::FxHashSet;
use zonda_ir::analysis::{Dominators, Inductions, LoopTest, Loops};
use zonda_ir::{BinaryOp, Block, Builder, Conversion, Kernel, Op, Predicate, Space, Terminator, Type, Value};

use super::{MAX_LOOPS, Mode, Phase, cfg_from};
use crate::class::code::Code;
use crate::class::flow::Cycle;
use crate::translate::control::{Walk, end_of_path};
use crate::translate::{Place, Registers, Result, Stop, Translator, invalid, refuse};

/// One loop of a nest.
pub struct MarkedLoop {
    pub place: Place,
    /// Its values, with those of its header and of the loops inside it.
    pub values: Range<usize>,
    /// The block that ends with its test, whose first edge leaves the loop.
    pub test: Block,
    start: Value,
    bound: Value,
    step: i64,
    inclusive: bool,
}

impl MarkedLoop {
    /// How many iterations it has, as an unsigned number, given that it has any; or -1, if its counter overflows.
    pub fn count(&self, ir: &mut Builder) -> Value {
        let [start, bound] = [self.start, self.bound].map(|value| ir.resize(value, Type::I64, true));
        let (low, high) = if self.step > 0 { (start, bound) } else { (bound, start) };
        let distance = ir.binary(BinaryOp::Sub, high, low);
        let reach = ir.binary_imm(BinaryOp::Sub, distance, i64::from(!self.inclusive));
        let steps = ir.binary_imm(BinaryOp::UDiv, reach, self.step.wrapping_abs());
        let travelled = ir.binary_imm(BinaryOp::Mul, steps, self.step);
        let (last, max) = (ir.binary(BinaryOp::Add, start, travelled), (ir.ty(self.start).mask() >> 1) as i64);
        let limit = ir.int(Type::I64, if self.step > 0 { max } else { !max } - self.step);
        let (low, high) = if self.step > 0 { (last, limit) } else { (limit, last) };
        let fits = ir.compare(Predicate::SLe, low, high);
        let (count, overflow) = (ir.binary_imm(BinaryOp::Add, steps, 1), ir.int(Type::I64, -1));
        ir.select(fits, count, overflow)
    }
}

/// Whether a loop leaves only by its header's test, and carries no variable but this one from turn to turn.
fn carries_only(code: &Code, header: usize, cycle: &Cycle, slot: usize) -> bool {
    let blocks = &code.flow.blocks;
    let &[inside, outside] = &blocks[header].successors[..] else { return false };
    let throws = |block: usize| blocks[block].ending.as_ref().is_some_and(|ending| ending.thrown);
    let stays = |block: usize| blocks[block].successors.iter().all(|&next| cycle.blocks[next] || throws(next));
    cycle.blocks[inside]
        && !cycle.blocks[outside]
        && cycle.blocks.ones().all(|block| block == header || stays(block))
        && cycle.assigned.intersection(&blocks[header].live).all(|other| other == slot)
        && cycle.assigned.is_disjoint(&blocks[outside].live)
}

/// Whether all that is caught of a loop's exceptions in its own method is caught inside the loop.
fn catches_inside(code: &Code, cycle: &Cycle) -> bool {
    let blocks = &code.flow.blocks;
    let ends =
        |block: usize| cycle.blocks[block] || blocks[block].ending.is_none() || blocks[block].handlers.is_empty();
    cycle.blocks.ones().map(|block| &blocks[block]).all(|block| {
        block.handlers.iter().all(|&handler| cycle.blocks[handler]) && block.successors.iter().all(|&next| ends(next))
    })
}

/// The constant that a turn adds to the one parameter of `header`. The turn ends in `latch`, with `next` in its place.
fn step_of(kernel: &mut Kernel, header: Block, latch: Block, next: Value) -> Option<i64> {
    // The loop is closed only for as long as the analysis needs.
    Builder::new(kernel, latch).jump(header, &[next]);
    let cfg = cfg_from(kernel, header);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let counter = loops.all.first().and_then(|cycle| Inductions::new(kernel, cycle).all.pop());
    kernel[latch].terminator = Terminator::Return;
    counter?.constant_step(kernel)
}

/// Whether every turn of the loop around this one runs it, once.
fn fills_outer_loop(code: &Code, header: usize) -> bool {
    let blocks = &code.flow.blocks;
    let next = |block: usize| blocks.get(block).map_or(&[][..], |block| &block.successors);
    let is_outer = |outer: usize| {
        blocks[outer].cycle.is_some() && next(outer).first().is_some_and(|&first| next(first) == [header])
    };
    matches!(*next(header), [_, after] if matches!(*next(after), [outer] if is_outer(outer)))
}

/// Whether a value is computed from one that `is_source`. The walk ends at values below `first`.
pub fn depends(kernel: &Kernel, value: Value, first: usize, is_source: impl Fn(Value) -> bool) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![value]);
    while let Some(value) = pending.pop() {
        if is_source(value) {
            return true;
        }
        if value.index() >= first && seen.insert(value) {
            pending.extend(kernel[value].op.operands());
        }
    }
    false
}

impl Translator<'_, '_> {
    /// Runs a loop in a phase.
    pub(super) fn run_loop_in_phase(
        &mut self,
        walk: &mut Walk,
        header: usize,
        cycle: &Cycle,
        place: Place,
    ) -> Result<()> {
        let (code, fallbacks) = (walk.code, &self.session.fallbacks);
        let may_be_left = fallbacks.catches && (self.may_be_caught_outside() || !catches_inside(code, cycle));
        let serial = fallbacks.serial.contains(&place) || may_be_left || self.is_in_recursion();
        let phase = self.phase()?;
        let mark = code.marks.iter().flatten().find(|mark| {
            mark.name == phase.annotation && (mark.start..mark.end).contains(&place.2) && cycle.assigned[mark.slot]
        });
        if mark.is_some() && phase.mode == Mode::Whole {
            return refuse(
                "a kernel cannot have both a parallel loop and the indices of a work-item",
                "use one or the other",
            );
        }
        let fits = match phase.marked {
            _ if phase.depth != phase.marked || serial => false,
            0 => phase.stages.len() < MAX_LOOPS,
            marked => marked < 3 && fills_outer_loop(code, header) && phase.stage.loops.len() == marked,
        };
        phase.depth += 1;
        let counter = mark.map(|mark| mark.slot).filter(|&slot| fits && carries_only(code, header, cycle, slot));
        if counter.is_none() && phase.marked == 0 {
            phase.stage.has_sequential_mark |= mark.is_some();
            phase.stage.has_unknown_marks |= code.marks.is_none();
        }
        let result = match counter.map(|counter| self.run_marked(walk, header, cycle, counter, place)) {
            // A refusal is passed over on the way to a throw, which would leave half a nest.
            Some(Err(Stop::Refused(_))) => self.make_serial(place),
            Some(result) => result,
            None => self.run_sequential_loop(walk, header, cycle),
        };
        self.phase()?.depth -= 1;
        result
    }

    pub(super) fn make_serial<T>(&mut self, place: Place) -> Result<T> {
        if self.session.fallbacks.serial.insert(place) { Err(Stop::Restart) } else { invalid() }
    }

    fn run_marked(&mut self, walk: &mut Walk, header: usize, cycle: &Cycle, slot: usize, place: Place) -> Result<()> {
        let (first, variables, next_object) =
            (self.kernel().value_count(), self.kernel().variables.len(), self.next_object);
        let Some(phase) = Phase::of(&mut self.hooks) else { return invalid() };
        // What stands round an inner loop would run for each of its iterations.
        let before = phase.stage.loops.last().map(|outer| Phase::accesses(&self.function.kernel, outer.values.start));
        if before.is_some_and(|(loads, writes)| !loads.is_empty() || !writes.is_empty()) {
            return self.make_serial(place);
        }
        let level = phase.marked;
        let outer_shared = std::mem::replace(&mut phase.shared_below, next_object);
        let outer_changes = std::mem::take(&mut phase.changes_shared);
        phase.marked += 1;

        let (entry, start) = (self.block, self.state.locals[slot].number()?);
        let (top, counter) = self.ir().block_taking(&[start]);
        (self.block, self.state.locals[slot]) = (top, counter[0].into());
        let Some((entered, rises)) = self.enter_iteration(walk, header, [start, counter[0]], place)? else {
            return self.make_serial(place);
        };
        self.phase()?.stage.loops.push(entered);
        self.end_stretch()?;
        // Each iteration runs the sequential code again, and would draw other numbers there.
        if self.is_set_by_stretches(self.registers().random) {
            return self.make_serial(place);
        }
        self.run_blocks(walk, &cycle.body)?;
        if end_of_path(self.meet(std::mem::take(&mut walk.waiting[header]), self.floor()))?.is_none() {
            return self.make_serial(place);
        }
        let next = self.state.locals[slot].number()?;
        let step = step_of(&mut self.function.kernel, top, self.block, next);
        let Some(step) = step.filter(|step| step.signum() == if rises { 1 } else { -1 }) else {
            return self.make_serial(place);
        };
        self.phase()?.stage.loops[level].step = step;
        self.lead_to_turn([entry, top], level)?;

        let scratch = self.scratch_variables();
        let (kernel, Some(phase)) = (&self.function.kernel, Phase::of(&mut self.hooks)) else { return invalid() };
        (phase.marked, phase.shared_below) = (level, outer_shared);
        if std::mem::replace(&mut phase.changes_shared, outer_changes)
            || writes_earlier_variable(kernel, first, variables, &scratch)
        {
            return self.make_serial(place);
        }
        phase.stage.loops[level].values.end = kernel.value_count();
        let inner = phase.stage.loops.get(level + 1);
        if let Some(inner) = inner.filter(|inner| !Phase::accesses(kernel, inner.values.end).1.is_empty()) {
            let place = inner.place;
            return self.make_serial(place);
        }
        if level == 0 { self.end_nest() } else { Ok(()) }
    }

    /// Whether the code outside the marked loops' bodies has stored to a variable.
    fn is_set_by_stretches(&mut self, variable: Option<Value>) -> bool {
        let (kernel, Some(phase)) = (&self.function.kernel, Phase::of(&mut self.hooks)) else { return false };
        phase.stages.iter().chain([&phase.stage]).any(|stage| is_set(kernel, stage.stretch.clone(), variable))
    }

    /// Those through which no iteration can pass anything to another.
    fn scratch_variables(&mut self) -> Vec<Value> {
        let Registers { arena, stack, random } = self.registers();
        let arena = arena.filter(|&(_, top)| !self.is_set_by_stretches(Some(top)));
        arena.into_iter().flat_map(<[Value; 2]>::from).chain(stack).chain(random).collect()
    }

    /// Runs the header, and gives the loop without its step, and whether its counter must rise. `None` if the header is no
    /// test of the counter against a fixed bound.
    fn enter_iteration(
        &mut self,
        walk: &mut Walk,
        header: usize,
        [start, counter]: [Value; 2],
        place: Place,
    ) -> Result<Option<(MarkedLoop, bool)>> {
        let (first, outside) = (counter.index(), walk.code.flow.blocks[header].successors[1]);
        self.run_block(walk, header)?;

        let (kernel, Some(phase)) = (&self.function.kernel, Phase::of(&mut self.hooks)) else { return invalid() };
        let outermost = phase.stage.loops.first().map_or(first, |outer| outer.values.start);
        let varies = |value| {
            depends(kernel, value, outermost, |value| value.index() >= outermost && kernel[value].op == Op::Param)
        };
        let exit = walk.waiting[outside].last().map(|exit| exit.block);
        let leaves = |&block: &Block| matches!(&kernel[block].terminator, Terminator::Branch(_, [out, _]) if Some(out.target) == exit);
        let Some((test, LoopTest { predicate, low, high })) =
            kernel.block_ids().find(leaves).and_then(|test| Some((test, LoopTest::of(kernel, test, 1)?)))
        else {
            return Ok(None);
        };
        let is_counter = |value: Value| value == counter || kernel[value].op == Op::Convert(Conversion::SExt, counter);
        let (rises, inclusive) = (is_counter(low), predicate == Predicate::SLe);
        let (bound, (loads, writes)) = (if rises { high } else { low }, Phase::accesses(kernel, first));
        let is_fixed = (rises || is_counter(high))
            && predicate != Predicate::ULt
            && writes.is_empty()
            && !loads.into_iter().chain([start, bound]).any(varies);
        let entered = MarkedLoop { place, values: first..first, test, start, bound, step: 0, inclusive };
        Ok(is_fixed.then_some((entered, rises)))
    }

    /// Goes from before a loop to its top, with the counter at this iteration's value.
    fn lead_to_turn(&mut self, [entry, top]: [Block; 2], level: usize) -> Result<()> {
        let (kernel, Some(phase)) = (&mut self.function.kernel, Phase::of(&mut self.hooks)) else { return invalid() };
        let (indices, MarkedLoop { start, step, .. }) = (kernel[phase.body].params.clone(), &phase.stage.loops[level]);
        let mut ir = Builder::new(kernel, entry);
        let mut turn = ir.resize(indices[1 + level], ir.ty(*start), true);
        if level == 0 {
            let passed = ir.resize(indices[0], ir.ty(*start), true);
            turn = ir.binary(BinaryOp::Add, passed, turn);
        }
        let skipped = ir.binary_imm(BinaryOp::Mul, turn, *step);
        let current = ir.binary(BinaryOp::Add, *start, skipped);
        ir.jump(top, &[current]);
        Ok(())
    }

    fn end_nest(&mut self) -> Result<()> {
        let random = self.registers().random;
        let (kernel, Some(phase)) = (&self.function.kernel, Phase::of(&mut self.hooks)) else { return invalid() };
        let (outer, inner) = (phase.stage.loops[0].place, phase.stage.loops.get(1).map(|inner| inner.place));
        let Some(reductions) = phase.find_reductions(kernel) else { return self.make_serial(outer) };
        // Each reduction is a launch of its own, with other random numbers.
        if reductions.len() > 1 && is_set(kernel, phase.stage.loops[0].values.clone(), random) {
            return self.make_serial(outer);
        }
        if let Some(inner) = inner.filter(|_| !reductions.is_empty()) {
            return self.make_serial(inner);
        }
        phase.stage.reductions = reductions;
        self.end_stage()
    }
}

fn is_set(kernel: &Kernel, mut values: Range<usize>, variable: Option<Value>) -> bool {
    let stores =
        |index| matches!(kernel[Value(index as u32)].op, Op::Store { pointer, .. } if Some(pointer) == variable);
    variable.is_some() && values.any(stores)
}

/// Whether code from the value `first` on may write one of the first `variables`, other than those at `scratch`.
fn writes_earlier_variable(kernel: &Kernel, first: usize, variables: usize, scratch: &[Value]) -> bool {
    let variable_at = |value: Value| if let Op::Address(it) = kernel[value].op { Some(it.index()) } else { None };
    let counts = |variable: usize| variable < variables && scratch.iter().all(|&it| variable_at(it) != Some(variable));
    let is_earlier = |value: Value| variable_at(value).is_some_and(counts);
    let has_earlier = (0..variables).any(|it| counts(it) && kernel.variables[it].space == Space::Private);
    (first as u32..kernel.value_count() as u32).map(Value).any(|value| match kernel[value].op {
        Op::Store { pointer, .. } if kernel.ty(pointer) == Type::Ptr(Space::Private) && has_earlier => {
            depends(kernel, pointer, 0, |part| {
                kernel.ty(part) == kernel.ty(pointer) && (is_earlier(part) || kernel[part].op == Op::Param)
            })
        }
        _ => false,
    })
}
