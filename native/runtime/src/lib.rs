//! Devices, memory and launches, over Level Zero. Every call here returns when its work is done.

mod buffer;
mod cache;
mod contents;
mod derived;
mod device;
pub mod discovery;
mod dump;
mod error;
mod foreign;
mod host;
pub mod interrupt;
mod lane;
mod launch;
mod library;
mod pace;
mod pin;
mod plan;
mod pool;
mod program;
mod staging;
mod step;
mod storage;
mod timeline;
mod work;

pub use buffer::{Buffer, Memory};
pub use contents::{Contents, Lease};
pub use device::Device;
pub use error::{Error, Result};
pub use foreign::{ForeignArgument, ForeignKernel, ForeignLaunch, ForeignModule};
pub use host::{HostArray, RawMemory};
pub use launch::Launch;
pub use library::PackedCall;
pub use plan::{Failure, Mark, Plan};
pub use step::{Step, Task};
pub use storage::Storage;
pub use timeline::{Span, SpanKind};
