//! What the rules have in common: renumbering axes, and numbers that a launch decides.

use rustc_hash::FxHashMap;
use zonda_ir::analysis::{Analyses, Stride, Uniformity};
use zonda_ir::{Builder, Kernel, Op, Type, Value};
use zonda_kernel::{Extent, Function, Parameter};

/// Each pair is an axis and the one that it becomes.
pub fn renumber(kernel: &mut Kernel, pairs: &[(u8, u8)]) {
    let indices = FxHashMap::from_iter(pairs.iter().map(|&(old, new)| (index(kernel, old), index(kernel, new))));
    kernel.map_operands(|value| indices.get(&value).copied().unwrap_or(value));
}

pub fn index(kernel: &mut Kernel, axis: u8) -> Value {
    kernel.leaf(Op::Index(axis), Type::I32)
}

/// Moves the axes from this one on outwards, and gives the index of the one that is then free.
pub fn insert(kernel: &mut Kernel, axis: u8) -> Value {
    renumber(kernel, &Vec::from_iter((axis..2).map(|axis| (axis, axis + 1))));
    index(kernel, axis)
}

/// The range after that. The old z has one iteration.
pub fn inserted(mut extent: Extent, axis: u8, count: u64) -> Extent {
    extent[usize::from(axis)..].rotate_right(1);
    extent[usize::from(axis)] = count;
    extent
}

/// What an [invariant](zonda_ir::analysis::is_invariant) int comes to in a launch.
pub fn number(body: &Function, value: Value, scalars: &[u64]) -> Option<i64> {
    fn bits(body: &Function, value: Value, scalars: &[u64]) -> Option<u64> {
        let (kernel, ty) = (&body.kernel, body.kernel.ty(value));
        match body.parameter_of(value) {
            Some(Parameter::Scalar(index)) => Some(scalars[index as usize] & ty.mask()),
            _ => zonda_ir::eval::evaluate(kernel, &kernel[value].op, ty, |operand| bits(body, operand, scalars)),
        }
    }
    bits(body, value, scalars).map(|bits| Type::I32.signed(bits))
}

/// Works such a value out once more, where the builder is.
pub fn recompute(ir: &mut Builder, value: Value) -> Value {
    let mut op = ir.kernel[value].op.clone();
    if op.is_leaf() {
        return value;
    }
    op.operands_mut().into_iter().for_each(|operand| *operand = recompute(ir, *operand));
    ir.push(op, ir.ty(value))
}

/// Along which axes a body's accesses go from an element to the next.
pub struct Strides<'a> {
    analyses: &'a Analyses<'a>,
    uniformity: Uniformity,
}

impl<'a> Strides<'a> {
    pub fn new(analyses: &'a Analyses<'a>) -> Strides<'a> {
        let kernel = analyses.kernel;
        let source = |value: Value| if let Op::Index(axis) = kernel[value].op { 1 << axis } else { 0 };
        Strides { analyses, uniformity: Uniformity::new(kernel, (&analyses.cfg, analyses.joins()), source, |_, _| 0) }
    }

    fn along(&self, axis: u8) -> impl Iterator<Item = &Op> {
        let (kernel, accesses) = (self.analyses.kernel, self.analyses.accesses().iter());
        accesses
            .filter(move |it| it.stride(kernel, &self.uniformity, axis) == Stride::Unit)
            .map(|it| &kernel[it.inst].op)
    }

    /// A copy that turns rows into columns is fastest with its stores along x on a CPU, and with its loads on a GPU.
    pub fn is_better_x(&self, axis: u8, cpu: bool) -> bool {
        let ([reads_x, writes_x], [reads, writes]) =
            ([self.reads_along(0), self.writes_along(0)], [self.reads_along(axis), self.writes_along(axis)]);
        match self.analyses.loops().all.is_empty() {
            _ if writes && !reads_x && !writes_x => true,
            true if cpu => writes && !writes_x,
            true => axis == 1 && reads && !writes && writes_x && !reads_x,
            false => false,
        }
    }

    fn reads_along(&self, axis: u8) -> bool {
        self.along(axis).any(|op| !op.has_effect())
    }

    pub fn writes_along(&self, axis: u8) -> bool {
        self.along(axis).any(Op::has_effect)
    }
}
