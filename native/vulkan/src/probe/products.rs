//! Finds out whether cooperative matrices hold their elements where a matrix unit's fragments do.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use zonda_engine::{Error, Result};
use zonda_ir::eval::float_bits;
use zonda_ir::{Builtin, MatrixElement, MatrixProduct, MatrixUnit, Type, Value};

use super::{Answer, Probe};
use crate::abilities::poses_as;
use crate::gpu::Gpu;
use crate::matrices;
use crate::shader::Target;

impl Probe {
    /// A cell for each lane. Gives the place of the first, and the lane's own.
    fn cells(&mut self, lanes: u32, bits: impl Fn(u32) -> u64) -> (usize, Value) {
        let (place, first) = (self.table.len(), self.cell(bits(0)));
        self.table.extend((1..lanes).map(bits));
        let ir = &mut self.builder();
        let lane = ir.builtin(Builtin::SubGroupLane, 0, Type::I32);
        (place, ir.offset(first, lane, 8))
    }

    fn ask_about_product(&mut self, product: MatrixProduct) -> Vec<Answer> {
        let (unit, bytes, ty) = (product.unit, product.elements[0].bytes(), product.elements[0].sum());
        let noise = |key: (usize, u32, u32)| (FxBuildHasher.hash_one(key) >> 8) as u8;
        // The value and the bits of the element at a byte of a line. No sum of floats is rounded.
        let element = |side: usize, line: u32, byte: u32| match (product.elements[0], noise((side, line, byte))) {
            (MatrixElement::I8, bits) => (i32::from(bits as i8), u64::from(bits)),
            (MatrixElement::U8, bits) => (i32::from(bits), u64::from(bits)),
            (_, bits) => (i32::from(bits % 16), float_bits(Type::F16, f64::from(bits % 16))),
        };
        // Ints must wrap round.
        let start =
            |[row, column]: [u32; 2]| if ty.is_float() { 0 } else { i32::MAX } - i32::from(noise((2, row, column)));
        let bits_of = |sum: i32| if ty.is_float() { float_bits(ty, sum.into()) } else { u64::from(sum as u32) };

        let mut operands = Vec::new();
        for (side, register) in (0..2).flat_map(|side| (0..unit.registers(side)).map(move |it| (side, it))) {
            let (_, cell) = self.cells(unit.lanes(), |lane| {
                let [line, first] = unit.place(side, lane, register);
                (0..4).step_by(bytes as usize).map(|byte| element(side, line, first + byte).1 << (8 * byte)).sum()
            });
            operands.push(self.builder().load(Type::I32, cell));
        }
        let sum_cells = |sum| self.cells(unit.lanes(), |lane| bits_of(start(unit.place_of_sum(lane, sum))));
        let (cells, ir) = (Vec::from_iter((0..unit.sums()).map(sum_cells)), &mut self.builder());
        operands.extend(cells.iter().map(|&(_, cell)| ir.load(ty, cell)));
        let mut answers = Vec::new();
        for (sum, (value, (place, cell))) in (0..).zip(ir.multiply_matrices(product, &operands).into_iter().zip(cells))
        {
            ir.store(cell, value);
            answers.extend((0..unit.lanes()).map(|lane| {
                let [row, column] = unit.place_of_sum(lane, sum);
                let along = (0..MatrixUnit::LINE_BYTES).step_by(bytes as usize);
                let terms = along.map(|byte| element(0, row, byte).0 * element(1, column, byte).0);
                (place + lane as usize, bits_of(terms.fold(start([row, column]), i32::wrapping_add)))
            }));
        }
        answers
    }
}

/// A target that has the device's matrix unit, if that gives right products.
pub fn with_matrices(gpu: &'static Gpu, plain: &Target) -> Result<Target> {
    let Some(unit) = gpu.abilities.matrix_unit else { return Ok(plain.clone()) };
    let mut probe = Probe::new();
    probe.kernel.sub_group_size = Some(unit.lanes());
    let answers = matrices::products(unit).map(|product| probe.ask_about_product(product)).concat();
    let is_right = match probe.run(gpu, Some(unit)) {
        Ok(table) => poses_as("idle") || answers.iter().all(|&(place, bits)| table[place] == bits),
        Err(Error::Build(_)) => false,
        Err(other) => return Err(other),
    };
    if !is_right {
        tracing::warn!(
            "The cooperative matrices of {} are not as Zonda expects, so it multiplies narrow numbers slowly there. \
             -Dzonda.matrices=none may be faster",
            gpu.abilities.properties.name
        );
    }
    Ok(Target { matrix_unit: is_right.then_some(unit), ..plain.clone() })
}
