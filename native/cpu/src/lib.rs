//! The engine that runs SPIR-V on the processor's vector units.
//!
//! A kernel is [prepared](prepare) within the IR, [vectorised](vectorize) across work-items into a
//! [low-level form](lir), and handed to a code generator. A launch is cut into [boxes](tiling), which the
//! [threads](pool) share.

mod abi;
mod code;
mod cranelift;
mod device;
mod isa;
mod kernel;
mod lir;
mod machine;
mod pool;
mod prepare;
#[cfg(test)]
mod snapshot;
mod tally;
mod tiling;
mod vectorize;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use device::discover;
pub use isa::Generator;
pub use kernel::{CpuKernel, Options};
