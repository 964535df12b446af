//! What instructions do. Float arithmetic is IEEE 754: rounded to nearest even, with subnormals kept.

use smallvec::SmallVec;
use strum::{Display, EnumIter, EnumString};

use crate::eval::float_bits;
use crate::{MatrixProduct, Special, Type, Value, Variable};

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub enum Op {
    /// The bits of a value, zero-extended. A leaf.
    Const(u64),
    /// The bytes of a kernel argument, from `offset` on. A leaf.
    Argument {
        index: u32,
        offset: u32,
    },
    /// Which iteration of a parallel loop this is, along the axis 0 to 2, as `I32` or `I64`. A leaf.
    Index(u8),
    /// Where this work-item is, as `I64` or cut to `I32`. The axis is 0 to 2, and 0 for sub-groups. A leaf.
    Builtin(Builtin, u8),
    /// The first byte of a variable. A leaf.
    Address(Variable),
    /// A parameter of a block.
    Param,

    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value),
    /// `a * b + c`, rounded once.
    Fma(Value, Value, Value),
    Compare(Predicate, Value, Value),
    /// The second operand if the first is true, else the third.
    Select(Value, Value, Value),
    /// To the instruction's type.
    Convert(Conversion, Value),
    /// An OpenCL.std function, within OpenCL's accuracy table.
    Math(MathFunction, SmallVec<[Value; 2]>),
    /// One of [`MathFunction::PRECISE`], nearly always correctly rounded, and monotonic. Its special cases are
    /// OpenCL's, except that 1 or -1 to an infinite or NaN power is NaN.
    Precise(MathFunction, SmallVec<[Value; 2]>),
    /// `base + index * stride` bytes. The index is a signed `I32` or `I64`.
    Offset {
        base: Value,
        index: Value,
        stride: u32,
    },

    /// `align` is what the address is known to be a multiple of; it may exceed the size of the type.
    Load {
        pointer: Value,
        align: u32,
        volatile: bool,
    },
    Store {
        pointer: Value,
        value: Value,
        align: u32,
        volatile: bool,
    },
    /// Gives the old value. Atomics order nothing else; a [`Op::Fence`] does. SPIR-V has none on less than four bytes.
    Atomic {
        op: AtomicOp,
        pointer: Value,
        value: Value,
    },
    /// Stores `new` where the integer at `pointer` equals `expected`. Gives the old value.
    CompareSwap {
        pointer: Value,
        expected: Value,
        new: Value,
    },
    /// Orders this work-item's memory accesses, as seen within the scope.
    Fence(Scope),
    /// Waits for every work-item of the sub-group or group, and makes their writes visible to each other.
    Barrier(Scope),
    /// `value` as the work-item numbered `lane` (`I32`) of this sub-group has it. The whole sub-group must get here.
    Shuffle {
        value: Value,
        lane: Value,
    },
    /// The values of the whole sub-group, combined in any order by an [associative](BinaryOp::identity) operation. The
    /// whole sub-group must get here, and the kernel must require a size of sub-group.
    SubGroupReduce(BinaryOp, Value),
    /// Adds a product of two matrices to some sums, and gives the first of this lane's. The whole sub-group must get
    /// here, and the kernel must require the unit's size of sub-group.
    MatrixMultiply(MatrixProduct, Box<[Value]>),
    /// Gives the first of its results, if it has any.
    Special(Special, Box<[Value]>),
    /// Another of the sums that a product of matrices in the same block has left.
    MatrixSum(Value, u8),
}

#[derive(Clone, Copy, Debug, Display, EnumIter, EnumString, Eq, Hash, PartialEq)]
#[strum(serialize_all = "snake_case")]
pub enum Builtin {
    /// `GroupId * GroupSize + LocalId`.
    GlobalId,
    LocalId,
    GroupId,
    GroupSize,
    GroupCount,
    /// The work-item's number within its sub-group.
    SubGroupLane,
    /// The size of a full sub-group. Sub-groups are runs of the group's work-items, with axis 0 varying fastest.
    SubGroupSize,
}

#[derive(Clone, Copy, Debug, Display, EnumString, Eq, Hash, PartialEq)]
#[strum(serialize_all = "snake_case")]
pub enum Scope {
    SubGroup,
    Group,
    Device,
}

