//! Turns any graph of blocks into nested choices and loops.
//!
//! Each work-item remembers which block it runs next. A block is placed once, after all that lead to it, and behind a
//! test of that memory unless no other block can be next. So work-items that have parted are together again at every
//! block that they share, which barriers and shuffles need.

use std::collections::BTreeMap;

use zonda_ir::analysis::Cfg;
use zonda_ir::{Block, Kernel, Terminator};

use super::nest::Nest;

/// Past this, blocks follow each other instead of nesting. Drivers limit the depth, some of them in silence.
const MAX_DEPTH: usize = 12;
/// Among the blocks that may be next, this stands for having returned.
const RETURNED: usize = usize::MAX;

#[derive(Debug)]
pub(super) enum Step {
    /// The block's instructions.
    Run(Block),
    /// Passes the arguments of one of a block's edges, and makes its target the next block.
    Follow(Block, usize),
    /// By the condition of a block's branch.
    Branch(Block, [Vec<Step>; 2]),
    /// If one of these blocks is next.
    When(Vec<Block>, Vec<Step>),
    /// Leaves the loop unless one of these blocks is next.
    BreakUnless(Vec<Block>),
    Break,
    /// Each turn starts at one of these blocks.
    Loop(Vec<Block>, Vec<Step>),
}

/// The blocks that may be next, by their positions, with how many of the edges to each have been placed.
#[derive(Default)]
struct Heading(BTreeMap<usize, usize>);

impl Heading {
    fn add(&mut self, other: Heading) {
        other.0.into_iter().for_each(|(position, edges)| *self.0.entry(position).or_default() += edges);
    }
}

struct Placer<'a> {
    kernel: &'a Kernel,
    cfg: &'a Cfg,
    nest: Nest,
    /// The cycle that is being placed, and where those go who leave it.
    cycle: Option<usize>,
    exits: Heading,
}

pub(super) fn structure(kernel: &Kernel, cfg: &Cfg) -> Vec<Step> {
    let mut placer = Placer { kernel, cfg, nest: Nest::new(cfg), cycle: None, exits: Heading::default() };
    let mut steps = Vec::new();
    let heading = placer.block(Kernel::ENTRY, 0, &mut steps);
    placer.sequence(heading, 0, &mut steps);
    steps
}

