//! Makes an axis of loops inside the body, as of the loop over a row's columns. An iteration then takes one turn of each,
//! and all of the code round them. That is right only where those iterations are found to be apart.

use zonda_ir::analysis::{Analyses, Uniformity, is_invariant};
use zonda_ir::{Block, Builder, Copier, Kernel, Op, Predicate, Terminator, Type, Value};
use zonda_kernel::{Extent, Function};

use super::axes;
use crate::lower::memory::has_private_arrays;
use crate::lower::turn::{Counting, with_throws};

const MAX_LOOPS: usize = 8;

/// Loops that hold all of the body's stores between them.
pub struct Lift {
    axis: u8,
    loops: Vec<Free>,
}

/// A loop that carries nothing from turn to turn, and whose bounds the launch decides.
struct Free {
    counting: Counting,
    blocks: Vec<Block>,
    first: Value,
}

impl Free {
    fn of(analyses: &Analyses, index: usize) -> Option<Free> {
        let (kernel, counting) = (analyses.kernel, Counting::of(analyses, index, &Copier::default())?);
        let (blocks, counted) = (with_throws(analyses, index)?, counting.counted);
        let entries = analyses.cfg.predecessors(counting.header).iter().filter(|from| !blocks.contains(from));
        let edges = entries.flat_map(|&from| kernel[from].terminator.edges()).filter(|it| it.target == counting.header);
        let mut firsts = edges.map(|edge| edge.args[counted.counter.place]);
        let first = firsts.next().filter(|&first| firsts.all(|other| other == first))?;
        let is_fixed = [first, counted.end].iter().all(|&it| is_invariant(kernel, it) && kernel.ty(it) == Type::I32);
        (is_fixed && counting.carried().next().is_none()).then_some(Free { counting, blocks, first })
    }

    fn count(&self, body: &Function, scalars: &[u64]) -> Option<u64> {
        let [first, end] = [self.first, self.counting.counted.end].map(|it| axes::number(body, it, scalars));
        let (first, end) = (first?, end? + i64::from(self.counting.counted.predicate == Predicate::SLe));
        (0 <= first && first < end && end <= i32::MAX.into()).then_some((end - first) as u64)
    }
}

impl Lift {
    /// The innermost loops that say where the stores go, and then those round them. The new axis is to be this one.
    pub fn find(analyses: &Analyses, axis: u8) -> Vec<Lift> {
        let (kernel, loops) = (analyses.kernel, analyses.loops());
        let effects = Vec::from_iter(analyses.instructions().filter(|it| kernel[it.1].op.has_effect()));
        let is_store = |it: &(Block, Value)| matches!(kernel[it.1].op, Op::Store { volatile: false, .. });
        let is_simple = loops.reducible && (1..=MAX_LOOPS).contains(&loops.all.len()) && !has_private_arrays(analyses);
        // Turns that run side by side could throw in another order than the loop's.
        let throws = analyses.cfg.order().iter().any(|&it| matches!(kernel[it].terminator, Terminator::Throw { .. }));
        if !is_simple || throws || effects.is_empty() || !effects.iter().all(is_store) {
            return Vec::new();
        }
        let moved = Vec::from_iter((0..loops.all.len()).map(|index| {
            let params = Free::of(analyses, index)?.counting.params;
            Some(Uniformity::new(kernel, (&analyses.cfg, analyses.joins()), |it| params.contains(&it).into(), |_, _| 0))
        }));
        let placing = |&(block, store): &(Block, Value), depth: usize| {
            let (around, pointer) = (loops.around(block), kernel[store].op.pointer()?);
            around.filter(|&index| moved[index].as_ref().is_some_and(|it| it.axes(pointer) != 0)).nth(depth)
        };
        let holds = |outer: usize, inner: usize| loops.contains(outer, loops.all[inner].header);
        let at_depth = |depth: usize| {
            let mut chosen = effects.iter().map(|it| placing(it, depth)).collect::<Option<Vec<_>>>()?;
            chosen.sort_unstable();
            chosen.dedup();
            let are_apart = chosen.iter().all(|&a| chosen.iter().all(|&b| a == b || !holds(a, b)));
            // Any other loop would be run whole for each turn.
            let is_related = |other: usize| chosen.iter().any(|&it| holds(it, other) || holds(other, it));
            (are_apart && (0..loops.all.len()).all(is_related)).then_some(())?;
            Some(Lift { axis, loops: chosen.iter().map(|&index| Free::of(analyses, index)).collect::<Option<_>>()? })
        };
        (0..2).filter_map(at_depth).collect()
    }

    pub fn extent(&self, body: &Function, scalars: &[u64], extent: Extent) -> Option<(Extent, u8)> {
        let count = self.loops[0].count(body, scalars)?;
        let are_alike = self.loops.iter().all(|it| it.count(body, scalars) == Some(count));
        are_alike.then(|| (axes::inserted(extent, self.axis, count), self.axis))
    }

    pub fn apply(&self, kernel: &mut Kernel) {
        let (turn, outer) = (axes::insert(kernel, self.axis), &Copier::default());
        // The steps and the ends were found before the axes moved.
        let countings = Vec::from_iter(self.loops.iter().map(|it| {
            let analyses = Analyses::new(kernel);
            let index = analyses.loops().all.iter().position(|cycle| cycle.header == it.counting.header);
            index
                .and_then(|index| Counting::of(&analyses, index, outer))
                .expect("moving an axis leaves loops as they are")
        }));
        for (Free { blocks, .. }, counting) in self.loops.iter().zip(countings) {
            let (before, initial) = counting.intercept(kernel, blocks);
            let (mut copier, (after, _)) = (Copier::default(), Builder::new(kernel, before).block_taking(&initial));
            copier.blocks.insert(counting.header, after);
            let once = copier.copy(kernel, blocks)[0];
            counting.settle(kernel, once, true);

            let mut ir = Builder::new(kernel, before);
            let (own, ended) =
                (counting.after(&mut ir, outer, &initial, turn), counting.ended(&mut ir, outer, &initial, &[]));
            ir.jump(once, &own);
            Builder::new(kernel, after).jump(counting.header, &ended);
            counting.settle(kernel, counting.header, false);
        }
    }
}
