//! The part of NVIDIA's driver API that the engine uses. Drivers for CUDA 11.4 have all but the tensor maps.

#![allow(non_camel_case_types, non_snake_case)]

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use zonda_vendor::Search;

include!("generated/api.rs");

#[derive(Default)]
#[repr(C, align(64))]
pub struct CUtensorMap([u64; 16]);

/// After one of these, every call in the context fails.
pub const STICKY: [CUresult; 13] = [
    CUDA_ERROR_ECC_UNCORRECTABLE,
    CUDA_ERROR_NVLINK_UNCORRECTABLE,
    CUDA_ERROR_CONTAINED,
    CUDA_ERROR_ILLEGAL_ADDRESS,
    CUDA_ERROR_LAUNCH_TIMEOUT,
    CUDA_ERROR_ASSERT,
    CUDA_ERROR_HARDWARE_STACK_ERROR,
    CUDA_ERROR_ILLEGAL_INSTRUCTION,
    CUDA_ERROR_MISALIGNED_ADDRESS,
    CUDA_ERROR_INVALID_ADDRESS_SPACE,
    CUDA_ERROR_INVALID_PC,
    CUDA_ERROR_LAUNCH_FAILED,
    CUDA_ERROR_TENSOR_MEMORY_LEAK,
];

impl Api {
    pub fn find() -> Result<(Api, Option<TensorMaps>), String> {
        let search = Search::new("NVIDIA's driver", "zonda.cuda.driver", "cuInit")
            .names(&["libcuda.so.1"], &["nvcuda.dll"])
            .linux_folders(&["/usr/lib/wsl/lib", "/usr/local/nvidia/lib64", "/run/opengl-driver/lib"]);
        let library = search.open().map_err(|missing| missing.to_string())?;
        let api = Api::load(&library).map_err(|lack| format!("{lack}: the driver must be for CUDA 11.4 or later"))?;
        Ok((api, TensorMaps::load(&library).ok()))
    }

    pub fn describe(&self, call: &str, status: CUresult) -> String {
        let [name, text] = [self.cuGetErrorName, self.cuGetErrorString].map(|get| {
            let mut text = ptr::null();
            // SAFETY: the driver gives null or a static string.
            unsafe {
                get(status, &mut text);
                if text.is_null() { status.to_string() } else { CStr::from_ptr(text).to_string_lossy().into_owned() }
            }
        });
        format!("{call} gave {name} ({text})")
    }
}
