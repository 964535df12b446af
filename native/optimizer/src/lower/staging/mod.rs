//! Runs a block of iterations through their loop together, as a product of matrices needs.
//!
//! What a turn loads for a whole row or column of the block is worked out once, and *staged*: by a [group](groups) in its
//! local memory, or by one work-item that [packs](packing) it into its own. Each iteration's turns keep their order,
//! unless [matrix units](matrices) run them.

mod dots;
mod frame;
mod groups;
mod matrices;
mod packing;

use rustc_hash::FxHashSet;
use zonda_ir::analysis::{Analyses, Polynomials};
use zonda_ir::{Block, Builder, Conversion, Copier, Kernel, Op, Terminator, Type, Value};
use zonda_kernel::{Form, Function};

pub use self::dots::Dots;
pub use self::matrices::Factors;
use super::grid;
use super::memory::{Memory, has_private_arrays};
use super::straight::{Run, Step, Straight};
use super::turn::{Turn, dependents, leading_to};
use crate::pipeline::Launch;

pub struct Staging {
    body: Function,
    /// The code before the loop, and what that is first given.
    before: Straight,
    turn: Turn,
    /// The loop's header, and the code after it.
    after: Vec<Block>,
    staged: Vec<Staged>,
    /// What a turn does with the staged values.
    pub consuming: Vec<Step>,
}

struct Staged {
    value: Value,
    /// The one axis, x or y, along which it differs.
    axis: usize,
    steps: Vec<Step>,
    /// Whether its neighbours in memory are those of other turns, and not of other iterations.
    along_turns: bool,
    /// Its load, if it has only one, and the next of those turns or iterations is sure to load the next element.
    stream: Option<Value>,
    /// Whether that load's address also moves by a fixed distance along each other axis, and from turn to turn.
    is_matrix: bool,
}

/// An iteration, as it enters the loop.
struct Entered {
    run: Run,
    initial: Vec<Value>,
}

impl Staging {
    pub fn of(plain: &Function, launch: &Launch) -> Option<Staging> {
        let analyses = Analyses::new(&plain.kernel);
        let (order, [cycle]) = (analyses.cfg.order(), &analyses.loops().all[..]) else { return None };
        if !matches!(launch.target.form, Form::ForEach(2..))
            || !analyses.loops().reducible
            || has_private_arrays(&analyses)
        {
            return None;
        }
        let (first, rest) = order.split_at(analyses.cfg.position(cycle.header)?);
        let after = Vec::from_iter(rest.iter().copied().filter(|block| !cycle.blocks[1..].contains(block)));
        let mut body = plain.clone();
        let before = Straight::of((&analyses, &mut body.kernel), first, (None, cycle.header), Copier::default())?;
        let turn = Turn::of((&analyses, &mut body.kernel), 0, &before.copies)?;
        let [indices @ .., plane] = [0, 1, 2].map(|axis| body.kernel.leaf(Op::Index(axis), Type::I32));

        let (kernel, memory) = (&body.kernel, Memory::new(&body, &analyses, &launch.facts.shared));
        let steps = [&before.steps[..], &turn.steps[..]].concat();
        let loads = || steps.iter().filter(|step| step.is_load(kernel)).map(|step| step.value());
        let changing =
            Vec::from_iter(loads().filter(|&it| kernel[it].op.pointer().is_some_and(|at| !memory.is_steady(at))));
        // A store before the loop is put off until after it.
        let may_wait = |step: &Step| step.is_store(kernel) && changing.is_empty();
        let is_quiet = |step: &Step| step.is_pure(kernel) || step.is_load(kernel);
        let following = |sources: Vec<Value>| {
            let early = dependents(kernel, &before.steps, sources);
            let params = turn.counting.params.iter().zip(before.results.iter().zip(&turn.counting.steps));
            let moved =
                params.filter(|(_, (first, step))| early.contains(first) || step.is_some_and(|it| early.contains(&it)));
            dependents(kernel, &turn.steps, Vec::from_iter(moved.map(|it| *it.0)).into_iter().chain(early))
        };
        let [x, y, racy] = [vec![indices[0]], vec![indices[1]], changing.clone()].map(following);
        let is_even =
            turn.counting.limits(&before.results).iter().all(|it| ![&x, &y, &racy].iter().any(|set| set.contains(it)));
        if !is_even || !before.steps.iter().all(|it| is_quiet(it) || may_wait(it)) || !turn.steps.iter().all(is_quiet) {
            return None;
        }

        let in_loop = turn.steps.iter().filter(|step| step.is_load(kernel)).map(|step| step.value());
        let loaded = dependents(kernel, &turn.steps, in_loop);
        let can_stage = |value: Value| {
            is_wide_number(kernel.ty(value))
                && loaded.contains(&value)
                && !turn.serial.contains(&value)
                && x.contains(&value) != y.contains(&value)
        };
        let nexts = Vec::from_iter(turn.carried.iter().map(|pair| pair[1]));
        let consuming = leading_to(kernel, &turn.steps, &nexts, can_stage);
        let used = FxHashSet::from_iter(consuming.iter().flat_map(|step| step.inputs(kernel)).chain(nexts));
        let turning = dependents(kernel, &turn.steps, turn.counting.params.iter().copied());
        let counter = turn.counting.counted.counter.param;
        let z = following(vec![plane]);
        let moves = |value: &Value| [&x, &y, &z, &turning].iter().any(|set| set.contains(value));
        let stage = |value: Value| {
            let steps = leading_to(kernel, &turn.steps, &[value], |_| false);
            let along_turns = steps.iter().any(|step| match kernel[step.value()].op {
                Op::Offset { index, .. } => {
                    let terms = &Polynomials::default().of(kernel, index).terms;
                    terms.iter().any(|(factors, coefficient)| factors[..] == [counter] && *coefficient == 1)
                }
                _ => false,
            });
            let axis = usize::from(y.contains(&value));
            let stream = match along_turns {
                true => stream_among(kernel, &steps, counter, &turning),
                false => stream_among(kernel, &steps, indices[axis], [&x, &y][axis]),
            };
            let pointer = stream.and_then(|load| kernel[load].op.pointer()).filter(|_| !z.contains(&counter));
            let is_matrix = pointer.is_some_and(|it| is_affine(kernel, it, &[indices[axis], plane, counter], &moves));
            Staged { value, axis, steps, along_turns, stream, is_matrix }
        };
        let values = turn.steps.iter().map(|step| step.value()).filter(|&it| can_stage(it) && used.contains(&it));
        let staged = Vec::from_iter(values.map(stage));
        (!staged.is_empty()).then_some(Staging { body, before, turn, after, staged, consuming })
    }

