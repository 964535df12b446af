//! Variables, built-ins, address arithmetic, loads, stores and copies.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, MemoryAccess, Op as Spv, Word};
use zonda_ir::{BinaryOp, Builtin, Kernel, Op, Predicate, Space, Type, Value, VariableData};

use super::formula::formula;
use super::formula::operations::{Add, Mul, SDiv, Sub, UDiv, UMin};
use super::function::{KernelReader, Parts, Typed};
use super::functions::bits_of;
use super::operands::Operands;
use super::types::Shape;
use super::{Result, malformed, unsupported};
use crate::opcodes;

/// A copy of more pieces than this is a loop.
const MAX_UNROLLED_PIECES: u64 = 64;

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub align: u32,
    pub volatile: bool,
}

impl Access {
    pub fn natural(ty: Type) -> Access {
        Access { align: ty.bytes().max(1), volatile: false }
    }

    /// From the memory operands of `inst`, where they state an alignment.
    fn of(inst: &Instruction, index: usize, natural: u32) -> Access {
        let (flags, align) = match inst.operands.get(index..) {
            Some(&[Operand::MemoryAccess(flags), Operand::LiteralBit32(align), ..]) if align > 0 => (flags, align),
            Some(&[Operand::MemoryAccess(flags), ..]) => (flags, natural),
            _ => (MemoryAccess::NONE, natural),
        };
        Access { align, volatile: flags.contains(MemoryAccess::VOLATILE) }
    }

    fn align_at(self, offset: u64) -> u32 {
        1 << (offset | u64::from(self.align)).trailing_zeros()
    }
}

impl KernelReader<'_, '_> {
    pub(super) fn memory(&mut self, inst: &Instruction) -> Result<Option<Parts>> {
        Ok(Some(match inst.opcode() {
            Spv::Variable => self.variable(inst)?,
            Spv::Load => {
                let pointer = self.value(inst.id(0)?)?;
                self.load(&pointer, Some(inst))?.parts
            }
            Spv::Store => {
                let (pointer, value) = (self.scalar(inst.id(0)?)?, self.value(inst.id(1)?)?);
                self.store(pointer, &value, Access::of(inst, 2, self.module.types.get(value.ty)?.align))?;
                Parts::new()
            }
            Spv::CopyMemory => {
                let (target, source) = (self.scalar(inst.id(0)?)?, self.value(inst.id(1)?)?);
                let layout = self.module.types.get(self.module.types.pointee(source.ty)?)?;
                let size = self.builder.int(Type::I64, layout.size as i64);
                self.copy(target, source.parts[0], size, Access::of(inst, 2, layout.align));
                Parts::new()
            }
            Spv::CopyMemorySized => {
                let (target, source) = (self.scalar(inst.id(0)?)?, self.scalar(inst.id(1)?)?);
                let size = self.scalar(inst.id(2)?)?;
                let size = self.builder.resize(size, Type::I64, false);
                self.copy(target, source, size, Access::of(inst, 3, 1));
                Parts::new()
            }
            Spv::AccessChain | Spv::InBoundsAccessChain => self.access_chain(inst, false)?,
            Spv::PtrAccessChain | Spv::InBoundsPtrAccessChain => self.access_chain(inst, true)?,
            Spv::PtrDiff => {
                let (first, second) = (self.value(inst.id(0)?)?, self.scalar(inst.id(1)?)?);
                let size = self.module.types.get(self.module.types.pointee(first.ty)?)?.size as i64;
                let (ty, b) = (self.module.types.scalar(inst.ty()?)?, &mut self.builder);
                let count = formula!(b, (SDiv (Sub {bits_of(b, first.parts[0])} {bits_of(b, second)}) size));
                Parts::from_iter([b.resize(count, ty, true)])
            }
            _ => return Ok(None),
        }))
    }

    fn add_variable(&mut self, id: Word, pointee: Word, space: Space, contents: Vec<u8>) -> Result<Value> {
        let layout = self.module.types.get(pointee)?;
        let name = self.module.name(id).unwrap_or("variable");
        let name = name.strip_prefix(crate::VARIABLE_PREFIX).unwrap_or(name).to_owned();
        let (size, align) = (layout.size as u32, self.module.alignment(id, layout));
        self.charge(contents.len() / 64)?;
        Ok(self.builder.kernel.add_variable(VariableData { name, space, size, align, contents }))
    }

