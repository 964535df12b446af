//! Contexts and the memory that they own.

use std::collections::BTreeMap;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::RwLock;
use zonda_engine::MemoryKind;
use zonda_ze_sys::*;

use crate::engines::{Device, Driver};
use crate::failure::{Failure, Result, require};
use crate::parameter::{Address, Array, Desc, Object, Out, Ref, check_flags};
use crate::{probe, small};

const MAX_ALIGN: usize = 2 << 20;
const PAGE_BYTES: u64 = 4096;

pub struct Context {
    devices: Vec<Arc<Device>>,
    allocations: RwLock<BTreeMap<usize, Allocation>>,
}

struct Allocation {
    device: Arc<Device>,
    kind: MemoryKind,
    start: usize,
    size: usize,
    align: usize,
    id: u64,
}

impl Object for Context {
    type Raw = _ze_context_handle_t;
}

impl Drop for Allocation {
    fn drop(&mut self) {
        probe::count(-1);
        if let Some(pointer) = NonNull::new(self.start as *mut u8) {
            // SAFETY: this is what the engine allocated, and a client frees memory only when its work is done.
            unsafe { self.device.engine.free(self.kind, pointer, self.size, self.align) }
        }
    }
}

impl Context {
    pub fn member(&self, device: &Arc<Device>) -> Result<Arc<Device>> {
        let known = self.devices.iter().any(|member| Arc::ptr_eq(member, device));
        require!(known, ZE_RESULT_ERROR_INVALID_ARGUMENT, "the device is not one of the context's");
        Ok(device.clone())
    }

    /// Looks at the allocation that holds `address`.
    fn find<T>(&self, address: usize, look: impl FnOnce(&Allocation) -> T) -> Option<T> {
        let allocations = self.allocations.read();
        let (_, allocation) = allocations.range(..=address).next_back()?;
        (address - allocation.start < allocation.size).then(|| look(allocation))
    }

    /// The kind of a range, or `None` for ordinary host memory. A range that runs out of its allocation is refused.
    pub fn kind_of(&self, address: usize, bytes: usize) -> Result<Option<MemoryKind>> {
        require!(address.checked_add(bytes).is_some(), ZE_RESULT_ERROR_INVALID_SIZE, "{bytes} bytes are too many");
        let Some((kind, room)) = self.find(address, |found| (found.kind, found.start + found.size - address)) else {
            return Ok(None);
        };
        require!(
            bytes <= room,
            ZE_RESULT_ERROR_INVALID_SIZE,
            "{bytes} bytes at {address:#x}, where its allocation has {room}"
        );
        Ok(Some(kind))
    }

    pub fn owned(&self, address: usize, bytes: usize) -> Result<MemoryKind> {
        self.kind_of(address, bytes)?.ok_or_else(|| foreign(address))
    }

    /// Refuses an address that kernels on `device` cannot use.
    pub fn check_reach(&self, device: &Arc<Device>, address: usize) -> Result {
        if device.properties.system_pointers {
            return Ok(());
        }
        let near = self.find(address, |found| found.kind != MemoryKind::Device || Arc::ptr_eq(&found.device, device));
        require!(
            near.ok_or_else(|| foreign(address))?,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "{address:#x} is on another device"
        );
        Ok(())
    }

    /// Host memory, and shared memory with no device, come from the context's first device.
    fn allocate(
        &self,
        kind: MemoryKind,
        device: Option<&Arc<Device>>,
        size: usize,
        align: usize,
        relaxed: bool,
    ) -> Result<*mut c_void> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let device = self.member(device.unwrap_or(&self.devices[0]))?;
        let (limit, total) = (device.properties.max_allocation_bytes, device.properties.memory_bytes);
        let align = align.max(1);
        require!(size > 0, ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "the size is 0");
        require!(
            align.is_power_of_two() && align <= MAX_ALIGN,
            ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT,
            "the alignment {align} is not a power of two up to {MAX_ALIGN}"
        );
        require!(
            relaxed || size as u64 <= limit,
            ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
            "{size} bytes; one allocation may have {limit}"
        );
        require!(
            kind == MemoryKind::Host || size as u64 <= total,
            ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
            "{size} bytes; the device has {total}"
        );
        let pointer = device.engine.allocate(kind, size, align)?.as_ptr();
        let (start, id) = (pointer as usize, NEXT_ID.fetch_add(1, Ordering::Relaxed));
        probe::count(1);
        self.allocations.write().insert(start, Allocation { device, kind, start, size, align, id });
        Ok(pointer.cast())
    }
}

fn foreign(address: usize) -> Failure {
    Failure::new(ZE_RESULT_ERROR_INVALID_ARGUMENT, format!("{address:#x} is not in memory that this context allocated"))
}

/// Checks the flags of a descriptor, and says whether it relaxes the limit on size.
fn relaxes<T: Tagged>(descriptor: &Desc<T>, flags: u32, known: u32) -> Result<bool> {
    check_flags(flags, known)?;
    let relaxed = descriptor.chained::<ze_relaxed_allocation_limits_exp_desc_t>();
    Ok(relaxed.is_some_and(|relaxed| relaxed.flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE != 0))
}

fn device_relaxes(descriptor: &Desc<ze_device_mem_alloc_desc_t>) -> Result<bool> {
    require!(descriptor.ordinal == 0, ZE_RESULT_ERROR_INVALID_ARGUMENT, "there is no memory {}", descriptor.ordinal);
    relaxes(descriptor, descriptor.flags, 0x7)
}

