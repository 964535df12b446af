//! A group packs the factors of a block into local memory, and each sub-group multiplies fragments from there. The next
//! round's factors are loaded meanwhile, into a second buffer.

use zonda_ir::{
    BinaryOp, Builder, Kernel, MatrixProduct, MatrixUnit, Op, Predicate, Scope, Space, Type, Value, passes,
};
use zonda_kernel::{Form, Function, Schedule};

use super::layout::{ITEMS, STEPS, Side, WORDS};
use super::{Factors, by_item, offset_of, parts};
use crate::lower::grid;
use crate::lower::staging::frame::Frame;
use crate::lower::staging::{Entered, Staging};
use crate::lower::turn::repeat;

impl Staging {
    fn sides(&self, factors: &Factors, unit: MatrixUnit, tile: [u32; 2]) -> [Side; 2] {
        [0, 1].map(|index| Side {
            unit,
            index,
            lines: Schedule::STAGED_SIDE * tile[1 - index],
            by_lines: self.staged[factors.staged[index]].along_turns,
        })
    }

    /// The local memory that a group needs; or nothing, if the tile is too small for each sub-group to have fragments.
    pub fn matrix_bytes(&self, factors: &Factors, unit: MatrixUnit, tile: [u32; 2]) -> Option<u32> {
        self.sides(factors, unit, tile).iter().map(|side| (side.fragments() > 0).then(|| 2 * side.bytes())).sum()
    }

    /// A work-item has as many sums as the tile has iterations, wherever the unit's fragments put them.
    pub fn matrix_entry_point(&self, factors: &Factors, unit: MatrixUnit, tile: [u32; 2], form: Form) -> Function {
        let (mut entry, sides) = (self.body.clone(), self.sides(factors, unit, tile));
        let (bounds, kernel) = (grid::bounds(&mut entry, form), &mut entry.kernel);
        let buffers = sides.map(|side| kernel.reserve("factors", Space::Local, 2 * side.bytes(), 16));
        let start = kernel.add_block();
        let mut ir = Builder::new(kernel, start);
        let corner = grid::corner(&mut ir, &bounds, tile.map(|size| Schedule::STAGED_SIDE * size));
        let (frame, product) =
            (Frame { staging: self, bounds, corner }, MatrixProduct { unit, elements: factors.elements });
        Group { frame, factors, product, sides, buffers }.write(&mut ir);
        kernel[Kernel::ENTRY] = std::mem::take(&mut kernel[start]);
        kernel.name = "matrices".into();
        (kernel.group_size, kernel.sub_group_size) = (Some([ITEMS, 1, 1]), Some(unit.lanes()));
        passes::optimize(kernel);
        entry
    }
}

struct Group<'s> {
    frame: Frame<'s>,
    factors: &'s Factors,
    product: MatrixProduct,
    sides: [Side; 2],
    buffers: [Value; 2],
}

/// One word that a work-item stages in each round.
struct Fetch {
    side: Side,
    number: u32,
    entered: Entered,
    /// That of its first element, counted from the round's first.
    turn: Value,
}

