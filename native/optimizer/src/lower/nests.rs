//! Runs several turns of an outer loop through the loop inside it together, so that what they share is loaded once.
//!
//! On a CPU, what they share and other iterations do not is first *packed* into arrays of the work-item's own. Else each
//! pass through the inner loop would turn the same rows into columns again.

use zonda_ir::analysis::{Analyses, Uniformity};
use zonda_ir::{Block, Builder, Copier, Edge, Op, Predicate, Space, Value};
use zonda_kernel::Function;

use super::array::{Array, MAX_PACKED};
use super::memory::Memory;
use super::straight::{Run, Step, Straight};
use super::turn::{Counting, Turn, dependents, innermost, leading_to, repeat, with_throws};
use crate::pipeline::Launch;

pub struct Nest {
    body: Function,
    outer: Counting,
    blocks: Vec<Block>,
    /// What the inner loop needs from an outer turn.
    before: Vec<Step>,
    initial: Vec<Value>,
    pub inner: Turn,
    /// Whether the inner loop loads something that is the same in all outer turns.
    pub shares: bool,
    /// The inner loop's loads that are packed, and for how many turns there is room.
    packed: Vec<Value>,
    room: u32,
}

impl Nest {
    /// The first that can be run so.
    pub fn of(plain: &Function, launch: &Launch) -> Option<Nest> {
        let analyses = Analyses::new(&plain.kernel);
        innermost(&analyses).find_map(|index| Nest::round(plain, &analyses, index, launch))
    }

    fn round(plain: &Function, analyses: &Analyses, index: usize, launch: &Launch) -> Option<Nest> {
        let loops = &analyses.loops().all;
        let (parent, header) = (loops[index].parent?, loops[index].header);
        let blocks = with_throws(analyses, parent).filter(|all| all.len() == loops[parent].blocks.len())?;
        if loops.iter().filter(|other| other.parent == Some(parent)).count() > 1 {
            return None;
        }
        let (mut body, outer) = (plain.clone(), Counting::of(analyses, parent, &Copier::default())?);
        let (first, ends) =
            (&blocks[..blocks.iter().position(|&it| it == header)?], (Some(outer.counted.inside), header));
        let Straight { steps, results: initial, copies } =
            Straight::of((analyses, &mut body.kernel), first, ends, Copier::default())?;
        let inner = Turn::of((analyses, &mut body.kernel), index, &copies)?;

        let (kernel, memory) = (&body.kernel, Memory::new(&body, analyses, &launch.facts.shared));
        let inputs =
            inner.steps.iter().flat_map(|step| step.inputs(kernel)).chain(inner.carried.iter().map(|it| it[1]));
        let limits = inner.counting.limits(&initial);
        let needed = Vec::from_iter(
            inputs.chain(initial.clone()).chain(limits).chain(inner.counting.steps.iter().flatten().copied()),
        );
        let before = leading_to(kernel, &steps, &needed, |_| false);
        let is_quiet = |step: &Step| {
            let is_steady = || {
                kernel[step.value()].op.pointer().is_some_and(|pointer| {
                    kernel.ty(pointer).space() != Some(Space::Private) && memory.is_steady(pointer)
                })
            };
            step.is_pure(kernel) || step.is_load(kernel) && is_steady()
        };
        let serial = dependents(kernel, &before, outer.carried().map(|place| outer.params[place]));
        let moving = dependents(kernel, &before, outer.params.clone());
        if !before.iter().chain(&inner.steps).all(is_quiet)
            || needed.iter().any(|value| serial.contains(value))
            || limits.iter().any(|value| moving.contains(value))
        {
            return None;
        }
        let moved = inner.counting.params.iter().zip(&initial).filter(|it| moving.contains(it.1)).map(|it| *it.0);
        let moving = dependents(kernel, &inner.steps, Vec::from_iter(moved).into_iter().chain(moving));
        let shares = inner
            .steps
            .iter()
            .any(|it| matches!(kernel[it.value()].op, Op::Load { pointer, .. } if !moving.contains(&pointer)));
        let mut nest = Nest { outer, blocks, before, initial, inner, shares, body, packed: Vec::new(), room: 0 };
        if let Some(work) = launch.facts.scale.work.filter(|_| launch.target.capabilities.cpu) {
            let (kernel, mut loads) = (&nest.body.kernel, nest.own_loads(analyses));
            loads.retain(|load| !moving.contains(load) && !nest.inner.serial.contains(load));
            let bytes: u32 = loads.iter().map(|&load| kernel.ty(load).bytes()).sum();
            let room = MAX_PACKED.min(launch.target.capabilities.private_memory_bytes) / bytes.max(1);
            if room >= 2 * work.turns {
                (nest.packed, nest.room) = (loads, room);
            }
        }
        Some(nest)
    }

    /// The inner loop's loads of numbers that differ between neighbouring iterations.
    fn own_loads(&self, analyses: &Analyses) -> Vec<Value> {
        let (plain, kernel) = (analyses.kernel, &self.body.kernel);
        let source = |value: Value| (plain[value].op == Op::Index(0)).into();
        let uniformity = Uniformity::new(plain, (&analyses.cfg, analyses.joins()), source, |_, _| 0);
        let own = (0..plain.value_count() as u32).map(Value).filter(|&value| uniformity.axes(value) != 0);
        let own = dependents(kernel, &[&self.before[..], &self.inner.steps].concat(), own);
        let loads = self.inner.steps.iter().filter(|step| step.is_load(kernel)).map(|step| step.value());
        loads.filter(|load| own.contains(load) && kernel.ty(*load).space().is_none()).collect()
    }

