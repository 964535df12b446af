//! Finds the matrix unit behind a driver's cooperative matrices.
//!
//! Vulkan does not say which lane holds which element. Zonda assumes the places that the maker's hardware has, and
//! [tries them](crate::probe::with_matrices) before a kernel counts on them.

use ash::vk::{self, ComponentTypeKHR as Component};
use zonda_ir::{MatrixElement, MatrixProduct, MatrixUnit};

use crate::abilities::{AMD, NVIDIA, poses_as};

const RDNA4_CARDS: std::ops::RangeInclusive<u32> = 0x7550..=0x75ff;

/// Each kind of factor, with Vulkan's names for it and for its sums. Every driver with units has these three.
const KINDS: [(MatrixElement, Component, Component); 3] = [
    (MatrixElement::F16, Component::FLOAT16, Component::FLOAT32),
    (MatrixElement::I8, Component::SINT8, Component::SINT32),
    (MatrixElement::U8, Component::UINT8, Component::UINT32),
];

/// Those that a shader may have, on a device with this unit.
pub fn products(unit: MatrixUnit) -> [MatrixProduct; 3] {
    KINDS.map(|(element, ..)| MatrixProduct { unit, elements: [element; 2] })
}

/// How many elements of each line one cooperative product takes.
pub fn depth(product: MatrixProduct) -> u32 {
    match product.unit {
        MatrixUnit::Nvidia => MatrixUnit::LINE_BYTES / product.elements[0].bytes(),
        unit => unit.lines(0),
    }
}

/// AMD's GPUs have had floats of 8 bits since RDNA 4.
pub fn usual_unit(gpu: &vk::PhysicalDeviceProperties, has_float8: bool) -> Option<MatrixUnit> {
    match gpu.vendor_id {
        NVIDIA => Some(MatrixUnit::Nvidia),
        AMD if has_float8 || RDNA4_CARDS.contains(&gpu.device_id) => Some(MatrixUnit::Rdna4),
        AMD => Some(MatrixUnit::Rdna3),
        // The software driver is slower with its matrices than without.
        _ if poses_as("matrices") => Some(MatrixUnit::Lavapipe),
        _ if poses_as("misplaced") => Some(MatrixUnit::Intel8),
        _ => None,
    }
}

pub fn is_offered(unit: MatrixUnit, offers: &[vk::CooperativeMatrixPropertiesKHR]) -> bool {
    products(unit).into_iter().zip(KINDS).all(|(product, (_, factor, sum))| {
        offers.iter().any(|it| {
            [it.m_size, it.n_size, it.k_size] == [unit.lines(0), unit.lines(1), depth(product)]
                && [it.a_type, it.b_type, it.c_type, it.result_type] == [factor, factor, sum, sum]
                && it.saturating_accumulation == vk::FALSE
                && it.scope == vk::ScopeKHR::SUBGROUP
        })
    })
}
