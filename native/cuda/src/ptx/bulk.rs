//! Hopper's bulk copies. Each reads a *tensor map*: a description of its matrix, which the launch adds to the arguments.

use zonda_ir::analysis::{Cfg, Formulas};
use zonda_ir::{BlockCopy, BlockProduct, Kernel, Op, Special, Type, Value, passes};

use super::function::{Function, Operand, emit};

pub const MAP_BYTES: u32 = 128;
pub const MAP_ALIGN: u32 = 64;

/// A matrix that a kernel copies blocks from.
#[derive(Clone, Eq, PartialEq)]
pub struct Source {
    pub copy: BlockCopy,
    pub operands: Vec<Value>,
}

impl Source {
    fn of(op: &Op) -> Option<Source> {
        let Op::Special(Special::CanCopyBlocks(copy) | Special::CopyBlock(copy), ref operands) = *op else {
            return None;
        };
        Some(Source { copy, operands: operands[..BlockCopy::SOURCE.len()].to_vec() })
    }
}

/// In the order of their maps.
pub fn sources(kernel: &Kernel) -> Vec<Source> {
    let mut all = Vec::new();
    for &inst in Cfg::new(kernel).order().iter().flat_map(|&block| &kernel[block].insts) {
        let new = Source::of(&kernel[inst].op).filter(|source| !all.contains(source));
        all.extend(new);
    }
    all
}

/// A kernel does without bulk copies if the host cannot work out where its matrices are, or has no room to say so.
pub fn drop_unmappable(kernel: &mut Kernel) {
    let all = sources(kernel);
    let own: u32 = kernel.arguments.iter().map(|argument| argument.kind.size().next_multiple_of(8)).sum();
    let has_room = own + all.len() as u32 * (MAP_BYTES + 2 * MAP_ALIGN) <= super::MAX_ARGUMENT_BYTES;
    if !all.iter().all(|source| has_room && Formulas::of(kernel, &source.operands).is_some()) {
        passes::rewrite(kernel, |ir, inst| Source::of(&ir.kernel[inst].op).map(|_| ir.bool(false)));
        passes::optimize(kernel);
    }
}

impl Function<'_> {
    fn map_of(&self, inst: Value) -> usize {
        let source = Source::of(&self.kernel[inst].op);
        self.sources.iter().position(|it| Some(it) == source.as_ref()).expect("each source has a map")
    }

    /// A predicate that holds for one work-item of the group.
    fn first_item(&mut self) -> Operand {
        let (item, is_first) = (self.temporary(Type::I32), self.temporary(Type::Bool));
        emit!(self, "mov.u32 {item}, %tid.x");
        emit!(self, "setp.eq.u32 {is_first}, {item}, 0");
        is_first
    }

    pub fn can_copy_blocks(&mut self, inst: Value) {
        let (to, flag, map) = (self.operand(inst), self.temporary(Type::I32), self.map_of(inst));
        emit!(self, "ld.param.b32 {flag}, [has_map{map}]");
        emit!(self, "setp.ne.b32 {to}, {flag}, 0");
    }

    pub fn prepare_signal(&mut self, signal: Value) {
        let (is_first, (_, signal)) = (self.first_item(), self.address(signal));
        emit!(self, "@{is_first} mbarrier.init.shared::cta.b64 {signal}, 1");
        emit!(self, "@{is_first} fence.mbarrier_init.release.cluster");
    }

    pub fn copy_block(&mut self, inst: Value, copy: BlockCopy, operands: &[Value]) {
        let [buffer, signal, column, row, plane] =
            std::array::from_fn(|place| self.register(operands[BlockCopy::SOURCE.len() + place]));
        let (is_first, map, bytes) =
            (self.first_item(), self.temporary(Type::I64), copy.lines * BlockProduct::LINE_BYTES);
        emit!(self, "mov.u64 {map}, map{}", self.map_of(inst));
        emit!(self, "cvta.param.u64 {map}, {map}");
        emit!(self, "@{is_first} mbarrier.arrive.expect_tx.shared::cta.b64 _, [{signal}], {bytes}");
        let name = "cp.async.bulk.tensor.3d.shared::cluster.global.tile.mbarrier::complete_tx::bytes";
        for part in 0..copy.parts() {
            let (left, skipped) = (self.temporary(Type::I32), part * bytes / copy.parts());
            emit!(self, "add.u32 {left}, {column}, {}", part * copy.width());
            emit!(self, "@{is_first} {name} [{buffer}+{skipped}], [{map}, {{{left}, {row}, {plane}}}], [{signal}]");
        }
    }

    pub fn await_signal(&mut self, inst: Value, operands: &[Value]) {
        let ((_, signal), parity) = (self.address(operands[0]), self.operand(operands[1]));
        let (is_done, label) = (self.temporary(Type::Bool), format!("await{}", inst.index()));
        emit!(self, "{label}: mbarrier.try_wait.parity.shared::cta.b64 {is_done}, {signal}, {parity}");
        emit!(self, "@!{is_done} bra {label}");
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_matrix_with_no_map_is_copied_the_other_way() {
        let mut kernel = include_str!("snapshots/unmappable.zir").parse().unwrap();
        super::drop_unmappable(&mut kernel);
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!("unmappable", kernel.to_string());
        });
    }
}
