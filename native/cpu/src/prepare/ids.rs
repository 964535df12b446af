//! Computes the built-ins from the context and from the work-item's position in its box.

use rustc_hash::FxHashMap;
use zonda_ir::analysis::Cfg;
use zonda_ir::{BinaryOp, Builder, Builtin, Kernel, Op, Type, Value};

use crate::abi::field;

/// A `flat` box is taken as one long row, whose position is divided up again here.
pub(super) fn lower(kernel: &mut Kernel, flat: bool, sub_group_size: u32) {
    let leaves = kernel.used_leaves(&Cfg::new(kernel));
    let aside = kernel.add_block();
    let mut ids = Ids { builder: Builder::new(kernel, aside), flat, sub_group_size };
    let mut lowered = FxHashMap::default();
    for leaf in leaves {
        if let Op::Builtin(builtin, axis) = ids.builder.kernel[leaf].op {
            lowered.insert(leaf, ids.builtin(builtin, axis, ids.builder.ty(leaf)));
        }
    }
    let insts = std::mem::take(&mut kernel[aside].insts);
    kernel.map_operands(|value| lowered.get(&value).copied().unwrap_or(value));
    kernel[Kernel::ENTRY].insts.splice(0..0, insts);
}

struct Ids<'k> {
    builder: Builder<'k>,
    flat: bool,
    sub_group_size: u32,
}

impl Ids<'_> {
    fn context(&mut self, offset: u32, ty: Type) -> Value {
        let index = self.builder.kernel.arguments.len() as u32 - 1;
        self.builder.kernel.leaf(Op::Argument { index, offset }, ty)
    }

    fn position(&mut self, axis: u8, ty: Type) -> Value {
        if !self.flat {
            return self.builder.builtin(Builtin::LocalId, axis, ty);
        }
        let mut position = self.builder.builtin(Builtin::LocalId, 0, Type::I32);
        for inner in 0..=axis.min(1) {
            let extent = self.context(field!(extent[inner]), Type::I32);
            position =
                self.builder.binary(if inner < axis { BinaryOp::SDiv } else { BinaryOp::SRem }, position, extent);
        }
        self.builder.resize(position, ty, false)
    }

    fn builtin(&mut self, builtin: Builtin, axis: u8, ty: Type) -> Value {
        let offset = match builtin {
            Builtin::LocalId => return self.position(axis, ty),
            Builtin::GlobalId => {
                let (origin, position) = (self.context(field!(origin[axis]), ty), self.position(axis, ty));
                return self.builder.binary(BinaryOp::Add, origin, position);
            }
            Builtin::SubGroupLane => {
                let position = self.builder.builtin(Builtin::LocalId, 0, ty);
                return self.builder.binary_imm(BinaryOp::And, position, i64::from(self.sub_group_size) - 1);
            }
            Builtin::SubGroupSize => return self.builder.int(ty, self.sub_group_size.into()),
            Builtin::GroupId => field!(group_id[axis]),
            Builtin::GroupSize => field!(group_size[axis]),
            Builtin::GroupCount => field!(group_count[axis]),
        };
        let value = self.context(offset, Type::I32);
        self.builder.resize(value, ty, false)
    }
}
