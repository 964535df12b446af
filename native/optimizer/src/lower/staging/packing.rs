//! Staging by one work-item, which suits a CPU. It has a column of iterations, and packs what they share into an array of
//! its own, some turns at a time. The arrays of a vector's lanes lie side by side, so that each turn is then one load from
//! a near cache, however the values lay at first.

use zonda_ir::{BinaryOp, Builder, Builtin, Conversion, Kernel, Type, Value, passes};
use zonda_kernel::{Form, Function, Schedule};

use super::dots::Dots;
use super::{Entered, Staged, Staging};
use crate::lower::array::Array;
use crate::lower::grid::{self, parts};
use crate::lower::turn::repeat;

const ROWS: u32 = Schedule::PACKED_ROWS;

impl Staging {
    fn packed(&self) -> impl Iterator<Item = &Staged> {
        self.staged.iter().filter(|staged| staged.axis == 0)
    }

    /// Whether packing turns rows into columns.
    pub fn packs_across(&self) -> bool {
        self.packed().any(|staged| staged.along_turns)
    }

    /// The size of a work-item's arrays; or `None`, if the loop has nothing to pack, or carries what no array can hold.
    pub fn packed_bytes(&self, depth: u32) -> Option<u32> {
        let (kernel, mut carried) = (&self.body.kernel, self.turn.carried.iter().map(|pair| pair[0]));
        let packed: u32 = self.packed().map(|staged| kernel.ty(staged.value).bytes()).sum();
        let fits = packed > 0 && carried.all(|value| super::is_wide_number(kernel.ty(value)));
        fits.then(|| depth * packed + ROWS * 4 * self.registers())
    }

    /// `height` iterations run in step, and `depth` turns are packed at a time; or as many words, for dot products.
    pub fn packing_entry_point(&self, height: u32, depth: u32, dots: Option<&Dots>, form: Form) -> Function {
        let mut entry = self.body.clone();
        let (bounds, kernel) = (grid::bounds(&mut entry, form), &mut entry.kernel);
        let types = self.packed().map(|it| if dots.is_some() { Type::I32 } else { self.body.kernel.ty(it.value) });
        let packs = types.map(|ty| Array::new(kernel, "packed", ty, depth)).collect();
        let types = self.turn.carried.iter().map(|pair| self.body.kernel.ty(pair[0]));
        let totals = types.map(|ty| Array::new(kernel, "totals", ty, ROWS)).collect();
        let start = kernel.add_block();
        let mut ir = Builder::new(kernel, start);
        let first = |(bounds, axis): (&[Value; 2], u8)| {
            let id = ir.builtin(Builtin::GlobalId, axis, Type::I32);
            let skipped = ir.binary_imm(BinaryOp::Mul, id, if axis == 1 { ROWS.into() } else { 1 });
            ir.binary(BinaryOp::Add, bounds[0], skipped)
        };
        let top = Vec::from_iter(bounds.iter().zip(0..).map(first));
        let is_inside = grid::is_inside(&mut ir, &top, &bounds);
        ir.block = ir.split(is_inside);
        let left = ir.binary(BinaryOp::Sub, bounds[1][1], top[1]);
        let rows = ir.binary_imm(BinaryOp::UMin, left, ROWS.into());
        Column { staging: self, height, depth, top, rows, packs, totals }.write(&mut ir, dots);
        kernel[Kernel::ENTRY] = std::mem::take(&mut kernel[start]);
        kernel.name = "packed".into();
        passes::optimize(kernel);
        entry
    }
}

struct Column<'s> {
    staging: &'s Staging,
    height: u32,
    depth: u32,
    /// The indices of its first iteration.
    top: Vec<Value>,
    /// How many iterations it has.
    rows: Value,
    /// For each packed value, by the turn.
    packs: Vec<Array>,
    /// For each carried value, by the row.
    totals: Vec<Array>,
}

