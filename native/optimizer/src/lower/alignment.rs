//! Works out what each address is a multiple of, and tells the loads and stores. A GPU reads neighbours with one
//! instruction only from an aligned address.

use zonda_ir::analysis::{Cfg, Polynomials};
use zonda_ir::{BinaryOp, Conversion, Kernel, Op, Space, Value};
use zonda_kernel::Parameter;

use crate::pipeline::Launch;

/// The widest access, as a power of two. An aligned buffer starts at such a multiple.
pub const WIDEST: u8 = 4;

/// For each value, how many of its lowest bits are 0, up to [`WIDEST`].
pub struct Zeros(Vec<u8>);

fn zeros_of(bits: u64) -> u8 {
    bits.trailing_zeros().min(WIDEST.into()) as u8
}

/// How many of an argument's lowest bits are 0 where buffers are aligned, in a dispatch of such tiles.
pub fn zeros_of_argument(parameter: Parameter, launch: &Launch, tile: [u32; 2]) -> u8 {
    match parameter {
        Parameter::Address(_) | Parameter::Partials => WIDEST,
        Parameter::Scalar(index) if launch.facts.scale.fours.contains(index as usize) => 2,
        Parameter::Start(axis @ 0..2) => tile[usize::from(axis)].ilog2() as u8,
        _ => 0,
    }
}

impl Zeros {
    /// `argument` tells the same of each argument, by its index.
    pub fn new(kernel: &Kernel, cfg: &Cfg, argument: &dyn Fn(u32) -> u8) -> Zeros {
        let start = |value: Value| match kernel[value].op {
            Op::Const(bits) => zeros_of(bits),
            Op::Argument { index, .. } if (index as usize) < kernel.arguments.len() => argument(index),
            Op::Address(variable) => zeros_of(kernel[variable].align.into()),
            Op::Index(_) | Op::Builtin(..) | Op::Argument { .. } => 0,
            _ => WIDEST,
        };
        let mut zeros: Vec<_> = (0..kernel.value_count() as u32).map(Value).map(start).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in cfg.order() {
                for &inst in &kernel[block].insts {
                    zeros[inst.index()] = of_op(kernel, &kernel[inst].op, |value| zeros[value.index()]).min(WIDEST);
                }
                for edge in kernel[block].terminator.edges() {
                    for (arg, param) in edge.args.iter().zip(&kernel[edge.target].params) {
                        changed |= zeros[arg.index()] < zeros[param.index()];
                        zeros[param.index()] = zeros[param.index()].min(zeros[arg.index()]);
                    }
                }
            }
        }
        Zeros(zeros)
    }

    pub fn of(&self, value: Value) -> u8 {
        self.0[value.index()]
    }

    /// Takes it that a value has so many, whatever was found.
    pub fn assume(&mut self, value: Value, zeros: u8) {
        self.0[value.index()] = zeros;
    }

    /// Works an instruction's out again, from those of its operands.
    pub fn derive(&mut self, kernel: &Kernel, inst: Value) {
        self.0[inst.index()] = of_op(kernel, &kernel[inst].op, |value| self.of(value)).min(WIDEST);
    }

    /// Of a sum of products.
    pub fn of_terms<'t>(&self, terms: impl IntoIterator<Item = (&'t [Value], i64)>) -> u8 {
        let of_term = |(factors, coefficient): (&[Value], i64)| {
            zeros_of(coefficient as u64) + factors.iter().map(|&factor| self.of(factor)).sum::<u8>()
        };
        terms.into_iter().map(of_term).fold(WIDEST, u8::min)
    }
}

fn of_op(kernel: &Kernel, op: &Op, zeros: impl Fn(Value) -> u8) -> u8 {
    use BinaryOp::*;
    match *op {
        Op::Binary(Add | Sub | Or | Xor | SMin | SMax | UMin | UMax, a, b) | Op::Select(_, a, b) => {
            zeros(a).min(zeros(b))
        }
        Op::Binary(Mul, a, b) => zeros(a) + zeros(b),
        Op::Binary(And, a, b) => zeros(a).max(zeros(b)),
        Op::Binary(Shl, a, b) => zeros(a) + kernel.as_const(b).map_or(0, |bits| bits.min(WIDEST.into()) as u8),
        Op::Convert(Conversion::SExt | Conversion::ZExt | Conversion::Trunc, a) => zeros(a),
        Op::Offset { base, index, stride } => zeros(base).min(zeros(index) + zeros_of(stride.into())),
        _ => 0,
    }
}

pub fn mark(kernel: &mut Kernel, argument: &dyn Fn(u32) -> u8) {
    for variable in kernel.variables.iter_mut().filter(|variable| variable.space == Space::Local) {
        variable.align = variable.align.max(1 << WIDEST);
    }
    let cfg = Cfg::new(kernel);
    let (zeros, mut polynomials) = (Zeros::new(kernel, &cfg, argument), Polynomials::default());
    for inst in Vec::from_iter(cfg.order().iter().flat_map(|&block| kernel[block].insts.iter().copied())) {
        let Some((root, bytes)) = kernel[inst].op.pointer().map(|pointer| kernel.split_offset(pointer)) else {
            continue;
        };
        // The constants of an index and of the offset past it may cancel.
        let known = match kernel[root].op {
            Op::Offset { base, index, stride } => {
                let index = polynomials.of(kernel, index);
                let varying =
                    zeros.of_terms(index.terms.iter().map(|(factors, coefficient)| (&factors[..], *coefficient)));
                let fixed = index.constant.wrapping_mul(stride.into()).wrapping_add(bytes);
                zeros.of(base).min(varying + zeros_of(stride.into())).min(zeros_of(fixed as u64))
            }
            _ => zeros.of(root).min(zeros_of(bytes as u64)),
        };
        if let Op::Load { align, .. } | Op::Store { align, .. } = &mut kernel[inst].op {
            *align = (*align).max(1 << known);
        }
    }
}
