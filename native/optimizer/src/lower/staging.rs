//! Lets a group run a block of iterations through their loop together, as a product of matrices needs.
//!
//! What a turn loads for a whole row or column of the block is worked out once, by any work-item, and *staged* in local
//! memory. Each work-item then runs a tile of iterations from there. The next turns are loaded meanwhile, into a second
//! buffer. Each iteration's turns keep their order.

use rustc_hash::FxHashSet;
use zonda_ir::analysis::{Analyses, Polynomials};
use zonda_ir::{
    BinaryOp, Block, Builder, Builtin, Copier, Kernel, Op, Predicate, Scope, Space, Terminator, Type, Value, passes,
};
use zonda_kernel::{Form, Function, Schedule};

use super::grid;
use super::memory::{Memory, has_private_arrays};
use super::straight::{Run, Step, Straight};
use super::turn::{Turn, dependents, leading_to, repeat};
use crate::pipeline::Launch;

const SIDE: u32 = Schedule::STAGED_SIDE;
/// A work-item's iterations lie in runs of this many, which are one wide load from local memory.
const RUN: u32 = 4;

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
        let indices = [0, 1].map(|axis| body.kernel.leaf(Op::Index(axis), Type::I32));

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
            let ty = kernel.ty(value);
            let is_number = ty.bytes() >= 4 && ty.space().is_none();
            is_number
                && loaded.contains(&value)
                && !turn.serial.contains(&value)
                && x.contains(&value) != y.contains(&value)
        };
        let nexts = Vec::from_iter(turn.carried.iter().map(|pair| pair[1]));
        let consuming = leading_to(kernel, &turn.steps, &nexts, can_stage);
        let used = FxHashSet::from_iter(consuming.iter().flat_map(|step| step.inputs(kernel)).chain(nexts));
        let stage = |value: Value| {
            let steps = leading_to(kernel, &turn.steps, &[value], |_| false);
            let counter = turn.counting.counted.counter.param;
            let along_turns = steps.iter().any(|step| match kernel[step.value()].op {
                Op::Offset { index, .. } => {
                    let terms = &Polynomials::default().of(kernel, index).terms;
                    terms.iter().any(|(factors, coefficient)| factors[..] == [counter] && *coefficient == 1)
                }
                _ => false,
            });
            Staged { value, axis: y.contains(&value).into(), steps, along_turns }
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
        self.turn.carried.iter().map(|pair| self.body.kernel.ty(pair[0]).bytes().div_ceil(4)).sum()
    }

    /// Of the code that is written once for each iteration of a tile, outside the loop.
    pub fn size_outside(&self) -> usize {
        self.before.steps.len() + self.after.iter().map(|&block| self.body.kernel[block].insts.len()).sum::<usize>()
    }

    pub fn local_bytes(&self, tile: [u32; 2], depth: u32) -> u32 {
        self.staged.iter().map(|it| 2 * depth * pitch(tile[it.axis]) * self.body.kernel.ty(it.value).bytes()).sum()
    }

    /// `depth` turns are staged at a time.
    pub fn entry_point(&self, tile: [u32; 2], depth: u32, form: Form) -> Function {
        let mut entry = self.body.clone();
        let (bounds, kernel) = (grid::bounds(&mut entry, form), &mut entry.kernel);
        let variable = |staged: &Staged| {
            let size = 2 * depth * pitch(tile[staged.axis]) * kernel.ty(staged.value).bytes();
            kernel.reserve("staged", Space::Local, size, 16)
        };
        let buffers = self.staged.iter().map(variable).collect();
        let start = kernel.add_block();
        let mut ir = Builder::new(kernel, start);
        let corner = grid::corner(&mut ir, &bounds, tile.map(|size| SIDE * size));
        let places = places(&mut ir);
        Group { staging: self, tile, depth, bounds, corner, places, buffers }.write(&mut ir);
        kernel[Kernel::ENTRY] = std::mem::take(&mut kernel[start]);
        (kernel.name, kernel.group_size) = ("staged".into(), Some([SIDE * SIDE, 1, 1]));
        passes::optimize(kernel);
        entry
    }
}

