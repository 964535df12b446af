//! The wide code generator, for x86-64 with AVX2 or AVX-512.
//!
//! A vector is as many registers as it needs. A mask is a mask register for each 16 lanes with AVX-512, and a vector
//! of `I32` with AVX2. A scalar `Bool` is 0 or 1. Instructions are [selected](select) generously, those that turn out
//! to be unused are dropped, regalloc2 assigns registers, and iced-x86 [encodes](emit) the result.
//!
//! The code follows the System V convention on every system, so on Windows its caller saves the vector registers. It
//! spills to scratch memory and not to the stack, which therefore needs no probes.

mod codes;
mod emit;
mod machine;
mod masks;
mod memory;
mod scalar;
mod select;
mod vector;

use crate::code::Code;
use crate::isa::Generator;
use crate::lir::Function;

/// Appends the assembly to `text`, if there is one.
pub(crate) fn generate(function: &Function, generator: Generator, text: Option<&mut String>) -> Result<Code, String> {
    let evex = generator == Generator::Avx512;
    let machine = select::select(function, evex)?;
    let output = regalloc2::run(&machine, &machine::registers(evex), &regalloc2::RegallocOptions::default());
    let output = output.map_err(|error| format!("no registers could be assigned: {error}"))?;
    let image = emit::emit(&machine, &output, text).map_err(|error| error.to_string())?;
    Code::load(&image.bytes, image.entry, image.spill_bytes)
}
