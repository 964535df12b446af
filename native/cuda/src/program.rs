//! SPIR-V to PTX to a loaded module, and launches of its kernels.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::Arc;

use smallvec::SmallVec;
use zonda_engine::{
    Argument, ArgumentKind, Error, Kernel, KernelInfo, Launch, NativeStream, Program, Result, Specialization,
};
use zonda_ir::{self as ir, Space, Type};

use crate::api::{self, CUfunction, CUfunction_attribute, CUmodule, CUstream};
use crate::gpu::{Gpu, call};
use crate::maps::Maps;
use crate::ptx;

const WARP: u32 = 32;
/// Of a multiprocessor, in every supported GPU.
const REGISTERS: u32 = 1 << 16;
const REGISTER_UNIT: u32 = 8;
/// For each work-item: few enough that a multiprocessor is half full, and the most there can be.
const FEW_REGISTERS: u32 = 64;
const MAX_REGISTERS: u32 = 255;
const USUAL_GROUP: u32 = 256;
const TOLERATED_SPILL_BYTES: u32 = 32;
const LOG_BYTES: usize = 16 << 10;

struct CudaProgram {
    text: String,
    kernels: Vec<Arc<dyn Kernel>>,
}

struct Module {
    gpu: &'static Gpu,
    raw: CUmodule,
}

struct CudaKernel {
    module: Arc<Module>,
    function: CUfunction,
    added_local_bytes: u32,
    maps: Option<Arc<Maps>>,
    info: KernelInfo,
}

fn build_error(error: impl ToString) -> Error {
    Error::Build(error.to_string())
}

pub fn build(gpu: &'static Gpu, sm: u32, spirv: &[u8], constants: &[Specialization]) -> Result<Arc<dyn Program>> {
    let constants: Vec<_> = constants.iter().map(|constant| (constant.id, constant.bits)).collect();
    let source = zonda_spirv::read(spirv, &constants).map_err(build_error)?;
    let declared: HashMap<_, _> =
        source.kernels.iter().map(|kernel| (kernel.name.clone(), private_bytes(kernel))).collect();
    let compiled = ptx::compile(source, ptx::Target { sm }).map_err(build_error)?;
    // Finding a budget takes a second compilation, and these are the slowest kernels to compile.
    let (large, others): (Vec<_>, Vec<_>) = compiled.kernels.iter().partition(|entry| takes_all_registers(entry));
    let unlimited = |text: String, entry| ptx::with_register_budget(&text, entry, MAX_REGISTERS);
    let mut text = large.into_iter().fold(compiled.text.clone(), unlimited);
    let mut module = Module::load(gpu, &text)?;
    for entry in others {
        let Some(registers) = module.register_budget(entry)? else { continue };
        let budgeted = ptx::with_register_budget(&text, entry, registers);
        let other = Module::load(gpu, &budgeted)?;
        let spill = |module: &Module| module.attribute(entry, api::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
        if spill(&other)? <= spill(&module)? + TOLERATED_SPILL_BYTES {
            (text, module) = (budgeted, other);
        }
    }
    let module = Arc::new(module);
    let kernel = |entry: &ptx::Entry| CudaKernel::find(&module, entry, declared.get(&entry.name).copied().unwrap_or(0));
    let kernels = compiled.kernels.iter().map(kernel).collect::<Result<_>>()?;
    Ok(Arc::new(CudaProgram { text, kernels }))
}

/// Whether one group, whose work-items may each have all that they can, is sure to be alone in its multiprocessor.
fn takes_all_registers(entry: &ptx::Entry) -> bool {
    let is_usual = entry.group_size == Some([USUAL_GROUP, 1, 1]) && entry.added_local_bytes == 0;
    is_usual && 2 * USUAL_GROUP * entry.least_registers > REGISTERS
}

fn private_bytes(kernel: &ir::Kernel) -> u32 {
    let private = kernel.variables.iter().filter(|variable| variable.space == Space::Private);
    private.fold(0, |sum, variable| sum.saturating_add(variable.size))
}

fn argument_kind(argument: &ir::Argument) -> ArgumentKind {
    match argument.kind {
        ir::ArgumentKind::Scalar(Type::Ptr(Space::Local)) => ArgumentKind::Local,
        ir::ArgumentKind::Scalar(Type::Ptr(_)) | ir::ArgumentKind::Restrict => ArgumentKind::Pointer,
        ir::ArgumentKind::Scalar(ty) => ArgumentKind::Value { size: ty.bytes(), align: ty.bytes() },
        ir::ArgumentKind::Bytes { size, align } => ArgumentKind::Value { size, align },
    }
}

impl Program for CudaProgram {
    fn kernels(&self) -> &[Arc<dyn Kernel>] {
        &self.kernels
    }

    fn text(&self) -> String {
        self.text.clone()
    }
}

impl Module {
    /// NVIDIA's driver keeps what it compiles in a cache of its own, on disk.
    fn load(gpu: &'static Gpu, ptx: &str) -> Result<Module> {
        let (ptx, mut log, mut raw) =
            (CString::new(ptx).map_err(build_error)?, vec![0u8; LOG_BYTES], CUmodule::default());
        let mut options = [api::CU_JIT_ERROR_LOG_BUFFER, api::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), (LOG_BYTES - 1) as *mut c_void];
        gpu.enter()?;
        // SAFETY: the text ends with a zero, there are two options, and the log has the size that they state.
        match unsafe {
            call!(gpu, cuModuleLoadDataEx(&mut raw, ptx.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr()))
        } {
            Err(Error::Failed(failure)) => {
                let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
                Err(Error::Build(format!("{failure}\n{log}")))
            }
            loaded => loaded.map(|()| Module { gpu, raw }),
        }
    }

    fn function(&self, entry: &ptx::Entry) -> Result<CUfunction> {
        let (symbol, mut function) = (CString::new(&*entry.symbol).map_err(build_error)?, CUfunction::default());
        // SAFETY: the module is live, the name ends with a zero, and the output is writable.
        unsafe { call!(self.gpu, cuModuleGetFunction(&mut function, self.raw, symbol.as_ptr())) }.map(|()| function)
    }

    fn attribute(&self, entry: &ptx::Entry, which: CUfunction_attribute) -> Result<u32> {
        let (function, mut value) = (self.function(entry)?, 0);
        // SAFETY: the function is live, and the output is writable.
        unsafe { call!(self.gpu, cuFuncGetAttribute(&mut value, which, function)) }.map(|()| value as u32)
    }

    /// Left alone, the driver takes no account of how many groups a multiprocessor holds. So a kernel that needs many
    /// registers gets a budget: a little less, if one more group then fits; or else all that its groups leave unused,
    /// with which the driver starts loads earlier.
    fn register_budget(&self, entry: &ptx::Entry) -> Result<Option<u32>> {
        let items = entry.group_size.map_or(USUAL_GROUP, |size| size.iter().product::<u32>().next_multiple_of(WARP));
        let used = self.attribute(entry, api::CU_FUNC_ATTRIBUTE_NUM_REGS)?;
        // Local memory leaves room for only one group that multiplies blocks.
        if used <= FEW_REGISTERS || entry.added_local_bytes > 0 {
            return Ok(None);
        }
        let groups = (REGISTERS / (used.next_multiple_of(REGISTER_UNIT) * items)).max(1);
        let [now, with_more] =
            [groups, groups + 1].map(|groups| REGISTERS / (groups * items) / REGISTER_UNIT * REGISTER_UNIT);
        let within_reach = entry.group_size.is_some() && 4 * with_more >= 3 * (used - REGISTER_UNIT);
        Ok(Some(if within_reach { with_more } else { now.min(MAX_REGISTERS) }))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: every kernel holds the module, so none is left.
        unsafe { self.gpu.release(self.gpu.api.cuModuleUnload, self.raw) }
    }
}

