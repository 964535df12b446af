//! Hopper's products of blocks in local memory, and the copies that feed them.

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::analysis::Cfg;
use zonda_ir::{Block, BlockProduct, Edge, Kernel, MatrixElement, MatrixUnit, Op, Space, Special, Type, Value};

use super::function::{Function, Operand, emit};

/// Later GPUs have other instructions.
pub const HOPPER: u32 = 90;
/// In the high word of a block's descriptor: it is shuffled within lines of 128 bytes.
const SHUFFLED: u32 = 1 << 30;

/// Each with its block, and its place there.
fn products(kernel: &Kernel) -> impl Iterator<Item = (Block, usize, Value)> {
    let all = kernel
        .block_ids()
        .flat_map(|block| (0..).zip(&kernel[block].insts).map(move |(place, &it)| (block, place, it)));
    all.filter(|&(.., inst)| matches!(kernel[inst].op, Op::Special(Special::MultiplyBlocks(_), _)))
}

pub fn has_products(kernel: &Kernel) -> bool {
    products(kernel).next().is_some()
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

/// For each sum that a product only hands to its own next turn: the parameter of the loop whose register it can keep. The
/// driver waits for a product as soon as any other instruction touches its sums, even to move them.
pub fn sums_in_place(kernel: &Kernel, cfg: &Cfg) -> FxHashMap<Value, Value> {
    let mut kept = FxHashMap::default();
    for (block, position, inst) in products(kernel) {
        let Op::Special(_, ref operands) = kernel[inst].op else { continue };
        let Some(&header) = cfg.order().iter().find(|&&it| kernel[it].params.contains(&operands[2])) else { continue };
        let (mut later, mut next) = (vec![block], 0);
        while let Some(&from) = later.get(next) {
            let new = Vec::from_iter(cfg.successors(from).iter().filter(|&it| *it != header && !later.contains(it)));
            later.extend(new);
            next += 1;
        }
        let insts = later.iter().flat_map(|&it| &kernel[it].insts[if it == block { position + 1 } else { 0 }..]);
        let mut read = FxHashSet::from_iter(insts.flat_map(|&it| kernel[it].op.operands()));
        read.extend(
            later.iter().flat_map(|&it| kernel[it].terminator.edges()).flat_map(|edge| edge.args.iter().copied()),
        );
        // Only if the product's block is left by the header alone is each parameter dead from there on.
        let is_closed = later.iter().all(|&it| !cfg.successors(it).contains(&block)) || block == header;
        let others = kernel[block].insts.iter().filter_map(|&it| match kernel[it].op {
            Op::MatrixSum(product, index) if product == inst => Some((it, usize::from(index))),
            _ => None,
        });
        for (sum, index) in others.chain([(inst, 0)]) {
            let param = operands[2 + index];
            let is_handed_on =
                |edge: &Edge| kernel[header].params.iter().zip(&edge.args).any(|it| it == (&param, &sum));
            let mut back = later.iter().flat_map(|&it| kernel[it].terminator.edges()).filter(|it| it.target == header);
            let is_once = operands.iter().filter(|&&it| it == param).count() == 1;
            if is_closed
                && is_once
                && kernel[header].params.contains(&param)
                && !read.contains(&param)
                && back.all(is_handed_on)
            {
                kept.insert(sum, param);
            }
        }
    }
    kept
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
            }
            Special::PublishStores => self.line("fence.proxy.async.shared::cta"),
            Special::CanCopyBlocks(_) => self.can_copy_blocks(inst),
            Special::PrepareSignal => self.prepare_signal(operands[0]),
            Special::CopyBlock(copy) => self.copy_block(inst, copy, operands),
            Special::AwaitSignal => self.await_signal(inst, operands),
            Special::AwaitProducts(left) => emit!(self, "wgmma.wait_group.sync.aligned {left}"),
            Special::MultiplyBlocks(product) => self.multiply_blocks(inst, product, operands),
            Special::DotBytes | Special::DotBFloat16s => unreachable!("{special} has been expanded"),
        }
    }

    fn multiply_blocks(&mut self, inst: Value, product: BlockProduct, operands: &[Value]) {
        let (first, ty) = (self.operand(inst), self.kernel.ty(inst));
        let kept = FxHashSet::from_iter(self.in_place.iter().filter_map(|(&sum, &param)| {
            matches!(self.kernel[sum].op, Op::MatrixSum(product, _) if product == inst).then_some(param)
        }));
        let mut sums = Vec::new();
        for &earlier in &operands[2..] {
            let sum = match () {
                () if sums.is_empty() => first,
                () if kept.contains(&earlier) => self.operand(earlier),
                () => self.temporary(ty),
            };
            self.assign(sum, self.operand(earlier));
            sums.push(sum);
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
