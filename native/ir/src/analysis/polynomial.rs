//! Integer values as sums of products. Wrapping arithmetic obeys the same laws, so this is exact.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{BinaryOp, Kernel, Op, Type, Value};

const MAX_TERMS: usize = 12;
const MAX_DEGREE: usize = 3;

/// The factors of a product, in order. They are values that are no sums or products themselves, or too large ones.
pub type Factors = SmallVec<[Value; 2]>;

#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub struct Polynomial {
    /// In order, each with a coefficient that is not 0.
    pub terms: Vec<(Factors, i64)>,
    pub constant: i64,
}

impl Polynomial {
    /// A term with no factors is a constant.
    pub fn of_terms(ty: Type, mut all: Vec<(Factors, i64)>) -> Polynomial {
        all.sort_unstable();
        let mut sum = Polynomial::default();
        for alike in all.chunk_by(|a, b| a.0 == b.0) {
            let coefficient = ty.signed(alike.iter().fold(0i64, |sum, term| sum.wrapping_add(term.1)) as u64);
            if alike[0].0.is_empty() {
                sum.constant = coefficient;
            } else if coefficient != 0 {
                sum.terms.push((alike[0].0.clone(), coefficient));
            }
        }
        sum
    }

    pub fn scaled(&self, by: i64) -> impl Iterator<Item = (Factors, i64)> {
        let all = self.terms.iter().cloned().chain([(Factors::new(), self.constant)]);
        all.map(move |(factors, coefficient)| (factors, coefficient.wrapping_mul(by)))
    }

    fn times(&self, other: &Polynomial) -> Vec<(Factors, i64)> {
        let product = |(left, coefficient): (Factors, i64)| {
            other.scaled(coefficient).map(move |(mut factors, coefficient)| {
                factors.extend_from_slice(&left);
                factors.sort_unstable();
                (factors, coefficient)
            })
        };
        self.scaled(1).flat_map(product).collect()
    }
}

#[derive(Default)]
pub struct Polynomials(FxHashMap<Value, Rc<Polynomial>>);

impl Polynomials {
    pub fn of(&mut self, kernel: &Kernel, value: Value) -> Rc<Polynomial> {
        // A long chain of sums must not overflow the stack.
        let mut pending = vec![value];
        while let Some(&top) = pending.last() {
            let operands = match kernel[top].op {
                Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl, a, b) => Some([a, b]),
                _ => None,
            };
            if self.0.contains_key(&top) {
                pending.pop();
            } else if let Some(unknown) = operands.into_iter().flatten().find(|operand| !self.0.contains_key(operand)) {
                pending.push(unknown);
            } else {
                let whole = || Polynomial { terms: vec![(Factors::from_elem(top, 1), 1)], constant: 0 };
                self.0.insert(top, Rc::new(self.expand(kernel, top).unwrap_or_else(whole)));
            }
        }
        self.0[&value].clone()
    }

    fn expand(&self, kernel: &Kernel, value: Value) -> Option<Polynomial> {
        let ty = kernel.ty(value);
        let terms = match kernel[value].op {
            Op::Const(bits) => vec![(Factors::new(), bits as i64)],
            Op::Binary(BinaryOp::Add, a, b) => self.0[&a].scaled(1).chain(self.0[&b].scaled(1)).collect(),
            Op::Binary(BinaryOp::Sub, a, b) => self.0[&a].scaled(1).chain(self.0[&b].scaled(-1)).collect(),
            Op::Binary(BinaryOp::Mul, a, b) => self.0[&a].times(&self.0[&b]),
            Op::Binary(BinaryOp::Shl, a, b) => {
                self.0[&a].scaled(1 << kernel.as_const(b).filter(|&bits| bits < ty.bits().into())?).collect()
            }
            _ => return None,
        };
        let sum = Polynomial::of_terms(ty, terms);
        (sum.terms.len() <= MAX_TERMS && sum.terms.iter().all(|term| term.0.len() <= MAX_DEGREE)).then_some(sum)
    }
}