    /// A pointer of type `ty` to a private copy of `value`.
    pub(super) fn spill(&mut self, id: Word, ty: Word, value: &Typed) -> Result<Typed> {
        let address = self.add_variable(id, value.ty, Space::Private, Vec::new())?;
        self.store(address, value, Access { align: self.module.types.get(value.ty)?.align, volatile: false })?;
        Ok(Typed { ty, parts: Parts::from_iter([address]) })
    }

    pub(super) fn variable(&mut self, inst: &Instruction) -> Result<Parts> {
        let (id, ty, types) = (inst.result()?, inst.ty()?, &self.module.types);
        let pointee = types.pointee(ty)?;
        if let Some(&[Operand::BuiltIn(builtin)]) = self.module.decoration(id, Decoration::BuiltIn) {
            let parts = (0..).zip(types.parts(pointee)?).take(3).map(|(axis, (_, ty))| {
                let value = self.builtin(builtin, axis)?;
                Ok(self.builder.resize(value, ty, false))
            });
            let value = Typed { ty: pointee, parts: parts.collect::<Result<_>>()? };
            return Ok(self.spill(id, ty, &value)?.parts);
        }
        let address = match (types.scalar(ty)?.space(), inst.id(1).ok()) {
            (Some(Space::Private), Some(initial)) => {
                let initial = self.value(initial)?;
                return Ok(self.spill(id, ty, &initial)?.parts);
            }
            (Some(space @ (Space::Private | Space::Local)), _) => self.add_variable(id, pointee, space, Vec::new())?,
            (Some(Space::Constant), Some(initial)) => {
                self.add_variable(id, pointee, Space::Constant, self.module.constant_bytes(initial, pointee)?)?
            }
            _ => return unsupported(format!("the program-scope variable {}", self.module.name(id).unwrap_or(""))),
        };
        Ok(Parts::from_iter([address]))
    }

    /// As an `I64`.
    pub(super) fn builtin(&mut self, builtin: BuiltIn, axis: u8) -> Result<Value> {
        if let Some(known) = opcodes::find(opcodes::builtin, builtin) {
            return Ok(self.builder.builtin(known, axis, Type::I64));
        }
        let [lane_count, group_count] = [(Builtin::SubGroupSize, 0), (Builtin::GroupCount, axis)]
            .map(|(b, axis)| self.builder.builtin(b, axis, Type::I64));
        Ok(match builtin {
            BuiltIn::GlobalOffset => self.builder.int(Type::I64, 0),
            BuiltIn::EnqueuedWorkgroupSize => self.builtin(BuiltIn::WorkgroupSize, axis)?,
            BuiltIn::GlobalSize => {
                let size = self.builtin(BuiltIn::WorkgroupSize, axis)?;
                self.builder.binary(BinaryOp::Mul, group_count, size)
            }
            // Level Zero launches always have three dimensions.
            BuiltIn::WorkDim => self.builder.int(Type::I64, 3),
            BuiltIn::LocalInvocationIndex => self.linear(BuiltIn::LocalInvocationId, BuiltIn::WorkgroupSize)?,
            BuiltIn::GlobalLinearId => self.linear(BuiltIn::GlobalInvocationId, BuiltIn::GlobalSize)?,
            BuiltIn::SubgroupId => {
                let index = self.builtin(BuiltIn::LocalInvocationIndex, 0)?;
                self.builder.binary(BinaryOp::UDiv, index, lane_count)
            }
            BuiltIn::NumSubgroups | BuiltIn::NumEnqueuedSubgroups => {
                let items = self.group_items()?;
                formula!(&mut self.builder, (UDiv (Add items (Sub lane_count 1)) lane_count))
            }
            // The last sub-group may be short.
            BuiltIn::SubgroupSize => {
                let (items, number) = (self.group_items()?, self.builtin(BuiltIn::SubgroupId, 0)?);
                formula!(&mut self.builder, (UMin lane_count (Sub items (Mul number lane_count))))
            }
            _ => return unsupported(format!("the built-in {builtin:?}")),
        })
    }

    pub(super) fn group_items(&mut self) -> Result<Value> {
        let [x, y, z] = [0, 1, 2].map(|axis| self.builder.builtin(Builtin::GroupSize, axis, Type::I64));
        Ok(formula!(&mut self.builder, (Mul (Mul x y) z)))
    }

    fn linear(&mut self, position: BuiltIn, extent: BuiltIn) -> Result<Value> {
        let mut index = self.builtin(position, 2)?;
        for axis in [1, 0] {
            let (position, extent) = (self.builtin(position, axis)?, self.builtin(extent, axis)?);
            let scaled = self.builder.binary(BinaryOp::Mul, index, extent);
            index = self.builder.binary(BinaryOp::Add, scaled, position);
        }
        Ok(index)
    }

