//! Finds the loads, and the stores, that can be one vector access.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Aliases, Cfg};
use crate::{Block, Kernel, Op, Space, Type, Value};

const WIDEST_BYTES: i64 = 16;
/// Bounds the time that a block with very many accesses takes.
const MAX_OPEN_RUNS: usize = 128;
const MAX_DETOUR_BLOCKS: usize = 16;

/// Accesses in the order of their addresses.
pub type Members = SmallVec<[Value; 4]>;

/// For each access that is part of a vector: the vector, if it is made at this one, or else nothing.
pub type Vectors = FxHashMap<Value, Members>;

struct Access {
    inst: Value,
    position: usize,
    offset: i64,
    align: i64,
}

/// Accesses of one size at constant distances from a pointer, which nothing between them disturbs.
struct Run {
    root: Value,
    bytes: i64,
    stores: bool,
    accesses: Vec<Access>,
}

pub fn find_vectors(kernel: &Kernel, cfg: &Cfg, aliases: &Aliases) -> Vectors {
    let (mut vectors, mut seen) = (Vectors::default(), FxHashSet::default());
    for &first in cfg.order() {
        let chain = std::iter::successors(Some(first), |&block| after_detour(kernel, cfg, block));
        let insts = chain.take_while(|&block| seen.insert(block)).flat_map(|block| &kernel[block].insts);
        find_among(kernel, aliases, insts.copied(), &mut vectors);
    }
    vectors
}

/// The block that runs once each time that this one has, with at most arithmetic between them. A function of `Math`
/// takes such a detour for its rare arguments.
fn after_detour(kernel: &Kernel, cfg: &Cfg, block: Block) -> Option<Block> {
    let &[then, otherwise] = cfg.successors(block) else { return None };
    [(then, otherwise), (otherwise, then)].into_iter().find_map(|(first, join)| {
        let (mut detour, mut pending) = (Vec::new(), vec![first]);
        while let Some(next) = pending.pop() {
            if next == join || detour.contains(&next) {
                continue;
            }
            let is_arithmetic = kernel[next].insts.iter().all(|&inst| only_computes(kernel, inst));
            if !is_arithmetic || next == block || cfg.successors(next).is_empty() || detour.len() == MAX_DETOUR_BLOCKS {
                return None;
            }
            detour.push(next);
            pending.extend(cfg.successors(next));
        }
        let mut ways_in = detour.iter().chain([&join]).flat_map(|&inner| cfg.predecessors(inner));
        ways_in.all(|from| *from == block || detour.contains(from)).then_some(join)
    })
}

fn only_computes(kernel: &Kernel, inst: Value) -> bool {
    match kernel[inst].op {
        Op::Load { pointer, .. } => kernel.ty(pointer) == Type::Ptr(Space::Constant),
        ref op => op.is_pure(),
    }
}

/// Each of the instructions runs if the first does.
fn find_among(kernel: &Kernel, aliases: &Aliases, insts: impl Iterator<Item = Value>, vectors: &mut Vectors) {
    let mut open = Vec::<Run>::new();
    for (position, inst) in insts.enumerate() {
        let op = &kernel[inst].op;
        let (pointer, ty, align) = match *op {
            Op::Load { pointer, align, volatile: false } => (pointer, kernel.ty(inst), align),
            Op::Store { pointer, value, align, volatile: false } => (pointer, kernel.ty(value), align),
            _ => {
                open.extract_if(.., |_| op.has_effect()).for_each(|run| run.split(vectors));
                continue;
            }
        };
        let ((root, offset), bytes, stores) = (kernel.split_offset(pointer), ty.bytes().into(), op.has_effect());
        let is_own = |run: &Run| (run.root, run.bytes, run.stores) == (root, bytes, stores);
        // Loads move up to the first of their vector, and stores down to the last.
        let is_disturbed = |run: &mut Run| match run.stores {
            true if run.root == root => {
                let meets = |other: &Access| other.offset.abs_diff(offset) < bytes.max(run.bytes) as u64;
                run.accesses.iter().any(meets)
            }
            _ => (run.stores || stores) && aliases.may_alias(kernel, run.root, root),
        };
        open.extract_if(.., is_disturbed).for_each(|run| run.split(vectors));
        let access = Access { inst, position, offset, align: align.into() };
        match open.iter_mut().find(|run| is_own(run)) {
            Some(run) => run.accesses.push(access),
            None => open.push(Run { root, bytes, stores, accesses: vec![access] }),
        }
        if open.len() > MAX_OPEN_RUNS {
            open.remove(0).split(vectors);
        }
    }
    open.into_iter().for_each(|run| run.split(vectors));
}

impl Run {
    fn split(mut self, vectors: &mut Vectors) {
        self.accesses.sort_by_key(|access| access.offset);
        let Some(best) = self.accesses.iter().max_by_key(|access| access.align) else { return };
        let mut rest = &self.accesses[..];
        while let Some(first) = rest.first() {
            let fits = |&count: &usize| {
                let size = self.bytes * count as i64;
                let adjacent = |pair: &[Access]| pair[1].offset.wrapping_sub(pair[0].offset) == self.bytes;
                size <= best.align.min(WIDEST_BYTES)
                    && first.offset.wrapping_sub(best.offset) % size == 0
                    && rest.get(..count).is_some_and(|members| members.windows(2).all(adjacent))
            };
            let members;
            (members, rest) = rest.split_at([4, 2].into_iter().find(fits).unwrap_or(1));
            let positions = members.iter().map(|access| access.position);
            let home = if self.stores { positions.max() } else { positions.min() };
            for access in members.iter().filter(|_| members.len() > 1) {
                let made_here = members.iter().filter(|_| Some(access.position) == home);
                vectors.insert(access.inst, made_here.map(|member| member.inst).collect());
            }
        }
    }
}