/// How many elements one turn has in a buffer. The spare ones put the next turn's in other banks.
fn pitch(tile: u32) -> u32 {
    SIDE * tile + RUN
}

/// Of a work-item in its group, along x and y. 32 neighbours cover 8 by 4, so that few of their loads differ.
fn places(ir: &mut Builder) -> [Value; 2] {
    let own = ir.builtin(Builtin::LocalId, 0, Type::I32);
    [[(0, 7), (2, 8)], [(3, 3), (4, 12)]].map(|parts| {
        let [low, high] = parts.map(|(shift, mask)| {
            let lowered = ir.binary_imm(BinaryOp::LShr, own, shift);
            ir.binary_imm(BinaryOp::And, lowered, mask)
        });
        ir.binary(BinaryOp::Or, low, high)
    })
}

/// An iteration, as it enters the loop.
struct Entered {
    run: Run,
    initial: Vec<Value>,
}

/// One value that a work-item stages in each round.
struct Fetch<'s> {
    staged: &'s Staged,
    entered: Entered,
    /// Counted from the round's first.
    turn: Value,
    /// In the first buffer.
    place: Value,
}

struct Group<'s> {
    staging: &'s Staging,
    tile: [u32; 2],
    depth: u32,
    bounds: Vec<[Value; 2]>,
    /// The indices of the block's first iteration.
    corner: Vec<Value>,
    places: [Value; 2],
    buffers: Vec<Value>,
}

