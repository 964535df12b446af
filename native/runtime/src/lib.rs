//! Devices, memory and launches, over Level Zero. All work reaches a device as a submission, which owns what
//! the work uses and gives a [`Completion`] to wait for.

mod buffer;
mod cache;
mod contents;
mod derived;
mod device;
pub mod discovery;
mod dump;
mod error;
pub mod facts;
mod foreign;
mod host;
pub mod interrupt;
mod lane;
mod launch;
mod library;
mod loss;
mod matrices;
mod merge;
mod pace;
mod pin;
mod plan;
mod pool;
mod program;
mod queue;
pub mod raw;
mod slabs;
mod slices;
mod staging;
mod step;
mod storage;
mod submission;
mod timeline;
mod turns;

pub use buffer::{Buffer, Memory};
pub use contents::{Contents, Lease};
pub use device::Device;
pub use error::{Error, Result};
pub use foreign::{ForeignArgument, ForeignKernel, ForeignLaunch, ForeignModule};
pub use host::{HostArray, RawMemory};
pub use launch::Launch;
pub use plan::{Failure, Mark, Plan, Rewrite};
pub use step::{Step, Task};
pub use storage::Storage;
pub use submission::Completion;
pub use zonda_driver::probe;
