//! Matrix units: the hardware with which a whole sub-group multiplies small matrices in one instruction.
//!
//! Each lane holds a *fragment* of each matrix in a few registers. A row of the left matrix and a column of the right one
//! are *lines* of 32 bytes, whatever their elements are. The instruction adds the products of all pairs of lines to the sums.

use strum::{Display, EnumIter, EnumString, FromRepr};

use crate::{BinaryOp, Builder, Op, Type, Value};

/// Whose instruction it is, and so where its fragments lie.
#[derive(Clone, Copy, Debug, Display, EnumIter, EnumString, Eq, FromRepr, Hash, PartialEq)]
#[repr(u8)]
#[strum(serialize_all = "lowercase")]
pub enum MatrixUnit {
    /// `mma`: 32 lanes, for 16 rows and 8 columns.
    Nvidia = 1,
    /// `dpas` on the Arc A-series: 8 lanes, for 8 rows and 8 columns.
    Intel8,
    /// `dpas` on Intel's later GPUs: 16 lanes, for 8 rows and 16 columns.
    Intel16,
    /// `wmma` on AMD's RDNA 3: 32 lanes, for 16 rows and 16 columns. Two lanes hold the whole of each line.
    Rdna3,
    /// The same on RDNA 4, where those two hold a half each.
    Rdna4,
    /// The cooperative matrices of Mesa's software driver: 8 lanes, for 8 rows and 8 columns.
    Lavapipe,
}

/// What the lines hold. Bytes are summed in ints, exactly, and the rest in floats, in any order and with any rounding.
#[derive(Clone, Copy, Debug, Display, EnumIter, EnumString, Eq, Hash, PartialEq)]
#[strum(serialize_all = "lowercase")]
pub enum MatrixElement {
    I8,
    U8,
    F16,
    Bf16,
    /// A float whose lowest 13 bits are 0.
    Tf32,
}

/// The operands of its instruction are the left fragment, the right one, and the sums.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct MatrixProduct {
    pub unit: MatrixUnit,
    /// Of the left matrix and of the right one. They differ only in the sign of bytes.
    pub elements: [MatrixElement; 2],
}

impl MatrixElement {
    pub fn bytes(self) -> u32 {
        match self {
            MatrixElement::I8 | MatrixElement::U8 => 1,
            MatrixElement::F16 | MatrixElement::Bf16 => 2,
            MatrixElement::Tf32 => 4,
        }
    }

    pub fn sum(self) -> Type {
        if self.bytes() == 1 { Type::I32 } else { Type::F32 }
    }
}

/// A `side` is 0 for the left matrix and its rows, and 1 for the right one and its columns.
impl MatrixUnit {
    pub const LINE_BYTES: u32 = 32;

    pub fn lanes(self) -> u32 {
        match self {
            MatrixUnit::Nvidia | MatrixUnit::Rdna3 | MatrixUnit::Rdna4 => 32,
            MatrixUnit::Intel8 | MatrixUnit::Lavapipe => 8,
            MatrixUnit::Intel16 => 16,
        }
    }

    pub fn lines(self, side: usize) -> u32 {
        match self {
            MatrixUnit::Nvidia => [16, 8][side],
            MatrixUnit::Rdna3 | MatrixUnit::Rdna4 => 16,
            MatrixUnit::Intel8 | MatrixUnit::Intel16 | MatrixUnit::Lavapipe => [8, self.lanes()][side],
        }
    }

    pub fn register(self, side: usize) -> Type {
        if (self, side) == (MatrixUnit::Intel16, 0) { Type::I16 } else { Type::I32 }
    }

    pub fn registers(self, side: usize) -> u32 {
        let copies = if self == MatrixUnit::Rdna3 { 2 } else { 1 };
        copies * self.lines(side) * MatrixUnit::LINE_BYTES / self.register(side).bytes() / self.lanes()
    }

    /// How many each lane has.
    pub fn sums(self) -> u32 {
        self.lines(0) * self.lines(1) / self.lanes()
    }

    /// The line that a lane's register is a part of, and the first byte of that part.
    pub fn place(self, side: usize, lane: u32, register: u32) -> [u32; 2] {
        match (self, side) {
            (MatrixUnit::Nvidia, 0) => [lane / 4 + register % 2 * 8, lane % 4 * 4 + register / 2 * 16],
            (MatrixUnit::Nvidia, _) => [lane / 4, lane % 4 * 4 + register * 16],
            (MatrixUnit::Rdna3, _) => [lane % 16, register * 4],
            (MatrixUnit::Rdna4, _) => [lane % 16, lane / 16 * 16 + register * 4],
            (MatrixUnit::Lavapipe, _) | (_, 0) => [register, lane * self.register(0).bytes()],
            _ => [lane, register * 4],
        }
    }

