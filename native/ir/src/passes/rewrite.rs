//! Replaces chosen instructions by others, which may branch.

use super::Replacements;
use crate::{Builder, Kernel, Value};

/// Offers each instruction to `replace`, with a builder that stands where it stood. If that gives a value, the
/// instruction goes, and the value takes its place. What `replace` builds is not offered again.
///
/// An instruction with no value is dropped by giving any other value. Says whether anything was replaced.
pub fn rewrite(kernel: &mut Kernel, mut replace: impl FnMut(&mut Builder<'_>, Value) -> Option<Value>) -> bool {
    let mut replacements = Replacements::default();
    for block in kernel.block_ids() {
        let insts = std::mem::take(&mut kernel[block].insts);
        let terminator = std::mem::take(&mut kernel[block].terminator);
        let mut builder = Builder::new(kernel, block);
        for inst in insts {
            builder.location = builder.kernel[inst].location;
            match replace(&mut builder, inst) {
                Some(new) => replacements.add(inst, new),
                None => builder.kernel[builder.block].insts.push(inst),
            }
        }
        builder.kernel[builder.block].terminator = terminator;
    }
    replacements.apply(kernel)
}
