//! Two halves of a group each multiply their rows of a block with all its columns, straight from local memory. That has four
//! buffers: one is being multiplied, one may still be, and two are being filled.

use zonda_ir::{
    BinaryOp, BlockCopy, BlockProduct, Builder, Builtin, Kernel, Op, Predicate, Scope, Space, Special, Type, Value,
    passes,
};
use zonda_kernel::{Form, Function, Schedule};

use super::bulk::Bulk;
use super::layout::{ITEMS, RUN};
use super::{Factors, by_item, offset_of, parts};
use crate::lower::grid;
use crate::lower::staging::Staging;
use crate::lower::staging::frame::Frame;
use crate::lower::turn::repeat;

const BUFFERS: u32 = 4;
/// How many rounds before their product the factors are sent for.
const AHEAD: i64 = 2;
const FINISHED_AT_ONCE: u32 = 8;
const ROWS: u32 = ITEMS / BlockProduct::ITEMS * BlockProduct::ROWS;
const PIECES_IN_LINE: u32 = BlockProduct::LINE_BYTES / Special::PIECE;

/// What a piece of a buffer holds, and how that lay in global memory.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Order {
    /// Turns of one line, which lay side by side.
    Along,
    /// One turn of neighbouring lines, which lay side by side.
    Across,
    /// Turns of one line, though it was the lines that lay side by side. A work-item has a run of lines to turn round.
    Turned,
}

/// One of the two matrices, as a group stages it.
#[derive(Clone, Copy)]
struct Panel {
    side: usize,
    lines: u32,
    order: Order,
    /// The elements in a piece.
    width: u32,
    buffers: Value,
}

impl Panel {
    /// How many pieces each work-item stages in a round.
    fn share(self) -> u32 {
        self.lines * PIECES_IN_LINE / ITEMS
    }

    /// For the first element of one of those: its line in the buffer, and its turn. Neighbours take neighbours in memory.
    fn piece(self, item: u32, number: u32) -> [u32; 2] {
        let (place, runs) = (number * ITEMS + item, self.lines / RUN);
        match self.order {
            Order::Along => [place / PIECES_IN_LINE, place % PIECES_IN_LINE * self.width],
            Order::Across => [place * self.width % self.lines, place * self.width / self.lines],
            Order::Turned => {
                let (run, piece) = (item % runs, (number / RUN * ITEMS + item) / runs);
                [run / 8 * 8 * RUN + number % RUN * 8 + run % 8, piece * self.width]
            }
        }
    }

    /// The line of the block that is this one of the buffer. A run's lines lie eight apart, so that the stores of
    /// neighbouring work-items fall into different banks.
    fn line(self, held: u32) -> u32 {
        if self.order == Order::Turned { held / (8 * RUN) * 8 * RUN + held % 8 * RUN + held / 8 % RUN } else { held }
    }

    fn bytes(self) -> u32 {
        self.lines * BlockProduct::LINE_BYTES
    }

    fn buffer(self, ir: &mut Builder, round: Value) -> Value {
        let number = ir.binary_imm(BinaryOp::And, round, (BUFFERS - 1).into());
        ir.offset(self.buffers, number, self.bytes())
    }
}

impl Staging {
    pub fn has_blocks_of(tile: [u32; 2]) -> bool {
        let [columns, rows] = tile.map(|size| size * Schedule::STAGED_SIDE);
        rows == ROWS && BlockProduct::COLUMNS.contains(&columns)
    }

