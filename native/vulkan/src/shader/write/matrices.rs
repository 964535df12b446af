//! A matrix unit's instruction, as products of cooperative matrices whose elements are the lane's registers.

use rspirv::dr::Operand;
use rspirv::spirv::{
    self, Capability, CooperativeMatrixOperands as Signs, CooperativeMatrixUse as Use, Op as Spv, Word,
};
use rustc_hash::FxHashSet;
use zonda_ir::{MatrixElement, MatrixProduct, MatrixUnit, Type, Value};
use zonda_spirv::sections::ids;

use super::Writer;
use crate::matrices::depth;

impl Writer<'_> {
    pub(super) fn multiply_matrices(&mut self, inst: Value, product: MatrixProduct, operands: &[Value]) {
        self.out.require_extension("SPV_KHR_cooperative_matrix", Capability::CooperativeMatrixKHR);
        let (unit, element, depth) = (product.unit, product.elements[0], depth(product));
        let operands = Vec::from_iter(operands.iter().map(|&operand| self.get(operand)));
        let ([left, right, sums], factor) = (product.split(&operands), self.factor_type(element));
        // A lane's elements of one line come together, though NVIDIA's registers take the lines by turns.
        let factors = [(0, left), (1, right)].map(|(side, registers)| {
            let mut order = Vec::from_iter((0..).zip(registers.iter().copied()));
            order.sort_by_key(|&(register, _)| unit.place(side, 0, register)[0]);
            self.unpack(&Vec::from_iter(order.into_iter().map(|it| it.1)), factor, 4 / element.bytes())
        });
        let types = [
            self.matrix_type(factor, [unit.lines(0), depth], Use::MatrixAKHR),
            self.matrix_type(factor, [depth, unit.lines(1)], Use::MatrixBKHR),
        ];
        let sum = self.ty(element.sum());
        let sums_type = self.matrix_type(sum, [unit.lines(0), unit.lines(1)], Use::MatrixAccumulatorKHR);
        let mut total = self.assemble(sums_type, sums);

        let steps = (MatrixUnit::LINE_BYTES / element.bytes() / depth) as usize;
        for step in 0..steps {
            let [left, right] = [0, 1].map(|side| {
                let lines = FxHashSet::from_iter((0..unit.registers(side)).map(|it| unit.place(side, 0, it)[0])).len();
                // A step takes its share of what the lane has of each line.
                let shares = factors[side].chunks(factors[side].len() / lines / steps).skip(step).step_by(steps);
                self.assemble(types[side], &Vec::from_iter(shares.flatten().copied()))
            });
            let mut operands = ids(&[left, right, total]);
            operands.extend(
                (element == MatrixElement::I8)
                    .then_some(Signs::all() - Signs::SATURATING_ACCUMULATION_KHR)
                    .map(Operand::from),
            );
            total = self.emit_typed(Spv::CooperativeMatrixMulAddKHR, sums_type, operands);
        }
        self.products.insert(inst, total);
        self.matrix_sum(inst, inst, 0);
    }

    pub(super) fn matrix_sum(&mut self, inst: Value, product: Value, index: u8) {
        let (ty, sums) = (self.ty(self.kernel.ty(inst)), self.products[&product]);
        let id = self.emit_typed(Spv::CompositeExtract, ty, vec![Operand::IdRef(sums), u32::from(index).into()]);
        self.define(inst, id);
    }

    fn factor_type(&mut self, element: MatrixElement) -> Word {
        if element == MatrixElement::F16 { self.half_type() } else { self.ty(Type::I8) }
    }

    fn matrix_type(&mut self, element: Word, [rows, columns]: [u32; 2], role: Use) -> Word {
        let numbers = [spirv::Scope::Subgroup as u32, rows, columns, role as u32].map(|number| self.word(number));
        self.out.intern(Spv::TypeCooperativeMatrixKHR, None, [ids(&[element]), ids(&numbers)].concat())
    }

    fn unpack(&mut self, registers: &[Word], element: Word, per_word: u32) -> Vec<Word> {
        let vector = self.out.intern(Spv::TypeVector, None, vec![Operand::IdRef(element), per_word.into()]);
        let mut elements = Vec::new();
        for &register in registers {
            let parts = Operand::IdRef(self.emit_typed(Spv::Bitcast, vector, ids(&[register])));
            let part = |index: u32| self.emit_typed(Spv::CompositeExtract, element, vec![parts.clone(), index.into()]);
            elements.extend((0..per_word).map(part));
        }
        elements
    }

    /// The matrix of which this lane holds these elements.
    fn assemble(&mut self, ty: Word, elements: &[Word]) -> Word {
        let filled = self.emit_typed(Spv::CompositeConstruct, ty, ids(&elements[..1]));
        (0u32..).zip(elements).skip(1).fold(filled, |matrix, (index, &element)| {
            self.emit_typed(Spv::CompositeInsert, ty, [ids(&[element, matrix]), vec![index.into()]].concat())
        })
    }
}