#[derive(Clone, Copy, Debug, Display, EnumIter, EnumString, Eq, Hash, PartialEq)]
#[strum(serialize_all = "lowercase")]
pub enum UnaryOp {
    /// Of an integer or a `Bool`.
    Not,
    Popcount,
    /// The type's width, for zero.
    Clz,
    /// The type's width, for zero.
    Ctz,
    FNeg,
    FAbs,
    /// Correctly rounded.
    Sqrt,
    Floor,
    Ceil,
    /// Rounds towards zero.
    FTrunc,
    /// Rounds to nearest, ties to even.
    Rint,
}

/// Both operands have the result's type. Integers wrap. Nothing traps: a division by zero, `MIN / -1` and a shift by
/// the width or more give an unspecified value.
#[derive(Clone, Copy, Debug, Display, EnumIter, EnumString, Eq, Hash, PartialEq)]
#[strum(serialize_all = "lowercase")]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    SMulHi,
    UMulHi,
    SDiv,
    UDiv,
    /// Has the sign of the dividend.
    SRem,
    URem,
    /// `And`, `Or` and `Xor` also take `Bool`s.
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    SMin,
    SMax,
    UMin,
    UMax,
    FAdd,
    FSub,
    FMul,
    /// Correctly rounded.
    FDiv,
    /// C's `fmin`: a NaN loses, and zeros of either sign are equal.
    FMin,
    /// C's `fmax`.
    FMax,
    /// Java's `Math.min` of floats: a NaN wins, and -0 is less than 0.
    Minimum,
    /// Java's `Math.max` of floats.
    Maximum,
    CopySign,
}

/// The integer predicates also compare pointers; `Eq` and `Ne` also compare `Bool`s.
#[derive(Clone, Copy, Debug, Display, EnumIter, EnumString, Eq, Hash, PartialEq)]
#[strum(serialize_all = "lowercase")]
pub enum Predicate {
    Eq,
    Ne,
    SLt,
    SLe,
    ULt,
    ULe,
    FEq,
    /// The one float predicate that is true of a NaN.
    FNe,
    FLt,
    FLe,
}

#[derive(Clone, Copy, Debug, Display, EnumIter, EnumString, Eq, Hash, PartialEq)]
#[strum(serialize_all = "lowercase")]
pub enum Conversion {
    /// To a narrower integer.
    Trunc,
    /// To a wider integer.
    SExt,
    /// To a wider integer.
    ZExt,
    /// From `F32` or `F64` to `I32` or `I64`, towards zero. It saturates, and a NaN gives 0.
    FToS,
    /// As `FToS`.
    FToU,
    /// From `I32` or `I64` to `F32` or `F64`.
    SToF,
    /// As `SToF`.
    UToF,
    /// Between `F32` and another float type.
    FResize,
    /// Between an integer and a float or pointer of its width.
    Bitcast,
    /// To or from a generic pointer.
    SpaceCast,
}

#[derive(Clone, Copy, Debug, Display, EnumIter, EnumString, Eq, Hash, PartialEq)]
#[strum(serialize_all = "lowercase")]
pub enum AtomicOp {
    Exchange,
    Add,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    /// Rounds as `BinaryOp::FAdd` does, and keeps subnormals.
    FAdd,

    // SPIR-V lacks the rest.
    Mul,
    FMul,
    /// As `BinaryOp::Minimum`.
    Minimum,
    Maximum,
    /// Takes a float that is less than the old one, as `if (v < old)` does. A NaN neither comes nor goes.
    Lower,
    /// The same, for a greater one.
    Raise,
}

/// Named as in OpenCL.std. Operands and result are all `F32` or all `F64`, but for the `I32`s noted.
#[derive(Clone, Copy, Debug, Display, EnumIter, EnumString, Eq, Hash, PartialEq)]
#[strum(serialize_all = "snake_case")]
pub enum MathFunction {
    Acos,
    Acosh,
    Asin,
    Asinh,
    Atan,
    Atan2,
    Atanh,
    Cbrt,
    Cos,
    Cosh,
    Cospi,
    Erf,
    Erfc,
    Exp,
    Exp2,
    Exp10,
    Expm1,
    Fmod,
    Hypot,
    /// Gives an `I32`.
    Ilogb,
    /// The second operand is an `I32`.
    Ldexp,
    Log,
    Log2,
    Log10,
    Log1p,
    Nextafter,
    Pow,
    Remainder,
    /// Rounds to nearest, ties away from zero.
    Round,
    Rsqrt,
    Sin,
    Sinh,
    Sinpi,
    Tan,
    Tanh,
    // These are as accurate as the hardware's own instructions, and `F32` only.
    NativeCos,
    NativeDivide,
    NativeExp2,
    NativeLog2,
    NativeRsqrt,
    NativeSin,
    NativeSqrt,
}