impl Group<'_> {
    /// The turns in a round.
    fn depth(&self) -> i64 {
        (WORDS * self.factors.per_word()).into()
    }

    fn write(&self, ir: &mut Builder) {
        let (offsets, depth) = (self.offsets_of_sums(ir), self.depth());
        let (_, count, sums) = self.frame.start(ir, &offsets);
        let rounds = ir.binary_imm(BinaryOp::UDiv, count, depth);

        // Only in a block that is wholly in the range are neighbouring lines sure to be neighbours in memory.
        let farthest = [1, 0].map(|side| ir.int(Type::I32, i64::from(self.sides[side].lines) - 1));
        let (is_whole, has_rounds) = (self.frame.has(ir, farthest), ir.compare_imm(Predicate::Ne, rounds, 0));
        let sums = ir.if_then(has_rounds, &sums, |ir| {
            let ((whole, partial), (join, results)) = ((ir.split(is_whole), ir.block), ir.block_taking(&sums));
            for (block, is_whole) in [(whole, true), (partial, false)] {
                ir.block = block;
                let sums = self.whole_rounds(ir, rounds, &sums, is_whole);
                ir.jump(join, &sums);
            }
            ir.block = join;
            results
        });
        let done = ir.binary_imm(BinaryOp::Mul, rounds, depth);
        let has_rest = ir.compare(Predicate::Ne, done, count);
        let sums = ir.if_then(has_rest, &sums, |ir| {
            let fetches = self.fetches(ir, false);
            // The buffer that the last round read is free, since that round ended with a barrier.
            let (words, free) = (self.fetch(ir, &fetches, done, Some(count)), ir.binary_imm(BinaryOp::Add, rounds, 1));
            self.put(ir, &fetches, words, free);
            self.multiply(ir, free, &sums)
        });
        self.frame.finish(ir, &offsets, &sums);
    }

    /// There is at least one.
    fn whole_rounds(&self, ir: &mut Builder, rounds: Value, sums: &[Value], is_whole: bool) -> Vec<Value> {
        let (fetches, zero) = (self.fetches(ir, is_whole), ir.int(ir.ty(rounds), 0));
        let (words, last) = (self.fetch(ir, &fetches, zero, None), ir.binary_imm(BinaryOp::Sub, rounds, 1));
        self.put(ir, &fetches, words, zero);
        repeat(ir, [zero, rounds], sums, |ir, round, sums| {
            let next = ir.binary_imm(BinaryOp::Add, round, 1);
            let existing = ir.binary(BinaryOp::UMin, next, last);
            let first = ir.binary_imm(BinaryOp::Mul, existing, self.depth());
            let (words, sums) = (self.fetch(ir, &fetches, first, None), self.multiply(ir, round, sums));
            self.put(ir, &fetches, words, next);
            sums
        })
    }

    /// For each of the work-item's sums, from the corner along x and y. They come by rows of fragments, and the last
    /// is the farthest.
    fn offsets_of_sums(&self, ir: &mut Builder) -> Vec<[Value; 2]> {
        let (unit, mut offsets) = (self.product.unit, Vec::new());
        for fragments in self.pairs() {
            for sum in 0..unit.sums() {
                offsets.push([1, 0].map(|side| {
                    let line = |item| unit.place_of_sum(item % unit.lanes(), sum)[side];
                    by_item(ir, |item| self.sides[side].line(item, fragments[side], line(item)))
                }));
            }
        }
        offsets
    }

    /// Each of a sub-group's left fragments, with each of its right ones.
    fn pairs(&self) -> impl Iterator<Item = [u32; 2]> + use<> {
        let [left, right] = self.sides.map(Side::fragments);
        (0..left * right).map(move |pair| [pair / right, pair % right])
    }

    fn fetches(&self, ir: &mut Builder, is_whole: bool) -> Vec<Fetch> {
        let words = self.sides.into_iter().flat_map(|side| (0..side.share()).map(move |number| (side, number)));
        let fetch = |(side, number): (Side, u32)| {
            let line = by_item(ir, |item| side.staged_by(item, number)[0]);
            let turn = by_item(ir, |item| side.staged_by(item, number)[1] * self.factors.per_word());
            let offset = offset_of(ir, side.index, line);
            let entered = self.frame.enter(ir, offset, is_whole);
            Fetch { side, number, entered, turn }
        };
        words.map(fetch).collect()
    }

    /// The words of the round that starts with this turn. If there is an `end`, the turns from there on give zeros.
    fn fetch(&self, ir: &mut Builder, fetches: &[Fetch], first: Value, end: Option<Value>) -> Vec<Value> {
        let word = |fetch: &Fetch| {
            let elements = Vec::from_iter(
                (0..self.factors.per_word())
                    .map(|place| (&fetch.entered, ir.binary_imm(BinaryOp::Add, fetch.turn, place.into()))),
            );
            self.factors.word(ir, self.frame.staging, fetch.side.index, &elements, (first, end))
        };
        fetches.iter().map(word).collect()
    }

    /// In the buffer that a round uses. `address` is a function of the work-item's number.
    fn pointer(&self, ir: &mut Builder, side: Side, round: Value, address: impl Fn(u32) -> u32) -> Value {
        let ((own, fixed), parity) = (parts(ir, address), ir.binary_imm(BinaryOp::And, round, 1));
        let first = ir.offset(self.buffers[side.index], own, 1);
        let in_round = ir.offset(first, parity, side.bytes());
        ir.offset_bytes(in_round, fixed)
    }

    fn put(&self, ir: &mut Builder, fetches: &[Fetch], words: Vec<Value>, round: Value) {
        for (&Fetch { side, number, .. }, value) in fetches.iter().zip(words) {
            let pointer = self.pointer(ir, side, round, |item| {
                let [line, word] = side.staged_by(item, number);
                side.address(line, word)
            });
            ir.store(pointer, value);
        }
        ir.push(Op::Barrier(Scope::Group), Type::Void);
    }

    fn multiply(&self, ir: &mut Builder, round: Value, sums: &[Value]) -> Vec<Value> {
        let (product, mut sums) = (self.product, sums.to_vec());
        let unit = product.unit;
        // NVIDIA's lanes read both steps with one load. Others would not have the registers.
        let at_once = if unit == MatrixUnit::Nvidia { STEPS } else { 1 };
        for first in (0..STEPS).step_by(at_once as usize) {
            let read = |step| self.sides.map(|side| self.read(ir, side, round, step));
            for [left, right] in Vec::from_iter((first..first + at_once).map(read)) {
                for ([row, column], sums) in self.pairs().zip(sums.chunks_mut(unit.sums() as usize)) {
                    let operands = [&left[row as usize][..], &right[column as usize], sums].concat();
                    sums.copy_from_slice(&ir.multiply_matrices(product, &operands));
                }
            }
        }
        sums
    }

    /// The registers of each of the sub-group's fragments.
    fn read(&self, ir: &mut Builder, side: Side, round: Value, step: u32) -> Vec<Vec<Value>> {
        let fragment = |fragment| {
            let register = |register| {
                let pointer =
                    self.pointer(ir, side, round, |item| side.register_address(item, fragment, step, register));
                ir.load(side.unit.register(side.index), pointer)
            };
            (0..side.unit.registers(side.index)).map(register).collect()
        };
        (0..side.fragments()).map(fragment).collect()
    }
}
