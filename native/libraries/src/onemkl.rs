//! The user's oneMKL, on Intel's Level Zero driver and on Intel's OpenCL devices, through `native/onemkl/shim.cpp`.
//!
//! The shim is told where oneMKL is through its run path. So the environment stays as it is, and SYCL finds
//! the OpenCL and Level Zero loaders that the process already has.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use parking_lot::Mutex;
use zonda_vendor::{Search, signals};
use zonda_ze::{self as ze, CommandList, Context, Device, NativeQueue, Order};

use crate::Call;
use crate::column_major::Classic;
use crate::provider::{INTEL, Library, Opened, with_queue};

/// An object of SYCL's, or a handle of the driver beneath it.
type Object = usize;
type Message = *const c_char;

/// What the shim is linked with as its run path.
const RUN_PATH_ROOM: [u8; 1024] = [b'#'; 1024];
const _: () = assert!(size_of::<Classic>() == 120, "the shim has the same structure");

static SHIM: OnceLock<Vec<u8>> = OnceLock::new();

zonda_vendor::functions! {
    struct Shim {
        fn zonda_onemkl_context(is_opencl: bool, context: Object, device: Object, made: *mut Object) -> Message;
        fn zonda_onemkl_queue(context: Object, native: Object, in_order: bool, made: *mut Object) -> Message;
        fn zonda_onemkl_release(queue: Object) -> Message;
        fn zonda_onemkl_call(queue: Object, call: *const Classic, wait: bool) -> Message;
    }
}

zonda_vendor::functions! {
    struct OpenCl {
        fn clFinish(queue: *mut c_void) -> c_int;
    }
}

/// Hands over the file of the shim, which is loaded when a device first asks for oneMKL.
pub fn provide_shim(file: Vec<u8>) {
    SHIM.get_or_init(|| file);
}

fn search(library: &'static str, setting: &'static str, probe: &'static str, component: &str) -> Search {
    let in_toolkit = [format!("{component}/*/lib"), format!("{component}/latest/lib")];
    let in_toolkit = [in_toolkit[1].as_str(), in_toolkit[0].as_str()];
    Search::new(library, setting, probe)
        .under("MKLROOT", &["lib"])
        .under("CMPLR_ROOT", &["lib"])
        .under("ONEAPI_ROOT", &in_toolkit)
        .under("VIRTUAL_ENV", &["lib"])
        .under("CONDA_PREFIX", &["lib"])
        .under("HOME", &[".local/lib", &format!("intel/oneapi/{}", in_toolkit[0])])
        .linux_folders(&in_toolkit.map(|folder| format!("/opt/intel/oneapi/{folder}")).each_ref().map(String::as_str))
        .linux_folders(&["/usr/local/lib"])
}

/// oneMKL's libraries use each other's symbols without saying so, and load only together, as the shim's dependencies.
fn with_run_path(shim: &[u8], folder: &Path) -> Result<Vec<u8>, String> {
    let (name, mut shim) = (folder.as_os_str().as_encoded_bytes(), shim.to_vec());
    let start = shim.windows(RUN_PATH_ROOM.len()).position(|window| window == RUN_PATH_ROOM);
    let start = start.ok_or("the shim has no room for a run path")?;
    if name.len() >= RUN_PATH_ROOM.len() || name.iter().any(|byte| b":$".contains(byte)) {
        return Err(format!("{} is too long for a run path, or holds ':' or '$'", folder.display()));
    }
    shim[start..=start + name.len()].copy_from_slice(&[name, &[0]].concat());
    Ok(shim)
}

fn load() -> Result<Shim, String> {
    let shim = SHIM.get().ok_or("dev.zonda:zonda-onemkl, which exists for linux-x86_64, is not on the class path")?;
    let core = search("oneMKL 2026", "zonda.onemkl.library", "mkl_serv_exit", "mkl").names(&["libmkl_core.so.3"], &[]);
    let core = core.open().map_err(|missing| missing.to_string())?;
    let sycl = search("SYCL 2026", "zonda.onemkl.sycl", "__sycl_register_lib", "compiler");
    sycl.names(&["libsycl.so.9"], &[]).first_beside(&core).open().map_err(|missing| missing.to_string())?;
    let shim = with_run_path(shim, core.file().parent().unwrap_or(core.file()))?;
    Shim::load(&zonda_vendor::Library::from_bytes(c"libzonda_onemkl.so", &shim, "zonda_onemkl_call")?)
}

/// # Safety
/// `message` is what a function of the shim has just given.
unsafe fn check(message: Message) -> Result<(), String> {
    if message.is_null() {
        return Ok(());
    }
    // SAFETY: the shim's messages end with a zero.
    let text = unsafe { CStr::from_ptr(message) };
    Err(format!("oneMKL: {}", text.to_string_lossy()))
}