    pub fn stages_both_axes(&self) -> bool {
        (0..2).all(|axis| self.staged.iter().any(|staged| staged.axis == axis))
    }

    /// Whether each staged value's rows must be turned into columns. A deep round's stores then meet in banks.
    pub fn turns_all(&self) -> bool {
        self.staged.iter().all(|staged| staged.along_turns)
    }

    /// How many 32-bit registers an iteration carries from turn to turn.
    pub fn registers(&self) -> u32 {
        self.turn.carried.iter().map(|pair| self.body.kernel.ty(pair[0]).registers()).sum()
    }

    pub fn carries_floats(&self) -> bool {
        self.turn.carried.iter().all(|pair| self.body.kernel.ty(pair[0]).is_float())
    }

    /// Of the code that is written once for each iteration of a tile, outside the loop.
    pub fn size_outside(&self) -> usize {
        self.before.steps.len() + self.after.iter().map(|&block| self.body.kernel[block].insts.len()).sum::<usize>()
    }

    fn enter(&self, ir: &mut Builder, indices: &[Value], stores: bool) -> Entered {
        let (before, mut run) = (&self.before, Run::new(ir, Copier::default()));
        (0..).zip(indices).for_each(|(axis, &index)| run.set(ir.kernel.leaf(Op::Index(axis), Type::I32), index));
        for &step in &before.steps {
            if stores || !step.is_store(ir.kernel) {
                run.write(ir, step);
            }
        }
        Entered { initial: before.results.iter().map(|&value| run.value(value)).collect(), run }
    }

    fn at(&self, ir: &mut Builder, entered: &Entered, number: Value) -> Run {
        let copier = self.turn.counting.at(ir, &entered.run.copier, &entered.initial, number);
        Run::new(ir, copier)
    }

