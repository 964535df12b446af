//! Safe wrappers over one table of Level Zero functions, whichever driver is behind it.
//!
//! Every object is `Send` and `Sync`, and keeps its parents alive. Appending a command is `unsafe` where the memory,
//! kernels and events that it names must outlive the work.

mod api;
mod callback;
mod context;
mod device;
mod driver;
mod error;
mod event;
mod kernel;
mod list;
pub mod loader;
mod memory;
mod module;
mod profile;
mod queue;

pub use callback::Canceller;
pub use context::Context;
pub use device::Device;
pub use driver::{Driver, EngineReport};
pub use error::{Error, ErrorKind, Result};
pub use event::{Event, EventPool, Order};
pub use kernel::{Kernel, KernelArguments};
pub use list::{CommandList, Region};
pub use memory::{Allocation, MemoryKind, PointerInfo};
pub use module::Module;
pub use profile::Profile;
pub use queue::{Fence, Mode, Queue, QueueOptions};
pub use sys::zonda::NativeQueue;
pub use zonda_ze_sys as sys;
