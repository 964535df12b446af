//! The order in which blocks run, and where other lanes may be waiting meanwhile.

use std::collections::BTreeMap;

use zonda_ir::analysis::{Cfg, Counted, Dominators, Inductions, Loop, Loops, Reconvergence};
use zonda_ir::{BinaryOp, Block, Edge, Kernel, Op, Predicate, Terminator};

/// The blocks that lanes may wait at, by their place in the order, and whether some lane surely does.
pub(super) type Waiting = BTreeMap<usize, bool>;

#[derive(Clone, Default)]
pub(super) struct Facts {
    pub place: usize,
    /// Where other lanes may be while this block runs. `None` until some path is known to lead here.
    pub waiting: Option<Waiting>,
    /// Whether lanes may come here while others wait here already.
    pub merges: bool,
    /// Seldom run.
    pub cold: bool,
    /// Cold, and run last. What its lanes bring along waits in memory, out of the way of the others.
    pub deferred: bool,
    /// It does nothing but return, so lanes that go there are just dropped.
    pub returns: bool,
    /// One of its edges leads out of the innermost loop around it.
    pub leaves_loop: bool,
    /// An earlier block that has the same lanes.
    pub same_lanes: Option<Block>,
    /// For the entry and each loop's header: the place after its last block.
    pub end: Option<usize>,
    /// It is the header of an innermost loop that ends too soon to be worth cancelling.
    pub ends_soon: bool,
}

pub(super) struct Order {
    pub blocks: Vec<Block>,
    facts: Vec<Facts>,
}

impl std::ops::Index<Block> for Order {
    type Output = Facts;

    fn index(&self, block: Block) -> &Facts {
        &self.facts[block.index()]
    }
}

impl Order {
    pub fn new(kernel: &Kernel) -> Order {
        let cfg = Cfg::new(kernel);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        let mut facts = vec![Facts::default(); kernel.blocks.len()];
        for &block in &cfg.order()[1..] {
            facts[block.index()].returns = kernel[block].insts.is_empty() && cfg.successors(block).is_empty();
        }
        for &block in cfg.order() {
            let leaves = |index| cfg.successors(block).iter().any(|&next| !loops.contains(index, next));
            facts[block.index()].leaves_loop = loops.innermost(block).is_some_and(leaves);
        }
        for (index, cycle) in loops.all.iter().enumerate() {
            facts[cycle.header.index()].ends_soon = loops.is_innermost(index) && has_few_turns(kernel, cycle);
        }
        let exits = rare_exits(kernel, &cfg, &facts);

        // The order is a walk of the dominator tree, with a loop's exits moved up to follow the loop.
        let mut children = vec![Vec::new(); kernel.blocks.len()];
        for &block in &cfg.order()[1..] {
            let Some(mut parent) = dominators.parent(block) else { continue };
            let fact = &mut facts[block.index()];
            let starts_exit = exits[block.index()] && !exits[parent.index()];
            fact.deferred = starts_exit && cfg.predecessors(block).len() > 1;
            let at_once = starts_exit && !fact.deferred;
            while let Some(left) = loops.innermost(parent).filter(|&left| !at_once && !loops.contains(left, block)) {
                parent = dominators.parent(loops.all[left].header).unwrap_or(Kernel::ENTRY);
            }
            let rank = (fact.deferred, !at_once);
            children[if fact.deferred { Kernel::ENTRY } else { parent }.index()].push((rank, block));
            let inherited = dominators.parent(block).is_some_and(|parent| facts[parent.index()].cold);
            facts[block.index()].cold = inherited || exits[block.index()] || is_rare_detour(kernel, &cfg, block);
        }
        let (mut order, mut stack) = (Vec::new(), vec![Kernel::ENTRY]);
        while let Some(block) = stack.pop() {
            facts[block.index()].place = order.len();
            order.push(block);
            children[block.index()].sort_by_key(|&(rank, _)| rank);
            stack.extend(children[block.index()].iter().rev().map(|&(_, child)| child));
        }

        facts[Kernel::ENTRY.index()].end = Some(order.len());
        facts[Kernel::ENTRY.index()].waiting = Some(Waiting::new());
        for cycle in &loops.all {
            facts[cycle.header.index()].end = Some(facts[cycle.latches[0].index()].place + 1);
        }
        let reversed = cfg.reversed();
        // Lanes that never return would be counted in at blocks that they never reach.
        if reversed.order().len() > order.len() {
            let post_dominators = Dominators::new(&reversed);
            for &block in &order {
                let mut above = std::iter::successors(dominators.parent(block), |&above| dominators.parent(above));
                let level = above.find(|&above| loops.innermost(above) == loops.innermost(block));
                // A rare way out may run once for each turn of a loop, with the lanes that left in that turn.
                let level = level.filter(|above| exits[above.index()] || !exits[block.index()]);
                facts[block.index()].same_lanes = level.filter(|&above| {
                    post_dominators.dominates(block, above)
                        && cfg.predecessors(block).iter().all(|&from| !cfg.is_back_edge(from, block))
                });
            }
        }
        Order { blocks: order, facts }
    }

