//! Gives each array that an element may be in its own way from the load to the store.
//!
//! Where the arrays have no common kind of address, as a captured one and the iteration's own have not, the code branches to
//! a load for each, joins, and branches alike to a store for each. No [update](super::updates) can be seen in that, so the
//! code from the loads to the stores is copied for each outcome of the test.

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::analysis::{Access, Analyses};
use zonda_ir::{Block, Builder, Copier, Kernel, Op, Predicate, Space, Terminator, Type, Value, passes};
use zonda_kernel::Function;

use crate::proofs::Origins;

/// The copies double with each test of the elements that are being changed at the same time.
const MAX_TESTS: usize = 4;

/// A load and a store that each lie behind a branch of their own on one test.
struct Fork {
    test: Value,
    /// The last block that comes before both.
    start: Block,
    store: Block,
}

pub fn separate(function: &mut Function) {
    while let Some((test, blocks)) = first_stretch(function) {
        copy_for_each_outcome(&mut function.kernel, test, blocks);
        passes::optimize_keeping_loads(&mut function.kernel);
    }
}

/// A fork's test, and the blocks from its start to its store, and to those of the forks that start among them.
fn first_stretch(function: &Function) -> Option<(Value, Vec<Block>)> {
    if function.fork_sites.is_empty() {
        return None;
    }
    let (kernel, analyses) = (&function.kernel, Analyses::new(&function.kernel));
    let (cfg, forks) = (&analyses.cfg, Fork::all(function, &analyses));
    forks.iter().find_map(|first| {
        let (mut inside, mut pending) = (FxHashSet::default(), vec![first.start]);
        while let Some(block) = pending.pop() {
            if inside.insert(block) {
                pending.extend(cfg.predecessors(block).iter().filter(|_| block != first.start));
                pending.extend(forks.iter().filter(|fork| fork.start == block).map(|fork| fork.store));
            }
        }
        let blocks = Vec::from_iter(cfg.order().iter().copied().filter(|block| inside.contains(block)));
        let overlapping = || forks.iter().filter(|fork| fork.store != first.start && inside.contains(&fork.store));
        // A test that all of their stores depend on leaves nothing more to copy on one side.
        let serves_all =
            overlapping().all(|fork| overlapping().any(|it| (it.store, it.test) == (fork.store, first.test)));
        let is_small = serves_all || FxHashSet::from_iter(overlapping().map(|fork| fork.test)).len() <= MAX_TESTS;
        // Work-items must meet at one copy of a barrier or a shuffle.
        let mut insts = blocks[1..].iter().flat_map(|&block| &kernel[block].insts);
        (is_small && !insts.any(|&inst| kernel[inst].op.is_collective())).then_some((first.test, blocks))
    })
}

/// The load that gave a value, which may have been converted since.
fn load_behind(kernel: &Kernel, value: Value) -> Option<Value> {
    match kernel[value].op {
        Op::Convert(_, inner) => load_behind(kernel, inner),
        Op::Load { .. } => Some(value),
        _ => None,
    }
}

impl Fork {
    /// In the order of their starts.
    fn all(function: &Function, analyses: &Analyses) -> Vec<Fork> {
        let (kernel, origins) = (analyses.kernel, Origins::new(function));
        let passed = kernel.blocks.iter().flat_map(|block| block.terminator.edges()).flat_map(|edge| &edge.args);
        let merged = FxHashSet::from_iter(passed.filter_map(|&value| load_behind(kernel, value)));
        // An element that is only guarded, as at the edge of a tile, looks the same, and needs no copies.
        let is_forked = |store: &&Access| {
            matches!(kernel[store.inst].op, Op::Store { .. })
                && function.fork_sites.contains(&kernel[store.inst].location)
        };
        let (stores, mut forks) = (Vec::from_iter(analyses.accesses().iter().filter(is_forked)), Vec::new());
        for load in analyses.accesses().iter().filter(|it| merged.contains(&it.inst)) {
            let read = origins.of(load.base);
            for store in stores.iter().filter(|store| origins.of(store.base).iter().any(|it| read.contains(it))) {
                forks.extend(Fork::between(load.block, store.block, analyses));
            }
        }
        forks.sort_by_key(|fork| analyses.cfg.position(fork.start));
        forks
    }

