//! Compiles Java bytecode to SPIR-V.

#![forbid(unsafe_code)]

mod diagnostic;
mod dispatch;
mod signature;
mod target;

pub use diagnostic::{FaultSite, Message, Refusal, StackFrame};
pub use dispatch::{Dispatch, Dispatches};
pub use signature::{Access, Compiled, FaultReport, Parameter};
pub use target::{Extent, Form, Options, Profile, Target};
