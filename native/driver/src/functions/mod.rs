//! The `ze*` functions, by the object that they act on. Their parameters come checked: see [`crate::parameter`].

#![allow(non_snake_case, clippy::too_many_arguments)]

mod append;
mod context;
mod device;
mod driver;
mod event;
mod kernel;
mod list;
mod module;
mod queue;

pub use append::*;
pub use context::*;
pub use device::*;
pub use driver::*;
pub use event::*;
pub use kernel::*;
pub use list::*;
pub use module::*;
pub use queue::*;
