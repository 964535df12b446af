//! Comparisons of vectors, and work on masks.

use iced_x86::Code::*;
use regalloc2::VReg;
use zonda_ir::{BinaryOp, Predicate, Type, UnaryOp};

use super::codes;
use super::machine::View::{self, Full, K, R32, R64};
use super::machine::{Flag, MASK, VECTOR};
use super::select::Arg::{self, *};
use super::select::{Parts, Selector, is_long};
use crate::lir::{Op, Ty, Var};

impl Selector<'_> {
    fn mask_view(&self) -> View {
        if self.evex { K } else { Full }
    }

    pub(super) fn constant_mask(&mut self, set: bool) -> VReg {
        let (mask, view) = (self.fresh(if self.evex { MASK } else { VECTOR }), self.mask_view());
        let pair = match set {
            true => [VEX_Vpcmpeqd_ymm_ymm_ymmm256, VEX_Kxnorw_kr_kr_kr],
            false => [VEX_Vpxor_ymm_ymm_ymmm256, VEX_Kxorw_kr_kr_kr],
        };
        self.emit(self.pick(pair), &[Def(mask, view); 3]);
        mask
    }

    fn combine(&mut self, pair: codes::Pair, a: VReg, b: VReg) -> VReg {
        let view = self.mask_view();
        self.define(self.pick(pair), view, &[Use(a, view), if self.evex { Use(b, view) } else { Any(b, view) }])
    }

    fn invert(&mut self, mask: VReg) -> VReg {
        if self.evex {
            return self.define(VEX_Knotw_kr_kr, K, &[Use(mask, K)]);
        }
        let ones = self.pool_splat(Type::I32, u64::MAX);
        self.packed(codes::XOR[0], &[Use(mask, Full), ones])
    }

    /// A mask for each register of a vector with such lanes.
    pub(super) fn masks_for(&mut self, mask: Var, lane: Type) -> Parts {
        if lane.bits() < 64 {
            return self.parts(mask);
        }
        if let Some(long) = self.long_masks.get(&mask).filter(|_| self.nearby(mask).is_some()) {
            return long.clone();
        }
        let parts = self.parts(mask);
        if !self.evex {
            return self.widen(codes::SIGN_EXTEND, parts);
        }
        parts
            .into_iter()
            .flat_map(|low| [low, self.define(VEX_Kshiftrw_kr_kr_imm8, K, &[Use(low, K), Imm(8)])])
            .collect()
    }

    pub(super) fn mask_operation(&mut self, op: Op, result: Var) -> Parts {
        let count = self.part_count(Ty::MASK);
        match op {
            Op::Splat(condition) => {
                let condition = self.one(condition);
                let bits = self.update(Neg_rm32, condition, R32, &[]);
                let mask = if self.evex {
                    self.define(VEX_Kmovw_kr_r32, K, &[Use(bits, R32)])
                } else {
                    self.broadcast(bits, Type::I32)
                };
                Parts::from_elem(mask, count)
            }
            Op::Mask(bits) => {
                let bits = self.one(bits);
                (0..count).map(|part| self.mask_of_bits(bits, part)).collect()
            }
            Op::Compare(predicate, a, b) => self.compare(predicate, a, b, None, result),
            Op::Unary(_, a) => self.parts(a).into_iter().map(|part| self.invert(part)).collect(),
            Op::Binary(BinaryOp::And, a, b) => self.intersect(a, b, result),
            Op::Binary(op, a, b) => {
                let pair = match op {
                    BinaryOp::Or => [VEX_Vpor_ymm_ymm_ymmm256, VEX_Korw_kr_kr_kr],
                    _ => [VEX_Vpxor_ymm_ymm_ymmm256, VEX_Kxorw_kr_kr_kr],
                };
                self.parts(a).into_iter().zip(self.parts(b)).map(|(a, b)| self.combine(pair, a, b)).collect()
            }
            _ => unreachable!("{op:?} gives no mask"),
        }
    }

    fn intersect(&mut self, a: Var, b: Var, result: Var) -> Parts {
        let (mut pair, mut operands) = ([VEX_Vpand_ymm_ymm_ymmm256, VEX_Kandw_kr_kr_kr], [a, b]);
        for (this, other) in [(a, b), (b, a)] {
            match self.nearby(this) {
                Some(Op::Compare(predicate, x, y))
                    if self.evex && self.dies_here(this) && self.ty(x).lane.bits() == 32 =>
                {
                    return self.compare(predicate, x, y, Some(other), result);
                }
                Some(Op::Unary(UnaryOp::Not, opposite)) => {
                    (pair, operands) = ([VEX_Vpandn_ymm_ymm_ymmm256, VEX_Kandnw_kr_kr_kr], [opposite, other]);
                }
                _ => {}
            }
        }
        self.parts(operands[0])
            .into_iter()
            .zip(self.parts(operands[1]))
            .map(|(a, b)| self.combine(pair, a, b))
            .collect()
    }

    fn mask_of_bits(&mut self, mut bits: VReg, part: usize) -> VReg {
        if part > 0 {
            bits = self.update(Shr_rm64_imm8, bits, R64, &[Imm((part * self.lanes(Type::Bool)) as i64)]);
        }
        if self.evex {
            return self.define(VEX_Kmovw_kr_r32, K, &[Use(bits, R32)]);
        }
        let (all, tests) = (self.broadcast(bits, Type::I32), self.pool_lanes(Type::I32, |lane| 1 << lane));
        let own = self.packed(codes::AND[0], &[Use(all, Full), tests]);
        self.define(VEX_Vpcmpeqd_ymm_ymm_ymmm256, Full, &[Use(own, Full), tests])
    }

    pub(super) fn mask_bits(&mut self, mask: Var) -> VReg {
        let (view, code) = (self.mask_view(), self.pick([VEX_Vmovmskps_r32_ymm, VEX_Kmovw_r32_kr]));
        let pieces: Parts =
            self.parts(mask).into_iter().map(|part| self.define(code, R32, &[Use(part, view)])).collect();
        let append = |high, low| {
            let high = self.update(Shl_rm64_imm8, high, R64, &[Imm(self.lanes(Type::Bool) as i64)]);
            self.update(Or_r64_rm64, high, R64, &[Any(low, R64)])
        };
        pieces.into_iter().rev().reduce(append).expect("a mask has a register")
    }

    /// Starts an instruction that sets the flags, and gives the condition that means that a lane is set.
    pub(super) fn test_any(&mut self, mask: Var) -> Flag {
        let mut parts = self.parts(mask);
        while parts.len() > if self.evex { 2 } else { 1 } {
            let pair = [VEX_Vpor_ymm_ymm_ymmm256, VEX_Korw_kr_kr_kr];
            parts = parts.chunks(2).map(|two| self.combine(pair, two[0], two[1])).collect();
        }
        let operands = [parts[0], parts[parts.len() - 1]].map(|part| Use(part, self.mask_view()));
        self.emit(self.pick([VEX_Vtestps_ymm_ymmm256, VEX_Kortestw_kr_kr]), &operands);
        Flag::NotEqual
    }

    /// Only AVX-512 can compare `within` a mask, and only 32-bit lanes.
    fn compare(&mut self, predicate: Predicate, a: Var, b: Var, within: Option<Var>, result: Var) -> Parts {
        let lane = self.ty(a).lane;
        let mirrored = self.function.as_constant(a).is_some();
        let (a, b) = if mirrored { (b, a) } else { (a, b) };
        let (lefts, within) = (self.parts(a), within.map(|mask| self.parts(mask)));
        let part = |(at, left)| {
            if !self.evex && !lane.is_float() {
                let right = self.part(b, at);
                let (a, b) = if mirrored { (right, left) } else { (left, right) };
                return self.compare_integers(predicate, a, b, lane);
            }
            let mut operands = vec![Use(left, Full), self.source(b, at), condition_code(predicate, mirrored)];
            operands.extend(within.as_ref().map(|within| Under(within[at], false)));
            let codes = match predicate {
                _ if !self.evex => [VEX_Vcmpps_ymm_ymm_ymmm256_imm8, VEX_Vcmppd_ymm_ymm_ymmm256_imm8],
                _ if lane.is_float() => {
                    [EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae, EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae]
                }
                Predicate::ULt | Predicate::ULe => {
                    [EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8, EVEX_Vpcmpuq_kr_k1_zmm_zmmm512b64_imm8]
                }
                _ => [EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8, EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8],
            };
            self.define(codes[is_long(lane)], self.mask_view(), &operands)
        };
        let parts: Parts = lefts.into_iter().enumerate().map(part).collect();
        if lane.bits() == 32 {
            return parts;
        }
        self.long_masks.insert(result, parts.clone());
        let narrow = |two: &[VReg]| match self.evex {
            true => self.define(VEX_Kunpckbw_kr_kr_kr, K, &[Use(two[1], K), Use(two[0], K)]),
            false => self.truncate(two[0], two[1]),
        };
        parts.chunks(2).map(narrow).collect()
    }

    /// AVX2 knows only equality and the signed "greater".
    fn compare_integers(&mut self, predicate: Predicate, mut a: VReg, mut b: VReg, lane: Type) -> VReg {
        use Predicate::*;
        if matches!(predicate, ULt | ULe) {
            let sign = self.pool_splat(lane, 1 << (lane.bits() - 1));
            [a, b] = [a, b].map(|part| self.packed(codes::XOR[0], &[Use(part, Full), sign]));
        }
        let codes = match predicate {
            Eq | Ne => [VEX_Vpcmpeqd_ymm_ymm_ymmm256, VEX_Vpcmpeqq_ymm_ymm_ymmm256],
            _ => [VEX_Vpcmpgtd_ymm_ymm_ymmm256, VEX_Vpcmpgtq_ymm_ymm_ymmm256],
        };
        let (first, second) = if matches!(predicate, SLt | ULt) { (b, a) } else { (a, b) };
        let mask = self.define(codes[is_long(lane)], Full, &[Use(first, Full), Any(second, Full)]);
        if matches!(predicate, Ne | SLe | ULe) { self.invert(mask) } else { mask }
    }
}

/// The immediate of a comparison, whose operands may have been swapped.
fn condition_code(predicate: Predicate, mirrored: bool) -> Arg {
    use Predicate::*;
    let [plain, swapped] = match predicate {
        Eq | FEq => [0, 0],
        Ne | FNe => [4, 4],
        SLt | ULt => [1, 6],
        SLe | ULe => [2, 5],
        FLt => [0x11, 0x1e],
        FLe => [0x12, 0x1d],
    };
    Imm(if mirrored { swapped } else { plain })
}
