//! Making vectors, arrays and structures, and taking them apart.

use std::ops::Range;

use rspirv::dr::Instruction;
use rspirv::spirv::{Op as Spv, Word};
use zonda_ir::{BinaryOp, Predicate, Value};

use super::function::{KernelReader, Parts};
use super::operands::Operands;
use super::{Result, malformed};

/// The component of an `OpVectorShuffle` that may be anything.
const UNDEFINED_COMPONENT: u64 = 0xFFFF_FFFF;

impl KernelReader<'_, '_> {
    pub(super) fn composite(&mut self, inst: &Instruction) -> Result<Option<Parts>> {
        Ok(Some(match inst.opcode() {
            Spv::Undef => self.zero(inst.ty()?)?,
            Spv::CopyObject | Spv::CompositeConstruct => self.concatenate(&inst.ids(0))?,
            Spv::CompositeExtract => {
                let whole = self.value(inst.id(0)?)?;
                whole.parts[self.span(whole.ty, &inst.literals(1)?)?].into()
            }
            Spv::CompositeInsert => {
                let (part, whole) = (self.parts(inst.id(0)?)?, self.value(inst.id(1)?)?);
                let span = self.span(whole.ty, &inst.literals(2)?)?;
                [&whole.parts[..span.start], &part, &whole.parts[span.end..]].concat().into()
            }
            Spv::VectorShuffle => {
                let both = self.concatenate(&inst.ids(0))?;
                let pick = |index| match both.get(if index == UNDEFINED_COMPONENT { 0 } else { index as usize }) {
                    Some(&component) => Ok(component),
                    None => malformed(format!("OpVectorShuffle has no component {index}")),
                };
                inst.literals(2)?.into_iter().map(pick).collect::<Result<_>>()?
            }
            Spv::VectorExtractDynamic => {
                let (vector, index) = (self.parts(inst.id(0)?)?, self.scalar(inst.id(1)?)?);
                self.pick(&vector, index).into_iter().collect()
            }
            Spv::VectorInsertDynamic => {
                let (new, index) = (self.scalar(inst.id(1)?)?, self.scalar(inst.id(2)?)?);
                let vector = self.parts(inst.id(0)?)?;
                (0..).zip(vector).map(|(position, old)| self.select_at(index, position, new, old)).collect()
            }
            Spv::Any => self.combine(BinaryOp::Or, inst.id(0)?)?,
            Spv::All => self.combine(BinaryOp::And, inst.id(0)?)?,
            _ => return Ok(None),
        }))
    }

    pub(super) fn zero(&mut self, ty: Word) -> Result<Parts> {
        Ok(self.module.types.parts(ty)?.into_iter().map(|(_, ty)| self.builder.kernel.constant(ty, 0)).collect())
    }

    pub(super) fn concatenate(&mut self, ids: &[Word]) -> Result<Parts> {
        let mut parts = Parts::new();
        for &id in ids {
            let more = self.parts(id)?;
            self.charge(more.len())?;
            parts.extend(more);
        }
        Ok(parts)
    }

    /// The scalars of a value that a path of members leads to.
    fn span(&self, mut ty: Word, path: &[u64]) -> Result<Range<usize>> {
        let mut start = 0;
        for &index in path {
            let (member, _, before) = self.module.types.member(ty, index)?;
            (ty, start) = (member, start + before as usize);
        }
        Ok(start..start + self.module.types.get(ty)?.parts as usize)
    }

    fn select_at(&mut self, index: Value, position: i64, there: Value, elsewhere: Value) -> Value {
        let hit = self.builder.compare_imm(Predicate::Eq, index, position);
        self.builder.select(hit, there, elsewhere)
    }

    /// The component at a computed index.
    pub(super) fn pick(&mut self, components: &[Value], index: Value) -> Option<Value> {
        let (&first, others) = components.split_first()?;
        Some((1..).zip(others).fold(first, |chosen, (position, &other)| self.select_at(index, position, other, chosen)))
    }

    fn combine(&mut self, op: BinaryOp, vector: Word) -> Result<Parts> {
        Ok(self.parts(vector)?.into_iter().reduce(|a, b| self.builder.binary(op, a, b)).into_iter().collect())
    }
}
