//! The engines, each shown as a Level Zero driver, and their devices.

use std::ffi::{CStr, CString};
use std::sync::{Arc, LazyLock, OnceLock};

use zonda_engine::{Discovery, Properties};
use zonda_vendor::settings;
use zonda_ze_sys::*;

use crate::failure::{c_string, contained};
use crate::parameter::Object;
use crate::small;

/// The engines that the driver shows to Intel's loader, with commas between.
const ENGINES_SETTING: &str = "zonda.driver.engines";

static ALL: LazyLock<Vec<Arc<Driver>>> = LazyLock::new(|| {
    let driver = |name, discover| Arc::new(Driver { name, discover, started: OnceLock::new() });
    vec![
        driver(c"cpu", zonda_cpu::discover as fn() -> Discovery),
        driver(c"cuda", zonda_cuda::discover),
        driver(c"opencl", zonda_opencl::discover),
        driver(c"vulkan", zonda_vulkan::discover),
    ]
});

static NPU: LazyLock<Arc<Driver>> =
    LazyLock::new(|| Arc::new(Driver { name: c"npu", discover: small::discover_npu, started: OnceLock::new() }));

static SERVES_LOADER: OnceLock<()> = OnceLock::new();

pub struct Driver {
    pub name: &'static CStr,
    discover: fn() -> Discovery,
    started: OnceLock<Started>,
}

pub struct Started {
    pub devices: Vec<Arc<Device>>,
    pub version: CString,
    pub notes: CString,
}

pub struct Device {
    pub engine: Arc<dyn zonda_engine::Device>,
    pub engine_name: &'static CStr,
    pub properties: Properties,
}

impl Object for Driver {
    type Raw = _ze_driver_handle_t;
}

impl Object for Device {
    type Raw = _ze_device_handle_t;
}

/// Makes this copy of the driver list only engines that are asked for and have a device, as a loader's clients expect.
/// OpenCL and Vulkan are not asked for by default: their GPUs would be listed twice.
pub fn serve_loader() {
    SERVES_LOADER.get_or_init(|| {
        zonda_vendor::stay_loaded();
        zonda_vendor::log::start();
    });
}

pub fn drivers() -> Vec<&'static Arc<Driver>> {
    if SERVES_LOADER.get().is_none() {
        return ALL.iter().collect();
    }
    // The loader would not pass an error's description on.
    if let Err(complaint) = settings::check() {
        tracing::error!("{complaint}");
        return Vec::new();
    }
    let wanted = settings::word(ENGINES_SETTING).unwrap_or_else(|| "cpu,cuda".to_owned());
    let named = |name: &str| ALL.iter().find(|driver| driver.name.to_bytes() == name.trim().as_bytes());
    let working = wanted.split(',').filter_map(named).filter(|driver| !driver.started().devices.is_empty());
    small::is_on().then(|| &*NPU).into_iter().chain(working).collect()
}

impl Driver {
    pub fn started(&self) -> &Started {
        self.started.get_or_init(|| {
            let found = contained(|| Ok((self.discover)()))
                .unwrap_or_else(|failure| Discovery { notes: vec![failure.text], ..Discovery::default() });
            let device = |engine: Arc<dyn zonda_engine::Device>| {
                let engine = if small::is_on() { small::shrink(engine) } else { engine };
                Arc::new(Device { properties: engine.properties().clone(), engine, engine_name: self.name })
            };
            Started {
                devices: found.devices.into_iter().map(device).collect(),
                version: c_string(&found.version),
                notes: c_string(&found.notes.iter().map(|note| note.replace('\n', " ")).collect::<Vec<_>>().join("\n")),
            }
        })
    }
}