impl Column<'_> {
    fn write(&self, ir: &mut Builder, dots: Option<&Dots>) {
        let (staging, zero) = (self.staging, ir.int(Type::I32, 0));
        let first = self.enter(ir, zero);
        let count = staging.turn.counting.count(ir, &first.run.copier, &first.initial);
        let tiles = parts(ir, self.rows, self.height);
        let padded = ir.binary_imm(BinaryOp::Mul, tiles, self.height.into());
        each(ir, padded, |ir, row| {
            let initial = self.enter(ir, row).initial;
            self.save(ir, row, &staging.turn.state(&initial));
        });
        let none = ir.int(ir.ty(count), 0);
        let start = dots.map_or(none, |dots| {
            let words = ir.binary_imm(BinaryOp::UDiv, count, dots.per_word().into());
            self.in_rounds(ir, [none, words], |ir, round| self.run_words(ir, dots, &first, tiles, round));
            ir.binary_imm(BinaryOp::Mul, words, dots.per_word().into())
        });
        self.in_rounds(ir, [start, count], |ir, [done, turns]| {
            each(ir, turns, |ir, turn| {
                let number = ir.binary(BinaryOp::Add, done, turn);
                let mut run = staging.at(ir, &first, number);
                for (staged, pack) in staging.packed().zip(&self.packs) {
                    staged.steps.iter().for_each(|&step| run.write(ir, step));
                    let value = ir.convert(Conversion::Bitcast, run.value(staged.value), pack.ty);
                    pack.set(ir, turn, value);
                }
            });
            each(ir, tiles, |ir, tile| {
                self.update_tile(ir, tile, |ir, all, states| self.run_turns(ir, all, states, [done, turns]));
            });
        });
        each(ir, self.rows, |ir, row| {
            let (indices, totals, next) = (self.indices(ir, row), self.restore(ir, row), ir.kernel.add_block());
            staging.finish(ir, &indices, &totals, next);
            ir.block = next;
        });
    }

    /// Gives `round` the first of some numbers and how many they are, until it has had those from `start` up to `end`.
    fn in_rounds(&self, ir: &mut Builder, [start, end]: [Value; 2], round: impl FnOnce(&mut Builder, [Value; 2])) {
        let count = ir.binary(BinaryOp::Sub, end, start);
        let rounds = parts(ir, count, self.depth);
        each(ir, rounds, |ir, number| {
            let passed = ir.binary_imm(BinaryOp::Mul, number, self.depth.into());
            let (done, left) = (ir.binary(BinaryOp::Add, start, passed), ir.binary(BinaryOp::Sub, count, passed));
            let taken = ir.binary_imm(BinaryOp::UMin, left, self.depth.into());
            round(ir, [done, taken]);
        });
    }

    /// Packs the words that come after those that are `done`, and takes each tile through them.
    fn run_words(&self, ir: &mut Builder, dots: &Dots, first: &Entered, tiles: Value, [done, words]: [Value; 2]) {
        let (zero, nothing) = (ir.int(ir.ty(words), 0), ir.int(Type::I32, 0));
        let excess = repeat(ir, [zero, words], &[nothing], |ir, word, excess| {
            let number = ir.binary(BinaryOp::Add, done, word);
            let column = dots.word(ir, 1, first, number);
            self.packs[0].set(ir, word, column);
            vec![dots.add_excess(ir, excess[0], column)]
        });
        each(ir, tiles, |ir, tile| {
            self.update_tile(ir, tile, |ir, all, sums| {
                let sums = Vec::from_iter(sums.iter().map(|&sum| dots.less_excess(ir, sum, excess[0])));
                repeat(ir, [zero, words], &sums, |ir, word, sums| {
                    let (column, number) = (self.packs[0].get(ir, word), ir.binary(BinaryOp::Add, done, word));
                    let add = |(entered, &sum)| {
                        let row = dots.word(ir, 0, entered, number);
                        dots.add(ir, sum, row, column)
                    };
                    all.iter().zip(sums).map(add).collect()
                })
            });
        });
    }

    /// Gives `update` the iterations of a tile and what they carry, and keeps what that becomes.
    fn update_tile(
        &self,
        ir: &mut Builder,
        tile: Value,
        update: impl FnOnce(&mut Builder, &[Entered], &[Value]) -> Vec<Value>,
    ) {
        let first = ir.binary_imm(BinaryOp::Mul, tile, self.height.into());
        let rows = Vec::from_iter((0..self.height).map(|row| ir.binary_imm(BinaryOp::Add, first, row.into())));
        let all = Vec::from_iter(rows.iter().map(|&row| self.enter(ir, row)));
        let states = Vec::from_iter(rows.iter().flat_map(|&row| self.restore(ir, row)));
        let states = update(ir, &all, &states);
        rows.iter().zip(states.chunks(self.totals.len())).for_each(|(&row, state)| self.save(ir, row, state));
    }

    /// Takes some iterations through the packed turns, which come after those that are `done`.
    fn run_turns(&self, ir: &mut Builder, all: &[Entered], states: &[Value], [done, turns]: [Value; 2]) -> Vec<Value> {
        let (staging, zero) = (self.staging, ir.int(ir.ty(turns), 0));
        repeat(ir, [zero, turns], states, |ir, turn, states| {
            let packed = Vec::from_iter(staging.packed().zip(&self.packs).map(|(staged, pack)| {
                let held = pack.get(ir, turn);
                ir.convert(Conversion::Bitcast, held, ir.ty(staged.value))
            }));
            let number = ir.binary(BinaryOp::Add, done, turn);
            staging.consume(ir, all, number, states, |ir, run, _| {
                let others = staging.staged.iter().filter(|staged| staged.axis != 0);
                others.flat_map(|staged| &staged.steps).for_each(|&step| run.write(ir, step));
                staging.packed().zip(&packed).for_each(|(staged, &value)| run.set(staged.value, value));
            })
        })
    }

    /// Past the column's end, its last iteration stands in.
    fn indices(&self, ir: &mut Builder, row: Value) -> Vec<Value> {
        let (mut indices, last) = (self.top.clone(), ir.binary_imm(BinaryOp::Sub, self.rows, 1));
        let nearest = ir.binary(BinaryOp::UMin, row, last);
        indices[1] = ir.binary(BinaryOp::Add, indices[1], nearest);
        indices
    }

    fn enter(&self, ir: &mut Builder, row: Value) -> Entered {
        let indices = self.indices(ir, row);
        self.staging.enter(ir, &indices, false)
    }

    fn save(&self, ir: &mut Builder, row: Value, state: &[Value]) {
        self.totals.iter().zip(state).for_each(|(totals, &value)| totals.set(ir, row, value));
    }

    fn restore(&self, ir: &mut Builder, row: Value) -> Vec<Value> {
        self.totals.iter().map(|totals| totals.get(ir, row)).collect()
    }
}

fn each(ir: &mut Builder, count: Value, turn: impl FnOnce(&mut Builder, Value)) {
    let zero = ir.int(ir.ty(count), 0);
    repeat(ir, [zero, count], &[], |ir, number, _| {
        turn(ir, number);
        Vec::new()
    });
}
