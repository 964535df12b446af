//! SPIR-V from any compiler to IR. Calls are inlined, and vectors, arrays and structures become their scalars.

mod arithmetic;
mod composite;
mod constants;
mod control;
mod convert;
mod declarations;
mod extended;
mod formula;
mod function;
mod functions;
mod groups;
mod memory;
mod operands;
mod synchronize;
mod types;

use zonda_ir::Module;

use crate::Error;
use crate::words::Words;
use declarations::Declarations;

type Result<T> = std::result::Result<T, Error>;

fn malformed<T>(problem: impl Into<String>) -> Result<T> {
    Err(Error::Malformed(problem.into()))
}

fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(Error::Unsupported(what.into()))
}

/// Gives a verified kernel for each entry point, not yet optimised. `specialization` pairs the ids of specialisation
/// constants with their bits.
pub fn read(bytes: &[u8], specialization: &[(u32, u64)]) -> Result<Module> {
    let source = Words::of(bytes)?.load()?;
    let declarations = Declarations::new(&source, specialization)?;
    let mut size = 0;
    let kernels = source.entry_points.iter().map(|entry| function::read_kernel(&declarations, entry, &mut size));
    let module = Module { kernels: kernels.collect::<Result<_>>()? };
    module.verify().or_else(|error| malformed(error.to_string()))?;
    Ok(module)
}
