//! Rewrites of a translated kernel, on its way to SPIR-V.

pub mod barriers;
pub mod faults;
pub mod parameters;
pub mod proofs;
