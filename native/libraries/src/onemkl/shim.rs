//! Loads the shims of `native/onemkl`, and through them the user's oneMKL.
//!
//! A shim is told where oneMKL is through its run path. So the environment stays as it is, and SYCL finds
//! the OpenCL and Level Zero loaders that the process already has.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use parking_lot::Mutex;
use zonda_vendor::{Library, Search, signals};

use super::work::{Factors, Product, Transform};
use crate::column_major::Classic;

/// An object of SYCL's or of a shim's, or a handle of the driver beneath them.
pub type Object = usize;
type Message = *const c_char;

/// What a shim is linked with as its run path.
const RUN_PATH_ROOM: [u8; 1024] = [b'#'; 1024];

/// By their domains' names.
static FILES: Mutex<BTreeMap<String, Vec<u8>>> = Mutex::new(BTreeMap::new());
static FOLDER: LazyLock<Result<PathBuf, String>> = LazyLock::new(find);

type Loaded<T> = LazyLock<Result<T, String>>;

pub static BLAS: Loaded<Blas> = LazyLock::new(|| Blas::load(&load("blas", "zonda_onemkl_call")?));
pub static DFT: Loaded<Dft> = LazyLock::new(|| Dft::load(&load("dft", "zonda_onemkl_plan")?));
pub static LAPACK: Loaded<Lapack> = LazyLock::new(|| Lapack::load(&load("lapack", "zonda_onemkl_factor")?));
pub static SPARSE: Loaded<Sparse> = LazyLock::new(|| Sparse::load(&load("sparse", "zonda_onemkl_multiply")?));

zonda_vendor::functions! {
    pub struct Blas {
        fn zonda_onemkl_context(is_opencl: bool, context: Object, device: Object, made: *mut Object) -> Message;
        fn zonda_onemkl_queue(context: Object, native: Object, in_order: bool, made: *mut Object) -> Message;
        fn zonda_onemkl_release(queue: Object) -> Message;
        fn zonda_onemkl_call(queue: Object, call: *const Classic, wait: bool) -> Message;
    }
}

zonda_vendor::functions! {
    pub struct Dft {
        fn zonda_onemkl_plan(queue: Object, transform: *const Transform, made: *mut Object) -> Message;
        fn zonda_onemkl_transform(plan: Object, input: usize, output: usize) -> Message;
        fn zonda_onemkl_release_plan(plan: Object) -> Message;
    }
}

zonda_vendor::functions! {
    pub struct Lapack {
        fn zonda_onemkl_workspace(queue: Object, call: *const Factors, bytes: *mut usize) -> Message;
        fn zonda_onemkl_factor(queue: Object, call: *const Factors) -> Message;
    }
}

zonda_vendor::functions! {
    pub struct Sparse {
        fn zonda_onemkl_multiply(queue: Object, call: *const Product) -> Message;
    }
}

/// Hands over the file of one domain's shim, which is loaded when a device first needs that domain.
pub fn provide_shim(domain: String, file: Vec<u8>) {
    FILES.lock().insert(domain, file);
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

/// oneMKL's libraries use each other's symbols without saying so, and load only together, as a shim's dependencies.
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

fn find() -> Result<PathBuf, String> {
    let core = search("oneMKL 2026", "zonda.onemkl.library", "mkl_serv_exit", "mkl").names(&["libmkl_core.so.3"], &[]);
    let core = core.open().map_err(|missing| missing.to_string())?;
    let sycl = search("SYCL 2026", "zonda.onemkl.sycl", "__sycl_register_lib", "compiler");
    sycl.names(&["libsycl.so.9"], &[]).first_beside(&core).open().map_err(|missing| missing.to_string())?;
    Ok(core.file().parent().unwrap_or(core.file()).to_owned())
}

fn load(domain: &str, probe: &str) -> Result<Library, String> {
    let file = FILES.lock().remove(domain).ok_or_else(|| match domain {
        "blas" => "dev.zonda:zonda-onemkl, which exists for linux-x86_64, is not on the class path".to_owned(),
        _ => format!("dev.zonda:zonda-onemkl was built from a oneMKL that lacks libmkl_sycl_{domain}"),
    })?;
    let file = with_run_path(&file, FOLDER.as_ref()?)?;
    let name = CString::new(format!("libzonda_onemkl_{domain}.so")).map_err(|error| error.to_string())?;
    signals::preserved(|| Library::from_bytes(&name, &file, probe))
}

/// # Safety
/// `message` is what a function of a shim has just given.
pub unsafe fn check(message: Message) -> Result<(), String> {
    if message.is_null() {
        return Ok(());
    }
    // SAFETY: the shim's messages end with a zero.
    let text = unsafe { CStr::from_ptr(message) };
    Err(format!("oneMKL: {}", text.to_string_lossy()))
}