    pub fn blocks_entry_point(&self, factors: &Factors, tile: [u32; 2], form: Form) -> Function {
        let (mut entry, block) = (self.body.clone(), tile.map(|size| size * Schedule::STAGED_SIDE));
        let (bounds, kernel) = (grid::bounds(&mut entry, form), &mut entry.kernel);
        let panels = [0, 1].map(|side| {
            let (lines, bytes) = (block[1 - side], factors.elements[side].bytes());
            let order = match self.staged[factors.staged[side]].along_turns {
                true => Order::Along,
                false if bytes == 2 => Order::Across,
                false => Order::Turned,
            };
            let buffers = kernel.reserve("factors", Space::Local, BUFFERS * lines * BlockProduct::LINE_BYTES, 16);
            Panel { side, lines, order, width: Special::PIECE / bytes, buffers }
        });
        let across = panels.map(|panel| panel.order == Order::Across);
        let product = BlockProduct { elements: factors.elements, columns: block[0], across };
        let start = kernel.add_block();
        let mut ir = Builder::new(kernel, start);
        let corner = grid::corner_in_bands(&mut ir, &bounds, block);
        Group { frame: Frame { staging: self, bounds, corner }, factors, product, panels }.write(&mut ir);
        kernel[Kernel::ENTRY] = std::mem::take(&mut kernel[start]);
        (kernel.name, kernel.group_size) = ("blocks".into(), Some([ITEMS, 1, 1]));
        passes::optimize(kernel);
        entry
    }
}

struct Group<'s> {
    frame: Frame<'s>,
    factors: &'s Factors,
    product: BlockProduct,
    panels: [Panel; 2],
}

