//! Fits a parallel loop to a device and a launch, and gives its SPIR-V.
//!
//! A [`Program`] holds one loop. For each launch it works out a [`Summary`] from the launch's numbers, and then finds or
//! compiles the code for the [`Facts`] of that launch. `pipeline.rs` has the steps of compiling, from top to bottom.
//! The crate knows nothing of class files, or of Level Zero.

#![forbid(unsafe_code)]

mod bits;
mod drafts;
mod explain;
mod facts;
mod legalize;
mod lower;
mod pipeline;
mod plans;
mod program;
mod proofs;
mod reshape;
mod schedule;
mod sharing;
#[cfg(test)]
mod snapshots;
mod twins;

pub use bits::Bits;
pub use facts::Facts;
pub use plans::for_plans;
pub use program::{Program, Tuning};
pub use proofs::Summary;
pub use reshape::Reshaped;
pub use sharing::{Buffers, Race, Shadowed, Shares, Word, race_table};
pub use twins::Twins;
