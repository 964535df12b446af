//! Makes use of what has been proved of a launch.

use zonda_ir::{BinaryOp, Kernel, Op, Terminator, passes};

use crate::launch::Claim;

pub fn apply(kernel: &mut Kernel, claims: impl Iterator<Item = Claim>) {
    let mut changed = false;
    for claim in claims {
        match claim {
            Claim::Passes(block, side) => {
                kernel[block].terminator = Terminator::Jump(kernel[block].terminator.edges()[side].clone());
            }
            Claim::Unsigned(inst) => {
                let Op::Binary(op, a, b) = kernel[inst].op else { continue };
                kernel[inst].op = Op::Binary(if op == BinaryOp::SDiv { BinaryOp::UDiv } else { BinaryOp::URem }, a, b);
            }
        }
        changed = true;
    }
    if changed {
        passes::optimize(kernel);
    }
}
