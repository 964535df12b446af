//! How each value differs from lane to lane: by its [step](Steps), or by one that holds as a rule.

use zonda_ir::BinaryOp::{self, *};
use zonda_ir::analysis::Steps;
use zonda_ir::{Conversion, Kernel, Op, Predicate, Type, UnaryOp, Value};

use super::layout::{Layout, Place};
use super::negate;
use super::order::Order;

/// Beyond this, a gather costs less than loading the elements in between.
const MAX_ELEMENT_STEP: u32 = 8;

/// The most instructions that a guarded value may stand for, since each use repeats them.
const MAX_COST: u32 = 32;

/// How deep into `And`, `Or` and `Not` a condition is followed.
const MAX_CONDITION_DEPTH: u32 = 4;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Shape {
    /// Lane 0 plus the lane's number times this, wrapping.
    Linear(i64),
    /// Linear as a rule: `i % n`, a clamped or an extended index. Scalar tests tell when ([`super::guards`]).
    Guarded {
        stride: i64,
        cost: u32,
    },
    Varying,
}

impl Shape {
    pub const UNIFORM: Shape = Shape::Linear(0);

    pub fn stride(self) -> Option<i64> {
        match self {
            Shape::Linear(stride) | Shape::Guarded { stride, .. } => Some(stride),
            Shape::Varying => None,
        }
    }
}

pub(super) struct Shapes<'a> {
    kernel: &'a Kernel,
    width: u32,
    known: Vec<Shape>,
}

