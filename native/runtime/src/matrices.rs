//! Which matrix units a device has. Level Zero's core has no property for them.

use zonda_ir::MatrixUnit;
use zonda_kernel::{DotProducts, MatrixUnits};
use zonda_vendor::settings;
use zonda_ze as ze;

use crate::device::INTEL;

/// `none` leaves them unused. For tests, the posed GPU also takes the name of the units that it is to have.
const SETTING: &str = "zonda.matrices";

pub(crate) fn units_of(device: &ze::Device, profile: &ze::Profile) -> Option<MatrixUnits> {
    if settings::is(SETTING, "none") {
        return None;
    }
    if let Some(unit) = MatrixUnit::from_repr(profile.matrix_unit) {
        return Some(MatrixUnits { unit, bfloat16: false, tf32: false, mixed_bytes: false, blocks: false });
    }
    let intels = if profile.sub_group_sizes.contains(&8) { MatrixUnit::Intel8 } else { MatrixUnit::Intel16 };
    // The CUDA engine gives a GPU's compute capability as its id. The GTX 16 series only emulates the instruction.
    let (unit, ampere, blocks) = match (device.driver().engine(), profile.vendor_id) {
        (None, INTEL) if has_systolic_arrays(device, profile) => (intels, false, false),
        (Some("cpu"), INTEL) if !profile.is_cpu && settings::is(SETTING, "hopper") => (MatrixUnit::Nvidia, true, true),
        (Some("cpu"), INTEL) if !profile.is_cpu => {
            let posed = if profile.integrated { MatrixUnit::Intel16 } else { MatrixUnit::Intel8 };
            (settings::word(SETTING).and_then(|word| word.parse().ok()).unwrap_or(posed), true, false)
        }
        (Some("cuda"), _) if profile.device_id >= 75 && !profile.name.contains("GTX") => {
            let knows_hopper = || device.driver().engine_report().is_ok_and(|it| !it.version.starts_with("CUDA 11."));
            (MatrixUnit::Nvidia, profile.device_id >= 80, profile.device_id == 90 && knows_hopper())
        }
        _ => return None,
    };
    let is_nvidia = unit == MatrixUnit::Nvidia;
    Some(MatrixUnits { unit, bfloat16: ampere || !is_nvidia, tf32: ampere && is_nvidia, mixed_bytes: true, blocks })
}

pub(crate) fn dot_products_of(device: &ze::Device, profile: &ze::Profile) -> DotProducts {
    if !profile.is_cpu || device.driver().engine() != Some("cpu") || settings::is(SETTING, "none") {
        return DotProducts::NONE;
    }
    #[cfg(target_arch = "x86_64")]
    return match profile.simd_width {
        16 => DotProducts {
            bytes: is_x86_feature_detected!("avx512vnni"),
            bfloat16: is_x86_feature_detected!("avx512bf16"),
        },
        width => DotProducts { bytes: width == 8 && is_x86_feature_detected!("avxvnni"), bfloat16: false },
    };
    #[cfg(not(target_arch = "x86_64"))]
    DotProducts::NONE
}

/// Drivers from before 2023 cannot be asked. Of their GPUs, the Arc A-series and Ponte Vecchio have them.
fn has_systolic_arrays(device: &ze::Device, profile: &ze::Profile) -> bool {
    device.has_dpas().unwrap_or(matches!(profile.device_id, 0x5690..=0x56c2 | 0x0bd5..=0x0bdb))
}
