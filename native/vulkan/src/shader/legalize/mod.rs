//! Rewrites, within the IR, what a shader lacks or leaves undefined.

mod floats;
mod integers;
mod pointers;
mod software;

pub(super) use floats::{float_atomics, saturate_casts, spoil_estimates};
pub(super) use integers::integers;
pub(super) use pointers::{addresses, gather_constants, local_arguments};
pub(super) use software::{part_addresses, report_cut_loops};
