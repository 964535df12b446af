//! Writes Zonda's IR as SPIR-V, and reads SPIR-V into it. Both use the Kernel flavour: Physical64, with OpenCL.std.

#![forbid(unsafe_code)]

mod matrices;
mod opcodes;
mod read;
pub mod sections;
pub mod signature;
mod words;
mod write;

use rspirv::binary::Disassemble;
use thiserror::Error;

pub use read::read;
pub use write::write;

/// The side of a branch whose weight is this many times less than the other's is rare.
const RARE_ODDS: u32 = 2000;
/// Comes before a variable's name. Consumers built on LLVM rename a kernel that has the name of a global variable.
const VARIABLE_PREFIX: &str = "variable.";

#[derive(Clone, Debug, Error)]
pub enum Error {
    #[error("malformed SPIR-V: {0}")]
    Malformed(String),
    #[error("unsupported SPIR-V: {0}")]
    Unsupported(String),
    #[error("too large for SPIR-V: {0}")]
    TooLarge(String),
    #[error(transparent)]
    Invalid(#[from] zonda_ir::VerifyError),
}

/// The module as assembly text, or the reason that it has none.
pub fn disassemble(words: &[u32]) -> String {
    rspirv::dr::load_words(words).map_or_else(|error| error.to_string(), |module| module.disassemble())
}
