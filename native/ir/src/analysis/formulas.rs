//! Values that follow from a kernel's arguments alone, so that the host can work them out before a launch.

use crate::eval::evaluate;
use crate::{Kernel, Op, Value};

/// Past this, a formula is not worth following.
const MAX_STEPS: usize = 256;

pub struct Formulas {
    /// Each comes after its operands.
    steps: Vec<Value>,
    results: Vec<Value>,
}

impl Formulas {
    /// Nothing if one of the values depends on memory, on a branch, or on where a work-item is.
    pub fn of(kernel: &Kernel, results: &[Value]) -> Option<Formulas> {
        let mut formulas = Formulas { steps: Vec::new(), results: results.to_vec() };
        results.iter().try_for_each(|&result| formulas.add(kernel, result, 0))?;
        Some(formulas)
    }

    fn add(&mut self, kernel: &Kernel, value: Value, depth: usize) -> Option<()> {
        use Op::*;
        let op = &kernel[value].op;
        let is_exact = matches!(
            op,
            Const(_)
                | Argument { .. }
                | Unary(..)
                | Binary(..)
                | Compare(..)
                | Select(..)
                | Convert(..)
                | Offset { .. }
        );
        if !self.steps.contains(&value) {
            (is_exact && self.steps.len() + depth < MAX_STEPS).then_some(())?;
            op.operands().into_iter().try_for_each(|operand| self.add(kernel, operand, depth + 1))?;
            self.steps.push(value);
        }
        Some(())
    }

    /// `argument` gives the bits of an argument's leaf. Nothing if a result is unspecified, as a quotient by zero is.
    pub fn evaluate(&self, kernel: &Kernel, argument: impl Fn(Value) -> u64) -> Option<Vec<u64>> {
        let mut known: Vec<Option<u64>> = Vec::with_capacity(self.steps.len());
        let bits_of = |known: &[Option<u64>], value| known[self.steps.iter().position(|&step| step == value)?];
        for &step in &self.steps {
            known.push(match kernel[step].op {
                Op::Argument { .. } => Some(argument(step)),
                ref op => evaluate(kernel, op, kernel.ty(step), |operand| bits_of(&known, operand)),
            });
        }
        self.results.iter().map(|&result| bits_of(&known, result)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{BinaryOp, Builder, Type};

    #[test]
    fn only_what_follows_from_the_arguments_is_worked_out() {
        let mut kernel = Kernel::new("k");
        let (base, width) = (kernel.add_argument("base", Type::GLOBAL_PTR), kernel.add_argument("width", Type::I32));
        let mut ir = Builder::new(&mut kernel, Kernel::ENTRY);
        let hundred = ir.int(Type::I32, 100);
        let rows = ir.binary(BinaryOp::SDiv, hundred, width);
        let end = ir.offset(base, rows, 2);
        let loaded = ir.load(Type::I32, end);
        let sum = ir.binary(BinaryOp::Add, loaded, rows);

        let formulas = Formulas::of(&kernel, &[rows, end]).unwrap();
        let with_width = |bits| formulas.evaluate(&kernel, |leaf| if leaf == base { 1000 } else { bits });
        assert_eq!(with_width(7), Some(vec![14, 1028]));
        assert_eq!(with_width(0), None);
        assert!(Formulas::of(&kernel, &[rows, sum]).is_none());
    }
}
