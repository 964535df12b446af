//! Staging by one work-item, which suits a CPU. It has a column of iterations, and packs what they share into an array of
//! its own, some turns at a time. The arrays of a vector's lanes lie side by side, so that each turn is then one load from
//! a near cache, however the values lay at first.

use zonda_ir::{BinaryOp, Builder, Builtin, Kernel, Space, Type, Value, passes};
use zonda_kernel::{Form, Function, Schedule};

use super::{Entered, Staged, Staging};
use crate::lower::grid;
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

    /// `height` iterations run in step, and `depth` turns are packed at a time.
    pub fn packing_entry_point(&self, height: u32, depth: u32, form: Form) -> Function {
        let mut entry = self.body.clone();
        let (bounds, kernel) = (grid::bounds(&mut entry, form), &mut entry.kernel);
        let packs = self.packed().map(|staged| Array::new(kernel, "packed", staged.value, depth)).collect();
        let totals = self.turn.carried.iter().map(|pair| Array::new(kernel, "totals", pair[0], ROWS)).collect();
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
        Column { staging: self, height, depth, top, rows, packs, totals }.write(&mut ir);
        kernel[Kernel::ENTRY] = std::mem::take(&mut kernel[start]);
        kernel.name = "packed".into();
        passes::optimize(kernel);
        entry
    }
}

struct Array {
    start: Value,
    ty: Type,
}

impl Array {
    /// For values of the type of `like`.
    fn new(kernel: &mut Kernel, name: &str, like: Value, length: u32) -> Array {
        let ty = kernel.ty(like);
        Array { start: kernel.reserve(name, Space::Private, length * ty.bytes(), ty.bytes()), ty }
    }

    fn get(&self, ir: &mut Builder, index: Value) -> Value {
        let pointer = ir.offset(self.start, index, self.ty.bytes());
        ir.load(self.ty, pointer)
    }

    fn set(&self, ir: &mut Builder, index: Value, value: Value) {
        let pointer = ir.offset(self.start, index, self.ty.bytes());
        ir.store(pointer, value);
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
    fn write(&self, ir: &mut Builder) {
        let (staging, zero) = (self.staging, ir.int(Type::I32, 0));
        let first = self.enter(ir, zero);
        let count = staging.turn.counting.count(ir, &first.run.copier, &first.initial);
        let (tiles, rounds) = (parts(ir, self.rows, self.height), parts(ir, count, self.depth));
        let padded = ir.binary_imm(BinaryOp::Mul, tiles, self.height.into());
        each(ir, padded, |ir, row| {
            let initial = self.enter(ir, row).initial;
            self.save(ir, row, &staging.turn.state(&initial));
        });
        each(ir, rounds, |ir, round| {
            let done = ir.binary_imm(BinaryOp::Mul, round, self.depth.into());
            let left = ir.binary(BinaryOp::Sub, count, done);
            let turns = ir.binary_imm(BinaryOp::UMin, left, self.depth.into());
            each(ir, turns, |ir, turn| {
                let number = ir.binary(BinaryOp::Add, done, turn);
                let mut run = staging.at(ir, &first, number);
                for (staged, pack) in staging.packed().zip(&self.packs) {
                    staged.steps.iter().for_each(|&step| run.write(ir, step));
                    pack.set(ir, turn, run.value(staged.value));
                }
            });
            each(ir, tiles, |ir, tile| self.run_tile(ir, tile, [done, turns]));
        });
        each(ir, self.rows, |ir, row| {
            let (indices, totals, next) = (self.indices(ir, row), self.restore(ir, row), ir.kernel.add_block());
            staging.finish(ir, &indices, &totals, next);
            ir.block = next;
        });
    }

    /// Takes a tile through the packed turns, which come after those that are `done`.
    fn run_tile(&self, ir: &mut Builder, tile: Value, [done, turns]: [Value; 2]) {
        let (staging, first) = (self.staging, ir.binary_imm(BinaryOp::Mul, tile, self.height.into()));
        let rows = Vec::from_iter((0..self.height).map(|row| ir.binary_imm(BinaryOp::Add, first, row.into())));
        let all = Vec::from_iter(rows.iter().map(|&row| self.enter(ir, row)));
        let (zero, states) =
            (ir.int(ir.ty(turns), 0), Vec::from_iter(rows.iter().flat_map(|&it| self.restore(ir, it))));
        let states = repeat(ir, [zero, turns], &states, |ir, turn, states| {
            let packed = Vec::from_iter(self.packs.iter().map(|pack| pack.get(ir, turn)));
            let number = ir.binary(BinaryOp::Add, done, turn);
            staging.consume(ir, &all, number, states, |ir, run, _| {
                let others = staging.staged.iter().filter(|staged| staged.axis != 0);
                others.flat_map(|staged| &staged.steps).for_each(|&step| run.write(ir, step));
                staging.packed().zip(&packed).for_each(|(staged, &value)| run.set(staged.value, value));
            })
        });
        rows.iter().zip(states.chunks(self.totals.len())).for_each(|(&row, state)| self.save(ir, row, state));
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

/// How many parts of this size an unsigned count needs.
fn parts(ir: &mut Builder, count: Value, size: u32) -> Value {
    let (whole, rest) =
        (ir.binary_imm(BinaryOp::UDiv, count, size.into()), ir.binary_imm(BinaryOp::URem, count, size.into()));
    let partial = ir.binary_imm(BinaryOp::UMin, rest, 1);
    ir.binary(BinaryOp::Add, whole, partial)
}

fn each(ir: &mut Builder, count: Value, turn: impl FnOnce(&mut Builder, Value)) {
    let zero = ir.int(ir.ty(count), 0);
    repeat(ir, [zero, count], &[], |ir, number, _| {
        turn(ir, number);
        Vec::new()
    });
}
