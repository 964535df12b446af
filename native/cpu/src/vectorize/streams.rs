//! Loops in which each work-item walks along a row of its own.
//!
//! Turn by turn that would be a gather or a scatter. Instead a square tile holds a vector's length of each lane's row,
//! transposed, so that a turn takes one vector of it. A load may read ahead of what its work-item needs, but never
//! into another page. A store needs to know how many turns are left.

use zonda_ir::BinaryOp::{self, *};
use zonda_ir::analysis::{Analyses, Counted, Steps};
use zonda_ir::{Block, Conversion, Kernel, Op, Predicate, Space, Type, Value};

use super::shapes::Shapes;
use super::{Emitter, lane_type};
use crate::lir::{Access, Builder, Ty, Var};

/// No system has smaller pages.
const PAGE_BYTES: i64 = 4096;
const PREFETCH_BYTES: i32 = 128;
const SHORT_ROW_BYTES: i64 = 512;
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
    let (analyses, mut found) = (Analyses::new(kernel), Vec::new());
    let (dominators, loops) = (analyses.dominators(), analyses.loops());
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
            let steps = steps.get_or_insert_with(|| Steps::of_turns(&analyses, index));
            if steps.of(pointer) != Some(ty.bytes().into()) {
                continue;
            }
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
                ref op => op.pointer().is_none_or(|at| !analyses.aliases().may_alias(kernel, pointer, at)),
            };
            let count = count(&analyses, index).filter(|_| stores && block != cycle.header);
            if insts().enumerate().all(harmless) && count.is_some() == stores {
                found.push((inst, Stream { header: cycle.header, count }));
            }
        }
    }
    found
}

/// For a loop that is left only at its header, when a counter that goes up by one reaches an end: those two.
fn count(analyses: &Analyses, index: usize) -> Option<(Value, Value)> {
    let (loops, Counted { counter, predicate, end, .. }) = (analyses.loops(), analyses.inductions()[index].counted?);
    let stays = |block: &Block| analyses.cfg.successors(*block).iter().all(|&next| loops.contains(index, next));
    let counts = predicate != Predicate::SLe && analyses.kernel.as_const(counter.step) == Some(1);
    (counts && loops.all[index].blocks[1..].iter().all(stays)).then_some((counter.param, end))
}

impl Emitter<'_> {
    pub(super) fn new_tile(&mut self, inst: Value) -> Tile {
        let element = self.kernel.held(inst);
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

    /// How far beyond each lane's address to ask for memory: along a long row, or past short ones to a later vector's.
    fn bytes_ahead(&mut self, tile: Tile, addresses: Var) -> Var {
        self.b.save(self.frame, tile.addresses, addresses);
        let [first, second] = [0, 8].map(|at| self.b.restore(self.frame, tile.addresses + at, Ty::scalar(Type::I64)));
        let (row, along) = (self.b.binary(Sub, second, first), self.b.int(Type::I64, PREFETCH_BYTES.into()));
        let is_short = self.b.compare_imm(Predicate::ULe, row, SHORT_ROW_BYTES);
        let later = self.b.binary_imm(Mul, row, 2 * i64::from(self.b.width()));
        self.b.select(is_short, later, along)
    }

    /// Fills the tile with no loop, if every lane runs and no row reaches into another page. Else it goes to `otherwise`.
    /// The addresses must have been saved.
    fn copy_whole_rows(&mut self, tile: Tile, (addresses, ahead): (Var, Var), ty: Type, otherwise: Block) {
        let (lane, width) = (lane_type(ty), self.b.width());
        let low = self.b.convert(Conversion::Trunc, addresses, Type::I32);
        let within = self.b.binary_imm(And, low, PAGE_BYTES - 1);
        let fits = self.b.compare_imm(Predicate::SLt, within, PAGE_BYTES + 1 - i64::from(width * ty.bytes()));
        let ready = self.b.binary(And, fits, self.mask);
        let all = self.b.all(ready);
        self.b.leave_if(all, false, otherwise);
        let (rows, row_bytes) = (self.tile_at(tile, lane, None), self.row_bytes(lane) as i32);
        for number in 0..width {
            let address = self.b.restore(self.frame, tile.addresses + 8 * number, Ty::scalar(Type::I64));
            let source = Access::at(address, 0, ty.bytes());
            let row = self.b.load(source, Ty::vector(lane));
            self.b.prefetch(Access { index: Some(ahead), ..source }, 0);
            self.b.store(Access { offset: rows.offset + number as i32 * row_bytes, ..rows }, row);
        }
    }

    /// From the running lanes' elements on.
    pub(super) fn fill_tile(&mut self, tile: Tile, pointer: Value, ty: Type) {
        let (lane, bytes, width) = (lane_type(ty), i64::from(ty.bytes()), i64::from(self.b.width()));
        let (row_bytes, rows) = (self.row_bytes(lane), self.tile_at(tile, lane, None));
        let (addresses, whole) = (self.addresses(pointer), self.b.int(Type::I64, width));
        let (valid, ahead) = (self.b.var_from(whole), self.bytes_ahead(tile, addresses));
        let (careful, filled) = (self.b.add_next(), self.b.add_next());
        self.copy_whole_rows(tile, (addresses, ahead), ty, careful);
        self.b.jump(filled);
        self.b.block = careful;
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
            b.prefetch(Access { index: Some(ahead), ..source }, 0);
            let index = Some(b.binary_imm(Mul, number, row_bytes));
            b.store(Access { index, ..rows }, row);
            b.nothing()
        });
        self.b.enter(filled);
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
            let target = Access::at(address, 0, ty.bytes());
            b.prefetch(target, PREFETCH_BYTES);
            b.store(Access { mask, ..target }, row);
            b.nothing()
        });
        self.b.enter(done);
    }
}
