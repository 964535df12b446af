//! Finds devices. Each family's drivers start only when one of its devices may be wanted.

use std::cmp::Reverse;
use std::sync::OnceLock;

use zonda_ze::sys::{ZE_DEVICE_TYPE_VPU, text};
use zonda_ze::{Driver, loader};

use crate::device::{INTEL, NVIDIA};
use crate::{Device, Error, Result, loss};

/// Device ids are a family's name and an index.
pub const FAMILIES: [&str; 5] = ["level-zero", "cuda", "cpu", "vulkan", "opencl"];
/// Those before it reach a GPU better, so Vulkan is started only if they have no discrete one.
const VULKAN: usize = 3;
/// Listing OpenCL's devices starts its CPU runtimes, which are slow to load and take over the JVM's signals.
const DEFAULT_FAMILIES: usize = 4;
const MAX_FAMILY_SIZE: usize = 1 << 16;

static FOUND: [OnceLock<Family>; FAMILIES.len()] = [const { OnceLock::new() }; FAMILIES.len()];

#[derive(Default)]
pub struct Family {
    pub drivers: Vec<Driver>,
    pub devices: Vec<Device>,
    /// Why a driver has not started, or leaves a device out.
    pub notes: Vec<String>,
    /// The calls that failed while devices were listed.
    pub errors: Vec<zonda_ze::Error>,
}

impl Family {
    /// `number` is an index into [`FAMILIES`].
    pub fn get(number: usize) -> &'static Family {
        FOUND[number].get_or_init(|| Family::find(number))
    }

    fn find(number: usize) -> Family {
        let name = FAMILIES[number];
        let mut family = Family::default();
        family.drivers = if name == "level-zero" {
            family.notes = match loader::get() {
                Some(Ok(found)) => found.errors.iter().map(ToString::to_string).collect(),
                Some(Err(missing)) => vec![missing.to_string()],
                None => vec![format!("-D{} is none", loader::LOADER_SETTING)],
            };
            loader::drivers().to_vec()
        } else {
            let built_in = family.keep(Driver::all(zonda_driver::table())).into_iter().flatten();
            built_in.filter(|driver| driver.engine() == Some(name)).collect()
        };
        for driver in family.drivers.clone() {
            family.notes.extend(driver.engine_report().unwrap_or_default().notes);
            for found in family.keep(driver.devices()).into_iter().flatten() {
                if let Some(npu) = found.properties().ok().filter(|it| it.type_ == ZE_DEVICE_TYPE_VPU) {
                    family.notes.push(format!("{} is left out: an NPU runs no kernels", text(&npu.name)));
                    continue;
                }
                let index = family.devices.len();
                let device =
                    family.keep(Device::new(format!("{name}:{index}"), number * MAX_FAMILY_SIZE + index, found));
                family.devices.extend(device);
            }
        }
        family
    }

    /// One broken driver must not take the other devices away.
    fn keep<T>(&mut self, result: zonda_ze::Result<T>) -> Option<T> {
        result.map_err(|error| self.errors.push(error)).ok()
    }
}

/// Whether one of the families before Vulkan reaches the same card.
fn is_twin(device: &Device) -> bool {
    let uuid = |device: &Device| device.level_zero().properties().ok().map(|it| it.uuid.id);
    let model = |device: &Device| (device.profile().vendor_id, device.profile().device_id);
    let mut others = (0..VULKAN).flat_map(|number| &Family::get(number).devices).filter(|it| !it.profile().is_cpu);
    device.is_vulkan() && others.any(|other| uuid(other) == uuid(device) || model(other) == model(device))
}

/// Whether a variable decides which cards of its maker the process may use. Vulkan's drivers ignore those.
fn is_rationed(device: &Device) -> bool {
    let variable = match device.profile().vendor_id {
        NVIDIA => "CUDA_VISIBLE_DEVICES",
        INTEL => "ZE_AFFINITY_MASK",
        _ => return false,
    };
    device.is_vulkan() && std::env::var_os(variable).is_some()
}

