//! Runs several turns of an outer loop through the loop inside it together, so that what they share is loaded once.

use zonda_ir::analysis::Analyses;
use zonda_ir::{Block, Builder, Copier, Edge, Op, Predicate, Space, Value};
use zonda_kernel::Function;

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
        Some(Nest { outer, blocks, before, initial, inner, shares, body })
    }

    /// The body, with a loop that takes `together` outer turns at once in front of the one that takes those left over.
    pub fn jammed(&self, together: u32) -> Function {
        let (mut body, none) = (self.body.clone(), Copier::default());
        let (wide, state) = self.outer.intercept(&mut body.kernel, &self.blocks);
        let mut ir = Builder::new(&mut body.kernel, wide);
        let left = self.outer.count(&mut ir, &none, &state);
        let (too_few, onward) = (ir.compare_imm(Predicate::ULt, left, together.into()), ir.kernel.add_block());
        ir.branch(too_few, Edge::new(self.outer.header, &state), onward);
        ir.block = onward;

        let start = |turn: u32| {
            let turn = ir.int(ir.ty(left), turn.into());
            let copier = self.outer.at(&mut ir, &none, &state, turn);
            let mut run = Run::new(&mut ir, copier);
            self.before.iter().for_each(|&step| run.write(&mut ir, step));
            (Vec::from_iter(self.initial.iter().map(|&value| run.value(value))), run.copier)
        };
        let (starts, Turn { counting, carried, .. }) = (Vec::from_iter((0..together).map(start)), &self.inner);
        let count = counting.count(&mut ir, &starts[0].1, &starts[0].0);
        let (zero, states) = (ir.int(ir.ty(count), 0), starts.iter().flat_map(|start| self.inner.state(&start.0)));
        let lasts = repeat(&mut ir, [zero, count], &Vec::from_iter(states), |ir, turn, states| {
            let mut nexts = Vec::new();
            for (initial, outer) in &starts {
                let copier = counting.at(ir, outer, initial, turn);
                let mut run = Run::new(ir, copier);
                nexts.extend(self.inner.take(ir, &mut run, &self.inner.steps, &states[nexts.len()..]));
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
