//! Hopper's products of blocks in local memory, and the copies that feed them.

use zonda_ir::{BlockProduct, Kernel, MatrixElement, MatrixUnit, Op, Space, Special, Type, Value};

use super::function::{Function, Operand, emit, moved};

/// Later GPUs have other instructions.
pub const HOPPER: u32 = 90;
/// In the high word of a block's descriptor: it is shuffled within lines of 128 bytes.
const SHUFFLED: u32 = 1 << 30;

pub fn has_products(kernel: &Kernel) -> bool {
    let mut insts = kernel.blocks.iter().flat_map(|block| &block.insts);
    insts.any(|&inst| matches!(kernel[inst].op, Op::Special(Special::MultiplyBlocks(_), _)))
}

/// Blocks need more local memory than a kernel may declare, so the variables of such a kernel lie in that which its launch
/// adds. Gives where each starts, and then their end; or nothing, for any other kernel.
pub fn lay_out(kernel: &Kernel) -> Vec<u32> {
    let mut places = Vec::from_iter(has_products(kernel).then_some(0u32));
    for (index, variable) in kernel.variables.iter().enumerate() {
        let size = if variable.space == Space::Local { variable.size } else { 0 };
        let padded = size.checked_next_multiple_of(BlockProduct::PERIOD).unwrap_or(u32::MAX);
        places.extend(places.get(index).map(|start| start.saturating_add(padded)));
    }
    places
}

pub fn has_instruction(sm: u32, special: Special) -> bool {
    sm == HOPPER && !matches!(special, Special::DotBytes | Special::DotBFloat16s)
}

impl Function<'_> {
    pub fn special(&mut self, inst: Value, special: Special, operands: &[Value]) {
        match special {
            Special::CopyAhead => {
                let [(_, to), (_, from)] = [0, 1].map(|place| self.address(operands[place]));
                emit!(self, "cp.async.cg.shared.global {to}, {from}, {}", Special::PIECE);
            }
            Special::AwaitCopies => {
                self.line("cp.async.commit_group");
                self.line("cp.async.wait_group 1");
                self.line("fence.proxy.async.shared::cta");
            }
            Special::AwaitProducts(left) => emit!(self, "wgmma.wait_group.sync.aligned {left}"),
            Special::MultiplyBlocks(product) => self.multiply_blocks(inst, product, operands),
            Special::DotBytes | Special::DotBFloat16s => unreachable!("{special} has been expanded"),
        }
    }

    fn multiply_blocks(&mut self, inst: Value, product: BlockProduct, operands: &[Value]) {
        let (first, ty) = (self.operand(inst), self.kernel.ty(inst));
        let sums = Vec::from_iter((0..product.sums()).map(|it| if it == 0 { first } else { self.temporary(ty) }));
        for (sum, &earlier) in sums.iter().zip(&operands[2..]) {
            emit!(self, "mov.{} {sum}, {}", moved(ty), self.operand(earlier));
        }
        let registers = Vec::from_iter(sums.iter().map(Operand::to_string)).join(", ");
        self.matrix_sums.insert(inst, sums);

        let depth = MatrixUnit::LINE_BYTES / product.elements[0].bytes();
        let descriptors = Vec::from_iter((0..product.depth()).step_by(depth as usize).map(|element| {
            [0, 1].map(|side| self.descriptor(product, side, operands[side], product.address(side, 0, element)))
        }));
        let [left, right] = product.elements.map(|it| it.to_string().replace('i', "s"));
        let (sum, options) = match product.elements[0] {
            MatrixElement::I8 | MatrixElement::U8 => ("s32", String::new()),
            MatrixElement::Tf32 => ("f32", ", 1, 1".to_owned()),
            _ => ("f32", format!(", 1, 1, {}, {}", u8::from(product.across[0]), u8::from(product.across[1]))),
        };
        let name = format!("wgmma.mma_async.sync.aligned.m64n{}k{depth}.{sum}.{left}.{right}", product.columns);
        self.line("wgmma.fence.sync.aligned");
        for [a, b] in descriptors {
            emit!(self, "{name} {{{registers}}}, {a}, {b}, 1{options}");
        }
        self.line("wgmma.commit_group.sync.aligned");
    }

    /// It holds, in pieces: the block's address, the distance to the next 64 lines of one that lies across, and the period.
    fn descriptor(&mut self, product: BlockProduct, side: usize, block: Value, skipped: u32) -> Operand {
        let (block, low, whole) = (self.register(block), self.temporary(Type::I32), self.temporary(Type::I64));
        let leading = if product.across[side] { product.address(side, product.depth(), 0) / Special::PIECE } else { 1 };
        emit!(self, "cvt.u32.u64 {low}, {block}");
        emit!(self, "bfe.u32 {low}, {low}, 4, 14");
        emit!(self, "add.u32 {low}, {low}, {:#x}", (leading << 16) + skipped / Special::PIECE);
        emit!(self, "mov.b64 {whole}, {{{low}, {:#x}}}", SHUFFLED + BlockProduct::PERIOD / Special::PIECE);
        whole
    }
}
