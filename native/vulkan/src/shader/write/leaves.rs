//! Constants, arguments, built-ins, and the module's variables behind them.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Capability, Decoration, Op as Spv, StorageClass, Word};
use zonda_ir::{Builtin, Op, Space, Type, Value};
use zonda_spirv::sections::ids;

use super::memory::Sharing;
use super::{Writer, held_as};
use crate::shader::Arguments;

/// A variable that is declared on first use.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(super) enum Global {
    PushConstants,
    Input(BuiltIn),
    Array(usize),
}

impl Writer<'_> {
    pub(super) fn leaf(&mut self, leaf: Value) -> Word {
        let ty = self.kernel.ty(leaf);
        match self.kernel[leaf].op {
            Op::Const(bits) => self.constant(ty, bits),
            Op::Address(variable) => self.word(self.arrays.addresses[&variable]),
            Op::Builtin(builtin, axis) => self.builtin(builtin, axis.into(), ty),
            Op::Argument { .. } => {
                let slot = self.shader.arguments.slots.iter().find(|slot| slot.leaf == leaf);
                self.argument(slot.expect("each argument that is used has a slot").offset, held_as(ty))
            }
            ref op => unreachable!("{op:?} is used before it is written"),
        }
    }

    fn argument(&mut self, offset: u32, ty: Type) -> Word {
        let word = self.argument_word(offset);
        match ty {
            Type::I32 => word,
            Type::F32 => self.emit(Spv::Bitcast, ty, &[word]),
            Type::I64 | Type::F64 => {
                let high = self.argument_word(offset + 4);
                self.join([word, high], ty)
            }
            Type::Bool => {
                let zero = self.word(0);
                self.emit(Spv::INotEqual, ty, &[word, zero])
            }
            _ => self.emit(Spv::UConvert, ty, &[word]),
        }
    }

    fn argument_word(&mut self, offset: u32) -> Word {
        let word = self.ty(Type::I32);
        if let Some(beyond) = offset.checked_sub(self.shader.arguments.pushed_bytes) {
            let operands = [self.argument(Arguments::OVERFLOW, Type::I64), self.constant(Type::I64, beyond.into())];
            let address = self.emit(Spv::IAdd, Type::I64, &operands);
            return self.load_global(address, word, Sharing::ReadOnly, 4);
        }
        let (block, member) = (self.global(Global::PushConstants), self.word(offset / 4));
        let pointer = self.out.pointer(StorageClass::PushConstant, word);
        let field = self.emit_typed(Spv::AccessChain, pointer, ids(&[block, member]));
        self.emit(Spv::Load, Type::I32, &[field])
    }

    fn builtin(&mut self, builtin: Builtin, axis: usize, ty: Type) -> Word {
        let size = self.shape.group_size;
        let word = match builtin {
            Builtin::GlobalId => {
                let [group, size, local] =
                    [Builtin::GroupId, Builtin::GroupSize, Builtin::LocalId].map(|part| self.builtin(part, axis, ty));
                let before = self.emit(Spv::IMul, ty, &[group, size]);
                return self.emit(Spv::IAdd, ty, &[before, local]);
            }
            Builtin::LocalId => {
                let (item, step) = (self.item(), self.word(size[..axis].iter().product()));
                let operands = [self.emit(Spv::UDiv, Type::I32, &[item, step]), self.word(size[axis])];
                self.emit(Spv::UMod, Type::I32, &operands)
            }
            Builtin::GroupId if axis == 0 => {
                let operands = [self.along(BuiltIn::WorkgroupId, 0), self.argument_word(Arguments::FIRST_GROUP)];
                self.emit(Spv::IAdd, Type::I32, &operands)
            }
            Builtin::GroupId => self.along(BuiltIn::WorkgroupId, axis),
            Builtin::GroupSize => self.word(size[axis]),
            Builtin::GroupCount if axis == 0 => self.argument_word(Arguments::GROUP_COUNT),
            Builtin::GroupCount => self.along(BuiltIn::NumWorkgroups, axis),
            Builtin::SubGroupLane => self.input(BuiltIn::SubgroupLocalInvocationId),
            Builtin::SubGroupSize => self.word(self.shader.sub_group_size.unwrap_or(1)),
        };
        if ty == Type::I32 { word } else { self.emit(Spv::UConvert, ty, &[word]) }
    }

    /// The work-item's number in its group, which has one axis. Vulkan does not say which of them share a sub-group.
    fn item(&mut self) -> Word {
        if !self.shader.has_full_sub_groups(self.shape) {
            return self.input(BuiltIn::LocalInvocationIndex);
        }
        let operands = [self.input(BuiltIn::SubgroupId), self.builtin(Builtin::SubGroupSize, 0, Type::I32)];
        let operands = [self.emit(Spv::IMul, Type::I32, &operands), self.input(BuiltIn::SubgroupLocalInvocationId)];
        self.emit(Spv::IAdd, Type::I32, &operands)
    }

    fn input(&mut self, which: BuiltIn) -> Word {
        let (variable, ty) = (self.global(Global::Input(which)), self.input_type(which));
        self.emit_typed(Spv::Load, ty, ids(&[variable]))
    }

    fn along(&mut self, which: BuiltIn, axis: usize) -> Word {
        let (all, word) = (self.input(which), self.ty(Type::I32));
        self.emit_typed(Spv::CompositeExtract, word, vec![Operand::IdRef(all), (axis as u32).into()])
    }

    fn input_type(&mut self, which: BuiltIn) -> Word {
        match which {
            BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups => return self.vector_of(Type::I32, 3),
            BuiltIn::SubgroupId | BuiltIn::SubgroupLocalInvocationId => self.out.require(Capability::GroupNonUniform),
            _ => {}
        }
        self.ty(Type::I32)
    }

    pub(super) fn global(&mut self, global: Global) -> Word {
        if let Some(&id) = self.globals.get(&global) {
            return id;
        }
        let id = match global {
            Global::PushConstants => {
                let members = vec![self.ty(Type::I32); self.shader.arguments.pushed_bytes as usize / 4];
                let block = self.structure(&members, &[]);
                self.declare(StorageClass::PushConstant, block)
            }
            Global::Input(which) => {
                let ty = self.input_type(which);
                let id = self.declare(StorageClass::Input, ty);
                self.out.decorate(id, Decoration::BuiltIn, &[which.into()]);
                id
            }
            Global::Array(index) => {
                let array = &self.arrays.all[index];
                let (space, element, length) = (array.space, array.element, array.bytes / array.element.bytes());
                let operands = [self.ty(element), self.word(length.max(1))];
                let ty = self.out.intern(Spv::TypeArray, None, ids(&operands));
                if space == Space::Local { self.declare(StorageClass::Workgroup, ty) } else { self.variable(ty) }
            }
        };
        self.globals.insert(global, id);
        id
    }

    fn declare(&mut self, class: StorageClass, pointee: Word) -> Word {
        let (id, ty) = (self.out.id(), self.out.pointer(class, pointee));
        self.out.module.types_global_values.push(Instruction::new(
            Spv::Variable,
            Some(ty),
            Some(id),
            vec![class.into()],
        ));
        self.interface.push(id);
        id
    }

    /// A new block, whose members lie a word apart and each have these decorations.
    pub(super) fn structure(&mut self, members: &[Word], decorations: &[Decoration]) -> Word {
        let id = self.out.id();
        self.out.module.types_global_values.push(Instruction::new(Spv::TypeStruct, None, Some(id), ids(members)));
        self.out.decorate(id, Decoration::Block, &[]);
        for member in 0..members.len() as u32 {
            let offset = vec![Decoration::Offset.into(), (4 * member).into()];
            for rest in decorations.iter().map(|&decoration| vec![decoration.into()]).chain([offset]) {
                let operands = [vec![Operand::IdRef(id), member.into()], rest].concat();
                self.out.module.annotations.push(Instruction::new(Spv::MemberDecorate, None, None, operands));
            }
        }
        id
    }
}
