//! The engine that runs SPIR-V on any GPU that has a Vulkan driver. It finds Vulkan's loader at run time.

mod abilities;
mod device;
mod gpu;
mod instance;
mod marker;
mod matrices;
mod memory;
mod pipeline;
mod probe;
mod program;
pub mod shader;
mod stream;

pub use instance::discover;
