//! The instructions that touch memory, or other work-items.

use rspirv::dr::Operand;
use rspirv::spirv::{
    self, Capability, Decoration, MemoryAccess, MemoryModel, MemorySemantics, Op as Spv, StorageClass, Word,
};
use zonda_ir::{AtomicOp, Op, Scope, Space, Type, Value};
use zonda_spirv::sections::ids;

use super::Writer;
use super::leaves::Global;
use crate::shader::arrays::moved;

/// Who else uses some global memory while the kernel runs.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(super) enum Sharing {
    ReadOnly,
    Plain,
    /// What one work-item writes, another may read after a barrier.
    Coherent,
    Volatile,
}

impl Writer<'_> {
    pub(super) fn effect(&mut self, inst: Value) {
        let (op, ty) = (&self.kernel[inst].op, self.kernel.ty(inst));
        match *op {
            Op::Fence(scope) => self.synchronize(Spv::MemoryBarrier, &[scope]),
            Op::Barrier(Scope::Device) => self.synchronize(Spv::ControlBarrier, &[Scope::Group, Scope::Device]),
            Op::Barrier(scope) => self.synchronize(Spv::ControlBarrier, &[scope, scope]),
            Op::Shuffle { value, lane } => {
                self.out.require(Capability::GroupNonUniformShuffle);
                let operands = [self.scope_id(Scope::SubGroup), self.get(value), self.get(lane)];
                let id = self.emit(Spv::GroupNonUniformShuffle, ty, &operands);
                self.define(inst, id);
            }
            Op::MatrixMultiply(product, ref operands) => self.multiply_matrices(inst, product, operands),
            Op::MatrixSum(product, index) => self.matrix_sum(inst, product, index),
            Op::Atomic { op, value, .. } => self.atomic(inst, atomic_opcode(op), &[value]),
            Op::CompareSwap { expected, new, .. } => self.atomic(inst, Spv::AtomicCompareExchange, &[new, expected]),
            _ if self.arrays.reached.contains_key(&inst) => self.access_array(inst),
            _ => {
                let members = self.vectors.get(&inst).map_or(vec![inst], |members| members.to_vec());
                self.access_global(&members);
            }
        }
    }

    fn scope_id(&mut self, scope: Scope) -> Word {
        let scope = match scope {
            Scope::SubGroup => spirv::Scope::Subgroup,
            Scope::Group => spirv::Scope::Workgroup,
            Scope::Device => spirv::Scope::Device,
        };
        self.word(scope as u32)
    }

    fn synchronize(&mut self, op: Spv, scopes: &[Scope]) {
        let mut operands = Vec::from_iter(scopes.iter().map(|&scope| self.scope_id(scope)));
        let mut memory = MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::UNIFORM_MEMORY;
        memory.set(MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE, self.model == MemoryModel::Vulkan);
        operands.push(self.word((memory | MemorySemantics::ACQUIRE_RELEASE).bits()));
        self.perform(op, ids(&operands));
    }

    /// The last operands of a load or a store. Only global memory has an alignment.
    fn memory_access(&mut self, op: Spv, sharing: Sharing, align: Option<u32>) -> Vec<Operand> {
        let (mut access, mut rest) = (MemoryAccess::NONE, Vec::from_iter(align.map(Operand::from)));
        access.set(MemoryAccess::ALIGNED, align.is_some());
        access.set(MemoryAccess::VOLATILE, sharing == Sharing::Volatile);
        if self.model == MemoryModel::Vulkan && matches!(sharing, Sharing::Coherent | Sharing::Volatile) {
            let scope = self.scope_id(if align.is_some() { Scope::Device } else { Scope::Group });
            let way =
                if op == Spv::Load { MemoryAccess::MAKE_POINTER_VISIBLE } else { MemoryAccess::MAKE_POINTER_AVAILABLE };
            access |= MemoryAccess::NON_PRIVATE_POINTER | way;
            rest.push(Operand::IdScope(scope));
        }
        (!access.is_empty()).then_some(access.into()).into_iter().chain(rest).collect()
    }

    fn atomic(&mut self, inst: Value, op: Spv, values: &[Value]) {
        let ty = self.kernel.ty(inst);
        match ty {
            Type::I64 => self.out.require(Capability::Int64Atomics),
            Type::F32 => self.out.require_extension("SPV_EXT_shader_atomic_float_add", Capability::AtomicFloat32AddEXT),
            _ => {}
        }
        let mut operands = if self.arrays.reached.contains_key(&inst) {
            vec![self.element(inst), self.scope_id(Scope::Group)]
        } else {
            let (address, pointee) = (self.get(self.kernel[inst].op.operands()[0]), self.ty(ty));
            vec![self.global_pointer(address, pointee, Sharing::Coherent), self.scope_id(Scope::Device)]
        };
        // A compare-and-swap, with its two values, also has two orderings.
        operands.extend(vec![self.word(MemorySemantics::RELAXED.bits()); values.len()]);
        operands.extend(values.iter().map(|&value| self.get(value)));
        let id = self.emit(op, ty, &operands);
        self.define(inst, id);
    }

    /// A pointer to the element of a local or private array that an access moves.
    fn element(&mut self, access: Value) -> Word {
        let index = self.arrays.reached[&access];
        let array = &self.arrays.all[index];
        let class = if array.space == Space::Local { StorageClass::Workgroup } else { StorageClass::Function };
        let (start, element) = (array.start, array.element);
        let operands = [self.get(self.kernel[access].op.operands()[0]), self.word(start)];
        let operands = [self.emit(Spv::ISub, Type::I32, &operands), self.word(element.bytes().ilog2())];
        let operands = [self.global(Global::Array(index)), self.emit(Spv::ShiftRightLogical, Type::I32, &operands)];
        let element = self.ty(element);
        let pointer = self.out.pointer(class, element);
        self.emit_typed(Spv::AccessChain, pointer, ids(&operands))
    }

    fn access_array(&mut self, access: Value) {
        let (pointer, ty) = (self.element(access), moved(self.kernel, access));
        let (array, op) = (&self.arrays.all[self.arrays.reached[&access]], &self.kernel[access].op);
        let element = array.element;
        let sharing = match op {
            _ if array.space != Space::Local && self.model == MemoryModel::Vulkan => Sharing::Plain,
            Op::Load { volatile: true, .. } | Op::Store { volatile: true, .. } => Sharing::Volatile,
            _ => Sharing::Coherent,
        };
        if let Op::Store { value, .. } = *op {
            let value = self.get(value);
            let bits = self.reinterpret(value, ty, element);
            let flags = self.memory_access(Spv::Store, sharing, None);
            return self.perform(Spv::Store, [ids(&[pointer, bits]), flags].concat());
        }
        let (word, flags) = (self.ty(element), self.memory_access(Spv::Load, sharing, None));
        let bits = self.emit_typed(Spv::Load, word, [ids(&[pointer]), flags].concat());
        let id = self.reinterpret(bits, element, ty);
        self.define(access, id);
    }

    /// Loads or stores neighbours with one instruction.
    fn access_global(&mut self, members: &[Value]) {
        let kernel = self.kernel;
        let Some(&(Op::Load { pointer, volatile, .. } | Op::Store { pointer, volatile, .. })) =
            members.first().map(|&first| &kernel[first].op)
        else {
            return;
        };
        let sharing = match () {
            () if volatile => Sharing::Volatile,
            () if self.aliases.is_read_only(kernel, pointer) => Sharing::ReadOnly,
            () if self.synchronizes => Sharing::Coherent,
            () => Sharing::Plain,
        };
        // The first of the neighbours may come later in the code, but all have the same root.
        let (root, offset) = kernel.split_offset(pointer);
        let operands = [self.get(root), self.constant(Type::I64, offset as u64)];
        let (address, element) = (self.emit(Spv::IAdd, Type::I64, &operands), moved(kernel, members[0]));
        match element.bits() {
            8 => self.out.require(Capability::StorageBuffer8BitAccess),
            16 => self.out.require(Capability::StorageBuffer16BitAccess),
            _ => {}
        }
        let (scalar, bytes) = (self.ty(element), element.bytes() * members.len() as u32);
        let whole = if members.len() == 1 { scalar } else { self.vector_of(element, members.len()) };

        if kernel.ty(members[0]) != Type::Void {
            let loaded = self.load_global(address, whole, sharing, bytes);
            for (index, &member) in (0u32..).zip(members) {
                let operands = vec![Operand::IdRef(loaded), index.into()];
                let part =
                    if whole == scalar { loaded } else { self.emit_typed(Spv::CompositeExtract, scalar, operands) };
                let id = self.reinterpret(part, element, kernel.ty(member));
                self.define(member, id);
            }
            return;
        }
        let parts = Vec::from_iter(members.iter().map(|&member| {
            let value = self.get(kernel[member].op.operands()[1]);
            self.reinterpret(value, moved(kernel, member), element)
        }));
        let value =
            if whole == scalar { parts[0] } else { self.emit_typed(Spv::CompositeConstruct, whole, ids(&parts)) };
        let pointer = self.global_pointer(address, whole, sharing);
        let flags = self.memory_access(Spv::Store, sharing, Some(bytes));
        self.perform(Spv::Store, [ids(&[pointer, value]), flags].concat());
    }

    pub(super) fn load_global(&mut self, address: Word, ty: Word, sharing: Sharing, align: u32) -> Word {
        let pointer = self.global_pointer(address, ty, sharing);
        let flags = self.memory_access(Spv::Load, sharing, Some(align));
        self.emit_typed(Spv::Load, ty, [ids(&[pointer]), flags].concat())
    }

    /// Only the member of a block can say how it is shared, so the pointer leads through one.
    fn global_pointer(&mut self, address: Word, pointee: Word, sharing: Sharing) -> Word {
        let decorations: &[_] = match sharing {
            Sharing::ReadOnly => &[Decoration::NonWritable],
            Sharing::Plain => &[],
            _ if self.model == MemoryModel::Vulkan => &[],
            Sharing::Coherent => &[Decoration::Coherent],
            Sharing::Volatile => &[Decoration::Coherent, Decoration::Volatile],
        };
        let known = self.wrappers.get(&(pointee, sharing)).copied();
        let block = known.unwrap_or_else(|| self.structure(&[pointee], decorations));
        self.wrappers.insert((pointee, sharing), block);
        let [outer, inner] = [block, pointee].map(|to| self.out.pointer(StorageClass::PhysicalStorageBuffer, to));
        let operands = [self.emit_typed(Spv::ConvertUToPtr, outer, ids(&[address])), self.word(0)];
        self.emit_typed(Spv::AccessChain, inner, ids(&operands))
    }
}

fn atomic_opcode(op: AtomicOp) -> Spv {
    match op {
        AtomicOp::Exchange => Spv::AtomicExchange,
        AtomicOp::Add => Spv::AtomicIAdd,
        AtomicOp::And => Spv::AtomicAnd,
        AtomicOp::Or => Spv::AtomicOr,
        AtomicOp::Xor => Spv::AtomicXor,
        AtomicOp::SMin => Spv::AtomicSMin,
        AtomicOp::SMax => Spv::AtomicSMax,
        AtomicOp::UMin => Spv::AtomicUMin,
        AtomicOp::UMax => Spv::AtomicUMax,
        AtomicOp::FAdd => Spv::AtomicFAddEXT,
        _ => unreachable!("SPIR-V has no atomic {op}"),
    }
}