impl<'a> Shapes<'a> {
    /// Also tells `order` where lanes part.
    pub fn new(kernel: &'a Kernel, layout: &Layout, width: u32, order: &mut Order) -> Shapes<'a> {
        let leaf = |op: &Op| match *op {
            Op::Builtin(_, 0) => 1,
            Op::Address(variable) if let Place::Private { stride, .. } = layout.places[variable.index()] => {
                stride.into()
            }
            _ => 0,
        };
        let steps = Steps::of_lanes(kernel, leaf, order);
        let exact = |value| steps.of(Value(value)).map_or(Shape::Varying, Shape::Linear);
        let mut shapes = Shapes { kernel, width, known: (0..kernel.value_count() as u32).map(exact).collect() };
        for &inst in order.blocks.iter().flat_map(|&block| &kernel[block].insts).filter(|&&it| steps.of(it).is_none()) {
            shapes.known[inst.index()] = shapes.guarded(inst).unwrap_or(Shape::Varying);
        }
        shapes
    }

    pub fn of(&self, value: Value) -> Shape {
        self.known[value.index()]
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.of(value) == Shape::UNIFORM
    }

    pub fn stride(&self, value: Value) -> Option<i64> {
        self.of(value).stride()
    }

    /// The stride of a value that goes up in small steps.
    pub fn rising(&self, value: Value) -> Option<i64> {
        self.stride(value).filter(|stride| (1..=Steps::MAX_INDEX_STEP).contains(stride))
    }

    pub fn is_level(&self, value: Value) -> bool {
        self.stride(value) == Some(0)
    }

    /// How many elements of this size lie from one lane's address to the next, if they are few.
    pub fn element_step(&self, pointer: Value, bytes: u32) -> Option<u32> {
        let stride = u32::try_from(self.stride(pointer)?).ok().filter(|stride| stride % bytes == 0)?;
        Some(stride / bytes).filter(|&step| (1..=MAX_ELEMENT_STEP.min(self.width)).contains(&step))
    }

    fn cost(&self, value: Value) -> u32 {
        if let Shape::Guarded { cost, .. } = self.of(value) { cost } else { 0 }
    }

    fn guarded(&self, value: Value) -> Option<Shape> {
        let (op, ty) = (&self.kernel[value].op, self.kernel.ty(value));
        if !op.is_pure() || !matches!(ty, Type::I32 | Type::I64 | Type::Ptr(_)) {
            return None;
        }
        let mut cost: u32 = op.operands().iter().map(|&operand| self.cost(operand)).sum();
        if let Op::Select(condition, ..) = *op {
            cost += self.kernel[condition].op.operands().iter().map(|&operand| self.cost(operand)).sum::<u32>();
        }
        let stride = ty.signed(self.exact_stride(op).or_else(|| self.guarded_stride(op))? as u64);
        (cost < MAX_COST).then_some(Shape::Guarded { stride, cost: cost + 1 })
    }

    /// The stride that follows from the operands' strides with no further condition.
    pub fn exact_stride(&self, op: &Op) -> Option<i64> {
        Steps::combine(self.kernel, op, |operand| self.stride(operand))
    }

    fn guarded_stride(&self, op: &Op) -> Option<i64> {
        match *op {
            Op::Convert(Conversion::SExt | Conversion::ZExt, a) => self.rising(a),
            Op::Binary(SMin | SMax | UMin | UMax | And, a, b) if self.is_level(a) => self.wrapping(op, b, a),
            Op::Binary(_, a, b) if self.is_level(b) => self.wrapping(op, a, b),
            Op::Select(condition, a, b) => self.rising(if self.likely_side(condition, a, b)? { a } else { b }),
            _ => None,
        }
    }

    /// The stride of a rising value that is clamped by, or wraps at, a level `limit`.
    fn wrapping(&self, op: &Op, value: Value, limit: Value) -> Option<i64> {
        let &Op::Binary(op, ..) = op else { return None };
        let (stride, constant) = (self.rising(value)?, self.kernel.as_const(limit));
        let long_enough = |period: u64| period >= 2 * u64::from(self.width) * stride as u64;
        let applies = match op {
            SMin | SMax | UMin | UMax => true,
            SRem | URem | SDiv | UDiv => constant.is_none_or(long_enough),
            And => {
                constant.is_none_or(|mask| mask.checked_add(1).is_some_and(|n| n.is_power_of_two() && long_enough(n)))
            }
            LShr | AShr => constant.is_some_and(|by| by < 31 && long_enough(1 << by)),
            _ => false,
        };
        applies.then_some(if matches!(op, SDiv | UDiv | LShr | AShr) { 0 } else { stride })
    }

    /// The side of a selection that is taken to be the usual one: a rising value, not a bound or a correction of it.
    pub fn likely_side(&self, condition: Value, then: Value, otherwise: Value) -> Option<bool> {
        let side = match (self.rising(then), self.rising(otherwise)) {
            (Some(_), Some(_)) => then < otherwise,
            (then, otherwise) => then.or(otherwise).map(|_| then.is_some())?,
        };
        // Deeper conditions would escape the count of costs.
        let simple = self.is_uniform(condition) || matches!(self.kernel[condition].op, Op::Compare(..));
        (simple && self.is_decidable(condition, side)).then_some(side)
    }

    /// Whether scalar tests can show that `condition` is `wanted` in every lane.
    pub fn is_decidable(&self, condition: Value, wanted: bool) -> bool {
        self.requirements(condition, wanted).is_some()
    }

    /// What must all hold for that.
    pub fn requirements(&self, condition: Value, wanted: bool) -> Option<Vec<Requirement>> {
        let mut found = Vec::new();
        let mut pending = vec![(condition, wanted, 0)];
        while let Some((condition, wanted, depth)) = pending.pop() {
            let splits = |op: BinaryOp| depth < MAX_CONDITION_DEPTH && op == if wanted { And } else { Or };
            match self.kernel[condition].op {
                _ if self.is_uniform(condition) => found.push(Requirement::Uniform(condition, wanted)),
                Op::Unary(UnaryOp::Not, a) => pending.push((a, !wanted, depth)),
                Op::Binary(op, a, b) if splits(op) => pending.extend([a, b].map(|part| (part, wanted, depth + 1))),
                Op::Compare(predicate, a, b) if !predicate.is_float() => {
                    let (predicate, a, b) = if wanted { (predicate, a, b) } else { negate(predicate, a, b)? };
                    let one_rises = |a, b| self.rising(a).is_some() && self.is_level(b) && predicate != Predicate::Eq;
                    if !(one_rises(a, b) || one_rises(b, a) || (self.is_level(a) && self.is_level(b))) {
                        return None;
                    }
                    found.push(Requirement::Compare(predicate, a, b));
                }
                _ => return None,
            }
        }
        Some(found)
    }
}

pub(super) enum Requirement {
    Uniform(Value, bool),
    /// In every lane. At most one of the operands rises, and the other is level.
    Compare(Predicate, Value, Value),
}
