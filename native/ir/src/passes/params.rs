//! Removes block parameters that only ever take one value.

use super::Replacements;
use crate::analysis::Cfg;
use crate::{Kernel, Value};

pub fn remove_redundant_params(kernel: &mut Kernel) -> bool {
    let cfg = Cfg::new(kernel);
    // Each parameter starts as the value of its first edge, and is given up when another edge disagrees. Starting
    // from that hope sees through nested loops that hand a value round unchanged.
    let mut sources: Vec<Value> = (0..kernel.value_count() as u32).map(Value).collect();
    let mut needed = vec![false; kernel.value_count()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut entered = vec![false; cfg.block_count()];
        for edge in cfg.order().iter().flat_map(|&block| kernel[block].terminator.edges()) {
            let first = !std::mem::replace(&mut entered[edge.target.index()], true);
            for (&param, &arg) in kernel[edge.target].params.iter().zip(&edge.args) {
                let source = sources[arg.index()];
                if needed[param.index()] || sources[param.index()] == source {
                    continue;
                }
                sources[param.index()] = if first { source } else { param };
                needed[param.index()] = !first;
                changed |= !first;
            }
        }
    }

    let mut replacements = Replacements::default();
    for &param in cfg.order().iter().flat_map(|&block| &kernel[block].params) {
        replacements.add(param, sources[param.index()]);
    }
    retain_params(kernel, |param| !replacements.contains(param));
    replacements.apply(kernel)
}

/// Drops the other parameters, and the arguments for them.
pub(super) fn retain_params(kernel: &mut Kernel, keep: impl Fn(Value) -> bool) {
    let kept: Vec<Vec<bool>> =
        kernel.blocks.iter().map(|block| block.params.iter().map(|&param| keep(param)).collect()).collect();
    for block in &mut kernel.blocks {
        block.params.retain(|&param| keep(param));
        for edge in block.terminator.edges_mut() {
            let mut kept = kept[edge.target.index()].iter();
            edge.args.retain(|_| kept.next() == Some(&true));
        }
    }
}