    /// The row and the column of one of a lane's sums.
    pub fn place_of_sum(self, lane: u32, sum: u32) -> [u32; 2] {
        match self {
            MatrixUnit::Nvidia => [lane / 4 + sum / 2 * 8, lane % 4 * 2 + sum % 2],
            MatrixUnit::Rdna3 => [sum * 2 + lane / 16, lane % 16],
            MatrixUnit::Rdna4 => [lane / 16 * 8 + sum, lane % 16],
            MatrixUnit::Intel8 | MatrixUnit::Intel16 | MatrixUnit::Lavapipe => [sum, lane],
        }
    }
}

impl MatrixProduct {
    /// Each that has a meaning.
    pub fn all() -> impl Iterator<Item = MatrixProduct> {
        use strum::IntoEnumIterator;
        let pairs = || MatrixElement::iter().flat_map(|left| MatrixElement::iter().map(move |right| [left, right]));
        let all =
            MatrixUnit::iter().flat_map(move |unit| pairs().map(move |elements| MatrixProduct { unit, elements }));
        all.filter(|product| product.is_legal())
    }

    pub fn is_legal(self) -> bool {
        let [left, right] = self.elements;
        (left == right || left.bytes() + right.bytes() == 2)
            && (left != MatrixElement::Tf32 || self.unit == MatrixUnit::Nvidia)
    }

    /// The type and the number of the operands, for each of the three fragments.
    pub fn fragments(self) -> [(Type, usize); 3] {
        let [left, right] = [0, 1].map(|side| (self.unit.register(side), self.unit.registers(side) as usize));
        [left, right, (self.elements[0].sum(), self.unit.sums() as usize)]
    }

    /// Cuts a list of operands into the three.
    pub fn split<T>(self, operands: &[T]) -> [&[T]; 3] {
        let [(_, left), (_, right), _] = self.fragments();
        [&operands[..left], &operands[left..][..right], &operands[left + right..]]
    }
}

impl Builder<'_> {
    /// Gives all of this lane's new sums.
    pub fn multiply_matrices(&mut self, product: MatrixProduct, operands: &[Value]) -> Vec<Value> {
        let ty = product.elements[0].sum();
        let first = self.push(Op::MatrixMultiply(product, operands.into()), ty);
        let others = (1..product.unit.sums() as u8).map(|index| self.push(Op::MatrixSum(first, index), ty));
        std::iter::once(first).chain(others).collect()
    }

    /// `function` of an `I32` below `count`, where each of that number's bits adds its own amount to the result. Places in
    /// fragments are such functions of the lane.
    pub fn by_bits(&mut self, number: Value, count: u32, function: impl Fn(u32) -> u32) -> Value {
        let amount = |bit: u32| function(1 << bit).wrapping_sub(function(0));
        let bits = || 0..count.ilog2();
        debug_assert!((0..count).all(|it| {
            function(it) == bits().filter(|bit| it >> bit & 1 == 1).map(amount).fold(function(0), u32::wrapping_add)
        }));
        bits().filter(|&bit| amount(bit) != 0).fold(self.int(Type::I32, function(0).into()), |total, bit| {
            let lowered = self.binary_imm(BinaryOp::LShr, number, bit.into());
            let is_set = self.binary_imm(BinaryOp::And, lowered, 1);
            let added = self.binary_imm(BinaryOp::Mul, is_set, amount(bit).into());
            self.binary(BinaryOp::Add, total, added)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn each_part_of_each_matrix_has_one_register() {
        for unit in MatrixUnit::iter() {
            let all = |count: u32, place: &dyn Fn(u32, u32) -> [u32; 2]| {
                BTreeSet::from_iter((0..unit.lanes()).flat_map(|lane| (0..count).map(move |it| place(lane, it))))
            };
            let grid = |lines: u32, length: u32, step: u32| {
                BTreeSet::from_iter((0..lines).flat_map(|line| (0..length / step).map(move |it| [line, it * step])))
            };
            for side in 0..2 {
                let expected = grid(unit.lines(side), MatrixUnit::LINE_BYTES, unit.register(side).bytes());
                assert_eq!(all(unit.registers(side), &|lane, register| unit.place(side, lane, register)), expected);
            }
            assert_eq!(
                all(unit.sums(), &|lane, sum| unit.place_of_sum(lane, sum)),
                grid(unit.lines(0), unit.lines(1), 1)
            );
        }
    }
}