fn host_relaxes(descriptor: &Desc<ze_host_mem_alloc_desc_t>) -> Result<bool> {
    relaxes(descriptor, descriptor.flags, 0xf)
}

pub fn zeContextCreate(
    driver: Ref<Driver>,
    descriptor: Desc<ze_context_desc_t>,
    out: Out<ze_context_handle_t>,
) -> Result {
    create(&driver, &descriptor, Vec::new(), &out)
}

pub fn zeContextCreateEx(
    driver: Ref<Driver>,
    descriptor: Desc<ze_context_desc_t>,
    count: u32,
    devices: Array<ze_device_handle_t>,
    out: Out<ze_context_handle_t>,
) -> Result {
    create(&driver, &descriptor, devices.objects(count)?, &out)
}

fn create(
    driver: &Driver,
    descriptor: &ze_context_desc_t,
    chosen: Vec<Arc<Device>>,
    out: &Out<ze_context_handle_t>,
) -> Result {
    check_flags(descriptor.flags, 0x1)?;
    let devices = if chosen.is_empty() { driver.started().devices.clone() } else { chosen };
    require!(!devices.is_empty(), ZE_RESULT_ERROR_NOT_AVAILABLE, "the driver has no device");
    let own = devices.iter().all(|device| device.engine_name == driver.name);
    require!(own, ZE_RESULT_ERROR_INVALID_ARGUMENT, "a device belongs to another driver");
    out.set(Context { devices, allocations: RwLock::default() }.into_handle())
}

pub fn zeContextDestroy(context: Ref<Context>) -> Result {
    context.destroy()
}

pub fn zeContextGetStatus(context: Ref<Context>) -> Result {
    Ok(context.devices.iter().try_for_each(|device| device.engine.status())?)
}

/// Outside the small profile, memory is always resident.
pub fn zeContextMakeMemoryResident(context: Ref<Context>, device: Ref<Device>, at: Address, size: usize) -> Result {
    context.member(&device).and(context.owned(at.0, size)).map(|_| small::set_resident(at.0, true))
}

pub fn zeContextEvictMemory(context: Ref<Context>, device: Ref<Device>, at: Address, size: usize) -> Result {
    context.member(&device).and(context.owned(at.0, size)).map(|_| small::set_resident(at.0, false))
}

pub fn zeMemAllocDevice(
    context: Ref<Context>,
    descriptor: Desc<ze_device_mem_alloc_desc_t>,
    size: usize,
    align: usize,
    device: Ref<Device>,
    out: Out<*mut c_void>,
) -> Result {
    out.set(context.allocate(MemoryKind::Device, Some(&device), size, align, device_relaxes(&descriptor)?)?)
}

pub fn zeMemAllocHost(
    context: Ref<Context>,
    descriptor: Desc<ze_host_mem_alloc_desc_t>,
    size: usize,
    align: usize,
    out: Out<*mut c_void>,
) -> Result {
    out.set(context.allocate(MemoryKind::Host, None, size, align, host_relaxes(&descriptor)?)?)
}

pub fn zeMemAllocShared(
    context: Ref<Context>,
    on_device: Desc<ze_device_mem_alloc_desc_t>,
    on_host: Desc<ze_host_mem_alloc_desc_t>,
    size: usize,
    align: usize,
    device: Option<Ref<Device>>,
    out: Out<*mut c_void>,
) -> Result {
    let relaxed = device_relaxes(&on_device)? | host_relaxes(&on_host)?;
    out.set(context.allocate(MemoryKind::Shared, device.as_deref(), size, align, relaxed)?)
}

pub fn zeMemFree(context: Ref<Context>, at: Address) -> Result {
    let removed = context.allocations.write().remove(&at.0);
    require!(
        removed.is_some(),
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "no allocation of this context starts at {:#x}",
        at.0
    );
    Ok(())
}

pub fn zeMemGetAllocProperties(
    context: Ref<Context>,
    at: Address,
    out: Out<ze_memory_allocation_properties_t>,
    device: Option<Out<ze_device_handle_t>>,
) -> Result {
    let found = context.find(at.0, |found| match found.kind {
        MemoryKind::Host => (ZE_MEMORY_TYPE_HOST, found.id, ptr::null_mut()),
        MemoryKind::Device => (ZE_MEMORY_TYPE_DEVICE, found.id, found.device.handle()),
        MemoryKind::Shared => (ZE_MEMORY_TYPE_SHARED, found.id, found.device.handle()),
    });
    let (type_, id, owner) = found.unwrap_or((ZE_MEMORY_TYPE_UNKNOWN, 0, ptr::null_mut()));
    device.map_or(Ok(()), |device| device.set(owner))?;
    out.fill(ze_memory_allocation_properties_t { type_, id, pageSize: PAGE_BYTES, ..Tagged::new() })
}

pub fn zeMemGetAddressRange(
    context: Ref<Context>,
    at: Address,
    base: Option<Out<*mut c_void>>,
    size: Option<Out<usize>>,
) -> Result {
    let (start, length) = context.find(at.0, |found| (found.start, found.size)).ok_or_else(|| foreign(at.0))?;
    base.map_or(Ok(()), |base| base.set(start as _))?;
    size.map_or(Ok(()), |size| size.set(length))
}
