//! Arithmetic on vectors.

use iced_x86::Code::*;
use regalloc2::VReg;
use zonda_ir::{BinaryOp, Conversion, Predicate, Type, UnaryOp};

use super::codes::{self, Pair, Sizes};
use super::machine::View::{self, Full, Half};
use super::scalar::rounding;
use super::select::Arg::{self, *};
use super::select::{Parts, Selector, is_long, scalar_view};
use crate::lir::permute::{Pick, sources, stays};
use crate::lir::{Op, Ty, Var};

impl Selector<'_> {
    pub(super) fn vector_operation(&mut self, op: Op, ty: Ty) -> Parts {
        let (long, parts) = (is_long(ty.lane), 0..self.part_count(ty));
        match op {
            Op::Splat(a) => {
                let register = self.broadcasts.get(&a).copied().unwrap_or_else(|| {
                    let scalar = self.one(a);
                    self.broadcast(scalar, ty.lane)
                });
                Parts::from_elem(register, parts.len())
            }
            Op::Unary(op, a) => {
                let inputs = self.parts(a);
                let apply = |a| match op {
                    UnaryOp::Not => self.with_long(codes::XOR, a, u64::MAX),
                    UnaryOp::Sqrt => self.packed(codes::SQRT[long], &[Any(a, Full)]),
                    _ => self.packed(codes::ROUND[long], &[Any(a, Full), rounding(op)]),
                };
                inputs.into_iter().map(apply).collect()
            }
            Op::Binary(op, a, b) => self.vector_binary(op, a, b, ty),
            Op::Permute(a, b, pattern) => {
                let registers = [self.parts(a), self.parts(b)].concat();
                let picks = self.function.picks(pattern, ty.lane, self.lanes(Type::I32));
                picks.iter().map(|picks| self.permute(&registers, picks)).collect()
            }
            Op::Fma(a, b, c) => self.fused(a, b, c, ty),
            Op::Dot(a, b, sum) => {
                let code = self.pick(if ty.lane.is_float() { codes::DOT_BFLOAT16S } else { codes::DOT_BYTES });
                let firsts = self.parts(a).into_iter().enumerate();
                let part = |(at, first)| {
                    let (operands, overwritten) = ([Use(first, Full), self.source(b, at)], self.part(sum, at));
                    self.update(code, overwritten, Full, &operands)
                };
                firsts.map(part).collect()
            }
            Op::Select(condition, a, b) => self.extreme(condition, a, b).unwrap_or_else(|| self.blend(condition, a, b)),
            Op::Convert(conversion, a) => self.vector_conversion(conversion, a, ty),
            _ => unreachable!("{op:?} gives no vector"),
        }
    }

    pub(super) fn broadcast(&mut self, mut scalar: VReg, lane: Type) -> VReg {
        if !lane.is_float() {
            let code = self.pick(codes::FROM_GENERAL[is_long(lane)]);
            scalar = self.define(code, View::Xmm, &[Any(scalar, scalar_view(lane))]);
        }
        self.packed(codes::BROADCAST[is_long(lane)], &[Any(scalar, View::Xmm)])
    }

    /// One register of a vector, or the memory that it would be loaded from.
    fn last_operand(&mut self, var: Var, part: usize) -> Arg {
        let place = self.in_memory.get(&var).map(|addresses| Memory(addresses[part]));
        place.unwrap_or_else(|| self.source(var, part))
    }

    fn each_part(&mut self, sizes: Sizes, a: Var, b: Var) -> Parts {
        let (pair, firsts) = (sizes[is_long(self.ty(a).lane)], self.parts(a));
        let part = |(at, a)| {
            let operands = [Use(a, Full), self.last_operand(b, at)];
            self.packed(pair, &operands)
        };
        firsts.into_iter().enumerate().map(part).collect()
    }

    /// Whether a value is the better one to read from memory: a constant, or one that outlives the loop at hand.
    fn is_lasting(&self, var: Var) -> bool {
        self.function.as_constant(var).is_some() || (self.definition(var).is_some() && self.nearby(var).is_none())
    }

    fn vector_binary(&mut self, op: BinaryOp, a: Var, b: Var, ty: Ty) -> Parts {
        use BinaryOp::*;
        let is_better_read = self.in_memory.contains_key(&a) || self.is_lasting(a) && !self.in_memory.contains_key(&b);
        let swaps = op.is_commutative() && is_better_read && self.function.as_constant(b).is_none();
        let (a, b) = if swaps { (b, a) } else { (a, b) };
        let sizes = match op {
            SMulHi | UMulHi | Mul if op != Mul || (ty.lane == Type::I64 && !self.evex) => {
                let pairs = self.parts(a).into_iter().zip(self.parts(b));
                return pairs
                    .map(|(a, b)| if op == Mul { self.long_product(a, b) } else { self.high_product(op, a, b) })
                    .collect();
            }
            Add => codes::ADD,
            Sub => codes::SUB,
            Mul => codes::MUL,
            And => codes::AND,
            Or => codes::OR,
            Xor => codes::XOR,
            Shl => codes::SHL,
            LShr => codes::LSHR,
            AShr => codes::ASHR,
            SMin => codes::SMIN,
            SMax => codes::SMAX,
            UMin => codes::UMIN,
            UMax => codes::UMAX,
            FAdd => codes::FADD,
            FSub => codes::FSUB,
            FMul => codes::FMUL,
            FDiv => codes::FDIV,
            _ => unreachable!("the builder expands {op}"),
        };
        self.each_part(sizes, a, b)
    }

    fn of_two(&mut self, pair: Pair, a: VReg, b: VReg) -> VReg {
        self.packed(pair, &[Use(a, Full), Any(b, Full)])
    }

    /// `a op constant`, in 64-bit lanes.
    fn with_long(&mut self, sizes: Sizes, a: VReg, constant: u64) -> VReg {
        let constant = self.pool_splat(Type::I64, constant);
        self.packed(sizes[1], &[Use(a, Full), constant])
    }

    /// The upper halves of the products of 32-bit lanes: first of the even lanes, then of the odd ones.
    fn high_product(&mut self, op: BinaryOp, a: VReg, b: VReg) -> VReg {
        let products = if op == BinaryOp::SMulHi { codes::SIGNED_PRODUCTS } else { codes::UNSIGNED_PRODUCTS };
        let [odd_a, odd_b] = [a, b].map(|part| self.with_long(codes::LSHR, part, 32));
        let (even, odd) = (self.of_two(products, a, b), self.of_two(products, odd_a, odd_b));
        let (even, odd) = (self.with_long(codes::LSHR, even, 32), self.with_long(codes::AND, odd, u64::MAX << 32));
        self.of_two(codes::OR[1], even, odd)
    }

    /// The product of 64-bit lanes, from those of their halves.
    fn long_product(&mut self, a: VReg, b: VReg) -> VReg {
        let [high_a, high_b] = [a, b].map(|part| self.with_long(codes::LSHR, part, 32));
        let [low, first, second] =
            [(a, b), (high_a, b), (a, high_b)].map(|(a, b)| self.of_two(codes::UNSIGNED_PRODUCTS, a, b));
        let middle = self.of_two(codes::ADD[1], first, second);
        let middle = self.with_long(codes::SHL, middle, 32);
        self.of_two(codes::ADD[1], low, middle)
    }

    /// The instruction overwrites one of its three operands, and may read one from memory.
    fn fused(&mut self, a: Var, b: Var, c: Var, ty: Ty) -> Parts {
        let constant = |var| self.function.as_constant(var).is_some();
        let swaps = match self.dies_here(c) && !constant(a) && !constant(b) {
            // The factor that was made first is the likelier to have been spilled.
            true => !self.in_memory.contains_key(&b) && (self.in_memory.contains_key(&a) || self.is_older(a, b)),
            false => (self.dies_here(b) && !self.dies_here(a)) || (self.is_lasting(a) && !constant(b)),
        };
        let (a, b) = if swaps { (b, a) } else { (a, b) };
        let (sizes, overwritten, kept, read) = match () {
            () if self.dies_here(c) || (constant(c) && !self.dies_here(a)) => (codes::FMA_231, c, a, b),
            () if constant(b) && !constant(c) => (codes::FMA_132, a, c, b),
            () => (codes::FMA_213, a, b, c),
        };
        let code = self.pick(sizes[is_long(ty.lane)]);
        let kept = self.parts(kept);
        let part = |(at, kept)| {
            let (operands, overwritten) = ([Use(kept, Full), self.last_operand(read, at)], self.part(overwritten, at));
            self.update(code, overwritten, Full, &operands)
        };
        kept.into_iter().enumerate().map(part).collect()
    }

    /// A choice of the smaller or the larger of two floats, where a second condition may also choose the first.
    fn extreme(&mut self, condition: Var, a: Var, b: Var) -> Option<Parts> {
        // These instructions give their second operand where the comparison fails, as with a NaN.
        let codes_for = |test: Var| match self.definition(test)? {
            Op::Compare(Predicate::FLt, x, y) if (x, y) == (a, b) => Some(codes::FMIN),
            Op::Compare(Predicate::FLt, x, y) if (y, x) == (a, b) => Some(codes::FMAX),
            _ => None,
        };
        let Some(Op::Binary(BinaryOp::Or, p, q)) = self.definition(condition) else {
            return codes_for(condition).map(|sizes| self.each_part(sizes, a, b));
        };
        let (sizes, other) = [(p, q), (q, p)].into_iter().find_map(|it| Some((codes_for(it.0)?, it.1)))?;
        let extremes = self.each_part(sizes, a, b);
        Some(self.blend_into(extremes, other, a))
    }

    fn blend(&mut self, condition: Var, then: Var, otherwise: Var) -> Parts {
        if let Some(Op::Unary(UnaryOp::Not, opposite)) = self.definition(condition) {
            return self.blend(opposite, otherwise, then);
        }
        if let Some(parts) = self.under_mask(condition, then, otherwise) {
            return parts;
        }
        let lane = self.ty(then).lane;
        if !self.evex && self.function.as_bits(otherwise) == Some(0) {
            let pairs = self.masks_for(condition, lane).into_iter().zip(self.parts(then));
            return pairs.map(|(mask, then)| self.of_two(codes::AND[0], then, mask)).collect();
        }
        let otherwise = self.parts(otherwise);
        self.blend_into(otherwise, condition, then)
    }

    fn blend_into(&mut self, otherwise: Parts, condition: Var, then: Var) -> Parts {
        let lane = self.ty(then).lane;
        let pairs = self.masks_for(condition, lane).into_iter().zip(otherwise);
        let part = |(at, (mask, otherwise))| {
            let (otherwise, then) = (Use(otherwise, Full), self.source(then, at));
            let code = [EVEX_Vblendmps_zmm_k1z_zmm_zmmm512b32, EVEX_Vblendmpd_zmm_k1z_zmm_zmmm512b64][is_long(lane)];
            match self.evex {
                true => self.define(code, Full, &[otherwise, then, Under(mask, false)]),
                false => self.define(VEX_Vblendvps_ymm_ymm_ymmm256_ymm, Full, &[otherwise, then, Use(mask, Full)]),
            }
        };
        pairs.enumerate().map(part).collect()
    }

    /// A choice that needs no blend: of a load that has zeroed its other lanes, or of a sum that AVX-512 can mask.
    fn under_mask(&mut self, condition: Var, then: Var, otherwise: Var) -> Option<Parts> {
        let lane = self.ty(then).lane;
        let (sizes, kept, read) = match self.nearby(then)? {
            Op::Load(access) if access.mask == Some(condition) && self.function.as_bits(otherwise) == Some(0) => {
                return Some(self.parts(then));
            }
            _ if !self.evex || !self.dies_here(then) => return None,
            Op::Fma(a, b, sum) if sum == otherwise => (codes::FMA_231, a, b),
            Op::Binary(BinaryOp::FAdd, a, b) if a == otherwise || b == otherwise => (codes::FADD, a, b),
            _ => return None,
        };
        let code = self.pick(sizes[is_long(lane)]);
        let masks = self.masks_for(condition, lane);
        let part = |(at, mask)| {
            let operands = [Use(self.part(kept, at), Full), self.source(read, at), Under(mask, false)];
            let sum = self.part(otherwise, at);
            self.update(code, sum, Full, &operands)
        };
        Some(masks.into_iter().enumerate().map(part).collect())
    }

    /// AVX2 moves words across a register slowly. So two sources that must both move are first made one, for as long
    /// as that takes only two places from each half of either.
    fn pair_sources(&mut self, registers: &[VReg], picks: &[Pick]) -> (Vec<VReg>, Vec<Pick>) {
        let (mut registers, mut picks) = (registers.to_vec(), picks.to_vec());
        loop {
            let places = |source: usize| {
                let is_taken =
                    |&place: &usize| picks.iter().flatten().any(|pick| pick.0 == source && pick.1 % 4 == place);
                let taken = Vec::from_iter((0..4).filter(is_taken));
                (taken.len() <= 2 && !stays(&picks, source)).then(|| (source, [taken[0], taken[taken.len() - 1]]))
            };
            let mut pairable = Vec::from_iter(picks.iter().flatten().filter_map(|pick| places(pick.0)));
            pairable.sort_unstable();
            pairable.dedup();
            let [(a, of_a), (b, of_b), ..] = pairable[..] else { return (registers, picks) };
            let order = Imm((of_a[0] | of_a[1] << 2 | of_b[0] << 4 | of_b[1] << 6) as i64);
            let operands = [Use(registers[a], Full), Any(registers[b], Full), order];
            registers.push(self.define(VEX_Vshufps_ymm_ymm_ymmm256_imm8, Full, &operands));
            for (source, word) in picks.iter_mut().flatten().filter(|pick| pick.0 == a || pick.0 == b) {
                let (start, taken) = if *source == a { (0, of_a) } else { (2, of_b) };
                (*source, *word) = (registers.len() - 1, *word / 4 * 4 + start + usize::from(*word % 4 != taken[0]));
            }
        }
    }

    /// With AVX2: one instruction that needs no indices, for picks that move whole halves, or words within each half.
    fn permute_at_once(&mut self, registers: &[VReg], picks: &[Pick]) -> Option<VReg> {
        let picks = picks.iter().copied().collect::<Option<Vec<_>>>()?;
        let is_half = |half: &[(usize, usize)]| (0..4).all(|at| half[at] == (half[0].0, half[0].1 / 4 * 4 + at));
        let is_within = |at: usize| {
            let (source, word) = picks[at];
            word < 4 && picks[at + 4] == (source, word + 4) && source == picks[at & 2].0
        };
        let (code, second, order) = if picks.chunks(4).all(is_half) {
            (VEX_Vperm2f128_ymm_ymm_ymmm256_imm8, picks[4].0, (picks[0].1 / 4) | ((2 + picks[4].1 / 4) << 4))
        } else if (0..4).all(is_within) {
            (VEX_Vshufps_ymm_ymm_ymmm256_imm8, picks[2].0, (0..4).map(|at| picks[at].1 << (2 * at)).sum())
        } else {
            return None;
        };
        let operands = [Use(registers[picks[0].0], Full), Any(registers[second], Full), Imm(order as i64)];
        Some(self.define(code, Full, &operands))
    }

    /// Takes in one source register after another.
    fn permute(&mut self, registers: &[VReg], picks: &[Pick]) -> VReg {
        let moves = sources(picks).into_iter().any(|source| !stays(picks, source));
        if let Some(permuted) = (moves && !self.evex).then(|| self.permute_at_once(registers, picks)).flatten() {
            return permuted;
        }
        let paired = (!self.evex).then(|| self.pair_sources(registers, picks));
        let (registers, picks) = paired.as_ref().map_or((registers, picks), |(registers, picks)| (registers, picks));
        let (sources, words) = (sources(picks), picks.len());
        let from = |source: usize, at: usize| picks[at].filter(|pick| pick.0 == source).map(|pick| pick.1);
        let indices = |this: &mut Self, index: &dyn Fn(usize) -> usize| {
            let indices = this.pool_lanes(Type::I32, |at| index(at) as u64);
            this.packed(codes::LOAD[0], &[indices])
        };
        let placed = |this: &mut Self, source: usize| {
            if stays(picks, source) {
                return registers[source];
            }
            let indices = indices(this, &|at| from(source, at).unwrap_or(0));
            let pair = [VEX_Vpermd_ymm_ymm_ymmm256, EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32];
            this.of_two(pair, indices, registers[source])
        };
        let mut merged = if self.evex && sources.len() > 1 { registers[sources[0]] } else { placed(self, sources[0]) };
        for (number, &source) in sources.iter().enumerate().skip(1) {
            merged = if self.evex {
                let earlier = |at| if number == 1 { from(sources[0], at).unwrap_or(0) } else { at };
                let indices = indices(self, &|at| from(source, at).map_or(earlier(at), |word| words + word));
                let operands = [Use(merged, Full), Any(registers[source], Full)];
                self.update(EVEX_Vpermi2d_zmm_k1z_zmm_zmmm512b32, indices, Full, &operands)
            } else {
                let taken = (0..words).filter(|&at| from(source, at).is_some()).map(|at| 1 << at).sum();
                let operands = [Use(merged, Full), Any(placed(self, source), Full), Imm(taken)];
                self.define(VEX_Vpblendd_ymm_ymm_ymmm256_imm8, Full, &operands)
            };
        }
        merged
    }

    pub(super) fn halves(&mut self, whole: VReg) -> [VReg; 2] {
        [whole, self.define(self.pick(codes::EXTRACT_HALF), Half, &[Use(whole, Full), Imm(1)])]
    }

    pub(super) fn join(&mut self, low: VReg, high: VReg) -> VReg {
        self.packed(codes::INSERT_HALF, &[Use(low, Full), Any(high, Half), Imm(1)])
    }

    /// From 32-bit lanes to 64-bit ones.
    pub(super) fn widen(&mut self, pair: Pair, parts: Parts) -> Parts {
        let halves: Parts = parts.into_iter().flat_map(|part| self.halves(part)).collect();
        halves.into_iter().map(|half| self.packed(pair, &[Any(half, Half)])).collect()
    }

    /// Cuts the 64-bit lanes of two registers to 32 bits.
    pub(super) fn truncate(&mut self, low: VReg, high: VReg) -> VReg {
        if self.evex {
            let picks = self.pool_lanes(Type::I32, |lane| 2 * lane as u64);
            let picks = self.packed(codes::LOAD[0], &[picks]);
            return self.update(EVEX_Vpermi2d_zmm_k1z_zmm_zmmm512b32, picks, Full, &[Use(low, Full), Any(high, Full)]);
        }
        let mixed = self.define(VEX_Vshufps_ymm_ymm_ymmm256_imm8, Full, &[Use(low, Full), Any(high, Full), Imm(0x88)]);
        self.define(VEX_Vpermq_ymm_ymmm256_imm8, Full, &[Any(mixed, Full), Imm(0xd8)])
    }

    fn round_to_halves(&mut self, floats: VReg) -> VReg {
        let halves = self.define(self.pick(codes::FLOAT_TO_HALF), Half, &[Use(floats, Full), Imm(codes::TO_NEAREST)]);
        self.spread_halves(Use(halves, Half))
    }

    /// Gives each 16 bits a lane. If they are used only as halves, that is dead code, and they are converted as they lie.
    pub(super) fn spread_halves(&mut self, source: Arg) -> VReg {
        let [lanes, floats] = [codes::LOAD_SHORTS, codes::HALF_TO_FLOAT].map(|pair| self.packed(pair, &[source]));
        self.widened.insert(lanes, floats);
        lanes
    }

    fn widen_halves(&mut self, lanes: VReg) -> VReg {
        if let Some(&floats) = self.widened.get(&lanes) {
            return floats;
        }
        let halves = if self.evex {
            self.define(EVEX_Vpmovdw_ymmm256_k1z_zmm, Half, &[Use(lanes, Full)])
        } else {
            let low_bytes = self.pool([0, 1, 4, 5, 8, 9, 12, 13].repeat(4), false);
            let packed = self.define(VEX_Vpshufb_ymm_ymm_ymmm256, Full, &[Use(lanes, Full), low_bytes]);
            self.define(VEX_Vpermq_ymm_ymmm256_imm8, Full, &[Use(packed, Full), Imm(0b1000)])
        };
        self.packed(codes::HALF_TO_FLOAT, &[Use(halves, Half)])
    }

    fn vector_conversion(&mut self, conversion: Conversion, a: Var, to: Ty) -> Parts {
        use Conversion::*;
        let (from, parts) = (self.ty(a).lane, self.parts(a));
        let whole = |part: VReg| -> [Arg; 1] { [Any(part, Full)] };
        if conversion == FResize && from.bits() == to.lane.bits() {
            let convert = |part| if from.is_float() { self.round_to_halves(part) } else { self.widen_halves(part) };
            return parts.into_iter().map(convert).collect();
        }
        if from.bits() == to.lane.bits() {
            let sizes = if conversion == SToF { codes::INT_TO_FLOAT } else { codes::FLOAT_TO_INT };
            return parts.into_iter().map(|part| self.packed(sizes[is_long(from)], &whole(part))).collect();
        }
        let pair = match (conversion, from) {
            (Trunc, _) => return parts.chunks(2).map(|two| self.truncate(two[0], two[1])).collect(),
            (SExt, _) => codes::SIGN_EXTEND,
            (ZExt, _) => codes::ZERO_EXTEND,
            (SToF, Type::I32) => codes::INT_TO_DOUBLE,
            (SToF, _) => [INVALID, EVEX_Vcvtqq2ps_ymm_k1z_zmmm512b64_er],
            (FToS, Type::F32) => [INVALID, EVEX_Vcvttps2qq_zmm_k1z_ymmm256b32_sae],
            (FToS, _) => codes::DOUBLE_TO_INT,
            (_, Type::F32) => codes::FLOAT_TO_DOUBLE,
            _ => codes::DOUBLE_TO_FLOAT,
        };
        if from.bits() == 32 {
            return self.widen(pair, parts);
        }
        let halves: Parts = parts.into_iter().map(|part| self.define(self.pick(pair), Half, &whole(part))).collect();
        halves.chunks(2).map(|two| self.join(two[0], two[1])).collect()
    }
}