impl Builtin {
    pub fn has_axes(self) -> bool {
        !matches!(self, Builtin::SubGroupLane | Builtin::SubGroupSize)
    }
}

impl MathFunction {
    /// The functions that [`Op::Precise`] takes.
    pub const PRECISE: [MathFunction; 18] = {
        use MathFunction::*;
        [Acos, Asin, Atan, Atan2, Cbrt, Cos, Cosh, Exp, Expm1, Hypot, Log, Log10, Log1p, Pow, Sin, Sinh, Tan, Tanh]
    };

    pub fn arity(self) -> usize {
        use MathFunction::*;
        if matches!(self, Atan2 | Fmod | Hypot | Ldexp | Nextafter | Pow | Remainder | NativeDivide) { 2 } else { 1 }
    }

    pub fn is_native(self) -> bool {
        use MathFunction::*;
        matches!(self, NativeCos | NativeDivide | NativeExp2 | NativeLog2 | NativeRsqrt | NativeSin | NativeSqrt)
    }
}

impl BinaryOp {
    pub fn is_float(self) -> bool {
        use BinaryOp::*;
        matches!(self, FAdd | FSub | FMul | FDiv | FMin | FMax | Minimum | Maximum | CopySign)
    }

    /// Whether SPIR-V lacks it.
    pub fn is_abstract(self) -> bool {
        matches!(self, BinaryOp::Minimum | BinaryOp::Maximum)
    }

    /// For an operation that a reduction may regroup and reorder: the bits of the operand that changes nothing.
    pub fn identity(self, ty: Type) -> Option<u64> {
        use BinaryOp::*;
        Some(match self {
            Add | Or | Xor | UMax => 0,
            Mul => 1,
            And | UMin => ty.mask(),
            SMin => ty.mask() >> 1,
            SMax => (ty.mask() >> 1) + 1,
            FAdd => float_bits(ty, -0.0),
            FMul => float_bits(ty, 1.0),
            FMin | Minimum => float_bits(ty, f64::INFINITY),
            FMax | Maximum => float_bits(ty, f64::NEG_INFINITY),
            _ => return None,
        })
    }

    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | SMulHi | UMulHi | And | Or | Xor | SMin | SMax | UMin | UMax | FAdd | FMul)
    }
}

impl AtomicOp {
    pub fn is_float(self) -> bool {
        use AtomicOp::*;
        matches!(self, FAdd | FMul | Minimum | Maximum | Lower | Raise)
    }

    /// Whether SPIR-V lacks it.
    pub fn is_abstract(self) -> bool {
        self == AtomicOp::Mul || self.is_float() && self != AtomicOp::FAdd
    }

    /// The operation that gives the new value from the old one and the operand, where there is one.
    pub fn binary(self) -> Option<BinaryOp> {
        Some(match self {
            AtomicOp::Exchange | AtomicOp::Lower | AtomicOp::Raise => return None,
            AtomicOp::Add => BinaryOp::Add,
            AtomicOp::And => BinaryOp::And,
            AtomicOp::Or => BinaryOp::Or,
            AtomicOp::Xor => BinaryOp::Xor,
            AtomicOp::SMin => BinaryOp::SMin,
            AtomicOp::SMax => BinaryOp::SMax,
            AtomicOp::UMin => BinaryOp::UMin,
            AtomicOp::UMax => BinaryOp::UMax,
            AtomicOp::FAdd => BinaryOp::FAdd,
            AtomicOp::Mul => BinaryOp::Mul,
            AtomicOp::FMul => BinaryOp::FMul,
            AtomicOp::Minimum => BinaryOp::Minimum,
            AtomicOp::Maximum => BinaryOp::Maximum,
        })
    }

    /// The bits of the operand that changes nothing.
    pub fn identity(self, ty: Type) -> Option<u64> {
        match self {
            AtomicOp::Lower => BinaryOp::Minimum.identity(ty),
            AtomicOp::Raise => BinaryOp::Maximum.identity(ty),
            _ => self.binary()?.identity(ty),
        }
    }
}

impl UnaryOp {
    pub fn is_float(self) -> bool {
        !matches!(self, UnaryOp::Not | UnaryOp::Popcount | UnaryOp::Clz | UnaryOp::Ctz)
    }
}

impl Predicate {
    pub fn is_float(self) -> bool {
        matches!(self, Predicate::FEq | Predicate::FNe | Predicate::FLt | Predicate::FLe)
    }
}

