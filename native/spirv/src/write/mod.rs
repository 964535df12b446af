//! IR to SPIR-V 1.2.
//!
//! Every pointer is written as a pointer to bytes, and cast where it is used. `F16` is written as a 16-bit integer,
//! and converted by `vload_half` and `vstore_half`, which every device has.

mod declarations;
mod function;
mod inst;

use zonda_ir::Module;
use zonda_ir::Terminator::{Throw, Yield};
use zonda_ir::analysis::Cfg;

use crate::Error;
use declarations::Declarations;

/// Verifies the module, and gives its words.
pub fn write(module: &Module) -> Result<Vec<u32>, Error> {
    module.verify()?;
    let mut declarations = Declarations::new();
    for kernel in &module.kernels {
        let cfg = Cfg::new(kernel);
        let insts = cfg.order().iter().flat_map(|&block| kernel[block].insts.iter().copied());
        if let Some(value) = insts.chain(kernel.used_leaves(&cfg)).find(|&it| kernel[it].op.is_abstract(kernel.ty(it)))
        {
            return Err(Error::Unsupported(format!("{:?}, which must be expanded first", kernel[value].op)));
        }
        if cfg.order().iter().any(|&block| matches!(kernel[block].terminator, Yield(_) | Throw { .. })) {
            return Err(Error::Unsupported("a yield or a throw, which must be expanded first".into()));
        }
        function::write(&mut declarations, kernel)?;
    }
    Ok(declarations.finish())
}
