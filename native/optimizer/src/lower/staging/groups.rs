//! Staging by a group. Any work-item puts a value in local memory, and each then runs a tile of iterations from there. The
//! next turns are loaded meanwhile, into a second buffer.

use zonda_ir::{BinaryOp, Builder, Builtin, Kernel, Op, Predicate, Scope, Space, Type, Value, passes};
use zonda_kernel::{Form, Function, Schedule};

use super::frame::Frame;
use super::{Entered, Staged, Staging};
use crate::lower::grid;
use crate::lower::turn::repeat;

const SIDE: u32 = Schedule::STAGED_SIDE;
/// A work-item's iterations lie in runs of this many, which are one wide load from local memory.
const RUN: u32 = 4;

impl Staging {
    pub fn local_bytes(&self, tile: [u32; 2], depth: u32) -> u32 {
        self.staged.iter().map(|it| 2 * depth * pitch(tile[it.axis]) * self.body.kernel.ty(it.value).bytes()).sum()
    }

    /// `depth` turns are staged at a time.
    pub fn entry_point(&self, tile: [u32; 2], depth: u32, form: Form) -> Function {
        let mut entry = self.body.clone();
        let (bounds, kernel) = (grid::bounds(&mut entry, form), &mut entry.kernel);
        let variable = |staged: &Staged| {
            let size = 2 * depth * pitch(tile[staged.axis]) * kernel.ty(staged.value).bytes();
            kernel.reserve("staged", Space::Local, size, 16)
        };
        let buffers = self.staged.iter().map(variable).collect();
        let start = kernel.add_block();
        let mut ir = Builder::new(kernel, start);
        let corner = grid::corner(&mut ir, &bounds, tile.map(|size| SIDE * size));
        let places = places(&mut ir);
        Group { staging: self, frame: Frame { staging: self, bounds, corner }, tile, depth, places, buffers }
            .write(&mut ir);
        kernel[Kernel::ENTRY] = std::mem::take(&mut kernel[start]);
        (kernel.name, kernel.group_size) = ("staged".into(), Some([SIDE * SIDE, 1, 1]));
        passes::optimize(kernel);
        entry
    }
}

/// How many elements one turn has in a buffer. The spare ones put the next turn's in other banks.
fn pitch(tile: u32) -> u32 {
    SIDE * tile + RUN
}

/// Of a work-item in its group, along x and y. 32 neighbours cover 8 by 4, so that few of their loads differ.
fn places(ir: &mut Builder) -> [Value; 2] {
    let own = ir.builtin(Builtin::LocalId, 0, Type::I32);
    [[(0, 7), (2, 8)], [(3, 3), (4, 12)]].map(|parts| {
        let [low, high] = parts.map(|(shift, mask)| {
            let lowered = ir.binary_imm(BinaryOp::LShr, own, shift);
            ir.binary_imm(BinaryOp::And, lowered, mask)
        });
        ir.binary(BinaryOp::Or, low, high)
    })
}

/// One value that a work-item stages in each round.
struct Fetch<'s> {
    staged: &'s Staged,
    entered: Entered,
    /// Counted from the round's first.
    turn: Value,
    /// In the first buffer.
    place: Value,
}

struct Group<'s> {
    staging: &'s Staging,
    tile: [u32; 2],
    depth: u32,
    frame: Frame<'s>,
    places: [Value; 2],
    buffers: Vec<Value>,
}

