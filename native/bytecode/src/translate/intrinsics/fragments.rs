//! NVIDIA's products of matrix fragments, for Java that keeps the fragments itself.

use zonda_ir::{BinaryOp, MatrixElement, MatrixProduct, MatrixUnit};

use crate::translate::value::{Java, Referent};
use crate::translate::{Result, Translator, invalid};

/// In the order of the constants in `Intrinsics`.
const ELEMENTS: [MatrixElement; 3] = [MatrixElement::F16, MatrixElement::Bf16, MatrixElement::I8];

impl Translator<'_, '_> {
    pub(super) fn has_fragments(&mut self) -> Java {
        let units = self.session.target.capabilities.matrix_units;
        self.int(units.is_some_and(|units| units.unit == MatrixUnit::Nvidia).into()).into()
    }

    pub(super) fn multiply_fragments(&mut self, arguments: &[Java]) -> Result<Java> {
        let [kind, words @ .., sums, first] = arguments else { return invalid() };
        let element = self.known(kind.number()?).and_then(|kind| ELEMENTS.get(kind as usize));
        let (Some(&element), Some(&Referent::Array(sums))) = (element, sums.reference()?.only()) else {
            return invalid();
        };
        let (mut operands, first) = (words.iter().map(Java::number).collect::<Result<Vec<_>>>()?, first.number()?);
        let (product, mut ir) = (MatrixProduct { unit: MatrixUnit::Nvidia, elements: [element; 2] }, self.ir());
        let places = Vec::from_iter((0..product.unit.sums()).map(|sum| {
            let index = ir.binary_imm(BinaryOp::Add, first, sum.into());
            ir.offset(sums.pointer, index, element.sum().bytes())
        }));
        operands.extend(places.iter().map(|&place| ir.load(element.sum(), place)));
        let results = ir.multiply_matrices(product, &operands);
        places.into_iter().zip(results).for_each(|(place, sum)| ir.store(place, sum));
        Ok(Java::Nothing)
    }
}
