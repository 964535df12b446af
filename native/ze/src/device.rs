//! A device or sub-device, and its properties.

use std::ptr;

use crate::api::{Api, Handle, fetch, list};
use crate::sys::*;
use crate::{Driver, Result};

pub struct Device {
    driver: Driver,
    handle: Handle<_ze_device_handle_t>,
}

macro_rules! properties {
    ($($name:ident -> $ty:ty = $call:ident;)*) => {$(
        pub fn $name(&self) -> Result<$ty> {
            // SAFETY: the handle is live and the output is writable.
            fetch(Tagged::new(), |out| unsafe { self.api().$call(self.handle(), out) })
        }
    )*};
}

macro_rules! property_lists {
    ($($name:ident -> $ty:ty = $call:ident;)*) => {$(
        pub fn $name(&self) -> Result<Vec<$ty>> {
            // SAFETY: `list` passes a count and room for that many items.
            list(Tagged::new(), |count, out| unsafe { self.api().$call(self.handle(), count, out) })
        }
    )*};
}

impl Device {
    pub(crate) fn new(driver: &Driver, handle: ze_device_handle_t) -> Device {
        Device { driver: driver.clone(), handle: Handle(handle) }
    }

    fn api(&self) -> &Api {
        self.driver.api()
    }

    pub fn driver(&self) -> &Driver {
        &self.driver
    }

    pub fn handle(&self) -> ze_device_handle_t {
        self.handle.0
    }

    properties! {
        properties -> ze_device_properties_t = zeDeviceGetProperties;
        compute_properties -> ze_device_compute_properties_t = zeDeviceGetComputeProperties;
        module_properties -> ze_device_module_properties_t = zeDeviceGetModuleProperties;
        memory_access_properties -> ze_device_memory_access_properties_t = zeDeviceGetMemoryAccessProperties;
        image_properties -> ze_device_image_properties_t = zeDeviceGetImageProperties;
        external_memory_properties -> ze_device_external_memory_properties_t = zeDeviceGetExternalMemoryProperties;
    }

    property_lists! {
        memory_properties -> ze_device_memory_properties_t = zeDeviceGetMemoryProperties;
        cache_properties -> ze_device_cache_properties_t = zeDeviceGetCacheProperties;
        queue_groups -> ze_command_queue_group_properties_t = zeDeviceGetCommandQueueGroupProperties;
    }

    /// All zero where the driver lacks the extension.
    pub fn float_atomic_properties(&self) -> Result<ze_float_atomic_ext_properties_t> {
        fetch(Tagged::new(), |atomics: *mut ze_float_atomic_ext_properties_t| {
            if !self.driver.has_extension(FLOAT_ATOMICS_EXTENSION) {
                return Ok(());
            }
            let mut properties = ze_device_module_properties_t { pNext: atomics.cast(), ..Tagged::new() };
            // SAFETY: the handle is live and both structures are writable.
            unsafe { self.api().zeDeviceGetModuleProperties(self.handle(), &mut properties) }
        })
    }

    /// Whether it has the instruction of Intel's matrix units. Only Intel's later drivers say.
    pub fn has_dpas(&self) -> Option<bool> {
        /// `ze_intel_device_module_dp_exp_properties_t`, which is in Intel's header and not in Level Zero's.
        #[repr(C)]
        struct DotProducts {
            stype: u32,
            next: *mut c_void,
            flags: u32,
        }
        const DPAS: u32 = 2;
        self.driver.has_extension("ZE_intel_experimental_device_module_dp_properties").then_some(())?;
        let mut products = DotProducts { stype: 0x0003_0013, next: ptr::null_mut(), flags: 0 };
        let mut properties = ze_device_module_properties_t { pNext: (&raw mut products).cast(), ..Tagged::new() };
        // SAFETY: the handle is live and both structures are writable.
        unsafe { self.api().zeDeviceGetModuleProperties(self.handle(), &mut properties) }.ok()?;
        Some(products.flags & DPAS != 0)
    }

    pub fn sub_devices(&self) -> Result<Vec<Device>> {
        // SAFETY: `list` passes a count and room for that many handles.
        let handles =
            list(ptr::null_mut(), |count, out| unsafe { self.api().zeDeviceGetSubDevices(self.handle(), count, out) })?;
        Ok(handles.into_iter().map(|handle| Device::new(&self.driver, handle)).collect())
    }

    /// The flags of what this device can do with `peer`'s memory.
    pub fn peer_access(&self, peer: &Device) -> Result<ze_device_p2p_property_flags_t> {
        if self.driver != peer.driver {
            return Ok(0);
        }
        // SAFETY: both handles are live and of one driver, and the output is writable.
        fetch(Tagged::new(), |out| unsafe { self.api().zeDeviceGetP2PProperties(self.handle(), peer.handle(), out) })
            .map(|properties| properties.flags)
    }

    /// An error once the device is lost.
    pub fn status(&self) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { self.api().zeDeviceGetStatus(self.handle()) }
    }

    /// The host's clock in nanoseconds and the device's in ticks, read at one moment.
    pub fn global_timestamps(&self) -> Result<(u64, u64)> {
        let (mut host, mut device) = (0, 0);
        // SAFETY: the handle is live and the outputs are writable.
        unsafe { self.api().zeDeviceGetGlobalTimestamps(self.handle(), &mut host, &mut device) }?;
        Ok((host, device))
    }

    /// The length of a tick. The 1.0 properties round it to whole nanoseconds, so the 1.2 form is asked for.
    pub fn nanos_per_tick(&self) -> Result<f64> {
        if self.driver.api_version() < ZE_API_VERSION_1_2 {
            return Ok(self.properties()?.timerResolution as f64);
        }
        let blank = ze_device_properties_t { stype: ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2, ..Tagged::new() };
        // SAFETY: the handle is live and the output is writable.
        let properties = fetch(blank, |out| unsafe { self.api().zeDeviceGetProperties(self.handle(), out) })?;
        Ok(1e9 / properties.timerResolution.max(1) as f64)
    }
}

impl Clone for Device {
    fn clone(&self) -> Device {
        Device::new(&self.driver, self.handle())
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Device) -> bool {
        self.handle() == other.handle()
    }
}
