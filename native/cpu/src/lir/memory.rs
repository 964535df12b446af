//! Loads, stores and atomics, lane by lane where the generator has no instruction for them.

use zonda_ir::{AtomicOp, BinaryOp, Conversion, Predicate, Type, UnaryOp};

use super::{Access, Builder, Op, Ty, Var};
use crate::abi::{SLOT_BYTES, SLOTS_OFFSET};
use crate::isa::Generator;

impl Builder {
    /// One of the four places in scratch memory that hold a vector while its lanes are worked on.
    pub fn slot(&mut self, number: usize, lane: Type) -> Access {
        let bytes = lane.bytes();
        Access { scale: bytes as u8, ..Access::at(self.scratch(), SLOTS_OFFSET + number as u32 * SLOT_BYTES, bytes) }
    }

    /// Loops over the lanes of `mask`, which is not empty, or over all. `body` gets that lane of each input and the
    /// lane's number; what it gives makes up the result.
    pub fn each_lane<const N: usize>(
        &mut self,
        mask: Option<Var>,
        inputs: [Var; N],
        body: impl FnOnce(&mut Builder, [Var; N], Var) -> Var,
    ) -> Var {
        let slots: [Access; N] = std::array::from_fn(|number| self.slot(number + 1, self.ty(inputs[number]).lane));
        for (input, slot) in inputs.into_iter().zip(slots) {
            if self.ty(input).vector {
                self.effect(Op::Store(slot, input));
            }
        }
        let first = match mask {
            Some(mask) => self.bits(mask),
            None => self.int(Type::I64, self.function.all_lanes() as i64),
        };
        let left = self.var_from(first);
        let head = self.add_next();
        self.enter(head);
        let lane = self.unary(UnaryOp::Ctz, left);
        let operands = std::array::from_fn(|number| match self.ty(inputs[number]) {
            Ty { vector: false, .. } => inputs[number],
            ty => self.emit(Op::Load(Access { index: Some(lane), ..slots[number] }), Ty::scalar(ty.lane)),
        });
        let value = body(self, operands, lane);
        let gives = self.ty(value).lane;
        let results = self.slot(0, gives);
        if gives != Type::Void {
            self.effect(Op::Store(Access { index: Some(lane), ..results }, value));
        }
        let below = self.binary_imm(BinaryOp::Add, left, -1);
        let rest = self.binary(BinaryOp::And, left, below);
        self.assign(left, rest);
        let more = self.compare_imm(Predicate::Ne, rest, 0);
        self.leave_if(more, true, head);
        if gives == Type::Void { value } else { self.emit(Op::Load(results), Ty::vector(gives)) }
    }

    pub fn load(&mut self, access: Access, ty: Ty) -> Var {
        self.access(access, ty, None)
    }

    pub fn store(&mut self, access: Access, value: Var) {
        self.access(access, self.ty(value), Some(value));
    }

    /// Asks for the memory that a vector at `access` would take, if it lay `ahead` bytes further on.
    pub fn prefetch(&mut self, access: Access, ahead: i32) {
        const LINE_BYTES: usize = 64;
        if self.generator != Generator::Cranelift {
            for line in (0..i32::from(access.bytes) * self.width() as i32).step_by(LINE_BYTES) {
                self.effect(Op::Prefetch(Access { offset: access.offset + ahead + line, mask: None, ..access }));
            }
        }
    }

    fn access(&mut self, access: Access, ty: Ty, stored: Option<Var>) -> Var {
        let whole = |builder: &mut Builder, access: Access, ty: Ty, stored: Option<Var>| match stored {
            Some(value) => {
                builder.effect(Op::Store(access, value));
                builder.nothing()
            }
            None => builder.emit(Op::Load(access), ty),
        };
        if !ty.vector {
            return whole(self, Access { mask: None, ..access }, ty, stored);
        }
        let lane_index = access.index.filter(|&index| self.ty(index).vector);
        let by_lane = |builder: &mut Builder| {
            let nothing = builder.nothing();
            let inputs = [lane_index.unwrap_or(nothing), stored.unwrap_or(nothing)];
            let start = match lane_index {
                Some(_) => access,
                None => {
                    let base = builder.address(Access { offset: 0, ..access });
                    Access { base, scale: access.bytes, ..access }
                }
            };
            builder.each_lane(access.mask, inputs, |builder, [index, value], lane| {
                let index =
                    if lane_index.is_some() { builder.convert(Conversion::SExt, index, Type::I64) } else { lane };
                let one = Access { index: Some(index), mask: None, ..start };
                whole(builder, one, Ty::scalar(ty.lane), stored.map(|_| value))
            })
        };
        if access.volatile {
            return by_lane(self);
        }
        if let Some(index) = lane_index.filter(|_| !self.generator.scatters(access.bytes, stored.is_some())) {
            let Some(mask) = access.mask.filter(|_| stored.is_none() && !self.is_cold()) else { return by_lane(self) };
            let all = self.all(mask);
            return self.usually(&[all], |builder| builder.load_every_lane(access, index, ty), by_lane);
        }
        let index = match lane_index {
            Some(index) if access.bytes == 8 && self.generator != Generator::Cranelift => {
                Some(self.convert(Conversion::SExt, index, Type::I64))
            }
            _ => access.index,
        };
        let access = Access { index, ..access };
        let Some(mask) = access.mask else { return whole(self, access, ty, stored) };
        let masks = self.generator.masks_accesses(access.bytes);
        // Some processors take dozens of cycles over an AVX2 masked store.
        if masks && !(self.generator == Generator::Avx2 && stored.is_some()) {
            return whole(self, access, ty, stored);
        }
        let all = self.all(mask);
        self.usually(
            &[all],
            |builder| whole(builder, Access { mask: None, ..access }, ty, stored),
            |builder| if masks { whole(builder, access, ty, stored) } else { by_lane(builder) },
        )
    }

