//! Accesses to global memory, each with its index as a polynomial, which is affine in the usual case.

use std::rc::Rc;

use super::{Analyses, Polynomial, Polynomials, Uniformity};
use crate::{Block, Kernel, Op, Type, Value};

/// An instruction that takes the address `base + index * element`.
pub struct Access {
    pub inst: Value,
    pub block: Block,
    pub base: Value,
    pub index: Rc<Polynomial>,
    pub element: u32,
    /// How many bytes it reads or writes.
    pub bytes: u32,
}

/// How an address changes from one iteration to the next along an axis.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Stride {
    None,
    /// To the next element.
    Unit,
    Other,
}

pub(super) fn find(analyses: &Analyses) -> Vec<Access> {
    let (kernel, mut polynomials) = (analyses.kernel, Polynomials::default());
    let access = |(block, inst): (Block, Value)| {
        let pointer = kernel[inst].op.pointer().filter(|&pointer| kernel.ty(pointer) == Type::GLOBAL_PTR)?;
        let bytes = kernel.ty(kernel.held(inst)).bytes();
        let (base, index, element) = match kernel[pointer].op {
            Op::Offset { base, index, stride } => (base, polynomials.of(kernel, index), stride),
            _ => (pointer, Rc::default(), bytes),
        };
        Some(Access { inst, block, base, index, element, bytes })
    };
    analyses.instructions().filter_map(access).collect()
}

impl Access {
    /// `uniformity` has each [`Op::Index`] for a source.
    pub fn stride(&self, kernel: &Kernel, uniformity: &Uniformity, axis: u8) -> Stride {
        let moves = |value: &Value| uniformity.axes(*value) >> axis & 1 != 0;
        let mut moving = self.index.terms.iter().filter(|(factors, _)| factors.iter().any(moves));
        match (moving.next(), moving.next()) {
            _ if moves(&self.base) => Stride::Other,
            (None, _) => Stride::None,
            (Some((factors, 1)), None) if matches!(factors[..], [only] if kernel[only].op == Op::Index(axis)) => {
                Stride::Unit
            }
            _ => Stride::Other,
        }
    }
}
