//! Finds the loops that a matrix unit can run: one sum of products, whose factors are narrow numbers that were widened.

use zonda_ir::{BinaryOp, Builder, Conversion, Kernel, MatrixElement, MatrixProduct, Op, Type, Value};
use zonda_kernel::Target;

use crate::lower::staging::Staging;

/// The bits of a float that TF32 lacks.
const DROPPED_BITS: u64 = 0x1fff;

pub struct Factors {
    pub(super) product: MatrixProduct,
    /// Indices into the staged values: the one that differs between rows, and then the one for columns.
    pub(super) staged: [usize; 2],
}

/// The narrow type that holds every value which this one can have.
fn element_of(kernel: &Kernel, value: Value) -> Option<MatrixElement> {
    match (kernel.ty(value), &kernel[value].op) {
        (Type::I32, &Op::Convert(Conversion::SExt, byte)) if kernel.ty(byte) == Type::I8 => Some(MatrixElement::I8),
        (Type::I32, &Op::Convert(Conversion::ZExt, byte)) if kernel.ty(byte) == Type::I8 => Some(MatrixElement::U8),
        (Type::I32, &Op::Binary(BinaryOp::And, _, mask)) => {
            kernel.as_const(mask).filter(|&mask| mask < 256).and(Some(MatrixElement::U8))
        }
        // Such as four bits, less their zero point.
        (Type::I32, &Op::Binary(BinaryOp::Add, field, shift)) => {
            let Op::Binary(BinaryOp::And, _, mask) = kernel[field].op else { return None };
            let [most, shift] = [mask, shift].map(|it| kernel.as_const(it).map(|bits| Type::I32.signed(bits)));
            (most? >= 0 && shift? >= -128 && most? + shift? < 128).then_some(MatrixElement::I8)
        }
        (Type::F32, &Op::Convert(Conversion::FResize, half)) if kernel.ty(half) == Type::F16 => {
            Some(MatrixElement::F16)
        }
        (Type::F32, &Op::Convert(Conversion::Bitcast, bits)) => match kernel[bits].op {
            Op::Binary(BinaryOp::Shl, _, distance) if kernel.as_const(distance) == Some(16) => {
                Some(MatrixElement::Bf16)
            }
            Op::Binary(BinaryOp::And, _, mask) => match kernel.as_const(mask)? {
                mask if mask & 0xffff == 0 => Some(MatrixElement::Bf16),
                mask => (mask & DROPPED_BITS == 0).then_some(MatrixElement::Tf32),
            },
            _ => None,
        },
        _ => None,
    }
}

/// Whether it is a byte that was made a float. Each narrow float holds those exactly.
fn is_small_whole_number(kernel: &Kernel, value: Value) -> bool {
    matches!(kernel[value].op, Op::Convert(Conversion::SToF, whole) if element_of(kernel, whole).is_some())
}

impl Factors {
    pub fn of(staging: &Staging, target: &Target) -> Option<Factors> {
        let (kernel, units) = (&staging.body.kernel, target.capabilities.matrix_units?);
        let &[[sum, next]] = &staging.turn.carried[..] else { return None };
        let multiplied = match kernel[next].op {
            Op::Fma(a, b, term) if term == sum => [a, b],
            Op::Binary(BinaryOp::Add | BinaryOp::FAdd, a, b) if a == sum || b == sum => {
                let Op::Binary(BinaryOp::Mul | BinaryOp::FMul, a, b) = kernel[if a == sum { b } else { a }].op else {
                    return None;
                };
                [a, b]
            }
            _ => return None,
        };
        let along = |axis| staging.staged.iter().position(|it| it.axis == axis && multiplied.contains(&it.value));
        let staged = [along(1)?, along(0)?];
        let values = staged.map(|index| staging.staged[index].value);
        let element = |side: usize| {
            let takes_others = is_small_whole_number(kernel, values[side]);
            element_of(kernel, values[if takes_others { 1 - side } else { side }])
        };
        let product = MatrixProduct { unit: units.unit, elements: [element(0)?, element(1)?] };
        let is_allowed = match product.elements[0] {
            MatrixElement::I8 | MatrixElement::U8 => true,
            MatrixElement::F16 => target.options.fast_math,
            MatrixElement::Bf16 => target.options.fast_math && units.bfloat16,
            MatrixElement::Tf32 => target.options.fast_math && units.tf32,
        };
        (is_allowed && product.is_legal()).then_some(Factors { product, staged })
    }

    /// The narrow bits of a factor, in the low part of an `I32` whose other bits are 0.
    pub(super) fn narrowed(&self, ir: &mut Builder, side: usize, wide: Value) -> Value {
        let element = self.product.elements[side];
        let narrow = match (element, &ir.kernel[wide].op) {
            (MatrixElement::I8 | MatrixElement::U8, _) => ir.resize(wide, Type::I8, false),
            (MatrixElement::F16, &Op::Convert(Conversion::FResize, half)) => half,
            (MatrixElement::F16, _) => ir.convert(Conversion::FResize, wide, Type::F16),
            (MatrixElement::Bf16, _) => {
                let bits = ir.bits(wide);
                let high = match ir.kernel[bits].op {
                    Op::Binary(BinaryOp::Shl, high, distance) if ir.kernel.as_const(distance) == Some(16) => high,
                    _ => ir.binary_imm(BinaryOp::LShr, bits, 16),
                };
                ir.resize(high, Type::I16, false)
            }
            (MatrixElement::Tf32, _) => wide,
        };
        let bits = ir.bits(narrow);
        ir.resize(bits, Type::I32, false)
    }
}
