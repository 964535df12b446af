//! Loops in which each work-item walks along a row of its own.
//!
//! Turn by turn that would be a gather or a scatter. Instead a square tile holds a vector's length of each lane's row,
//! transposed, so that a turn takes one vector of it. A load may read ahead of what its work-item needs, but never
//! into another page. A store needs to know how many turns are left.

use rustc_hash::FxHashMap;
use zonda_ir::BinaryOp::{self, *};
use zonda_ir::analysis::{Aliases, Cfg, Dominators, Loop, Loops};
use zonda_ir::{Block, Conversion, Kernel, Op, Predicate, Space, Terminator, Type, Value};

use super::shapes::Shapes;
use super::{Emitter, lane_type};
use crate::lir::{Access, Builder, Ty, Var};

/// No system has smaller pages.
const PAGE_BYTES: i64 = 4096;
const PREFETCH_BYTES: i32 = 128;
/// More tiles than this would not stay in the first-level cache, and each needs much code.
pub(super) const MAX_STREAMS: usize = 12;
pub(super) const MAX_WIDTH: u32 = 32;

#[derive(Clone, Copy)]
pub(super) struct Stream {
    pub header: Block,
    /// For a store: the loop's counter, and the value at which it ends.
    count: Option<(Value, Value)>,
}

#[derive(Clone, Copy)]
pub(super) struct Tile {
    /// Offsets in the frame: of the tile, and for a store of each row's address and `I32` length.
    rows: u32,
    pub addresses: u32,
    pub lengths: u32,
    /// In bytes from the start of the tile: this turn's vector, and the end of those that are valid.
    pub next: Var,
    pub end: Var,
}

/// The pointer, the type and whether it stores, for a plain access that would be a gather or a scatter.
pub(super) fn scattered_access(kernel: &Kernel, shapes: &Shapes, inst: Value) -> Option<(Value, Type, bool)> {
    let (pointer, align, ty, stores) = match kernel[inst].op {
        Op::Load { pointer, align, volatile: false } => (pointer, align, kernel.ty(inst), false),
        Op::Store { pointer, value, align, volatile: false } => (pointer, align, kernel.ty(value), true),
        _ => return None,
    };
    let is_global = matches!(kernel.ty(pointer).space(), Some(Space::Global | Space::Constant));
    let scattered = !shapes.is_level(pointer) && shapes.element_step(pointer, ty.bytes()).is_none();
    (is_global && scattered && align >= ty.bytes()).then_some((pointer, ty, stores))
}

/// The loads and stores that are streams.
pub(super) fn find(kernel: &Kernel, shapes: &Shapes) -> Vec<(Value, Stream)> {
    let cfg = Cfg::new(kernel);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let (mut found, mut aliases) = (Vec::new(), None);
    for (index, cycle) in loops.all.iter().enumerate() {
        let insts =
            || cycle.blocks.iter().flat_map(|&block| kernel[block].insts.iter().map(move |&inst| (block, inst)));
        let mut steps = None;
        for (place, (block, inst)) in insts().enumerate() {
            let Some((pointer, ty, stores)) = scattered_access(kernel, shapes, inst) else { continue };
            let every_turn = loops.innermost(block) == Some(index) && dominators.dominates(block, cycle.latches[0]);
            if !every_turn || found.len() == MAX_STREAMS {
                continue;
            }
            let steps = steps.get_or_insert_with(|| Steps::new(kernel, cycle));
            if steps.of(pointer) != Some(ty.bytes().into()) {
                continue;
            }
            let aliases = aliases.get_or_insert_with(|| Aliases::new(kernel, &cfg));
            // An element may be read and then written in one turn, since no later turn comes back to it.
            let harmless = |(other_place, (_, other)): (usize, (Block, Value))| match kernel[other].op {
                _ if other == inst => true,
                Op::Fence(_) | Op::Barrier(_) => false,
                Op::Load { volatile: false, .. } if !stores => true,
                Op::Load { pointer: at, volatile: false, .. } if at == pointer && kernel.ty(other) == ty => {
                    other_place < place
                }
                Op::Store { pointer: at, value, .. } if at == pointer && kernel.ty(value) == ty => {
                    !stores && place < other_place
                }
                ref op => op.pointer().is_none_or(|at| !aliases.may_alias(kernel, pointer, at)),
            };
            let count = steps.count(&cfg, &loops, index).filter(|_| stores && block != cycle.header);
            if insts().enumerate().all(harmless) && count.is_some() == stores {
                found.push((inst, Stream { header: cycle.header, count }));
            }
        }
    }
    found
}