/// Whether it may be chosen without being named.
fn is_wanted(device: &Device) -> bool {
    !device.profile().software && !is_twin(device) && !is_rationed(device)
}

/// The best comes first.
fn devices_of(families: std::ops::Range<usize>) -> Vec<&'static Device> {
    let mut devices: Vec<_> = families.flat_map(|number| &Family::get(number).devices).map(Device::reopened).collect();
    devices.sort_by_cached_key(|device| {
        let profile = device.profile();
        let speed = if profile.is_cpu { 0 } else { u64::from(profile.lanes) * u64::from(profile.clock_mhz.max(1)) };
        let is_gpu = !profile.is_cpu;
        Reverse((
            is_wanted(device),
            is_gpu && !profile.integrated,
            is_gpu && !device.is_vulkan(),
            speed,
            device.id() == "cpu:0",
        ))
    });
    devices
}

/// The default device comes first.
pub fn all() -> Vec<&'static Device> {
    [devices_of(0..DEFAULT_FAMILIES), devices_of(DEFAULT_FAMILIES..FAMILIES.len())].concat()
}

/// The largest GPU, a discrete one before an integrated one; or else the CPU.
pub fn fastest() -> Result<&'static Device> {
    static FASTEST: OnceLock<Option<&Device>> = OnceLock::new();
    let fastest = FASTEST.get_or_init(|| {
        let is_discrete = |device: &&Device| !device.profile().is_cpu && !device.profile().integrated;
        let best_of = |families| devices_of(0..families).first().copied();
        best_of(VULKAN).filter(is_discrete).or_else(|| best_of(DEFAULT_FAMILIES))
    });
    fastest.map_or_else(|| by_id("cpu"), |device| Ok(device.reopened()))
}

fn best_gpu() -> Result<&'static Device> {
    let is_gpu = |device: &&Device| !device.profile().is_cpu && is_wanted(device);
    let found = Some(fastest()?).filter(is_gpu).or_else(|| all().into_iter().find(is_gpu));
    found.ok_or_else(|| absent("gpu", (0..FAMILIES.len()).map(Family::get)))
}

fn absent(id: &str, families: impl IntoIterator<Item = &'static Family>) -> Error {
    let present = Vec::from_iter(all().iter().map(|device| device.id()));
    let present = if present.is_empty() { "none".into() } else { present.join(", ") };
    let reasons_of =
        |family: &'static Family| family.notes.iter().cloned().chain(family.errors.iter().map(ToString::to_string));
    let reasons: String = families.into_iter().flat_map(reasons_of).map(|reason| format!("\n  {reason}")).collect();
    Error::Argument(format!("There is no device {id:?}. This machine has: {present}{reasons}"))
}

pub fn by_id(id: &str) -> Result<&'static Device> {
    if id.trim().eq_ignore_ascii_case("gpu") {
        return best_gpu();
    }
    let (name, index) = id.split_once(':').unwrap_or((id, "0"));
    let family = FAMILIES.iter().position(|known| known.eq_ignore_ascii_case(name.trim())).map(Family::get);
    let device = family.zip(index.trim().parse::<usize>().ok()).and_then(|(family, index)| family.devices.get(index));
    device.map(Device::reopened).ok_or_else(|| absent(id, family))
}

/// The device that has this [`Device::number`].
pub fn by_number(number: usize) -> Result<&'static Device> {
    let family = Some(number / MAX_FAMILY_SIZE).filter(|&family| family < FAMILIES.len()).map(Family::get);
    let device = family.and_then(|family| family.devices.get(number % MAX_FAMILY_SIZE));
    device
        .or_else(|| loss::by_number(number))
        .ok_or_else(|| Error::Argument(format!("There is no device numbered {number}")))
}

/// Frees what each device keeps for the life of the process, so that a leak checker sees only real leaks.
///
/// # Safety
/// No device is in use, and none is used again.
pub unsafe fn shut_down() {
    // SAFETY: as the caller says.
    FOUND.iter().filter_map(OnceLock::get).flat_map(|family| &family.devices).for_each(|it| unsafe { it.shut_down() });
}