    /// One turn of each of the tile's iterations, which get their staged values from `give`.
    fn consume(
        &self,
        ir: &mut Builder,
        all: &[Entered],
        number: Value,
        states: &[Value],
        give: impl Fn(&mut Builder, &mut Run, usize),
    ) -> Vec<Value> {
        let mut nexts = Vec::new();
        for (place, entered) in all.iter().enumerate() {
            let mut run = self.at(ir, entered, number);
            give(ir, &mut run, place);
            nexts.extend(self.turn.take(ir, &mut run, &self.consuming, &states[nexts.len()..]));
        }
        nexts
    }

    /// Finishes those of a work-item's iterations that are in the range. The last of them is the farthest.
    fn finish_all(&self, ir: &mut Builder, all: &[Vec<Value>], bounds: &[[Value; 2]], states: &[Value]) {
        // Where the whole tile is in the range, neighbours can be stored together.
        let is_whole = grid::is_inside(ir, &all[all.len() - 1], bounds);
        let (whole, partial, join) = (ir.split(is_whole), ir.block, ir.kernel.add_block());
        for (block, tests) in [(whole, false), (partial, true)] {
            ir.block = block;
            for (place, indices) in all.iter().enumerate() {
                let next = ir.kernel.add_block();
                if tests {
                    let (is_inside, inside) = (grid::is_inside(ir, indices, bounds), ir.kernel.add_block());
                    ir.branch(is_inside, inside, next);
                    ir.block = inside;
                }
                self.finish(ir, indices, &states[place * self.turn.carried.len()..], next);
                ir.block = next;
            }
            ir.jump(join, &[]);
        }
        ir.block = join;
    }

    /// Runs an iteration as it was written, with its loop done, and goes on to `next`.
    fn finish(&self, ir: &mut Builder, indices: &[Value], state: &[Value], next: Block) {
        let (Staging { before, turn, after, .. }, Entered { run, initial }) = (self, self.enter(ir, indices, true));
        let (ended, mut copier) = (turn.counting.ended(ir, &run.copier, &initial, state), run.copier.clone());
        copier.values.extend(before.copies.values.iter().map(|(&original, &copy)| (original, run.value(copy))));
        let copies = copier.copy(ir.kernel, after);
        turn.counting.settle(ir.kernel, copies[0], false);
        ir.jump(copies[0], &ended);
        for block in copies {
            if ir.kernel[block].terminator == Terminator::Return {
                ir.kernel[block].terminator = Terminator::Jump(next.into());
            }
        }
    }
}

/// The one load among the steps, if it always happens and moves on by an element as `number` does. `moving` are the values
/// that depend on that number.
fn stream_among(kernel: &Kernel, steps: &[Step], number: Value, moving: &FxHashSet<Value>) -> Option<Value> {
    let loads = Vec::from_iter(steps.iter().filter(|step| step.is_load(kernel)));
    let [&Step::Inst { inst, guard }] = loads[..] else { return None };
    let (root, _) = kernel.split_offset(kernel[inst].op.pointer()?);
    let Op::Offset { base, index, stride } = kernel[root].op else { return None };
    let polynomial = Polynomials::default().of(kernel, index);
    let terms = Vec::from_iter(polynomial.terms.iter().filter(|term| term.0.iter().any(|it| moving.contains(it))));
    let is_next = matches!(terms[..], [(factors, 1)] if factors[..] == [number]) && stride == kernel.ty(inst).bytes();
    (is_next && !moving.contains(&base) && kernel.as_const(guard) == Some(1)).then_some(inst)
}

/// Whether the pointer is a fixed one, plus a fixed multiple of each of these numbers.
fn is_affine(kernel: &Kernel, pointer: Value, numbers: &[Value], moves: &impl Fn(&Value) -> bool) -> bool {
    let Op::Offset { base, index, .. } = kernel[pointer].op else { return !moves(&pointer) };
    let is_number = |factor: Value| match kernel[factor].op {
        Op::Convert(Conversion::SExt, narrow) => numbers.contains(&narrow),
        _ => numbers.contains(&factor),
    };
    let is_linear = |factors: &[Value]| match Vec::from_iter(factors.iter().filter(|factor| moves(factor)))[..] {
        [] => true,
        [&only] => is_number(only),
        _ => false,
    };
    Polynomials::default().of(kernel, index).terms.iter().all(|term| is_linear(&term.0))
        && is_affine(kernel, base, numbers, moves)
}

/// Only these are kept in arrays.
fn is_wide_number(ty: Type) -> bool {
    ty.bytes() >= 4 && ty.space().is_none()
}
