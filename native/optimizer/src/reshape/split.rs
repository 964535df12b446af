//! Makes two axes of an index that the body takes apart itself, as with `row = i / n` and `column = i % n`.

use std::collections::BTreeSet;

use zonda_ir::analysis::{Analyses, is_invariant};
use zonda_ir::{BinaryOp, Builder, Kernel, Op, Predicate, Type, Value, passes};
use zonda_kernel::{Extent, Function};

use super::axes;

/// Each is one more program to make.
const MAX_DIVISORS: usize = 4;

pub struct Split {
    axis: u8,
    divisor: Value,
    /// Divisions and remainders of the index, each with what it divides by. That must be a multiple of the divisor.
    parts: Vec<[Value; 2]>,
}

/// The dividend and the divisor as the Java has them. A division by -1 has become one of the negated number by 1.
fn as_written(kernel: &Kernel, [dividend, divisor]: [Value; 2]) -> [Value; 2] {
    let minus_one = Some(Type::I32.mask());
    if let Op::Select(test, _, written) = kernel[divisor].op
        && matches!(kernel[test].op, Op::Compare(Predicate::Eq, a, b) if a == written && kernel.as_const(b) == minus_one)
    {
        return match kernel[dividend].op {
            Op::Select(its_test, _, plain) if its_test == test => [plain, written],
            _ => [dividend, written],
        };
    }
    [dividend, divisor]
}

/// Writes the shifts and masks of an index as the divisions that they are.
pub fn show_divisions(kernel: &mut Kernel) {
    passes::rewrite(kernel, |ir, inst| {
        let Op::Binary(op, index, by) = ir.kernel[inst].op else { return None };
        let by = ir.kernel.as_const(by).filter(|_| matches!(ir.kernel[index].op, Op::Index(_)))?;
        let (op, divisor) = match op {
            BinaryOp::LShr | BinaryOp::AShr if by < 31 => (BinaryOp::UDiv, 1 << by),
            BinaryOp::And if by < 1 << 30 && (by + 1).is_power_of_two() => (BinaryOp::URem, by + 1),
            _ => return None,
        };
        // The builder would fold it back.
        let divisor = ir.int(Type::I32, divisor as i64);
        ir.kernel[inst].op = Op::Binary(op, index, divisor);
        None
    });
}

impl Split {
    /// Those that take all of the index's divisions come first.
    pub fn find(analyses: &Analyses, axis: u8) -> Vec<Split> {
        let kernel = analyses.kernel;
        let divisions = Vec::from_iter(analyses.instructions().filter_map(|(_, inst)| {
            let Op::Binary(BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::UDiv | BinaryOp::URem, a, b) = kernel[inst].op
            else {
                return None;
            };
            let [dividend, by] = as_written(kernel, [a, b]);
            (kernel[dividend].op == Op::Index(axis) && is_invariant(kernel, by)).then_some([inst, by])
        }));
        let divisors =
            Vec::from_iter(BTreeSet::from_iter(divisions.iter().map(|it| it[1])).into_iter().take(MAX_DIVISORS));
        let whole = |&divisor: &Value| Split { axis, divisor, parts: divisions.clone() };
        let own = |&divisor: &Value| Split {
            axis,
            divisor,
            parts: divisions.iter().copied().filter(|it| it[1] == divisor).collect(),
        };
        divisors.iter().map(whole).chain(divisors.iter().filter(|_| divisors.len() > 1).map(own)).collect()
    }

    pub fn extent(&self, body: &Function, scalars: &[u64], mut extent: Extent) -> Option<(Extent, u8)> {
        let positive = |value: Value| axes::number(body, value, scalars).filter(|&it| it > 0);
        let (divisor, whole) = (positive(self.divisor)?, extent[usize::from(self.axis)]);
        self.parts.iter().all(|it| positive(it[1]).is_some_and(|by| by % divisor == 0)).then_some(())?;
        extent[usize::from(self.axis)] = divisor as u64;
        let rows = whole.is_multiple_of(divisor as u64).then(|| whole / divisor as u64)?;
        Some((axes::inserted(extent, self.axis + 1, rows), self.axis))
    }

    pub fn apply(&self, kernel: &mut Kernel) {
        let (high, low) = (axes::insert(kernel, self.axis + 1), axes::index(kernel, self.axis));
        let (body, start) = (kernel.vacate_entry(), kernel.add_block());
        let mut ir = Builder::new(kernel, start);
        let divisor = axes::recompute(&mut ir, self.divisor);
        let join = |ir: &mut Builder, high: Value| {
            let skipped = ir.binary(BinaryOp::Mul, high, divisor);
            ir.binary(BinaryOp::Add, skipped, low)
        };
        let whole = join(&mut ir, high);
        ir.jump(body, &[]);
        // The new sum keeps the index that everything else gives up.
        let sum = kernel[whole].op.clone();
        kernel.map_operands(|value| if value == low { whole } else { value });
        kernel[whole].op = sum;
        Builder::new(kernel, Kernel::ENTRY).jump(start, &[]);
        passes::rewrite(kernel, |ir, inst| {
            let &[_, by] = self.parts.iter().find(|part| part[0] == inst)?;
            let factor = if by == self.divisor { ir.int(Type::I32, 1) } else { ir.binary(BinaryOp::SDiv, by, divisor) };
            let Op::Binary(op, ..) = ir.kernel[inst].op else { return None };
            Some(match (op, ir.kernel.as_const(factor)) {
                (BinaryOp::SDiv | BinaryOp::UDiv, Some(1)) => high,
                (BinaryOp::SDiv | BinaryOp::UDiv, _) => ir.binary(op, high, factor),
                (_, Some(1)) => low,
                _ => {
                    let rest = ir.binary(op, high, factor);
                    join(ir, rest)
                }
            })
        });
    }
}
