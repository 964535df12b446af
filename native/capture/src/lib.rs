//! Stands between the JVM's objects and the rest of Zonda. It reads what a kernel has captured, finds the code for that,
//! lends arrays and tensors to the runtime, and gives the JVM a launch's prints and exceptions.

mod arrays;
mod cells;
mod classes;
mod error;
mod exceptions;
mod freeze;
mod gather;
mod graph;
mod handles;
mod heap;
mod history;
mod host;
mod identity;
mod jvm;
mod jvmti;
pub mod kernels;
mod latest;
mod lookup;
mod marks;
mod memory;
pub mod mirrors;
mod native;
mod prepared;
mod prints;
mod races;
mod room;
mod search;
pub mod stages;
pub mod steps;
pub mod tensors;
mod variants;
mod walk;

pub use arrays::JavaArray;
pub use error::{Error, Result};
pub use handles::Handles;
pub use jvmti::force_collection;
pub use marks::Marks;
pub use variants::{COMPILATIONS, COMPILE_NANOS};

/// Comes after the settings, and before any device is used.
pub fn start() -> Result<()> {
    zonda_vendor::stay_loaded();
    zonda_vendor::settings::check().map_err(Error::argument)?;
    variants::tuning().check().map_err(|why| Error::argument(format!("The setting zonda.schedule is bad: {why}")))?;
    zonda_vendor::log::start();
    zonda_runtime::interrupt::ask_with(kernels::is_interrupted);
    Ok(())
}