/// How much the values of a loop grow from one turn to the next.
pub(super) struct Steps<'k> {
    kernel: &'k Kernel,
    /// Values from outside the loop are not here.
    inside: FxHashMap<Value, Option<i64>>,
}

impl<'k> Steps<'k> {
    fn new(kernel: &'k Kernel, cycle: &Loop) -> Steps<'k> {
        let values = || cycle.blocks.iter().flat_map(|&block| kernel[block].params.iter().chain(&kernel[block].insts));
        let mut steps = Steps { kernel, inside: values().map(|&value| (value, None)).collect() };
        // The latch only passes on what its predecessors give it.
        let edges = cycle.blocks.iter().flat_map(|&block| kernel[block].terminator.edges());
        let into_latch: Vec<_> = edges.filter(|edge| edge.target == cycle.latches[0]).collect();
        for (position, &param) in kernel[cycle.header].params.iter().enumerate() {
            let growth = |next: Value| match kernel[next].op {
                Op::Binary(Add, from, by) if from == param => steps.constant(by),
                Op::Offset { base, index, stride } if base == param => {
                    steps.constant(index)?.checked_mul(stride.into())
                }
                _ => None,
            };
            let mut all = into_latch.iter().map(|edge| growth(edge.args[position]));
            let step = all.next().flatten().filter(|&first| all.all(|other| other == Some(first)));
            steps.inside.insert(param, step);
        }
        for &value in values().filter(|&&value| kernel[value].op != Op::Param) {
            steps.inside.insert(value, steps.infer(value));
        }
        steps
    }

    /// From one row of the box to the next.
    pub fn down_rows(kernel: &'k Kernel, cfg: &Cfg) -> Steps<'k> {
        let rows = kernel.used_leaves(cfg).into_iter().filter(|&leaf| matches!(kernel[leaf].op, Op::Builtin(_, 1)));
        let mut steps = Steps { kernel, inside: rows.map(|leaf| (leaf, Some(1))).collect() };
        for &value in cfg.order().iter().flat_map(|&block| kernel[block].params.iter().chain(&kernel[block].insts)) {
            steps.inside.insert(value, steps.infer(value));
        }
        steps
    }

    fn constant(&self, value: Value) -> Option<i64> {
        self.kernel.as_const(value).map(|bits| self.kernel.ty(value).signed(bits))
    }

    pub fn of(&self, value: Value) -> Option<i64> {
        self.inside.get(&value).copied().unwrap_or(Some(0))
    }

    /// As between lanes, a rising 32-bit index is taken not to wrap.
    fn infer(&self, value: Value) -> Option<i64> {
        let op = &self.kernel[value].op;
        let rising = |index: Value| self.of(index).filter(|step| (0..=8).contains(step));
        match *op {
            _ if op.is_pure() && op.operands().iter().all(|&operand| self.of(operand) == Some(0)) => Some(0),
            _ if self.kernel.ty(value).bits() < 32 => None,
            Op::Binary(Add, a, b) => self.of(a)?.checked_add(self.of(b)?),
            Op::Binary(Sub, a, b) => self.of(a)?.checked_sub(self.of(b)?),
            Op::Binary(Mul, a, b) => self.of(a)?.checked_mul(self.constant(b)?),
            Op::Offset { base, index, stride } => self.of(base)?.checked_add(rising(index)? * i64::from(stride)),
            _ => None,
        }
    }

    /// For a loop that is left only at its header, when a counter reaches an end: those two.
    fn count(&self, cfg: &Cfg, loops: &Loops, index: usize) -> Option<(Value, Value)> {
        let cycle = &loops.all[index];
        let stays = |block: &Block| cfg.successors(*block).iter().all(|&next| loops.contains(index, next));
        let Terminator::Branch(condition, edges) = &self.kernel[cycle.header].terminator else { return None };
        let Op::Compare(predicate, a, b) = self.kernel[*condition].op else { return None };
        let goes_on = loops.contains(index, edges[0].target);
        let (predicate, counter, end) = if goes_on { (predicate, a, b) } else { super::negate(predicate, a, b)? };
        let counts = matches!(predicate, Predicate::SLt | Predicate::ULt) && self.kernel.ty(counter).is_int();
        let steady = self.of(counter) == Some(1) && self.of(end) == Some(0);
        (counts && steady && !stays(&cycle.header) && cycle.blocks[1..].iter().all(stays)).then_some((counter, end))
    }
}

impl Emitter<'_> {
    pub(super) fn new_tile(&mut self, inst: Value) -> Tile {
        let element = if let Op::Store { value, .. } = self.kernel[inst].op { value } else { inst };
        let row = Ty::vector(lane_type(self.kernel.ty(element)));
        let rows = self.reserve(row);
        self.frame_bytes += (self.b.width() - 1) * self.b.saved_bytes(row);
        let [addresses, lengths] = [(); 2].map(|()| self.reserve(Ty::vector(Type::I64)));
        let [next, end] = [(); 2].map(|()| self.b.var(Ty::scalar(Type::I64)));
        Tile { rows, addresses, lengths, next, end }
    }

    pub(super) fn row_bytes(&self, lane: Type) -> i64 {
        self.b.saved_bytes(Ty::vector(lane)).into()
    }

    pub(super) fn tile_at(&self, tile: Tile, lane: Type, bytes: Option<Var>) -> Access {
        Access { index: bytes, ..Access::at(self.frame, tile.rows, lane.bytes()) }
    }

    pub(super) fn advance(&mut self, tile: Tile, lane: Type) {
        let next = self.b.binary_imm(Add, tile.next, self.row_bytes(lane));
        self.b.assign(tile.next, next);
    }

    /// Runs what `then` builds where the tile is used up, or else goes straight on.
    fn when_used_up(&mut self, tile: Tile, then: impl FnOnce(&mut Self)) {
        let (used_up, join) = (self.b.compare(Predicate::Eq, tile.next, tile.end), self.b.add_next());
        self.b.leave_if(used_up, false, join);
        then(self);
        self.b.enter(join);
    }

    /// From the running lanes' elements on.
    pub(super) fn fill_tile(&mut self, tile: Tile, pointer: Value, ty: Type) {
        let (lane, bytes, width) = (lane_type(ty), i64::from(ty.bytes()), i64::from(self.b.width()));
        let (row_bytes, rows) = (self.row_bytes(lane), self.tile_at(tile, lane, None));
        let (addresses, whole) = (self.addresses(pointer), self.b.int(Type::I64, width));
        let valid = self.b.var_from(whole);
        self.b.each_lane(Some(self.mask), [addresses], |b, [address], number| {
            let (source, within) = (Access::at(address, 0, ty.bytes()), b.binary_imm(And, address, PAGE_BYTES - 1));
            let fits = b.compare_imm(Predicate::ULe, within, PAGE_BYTES - width * bytes);
            let row = b.usually(
                &[fits],
                |b| b.load(source, Ty::vector(lane)),
                |b| {
                    let page = b.int(Type::I64, PAGE_BYTES + bytes - 1);
                    let room = b.binary(Sub, page, within);
                    let count = b.binary_imm(LShr, room, bytes.ilog2().into());
                    let (fewest, mask) = (b.binary(UMin, valid, count), Some(b.first_lanes(count)));
                    b.assign(valid, fewest);
                    b.load(Access { mask, ..source }, Ty::vector(lane))
                },
            );
            b.prefetch(source, PREFETCH_BYTES);
            let index = Some(b.binary_imm(Mul, number, row_bytes));
            b.store(Access { index, ..rows }, row);
            b.nothing()
        });
        self.b.transpose(rows, lane);
        let end = self.b.binary_imm(Mul, valid, row_bytes);
        self.b.assign(tile.end, end);
        self.b.clear(tile.next);
    }

    pub(super) fn load_from_tile(&mut self, tile: Tile, pointer: Value, ty: Type) -> Var {
        let lane = lane_type(ty);
        self.when_used_up(tile, |this| this.fill_tile(tile, pointer, ty));
        let value = self.b.load(self.tile_at(tile, lane, Some(tile.next)), Ty::vector(lane));
        self.advance(tile, lane);
        value
    }

    pub(super) fn store_to_tile(&mut self, stream: Stream, tile: Tile, pointer: Value, value: Value) {
        let (ty, width) = (self.kernel.ty(value), i64::from(self.b.width()));
        let (lane, (counter, end)) = (lane_type(ty), stream.count.expect("a store's loop is counted"));
        let row_bytes = self.row_bytes(lane);
        self.when_used_up(tile, |this| {
            let [counter, end] = [counter, end].map(|value| this.operand(value));
            let (left, none) = (this.b.binary(Sub, end, counter), this.b.int(Type::I32, 0));
            let left = this.b.binary_imm(UMin, left, width);
            let left = this.b.convert(Conversion::Trunc, left, Type::I32);
            let (addresses, lengths) = (this.addresses(pointer), this.b.select(this.mask, left, none));
            this.b.save(this.frame, tile.addresses, addresses);
            this.b.save(this.frame, tile.lengths, lengths);
            let longest = this.b.var_from(none);
            this.b.each_lane(Some(this.mask), [left], |b, [left], _| {
                let longer = b.binary(BinaryOp::UMax, longest, left);
                b.assign(longest, longer);
                b.nothing()
            });
            let longest = this.b.convert(Conversion::ZExt, longest, Type::I64);
            let end = this.b.binary_imm(Mul, longest, row_bytes);
            this.b.assign(tile.end, end);
            this.b.clear(tile.next);
        });
        let value = self.vector(value);
        self.b.store(self.tile_at(tile, lane, Some(tile.next)), value);
        self.advance(tile, lane);
        self.when_used_up(tile, |this| this.empty_tile(tile, ty, Builder::first_lanes));
    }

    /// Stores of each row the elements that `mask_of` its length names.
    pub(super) fn empty_tile(&mut self, tile: Tile, ty: Type, mask_of: fn(&mut Builder, Var) -> Var) {
        let (lane, frame, done) = (lane_type(ty), self.frame, self.b.add_next());
        let (row_bytes, rows) = (self.row_bytes(lane), self.tile_at(tile, lane, None));
        let lengths = self.b.restore(frame, tile.lengths, Ty::vector(Type::I32));
        let filled = self.b.compare_imm(Predicate::Ne, lengths, 0);
        let any = self.b.any(filled);
        self.b.leave_if(any, false, done);
        self.b.transpose(rows, lane);
        self.b.each_lane(Some(filled), [], |b, [], number| {
            let [address, length] = [(tile.addresses, Type::I64), (tile.lengths, Type::I32)].map(|(offset, lane)| {
                let first = Access::at(frame, offset, lane.bytes());
                b.load(Access { index: Some(number), scale: first.bytes, ..first }, Ty::scalar(lane))
            });
            let length = b.convert(Conversion::ZExt, length, Type::I64);
            let (index, mask) = (Some(b.binary_imm(Mul, number, row_bytes)), Some(mask_of(b, length)));
            let row = b.load(Access { index, ..rows }, Ty::vector(lane));
            b.store(Access { mask, ..Access::at(address, 0, ty.bytes()) }, row);
            b.nothing()
        });
        self.b.enter(done);
    }
}