    /// The arguments of the inner loop, and what copies its code, in the outer turn that comes this long after `state`.
    fn start(&self, ir: &mut Builder, state: &[Value], turn: u32) -> (Vec<Value>, Copier) {
        let turn = ir.int(ir.ty(self.outer.counted.end), turn.into());
        let copier = self.outer.at(ir, &Copier::default(), state, turn);
        let mut run = Run::new(ir, copier);
        self.before.iter().for_each(|&step| run.write(ir, step));
        (Vec::from_iter(self.initial.iter().map(|&value| run.value(value))), run.copier)
    }

    /// Goes to the outer loop as it was written, unless that has this many turns left.
    fn require_turns(&self, ir: &mut Builder, state: &[Value], turns: u32) {
        let left = self.outer.count(ir, &Copier::default(), state);
        let too_few = ir.compare_imm(Predicate::ULt, left, turns.into());
        self.leave_if(ir, too_few, state);
    }

    fn leave_if(&self, ir: &mut Builder, condition: Value, state: &[Value]) {
        let onward = ir.kernel.add_block();
        ir.branch(condition, Edge::new(self.outer.header, state), onward);
        ir.block = onward;
    }

    /// Fills an array for each packed load. The outer loop must have a turn left.
    fn pack(&self, ir: &mut Builder, state: &[Value]) -> Vec<Array> {
        let ((initial, outer), counting) = (self.start(ir, state, 0), &self.inner.counting);
        let count = counting.count(ir, &outer, &initial);
        let [zero, room] = [0, self.room].map(|number| ir.int(ir.ty(count), number.into()));
        let too_long = ir.compare(Predicate::ULt, room, count);
        self.leave_if(ir, too_long, state);
        let array = |&load: &Value| Array::new(ir.kernel, "packed", self.body.kernel.ty(load), self.room);
        let arrays = Vec::from_iter(self.packed.iter().map(array));
        repeat(ir, [zero, count], &[], |ir, turn, _| {
            let copier = counting.at(ir, &outer, &initial, turn);
            let mut run = Run::new(ir, copier);
            let steps = leading_to(&self.body.kernel, &self.inner.steps, &self.packed, |_| false);
            steps.into_iter().for_each(|step| run.write(ir, step));
            arrays.iter().zip(&self.packed).for_each(|(array, &load)| array.set(ir, turn, run.value(load)));
            Vec::new()
        });
        arrays
    }

    /// The body, with a loop that takes `together` outer turns at once in front of the one that takes those left over.
    pub fn jammed(&self, together: u32) -> Function {
        let mut body = self.body.clone();
        let (mut wide, mut state) = self.outer.intercept(&mut body.kernel, &self.blocks);
        let (mut ir, mut arrays) = (Builder::new(&mut body.kernel, wide), Vec::new());
        if !self.packed.is_empty() {
            self.require_turns(&mut ir, &state, together);
            arrays = self.pack(&mut ir, &state);
            let (block, params) = ir.block_taking(&state);
            ir.jump(block, &state);
            (wide, state, ir.block) = (block, params, block);
        }
        self.require_turns(&mut ir, &state, together);

        let starts = Vec::from_iter((0..together).map(|turn| self.start(&mut ir, &state, turn)));
        let Turn { counting, carried, steps, .. } = &self.inner;
        let steps = Vec::from_iter(steps.iter().copied().filter(|step| !self.packed.contains(&step.value())));
        let count = counting.count(&mut ir, &starts[0].1, &starts[0].0);
        let (zero, states) = (ir.int(ir.ty(count), 0), starts.iter().flat_map(|start| self.inner.state(&start.0)));
        let lasts = repeat(&mut ir, [zero, count], &Vec::from_iter(states), |ir, turn, states| {
            let (mut nexts, held) = (Vec::new(), Vec::from_iter(arrays.iter().map(|array| array.get(ir, turn))));
            for (initial, outer) in &starts {
                let copier = counting.at(ir, outer, initial, turn);
                let mut run = Run::new(ir, copier);
                self.packed.iter().zip(&held).for_each(|(&load, &value)| run.set(load, value));
                nexts.extend(self.inner.take(ir, &mut run, &steps, &states[nexts.len()..]));
            }
            nexts
        });

        // Each outer turn then runs as it was written, and finds its inner loop done. The last comes first, so that each
        // knows where it goes on to.
        let mut next = wide;
        for (place, (initial, outer)) in starts.iter().enumerate().rev() {
            let ended = counting.ended(&mut ir, outer, initial, &lasts[place * carried.len()..]);
            let mut copier = Copier::default();
            copier.blocks.insert(self.outer.header, next);
            let copies = copier.copy(ir.kernel, &self.blocks);
            next = copies[0];
            self.outer.settle(ir.kernel, next, true);
            let inner = copier.blocks[&counting.header];
            counting.settle(ir.kernel, inner, false);
            for copy in copies {
                let edges = ir.kernel[copy].terminator.edges_mut().iter_mut();
                edges.filter(|edge| edge.target == inner).for_each(|edge| edge.args.clone_from(&ended));
            }
        }
        ir.jump(next, &state);
        zonda_ir::passes::optimize(&mut body.kernel);
        body
    }
}
