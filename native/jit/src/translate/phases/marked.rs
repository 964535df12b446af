//! Translates a marked loop as one iteration. A loop whose iterations turn out to depend on each other, or that has
//! any shape but that of a counted `for`, is translated as the sequential loop that it is.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use zonda_ir::{BinaryOp, Kernel, Op, Space, Terminator, Type, Value};

use super::{MAX_LOOPS, Mode, Stage, WORDS, word};
use crate::class::code::{Code, Instruction, Relation};
use crate::class::flow::Cycle;
use crate::translate::control::{Walk, end_of_path};
use crate::translate::value::Part;
use crate::translate::{Place, Result, Stop, Translator, invalid, refuse};

/// The variable that a loop counts with, and its step.
#[derive(Clone, Copy)]
struct Counter {
    slot: usize,
    step: i32,
}

/// A loop that leaves only by its header's test, and carries nothing but its counter from turn to turn.
fn counter(code: &Code, header: usize, cycle: &Cycle, slot: usize) -> Option<Counter> {
    let blocks = &code.flow.blocks;
    let &[inside, outside] = &blocks[header].successors[..] else { return None };
    let throws = |block: usize| blocks[block].ending.as_ref().is_some_and(|ending| ending.thrown);
    let stays = |block: usize| blocks[block].successors.iter().all(|&next| cycle.blocks[next] || throws(next));
    let closed = cycle.blocks[inside]
        && !cycle.blocks[outside]
        && cycle.blocks.ones().all(|block| block == header || stays(block));
    let carried = cycle.assigned.intersection(&blocks[header].live).any(|other| other != slot)
        || !cycle.assigned.is_disjoint(&blocks[outside].live);
    let instructions = cycle.blocks.ones().flat_map(|block| blocks[block].instructions.clone());
    let mut writes = instructions.filter(
        |&at| matches!(code.instructions[at], Instruction::Store(to) | Instruction::Increment(to, _) if to == slot),
    );
    let (at, None) = (writes.next()?, writes.next()) else { return None };
    let latches = cycle.blocks.ones().filter(|&block| blocks[block].successors.contains(&header)).count();
    match code.instructions[at..] {
        [Instruction::Increment(_, step), Instruction::Goto(to), ..]
            if closed && !carried && latches == 1 && to == blocks[header].instructions.start =>
        {
            Some(Counter { slot, step })
        }
        _ => None,
    }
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
    pub(in crate::translate) fn run_loop_in_phase(
        &mut self,
        walk: &mut Walk,
        header: usize,
        cycle: &Cycle,
        place: Place,
    ) -> Result<()> {
        let (code, first, serial) =
            (walk.code, self.kernel().value_count(), self.session.lessons.serial.contains(&place));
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
            _ if phase.depth != phase.marked || phase.stays_sequential || serial => false,
            0 => phase.stages.len() <= MAX_LOOPS,
            marked => {
                marked < 3
                    && fills_outer_loop(code, header)
                    && phase.stages.last().is_some_and(|stage| stage.depth == marked)
            }
        };
        phase.depth += 1;
        let counter = mark.filter(|_| fits).and_then(|mark| counter(code, header, cycle, mark.slot));
        if let Some(stage) = phase.stages.last_mut().filter(|_| counter.is_none() && phase.marked == 0) {
            stage.has_sequential_mark |= mark.is_some();
            stage.has_unknown_marks |= code.marks.is_none();
        }
        let result = match counter {
            Some(counter) => self.run_marked(walk, header, cycle, counter, place),
            None => self.run_sequential_loop(walk, header, cycle),
        };
        let Some(phase) = &mut self.phase else { return invalid() };
        phase.depth -= 1;
        phase.stays_sequential |=
            counter.is_none() && phase.depth == 0 && !phase.accesses(&self.entry.kernel, first).1.is_empty();
        result
    }

    fn make_serial<T>(&mut self, place: Place) -> Result<T> {
        if self.session.lessons.serial.insert(place) { Err(Stop::Restart) } else { invalid() }
    }

    fn run_marked(
        &mut self,
        walk: &mut Walk,
        header: usize,
        cycle: &Cycle,
        counter: Counter,
        place: Place,
    ) -> Result<()> {
        let level = self.phase()?.marked;
        if level == 0 {
            self.end_stretch()?;
            if !self.carry_values()? {
                return self.make_serial(place);
            }
        }
        let (first, variables, next_object) =
            (self.kernel().value_count(), self.kernel().variables.len(), self.next_object);
        let Some(phase) = &mut self.phase else { return invalid() };
        if level == 0 {
            (phase.shared_below, phase.changes_shared, phase.nest) = (next_object, false, Vec::new());
        }
        // What stands round an inner loop would run for each of its iterations.
        let before = phase.nest.last().map(|outer| phase.accesses(&self.entry.kernel, outer.1));
        if before.is_some_and(|(loads, writes)| !loads.is_empty() || !writes.is_empty()) {
            return self.make_serial(place);
        }
        let (outer_shared, outer_changes) =
            (std::mem::replace(&mut phase.shared_below, next_object), phase.changes_shared);
        phase.marked += 1;
        phase.nest.push((place, first, first));
        let last = phase.stages.len() - 1;
        phase.stages[last].depth = level + 1;

        let test = self.enter_iteration(walk, header, counter, place)?;
        self.run_blocks(walk, &cycle.body)?;
        let ends = std::mem::take(&mut walk.waiting[header]);
        let Some(phase) = &mut self.phase else { return invalid() };
        let kernel = &self.entry.kernel;
        phase.finished.extend(ends.into_iter().map(|end| end.block));
        phase.marked -= 1;
        phase.shared_below = if level == 0 { 0 } else { outer_shared };
        if std::mem::replace(&mut phase.changes_shared, outer_changes)
            || writes_earlier_variable(kernel, first, variables)
        {
            return self.make_serial(place);
        }
        phase.nest[level].2 = kernel.value_count();
        if let Some(&(inner, ..)) =
            phase.nest.get(level + 1).filter(|inner| !phase.accesses(kernel, inner.2).1.is_empty())
        {
            return self.make_serial(inner);
        }
        let (iterates, counts) = (phase.runs(Mode::Iteration), phase.runs(Mode::Stretch));
        if level == 0 {
            self.end_nest(walk, header, first)?;
        }
        // The launch's counts have settled the test, whose first edge leaves the loop.
        if !counts {
            let edge = self.entry.kernel[test].terminator.edges()[usize::from(iterates)].clone();
            self.entry.kernel[test].terminator = Terminator::Jump(edge);
        }
        Ok(())
    }

    /// Runs the header with the counter at this iteration's value. Gives the block that ends with its test.
    fn enter_iteration(
        &mut self,
        walk: &mut Walk,
        header: usize,
        Counter { slot, step }: Counter,
        place: Place,
    ) -> Result<zonda_ir::Block> {
        let phase = self.phase()?;
        let (level, first, indices, stage) = (phase.marked - 1, phase.nest[0].1, phase.indices, phase.stages.len() - 1);
        let start = self.state.locals[slot].number()?;
        let skipped = self.ir().binary_imm(BinaryOp::Mul, indices[level], step.into());
        let current = self.ir().binary(BinaryOp::Add, start, skipped);
        self.state.locals[slot] = current.into();
        self.tested = None;
        let (made, inside) = (self.kernel().value_count(), walk.code.flow.blocks[header].successors[0]);
        self.run_block(walk, header)?;

        let kernel = &self.entry.kernel;
        let varies = |value| {
            depends(kernel, value, first, |value| {
                indices.contains(&value) || value.index() >= first && kernel[value].op == Op::Param
            })
        };
        let tested = self.tested.filter(|&(_, _, tested, bound)| tested == current && !varies(bound) && !varies(start));
        // With `i < n`, the jump out is on `i >= n`.
        let (test, inclusive, bound) = match (tested, step.signum()) {
            (Some((test, Relation::GreaterOrEqual, _, bound)), 1)
            | (Some((test, Relation::LessOrEqual, _, bound)), -1) => (test, false, bound),
            (Some((test, Relation::Greater, _, bound)), 1) | (Some((test, Relation::Less, _, bound)), -1) => {
                (test, true, bound)
            }
            _ => return self.make_serial(place),
        };
        let (Some(_), Some(phase)) = (kernel[test].terminator.condition(), &mut self.phase) else {
            return self.make_serial(place);
        };
        let (loads, writes) = phase.accesses(kernel, made);
        if !writes.is_empty() {
            return self.make_serial(place);
        }
        phase.stages[stage].unrepeatable |= !loads.is_empty();
        if !phase.runs(Mode::Stretch)
            || end_of_path(self.meet(std::mem::take(&mut walk.waiting[inside]), self.floor()))?.is_none()
        {
            return Ok(test);
        }

        let Some(phase) = &mut self.phase else { return invalid() };
        let mut ir = zonda_ir::Builder::new(&mut self.entry.kernel, self.block);
        let [start, bound] = [start, bound].map(|value| ir.resize(value, Type::I64, true));
        let distance =
            if step > 0 { ir.binary(BinaryOp::Sub, bound, start) } else { ir.binary(BinaryOp::Sub, start, bound) };
        let reach = ir.binary_imm(BinaryOp::Add, distance, i64::from(step.abs()) - i64::from(!inclusive));
        let (count, pointer) =
            (ir.binary_imm(BinaryOp::UDiv, reach, step.abs().into()), phase.word(&mut ir, stage, word::COUNTS + level));
        ir.store(pointer, count);
        let onward = ir.kernel.add_block();
        ir.jump(onward, &[]);
        phase.innermost = Some(std::mem::replace(&mut self.block, onward));
        let exit = self.leave();
        walk.waiting[inside].push(exit);
        Ok(test)
    }

    fn end_nest(&mut self, walk: &mut Walk, header: usize, first: usize) -> Result<()> {
        let Some(phase) = &mut self.phase else { return invalid() };
        let (outer, inner) = (phase.nest[0].0, phase.nest.get(1).map(|inner| inner.0));
        let Some(reductions) = self.find_reductions(first)? else { return self.make_serial(outer) };
        if let Some(inner) = inner.filter(|_| !reductions.is_empty()) {
            return self.make_serial(inner);
        }
        let outside = walk.code.flow.blocks[header].successors[1];
        if let Some(exit) = walk.waiting[outside].last_mut() {
            exit.block = self.use_reductions(&reductions, exit.block)?;
        }
        let Some(phase) = &mut self.phase else { return invalid() };
        if !(phase.runs(Mode::Iteration) && phase.target.1 + 1 >= reductions.len()) {
            let folded = phase.fold_store.take();
            let writes = phase.accesses(&self.entry.kernel, first).1;
            phase.muted.extend(writes.into_iter().filter(|&write| Some(write) != folded));
        }
        phase.finished.extend(phase.innermost.take());
        phase.unassigned = self.entry.kernel.value_count();
        phase.done = phase.mode != Mode::Survey && phase.target.0 + 1 == phase.stages.len();
        let last = phase.stages.len() - 1;
        phase.stages[last].reductions = reductions;
        phase.stages.push(Stage::default());
        Ok(())
    }

    /// The stretch saves the numbers that it has read from memory, which may change; other phases take them from there.
    /// Says whether there was room.
    fn carry_values(&mut self) -> Result<bool> {
        let Some(phase) = &self.phase else { return invalid() };
        let (stage, saves, mut next) = (phase.stages.len() - 1, phase.runs(Mode::Stretch), word::CARRIED);
        let mut ir = zonda_ir::Builder::new(&mut self.entry.kernel, self.block);
        let objects = self.state.objects.values_mut().flat_map(|object| &mut Rc::make_mut(object).fields);
        for value in self.state.locals.iter_mut().chain(objects).filter(|_| phase.has_read) {
            value.parts_mut(&mut |part| {
                let Part::Datum(value) = part else { return };
                let kernel = &*ir.kernel;
                if depends(kernel, *value, 0, |value| !kernel[value].op.is_pure()) {
                    let pointer = phase.word(&mut ir, stage, next.min(WORDS - 1));
                    next += 1;
                    if saves {
                        ir.store(pointer, *value);
                    }
                    *value = ir.load(ir.ty(*value), pointer);
                }
            });
        }
        Ok(next <= WORDS)
    }
}

/// Whether code from the value `first` on may write one of the first `variables`.
fn writes_earlier_variable(kernel: &Kernel, first: usize, variables: usize) -> bool {
    let is_earlier = |value: Value| matches!(kernel[value].op, Op::Address(variable) if variable.index() < variables);
    let has_earlier = kernel.variables[..variables].iter().any(|variable| variable.space == Space::Private);
    (first as u32..kernel.value_count() as u32).map(Value).any(|value| match kernel[value].op {
        Op::Store { pointer, .. } if kernel.ty(pointer) == Type::Ptr(Space::Private) && has_earlier => {
            depends(kernel, pointer, 0, |part| {
                kernel.ty(part) == kernel.ty(pointer) && (is_earlier(part) || kernel[part].op == Op::Param)
            })
        }
        _ => false,
    })
}
