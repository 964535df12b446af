//! Dominators, by the iteration of Cooper, Harvey and Kennedy.

use std::ops::Range;

use super::Cfg;
use crate::Block;

/// Made from [`Cfg::reversed`], these are post-dominators.
pub struct Dominators {
    parents: Vec<Option<Block>>,
    /// Each block's subtree, in a numbering that keeps subtrees together.
    spans: Vec<Range<u32>>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Dominators {
        let parents = find_parents(cfg);
        let mut sizes = vec![1; parents.len()];
        for &block in cfg.order().iter().rev() {
            if let Some(parent) = parents[block.index()] {
                sizes[parent.index()] += sizes[block.index()];
            }
        }
        let mut spans = vec![0..0; parents.len()];
        let mut next_free = vec![0; parents.len()];
        for &block in cfg.order() {
            let size = sizes[block.index()];
            let start = parents[block.index()].map_or(0, |parent| {
                next_free[parent.index()] += size;
                next_free[parent.index()] - size
            });
            spans[block.index()] = start..start + size;
            next_free[block.index()] = start + 1;
        }
        Dominators { parents, spans }
    }

    /// The immediate dominator. The entry, and a block that is not reached, have none.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parents[block.index()]
    }

    /// Whether `b` is reached, and only by way of `a`. A block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let inner = &self.spans[b.index()];
        !inner.is_empty() && self.spans[a.index()].contains(&inner.start)
    }

    /// For each block, the joins where its dominance ends. Of post-dominators: the branches that control it.
    pub fn frontiers(&self, cfg: &Cfg) -> Vec<Vec<Block>> {
        let mut frontiers = vec![Vec::new(); cfg.block_count()];
        for &join in cfg.order() {
            for &predecessor in cfg.predecessors(join) {
                let mut runner = Some(predecessor);
                while let Some(block) = runner.filter(|_| runner != self.parent(join)) {
                    if frontiers[block.index()].last() == Some(&join) {
                        break;
                    }
                    frontiers[block.index()].push(join);
                    runner = self.parent(block);
                }
            }
        }
        frontiers
    }
}

fn find_parents(cfg: &Cfg) -> Vec<Option<Block>> {
    let entry = cfg.order()[0];
    let mut parents: Vec<Option<Block>> = vec![None; cfg.block_count()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order()[1..] {
            let common_ancestor = |mut a: Block, mut b: Block| {
                while a != b {
                    let later = if cfg.position(a) > cfg.position(b) { &mut a } else { &mut b };
                    *later = parents[later.index()].unwrap_or(entry);
                }
                a
            };
            let known =
                cfg.predecessors(block).iter().filter(|&&from| from == entry || parents[from.index()].is_some());
            // Latest first, so that a join with many predecessors climbs the tree once.
            let parent = known.rev().copied().reduce(common_ancestor);
            changed |= std::mem::replace(&mut parents[block.index()], parent) != parent;
        }
    }
    parents
}
