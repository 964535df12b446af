//! The instructions of the tensor cores.

use zonda_ir::{MatrixElement, MatrixProduct, MatrixUnit, Op, Value};

use super::function::{Function, emit};

/// Turing has the first of them, and Ampere those that the IR's fragments are shaped for.
const TURING: u32 = 75;
const AMPERE: u32 = 80;

pub fn has_instruction(sm: u32, product: MatrixProduct) -> bool {
    let is_early = !matches!(product.elements[0], MatrixElement::Bf16 | MatrixElement::Tf32);
    product.unit == MatrixUnit::Nvidia && sm >= if is_early { TURING } else { AMPERE }
}

impl Function<'_> {
    pub fn multiply_matrices(&mut self, inst: Value) {
        let Op::MatrixMultiply(product, ref operands) = self.kernel[inst].op else { return };
        let registers = Vec::from_iter(operands.iter().map(|&operand| self.register(operand).to_string()));
        let ([a, b, c], ty) = (product.split(&registers), self.kernel.ty(inst));
        let sums = [self.operand(inst), self.temporary(ty), self.temporary(ty), self.temporary(ty)];
        self.matrix_sums.insert(inst, sums.into());
        let d = &sums.map(|sum| sum.to_string())[..];

        let [left, right] = product.elements.map(|it| it.to_string().replace('i', "s"));
        let (sum, depth) =
            (if ty.is_float() { "f32" } else { "s32" }, MatrixUnit::LINE_BYTES / product.elements[0].bytes());
        let sm = self.sm;
        let mut mma = |rows: usize, depth: u32, fragments: [&[String]; 4]| {
            let fragments = fragments.map(|registers| format!("{{{}}}", registers.join(", "))).join(", ");
            emit!(self, "mma.sync.aligned.m{rows}n8k{depth}.row.col.{sum}.{left}.{right}.{sum} {fragments}");
        };
        if sm >= AMPERE {
            return mma(16, depth, [d, a, b, c]);
        }
        // Turing takes half of each line at a time, and of bytes also only half of the rows.
        let bands = if ty.is_float() { 1 } else { 2 };
        let (left_registers, band_sums) = (2 / bands, 4 / bands);
        for (half, earlier) in [c, d].into_iter().enumerate() {
            for band in 0..bands {
                let [d, c] = [d, earlier].map(|all| &all[band * band_sums..][..band_sums]);
                mma(16 / bands, depth / 2, [d, &a[2 * half + band..][..left_registers], &b[half..][..1], c]);
            }
        }
    }
}