    /// For each place, whether what lanes bring there waits in memory. In a register it needs a new one wherever paths meet
    /// meanwhile, and a large kernel with handlers would run out of those.
    pub fn waits_in_memory(&self, kernel: &Kernel) -> Vec<bool> {
        const LONG: usize = 256;
        const MANY_PARAMS: usize = 128;
        let mut passed = vec![0; self.blocks.len()];
        let all = self.facts.iter().filter_map(|facts| facts.waiting.as_ref()).flat_map(Waiting::keys);
        all.for_each(|&place| passed[place] += 1);
        let is_costly = |block: Block, passed| passed > LONG || passed > 0 && kernel[block].params.len() > MANY_PARAMS;
        self.blocks
            .iter()
            .zip(passed)
            .map(|(&block, passed)| self[block].deferred || is_costly(block, passed))
            .collect()
    }

    /// The edges of a branch, by their side, in the order that their targets run. A return comes last.
    pub fn ranked<'k>(&self, edges: &'k [Edge; 2]) -> [(bool, &'k Edge); 2] {
        let mut sides = [(true, &edges[0]), (false, &edges[1])];
        sides.sort_by_key(|(_, edge)| (self[edge.target].returns, self[edge.target].place));
        sides
    }

    /// Notes that lanes, `surely` or perhaps, have gone to wait at `target`.
    pub fn arrive(&self, waiting: &mut Waiting, target: Block, surely: bool) {
        if !self[target].returns {
            *waiting.entry(self[target].place).or_default() |= surely;
        }
    }
}

impl Reconvergence for Order {
    fn blocks(&self) -> Vec<Block> {
        self.blocks.clone()
    }

    fn merges(&self, block: Block) -> bool {
        self[block].merges
    }

    /// Passes what is known of `block` on to the blocks that may run next.
    fn leave(&mut self, block: Block, terminator: &Terminator, divergent: bool) -> bool {
        let Some(before) = self[block].waiting.clone() else { return false };
        let outcomes = match terminator {
            _ if terminator.edges().is_empty() => vec![vec![]],
            Terminator::Branch(_, edges) if divergent => {
                let [first, second] = self.ranked(edges).map(|(_, edge)| edge.target);
                vec![vec![(second, true)], vec![(first, true), (second, false)]]
            }
            _ => terminator.edges().iter().map(|edge| vec![(edge.target, true)]).collect(),
        };
        let mut changed = false;
        for arrivals in outcomes {
            let mut waiting = before.clone();
            for (target, surely) in arrivals {
                if before.contains_key(&self[target].place) {
                    changed |= !std::mem::replace(&mut self.facts[target.index()].merges, true);
                }
                self.arrive(&mut waiting, target, surely);
            }
            while let Some((place, surely)) = waiting.pop_first() {
                let known = &mut self.facts[self.blocks[place].index()].waiting;
                let joined = known.as_ref().map_or_else(|| waiting.clone(), |known| join(known, &waiting));
                changed |= known.as_ref() != Some(&joined);
                *known = Some(joined);
                if surely {
                    break;
                }
            }
        }
        changed
    }
}

