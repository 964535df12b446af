//! The kernel's values, as scalars and as vectors.

use rustc_hash::FxHashMap;
use zonda_ir::{ArgumentKind, BinaryOp, Conversion, Kernel, Op, Scope, Space, Type, Value};

use super::layout::Place;
use super::order::Order;
use super::shapes::{Shape, Shapes};
use super::{Emitter, LANE_IN_VECTOR, lane_type};
use crate::abi::{ARGUMENTS_OFFSET, field};
use crate::lir::{self, Access, Ty, Var};

/// The most instructions that are repeated to have one value.
const MAX_REPEATED: u32 = 12;

/// The indices that follow cheaply from ids and arguments alone, with what each costs. They need not be kept across
/// barriers, and elsewhere the optimiser shares them again.
pub(super) fn repeated(kernel: &Kernel, order: &Order, shapes: &Shapes) -> FxHashMap<Value, u32> {
    let mut costs = FxHashMap::default();
    for &inst in order.blocks.iter().flat_map(|&block| &kernel[block].insts) {
        let op = &kernel[inst].op;
        let cost = |operand: &Value| if kernel[*operand].op.is_leaf() { Some(0) } else { costs.get(operand).copied() };
        let cost = op.operands().iter().map(cost).sum::<Option<u32>>().filter(|&cost| cost < MAX_REPEATED);
        if op.is_cheap() && matches!(shapes.of(inst), Shape::Linear(_)) {
            costs.extend(cost.map(|cost| (inst, cost + 1)));
        }
    }
    costs
}

