//! Chooses between one scalar access, a run of consecutive elements, and a gather or scatter.

use zonda_ir::{AtomicOp, BinaryOp, Conversion, Op, Space, Type, Value};

use super::guards::Guards;
use super::layout::{Place, root_variable};
use super::{Emitter, lane_type};
use crate::isa::Generator;
use crate::lir::{self, Access, Ty, Var};

const MAX_FOLDED_COUNT: u64 = 1 << 16;

/// How the lanes' elements lie.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Spread {
    /// All lanes have the same one.
    Shared,
    /// This many elements apart, with every lane running.
    Strided(u32),
    /// As the access itself says.
    Plain,
}

/// A pointer as a root, indices with their strides, and a constant.
struct Terms {
    root: Value,
    indices: Vec<(Value, u32)>,
    constant: i64,
}

impl Emitter<'_> {
    fn terms(&self, pointer: Value) -> Terms {
        let mut terms = Terms { root: pointer, indices: Vec::new(), constant: 0 };
        while let Op::Offset { base, index, stride } = self.kernel[terms.root].op {
            match self.kernel.as_const(index).map(|bits| self.kernel.ty(index).signed(bits)) {
                Some(count) => terms.constant = terms.constant.wrapping_add(count.wrapping_mul(stride.into())),
                // An index that the addition made wrap would address memory 2^31 elements before the base.
                None if let Op::Binary(BinaryOp::Add, rest, count) = self.kernel[index].op
                    && let Some(count @ ..MAX_FOLDED_COUNT) = self.kernel.as_const(count) =>
                {
                    terms.constant = terms.constant.wrapping_add(count as i64 * i64::from(stride));
                    terms.indices.insert(0, (rest, stride));
                }
                None => terms.indices.insert(0, (index, stride)),
            }
            terms.root = base;
        }
        terms
    }

    /// The access through `pointer`, whose parts `get` gives as scalars or vectors.
    fn access(&mut self, pointer: Value, bytes: u32, get: fn(&mut Self, Value) -> Var) -> Access {
        let terms = self.terms(pointer);
        let (mut base, mut constant) = match self.kernel[terms.root].op {
            Op::Address(variable) if let Place::Local(offset) = self.layout.places[variable.index()] => {
                (self.b.scratch(), terms.constant.wrapping_add(offset.into()))
            }
            _ => (get(self, terms.root), terms.constant),
        };
        if !(-1 << 30..1 << 30).contains(&constant) {
            base = self.b.binary_imm(BinaryOp::Add, base, std::mem::take(&mut constant));
        }
        let mut indices: Vec<_> = terms.indices.iter().map(|&(index, stride)| (get(self, index), stride)).collect();
        // The last index goes into the instruction. Where there are vectors, it has to be the only one.
        indices.sort_by_key(|&(index, _)| self.b.ty(index).vector);
        let last = indices.pop();
        let base = indices.into_iter().fold(base, |base, (index, stride)| self.offset(base, index, stride));
        let access = Access { offset: constant as i32, mask: Some(self.mask), ..Access::at(base, 0, bytes) };
        if self.b.ty(base).vector {
            let index = Some(last.map_or(base, |(index, stride)| self.offset(base, index, stride)));
            return Access { base: self.b.int(Type::I64, 0), index, ..access };
        }
        let Some((mut index, stride)) = last else { return access };
        let scale = 1 << stride.trailing_zeros().min(3);
        if stride != scale || !self.b.ty(index).vector {
            let wide = self.b.convert(Conversion::SExt, index, Type::I64);
            index = self.b.binary_imm(BinaryOp::Mul, wide, (stride / scale).into());
        }
        Access { index: Some(index), scale: scale as u8, ..access }
    }

    /// The access, if the pointer leads into a private variable whose lanes are interleaved.
    fn interleaved(&mut self, pointer: Value, bytes: u32) -> Option<Access> {
        let variable = root_variable(self.kernel, pointer)?;
        let Place::Private { offset, interleaved: true, .. } = self.layout.places[variable.index()] else {
            return None;
        };
        let (terms, width) = (self.terms(pointer), i64::from(self.b.width()));
        let mut index = self.b.int(Type::I32, terms.constant.wrapping_add(offset.into()).wrapping_mul(width));
        for (count, stride) in terms.indices {
            let count = self.operand(count);
            let count = self.b.convert(Conversion::Trunc, count, Type::I32);
            let step = self.b.binary_imm(BinaryOp::Mul, count, i64::from(stride) * width);
            index = self.b.binary(BinaryOp::Add, step, index);
        }
        let index = if self.b.ty(index).vector {
            let lanes = self.b.steps(Type::I32, bytes.into());
            self.b.binary(BinaryOp::Add, index, lanes)
        } else {
            self.b.convert(Conversion::SExt, index, Type::I64)
        };
        Some(Access { index: Some(index), mask: Some(self.mask), ..Access::at(self.frame, 0, bytes) })
    }

    /// Calls `perform` with each way that the access may turn out.
    fn with_access(
        &mut self,
        pointer: Value,
        bytes: u32,
        (may_share, may_stride): (bool, bool),
        perform: impl Fn(&mut Self, Access, Spread) -> Var,
    ) -> Var {
        if let Some(access) = self.interleaved(pointer, bytes) {
            return perform(self, access, Spread::Plain);
        }
        let apart = |this: &mut Self| {
            let mut access = this.access(pointer, bytes, Self::operand);
            if this.shapes.is_uniform(pointer) {
                let (base, zero) = (this.b.address(access), this.b.int(Type::I32, 0));
                access = Access { base, index: Some(this.b.splat(zero)), offset: 0, ..access };
            }
            perform(this, access, Spread::Plain)
        };
        let spread = match self.shapes.element_step(pointer, bytes) {
            _ if may_share && self.shapes.is_level(pointer) => Spread::Shared,
            Some(1) => Spread::Plain,
            Some(step) if may_stride => Spread::Strided(step),
            _ => return apart(self),
        };
        let mut guards = Guards::default();
        if matches!(spread, Spread::Strided(_)) {
            guards.conditions.push(self.b.all(self.mask));
        }
        self.guard(pointer, &mut guards);
        let otherwise = self.b.add_block(true);
        guards.conditions.iter().for_each(|&condition| self.b.leave_if(condition, false, otherwise));
        let access = self.access(pointer, bytes, Self::scalar);
        if let Some(&ahead) = self.prefetched.get(&pointer).filter(|_| spread == Spread::Plain) {
            self.b.prefetch(access, ahead);
        }
        let value = perform(self, access, spread);
        if guards.conditions.is_empty() {
            return value;
        }
        let (result, join) = (self.b.var(Ty::vector(self.b.ty(value).lane)), self.b.add_next());
        self.b.assign(result, value);
        self.b.jump(join);
        self.b.block = otherwise;
        // In a loop, a guard that fails in one turn only would make every vector start again.
        match self.retry.filter(|_| !self.in_loop) {
            Some(retry) => self.b.jump(retry),
            None => {
                let value = apart(self);
                self.b.assign(result, value);
                self.b.jump(join);
            }
        }
        self.b.block = join;
        result
    }

    /// Local and private memory are this thread's alone, and have room for a vector on either side. So consecutive
    /// elements there need no masked access, which is slow before AVX-512.
    fn may_overrun(&self, pointer: Value, access: Access) -> bool {
        self.b.generator != Generator::Avx512
            && matches!(self.kernel.ty(pointer), Type::Ptr(Space::Local | Space::Private))
            && access.index.is_none_or(|index| !self.b.ty(index).vector)
    }

    pub(super) fn load(&mut self, pointer: Value, ty: Type, volatile: bool) -> Var {
        self.with_access(pointer, ty.bytes(), (true, !volatile), |this, access, spread| match spread {
            Spread::Strided(step) => this.b.load_strided(access, step, lane_type(ty)),
            Spread::Plain if !volatile && this.may_overrun(pointer, access) => {
                this.b.load(Access { mask: None, ..access }, Ty::vector(lane_type(ty)))
            }
            _ => {
                this.b.load(Access { volatile, ..access }, Ty { lane: lane_type(ty), vector: spread == Spread::Plain })
            }
        })
    }

    pub(super) fn store(&mut self, pointer: Value, value: Value, volatile: bool) {
        let allowed = (self.shapes.is_uniform(value), !volatile && self.b.generator == Generator::Avx512);
        self.with_access(pointer, self.kernel.ty(value).bytes(), allowed, |this, access, spread| {
            let value = if spread == Spread::Shared { this.scalar(value) } else { this.vector(value) };
            match spread {
                Spread::Strided(step) => this.b.store_strided(access, step, value),
                Spread::Plain if !volatile && this.may_overrun(pointer, access) => {
                    let whole = Access { mask: None, ..access };
                    let old = this.b.load(whole, this.b.ty(value));
                    let merged = this.b.select(this.mask, value, old);
                    this.b.store(whole, merged);
                }
                _ => this.b.store(Access { volatile, ..access }, value),
            }
            this.b.nothing()
        });
    }

    /// The address in each lane.
    pub(super) fn addresses(&mut self, pointer: Value) -> Var {
        let access = self.access(pointer, 0, Self::operand);
        let addresses = self.b.address(access);
        self.b.splat(addresses)
    }

    /// Runs `perform` for each lane, with its address and its operands.
    fn each_address(
        &mut self,
        pointer: Value,
        operands: [Value; 2],
        perform: impl FnOnce(&mut lir::Builder, [Var; 3]) -> Var,
    ) -> Var {
        let access = self.access(pointer, 0, Self::operand);
        let index = access.index.unwrap_or_else(|| self.b.int(Type::I64, 0));
        let [first, second] = operands.map(|operand| self.operand(operand));
        self.b.each_lane(Some(self.mask), [index, first, second], |b, [index, first, second], _| {
            let address = b.address(Access { index: Some(index), ..access });
            perform(b, [address, first, second])
        })
    }

    pub(super) fn atomic(&mut self, inst: Value, op: AtomicOp, pointer: Value, value: Value) -> Var {
        let (is_used, is_tallied) = (self.used.contains(&inst), self.tallied.contains(&inst));
        let shared = self.kernel.ty(pointer) != Type::Ptr(Space::Local);
        let perform = |b: &mut lir::Builder, address, value| {
            if !is_tallied {
                return b.atomic(op, address, value, shared);
            }
            crate::tally::add(b, address, value);
            value
        };
        let lane = self.kernel.ty(value);
        if is_used || !self.shapes.is_uniform(pointer) || matches!(op, AtomicOp::Exchange | AtomicOp::FAdd) {
            let olds = self.each_address(pointer, [value; 2], |b, [address, value, _]| {
                let old = perform(b, address, value);
                if is_used { old } else { b.nothing() }
            });
            return if is_used { olds } else { self.b.int(lane, 0) };
        }
        // The lanes agree among themselves first, and take one lock.
        let neutral = op.identity(lane).unwrap_or(0);
        let (neutral, value, address) = (self.b.int(lane, neutral as i64), self.operand(value), self.scalar(pointer));
        let total = self.b.var_from(neutral);
        self.b.each_lane(Some(self.mask), [value], |b, [value], _| {
            let combined = b.combine(op, total, value);
            b.assign(total, combined);
            b.nothing()
        });
        perform(&mut self.b, address, total)
    }

    pub(super) fn compare_swap(&mut self, pointer: Value, expected: Value, new: Value) -> Var {
        self.each_address(pointer, [expected, new], |b, [address, expected, new]| {
            b.emit(lir::Op::CompareSwap(address, expected, new), b.ty(new))
        })
    }
}
