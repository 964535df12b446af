//! The tensor maps that a launch hands to a kernel's [bulk copies](crate::ptx::bulk).

use std::ptr;

use zonda_engine::Argument;
use zonda_ir::analysis::Formulas;
use zonda_ir::{BlockCopy, Kernel, Op, Value, eval};

use crate::api::{self, TensorMaps};
use crate::ptx::bulk;

pub struct Maps {
    kernel: Kernel,
    sources: Vec<(BlockCopy, Formulas)>,
}

#[derive(Default)]
pub struct Map {
    pub encoded: api::CUtensorMap,
    /// 0 if the hardware does not take the matrix, as where its rows do not start at multiples of 16 bytes.
    pub exists: u32,
}

impl Maps {
    /// Nothing for a kernel that needs none.
    pub fn of(kernel: &Kernel) -> Option<Maps> {
        let with_formulas = |source: bulk::Source| {
            (source.copy, Formulas::of(kernel, &source.operands).expect("other sources have been dropped"))
        };
        let sources = Vec::from_iter(bulk::sources(kernel).into_iter().map(with_formulas));
        (!sources.is_empty()).then(|| Maps { kernel: kernel.clone(), sources })
    }

    pub fn for_launch(&self, api: Option<&TensorMaps>, declared: &[Argument], arguments: &[u8]) -> Vec<Map> {
        let kernel = &self.kernel;
        let argument = |leaf: Value| {
            let Op::Argument { index, offset } = kernel[leaf].op else { unreachable!("only arguments are asked for") };
            let start = (declared[index as usize].offset + offset) as usize;
            eval::bits_of(&arguments[start..][..kernel.ty(leaf).bytes() as usize])
        };
        let map = |(copy, formulas): &(BlockCopy, Formulas)| {
            let shape = Shape::of(*copy, formulas.evaluate(kernel, argument)?.try_into().ok()?)?;
            shape.encode(api?, *copy)
        };
        self.sources.iter().map(|source| map(source).unwrap_or_default()).collect()
    }
}

#[derive(Debug, PartialEq)]
struct Shape {
    start: u64,
    extents: [u64; 3],
    pitches: [u64; 2],
}

impl Shape {
    /// CUDA wants rows and planes in order and apart, even where there is only one.
    fn of(copy: BlockCopy, [start, row_pitch, plane_pitch, width, height, planes]: [u64; 6]) -> Option<Shape> {
        let extents = [width, height, planes];
        let pitch = |given: u64, extent: u64, least: u64| match extent {
            1 => least.checked_next_multiple_of(16),
            _ => (given >= least).then_some(given),
        };
        extents.iter().all(|&extent| extent <= i32::MAX as u64).then_some(())?;
        let rows = pitch(row_pitch, height, width * u64::from(copy.element_bytes))?;
        Some(Shape { start, extents, pitches: [rows, pitch(plane_pitch, planes, rows.checked_mul(height)?)?] })
    }

    /// The driver knows what else the hardware asks.
    fn encode(&self, api: &TensorMaps, copy: BlockCopy) -> Option<Map> {
        let element = match copy.element_bytes {
            1 => api::CU_TENSOR_MAP_DATA_TYPE_UINT8,
            _ => api::CU_TENSOR_MAP_DATA_TYPE_UINT16,
        };
        let (mut map, part, steps) = (Map { exists: 1, ..Map::default() }, [copy.width(), copy.height(), 1], [1; 3]);
        // SAFETY: the map is aligned, each array has the length that three axes need, and the matrix is not touched.
        let status = unsafe {
            (api.cuTensorMapEncodeTiled)(
                &mut map.encoded,
                element,
                3,
                ptr::without_provenance_mut(self.start as usize),
                self.extents.as_ptr(),
                self.pitches.as_ptr(),
                part.as_ptr(),
                steps.as_ptr(),
                api::CU_TENSOR_MAP_INTERLEAVE_NONE,
                api::CU_TENSOR_MAP_SWIZZLE_128B,
                api::CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                api::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
            )
        };
        (status == api::CUDA_SUCCESS).then_some(map)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_and_planes_that_overlap_have_no_map() {
        let halves = BlockCopy { element_bytes: 2, lines: 128, across: false };
        let pitches = |source| Shape::of(halves, source).map(|shape| shape.pitches);
        assert_eq!(pitches([0, 256, 0, 100, 10, 1]), Some([256, 2560]));
        assert_eq!(pitches([0, 0, 4096, 100, 1, 3]), Some([208, 4096]));
        assert_eq!(pitches([0, 192, 0, 100, 10, 1]), None);
        assert_eq!(pitches([0, 256, 2048, 100, 10, 3]), None);
        assert_eq!(pitches([0, 1 << 33, 0, 1 << 31, 10, 1]), None);
    }
}
