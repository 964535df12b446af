//! Zonda's intermediate form (IR), with its text syntax, verifier, analyses and passes.
//!
//! A [`Kernel`] is one function in static single assignment form. Values are scalars, calls are already inlined, and
//! control flow is a graph of blocks that pass arguments to each other. A kernel is one of two things:
//!
//! - **The body of a parallel loop** says what one iteration does, and nothing of the hardware. It finds its indices in
//!   [`Op::Index`], may give a value with [`Terminator::Yield`], and may end the loop with [`Terminator::Throw`].
//! - **An entry point** says what one work-item does. It finds its place in a grid in [`Op::Builtin`].
//!
//! Only an entry point can be written as SPIR-V, and only once [nothing abstract](Op::is_abstract) is left in it.

#![forbid(unsafe_code)]

pub mod analysis;
mod builder;
mod copier;
pub mod eval;
mod fold;
mod inline;
mod kernel;
mod matrix;
mod op;
pub mod passes;
mod special;
pub mod text;
mod types;
mod verify;

pub use builder::Builder;
pub use copier::Copier;
pub use kernel::{
    Argument, ArgumentKind, Block, BlockData, Edge, Inst, Kernel, Location, Module, Terminator, Value, Variable,
    VariableData,
};
pub use matrix::{MatrixElement, MatrixProduct, MatrixUnit};
pub use op::{AtomicOp, BinaryOp, Builtin, Conversion, MathFunction, Op, Predicate, Scope, UnaryOp};
pub use special::{BlockCopy, BlockProduct, Special};
pub use types::{Space, Type};
pub use verify::{VerifyError, is_well_typed, verify};