impl Group<'_> {
    fn write(&self, ir: &mut Builder) {
        let turn = &self.staging.turn;
        let spots = Vec::from_iter((0..self.tile[0] * self.tile[1]).map(|it| [it % self.tile[0], it / self.tile[0]]));
        let offsets = Vec::from_iter(spots.iter().map(|spot| [0, 1].map(|axis| self.offset(ir, axis, spot[axis]))));
        let all = Vec::from_iter(offsets.iter().map(|&offset| self.enter_nearest(ir, offset)));
        let count = turn.counting.count(ir, &all[0].run.copier, &all[0].initial);
        let states = Vec::from_iter(all.iter().flat_map(|entered| turn.state(&entered.initial)));
        let (zero, rounds) = (ir.int(ir.ty(count), 0), ir.binary_imm(BinaryOp::UDiv, count, self.depth.into()));

        let (fetches, has_rounds) = (self.fetches(ir), ir.compare_imm(Predicate::Ne, rounds, 0));
        let states = ir.if_then(has_rounds, &states, |ir| {
            let (fetched, last) = (self.fetch(ir, &fetches, zero), ir.binary_imm(BinaryOp::Sub, rounds, 1));
            self.put(ir, &fetches, fetched, zero);
            repeat(ir, [zero, rounds], &states, |ir, round, states| {
                let next = ir.binary_imm(BinaryOp::Add, round, 1);
                let existing = ir.binary(BinaryOp::UMin, next, last);
                let (fetched, first) =
                    (self.fetch(ir, &fetches, existing), ir.binary_imm(BinaryOp::Mul, round, self.depth.into()));
                let states = (0..self.depth).fold(states.to_vec(), |states, step| {
                    let (number, staged) =
                        (ir.binary_imm(BinaryOp::Add, first, step.into()), self.read(ir, round, step));
                    self.consume(ir, &all, number, &states, |_, run, place| {
                        for (it, values) in self.staging.staged.iter().zip(&staged) {
                            run.set(it.value, values[spots[place][it.axis] as usize]);
                        }
                    })
                });
                self.put(ir, &fetches, fetched, next);
                states
            })
        });
        let done = ir.binary_imm(BinaryOp::Mul, rounds, self.depth.into());
        let states = repeat(ir, [done, count], &states, |ir, number, states| {
            self.consume(ir, &all, number, states, |ir, run, _| {
                self.staging.staged.iter().flat_map(|staged| &staged.steps).for_each(|&step| run.write(ir, step));
            })
        });

        // Where the whole tile is in the range, neighbours can be stored together.
        let farthest = self.indices(ir, offsets[offsets.len() - 1]);
        let is_whole = grid::is_inside(ir, &farthest, &self.bounds);
        let (whole, partial) = (ir.split(is_whole), ir.block);
        for (block, tests) in [(whole, false), (partial, true)] {
            ir.block = block;
            for (place, &offset) in offsets.iter().enumerate() {
                let (indices, next) = (self.indices(ir, offset), ir.kernel.add_block());
                if tests {
                    let (is_inside, inside) = (grid::is_inside(ir, &indices, &self.bounds), ir.kernel.add_block());
                    ir.branch(is_inside, inside, next);
                    ir.block = inside;
                }
                self.finish(ir, &indices, &states[place * turn.carried.len()..], next);
                ir.block = next;
            }
        }
    }

    /// Of one of the work-item's iterations, from the corner.
    fn offset(&self, ir: &mut Builder, axis: usize, number: u32) -> Value {
        let run = RUN.min(self.tile[axis]);
        let first = ir.binary_imm(BinaryOp::Mul, self.places[axis], run.into());
        ir.binary_imm(BinaryOp::Add, first, (number / run * run * SIDE + number % run).into())
    }

    fn indices(&self, ir: &mut Builder, offset: [Value; 2]) -> Vec<Value> {
        let mut indices = self.corner.clone();
        (0..2).for_each(|axis| indices[axis] = ir.binary(BinaryOp::Add, indices[axis], offset[axis]));
        indices
    }

    fn enter(&self, ir: &mut Builder, indices: &[Value], stores: bool) -> Entered {
        let (before, mut run) = (&self.staging.before, Run::new(ir, Copier::default()));
        (0..).zip(indices).for_each(|(axis, &index)| run.set(ir.kernel.leaf(Op::Index(axis), Type::I32), index));
        for &step in &before.steps {
            if stores || !step.is_store(ir.kernel) {
                run.write(ir, step);
            }
        }
        Entered { initial: before.results.iter().map(|&value| run.value(value)).collect(), run }
    }

    fn enter_nearest(&self, ir: &mut Builder, offset: [Value; 2]) -> Entered {
        let indices = self.indices(ir, offset);
        let nearest = grid::nearest(ir, indices, &self.bounds);
        self.enter(ir, &nearest, false)
    }

    fn at(&self, ir: &mut Builder, entered: &Entered, number: Value) -> Run {
        let copier = self.staging.turn.counting.at(ir, &entered.run.copier, &entered.initial, number);
        Run::new(ir, copier)
    }

    /// Neighbouring work-items take neighbours in memory.
    fn fetches(&self, ir: &mut Builder) -> Vec<Fetch<'_>> {
        let (mut fetches, own, zero) = (Vec::new(), ir.builtin(Builtin::LocalId, 0, Type::I32), ir.int(Type::I32, 0));
        for (staged, &buffer) in self.staging.staged.iter().zip(&self.buffers) {
            let (width, bytes) = (SIDE * self.tile[staged.axis], ir.ty(staged.value).bytes());
            let each = (width * self.depth).div_ceil(SIDE * SIDE);
            let run = if staged.along_turns { each.min(RUN).min(self.depth) } else { 1 };
            // The work-items are dealt out over the faster direction first, and those that are too many repeat others.
            let [fast, slow] = if staged.along_turns { [self.depth / run, width] } else { [width, self.depth] };
            let (low, high) =
                (ir.binary_imm(BinaryOp::URem, own, fast.into()), ir.binary_imm(BinaryOp::UDiv, own, fast.into()));
            let (low, high) =
                (ir.binary_imm(BinaryOp::Mul, low, run.into()), ir.binary_imm(BinaryOp::URem, high, slow.into()));
            for number in 0..each {
                let low = ir.binary_imm(BinaryOp::Add, low, (number % run).into());
                let high = ir.binary_imm(BinaryOp::Add, high, (number / run * (SIDE * SIDE / fast)).into());
                let [turn, offset] = if staged.along_turns { [low, high] } else { [high, low] };
                let entered = self.enter_nearest(ir, if staged.axis == 0 { [offset, zero] } else { [zero, offset] });
                let row = ir.binary_imm(BinaryOp::Mul, turn, pitch(self.tile[staged.axis]).into());
                let index = ir.binary(BinaryOp::Add, row, offset);
                fetches.push(Fetch { staged, entered, turn, place: ir.offset(buffer, index, bytes) });
            }
        }
        fetches
    }

    fn fetch(&self, ir: &mut Builder, fetches: &[Fetch], round: Value) -> Vec<Value> {
        let first = ir.binary_imm(BinaryOp::Mul, round, self.depth.into());
        let fetch = |fetch: &Fetch| {
            let turn = ir.resize(fetch.turn, ir.ty(first), false);
            let number = ir.binary(BinaryOp::Add, first, turn);
            let mut run = self.at(ir, &fetch.entered, number);
            fetch.staged.steps.iter().for_each(|&step| run.write(ir, step));
            run.value(fetch.staged.value)
        };
        fetches.iter().map(fetch).collect()
    }

    /// A place in the first buffer, moved to the one that a round uses.
    fn in_round(&self, ir: &mut Builder, place: Value, staged: &Staged, round: Value) -> Value {
        let (parity, bytes) = (ir.binary_imm(BinaryOp::And, round, 1), ir.ty(staged.value).bytes());
        ir.offset(place, parity, self.depth * pitch(self.tile[staged.axis]) * bytes)
    }

    fn put(&self, ir: &mut Builder, fetches: &[Fetch], values: Vec<Value>, round: Value) {
        for (fetch, value) in fetches.iter().zip(values) {
            let place = self.in_round(ir, fetch.place, fetch.staged, round);
            ir.store(place, value);
        }
        ir.push(Op::Barrier(Scope::Group), Type::Void);
    }

    /// For each staged value, what one turn of a round has for the tile's columns or rows.
    fn read(&self, ir: &mut Builder, round: Value, step: u32) -> Vec<Vec<Value>> {
        let read = |(staged, &buffer): (&Staged, &Value)| {
            let (ty, size, first) = (ir.ty(staged.value), self.tile[staged.axis], self.offset(ir, staged.axis, 0));
            let own = ir.offset(buffer, first, ty.bytes());
            let (own, run) = (self.in_round(ir, own, staged, round), RUN.min(size));
            let load = |number: u32| {
                let elements = step * pitch(size) + number / run * run * SIDE + number % run;
                let pointer = ir.offset_bytes(own, (elements * ty.bytes()).into());
                ir.load(ty, pointer)
            };
            (0..size).map(load).collect()
        };
        self.staging.staged.iter().zip(&self.buffers).map(read).collect()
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
        let (carried, mut nexts) = (&self.staging.turn.carried, Vec::new());
        for (place, entered) in all.iter().enumerate() {
            let mut run = self.at(ir, entered, number);
            give(ir, &mut run, place);
            carried.iter().zip(&states[place * carried.len()..]).for_each(|(pair, &value)| run.set(pair[0], value));
            self.staging.consuming.iter().for_each(|&step| run.write(ir, step));
            nexts.extend(carried.iter().map(|pair| run.value(pair[1])));
        }
        nexts
    }

    /// Runs an iteration as it was written, with its loop done, and goes on to `next`.
    fn finish(&self, ir: &mut Builder, indices: &[Value], state: &[Value], next: Block) {
        let (Staging { before, turn, after, .. }, Entered { run, initial }) =
            (self.staging, self.enter(ir, indices, true));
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
