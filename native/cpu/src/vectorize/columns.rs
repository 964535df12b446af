//! Accesses that are consecutive down the rows of a tall box, as in a transposition.
//!
//! Such a box has one vector in each row, so its rows are like the turns of a loop, and go through the tiles of
//! [streams](super::streams). Unlike in a loop, any lane may skip any turn.

use zonda_ir::BinaryOp::*;
use zonda_ir::analysis::{Analyses, Steps};
use zonda_ir::{Conversion, Kernel, Op, Predicate, Type, Value};

use super::shapes::Shapes;
use super::streams::{MAX_STREAMS, Tile, scattered_access};
use super::{Emitter, lane_type};
use crate::lir::{Access, Ty, Var};

/// A load or store with its tile, whose `lengths` hold a bit for each row that a lane has stored.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub inst: Value,
    tile: Tile,
    /// For a load: the lanes whose rows are in the tile.
    filled: Var,
}

pub(super) fn find(kernel: &Kernel, shapes: &Shapes) -> Vec<Value> {
    let analyses = Analyses::new(kernel);
    let (loops, aliases, insts) = (analyses.loops(), analyses.aliases(), || analyses.instructions());
    let steps = Steps::of_runs(&analyses, |leaf| matches!(leaf, Op::Builtin(_, 1)).into());
    let is_column = |&(block, inst): &(_, Value)| {
        let Some((pointer, ty, stores)) = scattered_access(kernel, shapes, inst) else { return false };
        let harmless = |(_, other): (_, Value)| match kernel[other].op {
            _ if other == inst => true,
            Op::Fence(_) => false,
            Op::Load { volatile: false, .. } if !stores => true,
            ref op => op.pointer().is_none_or(|at| !aliases.may_alias(kernel, pointer, at)),
        };
        loops.innermost(block).is_none() && steps.of(pointer) == Some(ty.bytes().into()) && insts().all(harmless)
    };
    insts().filter(is_column).map(|(_, inst)| inst).take(MAX_STREAMS).collect()
}

impl Emitter<'_> {
    /// At the start of the box.
    pub(super) fn add_column(&mut self, inst: Value) {
        let column = Column { inst, tile: self.new_tile(inst), filled: self.b.var(Ty::MASK) };
        [column.tile.next, column.tile.end, column.filled].into_iter().for_each(|var| self.b.clear(var));
        self.forget_rows(column.tile);
        self.columns.push(column);
    }

    fn forget_rows(&mut self, tile: Tile) {
        let none = self.b.function.bits(Ty::vector(Type::I32), 0);
        self.b.save(self.frame, tile.lengths, none);
    }

    pub(super) fn load_from_column(&mut self, Column { tile, filled, .. }: Column, pointer: Value, ty: Type) -> Var {
        let (refill, join, others) = (self.b.add_next(), self.b.add_next(), self.b.not(filled));
        let newcomers = self.b.binary(And, self.mask, others);
        for stale in [self.b.compare(Predicate::SLe, tile.end, tile.next), self.b.any(newcomers)] {
            self.b.leave_if(stale, true, refill);
        }
        self.b.jump(join);
        self.b.block = refill;
        self.fill_tile(tile, pointer, ty);
        self.b.assign(filled, self.mask);
        self.b.enter(join);
        self.b.load(self.tile_at(tile, lane_type(ty), Some(tile.next)), Ty::vector(lane_type(ty)))
    }

    /// This row's place in a store's tile.
    fn row_in_tile(&mut self) -> Var {
        self.b.binary_imm(And, self.position[1], i64::from(self.b.width()) - 1)
    }

    pub(super) fn store_to_column(&mut self, Column { tile, .. }: Column, pointer: Value, value: Value) {
        let (ty, row, one) = (self.kernel.ty(value), self.row_in_tile(), self.b.int(Type::I32, 1));
        let (lane, long_row) = (lane_type(ty), self.b.convert(Conversion::ZExt, row, Type::I64));
        let (addresses, skipped) = (self.addresses(pointer), self.b.binary_imm(Mul, long_row, ty.bytes().into()));
        let (rows, bit) =
            (self.b.restore(self.frame, tile.lengths, Ty::vector(Type::I32)), self.b.binary(Shl, one, row));
        let place = self.b.binary_imm(Mul, long_row, self.row_bytes(lane));
        let updates = [
            (Access::at(self.frame, tile.addresses, 8), self.b.binary(Sub, addresses, skipped)),
            (Access::at(self.frame, tile.lengths, 4), self.b.binary(Or, rows, bit)),
            (self.tile_at(tile, lane, Some(place)), self.vector(value)),
        ];
        for (access, new) in updates {
            let old = self.b.load(access, self.b.ty(new));
            let merged = self.b.select(self.mask, new, old);
            self.b.store(access, merged);
        }
    }

    /// At the end of each row of the box, of which there are `rows`.
    pub(super) fn finish_row(&mut self, rows: Var) {
        for Column { inst, tile, .. } in self.columns.clone() {
            let Op::Store { value, .. } = self.kernel[inst].op else {
                self.advance(tile, lane_type(self.kernel.ty(inst)));
                continue;
            };
            let (row, last, join) = (self.row_in_tile(), self.b.binary_imm(Add, rows, -1), self.b.add_next());
            let is_full = self.b.compare_imm(Predicate::Eq, row, i64::from(self.b.width()) - 1);
            let is_last = self.b.compare(Predicate::Eq, self.position[1], last);
            let is_due = self.b.binary(Or, is_full, is_last);
            self.b.leave_if(is_due, false, join);
            self.empty_tile(tile, self.kernel.ty(value), |b, bits| b.mask(bits));
            self.forget_rows(tile);
            self.b.enter(join);
        }
    }
}
