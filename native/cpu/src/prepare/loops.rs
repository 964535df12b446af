//! Puts loops into the one shape that the vectoriser knows.

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::BinaryOp::{SDiv, SRem, UDiv, URem};
use zonda_ir::analysis::{Aliases, Cfg, Dominators, Loops};
use zonda_ir::{Block, Builder, Kernel, Op, Space, Terminator, Type, Value};

/// Afterwards each loop has one block that jumps in and one that jumps back, and a value leaves its loop only as the
/// argument of an edge: lanes leave at different times, and each takes its own value along. The two edges of a branch
/// lead to different blocks.
pub(crate) fn close(kernel: &mut Kernel) {
    let cfg = Cfg::new(kernel);
    for cycle in Loops::new(&cfg, &Dominators::new(&cfg)).all {
        let entries = cfg.predecessors(cycle.header).iter().filter(|from| !cycle.latches.contains(from));
        for sources in [entries.copied().collect(), cycle.latches.clone()] {
            let funnel = funnel(kernel, cycle.header);
            for from in sources {
                let edges = kernel[from].terminator.edges_mut();
                edges.iter_mut().filter(|edge| edge.target == cycle.header).for_each(|edge| edge.target = funnel);
            }
        }
    }
    for &block in cfg.order() {
        if let Terminator::Branch(_, [first, second]) = &kernel[block].terminator
            && first.target == second.target
        {
            let detour = funnel(kernel, first.target);
            kernel[block].terminator.edges_mut()[0].target = detour;
        }
    }

    let cfg = Cfg::new(kernel);
    let dominators = Dominators::new(&cfg);
    // Inner loops first, since the parameters that they add may have to leave the outer ones.
    for cycle in Loops::new(&cfg, &dominators).all.iter().rev() {
        let mut inside = vec![false; kernel.blocks.len()];
        let mut defined = vec![false; kernel.value_count()];
        for &block in &cycle.blocks {
            inside[block.index()] = true;
            kernel[block].params.iter().chain(&kernel[block].insts).for_each(|value| defined[value.index()] = true);
        }
        let mut exits = Exits { kernel, cfg: &cfg, dominators: &dominators, inside, params: FxHashMap::default() };
        for &block in cfg.order().iter().filter(|&&block| dominators.dominates(cycle.header, block)) {
            exits.reroute(block, |value| defined.get(value.index()) == Some(&true));
        }
    }
}

/// Moves to before a closed loop the loads that its header repeats, as in `k < ends[i]`.
pub(super) fn hoist_loads(kernel: &mut Kernel) {
    let cfg = Cfg::new(kernel);
    let (dominators, mut aliases) = (Dominators::new(&cfg), None);
    for cycle in Loops::new(&cfg, &dominators).all {
        let Some(entry) = dominators.parent(cycle.header) else { continue };
        for load in kernel[cycle.header].insts.clone() {
            let Op::Load { pointer, volatile: false, .. } = kernel[load].op else { continue };
            let aliases = aliases.get_or_insert_with(|| Aliases::new(kernel, &cfg));
            let keeps = |&value: &Value| {
                let op = &kernel[value].op;
                value != pointer
                    && !(op.has_effect() && op.pointer().is_none_or(|at| aliases.may_alias(kernel, pointer, at)))
            };
            if cycle.blocks.iter().all(|&block| kernel[block].params.iter().chain(&kernel[block].insts).all(keeps)) {
                kernel[cycle.header].insts.retain(|&inst| inst != load);
                kernel[entry].insts.push(load);
            }
        }
    }
}

/// Moves to before a closed loop the divisions that it repeats. The IR's own pass may not, but here none traps.
pub(super) fn hoist_divisions(kernel: &mut Kernel) {
    let cfg = Cfg::new(kernel);
    let dominators = Dominators::new(&cfg);
    // Inner loops first, so that a division can leave several.
    for cycle in Loops::new(&cfg, &dominators).all.iter().rev() {
        let Some(entry) = dominators.parent(cycle.header) else { continue };
        let own = FxHashSet::from_iter(cycle.values(kernel));
        for &block in cycle.blocks.iter().filter(|&&block| dominators.dominates(block, cycle.latches[0])) {
            let is_repeated = |&inst: &Value| match kernel[inst].op {
                Op::Binary(SDiv | UDiv | SRem | URem, a, b) => !own.contains(&a) && !own.contains(&b),
                _ => false,
            };
            let (moved, kept): (Vec<_>, _) = kernel[block].insts.iter().copied().partition(is_repeated);
            kernel[block].insts = kept;
            kernel[entry].insts.extend(moved);
        }
    }
}

/// A new block that passes its parameters on to `target`.
pub(super) fn funnel(kernel: &mut Kernel, target: Block) -> Block {
    let params = kernel[target].params.clone();
    let mut builder = Builder::new(kernel, target);
    let (block, args) = builder.block_taking(&params);
    builder.block = block;
    builder.jump(target, &args);
    block
}

struct Exits<'a> {
    kernel: &'a mut Kernel,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    /// The loop's blocks.
    inside: Vec<bool>,
    params: FxHashMap<(Block, Value), Value>,
}

impl Exits<'_> {
    /// Makes a block outside the loop take the loop's values through parameters.
    fn reroute(&mut self, block: Block, of_loop: impl Fn(Value) -> bool) {
        if self.inside[block.index()] {
            return;
        }
        let insts = std::mem::take(&mut self.kernel[block].insts);
        let operands = insts.iter().flat_map(|&inst| self.kernel[inst].op.operands());
        let used: Vec<_> = operands.chain(self.kernel[block].terminator.operands()).filter(|&v| of_loop(v)).collect();
        let routed: FxHashMap<_, _> =
            used.into_iter().map(|value| (value, self.take_out(block, value, &of_loop))).collect();
        self.kernel[block].insts.extend(&insts);
        let route = |operand: &mut Value| *operand = routed.get(operand).copied().unwrap_or(*operand);
        for inst in insts.into_iter().filter(|_| !routed.is_empty()) {
            self.kernel[inst].op.operands_mut().into_iter().for_each(route);
        }
        self.kernel[block].terminator.operands_mut().into_iter().for_each(route);
    }

    /// A private address is computed again. The layout has interleaved its variable on the strength of every address
    /// in it being a chain of offsets, which a parameter would hide.
    fn take_out(&mut self, block: Block, value: Value, of_loop: &impl Fn(Value) -> bool) -> Value {
        match self.kernel[value].op {
            _ if !of_loop(value) => value,
            Op::Offset { base, index, stride } if self.kernel.ty(value) == Type::Ptr(Space::Private) => {
                let [base, index] = [base, index].map(|part| self.take_out(block, part, of_loop));
                Builder::new(self.kernel, block).offset(base, index, stride)
            }
            _ => self.value_in(block, value),
        }
    }

    fn value_in(&mut self, mut block: Block, value: Value) -> Value {
        if self.inside[block.index()] {
            return value;
        }
        while let Some(parent) = self.dominators.parent(block).filter(|parent| !self.inside[parent.index()]) {
            block = parent;
        }
        if let Some(&param) = self.params.get(&(block, value)) {
            return param;
        }
        let param = self.kernel.add_param(block, self.kernel.ty(value));
        self.params.insert((block, value), param);
        for &from in self.cfg.predecessors(block) {
            let arg = self.value_in(from, value);
            let edges = self.kernel[from].terminator.edges_mut();
            edges.iter_mut().filter(|edge| edge.target == block).for_each(|edge| edge.args.push(arg));
        }
        param
    }
}