impl CudaKernel {
    /// CUDA reports spills and private variables as one figure, so what goes beyond `declared_bytes` counts as spilled.
    fn find(module: &Arc<Module>, entry: &ptx::Entry, declared_bytes: u32) -> Result<Arc<dyn Kernel>> {
        let (function, get) = (module.function(entry)?, |which| module.attribute(entry, which));
        let added_local_bytes = entry.added_local_bytes;
        if added_local_bytes > 0 {
            let most = api::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function is live.
            unsafe { call!(module.gpu, cuFuncSetAttribute(function, most, added_local_bytes as i32)) }?;
        }
        let private_memory_bytes = get(api::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?;
        let info = KernelInfo {
            name: entry.name.clone(),
            arguments: Argument::lay_out(entry.arguments.iter().map(argument_kind)),
            required_group_size: entry.group_size,
            max_group_size: get(api::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            sub_group_size: WARP,
            local_memory_bytes: get(api::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?,
            private_memory_bytes,
            spill_bytes: private_memory_bytes.saturating_sub(declared_bytes),
        };
        Ok(Arc::new(CudaKernel { module: module.clone(), function, added_local_bytes, maps: entry.maps.clone(), info }))
    }
}

impl Kernel for CudaKernel {
    fn info(&self) -> &KernelInfo {
        &self.info
    }

    unsafe fn launch(&self, stream: NativeStream, launch: &Launch<'_>) -> Result<()> {
        let place = |argument: &Argument| launch.arguments[argument.offset as usize..].as_ptr();
        let mut places: SmallVec<[*const u8; 32]> = self.info.arguments.iter().map(place).collect();
        let (api, declared) = (self.module.gpu.tensor_maps, &self.info.arguments);
        let maps = self.maps.as_ref().map_or(Vec::new(), |maps| maps.for_launch(api, declared, launch.arguments));
        places.extend(maps.iter().flat_map(|map| [(&raw const map.encoded).cast(), (&raw const map.exists).cast()]));
        let ([x, y, z], [a, b, c], local) =
            (launch.group_count, launch.group_size, launch.local_bytes + self.added_local_bytes);
        let (stream, parameters) = (CUstream(stream), places.as_mut_ptr().cast());
        // SAFETY: there is a place for each parameter, which CUDA copies at once. Getting `stream` made the context
        // current, and the caller vouches for the rest.
        unsafe {
            call!(
                self.module.gpu,
                cuLaunchKernel(self.function, x, y, z, a, b, c, local, stream, parameters, ptr::null_mut())
            )
        }
    }
}
