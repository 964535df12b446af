//! What the stages of the compiler and the runtime hand to each other.
//!
//! The translator gives a [`ParallelLoop`]. The optimizer fits that to a device's [`Capabilities`] by a [`Schedule`],
//! and gives [`Compiled`] code, which tells the runtime what to [dispatch](Compiled::dispatches).

#![forbid(unsafe_code)]

mod access;
mod compiled;
mod dispatch;
mod error;
pub mod limits;
mod parallel_loop;
mod schedule;
mod target;

pub use access::{Access, Effort, Updates};
pub use compiled::{Arena, Compiled, FaultReport};
pub use dispatch::{Dispatch, Dispatches, MAX_PARTS, Slice, Workspace};
pub use error::{Cause, CompileError, StackFrame};
pub use parallel_loop::{Function, ParallelLoop, Parameter};
pub use schedule::{Inner, Reduction, Schedule, Spread};
pub use target::{Capabilities, DotProducts, Extent, Form, MatrixUnits, Options, Target, points_in};
pub use zonda_ir::MatrixUnit;
pub use zonda_ir::Type;
