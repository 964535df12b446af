//! Finds the loads, and the stores, of a block that can be one vector access.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use zonda_ir::analysis::Aliases;
use zonda_ir::{Block, Kernel, Op, Value};

const WIDEST_BYTES: i64 = 16;
/// Bounds the time that a block with very many accesses takes.
const MAX_OPEN_RUNS: usize = 128;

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

pub fn find_vectors(kernel: &Kernel, aliases: &Aliases, block: Block) -> Vectors {
    let (mut vectors, mut open) = (Vectors::default(), Vec::<Run>::new());
    for (position, &inst) in kernel[block].insts.iter().enumerate() {
        let op = &kernel[inst].op;
        let (pointer, ty, align) = match *op {
            Op::Load { pointer, align, volatile: false } => (pointer, kernel.ty(inst), align),
            Op::Store { pointer, value, align, volatile: false } => (pointer, kernel.ty(value), align),
            _ => {
                open.extract_if(.., |_| op.has_effect()).for_each(|run| run.split(&mut vectors));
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
        open.extract_if(.., is_disturbed).for_each(|run| run.split(&mut vectors));
        let access = Access { inst, position, offset, align: align.into() };
        match open.iter_mut().find(|run| is_own(run)) {
            Some(run) => run.accesses.push(access),
            None => open.push(Run { root, bytes, stores, accesses: vec![access] }),
        }
        if open.len() > MAX_OPEN_RUNS {
            open.remove(0).split(&mut vectors);
        }
    }
    open.into_iter().for_each(|run| run.split(&mut vectors));
    vectors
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
