//! Devices, memory and launches, over Level Zero. Every call here returns when its work is done.

mod buffer;
mod device;
pub mod discovery;
mod dump;
mod error;
mod host;
mod lane;
mod launch;
mod pace;
mod pin;
mod pool;
mod program;
mod staging;
mod storage;
mod work;

pub use buffer::{Buffer, Memory};
pub use device::Device;
pub use error::{Error, Result};
pub use host::{HostArray, RawMemory};
pub use launch::Launch;
pub use storage::Storage;