impl Placer<'_> {
    fn position(&self, block: Block) -> usize {
        self.cfg.position(block).unwrap_or(RETURNED)
    }

    /// Whether the edge starts another turn of a cycle.
    fn goes_round(&self, from: Block, to: Block) -> bool {
        self.nest.entered_at(to).is_some_and(|cycle| self.nest.contains(Some(cycle), from))
    }

    /// A block, or the entries of a cycle, all of whose edges are among these.
    fn ready(&self, heading: &Heading) -> Option<Vec<Block>> {
        let placed = |block| heading.0.get(&self.position(block)).copied().unwrap_or(0);
        let needed = |to| self.cfg.predecessors(to).iter().filter(|&&from| !self.goes_round(from, to)).count();
        heading.0.keys().filter_map(|&position| self.cfg.order().get(position)).find_map(|&block| {
            match self.nest.entered_at(block) {
                // The start of the loop counts as its one edge.
                entered if entered.is_some() && entered == self.cycle => (placed(block) == 1).then(|| vec![block]),
                Some(inner) => {
                    let entries = &self.nest.cycles[inner].entries;
                    entries.iter().all(|&entry| placed(entry) == needed(entry)).then(|| entries.clone())
                }
                None => (placed(block) == self.cfg.predecessors(block).len()).then(|| vec![block]),
            }
        })
    }

    /// Places all that can be reached only from here.
    fn sequence(&mut self, mut heading: Heading, depth: usize, steps: &mut Vec<Step>) -> Heading {
        while let Some(blocks) = self.ready(&heading) {
            blocks.iter().for_each(|&block| _ = heading.0.remove(&self.position(block)));
            if heading.0.is_empty() {
                heading = self.unit(blocks[0], depth, steps);
            } else {
                let mut guarded = Vec::new();
                let after = self.unit(blocks[0], depth + 1, &mut guarded);
                heading.add(self.nested(after, depth + 1, &mut guarded));
                steps.push(Step::When(blocks, guarded));
            }
        }
        heading
    }

    fn nested(&mut self, heading: Heading, depth: usize, steps: &mut Vec<Step>) -> Heading {
        if depth < MAX_DEPTH { self.sequence(heading, depth, steps) } else { heading }
    }

    /// Places a block, or the whole cycle that it enters.
    fn unit(&mut self, block: Block, depth: usize, steps: &mut Vec<Step>) -> Heading {
        let Some(inner) = self.nest.entered_at(block).filter(|&inner| Some(inner) != self.cycle) else {
            return self.block(block, depth, steps);
        };
        let entries = Heading(self.nest.cycles[inner].entries.iter().map(|&it| (self.position(it), 1)).collect());
        let (outer, outer_exits, mut body) = (self.cycle.replace(inner), std::mem::take(&mut self.exits), Vec::new());
        self.sequence(entries, depth + 1, &mut body);
        steps.push(Step::Loop(self.nest.cycles[inner].entries.clone(), body));
        self.cycle = outer;

        let exits = std::mem::replace(&mut self.exits, outer_exits).0.into_iter();
        let block_at = |position| self.cfg.order().get(position).copied();
        let stays = |position| outer.is_none() || block_at(position).is_some_and(|it| self.nest.contains(outer, it));
        let (staying, leaving): (BTreeMap<_, _>, BTreeMap<_, _>) = exits.partition(|&(position, _)| stays(position));
        if !leaving.is_empty() {
            steps.push(Step::BreakUnless(staying.keys().filter_map(|&position| block_at(position)).collect()));
            self.exits.add(Heading(leaving));
        }
        Heading(staying)
    }

    fn block(&mut self, block: Block, depth: usize, steps: &mut Vec<Step>) -> Heading {
        steps.push(Step::Run(block));
        let edges = self.kernel[block].terminator.edges();
        let leaving = edges.iter().position(|edge| !self.nest.contains(self.cycle, edge.target));
        match (edges.len(), leaving) {
            (0, _) => Heading([(RETURNED, 0)].into()),
            (1, _) => self.follow(block, 0, steps),
            (_, Some(side)) => {
                let mut arms = [Vec::new(), Vec::new()];
                self.leave(block, side, &mut arms[side]);
                steps.push(Step::Branch(block, arms));
                self.follow(block, 1 - side, steps)
            }
            (_, None) => {
                let mut heading = Heading::default();
                let arms = [0, 1].map(|side| {
                    let mut arm = Vec::new();
                    let after = self.follow(block, side, &mut arm);
                    heading.add(self.nested(after, depth + 1, &mut arm));
                    arm
                });
                steps.push(Step::Branch(block, arms));
                heading
            }
        }
    }

    fn follow(&self, block: Block, side: usize, steps: &mut Vec<Step>) -> Heading {
        steps.push(Step::Follow(block, side));
        let target = self.cfg.successors(block)[side];
        Heading([(self.position(target), usize::from(!self.goes_round(block, target)))].into())
    }

    /// A rare way out, such as a failed check, runs its first block within the loop. Otherwise the values that it needs
    /// would be kept through every turn.
    fn leave(&mut self, block: Block, side: usize, steps: &mut Vec<Step>) {
        let edge = &self.kernel[block].terminator.edges()[side];
        let (mut heading, first) = (self.follow(block, side, steps), &self.kernel[edge.target]);
        let is_private = self.cfg.predecessors(edge.target).len() == 1
            && matches!(first.terminator, Terminator::Jump(_))
            && !first.insts.iter().any(|&inst| self.kernel[inst].op.is_collective());
        if edge.rare && is_private {
            steps.push(Step::Run(edge.target));
            heading = self.follow(edge.target, 0, steps);
        }
        steps.push(Step::Break);
        self.exits.add(heading);
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use zonda_ir::{Builder, Edge, Type};

    use super::*;

    const TURNS: usize = 200;

    /// Edges lead anywhere but to the entry, and mostly to a block soon after.
    fn random_graph(random: &mut Rng) -> Kernel {
        let mut kernel = Kernel::new("graph");
        let (count, condition) = (random.u32(2..60), kernel.add_argument("condition", Type::Bool));
        (1..count).for_each(|_| _ = kernel.add_block());
        let wildness = random.u32(2..20);
        for block in kernel.block_ids().take(count as usize - 1) {
            let [first, second] = [(); 2].map(|()| {
                let near = (block.0 + random.u32(1..4)).min(count - 1);
                let target = Block(if random.u32(..wildness) == 0 { random.u32(1..count) } else { near });
                Edge { rare: random.bool(), ..target.into() }
            });
            match random.u32(..12) {
                0 => {}
                1..4 => Builder::new(&mut kernel, block).jump(first.target, &[]),
                _ => Builder::new(&mut kernel, block).branch(condition, first, second),
            }
        }
        kernel
    }

    struct Walk<'a> {
        kernel: &'a Kernel,
        random: Rng,
        next: Block,
        path: Vec<Block>,
    }

    impl Walk<'_> {
        /// Says whether the steps were left by a break.
        fn run(&mut self, steps: &[Step]) -> bool {
            steps.iter().any(|step| {
                match step {
                    _ if self.path.len() == TURNS => return true,
                    Step::Run(block) => self.path.push(*block),
                    Step::Follow(block, side) => self.next = self.kernel[*block].terminator.edges()[*side].target,
                    Step::Branch(_, arms) => {
                        let side = self.random.usize(..2);
                        return self.run(&arms[side]);
                    }
                    Step::When(blocks, steps) => return blocks.contains(&self.next) && self.run(steps),
                    Step::BreakUnless(blocks) => return !blocks.contains(&self.next),
                    Step::Break => return true,
                    Step::Loop(_, body) => while !self.run(body) {},
                }
                false
            })
        }
    }

    fn visit(steps: &[Step], depth: usize, see: &mut impl FnMut(Block, usize)) {
        for step in steps {
            match step {
                Step::Run(block) => see(*block, depth),
                Step::Branch(_, arms) => arms.iter().for_each(|arm| visit(arm, depth + 1, see)),
                Step::When(_, inner) | Step::Loop(_, inner) => visit(inner, depth + 1, see),
                _ => {}
            }
        }
    }

    #[test]
    fn any_graph_is_walked_alike_and_no_block_is_copied() {
        let mut irreducible = 0;
        for seed in 0..2000 {
            let kernel = random_graph(&mut Rng::with_seed(seed));
            let cfg = Cfg::new(&kernel);
            let (steps, mut placed) = (structure(&kernel, &cfg), Vec::new());
            irreducible += usize::from(Nest::new(&cfg).cycles.iter().any(|cycle| cycle.entries.len() > 1));
            visit(&steps, 0, &mut |block, _| placed.push(cfg.position(block).unwrap()));
            placed.sort();
            assert_eq!(placed, Vec::from_iter(0..cfg.order().len()), "seed {seed}");
            for choices in 0..10 {
                let mut random = Rng::with_seed(choices);
                let mut walk = Walk { kernel: &kernel, random: random.clone(), next: Kernel::ENTRY, path: Vec::new() };
                walk.run(&steps);
                let expected = std::iter::successors(Some(Kernel::ENTRY), |&block| match cfg.successors(block) {
                    both @ [_, _] => Some(both[random.usize(..2)]),
                    one => one.first().copied(),
                });
                assert_eq!(walk.path, Vec::from_iter(expected.take(TURNS)), "seed {seed}");
            }
        }
        assert!(irreducible > 200, "{irreducible}");
    }

    #[test]
    fn a_long_run_of_checks_does_not_nest_without_end() {
        let mut kernel = Kernel::new("checks");
        let (passed, failed) = (kernel.add_argument("passed", Type::Bool), kernel.add_block());
        let mut ir = Builder::new(&mut kernel, Kernel::ENTRY);
        for _ in 0..1000 {
            let next = ir.kernel.add_block();
            ir.branch(passed, next, Edge::rare(failed));
            ir.block = next;
        }
        visit(&structure(&kernel, &Cfg::new(&kernel)), 0, &mut |_, depth| assert!(depth <= MAX_DEPTH));
    }
}
