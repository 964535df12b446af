//! Finds the loops that a matrix unit or a dot product can run: one sum of products, whose factors are narrow numbers that were widened.

use zonda_ir::{
    BinaryOp, Builder, Conversion, Kernel, MatrixElement, MatrixProduct, MatrixUnit, Op, Predicate, Type, Value,
};
use zonda_kernel::{MatrixUnits, Target};

use crate::lower::staging::{Entered, Staging};

/// The bits of a float that TF32 lacks.
const DROPPED_BITS: u64 = 0x1fff;

pub struct Factors {
    pub elements: [MatrixElement; 2],
    /// Indices into the staged values: the one that differs between rows, and then the one for columns.
    pub(in crate::lower::staging) staged: [usize; 2],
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
        let kernel = &staging.body.kernel;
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
        let elements = [element(0)?, element(1)?];
        let is_allowed = elements[0].bytes() == 1 || target.options.fast_math;
        (is_allowed && MatrixProduct { unit: MatrixUnit::Nvidia, elements }.is_legal())
            .then_some(Factors { elements, staged })
    }

    /// The device's units, if they take these.
    pub fn units(&self, target: &Target) -> Option<MatrixUnits> {
        target.capabilities.matrix_units.filter(|units| match self.elements[0] {
            MatrixElement::Bf16 => units.bfloat16,
            MatrixElement::Tf32 => units.tf32,
            left => left == self.elements[1] || units.mixed_bytes,
        })
    }

    pub fn per_word(&self) -> u32 {
        4 / self.elements[0].bytes()
    }

    /// Packs factors of one side into an `I32`. Each is that of an iteration, so many turns after the `first`. If there is
    /// an `end`, the turns from there on give zeros.
    pub(in crate::lower::staging) fn word(
        &self,
        ir: &mut Builder,
        staging: &Staging,
        side: usize,
        elements: &[(&Entered, Value)],
        (first, end): (Value, Option<Value>),
    ) -> Value {
        let (staged, zero) = (&staging.staged[self.staged[side]], ir.int(Type::I32, 0));
        (0..).zip(elements).fold(zero, |word, (place, &(entered, turn))| {
            let within = ir.resize(turn, ir.ty(first), false);
            let (mut number, mut exists) = (ir.binary(BinaryOp::Add, first, within), ir.bool(true));
            if let Some(end) = end {
                let left = ir.binary(BinaryOp::Sub, end, first);
                exists = ir.compare(Predicate::ULt, within, left);
                number = ir.select(exists, number, first);
            }
            let mut run = staging.at(ir, entered, number);
            staged.steps.iter().for_each(|&step| run.write(ir, step));
            let bits = self.narrowed(ir, side, run.value(staged.value));
            let bits = ir.select(exists, bits, zero);
            let raised = ir.binary_imm(BinaryOp::Shl, bits, (32 / self.per_word() * place).into());
            ir.binary(BinaryOp::Or, word, raised)
        })
    }

    /// Whether a side's narrow bits are just what global memory holds, side by side.
    pub fn is_stored(&self, staging: &Staging, side: usize) -> bool {
        let (kernel, staged) = (&staging.body.kernel, &staging.staged[self.staged[side]]);
        let extended = |wide: Value| match kernel[wide].op {
            Op::Convert(Conversion::SExt | Conversion::ZExt, narrow) => Some(narrow),
            _ => None,
        };
        let narrow = match (self.elements[side], &kernel[staged.value].op) {
            (MatrixElement::U8, &Op::Binary(BinaryOp::And, wide, mask)) if kernel.as_const(mask) == Some(255) => {
                extended(wide)
            }
            (MatrixElement::I8 | MatrixElement::U8, _) => extended(staged.value),
            (MatrixElement::F16, &Op::Convert(Conversion::FResize, half)) => match kernel[half].op {
                Op::Convert(Conversion::Bitcast, bits) => Some(bits),
                _ => Some(half),
            },
            (MatrixElement::Bf16, &Op::Convert(Conversion::Bitcast, bits)) => match kernel[bits].op {
                Op::Binary(BinaryOp::Shl, wide, _) => extended(wide),
                _ => None,
            },
            _ => None,
        };
        narrow.filter(|&it| staged.stream == Some(it)).is_some_and(|load| {
            kernel.ty(load).bytes() == self.elements[side].bytes()
                && kernel[load].op.pointer().is_some_and(|it| kernel.ty(it) == Type::GLOBAL_PTR)
        })
    }

    /// Where a turn of an iteration finds a factor that [is stored](Factors::is_stored).
    pub(in crate::lower::staging) fn address(
        &self,
        ir: &mut Builder,
        staging: &Staging,
        side: usize,
        entered: &Entered,
        number: Value,
    ) -> Value {
        let (staged, mut run) = (&staging.staged[self.staged[side]], staging.at(ir, entered, number));
        let earlier = staged.steps.iter().take_while(|step| Some(step.value()) != staged.stream);
        earlier.for_each(|&step| run.write(ir, step));
        run.value(staged.stream.and_then(|load| ir.kernel[load].op.pointer()).expect("the factor is stored"))
    }

    /// The narrow bits of a factor, in the low part of an `I32` whose other bits are 0.
    fn narrowed(&self, ir: &mut Builder, side: usize, wide: Value) -> Value {
        let element = self.elements[side];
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
