//! Zonda's SSA form, with its text syntax, verifier, analyses and passes.
//!
//! The form is small on purpose: values are scalars, calls are already inlined, and control flow is a graph of
//! blocks that pass arguments to each other.

#![forbid(unsafe_code)]

pub mod analysis;
mod builder;
mod copier;
pub mod eval;
mod fold;
mod kernel;
mod op;
pub mod passes;
pub mod text;
mod types;
mod verify;

pub use builder::Builder;
pub use copier::Copier;
pub use kernel::{
    Argument, ArgumentKind, Block, BlockData, Edge, Inst, Kernel, Location, Module, Terminator, Value, Variable,
    VariableData,
};
pub use op::{AtomicOp, BinaryOp, Builtin, Conversion, MathFunction, Op, Predicate, Scope, UnaryOp};
pub use types::{Space, Type};
pub use verify::{VerifyError, is_well_typed, verify};
