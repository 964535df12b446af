//! Facts about a kernel. [`Analyses`] works each of them out when it is first asked for, and keeps it.

mod accesses;
mod aliases;
mod cfg;
mod dependence;
mod dominators;
mod formulas;
mod induction;
mod loops;
mod polynomial;
mod reductions;
mod steps;
mod uniformity;
mod vectors;

use std::cell::OnceCell;

pub use accesses::{Access, Stride};
pub use aliases::Aliases;
pub use cfg::Cfg;
pub use dependence::Dependence;
pub use dominators::Dominators;
pub use formulas::Formulas;
pub use induction::{Counted, Induction, Inductions, LoopTest};
pub use loops::{Loop, Loops};
pub use polynomial::{Factors, Polynomial, Polynomials};
pub use reductions::{Reduction, combining_operation};
pub use steps::{Reconvergence, Steps};
pub use uniformity::{Axes, Joins, Uniformity};
pub use vectors::{Vectors, find_vectors};

use crate::{Block, Kernel, Op, Terminator, Value};

/// It borrows the kernel, so no pass can change that and then use a stale fact.
pub struct Analyses<'k> {
    pub kernel: &'k Kernel,
    pub cfg: Cfg,
    dominators: OnceCell<Dominators>,
    loops: OnceCell<Loops>,
    throwing: OnceCell<Vec<bool>>,
    joins: OnceCell<Joins>,
    aliases: OnceCell<Aliases>,
    inductions: OnceCell<Vec<Inductions>>,
    accesses: OnceCell<Vec<Access>>,
}

impl<'k> Analyses<'k> {
    pub fn new(kernel: &'k Kernel) -> Analyses<'k> {
        let (dominators, loops, throwing, joins, aliases, inductions, accesses) = Default::default();
        Analyses { kernel, cfg: Cfg::new(kernel), dominators, loops, throwing, joins, aliases, inductions, accesses }
    }

    /// Each instruction that can run, with its block, in the order of the [`Cfg`].
    pub fn instructions(&self) -> impl Iterator<Item = (Block, Value)> {
        self.cfg.order().iter().flat_map(|&block| self.kernel[block].insts.iter().map(move |&inst| (block, inst)))
    }

    pub fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(&self.cfg))
    }

    pub fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::new(&self.cfg, self.dominators()))
    }

    /// Whether every path from the block throws, with no loop and no barrier on the way.
    pub fn must_throw(&self, block: Block) -> bool {
        self.throwing.get_or_init(|| throwing_blocks(self.kernel, &self.cfg))[block.index()]
    }

    /// If the block ends with a check, which is a branch that can only throw on one side: that side.
    pub fn failing_side(&self, block: Block) -> Option<usize> {
        let sides = self.cfg.successors(block);
        sides.iter().position(|&next| self.must_throw(next)).filter(|_| sides.len() == 2)
    }

    /// Where the sides of each branch meet again, if they do not throw.
    pub fn joins(&self) -> &Joins {
        let passing = |block| self.failing_side(block).filter(|_| !self.must_throw(block)).map(|side| 1 - side);
        self.joins.get_or_init(|| Joins::new(&self.cfg.taking(passing)))
    }

    pub fn aliases(&self) -> &Aliases {
        self.aliases.get_or_init(|| Aliases::new(self.kernel, &self.cfg))
    }

    /// For each of [`Loops::all`].
    pub fn inductions(&self) -> &[Inductions] {
        self.inductions.get_or_init(|| self.loops().all.iter().map(|it| Inductions::new(self.kernel, it)).collect())
    }

    /// The accesses to global memory.
    pub fn accesses(&self) -> &[Access] {
        self.accesses.get_or_init(|| accesses::find(self))
    }
}

fn throwing_blocks(kernel: &Kernel, cfg: &Cfg) -> Vec<bool> {
    let mut throwing = vec![false; cfg.block_count()];
    for &block in cfg.order().iter().rev() {
        let ends = match cfg.successors(block) {
            [] => matches!(kernel[block].terminator, Terminator::Throw { .. }),
            successors => successors.iter().all(|next| throwing[next.index()]),
        };
        throwing[block.index()] =
            ends && !kernel[block].insts.iter().any(|&inst| matches!(kernel[inst].op, Op::Barrier(_)));
    }
    throwing
}

/// Whether a value follows from constants and arguments alone, in a few steps.
pub fn is_invariant(kernel: &Kernel, value: Value) -> bool {
    fn within(kernel: &Kernel, value: Value, depth: usize) -> bool {
        match &kernel[value].op {
            Op::Const(_) | Op::Argument { .. } => true,
            op if op.is_leaf() || !op.is_pure() || depth == 0 => false,
            op => op.operands().into_iter().all(|operand| within(kernel, operand, depth - 1)),
        }
    }
    within(kernel, value, 10)
}
