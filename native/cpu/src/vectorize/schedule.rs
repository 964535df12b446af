//! The order in which blocks run, and where other lanes may be waiting meanwhile.

use std::collections::BTreeMap;

use zonda_ir::analysis::{Cfg, Dominators, Loops};
use zonda_ir::{Block, Edge, Kernel, Op, Terminator};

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
}

pub(super) struct Schedule {
    pub order: Vec<Block>,
    facts: Vec<Facts>,
}

impl std::ops::Index<Block> for Schedule {
    type Output = Facts;

    fn index(&self, block: Block) -> &Facts {
        &self.facts[block.index()]
    }
}

impl Schedule {
    pub fn new(kernel: &Kernel, rare: &[Block]) -> Schedule {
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
        let faults = fault_blocks(kernel, &cfg, &facts);

        // The order is a walk of the dominator tree, with a loop's exits moved up to follow the loop.
        let mut children = vec![Vec::new(); kernel.blocks.len()];
        for &block in &cfg.order()[1..] {
            let Some(mut parent) = dominators.parent(block) else { continue };
            let fact = &mut facts[block.index()];
            let starts_fault = faults[block.index()] && !faults[parent.index()];
            fact.deferred = starts_fault && cfg.predecessors(block).len() > 1;
            let at_once = starts_fault && !fact.deferred;
            while let Some(left) = loops.innermost(parent).filter(|&left| !at_once && !loops.contains(left, block)) {
                parent = dominators.parent(loops.all[left].header).unwrap_or(Kernel::ENTRY);
            }
            let rank = (fact.deferred, !at_once);
            children[if fact.deferred { Kernel::ENTRY } else { parent }.index()].push((rank, block));
            let inherited = dominators.parent(block).is_some_and(|parent| facts[parent.index()].cold);
            facts[block.index()].cold = inherited || faults[block.index()] || rare.contains(&block);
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
                // A fault's path may run once for each turn of a loop, with the lanes that left in that turn.
                let level = level.filter(|above| faults[above.index()] || !faults[block.index()]);
                facts[block.index()].same_lanes = level.filter(|&above| {
                    post_dominators.dominates(block, above)
                        && cfg.predecessors(block).iter().all(|&from| !cfg.is_back_edge(from, block))
                });
            }
        }
        Schedule { order, facts }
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

    /// Passes what is known of `block` on to the blocks that may run next. Says whether that taught anything.
    pub fn propagate(&mut self, block: Block, terminator: &Terminator, divergent: bool) -> bool {
        let Some(before) = self[block].waiting.clone() else { return false };
        let outcomes = match terminator {
            Terminator::Return => vec![vec![]],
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
                let known = &mut self.facts[self.order[place].index()].waiting;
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

/// The short paths that claim a record by compare-and-swap and then return, as a failed check does.
fn fault_blocks(kernel: &Kernel, cfg: &Cfg, facts: &[Facts]) -> Vec<bool> {
    let holds = |block: Block, test: fn(&Op) -> bool| kernel[block].insts.iter().any(|&inst| test(&kernel[inst].op));
    let mut leaves = vec![false; kernel.blocks.len()];
    let mut faults = vec![false; kernel.blocks.len()];
    for &block in cfg.order()[1..].iter().rev() {
        let next = cfg.successors(block);
        leaves[block.index()] =
            next.iter().all(|next| leaves[next.index()]) && !holds(block, |op| matches!(op, Op::Barrier(_)));
        let claims = holds(block, |op| matches!(op, Op::CompareSwap { .. }));
        let leads_there = !next.is_empty() && next.iter().all(|next| faults[next.index()]);
        faults[block.index()] = leaves[block.index()] && (claims || leads_there);
    }
    // A path that every lane takes is not a fault's.
    let mut usual = vec![false; kernel.blocks.len()];
    for &block in cfg.order() {
        let inevitable = |from: &Block| {
            let next = cfg.successors(*from);
            usual[from.index()] && next.iter().all(|next| faults[next.index()])
        };
        usual[block.index()] = !faults[block.index()] || cfg.predecessors(block).iter().any(inevitable);
    }
    for &block in cfg.order() {
        let follows = |from: &Block| faults[from.index()];
        let entered = cfg.predecessors(block);
        faults[block.index()] = !facts[block.index()].returns
            && (!usual[block.index()] || (!entered.is_empty() && entered.iter().all(follows)));
    }
    // What follows a fault block must be one too, or nothing could be put off until the end.
    for &block in cfg.order().iter().rev() {
        let ends = |next: &Block| faults[next.index()] || facts[next.index()].returns;
        faults[block.index()] &= cfg.successors(block).iter().all(ends);
    }
    faults
}
