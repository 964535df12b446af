//! Rewrites of a translated kernel, on its way to SPIR-V.

pub mod faults;
pub mod parameters;
