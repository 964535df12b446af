//! The nest of natural loops.

use super::{Cfg, Dominators};
use crate::{Block, Edge, Kernel, Value};

#[derive(Clone)]
pub struct Loop {
    pub header: Block,
    /// All of the loop's blocks, those of inner loops too, in the order of the [`Cfg`].
    pub blocks: Vec<Block>,
    /// The blocks that go back to the header.
    pub latches: Vec<Block>,
    /// An index into [`Loops::all`].
    pub parent: Option<usize>,
}

impl Loop {
    /// The parameters and instructions of its blocks.
    pub fn values<'a>(&'a self, kernel: &'a Kernel) -> impl Iterator<Item = Value> + 'a {
        self.blocks.iter().flat_map(|&block| kernel[block].params.iter().chain(&kernel[block].insts)).copied()
    }

    /// What the header's parameter at this place becomes for the next turn, if every way round gives the same value.
    pub fn next_value(&self, kernel: &Kernel, place: usize) -> Option<Value> {
        let next = self.passed(kernel, self.header, place)?;
        // A latch may do no more than gather the ways round.
        let gathered =
            |&latch: &Block| self.passed(kernel, latch, kernel[latch].params.iter().position(|&it| it == next)?);
        Some(self.latches.iter().filter(|&&latch| latch != self.header).find_map(gathered).unwrap_or(next))
    }

    /// What all of the loop's edges to a block give its parameter at this place.
    fn passed(&self, kernel: &Kernel, target: Block, place: usize) -> Option<Value> {
        let edges = self.blocks.iter().flat_map(|&block| kernel[block].terminator.edges());
        let mut all = edges.filter(|edge| edge.target == target).map(|edge: &Edge| edge.args[place]);
        all.next().filter(|&first| all.all(|other| other == first))
    }
}

pub struct Loops {
    /// Each loop comes before those inside it.
    pub all: Vec<Loop>,
    /// False if some cycle can be entered at two blocks. Such a cycle is no [`Loop`].
    pub reducible: bool,
    innermost: Vec<Option<usize>>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut loops = Loops { all: Vec::new(), reducible: true, innermost: vec![None; cfg.block_count()] };
        for &header in cfg.order() {
            let back_edges = cfg.predecessors(header).iter().copied().filter(|&from| cfg.is_back_edge(from, header));
            let (mut latches, strays): (Vec<_>, Vec<_>) =
                back_edges.partition(|&from| dominators.dominates(header, from));
            loops.reducible &= strays.is_empty();
            latches.dedup();
            if !latches.is_empty() {
                loops.add(cfg, header, latches);
            }
        }
        loops
    }

    fn add(&mut self, cfg: &Cfg, header: Block, latches: Vec<Block>) {
        let id = Some(self.all.len());
        let parent = std::mem::replace(&mut self.innermost[header.index()], id);
        let mut blocks = vec![header];
        let mut pending = latches.clone();
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut self.innermost[block.index()], id) != id {
                blocks.push(block);
                pending.extend(cfg.predecessors(block));
            }
        }
        blocks.sort_by_key(|&block| cfg.position(block));
        self.all.push(Loop { header, blocks, latches, parent });
    }

    /// The smallest loop that holds the block, as an index into [`Loops::all`].
    pub fn innermost(&self, block: Block) -> Option<usize> {
        self.innermost.get(block.index()).copied().flatten()
    }

    /// The loops that hold the block, from the smallest outwards.
    pub fn around(&self, block: Block) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(self.innermost(block), |&inner| self.all[inner].parent)
    }

    /// Whether the loop at `index` holds no other.
    pub fn is_innermost(&self, index: usize) -> bool {
        self.all.iter().all(|other| other.parent != Some(index))
    }

    /// Whether the loop at `index`, or one inside it, holds the block.
    pub fn contains(&self, index: usize, block: Block) -> bool {
        self.around(block).any(|outer| outer == index)
    }
}