impl Emitter<'_> {
    /// The variable that holds an instruction's result or a parameter.
    pub(super) fn variable(&self, value: Value) -> Var {
        self.values[value.index()].expect("every value of a scheduled block has a variable")
    }

    /// Lane 0 of a value that is linear, or guarded and taken to be linear.
    pub(super) fn scalar(&mut self, value: Value) -> Var {
        let lane = lane_type(self.kernel.ty(value));
        match self.kernel[value].op {
            Op::Const(bits) => self.b.int(lane, bits as i64),
            LANE_IN_VECTOR => self.b.int(lane, 0),
            Op::Builtin(_, axis) => self.b.convert(Conversion::ZExt, self.position[usize::from(axis)], lane),
            Op::Argument { index, offset } => {
                // The last argument is the context, at the start of scratch memory.
                let start = self.layout.arguments.get(index as usize).map_or(0, |it| ARGUMENTS_OFFSET + it.offset);
                let given = self.b.field(lane, start + offset);
                if self.kernel.arguments[index as usize].kind != ArgumentKind::Scalar(Type::Ptr(Space::Local)) {
                    return given;
                }
                let base = self.b.field(lane, field!(local_arguments));
                self.b.binary(BinaryOp::Add, base, given)
            }
            Op::Address(variable) => match self.layout.places[variable.index()] {
                Place::Constant(ref memory) => self.b.int(lane, memory.address() as i64),
                Place::Local(offset) => {
                    let scratch = self.b.scratch();
                    self.b.binary_imm(BinaryOp::Add, scratch, offset.into())
                }
                Place::Private { offset, .. } => {
                    self.b.binary_imm(BinaryOp::Add, self.frame, (offset * self.b.width()).into())
                }
                Place::Unused => unreachable!("the layout holds every variable in use"),
            },
            _ if self.repeated.contains_key(&value) => self.compute(value, Self::scalar),
            _ => self.variable(value),
        }
    }

    /// The value in every lane: a scalar if it is uniform, else a vector.
    pub(super) fn operand(&mut self, value: Value) -> Var {
        match self.shapes.of(value) {
            Shape::UNIFORM => self.scalar(value),
            Shape::Linear(stride) => {
                let first = self.scalar(value);
                let steps = self.b.steps(self.b.ty(first).lane, stride);
                self.b.binary(BinaryOp::Add, first, steps)
            }
            Shape::Guarded { .. } => match self.quotient_homes.get(&value).filter(|_| self.b.is_cold()) {
                Some(&home) => self.b.restore(self.frame, home, Ty::vector(self.kernel.ty(value))),
                None => self.compute(value, Self::recompute),
            },
            Shape::Varying => self.variable(value),
        }
    }

    pub(super) fn vector(&mut self, value: Value) -> Var {
        let operand = self.operand(value);
        self.b.splat(operand)
    }

    /// As `operand`, but cold code makes its own mask of a condition on linear values, so that hot code need not.
    pub(super) fn recompute(&mut self, condition: Value) -> Var {
        let is_mask = self.kernel.ty(condition) == Type::Bool && !self.shapes.is_uniform(condition);
        if is_mask && self.b.is_cold() && [true, false].iter().any(|&side| self.shapes.is_decidable(condition, side)) {
            return self.compute(condition, Self::recompute);
        }
        self.operand(condition)
    }

    /// A pure instruction, on the operands that `get` gives.
    pub(super) fn compute(&mut self, value: Value, get: fn(&mut Self, Value) -> Var) -> Var {
        let op = &self.kernel[value].op;
        let operands: smallvec::SmallVec<[Var; 3]> = op.operands().into_iter().map(|it| get(self, it)).collect();
        match (op, &operands[..]) {
            (&Op::Unary(op, _), &[a]) => self.b.unary(op, a),
            (&Op::Binary(op, ..), &[a, b]) => self.b.binary(op, a, b),
            (Op::Fma(..), &[a, b, c]) => self.b.fma(a, b, c),
            (Op::Special(..), &[a, b, sum]) => {
                let [a, b, sum] = [a, b, sum].map(|operand| self.b.splat(operand));
                self.b.emit(crate::lir::Op::Dot(a, b, sum), self.b.ty(sum))
            }
            (&Op::Compare(predicate, ..), &[a, b]) => self.b.compare(predicate, a, b),
            (Op::Select(..), &[condition, a, b]) => self.b.select(condition, a, b),
            (&Op::Convert(conversion, from), &[a]) => {
                let unused = 32 - i64::from(self.kernel.ty(from).bits());
                let a = match conversion {
                    Conversion::ZExt if unused > 0 => self.b.binary_imm(BinaryOp::And, a, 0xffff_ffff >> unused),
                    Conversion::SExt if unused > 0 => {
                        let raised = self.b.binary_imm(BinaryOp::Shl, a, unused);
                        self.b.binary_imm(BinaryOp::AShr, raised, unused)
                    }
                    _ => a,
                };
                self.b.convert(conversion, a, lane_type(self.kernel.ty(value)))
            }
            (&Op::Offset { stride, .. }, &[base, index]) => self.offset(base, index, stride),
            _ => unreachable!("{op:?} is not left for the vectoriser to compute"),
        }
    }

    pub(super) fn offset(&mut self, base: Var, index: Var, stride: u32) -> Var {
        let index = self.b.convert(Conversion::SExt, index, Type::I64);
        let bytes = self.b.binary_imm(BinaryOp::Mul, index, stride.into());
        self.b.binary(BinaryOp::Add, base, bytes)
    }

    pub(super) fn instruction(&mut self, value: Value) {
        let tile = self.tiles.iter().find(|(inst, ..)| *inst == value).copied();
        let column = self.columns.iter().find(|column| column.inst == value).copied();
        let result = match self.kernel[value].op {
            _ if self.repeated.contains_key(&value) => return,
            Op::Load { pointer, .. } if let Some(column) = column => {
                self.load_from_column(column, pointer, self.kernel.ty(value))
            }
            Op::Store { pointer, value, .. } if let Some(column) = column => {
                return self.store_to_column(column, pointer, value);
            }
            Op::Load { pointer, .. } if let Some((.., tile)) = tile => {
                self.load_from_tile(tile, pointer, self.kernel.ty(value))
            }
            Op::Store { pointer, value, .. } if let Some((_, stream, tile)) = tile => {
                return self.store_to_tile(stream, tile, pointer, value);
            }
            Op::Load { pointer, volatile, .. } => self.load(pointer, self.kernel.ty(value), volatile),
            Op::Store { pointer, value, volatile, .. } => return self.store(pointer, value, volatile),
            Op::Atomic { op, pointer, value: operand } => self.atomic(value, op, pointer, operand),
            Op::CompareSwap { pointer, expected, new } => self.compare_swap(pointer, expected, new),
            Op::Fence(Scope::Device) => return self.b.effect(lir::Op::Fence),
            // One thread runs a whole group, and a sub-group's lanes run together.
            Op::Fence(_) | Op::Barrier(Scope::SubGroup) => return,
            Op::Barrier(_) => return self.barrier(),
            Op::Shuffle { value: shuffled, lane } => self.shuffle(value, shuffled, lane),
            _ => match self.shapes.of(value) {
                Shape::Varying => self.compute(value, Self::operand),
                Shape::Guarded { .. } if let Some(usual) = self.usual_operand(value) => self.scalar(usual),
                _ => self.compute(value, Self::scalar),
            },
        };
        self.b.assign(self.variable(value), result);
        if self.quotients.contains(&value) {
            self.keep_quotient(value);
        }
    }

    fn shuffle(&mut self, inst: Value, value: Value, lane: Value) -> Var {
        let value = self.operand(value);
        let ty = self.b.ty(value);
        if !ty.vector {
            return value;
        }
        if let Some(asked) = self.fixed_shuffles.get(&inst) {
            let size = self.layout.sub_group_size;
            return self.b.permute(value, value, |own| Some(own - own % size + asked[(own % size) as usize] % size));
        }
        let (size, lane) = (i64::from(self.layout.sub_group_size), self.operand(lane));
        let lanes = self.b.steps(Type::I32, 1);
        let (first, within) =
            (self.b.binary_imm(BinaryOp::And, lanes, -size), self.b.binary_imm(BinaryOp::And, lane, size - 1));
        let index = Some(self.b.binary(BinaryOp::Or, first, within));
        let slot = self.b.slot(0, ty.lane);
        self.b.store(slot, value);
        self.b.load(Access { index, ..slot }, Ty::vector(ty.lane))
    }
}
