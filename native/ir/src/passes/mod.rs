//! The optimiser, shared by the compiler and the engines. Each pass takes a valid kernel and leaves one.

mod branches;
mod dead_code;
mod expand;
mod hoist;
mod local_ids;
mod matrices;
mod numbering;
mod params;
mod pieces;
mod promote;
mod replacements;
mod retype;
mod rewrite;
mod spaces;
mod specials;
mod swaps;

pub use branches::simplify_branches;
pub use dead_code::remove_dead_code;
pub use expand::{expand_extremes, expand_sub_group_reductions};
pub use hoist::hoist_invariants;
pub use local_ids::renumber_local_ids;
pub use matrices::expand_matrix_products;
pub use numbering::number_values;
pub use params::remove_redundant_params;
pub use pieces::{split_access, split_misaligned};
pub use promote::promote_variables;
pub use replacements::Replacements;
pub use retype::retype;
pub use rewrite::rewrite;
pub use spaces::resolve_generic_pointers;
pub use specials::expand_specials;
pub use swaps::{add_keeping_subnormals, containing_word, swap_loop, swap_loop_in};

use crate::Kernel;

/// Rounds after which the passes stop, though each has still found something to do.
const MAX_ROUNDS: usize = 16;

type Pass = fn(&mut Kernel) -> bool;

pub fn optimize(kernel: &mut Kernel) {
    optimize_by(kernel, number_values);
}

/// Keeps each load of global memory that follows a store, so that `a[e]++; a[e]++` is still two updates.
pub fn optimize_keeping_loads(kernel: &mut Kernel) {
    optimize_by(kernel, numbering::number_without_forwarding);
}

fn optimize_by(kernel: &mut Kernel, numbering: Pass) {
    for _ in 0..MAX_ROUNDS {
        simplify_by(kernel, numbering);
        // A promoted variable may have held the address of another, or a generic pointer.
        if !(run(kernel, resolve_generic_pointers) | run(kernel, promote_variables)) {
            break;
        }
    }
    if run(kernel, hoist_invariants) {
        simplify_by(kernel, numbering);
    }
}

/// The cheap clean-up that follows any rewrite.
pub fn simplify(kernel: &mut Kernel) {
    simplify_by(kernel, number_values);
}

fn simplify_by(kernel: &mut Kernel, numbering: Pass) {
    let edges = |kernel: &Kernel| kernel.blocks.iter().map(|block| block.terminator.edges().len()).sum::<usize>();
    run(kernel, remove_redundant_params);
    for _ in 0..MAX_ROUNDS {
        let before = edges(kernel);
        run(kernel, numbering);
        run(kernel, remove_dead_code);
        // Numbering finds all that it can at once, unless the graph or its parameters change afterwards.
        if !(run(kernel, simplify_branches) | run(kernel, remove_redundant_params)) && edges(kernel) == before {
            break;
        }
    }
}

/// A pass says whether it changed anything.
fn run(kernel: &mut Kernel, pass: Pass) -> bool {
    let changed = pass(kernel);
    if cfg!(debug_assertions)
        && changed
        && let Err(error) = crate::verify(kernel)
    {
        panic!("a pass left an {error}\n{kernel}");
    }
    changed
}
