//! Loads and stores. None has a mask: the builder has dealt with those.

use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};
use zonda_ir::Type;

use super::{Lowering, Parts, part_type};
use crate::lir::{Access, Ty, Var};

const FLAGS: MemFlagsData = MemFlagsData::new().with_notrap();

/// The type of an element in memory.
fn element_type(access: Access, lane: Type) -> ir::Type {
    match access.bytes {
        1 => types::I8,
        2 => types::I16,
        _ => part_type(Ty::scalar(lane)),
    }
}

impl Lowering<'_> {
    /// One address, or one for each lane. The access's offset is not in them.
    fn addresses(&mut self, access: Access) -> Vec<ir::Value> {
        let base = self.one(access.base);
        let Some(index) = access.index else { return vec![base] };
        let address = |this: &mut Self, mut index: ir::Value| {
            if this.b.func.dfg.value_type(index) == types::I32 {
                index = this.b.ins().sextend(types::I64, index);
            }
            let bytes = this.b.ins().ishl_imm_u(index, i64::from(access.scale.trailing_zeros()));
            this.b.ins().iadd(base, bytes)
        };
        self.lanes(index).into_iter().map(|index| address(self, index)).collect()
    }

    fn lanes(&mut self, var: Var) -> Vec<ir::Value> {
        let (ty, parts) = (self.function.ty(var), self.parts(var));
        if !ty.vector {
            return parts.to_vec();
        }
        let lanes = parts.into_iter().flat_map(|part| (0..part_type(ty).lane_count() as u8).map(move |at| (part, at)));
        lanes.map(|(part, at)| self.b.ins().extractlane(part, at)).collect()
    }

    fn load_element(&mut self, access: Access, lane: Type, address: ir::Value) -> ir::Value {
        let element = element_type(access, lane);
        let value = if access.volatile {
            // Cranelift would take a plain load for equal to the last one.
            let address = self.b.ins().iadd_imm_s(address, i64::from(access.offset));
            let bits = self.b.ins().atomic_load(element.as_int(), FLAGS, address);
            self.cast(bits, element)
        } else {
            self.b.ins().load(element, FLAGS, address, access.offset)
        };
        if access.bytes < 4 { self.b.ins().uextend(types::I32, value) } else { value }
    }

    pub(super) fn load(&mut self, access: Access, ty: Ty) -> Parts {
        let (addresses, part) = (self.addresses(access), part_type(ty));
        if !ty.vector {
            return Parts::from_elem(self.load_element(access, ty.lane, addresses[0]), 1);
        }
        if let [address] = addresses[..] {
            let step = part.lane_count() * u32::from(access.bytes);
            let offsets = (0..self.part_count(ty)).map(|at| access.offset + (at * step) as i32);
            let load = |offset: i32| match access.bytes {
                1 => {
                    let four = self.b.ins().load(types::I32, FLAGS, address, offset);
                    let four = self.b.ins().scalar_to_vector(types::I32X4, four);
                    let four = self.cast(four, types::I8X16);
                    let four = self.b.ins().uwiden_low(four);
                    self.b.ins().uwiden_low(four)
                }
                2 => self.b.ins().uload16x4(FLAGS, address, offset),
                _ => self.b.ins().load(part, FLAGS, address, offset),
            };
            return offsets.map(load).collect();
        }
        let gather = |addresses: &[ir::Value]| {
            let first = self.load_element(access, ty.lane, addresses[0]);
            let mut vector = self.b.ins().scalar_to_vector(part, first);
            for (lane, &address) in (1u8..).zip(&addresses[1..]) {
                let element = self.load_element(access, ty.lane, address);
                vector = self.b.ins().insertlane(vector, element, lane);
            }
            vector
        };
        addresses.chunks(part.lane_count() as usize).map(gather).collect()
    }

    pub(super) fn store(&mut self, access: Access, value: Var) {
        let (addresses, ty) = (self.addresses(access), self.function.ty(value));
        if !ty.vector || addresses.len() > 1 {
            for (address, mut element) in addresses.into_iter().zip(self.lanes(value)) {
                if access.bytes < 4 {
                    element = self.b.ins().ireduce(element_type(access, ty.lane), element);
                }
                self.b.ins().store(FLAGS, element, address, access.offset);
            }
            return;
        }
        let (bytes, step) = (access.bytes, part_type(ty).lane_count() as i32 * i32::from(access.bytes));
        for (number, mut part) in (0..).zip(self.parts(value)) {
            if bytes < 4 {
                let as_words = if bytes == 1 { types::I32X4 } else { types::I64X2 };
                let packed = self.shuffle([part; 2], as_words, |byte| (byte / bytes * 4 + byte % bytes) % 16);
                part = self.b.ins().extractlane(packed, 0);
            }
            self.b.ins().store(FLAGS, part, addresses[0], access.offset + number * step);
        }
    }
}