    /// `pointer`, moved by `index` elements of type `element`.
    pub(super) fn step(&mut self, pointer: Value, index: Value, element: Word) -> Result<Value> {
        let index =
            if self.builder.ty(index).bits() < 32 { self.builder.resize(index, Type::I32, true) } else { index };
        Ok(self.builder.offset(pointer, index, self.module.types.get(element)?.size as u32))
    }

    fn access_chain(&mut self, inst: &Instruction, steps_first: bool) -> Result<Parts> {
        let (base, types) = (self.value(inst.id(0)?)?, &self.module.types);
        let (mut ty, mut pointer) = (types.pointee(base.ty)?, base.parts[0]);
        for (position, index) in inst.ids(1).into_iter().enumerate() {
            let index = self.scalar(index)?;
            match (&types.get(ty)?.shape, self.builder.kernel.as_const(index)) {
                _ if position == 0 && steps_first => pointer = self.step(pointer, index, ty)?,
                (&Shape::Repeated { element, .. }, _) => (ty, pointer) = (element, self.step(pointer, index, element)?),
                (_, Some(member)) => {
                    let (member, offset, _) = types.member(ty, member)?;
                    (ty, pointer) = (member, self.builder.offset_bytes(pointer, offset as i64));
                }
                (_, None) => return malformed("a structure's member is chosen by a value that is not constant"),
            }
        }
        Ok(Parts::from_iter([pointer]))
    }

    /// What `pointer` points to, with the memory operands of `inst`.
    pub(super) fn load(&mut self, pointer: &Typed, inst: Option<&Instruction>) -> Result<Typed> {
        let ty = self.module.types.pointee(pointer.ty)?;
        let align = self.module.types.get(ty)?.align;
        let access = inst.map_or(Access { align, volatile: false }, |inst| Access::of(inst, 1, align));
        let parts = self
            .module
            .types
            .parts(ty)?
            .into_iter()
            .map(|(offset, ty)| self.load_part(pointer.parts[0], offset, ty, access));
        Ok(Typed { ty, parts: parts.collect() })
    }

    pub(super) fn load_part(&mut self, base: Value, offset: u64, ty: Type, access: Access) -> Value {
        let pointer = self.builder.offset_bytes(base, offset as i64);
        let load = Op::Load { pointer, align: access.align_at(offset), volatile: access.volatile };
        if ty != Type::Bool {
            return self.builder.push(load, ty);
        }
        let byte = self.builder.push(load, Type::I8);
        self.builder.compare_imm(Predicate::Ne, byte, 0)
    }

    pub(super) fn store(&mut self, pointer: Value, value: &Typed, access: Access) -> Result<()> {
        for ((offset, _), &part) in self.module.types.parts(value.ty)?.into_iter().zip(&value.parts) {
            self.store_part(pointer, offset, part, access);
        }
        Ok(())
    }

    pub(super) fn store_part(&mut self, base: Value, offset: u64, mut value: Value, access: Access) {
        if self.builder.ty(value) == Type::Bool {
            let [one, zero] = [1, 0].map(|bit| self.builder.int(Type::I8, bit));
            value = self.builder.select(value, one, zero);
        }
        let pointer = self.builder.offset_bytes(base, offset as i64);
        let store = Op::Store { pointer, value, align: access.align_at(offset), volatile: access.volatile };
        self.builder.push(store, Type::Void);
    }

    pub(super) fn copy(&mut self, target: Value, source: Value, size: Value, access: Access) {
        let known = Kernel::as_const(self.builder.kernel, size);
        // Most structures are made of 32-bit members, and a variable is promoted only if its accesses coincide.
        let width = known.map_or(1, |size| access.align_at(size).min(4));
        let piece = Type::int_of_width(8 * width).expect("1, 2 or 4 bytes");
        if let Some(size) = known.filter(|size| size / u64::from(width) <= MAX_UNROLLED_PIECES) {
            for offset in (0..size).step_by(width as usize) {
                let value = self.load_part(source, offset, piece, access);
                self.store_part(target, offset, value, access);
            }
            return;
        }
        let start = self.builder.int(Type::I64, 0);
        self.builder.loop_while(
            &[start],
            |builder, at| builder.compare(Predicate::ULt, at[0], size),
            |builder, at| {
                let [from, to] = [source, target].map(|base| builder.offset(base, at[0], 1));
                let value = builder.load(piece, from);
                builder.store(to, value);
                vec![builder.binary_imm(BinaryOp::Add, at[0], width.into())]
            },
        );
    }
}