/// SYCL's view of a context. It lasts as long as the process.
#[derive(Clone, Copy)]
struct SyclContext(&'static Shim, Object);

/// SYCL's view of a queue or an immediate list, which outlives it.
struct SyclQueue(&'static Shim, Object);

impl SyclContext {
    /// # Safety
    /// The handles are of that kind, and stay alive.
    unsafe fn new(shim: &'static Shim, is_opencl: bool, context: Object, device: Object) -> Result<Self, String> {
        let mut made = 0;
        // SAFETY: as the caller says. SYCL starts every OpenCL platform here.
        signals::preserved(|| unsafe { check((shim.zonda_onemkl_context)(is_opencl, context, device, &mut made)) })?;
        Ok(SyclContext(shim, made))
    }

    /// # Safety
    /// The queue or list belongs to this context, and outlives the result.
    unsafe fn queue(self, native: Object, in_order: bool) -> Result<SyclQueue, String> {
        let mut made = 0;
        // SAFETY: as the caller says.
        unsafe { check((self.0.zonda_onemkl_queue)(self.1, native, in_order, &mut made)) }
            .map(|()| SyclQueue(self.0, made))
    }
}

impl SyclQueue {
    /// # Safety
    /// The call's memory is good until the queue has passed it.
    unsafe fn call(&self, call: &Classic, wait: bool) -> Result<(), String> {
        // SAFETY: as the caller says.
        unsafe { check((self.0.zonda_onemkl_call)(self.1, call, wait)) }
    }
}

impl Drop for SyclQueue {
    fn drop(&mut self) {
        // SAFETY: the shim made the queue.
        unsafe { (self.0.zonda_onemkl_release)(self.1) };
    }
}

enum OneMkl {
    OpenCl { context: SyclContext, opencl: OpenCl, is_cpu: bool },
    LevelZero { shim: &'static Shim, contexts: Mutex<Vec<(Context, SyclContext)>> },
}

pub fn open(device: &Device) -> Opened {
    static LOADED: LazyLock<Result<Shim, String>> = LazyLock::new(load);
    let profile = device.profile().map_err(|error| error.to_string())?;
    if profile.vendor_id != INTEL {
        return Err("oneMKL runs only on Intel's drivers".to_owned());
    }
    let shim = LOADED.as_ref()?;
    if device.driver().engine().is_none() {
        return Ok(Arc::new(OneMkl::LevelZero { shim, contexts: Mutex::default() }));
    }
    // SAFETY: the OpenCL engine keeps its context for ever.
    let context =
        with_queue(device, |queue| unsafe { SyclContext::new(shim, true, queue.context as _, queue.device as _) })?;
    Ok(Arc::new(OneMkl::OpenCl {
        context,
        opencl: OpenCl::load(zonda_vendor::opencl_loader()?)?,
        is_cpu: profile.is_cpu,
    }))
}

/// oneMKL does not promise to add in floats when the result has 16 bits, nor that sums of bytes are exact.
fn classic(call: &Call) -> Option<Classic> {
    Classic::of(call).filter(|call| call.output.bytes() > 2 && call.input.is_float())
}

fn failure(why: impl Into<String>) -> ze::Error {
    ze::Error::new("onemkl", ze::sys::ZE_RESULT_ERROR_UNKNOWN, why)
}

impl OneMkl {
    /// # Safety
    /// As for [`SyclQueue::call`].
    unsafe fn on_opencl(&self, queue: &NativeQueue, call: &Classic) -> Result<(), String> {
        let &OneMkl::OpenCl { context, ref opencl, is_cpu } = self else {
            return Err("the device is not OpenCL's".into());
        };
        // SAFETY: the queue is live; the caller vouches for the rest.
        unsafe {
            // On a CPU oneMKL computes in host tasks, which are in no order with OpenCL's queue.
            if is_cpu && let status @ ..0 = (opencl.clFinish)(queue.stream) {
                return Err(format!("clFinish gave the status {status}"));
            }
            signals::preserved(|| context.queue(queue.stream as Object, true)?.call(call, is_cpu))
        }
    }
}

impl Library for OneMkl {
    fn supports(&self, call: &Call) -> bool {
        classic(call).is_some()
    }

    fn is_recordable(&self) -> bool {
        matches!(self, OneMkl::OpenCl { .. })
    }

    unsafe fn append(self: Arc<Self>, list: &mut CommandList, call: &Call, order: Order<'_>) -> ze::Result<()> {
        let call = classic(call).ok_or_else(|| failure("it cannot do this call"))?;
        let OneMkl::LevelZero { shim, contexts } = &*self else {
            // SAFETY: as the caller says.
            return unsafe { list.append_callback(false, order, move |queue| self.on_opencl(queue, &call)) };
        };
        let wrap = |list: &CommandList| {
            let (mut contexts, own) = (contexts.lock(), list.context());
            let known = contexts.iter().find(|(context, _)| context == own).map(|&(_, sycl)| sycl);
            // SAFETY: the context is kept here, and the list keeps its queue.
            unsafe {
                let context = known.map_or_else(
                    || SyclContext::new(shim, false, own.handle() as _, list.device().handle() as _),
                    Ok,
                )?;
                contexts.extend(known.is_none().then(|| (own.clone(), context)));
                context.queue(list.handle() as Object, !list.adds_barriers())
            }
        };
        // SAFETY: as the caller says.
        unsafe {
            list.wait_for(order.wait)?;
            list.lend(
                |list| wrap(list).map_err(failure),
                |queue: &SyclQueue| queue.call(&call, false).map_err(failure),
            )?;
            order.signal.map_or(Ok(()), |event| list.barrier(Order::signal(event)))
        }
    }
}