    /// A gather of all lanes, with no loop.
    fn load_every_lane(&mut self, access: Access, index: Var, ty: Ty) -> Var {
        let index_lane = self.ty(index).lane;
        let (results, indices) = (self.slot(0, ty.lane), self.slot(1, index_lane));
        self.effect(Op::Store(indices, index));
        for lane in 0..self.width() as i32 {
            let within = |slot: Access| Access { offset: slot.offset + lane * i32::from(slot.bytes), ..slot };
            let index = self.load(within(indices), Ty::scalar(index_lane));
            let index = Some(self.convert(Conversion::SExt, index, Type::I64));
            let value = self.load(Access { index, ..access }, Ty::scalar(ty.lane));
            self.store(within(results), value);
        }
        self.emit(Op::Load(results), ty)
    }

    /// The address of an access: a vector where its index is one.
    pub fn address(&mut self, access: Access) -> Var {
        let start = self.binary_imm(BinaryOp::Add, access.base, access.offset.into());
        let Some(index) = access.index else { return start };
        let index = self.convert(Conversion::SExt, index, Type::I64);
        let bytes = self.binary_imm(BinaryOp::Mul, index, access.scale.into());
        self.binary(BinaryOp::Add, start, bytes)
    }

    /// What an atomic leaves in place of `old`.
    pub fn combine(&mut self, op: AtomicOp, old: Var, value: Var) -> Var {
        op.binary().map_or(value, |op| self.binary(op, old, value))
    }

    /// One scalar atomic. Memory that is not `shared` with other threads needs no lock.
    pub fn atomic(&mut self, op: AtomicOp, address: Var, value: Var, shared: bool) -> Var {
        let ty = self.ty(value);
        let access = Access::at(address, 0, ty.lane.bytes());
        if !shared {
            let old = self.load(access, ty);
            let new = self.combine(op, old, value);
            self.store(access, new);
            return old;
        }
        if op == AtomicOp::Add {
            return self.emit(Op::AtomicAdd(address, value), ty);
        }
        let int = Ty::scalar(if ty.lane.bits() == 32 { Type::I32 } else { Type::I64 });
        let (again, done) = (self.add_next(), self.add_next());
        self.enter(again);
        let seen = self.load(Access { volatile: true, ..access }, int);
        let old = self.convert(Conversion::Bitcast, seen, ty.lane);
        let new = self.combine(op, old, value);
        let new = self.convert(Conversion::Bitcast, new, int.lane);
        // A minimum or maximum seldom changes anything, and then the cache line can stay shared.
        let unchanged = self.compare(Predicate::Eq, new, seen);
        self.leave_if(unchanged, true, done);
        let found = self.emit(Op::CompareSwap(address, seen, new), int);
        let swapped = self.compare(Predicate::Eq, found, seen);
        self.leave_if(swapped, false, again);
        self.enter(done);
        old
    }

    /// The room that [`Builder::save`] needs for a value of this type.
    pub fn saved_bytes(&self, ty: Ty) -> u32 {
        if ty.vector && ty.lane != Type::Bool { ty.lane.bytes() * self.width() } else { 8 }
    }

    /// Stores a value of any type, for [`Builder::restore`].
    pub fn save(&mut self, base: Var, offset: u32, value: Var) {
        let value = match self.ty(value) {
            Ty::MASK => self.bits(value),
            Ty { lane: Type::Bool, .. } => {
                let [one, zero] = [1, 0].map(|number| self.int(Type::I64, number));
                self.select(value, one, zero)
            }
            _ => value,
        };
        self.store(Access::at(base, offset, self.ty(value).lane.bytes()), value);
    }

    pub fn restore(&mut self, base: Var, offset: u32, ty: Ty) -> Var {
        if ty.lane != Type::Bool {
            return self.load(Access::at(base, offset, ty.lane.bytes()), ty);
        }
        let bits = self.load(Access::at(base, offset, 8), Ty::scalar(Type::I64));
        if ty.vector { self.mask(bits) } else { self.compare_imm(Predicate::Ne, bits, 0) }
    }
}