impl Group<'_> {
    fn write(&self, ir: &mut Builder) {
        let spots = Vec::from_iter((0..self.tile[0] * self.tile[1]).map(|it| [it % self.tile[0], it / self.tile[0]]));
        let offsets = Vec::from_iter(spots.iter().map(|spot| [0, 1].map(|axis| self.offset(ir, axis, spot[axis]))));
        let (all, count, states) = self.frame.start(ir, &offsets);
        let (zero, rounds) = (ir.int(ir.ty(count), 0), ir.binary_imm(BinaryOp::UDiv, count, self.depth.into()));

        let (fetches, has_rounds) = (self.fetches(ir), ir.compare_imm(Predicate::Ne, rounds, 0));
        let states = ir.if_then(has_rounds, &states, |ir| {
            let (fetched, last) = (self.fetch(ir, &fetches, zero), ir.binary_imm(BinaryOp::Sub, rounds, 1));
            self.put(ir, &fetches, &fetched, zero);
            let first_turn = if self.reads_ahead() { self.read(ir, zero, 0) } else { Vec::new() };
            let mut ended = repeat(ir, [zero, rounds], &[&states[..], &first_turn].concat(), |ir, round, carried| {
                let next = ir.binary_imm(BinaryOp::Add, round, 1);
                let existing = ir.binary(BinaryOp::UMin, next, last);
                let (fetched, first) =
                    (self.fetch(ir, &fetches, existing), ir.binary_imm(BinaryOp::Mul, round, self.depth.into()));
                let (mut states, mut ahead) = (carried[..states.len()].to_vec(), carried[states.len()..].to_vec());
                for step in 0..self.depth {
                    let staged = match self.reads_ahead() {
                        false => self.read(ir, round, step),
                        true if step + 1 < self.depth => std::mem::replace(&mut ahead, self.read(ir, round, step + 1)),
                        true => {
                            self.put(ir, &fetches, &fetched, next);
                            std::mem::replace(&mut ahead, self.read(ir, next, 0))
                        }
                    };
                    let number = ir.binary_imm(BinaryOp::Add, first, step.into());
                    states = self.staging.consume(ir, &all, number, &states, |_, run, place| {
                        let mut rest = &staged[..];
                        for it in &self.staging.staged {
                            run.set(it.value, rest[spots[place][it.axis] as usize]);
                            rest = &rest[self.tile[it.axis] as usize..];
                        }
                    });
                }
                if !self.reads_ahead() {
                    self.put(ir, &fetches, &fetched, next);
                }
                [states, ahead].concat()
            });
            ended.truncate(states.len());
            ended
        });
        let done = ir.binary_imm(BinaryOp::Mul, rounds, self.depth.into());
        let states = repeat(ir, [done, count], &states, |ir, number, states| {
            self.staging.consume(ir, &all, number, states, |ir, run, _| {
                self.staging.staged.iter().flat_map(|staged| &staged.steps).for_each(|&step| run.write(ir, step));
            })
        });
        self.frame.finish(ir, &offsets, &states);
    }

    /// Whether each turn's values are read during the turn before, also across the barrier. So large a tile leaves no room
    /// for another group, which would fill the wait.
    fn reads_ahead(&self) -> bool {
        self.tile[0] * self.tile[1] > 64
    }

    /// Of one of the work-item's iterations, from the corner.
    fn offset(&self, ir: &mut Builder, axis: usize, number: u32) -> Value {
        let run = RUN.min(self.tile[axis]);
        let first = ir.binary_imm(BinaryOp::Mul, self.places[axis], run.into());
        ir.binary_imm(BinaryOp::Add, first, (number / run * run * SIDE + number % run).into())
    }

    /// Neighbouring work-items take neighbours in memory.
    fn fetches(&self, ir: &mut Builder) -> Vec<Fetch<'_>> {
        let (mut fetches, own, zero) = (Vec::new(), ir.builtin(Builtin::LocalId, 0, Type::I32), ir.int(Type::I32, 0));
        for (staged, &buffer) in self.staging.staged.iter().zip(&self.buffers) {
            let (width, bytes) = (SIDE * self.tile[staged.axis], ir.ty(staged.value).bytes());
            let each = (width * self.depth).div_ceil(SIDE * SIDE);
            let run = if staged.along_turns { each.min(RUN).min(self.depth) } else { 1 };
            // The work-items are dealt out over the faster direction first, and those that are too many repeat others.
            let [fast, slow] = if staged.along_turns { [self.depth / run, width] } else { [width, self.depth] };
            let (low, high) =
                (ir.binary_imm(BinaryOp::URem, own, fast.into()), ir.binary_imm(BinaryOp::UDiv, own, fast.into()));
            let (low, high) =
                (ir.binary_imm(BinaryOp::Mul, low, run.into()), ir.binary_imm(BinaryOp::URem, high, slow.into()));
            for number in 0..each {
                let low = ir.binary_imm(BinaryOp::Add, low, (number % run).into());
                let high = ir.binary_imm(BinaryOp::Add, high, (number / run * (SIDE * SIDE / fast)).into());
                let [turn, offset] = if staged.along_turns { [low, high] } else { [high, low] };
                let entered =
                    self.frame.enter(ir, if staged.axis == 0 { [offset, zero] } else { [zero, offset] }, false);
                let row = ir.binary_imm(BinaryOp::Mul, turn, pitch(self.tile[staged.axis]).into());
                let index = ir.binary(BinaryOp::Add, row, offset);
                fetches.push(Fetch { staged, entered, turn, place: ir.offset(buffer, index, bytes) });
            }
        }
        fetches
    }

    fn fetch(&self, ir: &mut Builder, fetches: &[Fetch], round: Value) -> Vec<Value> {
        let first = ir.binary_imm(BinaryOp::Mul, round, self.depth.into());
        let fetch = |fetch: &Fetch| {
            let turn = ir.resize(fetch.turn, ir.ty(first), false);
            let number = ir.binary(BinaryOp::Add, first, turn);
            let mut run = self.staging.at(ir, &fetch.entered, number);
            fetch.staged.steps.iter().for_each(|&step| run.write(ir, step));
            run.value(fetch.staged.value)
        };
        fetches.iter().map(fetch).collect()
    }

    /// A place in the first buffer, moved to the one that a round uses.
    fn in_round(&self, ir: &mut Builder, place: Value, staged: &Staged, round: Value) -> Value {
        let (parity, bytes) = (ir.binary_imm(BinaryOp::And, round, 1), ir.ty(staged.value).bytes());
        ir.offset(place, parity, self.depth * pitch(self.tile[staged.axis]) * bytes)
    }

    fn put(&self, ir: &mut Builder, fetches: &[Fetch], values: &[Value], round: Value) {
        for (fetch, &value) in fetches.iter().zip(values) {
            let place = self.in_round(ir, fetch.place, fetch.staged, round);
            ir.store(place, value);
        }
        ir.push(Op::Barrier(Scope::Group), Type::Void);
    }

    /// For each staged value in turn, what one turn of a round has for the tile's columns or rows.
    fn read(&self, ir: &mut Builder, round: Value, step: u32) -> Vec<Value> {
        let read = |(staged, &buffer): (&Staged, &Value)| {
            let (ty, size, first) = (ir.ty(staged.value), self.tile[staged.axis], self.offset(ir, staged.axis, 0));
            let own = ir.offset(buffer, first, ty.bytes());
            let (own, run) = (self.in_round(ir, own, staged, round), RUN.min(size));
            let load = |number: u32| {
                let elements = step * pitch(size) + number / run * run * SIDE + number % run;
                let pointer = ir.offset_bytes(own, (elements * ty.bytes()).into());
                ir.load(ty, pointer)
            };
            Vec::from_iter((0..size).map(load))
        };
        self.staging.staged.iter().zip(&self.buffers).flat_map(read).collect()
    }
}