    fn between(load: Block, store: Block, analyses: &Analyses) -> Vec<Fork> {
        let (kernel, cfg, dominators) = (analyses.kernel, &analyses.cfg, analyses.dominators());
        let way_to = |last| std::iter::successors(Some(last), |&block| dominators.parent(block));
        let start = way_to(load).find(|&block| dominators.dominates(block, store)).unwrap_or(Kernel::ENTRY);
        let is_level = |block| analyses.loops().innermost(block) == analyses.loops().innermost(start);
        if cfg.position(store) < cfg.position(load) || !is_level(load) || !is_level(store) {
            return Vec::new();
        }
        // The branches that must have gone one way after the start, each with its test.
        let branches = |last| {
            way_to(last).take_while(|&block| block != start).filter_map(|block| match *cfg.predecessors(block) {
                [from] => Some((from, kernel[from].terminator.condition()?)),
                _ => None,
            })
        };
        let is_repeated = |&(from, test): &(Block, Value)| branches(store).any(|it| it.1 == test && it.0 != from);
        branches(load).filter(is_repeated).map(|(_, test)| Fork { test, start, store }).collect()
    }
}

/// The first block dominates the others. It ends in a branch on the test, with a copy of all that follows on each side.
fn copy_for_each_outcome(kernel: &mut Kernel, test: Value, mut blocks: Vec<Block>) {
    let (start, rest) = (blocks[0], kernel.add_block());
    kernel[rest].terminator = std::mem::replace(&mut kernel[start].terminator, Terminator::Return);
    blocks[0] = rest;
    pass_on_in_variables(kernel, &blocks);
    let copy = Copier::default().copy(kernel, &blocks)[0];
    Builder::new(kernel, start).branch(test, rest, copy);
}

/// Has the other blocks read these ones' values from private variables, which any copy then writes too.
fn pass_on_in_variables(kernel: &mut Kernel, blocks: &[Block]) {
    let values_of =
        |&block: &Block| kernel[block].params.iter().chain(&kernel[block].insts).map(move |&it| (it, block));
    let homes = FxHashMap::from_iter(blocks.iter().flat_map(values_of));
    let mut variables = FxHashMap::default();
    for block in kernel.block_ids().filter(|block| !blocks.contains(block)) {
        let insts = std::mem::take(&mut kernel[block].insts);
        let used = insts.iter().flat_map(|&inst| kernel[inst].op.operands()).chain(kernel[block].terminator.operands());
        let mut reads = Copier::default();
        for value in Vec::from_iter(used.filter(|value| homes.contains_key(value))) {
            let variable = *variables.entry(value).or_insert_with(|| write(Builder::new(kernel, homes[&value]), value));
            reads.values.insert(value, read(Builder::new(kernel, block), variable, value));
        }
        for &inst in &insts {
            kernel[inst].op.operands_mut().into_iter().for_each(|operand| *operand = reads.value(*operand));
        }
        kernel[block].insts.extend(insts);
        kernel[block].terminator = reads.terminator(&kernel[block].terminator);
    }
}

/// Gives the new variable. Memory holds no truth values, so they go as ints.
fn write(mut ir: Builder, value: Value) -> Value {
    let (variable, [no, yes]) =
        (ir.kernel.reserve("passed", Space::Private, 8, 8), [0, 1].map(|bit| ir.int(Type::I32, bit)));
    let stored = if ir.ty(value) == Type::Bool { ir.select(value, yes, no) } else { value };
    ir.store(variable, stored);
    variable
}

fn read(mut ir: Builder, variable: Value, like: Value) -> Value {
    match ir.ty(like) {
        Type::Bool => {
            let word = ir.load(Type::I32, variable);
            ir.compare_imm(Predicate::Ne, word, 0)
        }
        ty => ir.load(ty, variable),
    }
}
