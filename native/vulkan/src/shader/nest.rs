//! The nest of a kernel's cycles, irreducible ones too.
//!
//! A cycle is a set of blocks that all reach each other. Its entries are those that are reached from outside it.
//! The cycles inside it are those that are left when the edges to its entries are taken away.

use smallvec::SmallVec;
use zonda_ir::Block;
use zonda_ir::analysis::Cfg;

pub(super) struct Cycle {
    pub entries: Vec<Block>,
    pub parent: Option<usize>,
}

pub(super) struct Nest {
    pub cycles: Vec<Cycle>,
    innermost: Vec<Option<usize>>,
}

impl Nest {
    pub fn new(cfg: &Cfg) -> Nest {
        let mut nest = Nest { cycles: Vec::new(), innermost: vec![None; cfg.block_count()] };
        let mut pending = vec![(None, cfg.order().to_vec(), vec![cfg.order()[0]])];
        while let Some((parent, blocks, entries)) = pending.pop() {
            for members in cycles_among(cfg, &blocks, &entries) {
                let index = Some(nest.cycles.len());
                members.iter().for_each(|block| nest.innermost[block.index()] = index);
                let is_entry = |&block: &Block| cfg.predecessors(block).iter().any(|&it| nest.innermost(it) != index);
                let entries = Vec::from_iter(members.iter().copied().filter(is_entry));
                nest.cycles.push(Cycle { entries: entries.clone(), parent });
                pending.push((index, members, entries));
            }
        }
        nest
    }

    pub fn innermost(&self, block: Block) -> Option<usize> {
        self.innermost[block.index()]
    }

    /// `None` stands for the whole kernel.
    pub fn contains(&self, cycle: Option<usize>, block: Block) -> bool {
        let mut around = std::iter::successors(self.innermost(block), |&inner| self.cycles[inner].parent);
        cycle.is_none_or(|cycle| around.any(|it| it == cycle))
    }

    /// The cycle of which the block is an entry.
    pub fn entered_at(&self, block: Block) -> Option<usize> {
        self.innermost(block).filter(|&cycle| self.cycles[cycle].entries.contains(&block))
    }
}

/// Kosaraju's search, over these blocks without the edges to their entries.
fn cycles_among(cfg: &Cfg, blocks: &[Block], entries: &[Block]) -> Vec<Vec<Block>> {
    let (mut is_target, mut successors) = (vec![false; cfg.block_count()], vec![SmallVec::new(); cfg.block_count()]);
    blocks.iter().for_each(|block| is_target[block.index()] = !entries.contains(block));
    for &block in blocks {
        successors[block.index()] = cfg.successors(block).iter().copied().filter(|it| is_target[it.index()]).collect();
    }
    successors.push(entries.into());
    let graph = Cfg::from_successors(Block(cfg.block_count() as u32), successors);

    let (mut cycles, mut is_placed) = (Vec::new(), vec![false; graph.block_count()]);
    for &first in graph.order() {
        let (mut members, mut pending) = (Vec::new(), vec![first]);
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_placed[block.index()], true) {
                members.push(block);
                pending.extend(graph.predecessors(block));
            }
        }
        if members.len() > 1 || members.len() == 1 && graph.successors(first).contains(&first) {
            cycles.push(members);
        }
    }
    cycles
}
