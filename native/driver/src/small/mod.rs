//! The small profile, for testing clients: every device poses as a modest Intel GPU on Level Zero 1.3.
//!
//! It has no fp64, groups of at most 256, 2 KiB of arguments, and allocations of at most 4 GB. It also withholds what
//! Level Zero does not promise, so that a client which counts on that fails here as it would there: queues start late and
//! run unordered commands backwards, and see the modules below.

mod lanes;
mod npu;
mod residency;
mod tables;
mod watchdog;

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock};

use zonda_engine::{Device, DeviceKind, Error, MemoryKind, Program, Properties, Result, Source, Stream};
use zonda_vendor::settings;

pub use self::npu::discover as discover_npu;
pub use self::watchdog::recover;
use crate::spirv;
use crate::work::Command;

/// `small` turns the profile on, and so does `integrated`, for a GPU that shares the host's memory.
/// It is read once, when the driver is first used.
pub const PROFILE_SETTING: &str = "zonda.driver.profile";

const INTEL: u32 = 0x8086;
const GROUP_SIZE: u32 = 256;
const ARGUMENT_BYTES: u32 = 2048;
/// An Arc A770 reserves a GiB for this much.
const PRIVATE_BYTES: u32 = 8 << 10;

pub fn is_on() -> bool {
    static ON: LazyLock<bool> = LazyLock::new(|| settings::is(PROFILE_SETTING, "small") || is_integrated());
    *ON
}

pub fn is_integrated() -> bool {
    settings::is(PROFILE_SETTING, "integrated")
}

/// Runs a command with only the memory and the time that it is entitled to.
pub fn run(command: &Command, run: impl FnOnce() -> Result<()>) -> Result<()> {
    watchdog::status()?;
    residency::with_memory_of(command, || match command {
        Command::Launch(launch) => tables::withholding(launch, || watchdog::watch(run)),
        _ => run(),
    })
}

pub fn set_resident(address: usize, resident: bool) {
    residency::set_resident(address, resident);
    tables::set_resident(address, resident);
}

pub fn shrink(real: Arc<dyn Device>) -> Arc<dyn Device> {
    let full = real.properties();
    if full.kind == DeviceKind::Npu {
        return real;
    }
    let properties = Properties {
        name: format!("{} (small profile)", full.name),
        kind: DeviceKind::Gpu,
        vendor_id: INTEL,
        integrated: is_integrated(),
        fp64: false,
        max_group_size: full.max_group_size.min(GROUP_SIZE),
        max_group_extent: full.max_group_extent.map(|extent| extent.min(GROUP_SIZE)),
        // Hopper's products of blocks need more.
        local_memory_bytes: full
            .local_memory_bytes
            .min(if zonda_vendor::settings::is("zonda.matrices", "hopper") { 227 } else { 64 } << 10),
        max_allocation_bytes: full.max_allocation_bytes.min(4 << 30),
        max_argument_bytes: full.max_argument_bytes.min(ARGUMENT_BYTES),
        system_pointers: false,
        ..full.clone()
    };
    Arc::new(Small { real, properties })
}

struct Small {
    real: Arc<dyn Device>,
    properties: Properties,
}

impl Small {
    /// A real GPU's memory is out of the host's reach as it is.
    fn hides(&self, kind: MemoryKind) -> bool {
        kind == MemoryKind::Device && !self.properties.asynchronous
    }
}

impl Device for Small {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn build(&self, source: Source<'_>) -> Result<Arc<dyn Program>> {
        match source {
            Source::Spirv { bytes, .. } if spirv::uses_double(bytes) => {
                Err(Error::Build("error: double is not supported on this device".to_owned()))
            }
            Source::Spirv { bytes, .. } if spirv::private_bytes(bytes) > PRIVATE_BYTES => Err(Error::OutOfDeviceMemory),
            Source::Spirv { bytes, constants, options } if let Some(walked) = lanes::walk_y_first(bytes) => {
                self.real.build(Source::Spirv { bytes: bytemuck::cast_slice(&walked), constants, options })
            }
            _ => self.real.build(source),
        }
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize, align: usize) -> Result<NonNull<u8>> {
        let pointer =
            if self.hides(kind) { residency::allocate(bytes, align) } else { self.real.allocate(kind, bytes, align) }?;
        if !self.properties.asynchronous {
            tables::add(pointer.addr().get(), bytes, kind);
        }
        Ok(pointer)
    }

    unsafe fn free(&self, kind: MemoryKind, pointer: NonNull<u8>, bytes: usize, align: usize) {
        tables::remove(pointer.addr().get());
        if self.hides(kind) {
            residency::free(pointer);
        } else {
            // SAFETY: the real device allocated it, with these arguments.
            unsafe { self.real.free(kind, pointer, bytes, align) }
        }
    }

    fn stream(&self) -> Result<Box<dyn Stream>> {
        self.real.stream()
    }

    fn now(&self) -> Result<u64> {
        self.real.now()
    }

    fn status(&self) -> Result<()> {
        watchdog::status().and(self.real.status())
    }

    fn native(&self) -> Result<[*mut c_void; 2]> {
        self.real.native()
    }
}