/// One list for shared and for mutable access. Passes spend much of their time here, so nothing is cloned.
macro_rules! operands {
    ($op:expr, $take:expr) => {{
        let mut all = SmallVec::new();
        let mut add = |operand| all.push($take(operand));
        match $op {
            Op::Const(_) | Op::Argument { .. } | Op::Index(_) | Op::Builtin(..) | Op::Address(_) => {}
            Op::Param | Op::Fence(_) | Op::Barrier(_) => {}
            Op::Unary(_, a) | Op::Convert(_, a) | Op::SubGroupReduce(_, a) | Op::Load { pointer: a, .. } => add(a),
            Op::MatrixSum(a, _) => add(a),
            Op::MatrixMultiply(_, operands) | Op::Special(_, operands) => {
                IntoIterator::into_iter(operands).for_each(add)
            }
            Op::Binary(_, a, b)
            | Op::Compare(_, a, b)
            | Op::Offset { base: a, index: b, .. }
            | Op::Store { pointer: a, value: b, .. }
            | Op::Atomic { pointer: a, value: b, .. }
            | Op::Shuffle { value: a, lane: b } => _ = [a, b].map(add),
            Op::Fma(a, b, c) | Op::Select(a, b, c) | Op::CompareSwap { pointer: a, expected: b, new: c } => {
                _ = [a, b, c].map(add)
            }
            Op::Math(_, operands) | Op::Precise(_, operands) => IntoIterator::into_iter(operands).for_each(add),
        }
        all
    }};
}

impl Op {
    /// A leaf belongs to no block, exists once in its kernel, and may be used anywhere.
    pub fn is_leaf(&self) -> bool {
        matches!(self, Op::Const(_) | Op::Argument { .. } | Op::Index(_) | Op::Builtin(..) | Op::Address(_))
    }

    /// Whether the result depends on the operands alone, so that the instruction may be moved, repeated or dropped.
    pub fn is_pure(&self) -> bool {
        !self.has_effect() && !matches!(self, Op::Param | Op::Load { .. } | Op::MatrixSum(..))
    }

    /// Whether running the instruction needlessly costs less than a branch round it.
    pub fn is_cheap(&self) -> bool {
        use BinaryOp::{FDiv, SDiv, SRem, UDiv, URem};
        self.is_pure()
            && !matches!(
                self,
                Op::Math(..)
                    | Op::Precise(..)
                    | Op::Unary(UnaryOp::Sqrt, _)
                    | Op::Binary(SDiv | UDiv | SRem | URem | FDiv, ..)
            )
    }

    /// Whether the instruction must stay even when its value is unused.
    pub fn has_effect(&self) -> bool {
        matches!(
            self,
            Op::Load { volatile: true, .. }
                | Op::Store { .. }
                | Op::Atomic { .. }
                | Op::CompareSwap { .. }
                | Op::Fence(_)
                | Op::Special(Special::CopyAhead | Special::AwaitCopies | Special::PublishStores, _)
        ) || self.is_collective()
    }

    /// Whether all the work-items of a group or a sub-group must run it together.
    pub fn is_collective(&self) -> bool {
        matches!(self, Op::Barrier(_) | Op::Shuffle { .. } | Op::SubGroupReduce(..) | Op::MatrixMultiply(..))
            || matches!(self, Op::Special(special, _) if special.is_collective())
    }

    /// Whether SPIR-V lacks it, so that a pass must first put it in other terms.
    pub fn is_abstract(&self, ty: Type) -> bool {
        match self {
            Op::Index(_) | Op::Precise(..) | Op::SubGroupReduce(..) => true,
            Op::Binary(op, ..) => op.is_abstract(),
            Op::Atomic { op, .. } => op.is_abstract() || ty.bits() < 32,
            _ => false,
        }
    }

    /// The address that the instruction reads or writes. It is the first operand.
    pub fn pointer(&self) -> Option<Value> {
        match *self {
            Op::Load { pointer, .. }
            | Op::Store { pointer, .. }
            | Op::Atomic { pointer, .. }
            | Op::CompareSwap { pointer, .. } => Some(pointer),
            _ => None,
        }
    }

    #[inline]
    pub fn operands(&self) -> SmallVec<[Value; 3]> {
        operands!(self, Value::clone)
    }

    #[inline]
    pub fn operands_mut(&mut self) -> SmallVec<[&mut Value; 3]> {
        operands!(self, std::convert::identity)
    }
}
