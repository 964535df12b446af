//! A device, and what the runtime keeps for it. Devices last as long as the process, also when they are lost.

use std::sync::Once;

use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use zonda_kernel::{Capabilities, Compiled, DotProducts, MatrixUnits};
use zonda_libraries::Candidate;
use zonda_ze::{self as ze, Context, MemoryKind};

use crate::Result;
use crate::derived::Derived;
use crate::lane::Lane;
use crate::loss::Loss;
use crate::pool::Pool;
use crate::program::Program;
use crate::queue::Queue;

pub(crate) const INTEL: u32 = 0x8086;
pub(crate) const NVIDIA: u32 = 0x10de;
const AMD: u32 = 0x1002;
/// Intel's driver reserves this for each lane of the card, and for each instance of a kernel.
const INTEL_PRIVATE_BYTES: u32 = 4 << 10;

pub struct Device {
    id: String,
    number: usize,
    level_zero: ze::Device,
    profile: ze::Profile,
    matrix_units: Option<MatrixUnits>,
    dot_products: DotProducts,
    /// Made on first use, since listing a GPU should not take memory on it.
    context: OnceCell<Context>,
    pub(crate) pool: Pool,
    pub(crate) programs: Derived<Program>,
    /// Kernels as plans run them.
    pub(crate) rewritten: Derived<Compiled>,
    pub(crate) providers: OnceCell<Vec<Candidate>>,
    #[expect(clippy::vec_box, reason = "a lane is large, and moves in and out on every launch")]
    pub(crate) idle_lanes: Mutex<Vec<Box<Lane>>>,
    pub(crate) queue: Queue,
    pub(crate) loss: Loss,
    pub(crate) slow_doubles_warning: Once,
}

impl Device {
    pub(crate) fn new(id: String, number: usize, level_zero: ze::Device) -> ze::Result<Device> {
        let profile = level_zero.profile()?;
        Ok(Device {
            id,
            number,
            matrix_units: crate::matrices::units_of(&level_zero, &profile),
            dot_products: crate::matrices::dot_products_of(&level_zero, &profile),
            profile,
            level_zero,
            context: OnceCell::new(),
            pool: Pool::default(),
            programs: Derived::default(),
            rewritten: Derived::default(),
            providers: OnceCell::new(),
            idle_lanes: Mutex::default(),
            queue: Queue::default(),
            loss: Loss::default(),
            slow_doubles_warning: Once::new(),
        })
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// Tells it from the process's other devices.
    pub fn number(&self) -> usize {
        self.number
    }

    pub fn level_zero(&self) -> &ze::Device {
        &self.level_zero
    }

    pub fn profile(&self) -> &ze::Profile {
        &self.profile
    }

    /// The context that holds all of its tensors.
    pub fn context(&self) -> Result<&Context> {
        Ok(self.context.get_or_try_init(|| Context::new(&self.level_zero))?)
    }

    /// Frees the memory and the command lists that wait to be used again.
    pub fn free_idle(&self) {
        // If waiting fails, the next work is told.
        let _ = self.drain();
        drop(std::mem::take(&mut *self.idle_lanes.lock()));
        self.pool.empty();
    }

    /// Frees all that is kept only for speed.
    pub fn drop_caches(&self) {
        self.free_idle();
        self.programs.clear();
    }

    /// # Safety
    /// The device is not in use, and is never used or dropped afterwards.
    pub(crate) unsafe fn shut_down(&self) {
        self.drop_caches();
        // SAFETY: the originals are not touched again, so these are their only owners.
        drop(unsafe { (std::ptr::read(&self.providers), std::ptr::read(&self.context)) });
    }

    pub(crate) fn is_vulkan(&self) -> bool {
        self.level_zero.driver().engine() == Some("vulkan")
    }

    /// Whether its memory is the host's own, so that nothing need be staged.
    pub(crate) fn shares_memory(&self) -> bool {
        self.profile.is_cpu && self.profile.system_pointers
    }

    /// The kind of memory for tensors, and for copies of arrays. An integrated GPU works on the host's in place.
    pub(crate) fn working_memory(&self) -> MemoryKind {
        let it = &self.profile;
        if it.integrated && !it.is_cpu && it.host_atomics { MemoryKind::Host } else { MemoryKind::Device }
    }

    pub fn capabilities(&self) -> Capabilities {
        let profile = &self.profile;
        let is_intel_gpu = !profile.is_cpu && profile.vendor_id == INTEL;
        let sizes = profile.sub_group_sizes.iter().copied();
        Capabilities {
            cpu: profile.is_cpu,
            fp64: profile.fp64,
            software_subnormals: profile.software_subnormals,
            approximations: !profile.is_cpu,
            int64_atomics: profile.int64_atomics,
            local_int64_atomics: profile.local_int64_atomics,
            float_atomic_add: profile.float_atomic_add && (profile.double_atomic_add || !profile.fp64),
            // Intel's GPUs offer several. Sixteen fills their units without running short of registers.
            sub_group_size: sizes.clone().min_by_key(|size| size.abs_diff(16)),
            sub_group_sizes: sizes.filter(|size| size.is_power_of_two()).fold(0, |all, size| all | size),
            max_group_size: profile.max_group_size,
            local_memory_bytes: profile.local_memory_bytes,
            // OpenCL's CPU runtimes keep a whole group's arrays on one thread's stack, and Vulkan states no limit.
            private_memory_bytes: if is_intel_gpu || self.is_vulkan() || profile.is_cpu && !self.shares_memory() {
                INTEL_PRIVATE_BYTES
            } else {
                u32::MAX
            },
            compute_units: profile.compute_units,
            simd_width: profile.simd_width,
            intel_compiler: is_intel_gpu,
            // Level Zero has no property for these. Intel's 128 registers of 32 bytes are shared by sixteen lanes.
            registers: if [NVIDIA, AMD].contains(&profile.vendor_id) && !profile.is_cpu { 255 } else { 64 },
            // AMD's GPUs have as many as NVIDIA's, and spend more of them on addresses.
            spare_group_registers: if profile.vendor_id == NVIDIA { 32 << 10 } else { 24 << 10 },
            matrix_units: self.matrix_units,
            dot_products: self.dot_products,
            aligned_buffers: !profile.is_cpu,
        }
    }

    /// Refuses something that belongs to another device.
    pub(crate) fn require_own(&self, owner: &Device, what: &str) -> Result<()> {
        if self.number == owner.number {
            return Ok(());
        }
        owner.unless_lost(|| Ok(()))?;
        Err(crate::Error::Argument(format!("{what} is on {}, and cannot be used on {}", owner.id, self.id)))
    }
}
