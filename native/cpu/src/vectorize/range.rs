//! The loops over a box, and barriers.
//!
//! A kernel with barriers runs in phases. In each, every vector of the group runs on to its next barrier and saves
//! what it still needs in its frame.

use rustc_hash::FxHashMap;
use zonda_ir::{BinaryOp, Block, Conversion, Predicate, Type};

use super::{Emitter, Variant, columns, streams};
use crate::abi::{ALIGN, field, status};
use crate::lir::{Exit, Ty, Var, live_in};

/// The most instructions of a kernel that gets a hasty body too.
const MAX_DOUBLED: usize = 600;

/// The phase after the last.
const RETURNED: i64 = -1;

/// Likewise, from a barrier that only a return follows.
const MET_LAST: i64 = -3;

/// The next phase, until the group's first vector has reached it.
const UNKNOWN: i64 = -2;

impl Emitter<'_> {
    pub(super) fn function(&mut self, has_barriers: bool, variant: Variant) {
        self.failures = [status::CANCELLED, status::DIVERGENT_BARRIER].map(|status| {
            let block = self.b.add_block(true);
            self.b.function[block].exit = Exit::Return(status);
            block
        });
        self.finished = self.b.add_block(false);
        if has_barriers {
            self.phases(variant);
        } else {
            self.rewind_frame();
            if variant.tall && variant.width <= streams::MAX_WIDTH {
                columns::find(self.kernel, self.shapes).into_iter().for_each(|inst| self.add_column(inst));
            }
            self.each_vector(variant, |this, is_full| {
                if !variant.single && this.is_worth_two_bodies() {
                    let (careful, lanes) = (this.b.add_next(), this.b.function.bits(Ty::MASK, 1));
                    this.b.leave_if(is_full, false, careful);
                    this.b.assign(this.launched, lanes);
                    this.body(Some(careful));
                    this.b.block = careful;
                }
                this.launch_lanes(variant, is_full);
                this.body(None);
                this.b.block = this.finished;
                let rows = this.extent(variant)[1];
                this.finish_row(rows);
            });
        }
        self.b.function[self.b.block].exit = Exit::Return(status::DONE);
        self.frame_bytes = self.frame_bytes.next_multiple_of(ALIGN);
    }

    fn rewind_frame(&mut self) {
        let scratch = self.b.scratch();
        let first = self.b.binary_imm(BinaryOp::Add, scratch, self.layout.frames_offset.into());
        self.b.assign(self.frame, first);
    }

    /// A second body doubles the time to compile.
    fn is_worth_two_bodies(&self) -> bool {
        let hot = self.order.blocks.iter().filter(|&&block| !self.order[block].cold);
        hot.map(|&block| self.kernel[block].insts.len()).sum::<usize>() <= MAX_DOUBLED
            && self.columns.is_empty()
            && streams::find(self.kernel, self.shapes).is_empty()
    }

    fn extent(&mut self, variant: Variant) -> [Var; 3] {
        // Only a group is known to be full.
        let mut extent = match self.kernel.group_size.filter(|_| variant.full) {
            Some(size) => size.map(|count| self.b.int(Type::I32, count.into())),
            None => [0u8, 1, 2].map(|axis| self.b.field(Type::I32, field!(extent[axis]))),
        };
        if variant.flat {
            extent[0] = extent[1..].iter().fold(extent[0], |count, &next| self.b.binary(BinaryOp::Mul, count, next));
        }
        extent
    }

    /// Sets `launched`.
    fn launch_lanes(&mut self, variant: Variant, is_full: Var) {
        let (columns, position) = (self.extent(variant)[0], self.position[0]);
        let lanes = self.b.usually(
            &[is_full],
            |b| b.function.bits(Ty::MASK, 1),
            |b| {
                let left = b.binary(BinaryOp::Sub, columns, position);
                let left = b.convert(Conversion::ZExt, left, Type::I64);
                b.first_lanes(left)
            },
        );
        self.b.assign(self.launched, lanes);
    }

    /// Sets `position` for each vector of the box, and runs what `body` builds, which is told if the vector is full.
    fn each_vector(&mut self, variant: Variant, body: impl FnOnce(&mut Self, Var)) {
        let extent = self.extent(variant);
        let axes = if variant.flat { 1 } else { 3 };
        let mut heads = Vec::new();
        for axis in (0..axes).rev() {
            self.b.clear(self.position[axis]);
            heads.insert(0, self.b.add_next());
            self.b.enter(heads[0]);
        }

        let width = i64::from(self.b.width());
        let last_full = self.b.binary_imm(BinaryOp::Add, extent[0], -width);
        let is_full = if variant.full {
            self.b.int(Type::Bool, 1)
        } else {
            self.b.compare(Predicate::SLe, self.position[0], last_full)
        };
        body(self, is_full);

        for (axis, head) in heads.into_iter().enumerate() {
            let step = if axis == 0 { width } else { 1 };
            if self.b.function.as_bits(extent[axis]) == Some(step as u64) {
                continue;
            }
            let next = self.b.binary_imm(BinaryOp::Add, self.position[axis], step);
            self.b.assign(self.position[axis], next);
            let more = self.b.compare(Predicate::SLt, next, extent[axis]);
            self.b.leave_if(more, true, head);
        }
    }

    fn phases(&mut self, variant: Variant) {
        let [phase, next_phase, reached] = [(); 3].map(|()| self.b.var(Ty::scalar(Type::I32)));
        let set = |this: &mut Self, var: Var, number: i64| {
            let number = this.b.int(Type::I32, number);
            this.b.assign(var, number);
        };
        set(self, phase, 0);
        let head = self.b.add_next();
        self.b.enter(head);
        self.rewind_frame();
        set(self, next_phase, UNKNOWN);
        self.each_vector(variant, |this, is_full| {
            this.launch_lanes(variant, is_full);
            let [switch, first, stopped] = [(); 3].map(|()| this.b.add_next());
            this.met_last = this.b.add_next();
            this.b.jump(switch);
            this.b.block = switch;
            this.b.enter(first);
            let own_variables = Var(this.b.function.var_count() as u32);
            this.body(None);

            let mut entries = vec![first];
            for (number, [stop, resume]) in this.split_at_barriers(own_variables).into_iter().enumerate() {
                entries.push(resume);
                this.b.block = stop;
                set(this, reached, number as i64 + 1);
                this.b.jump(stopped);
            }
            this.b.block = switch;
            this.switch(phase, 0, &entries);
            this.b.block = this.met_last;
            set(this, reached, MET_LAST);
            this.b.jump(stopped);
            this.b.block = this.finished;
            set(this, reached, RETURNED);
            this.b.enter(stopped);

            let is_first = this.b.compare_imm(Predicate::Eq, next_phase, UNKNOWN);
            let expected = this.b.select(is_first, reached, next_phase);
            let agrees = this.b.compare(Predicate::Eq, expected, reached);
            this.b.leave_if(agrees, false, this.failures[1]);
            this.b.assign(next_phase, reached);
            let next = this.b.binary_imm(BinaryOp::Add, this.frame, this.frame_bytes.next_multiple_of(ALIGN).into());
            this.b.assign(this.frame, next);
        });
        self.b.assign(phase, next_phase);
        let is_over = self.b.compare_imm(Predicate::SLt, phase, 0);
        self.b.leave_if(is_over, false, head);
    }

    /// Goes to the entry that `number` names, counting from `first`.
    fn switch(&mut self, number: Var, first: usize, entries: &[Block]) {
        if let [only] = *entries {
            return self.b.jump(only);
        }
        let (lower, upper) = entries.split_at(entries.len() / 2);
        let is_lower = self.b.compare_imm(Predicate::SLt, number, (first + lower.len()) as i64);
        let sides = self.b.branch(is_lower);
        for (side, (first, entries)) in sides.into_iter().zip([(first, lower), (first + lower.len(), upper)]) {
            self.b.block = side;
            self.switch(number, first, entries);
        }
    }

    fn require_everyone(&mut self) {
        let [running, launched] = [self.mask, self.launched].map(|mask| self.b.bits(mask));
        let everyone = self.b.compare(Predicate::Eq, running, launched);
        self.b.leave_if(everyone, false, self.failures[1]);
    }

    /// A barrier that only a return follows. It starts no phase.
    pub(super) fn last_barrier(&mut self) {
        self.require_everyone();
        self.b.jump(self.met_last);
    }

    /// For now the code runs straight on, which shows what is live across the barrier.
    pub(super) fn barrier(&mut self) {
        self.require_everyone();
        let after = self.b.add_next();
        self.barriers.push([self.b.block, after]);
        self.b.enter(after);
        self.b.assign(self.mask, self.launched);
    }

    /// Gives, for each barrier, the open block that has saved the live variables from `first_variable` on, and a
    /// block that restores them and goes on.
    fn split_at_barriers(&mut self, first_variable: Var) -> Vec<[Block; 2]> {
        let live = live_in(&self.b.function, &self.b.function.cfg());
        let mut homes = FxHashMap::default();
        let mut split = Vec::new();
        for [before, after] in std::mem::take(&mut self.barriers) {
            let resume = self.b.add_block(self.b.function[after].cold);
            for &var in live[after.index()].iter().filter(|&&var| var >= first_variable) {
                let ty = self.b.ty(var);
                let home = *homes.entry(var).or_insert_with(|| self.reserve(ty));
                self.b.block = before;
                self.b.save(self.frame, home, var);
                self.b.block = resume;
                let value = self.b.restore(self.frame, home, ty);
                self.b.assign(var, value);
            }
            self.b.block = resume;
            self.b.jump(after);
            split.push([before, resume]);
        }
        split
    }
}
