//! What NVIDIA's libraries share.

use std::ffi::c_int;
use std::ptr;
use std::sync::OnceLock;

use zonda_vendor::Search;
use zonda_ze::{self as ze, Device};

use crate::Element;
use crate::provider::with_queue;

/// An object of a library's. Those that hold its state last as long as the process.
pub type Handle = usize;
/// An address on the device, or of a scalar on the host.
pub type At = usize;

/// The names are those that come with CUDA 13, 12 and 11. One that is newer than the driver cannot start, and is left out.
pub fn find(
    device: &Device,
    search: Search,
    linux: [&'static str; 3],
    windows: [&'static str; 3],
) -> Result<zonda_vendor::Library, String> {
    let version = device.driver().engine_report().map_err(|error| error.to_string())?.version;
    let major = version.trim_start_matches("CUDA ").split('.').next().and_then(|major| major.parse().ok());
    let too_new = 13usize.saturating_sub(major.unwrap_or(13)).min(2);
    let [mut linux, mut windows] = [linux, windows].map(|names| names[too_new..].to_vec());
    [&mut linux, &mut windows].into_iter().for_each(Vec::dedup);
    let in_toolkit = ["lib64", "lib", "bin", "bin/x64"];
    let search = search
        .names(&linux, &windows)
        .under("CUDA_HOME", &in_toolkit)
        .under("CUDA_PATH", &in_toolkit)
        .under("CONDA_PREFIX", &["lib", "Library/bin"])
        .linux_folders(&["/usr/local/cuda/lib64", "/usr/local/cuda-*/lib64", "/opt/cuda/lib64"])
        .python_folders(&["nvidia/cu*/lib", "nvidia/cu*/bin", "nvidia/cu*/bin/x86_64"]);
    search.open().map_err(|missing| missing.to_string())
}

/// A library that takes long to load, and so waits for the first call that it could take.
pub struct Lazy<T> {
    pub device: Device,
    started: OnceLock<Result<T, String>>,
    start: fn(&Device) -> Result<T, String>,
}

impl<T> Lazy<T> {
    /// The device's context is current while `start` runs.
    pub fn new(device: &Device, start: fn(&Device) -> Result<T, String>) -> Lazy<T> {
        Lazy { device: device.clone(), started: OnceLock::new(), start }
    }

    pub fn get(&self) -> Result<&T, String> {
        let started = self.started.get_or_init(|| with_queue(&self.device, |_| (self.start)(&self.device)));
        started.as_ref().map_err(String::clone)
    }
}

pub fn check(call: &str, status: c_int) -> Result<(), String> {
    if status == 0 { Ok(()) } else { Err(format!("{call} gave the status {status}")) }
}

/// Calls a function of a table, and gives a `Result`. It must stand in an `unsafe` block.
macro_rules! call {
    ($api:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $crate::nvidia::check(stringify!($name), ($api.$name)($($argument),*))
    };
}
pub(crate) use call;

pub fn failure(library: &'static str, why: impl Into<String>) -> ze::Error {
    ze::Error::new(library, ze::sys::ZE_RESULT_ERROR_UNKNOWN, why)
}

/// `cudaDataType`.
pub fn data_type(element: Element) -> c_int {
    match element {
        Element::F32 => 0,
        Element::F64 => 1,
        Element::F16 => 2,
        Element::I8 => 3,
        Element::I32 => 10,
        Element::Bf16 => 14,
        Element::I64 => 24,
    }
}

/// An alpha or a beta, in each type that sums may have.
pub struct Scalar(f64, f32, i32);

impl Scalar {
    pub fn new(value: f64) -> Scalar {
        Scalar(value, value as f32, value as i32)
    }

    /// For a result of this type.
    pub fn address(&self, element: Element) -> At {
        match element {
            Element::F64 => ptr::from_ref(&self.0) as At,
            Element::I32 => ptr::from_ref(&self.2) as At,
            _ => ptr::from_ref(&self.1) as At,
        }
    }
}
