//! Lets many paths with many arguments meet a few at a time.
//!
//! A handler has parameters for each place that may throw to it, so its arguments grow with the square of those places.
//! Most are the same on neighbouring paths, and need no parameter where only those meet.

use zonda_ir::analysis::Cfg;
use zonda_ir::{Kernel, passes};

use super::loops::funnel;

/// A block is left alone unless the edges to it have over `many` arguments in all.
pub(super) fn split(kernel: &mut Kernel, at_a_time: usize, many: usize) {
    let (cfg, mut changed) = (Cfg::new(kernel), false);
    for &join in cfg.order() {
        let mut sources =
            Vec::from_iter(cfg.predecessors(join).iter().copied().filter(|&it| !cfg.is_back_edge(it, join)));
        sources.sort_by_key(|&source| cfg.position(source));
        sources.dedup();
        while sources.len() > at_a_time && sources.len() * kernel[join].params.len() > many {
            sources = Vec::from_iter(sources.chunks(at_a_time).map(|neighbours| {
                let funnel = funnel(kernel, join);
                for &source in neighbours {
                    let edges = kernel[source].terminator.edges_mut().iter_mut();
                    edges.filter(|edge| edge.target == join).for_each(|edge| edge.target = funnel);
                }
                funnel
            }));
            changed = true;
        }
    }
    if changed {
        passes::remove_redundant_params(kernel);
    }
}
