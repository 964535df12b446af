//! Loads, stores, gathers, scatters and atomics.

use iced_x86::Code::{self, *};
use regalloc2::VReg;
use zonda_ir::Type;

use super::codes;
use super::machine::View::{self, Full, Half, K, R32, R64, Xmm};
use super::machine::{GENERAL, MASK, RAX, VECTOR};
use super::select::Arg::*;
use super::select::{Address, Parts, Selector, is_long, scalar_view};
use crate::lir::{Access, Constant, Op, Ty, Var};

impl Selector<'_> {
    pub(super) fn memory(&mut self, op: Op, result: Var) -> Parts {
        let ty = self.ty(result);
        let (long, view) = (is_long(ty.lane), scalar_view(ty.lane));
        let at = |base| Memory(Address { base: Some(base), index: None, scale: 1, offset: 0 });
        let register = match op {
            Op::Field(offset) => {
                let address = Address { base: None, index: None, scale: 1, offset: offset as i32 };
                return Parts::from_elem(self.load_scalar(address, ty.lane.bytes() as u8, result, false), 1);
            }
            Op::Load(access) if ty.vector => return self.load_vector(access, result),
            Op::Load(access) => {
                let address = self.address(access);
                return Parts::from_elem(self.load_scalar(address, access.bytes, result, access.volatile), 1);
            }
            Op::Store(access, value) if self.ty(value).vector => {
                self.store_vector(access, value);
                return Parts::new();
            }
            Op::Store(access, value) => {
                let (address, register) = (self.address(access), self.one(value));
                let (code, view) = match access.bytes {
                    bytes if register.class() == VECTOR => (self.pick(codes::STORE_FLOAT[usize::from(bytes / 8)]), Xmm),
                    1 => (Mov_rm8_r8, View::R8),
                    2 => (Mov_rm16_r16, View::R16),
                    4 => (Mov_rm32_r32, R32),
                    _ => (Mov_rm64_r64, R64),
                };
                self.emit(code, &[Memory(address), Use(register, view)]);
                None
            }
            Op::Prefetch(access) => {
                let address = self.address(access);
                self.emit(Prefetcht1_m8, &[Memory(address)]);
                None
            }
            Op::AtomicAdd(address, value) => {
                let (address, value, old) = (self.one(address), self.one(value), self.fresh(GENERAL));
                self.emit([Xadd_rm32_r32, Xadd_rm64_r64][long], &[at(address), Tied(old, value, view)]);
                Some(old)
            }
            Op::CompareSwap(address, expected, new) => {
                let ([address, expected, new], old) =
                    ([address, expected, new].map(|it| self.one(it)), self.fresh(GENERAL));
                let operands = [at(address), Use(new, view), FixedUse(expected, RAX), FixedDef(old, RAX)];
                self.emit([Cmpxchg_rm32_r32, Cmpxchg_rm64_r64][long], &operands);
                Some(old)
            }
            _ => {
                self.emit(Mfence, &[]);
                None
            }
        };
        self.keep();
        register.into_iter().collect()
    }

    /// Leaves out an index that is a vector.
    fn address(&mut self, access: Access) -> Address {
        let is_scratch = self.function.as_constant(access.base) == Some(Constant::Scratch);
        let base = (!is_scratch).then(|| self.one(access.base));
        let address = Address { base, index: None, scale: access.scale, offset: access.offset };
        let Some(index) = access.index.filter(|&index| !self.ty(index).vector) else { return address };
        match self.immediate(index).filter(|count| count.unsigned_abs() < 1 << 24) {
            Some(count) => Address { offset: access.offset + count * i32::from(access.scale), ..address },
            None => Address { index: Some((self.one(index), R64)), ..address },
        }
    }

    fn load_scalar(&mut self, address: Address, bytes: u8, result: Var, volatile: bool) -> VReg {
        let (lane, source) = (self.ty(result).lane, [Memory(address)]);
        if bytes >= 4 && !volatile {
            let everywhere = self.packed(codes::BROADCAST[is_long(lane)], &source);
            self.broadcasts.insert(result, everywhere);
        }
        let code = match bytes {
            _ if lane.is_float() => self.pick(codes::LOAD_FLOAT[is_long(lane)]),
            1 => Movzx_r32_rm8,
            2 => Movzx_r32_rm16,
            4 => Mov_r32_rm32,
            _ => Mov_r64_rm64,
        };
        let value = self.define(code, scalar_view(lane), &source);
        if volatile {
            self.keep();
        }
        value
    }

    /// The address and the mask of each register of consecutive elements.
    fn pieces(&mut self, access: Access, ty: Ty) -> Vec<(Address, Option<VReg>)> {
        let (first, step) = (self.address(access), self.lanes(ty.lane) * usize::from(access.bytes));
        let mask = access.mask.filter(|&mask| self.function.as_bits(mask) != Some(1));
        let masks = mask.map(|mask| self.masks_for(mask, ty.lane));
        let piece =
            |at| (Address { offset: first.offset + (at * step) as i32, ..first }, masks.as_ref().map(|it| it[at]));
        (0..self.part_count(ty)).map(piece).collect()
    }

    fn vector_index(&self, access: Access) -> Option<Var> {
        access.index.filter(|&index| self.ty(index).vector)
    }

    /// The address and the mask of each register of indices. They have 64 bits if the elements do.
    fn scattered_pieces(&mut self, access: Access, index: Var, mask_lane: Type) -> (Vec<Address>, Parts) {
        let (start, indices) = (self.address(access), self.parts(index));
        let addresses = indices.into_iter().map(|index| Address { index: Some((index, Full)), ..start }).collect();
        let masks = match access.mask {
            Some(mask) => self.masks_for(mask, mask_lane),
            None => Parts::from_elem(self.constant_mask(true), self.part_count(Ty::vector(mask_lane))),
        };
        (addresses, masks)
    }

    fn load_vector(&mut self, access: Access, result: Var) -> Parts {
        let ty = self.ty(result);
        if let Some(index) = self.vector_index(access) {
            return self.gather(access, index, ty.lane);
        }
        let long = is_long(ty.lane);
        let pair = match access.bytes {
            1 => codes::LOAD_BYTES,
            2 => codes::LOAD_SHORTS,
            _ => codes::LOAD[long],
        };
        let pieces = self.pieces(access, ty);
        if access.bytes >= 4 && self.uses[result.index()] == 1 && pieces.iter().all(|(_, mask)| mask.is_none()) {
            self.in_memory.insert(result, pieces.iter().map(|&(address, _)| address).collect());
        }
        let load = |(address, mask)| match mask {
            None if access.bytes == 2 => self.spread_halves(Memory(address)),
            None => self.packed(pair, &[Memory(address)]),
            Some(mask) if self.evex => self.packed(pair, &[Memory(address), Under(mask, true)]),
            Some(mask) => {
                let code = [VEX_Vmaskmovps_ymm_ymm_m256, VEX_Vmaskmovpd_ymm_ymm_m256][long];
                self.define(code, Full, &[Use(mask, Full), Memory(address)])
            }
        };
        pieces.into_iter().map(load).collect()
    }

    fn store_vector(&mut self, access: Access, value: Var) {
        let (ty, parts) = (self.ty(value), self.parts(value));
        if let Some(index) = self.vector_index(access) {
            return self.scatter(access, index, parts, ty.lane);
        }
        let long = is_long(ty.lane);
        for ((address, mask), part) in self.pieces(access, ty).into_iter().zip(parts) {
            let code = match access.bytes {
                1 => EVEX_Vpmovdb_xmmm128_k1z_zmm,
                2 => EVEX_Vpmovdw_ymmm256_k1z_zmm,
                _ => self.pick(codes::STORE[long]),
            };
            match mask {
                _ if access.bytes < 4 && !self.evex => self.store_narrow(address, part, access.bytes),
                None => self.emit(code, &[Memory(address), Use(part, Full)]),
                Some(mask) if self.evex => self.emit(code, &[Memory(address), Use(part, Full), Under(mask, false)]),
                Some(mask) => {
                    let code = [VEX_Vmaskmovps_m256_ymm_ymm, VEX_Vmaskmovpd_m256_ymm_ymm][long];
                    self.emit(code, &[Memory(address), Use(mask, Full), Use(part, Full)]);
                }
            }
            self.keep();
        }
    }

    /// With AVX2: packs the low bytes of each half to its start, and then the two halves together.
    fn store_narrow(&mut self, address: Address, part: VReg, bytes: u8) {
        let picks = self.pool((0..32).map(|at| (at / bytes * 4 + at % bytes) % 16).collect(), false);
        let packed = self.define(VEX_Vpshufb_ymm_ymm_ymmm256, Full, &[Use(part, Full), picks]);
        let [low, high] = self.halves(packed);
        let (join, store) = match bytes {
            1 => (VEX_Vpunpckldq_xmm_xmm_xmmm128, codes::STORE_FLOAT[1][0]),
            _ => (VEX_Vpunpcklqdq_xmm_xmm_xmmm128, VEX_Vmovups_xmmm128_xmm),
        };
        let both = self.define(join, Xmm, &[Use(low, Xmm), Any(high, Xmm)]);
        self.emit(store, &[Memory(address), Use(both, Xmm)]);
    }

    fn gather(&mut self, access: Access, index: Var, lane: Type) -> Parts {
        let index_lane = self.ty(index).lane;
        let (pair, view) = match (index_lane.bits(), lane.bits()) {
            (32, _) => ([VEX_Vpgatherdd_ymm_vm32y_ymm, EVEX_Vpgatherdd_zmm_k1_vm32z], Full),
            (_, 32) => ([VEX_Vpgatherqd_xmm_vm64y_xmm, EVEX_Vpgatherqd_ymm_k1_vm64z], Half),
            _ => ([VEX_Vpgatherqq_ymm_vm64y_ymm, EVEX_Vpgatherqq_zmm_k1_vm64z], Full),
        };
        let (addresses, mut masks) = self.scattered_pieces(access, index, if self.evex { index_lane } else { lane });
        if masks.len() < addresses.len() {
            masks = masks.into_iter().flat_map(|mask| self.halves(mask)).collect();
        }
        let gather = |(address, mask): (Address, VReg)| {
            // The instruction uses up its mask.
            let (result, left) = (self.fresh(VECTOR), self.fresh(mask.class()));
            self.emit(self.pick(codes::CLEAR), &[Early(result, Xmm); 3]);
            if self.evex {
                self.also(VEX_Kmovw_kr_km16, &[Early(left, K), Any(mask, K)]);
                self.also(pair[1], &[Early(result, view), Memory(address), Under(left, false)]);
            } else {
                self.also(codes::LOAD[0][0], &[Early(left, Full), Any(mask, Full)]);
                self.also(pair[0], &[Early(result, view), Memory(address), Early(left, view)]);
            }
            result
        };
        let parts: Parts = addresses.into_iter().zip(masks).map(gather).collect();
        if view == Half { parts.chunks(2).map(|two| self.join(two[0], two[1])).collect() } else { parts }
    }

    /// AVX-512 only.
    fn scatter(&mut self, access: Access, index: Var, mut parts: Parts, lane: Type) {
        let index_lane = self.ty(index).lane;
        let (code, view): (Code, _) = match (index_lane.bits(), lane.bits()) {
            (32, _) => (EVEX_Vpscatterdd_vm32z_k1_zmm, Full),
            (_, 32) => (EVEX_Vpscatterqd_vm64z_k1_ymm, Half),
            _ => (EVEX_Vpscatterqq_vm64z_k1_zmm, Full),
        };
        if view == Half {
            parts = parts.into_iter().flat_map(|part| self.halves(part)).collect();
        }
        let (addresses, masks) = self.scattered_pieces(access, index, index_lane);
        for ((address, mask), part) in addresses.into_iter().zip(masks).zip(parts) {
            let left = self.fresh(MASK);
            self.emit(VEX_Kmovw_kr_km16, &[Early(left, K), Any(mask, K)]);
            self.also(code, &[Memory(address), Use(part, view), Under(left, false)]);
            self.keep();
        }
    }
}
