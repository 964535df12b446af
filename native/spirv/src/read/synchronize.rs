//! Atomics, fences and barriers.

use rspirv::dr::Instruction;
use rspirv::spirv::{self, MemorySemantics, Op as Spv, Word};
use zonda_ir::{AtomicOp, BinaryOp, Conversion, Op, Predicate, Scope, Type, Value};

use super::function::{KernelReader, Parts};
use super::functions::bits_of;
use super::operands::Operands;
use super::{Result, unsupported};
use crate::opcodes;

impl KernelReader<'_, '_> {
    pub(super) fn synchronize(&mut self, inst: &Instruction) -> Result<Option<Parts>> {
        match inst.opcode() {
            Spv::ControlBarrier => {
                let scope = self.scope(inst.id(0)?)?;
                if scope == Scope::Device {
                    return unsupported("a barrier across work-groups");
                }
                if self.scope(inst.id(1)?)? == Scope::Device {
                    self.builder.push(Op::Fence(Scope::Device), Type::Void);
                }
                self.builder.push(Op::Barrier(scope), Type::Void);
            }
            Spv::MemoryBarrier => {
                let scope = self.scope(inst.id(0)?)?;
                self.builder.push(Op::Fence(scope), Type::Void);
            }
            _ if inst.class.opname.starts_with("Atomic") => return self.ordered_atomic(inst).map(Some),
            _ => return Ok(None),
        }
        Ok(Some(Parts::new()))
    }

    fn known(&mut self, id: Word) -> Result<Option<u32>> {
        let value = self.scalar(id)?;
        Ok(self.builder.kernel.as_const(value).map(|bits| bits as u32))
    }

    /// The widest, where it is not known yet.
    pub(super) fn scope(&mut self, id: Word) -> Result<Scope> {
        Ok(match self.known(id)?.and_then(spirv::Scope::from_u32) {
            Some(spirv::Scope::Subgroup | spirv::Scope::Invocation) => Scope::SubGroup,
            Some(spirv::Scope::Workgroup) => Scope::Group,
            _ => Scope::Device,
        })
    }

    /// An atomic that is not relaxed stands between two fences.
    fn ordered_atomic(&mut self, inst: &Instruction) -> Result<Parts> {
        let ordering = MemorySemantics::ACQUIRE
            | MemorySemantics::RELEASE
            | MemorySemantics::ACQUIRE_RELEASE
            | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        let ordered = self.known(inst.id(2)?)?.is_none_or(|bits| bits & ordering.bits() != 0);
        let fence = ordered.then_some(Op::Fence(self.scope(inst.id(1)?)?));
        fence.clone().map(|fence| self.builder.push(fence, Type::Void));
        let old = self.atomic(inst)?;
        fence.map(|fence| self.builder.push(fence, Type::Void));
        Ok(old.into_iter().collect())
    }

    fn atomic(&mut self, inst: &Instruction) -> Result<Option<Value>> {
        let pointer = self.scalar(inst.id(0)?)?;
        if matches!(inst.opcode(), Spv::AtomicStore | Spv::AtomicFlagClear) {
            let clears = inst.opcode() == Spv::AtomicFlagClear;
            let value = if clears { self.builder.int(Type::I32, 0) } else { self.scalar(inst.id(3)?)? };
            let align = self.builder.ty(value).bytes();
            self.builder.push(Op::Store { pointer, value, align, volatile: true }, Type::Void);
            return Ok(None);
        }
        let ty = self.module.types.scalar(inst.ty()?)?;
        Ok(Some(match inst.opcode() {
            Spv::AtomicLoad => self.builder.push(Op::Load { pointer, align: ty.bytes(), volatile: true }, ty),
            _ if ty.bits() < 32 && ty != Type::Bool => return unsupported("an atomic on less than four bytes"),
            Spv::AtomicCompareExchange | Spv::AtomicCompareExchangeWeak => {
                let (new, expected) = (self.scalar(inst.id(4)?)?, self.scalar(inst.id(5)?)?);
                self.builder.compare_swap(pointer, expected, new)
            }
            op @ (Spv::AtomicIIncrement | Spv::AtomicIDecrement) => {
                let step = self.builder.int(ty, if op == Spv::AtomicIIncrement { 1 } else { -1 });
                self.builder.atomic(AtomicOp::Add, pointer, step)
            }
            Spv::AtomicFlagTestAndSet => {
                let set = self.builder.int(Type::I32, 1);
                let old = self.builder.atomic(AtomicOp::Exchange, pointer, set);
                self.builder.compare_imm(Predicate::Ne, old, 0)
            }
            Spv::AtomicISub => {
                let (zero, value) = (self.builder.int(ty, 0), self.scalar(inst.id(3)?)?);
                let negated = self.builder.binary(BinaryOp::Sub, zero, value);
                self.builder.atomic(AtomicOp::Add, pointer, negated)
            }
            Spv::AtomicExchange => {
                let value = self.scalar(inst.id(3)?)?;
                let bits = bits_of(&mut self.builder, value);
                let old = self.builder.atomic(AtomicOp::Exchange, pointer, bits);
                self.builder.convert(Conversion::Bitcast, old, ty)
            }
            op => {
                let Some(op) = opcodes::find(opcodes::atomic, op) else { return unsupported(format!("Op{op:?}")) };
                let value = self.scalar(inst.id(3)?)?;
                self.builder.atomic(op, pointer, value)
            }
        }))
    }
}
