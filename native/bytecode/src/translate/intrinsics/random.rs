//! The numbers behind `ThreadLocalRandom` and `Math.random`: a SplitMix64 stream for each iteration of each launch.

use zonda_ir::{BinaryOp, Op, Type, Value};

use crate::translate::{COMBINER, Result, Translator};
use crate::{Aspect, Form};

const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

impl Translator<'_, '_> {
    /// `Intrinsics.nextSeed`.
    pub(super) fn next_seed(&mut self) -> Result<Value> {
        self.require_full_java("use random numbers")?;
        if self.kernel().name == COMBINER {
            return self.refuse_call("a reduction's combiner cannot use random numbers", "draw them in the kernel");
        }
        let state = match self.random {
            Some((state, _)) => state,
            None => {
                let (state, seed) = (self.register("random", Type::I64), self.datum_at_launch(0, Aspect::Seed, None)?);
                self.random.insert((state, seed)).0
            }
        };
        let mut ir = self.ir();
        let last = ir.load(Type::I64, state);
        let next = ir.binary_imm(BinaryOp::Add, last, GOLDEN_GAMMA as i64);
        ir.store(state, next);
        Ok(next)
    }

    /// Each iteration starts at a place of its own in the one long stream, which its indices choose at random.
    pub(crate) fn start_random(&mut self) {
        let (Some((state, seed)), form) = (self.random, self.session.target.form) else { return };
        let mut indices =
            Vec::from_iter((0..form.axes()).map(|it| self.function.kernel.leaf(Op::Index(it), form.index_type())));
        if let Form::Groups(size) = form {
            indices.push(self.item_in_group(size));
        }
        let mut ir = self.ir();
        let start = indices.into_iter().fold(seed, |mixed, index| {
            let index = ir.resize(index, Type::I64, false);
            let step = ir.binary_imm(BinaryOp::Mul, index, GOLDEN_GAMMA as i64);
            let mut bits = ir.binary(BinaryOp::Add, mixed, step);
            for (shift, factor) in [(30, 0xbf58_476d_1ce4_e5b9_u64), (27, 0x94d0_49bb_1331_11eb), (31, 1)] {
                let high = ir.binary_imm(BinaryOp::LShr, bits, shift);
                let folded = ir.binary(BinaryOp::Xor, bits, high);
                bits = ir.binary_imm(BinaryOp::Mul, folded, factor as i64);
            }
            bits
        });
        ir.store(state, start);
    }
}
