//! Finding GPUs, and their properties and memory.

use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use parking_lot::Mutex;
use zonda_engine::{Device, DeviceKind, Discovery, Error, MemoryKind, Program, Properties, Result, Source, Stream};

use crate::api::*;
use crate::gpu::{Gpu, call};
use crate::program;
use crate::ptx::MAX_ARGUMENT_BYTES;
use crate::stream::CudaStream;

const NVIDIA: u32 = 0x10de;
/// Pascal, the first with atomic addition of doubles.
const OLDEST_SM: u32 = 60;
/// What the driver's allocations have without asking.
const NATURAL_ALIGN: usize = 256;

struct CudaDevice {
    gpu: &'static Gpu,
    sm: u32,
    properties: Properties,
    /// Where the allocations that were padded for alignment really start.
    padded: Mutex<HashMap<CUdeviceptr, CUdeviceptr>>,
}

/// Calls `cuInit`, but creates no context.
pub fn discover() -> Discovery {
    let mut found = Discovery::default();
    if let Err(why) = Api::find().and_then(|tables| list(Box::leak(Box::new(tables)), &mut found)) {
        found.notes.push(why);
    }
    found
}

fn list(
    (api, tensor_maps): &'static (Api, Option<TensorMaps>),
    found: &mut Discovery,
) -> std::result::Result<(), String> {
    let check = |call, status| if status == CUDA_SUCCESS { Ok(()) } else { Err(api.describe(call, status)) };
    let (mut version, mut count) = (0, 0);
    // SAFETY: the outputs are writable.
    unsafe {
        check("cuDriverGetVersion", (api.cuDriverGetVersion)(&mut version))?;
        found.version = format!("CUDA {}.{}", version / 1000, version % 1000 / 10);
        check("cuInit", (api.cuInit)(0))?;
        check("cuDeviceGetCount", (api.cuDeviceGetCount)(&mut count))?;
    }
    for ordinal in 0..count {
        let mut device = 0;
        // SAFETY: the output is writable.
        check("cuDeviceGet", unsafe { (api.cuDeviceGet)(&mut device, ordinal) })?;
        match CudaDevice::new(Gpu::new(api, tensor_maps.as_ref(), device)) {
            Ok(device) => found.devices.push(Arc::new(device)),
            Err(error) => found.notes.push(format!("GPU {ordinal} is left out: {error}")),
        }
    }
    Ok(())
}

impl CudaDevice {
    fn new(mut gpu: Gpu) -> Result<CudaDevice> {
        let (mut name, mut uuid, mut memory) = ([0u8; 256], CUuuid::default(), 0);
        // SAFETY: the outputs are writable, and the name keeps its last zero.
        unsafe {
            call!(gpu, cuDeviceGetName(name.as_mut_ptr().cast(), 255, gpu.device))?;
            call!(gpu, cuDeviceGetUuid(&mut uuid, gpu.device))?;
            call!(gpu, cuDeviceTotalMem_v2(&mut memory, gpu.device))?;
        }
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
        let get = |which| {
            let mut value = 0;
            // SAFETY: the output is writable.
            unsafe { call!(gpu, cuDeviceGetAttribute(&mut value, which, gpu.device)) }.map(|()| value as u32)
        };
        let axes = |[x, y, z]: [CUdevice_attribute; 3]| Ok([get(x)?, get(y)?, get(z)?]);
        let sm = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? * 10
            + get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        if sm < OLDEST_SM {
            return Err(Error::Unsupported(format!("{name} is sm_{sm}, and the oldest supported is sm_{OLDEST_SM}")));
        }
        let warp = get(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?;
        let properties = Properties {
            name,
            kind: DeviceKind::Gpu,
            integrated: false,
            software: false,
            vendor_id: NVIDIA,
            device_id: sm,
            uuid: uuid.bytes.map(|byte| u8::from_ne_bytes(byte.to_ne_bytes())),
            compute_units: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            simd_width: warp,
            threads_per_unit: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)? / warp.max(1),
            clock_mhz: get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE).unwrap_or(0) / 1000,
            max_group_size: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            max_group_extent: axes([
                CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
                CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
                CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
            ])?,
            max_group_count: axes([
                CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
                CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
                CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
            ])?,
            local_memory_bytes: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?,
            sub_group_sizes: vec![warp],
            max_argument_bytes: MAX_ARGUMENT_BYTES,
            fp16: true,
            fp64: true,
            int64_atomics: true,
            software_subnormals: false,
            matrix_unit: 0,
            lacks_local_int64_atomics: false,
            float_atomic_add: true,
            memory_bytes: memory as u64,
            max_allocation_bytes: memory as u64,
            cache_bytes: get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?.into(),
            system_pointers: false,
            asynchronous: true,
        };
        gpu.prefetches = get(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)? != 0;
        Ok(CudaDevice { gpu: Box::leak(Box::new(gpu)), sm, properties, padded: Mutex::default() })
    }
}

impl Device for CudaDevice {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn build(&self, source: Source<'_>) -> Result<Arc<dyn Program>> {
        match source {
            Source::Spirv { bytes, constants, .. } => program::build(self.gpu, self.sm, bytes, constants),
            Source::Native(_) => Err(Error::InvalidBinary("this engine makes none".to_owned())),
        }
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize, align: usize) -> Result<NonNull<u8>> {
        let padding = if align > NATURAL_ALIGN { align } else { 0 };
        let (bytes, mut start) = (bytes.saturating_add(padding), 0);
        self.gpu.enter()?;
        // SAFETY: the output is writable.
        let allocated = unsafe {
            match kind {
                MemoryKind::Device => call!(self.gpu, cuMemAlloc_v2(&mut start, bytes)),
                MemoryKind::Shared => call!(self.gpu, cuMemAllocManaged(&mut start, bytes, CU_MEM_ATTACH_GLOBAL)),
                MemoryKind::Host => {
                    let (mut host, flags) = (ptr::null_mut(), CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
                    call!(self.gpu, cuMemHostAlloc(&mut host, bytes, flags)).map(|()| start = host as CUdeviceptr)
                }
            }
        };
        match allocated {
            Err(Error::OutOfDeviceMemory) if kind == MemoryKind::Host => return Err(Error::OutOfHostMemory),
            other => other?,
        }
        let aligned = start.next_multiple_of(padding.max(1) as CUdeviceptr);
        if aligned != start {
            self.padded.lock().insert(aligned, start);
        }
        NonNull::new(aligned as *mut u8).ok_or(Error::OutOfDeviceMemory)
    }

    unsafe fn free(&self, kind: MemoryKind, pointer: NonNull<u8>, _: usize, _: usize) {
        let aligned = pointer.as_ptr() as CUdeviceptr;
        let start = self.padded.lock().remove(&aligned).unwrap_or(aligned);
        // SAFETY: this is the start of an allocation of that kind, which no work uses any more.
        unsafe {
            match kind {
                MemoryKind::Host => self.gpu.release(self.gpu.api.cuMemFreeHost, start as *mut c_void),
                _ => self.gpu.release(self.gpu.api.cuMemFree_v2, start),
            }
        }
    }

    fn stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(CudaStream::new(self.gpu)?))
    }

    fn now(&self) -> Result<u64> {
        let marker = CudaStream::new(self.gpu)?.mark(true)?;
        marker.wait().and_then(|()| marker.nanos())
    }

    fn status(&self) -> Result<()> {
        self.gpu.status()
    }

    fn native(&self) -> Result<[*mut c_void; 2]> {
        Ok([self.gpu.enter()?.0, self.gpu.device as usize as *mut c_void])
    }
}
