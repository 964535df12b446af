//! Formulas as nested lists: `formula!(builder, (FAdd (FMul a b) 1.0))`. A literal takes the type of the operand
//! beside it, and an expression in braces is Rust's.

use smallvec::SmallVec;
use zonda_ir::{BinaryOp, Builder, MathFunction, Predicate, UnaryOp, Value};

pub(super) mod operations {
    pub use zonda_ir::{BinaryOp::*, MathFunction::*, Predicate::*, UnaryOp::*};

    /// The second operand if the first holds, else the third.
    pub struct If;
    pub struct Fma;
}

macro_rules! formula {
    ($builder:expr, ($operation:tt $($operand:tt)+)) => {{
        let terms = [$($crate::read::formula::Term::from(formula!($builder, $operand))),+];
        $crate::read::formula::apply(&mut *$builder, $operation, &terms)
    }};
    ($builder:expr, {$term:expr}) => { $term };
    ($builder:expr, $term:tt) => { $term };
}
pub(super) use formula;

#[derive(Clone, Copy)]
pub(super) enum Term {
    Value(Value),
    Int(i64),
    Float(f64),
}

impl From<Value> for Term {
    fn from(value: Value) -> Term {
        Term::Value(value)
    }
}

impl From<i64> for Term {
    fn from(number: i64) -> Term {
        Term::Int(number)
    }
}

impl From<f64> for Term {
    fn from(number: f64) -> Term {
        Term::Float(number)
    }
}

pub(super) trait Operation {
    fn build(self, builder: &mut Builder<'_>, operands: &[Value]) -> Value;
}

macro_rules! operations {
    ($($kind:ty: |$this:pat_param, $builder:ident, $operands:ident| $build:expr,)*) => {$(
        impl Operation for $kind {
            fn build(self, $builder: &mut Builder<'_>, $operands: &[Value]) -> Value {
                let $this = self;
                $build
            }
        }
    )*};
}

operations! {
    UnaryOp: |op, builder, x| builder.unary(op, x[0]),
    BinaryOp: |op, builder, x| builder.binary(op, x[0], x[1]),
    Predicate: |predicate, builder, x| builder.compare(predicate, x[0], x[1]),
    MathFunction: |function, builder, x| builder.math(function, x),
    operations::If: |_, builder, x| builder.select(x[0], x[1], x[2]),
    operations::Fma: |_, builder, x| builder.fma(x[0], x[1], x[2]),
}

pub(super) fn apply(builder: &mut Builder<'_>, operation: impl Operation, terms: &[Term]) -> Value {
    let typed = terms.iter().rev().find_map(|term| if let Term::Value(value) = term { Some(*value) } else { None });
    let ty = builder.ty(typed.expect("a formula gives each operation a value"));
    let operand = |term: &Term| match *term {
        Term::Value(value) => value,
        Term::Int(number) => builder.int(ty, number),
        Term::Float(number) => builder.float(ty, number),
    };
    let operands: SmallVec<[Value; 3]> = terms.iter().map(operand).collect();
    operation.build(builder, &operands)
}