/// What holds of both.
fn join(a: &Waiting, b: &Waiting) -> Waiting {
    let sure = |place| a.get(place) == Some(&true) && b.get(place) == Some(&true);
    a.keys().chain(b.keys()).map(|place| (*place, sure(place))).collect()
}

/// Whether each edge from one block to another is rare.
fn is_rare(kernel: &Kernel, from: Block, to: Block) -> bool {
    kernel[from].terminator.edges().iter().all(|edge| edge.target != to || edge.rare)
}

/// Any module may call any edge rare. The hint is taken for a block that only computes, and rejoins the usual path.
fn is_rare_detour(kernel: &Kernel, cfg: &Cfg, block: Block) -> bool {
    let (&[from], &[to]) = (cfg.predecessors(block), cfg.successors(block)) else { return false };
    is_rare(kernel, from, block)
        && kernel[block].insts.iter().all(|&inst| !kernel[inst].op.has_effect())
        && cfg.successors(from).contains(&to)
        && !cfg.is_back_edge(block, to)
}

/// The blocks of the paths that start with a rare edge and return with no loop on the way, as a failed check does.
fn rare_exits(kernel: &Kernel, cfg: &Cfg, facts: &[Facts]) -> Vec<bool> {
    let mut exits = vec![false; kernel.blocks.len()];
    for &block in &cfg.order()[1..] {
        let seldom = |&from: &Block| exits[from.index()] || is_rare(kernel, from, block);
        exits[block.index()] = !facts[block.index()].returns
            && cfg.predecessors(block).iter().all(|from| !cfg.is_back_edge(*from, block) && seldom(from))
            && !kernel[block].insts.iter().any(|&inst| kernel[inst].op.is_collective());
    }
    // What follows such a block must be one too, or nothing could be put off until the end.
    for &block in cfg.order().iter().rev() {
        let ends = |next: &Block| exits[next.index()] || facts[next.index()].returns;
        exits[block.index()] &= cfg.successors(block).iter().all(ends);
    }
    exits
}

fn has_few_turns(kernel: &Kernel, cycle: &Loop) -> bool {
    const FEW: u64 = 1024;
    let Some(Counted { counter, predicate: Predicate::ULt, end, .. }) = Inductions::new(kernel, cycle).counted else {
        return false;
    };
    let most = if let Op::Binary(BinaryOp::UMin, _, limit) = kernel[end].op { limit } else { end };
    counter.constant_step(kernel) == Some(1) && kernel.as_const(most).is_some_and(|most| most <= FEW)
}

#[cfg(test)]
mod tests {
    use zonda_ir::Module;

    use super::*;
    use crate::prepare::Prepared;

    /// How many blocks count as seldom run, once the kernel has been through SPIR-V.
    fn cold_blocks(body: &str) -> usize {
        let mut kernel: Kernel =
            format!("kernel \"k\"(%out: ptr.global, %x: f32) {{\nb0:\n{body}\n}}").parse().unwrap();
        zonda_math::expand_precise(&mut kernel);
        let words = zonda_spirv::write(&Module { kernels: vec![kernel] }).unwrap();
        let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        let prepared =
            Prepared::new(zonda_spirv::read(&bytes, &[]).unwrap().kernels.remove(0), crate::Generator::Cranelift)
                .unwrap();
        Order::new(&prepared.specialize(true, 1)).facts.iter().filter(|facts| facts.cold).count()
    }

    #[test]
    fn the_rare_paths_of_precise_functions_are_found() {
        assert_eq!(cold_blocks("%a = precise.sin f32 %x\n%b = precise.exp f32 %a\nstore %out, %b\nreturn"), 2);
    }

    #[test]
    fn a_hint_on_a_block_with_an_effect_holds_only_if_the_block_leaves() {
        let with = |hint: &str, end: &str| {
            let start = format!("%nan = fne bool %x, %x\nbranch %nan, b1 {hint}, b2\nb1:\nstore %out, %x\n{end}");
            cold_blocks(&format!("{start}\nb2:\n%old = atomic.add i32 %out, 1:i32\nreturn"))
        };
        assert_eq!([with("rare", "jump b2"), with("rare", "return"), with("", "return")], [0, 1, 0]);
    }
}
