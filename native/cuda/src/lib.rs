//! The engine that runs SPIR-V on NVIDIA GPUs. It needs only NVIDIA's driver, which it loads at run time.

mod api;
mod device;
mod event;
mod gpu;
mod maps;
mod program;
pub mod ptx;
mod stream;

pub use device::discover;