impl Group<'_> {
    fn write(&self, ir: &mut Builder) {
        let offset = |sum| {
            [1, 0].map(|side| by_item(ir, |item| self.panels[side].line(BlockProduct::place_of_sum(item, sum)[side])))
        };
        let offsets = Vec::from_iter((0..self.product.sums()).map(offset));
        let (_, count, sums) = self.frame.start(ir, &offsets);
        let rounds = grid::parts(ir, count, self.product.depth());
        let [zero, ahead] = [0, AHEAD].map(|number| ir.int(ir.ty(count), number));
        let bulks = self.panels.map(|panel| self.bulk(ir, panel, count));

        repeat(ir, [zero, ahead], &[], |ir, round, _| {
            ir.special(Special::AwaitCopies, &[]);
            self.send_for(ir, &bulks, round, [rounds, count]);
            Vec::new()
        });
        ir.push(Op::Barrier(Scope::Group), Type::Void);
        let sums = repeat(ir, [zero, rounds], &sums, |ir, round, sums| {
            ir.special(Special::AwaitCopies, &[]);
            bulks.iter().flatten().for_each(|bulk| bulk.wait_for(ir, round));
            ir.push(Op::Barrier(Scope::Group), Type::Void);
            let sums = self.multiply(ir, round, sums);
            let later = ir.binary(BinaryOp::Add, round, ahead);
            self.send_for(ir, &bulks, later, [rounds, count]);
            ir.special(Special::AwaitProducts(1), &[]);
            sums
        });
        ir.special(Special::AwaitProducts(0), &[]);
        self.finish(ir, &offsets, &sums);
    }

    /// A work-item's sums lie all over the block. They go through the right matrix's buffers, which are just large enough, so that
    /// neighbours finish neighbouring iterations and store together.
    fn finish(&self, ir: &mut Builder, offsets: &[[Value; 2]], sums: &[Value]) {
        ir.push(Op::Barrier(Scope::Group), Type::Void);
        for (&offset, &sum) in offsets.iter().zip(sums) {
            let place = self.place_of_sum(ir, offset);
            ir.store(place, sum);
        }
        ir.push(Op::Barrier(Scope::Group), Type::Void);
        let (columns, ty) = (self.product.columns, ir.ty(sums[0]));
        let (column, first) = (by_item(ir, |item| item % columns), by_item(ir, |item| item / columns));
        let rows_apart = ITEMS / columns;
        let turns = [0, ROWS / rows_apart / FINISHED_AT_ONCE].map(|number| ir.int(Type::I32, number.into()));
        repeat(ir, turns, &[], |ir, turn, _| {
            let done = ir.binary_imm(BinaryOp::Mul, turn, (FINISHED_AT_ONCE * rows_apart).into());
            let row = ir.binary(BinaryOp::Add, done, first);
            let offsets = Vec::from_iter(
                (0..FINISHED_AT_ONCE)
                    .map(|step| [column, ir.binary_imm(BinaryOp::Add, row, (step * rows_apart).into())]),
            );
            let sums = Vec::from_iter(offsets.iter().map(|&offset| {
                let place = self.place_of_sum(ir, offset);
                ir.load(ty, place)
            }));
            self.frame.finish(ir, &offsets, &sums);
            Vec::new()
        });
    }

    /// The rows that a sub-group holds are shuffled into different banks.
    fn place_of_sum(&self, ir: &mut Builder, [column, row]: [Value; 2]) -> Value {
        let low = ir.binary_imm(BinaryOp::And, row, 3);
        let shift = ir.binary_imm(BinaryOp::Shl, low, 3);
        let shuffled = ir.binary(BinaryOp::Xor, column, shift);
        let start = ir.offset(self.panels[1].buffers, row, self.product.columns * 4);
        ir.offset(start, shuffled, 4)
    }

    fn multiply(&self, ir: &mut Builder, round: Value, sums: &[Value]) -> Vec<Value> {
        let ([left, right], item) =
            (self.panels.map(|it| it.buffer(ir, round)), ir.builtin(Builtin::LocalId, 0, Type::I32));
        let half = ir.binary_imm(BinaryOp::UDiv, item, BlockProduct::ITEMS.into());
        let rows = ir.offset(left, half, self.product.address(0, BlockProduct::ROWS, 0));
        ir.special(Special::MultiplyBlocks(self.product), &[&[rows, right], sums].concat())
    }

    fn is_stored(&self, panel: Panel) -> bool {
        panel.order != Order::Turned && self.factors.is_stored(self.frame.staging, panel.side)
    }

    fn bulk(&self, ir: &mut Builder, panel: Panel, count: Value) -> Option<Bulk> {
        let Panel { side, lines, order, width, .. } = panel;
        let copy = BlockCopy { element_bytes: Special::PIECE / width, lines, across: order == Order::Across };
        (self.is_stored(panel) && self.frame.staging.staged[self.factors.staged[side]].is_matrix)
            .then(|| Bulk::new(ir, (&self.frame, self.factors, side), copy, count, BUFFERS))
    }

    /// Starts to fill the buffers of a round, if there is one.
    fn send_for(&self, ir: &mut Builder, bulks: &[Option<Bulk>; 2], round: Value, [rounds, count]: [Value; 2]) {
        let exists = ir.compare(Predicate::ULt, round, rounds);
        ir.if_then(exists, &[], |ir| {
            for (panel, bulk) in self.panels.into_iter().zip(bulks) {
                let (buffer, join) = (panel.buffer(ir, round), ir.kernel.add_block());
                if let Some(bulk) = bulk {
                    let (in_bulk, by_pieces) = (ir.split(bulk.is_possible), ir.block);
                    ir.block = in_bulk;
                    bulk.send_for(ir, round, buffer);
                    ir.jump(join, &[]);
                    ir.block = by_pieces;
                }
                self.send_for_pieces(ir, panel, buffer, [round, count]);
                ir.jump(join, &[]);
                ir.block = join;
            }
            Vec::new()
        });
    }

    fn send_for_pieces(&self, ir: &mut Builder, panel: Panel, buffer: Value, [round, count]: [Value; 2]) {
        let depth = self.product.depth().into();
        let (first, whole_rounds) =
            (ir.binary_imm(BinaryOp::Mul, round, depth), ir.binary_imm(BinaryOp::UDiv, count, depth));
        let (mut is_wanted, mut is_quick) = (ir.bool(true), ir.compare(Predicate::ULt, round, whole_rounds));
        // Unless it goes along them, a work-item has the same few lines in all its pieces. Those past the range are not missed.
        if panel.order != Order::Along {
            let last = if panel.order == Order::Across { panel.width } else { RUN } - 1;
            for (condition, skipped) in [(&mut is_wanted, 0), (&mut is_quick, last)] {
                let offset = self.offset(ir, panel, 0, skipped);
                let is_inside = self.frame.has(ir, offset);
                *condition = ir.binary(BinaryOp::And, *condition, is_inside);
            }
        }
        ir.if_then(is_wanted, &[], |ir| {
            self.fill(ir, panel, buffer, [first, count], is_quick);
            Vec::new()
        });
    }

    /// The quick way needs all its elements to exist. Where they lie in aligned pieces, it copies those without waiting.
    fn fill(&self, ir: &mut Builder, panel: Panel, buffer: Value, [first, end]: [Value; 2], mut is_quick: Value) {
        let mut sources = Vec::new();
        if self.is_stored(panel) {
            sources.extend((0..panel.share()).map(|number| self.source(ir, panel, number, first)));
            let bits = sources.iter().fold(ir.int(Type::I64, 0), |all, &source| {
                let bits = ir.bits(source);
                ir.binary(BinaryOp::Or, all, bits)
            });
            let low = ir.resize(bits, Type::I32, false);
            let misaligned = ir.binary_imm(BinaryOp::And, low, (Special::PIECE - 1).into());
            let is_aligned = ir.compare_imm(Predicate::Eq, misaligned, 0);
            is_quick = ir.binary(BinaryOp::And, is_quick, is_aligned);
        }
        let (quick, careful, join) = (ir.split(is_quick), ir.block, ir.kernel.add_block());
        for (block, end) in [(quick, None), (careful, Some(end))] {
            ir.block = block;
            if end.is_none() && !sources.is_empty() {
                for (number, &source) in (0..).zip(&sources) {
                    let place = self.place(ir, panel, buffer, number);
                    ir.special(Special::CopyAhead, &[place, source]);
                }
            } else {
                // The loads of a run come first, so that they are under way together.
                for run in (0..panel.share()).step_by(RUN as usize).map(|number| number..number + RUN) {
                    let pieces = Vec::from_iter(run.clone().map(|number| self.words(ir, panel, number, (first, end))));
                    for (number, words) in run.zip(pieces) {
                        let place = self.place(ir, panel, buffer, number);
                        for (offset, word) in (0..).step_by(4).zip(words) {
                            let pointer = ir.offset_bytes(place, offset);
                            ir.store(pointer, word);
                        }
                    }
                }
                ir.special(Special::PublishStores, &[]);
            }
            ir.jump(join, &[]);
        }
        ir.block = join;
    }

    /// Of the line that comes so many after the first of a piece.
    fn offset(&self, ir: &mut Builder, panel: Panel, number: u32, skipped: u32) -> [Value; 2] {
        let line = by_item(ir, |item| panel.line(panel.piece(item, number)[0]) + skipped);
        offset_of(ir, panel.side, line)
    }

    fn source(&self, ir: &mut Builder, panel: Panel, number: u32, first: Value) -> Value {
        let (offset, turn) = (self.offset(ir, panel, number, 0), by_item(ir, |item| panel.piece(item, number)[1]));
        let (entered, turn) = (self.frame.enter(ir, offset, false), ir.resize(turn, ir.ty(first), false));
        let turn = ir.binary(BinaryOp::Add, first, turn);
        self.factors.address(ir, self.frame.staging, panel.side, &entered, turn)
    }

    fn words(&self, ir: &mut Builder, panel: Panel, number: u32, turns: (Value, Option<Value>)) -> Vec<Value> {
        let (is_across, is_inside) = (panel.order == Order::Across, turns.1.is_none() && panel.order != Order::Along);
        let lines = Vec::from_iter((0..if is_across { panel.width } else { 1 }).map(|skipped| {
            let offset = self.offset(ir, panel, number, skipped);
            self.frame.enter(ir, offset, is_inside)
        }));
        let turn = by_item(ir, |item| panel.piece(item, number)[1]);
        let elements = Vec::from_iter((0..panel.width).map(|place| match is_across {
            true => (&lines[place as usize], turn),
            false => (&lines[0], ir.binary_imm(BinaryOp::Add, turn, place.into())),
        }));
        let words = elements.chunks(self.factors.per_word() as usize);
        words.map(|word| self.factors.word(ir, self.frame.staging, panel.side, word, turns)).collect()
    }

    fn place(&self, ir: &mut Builder, panel: Panel, buffer: Value, number: u32) -> Value {
        let (own, fixed) = parts(ir, |item| {
            let [line, turn] = panel.piece(item, number);
            self.product.address(panel.side, line, turn)
        });
        let within = fixed % i64::from(BlockProduct::PERIOD);
        let address = ir.binary_imm(BinaryOp::Add, own, within);
        let shuffled = ir.shuffled(address);
        let pointer = ir.offset(buffer, shuffled, 1);
        ir.offset_bytes(pointer, fixed - within)
    }
}
