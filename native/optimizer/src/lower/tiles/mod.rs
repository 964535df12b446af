//! Lets one work-item run a tile of neighbouring iterations in step. What they share is computed and loaded once, and
//! their neighbouring elements are read and written together.
//!
//! Iterations may run in any order, so this is as valid as running them in the lanes of a vector.

mod flow;
mod interior;
mod jam;
pub mod predicates;

use zonda_ir::analysis::Analyses;
use zonda_ir::{BinaryOp, Block, Builder, Builtin, Copier, Edge, Kernel, Op, Predicate, Terminator, Type, Value};
use zonda_kernel::{Form, Function};

use self::flow::Flow;
use self::interior::Guard;
use super::grid;
use super::memory::has_private_arrays;
use crate::pipeline::Launch;

/// A body that is ready to be run in tiles of any size.
pub struct Tiling {
    /// As it is in the interior of the range, where the guards hold.
    pub body: Function,
    pub flow: Flow,
    /// Whether its loops have been [straightened](predicates).
    pub is_predicated: bool,
    guards: Vec<Guard>,
    /// A copy of the body as it was, which nothing reaches yet.
    general: Vec<Block>,
}

impl Tiling {
    /// `None` if the iterations cannot run in step.
    pub fn of(plain: &Function, launch: &Launch) -> Option<Tiling> {
        let straightened = predicates::straighten(plain);
        let plain = straightened.as_ref().unwrap_or(plain);
        let (analyses, is_predicated) = (Analyses::new(&plain.kernel), straightened.is_some());
        if has_private_arrays(&analyses) {
            return None;
        }
        let mut body = plain.clone();
        let general = Copier::default().copy(&mut body.kernel, analyses.cfg.order());
        // Nearly every sub-group has a tile at an edge, whose loops would be far slower than the others'.
        let guards = if is_predicated { Vec::new() } else { interior::specialize(&mut body, launch) };
        Some(Tiling { flow: Flow::new(&mut body.kernel)?, body, is_predicated, guards, general })
    }

    /// A dispatch of it has only whole tiles, so each is in the range or outside it as one.
    pub fn entry_point(&self, size: [u32; 2], form: Form) -> Function {
        let mut entry = self.body.clone();
        let (bounds, kernel) = (grid::bounds(&mut entry, form), &mut entry.kernel);
        let (tile, start) =
            (Tile { size, starts: Vec::from_iter(bounds.iter().map(|bounds| bounds[0])) }, kernel.add_block());
        let mut ir = Builder::new(kernel, start);
        let corner = tile.indices(&mut ir, |ir, _, ty| ir.int(ty, 0));
        let inside = grid::is_inside(&mut ir, &corner, &bounds);
        ir.block = ir.split(inside);

        let offsets = (0..tile.count()).map(|number| [number % size[0], number / size[0]]);
        let iterations = offsets.map(|offset| tile.iteration(&mut ir, |ir, axis, ty| ir.int(ty, offset[axis].into())));
        let iterations = Vec::from_iter(iterations);
        let (holds, choice) = (all_hold(&mut ir, &self.guards, &iterations), ir.block);
        let together = jam::run(kernel, &self.flow, size, iterations);
        let one_by_one = one_by_one(kernel, &self.general, &tile);
        Builder::new(kernel, choice).branch(holds, together, one_by_one);
        kernel[Kernel::ENTRY] = std::mem::take(&mut kernel[start]);
        kernel.name = "tiles".into();
        entry
    }
}

struct Tile {
    size: [u32; 2],
    /// Of the dispatch, along each axis.
    starts: Vec<Value>,
}

impl Tile {
    fn count(&self) -> u32 {
        self.size[0] * self.size[1]
    }

    /// Of the iteration at some offset, along x and y, in this work-item's tile.
    fn indices(&self, ir: &mut Builder, mut offset: impl FnMut(&mut Builder, usize, Type) -> Value) -> Vec<Value> {
        let index = |(axis, &start): (usize, &Value)| {
            let mut number = ir.builtin(Builtin::GlobalId, axis as u8, ir.ty(start));
            if let Some(&size) = self.size.get(axis) {
                let (first, offset) =
                    (ir.binary_imm(BinaryOp::Mul, number, size.into()), offset(ir, axis, ir.ty(start)));
                number = ir.binary(BinaryOp::Add, first, offset);
            }
            ir.binary(BinaryOp::Add, start, number)
        };
        self.starts.iter().enumerate().map(index).collect()
    }

    /// What copies code for that iteration.
    fn iteration(&self, ir: &mut Builder, offset: impl FnMut(&mut Builder, usize, Type) -> Value) -> Copier {
        let mut copier = Copier::default();
        for (axis, index) in (0..).zip(self.indices(ir, offset)) {
            copier.values.insert(ir.kernel.leaf(Op::Index(axis), ir.ty(index)), index);
        }
        copier
    }
}

fn all_hold(ir: &mut Builder<'_>, guards: &[Guard], iterations: &[Copier]) -> Value {
    let mut all = ir.bool(true);
    for iteration in iterations {
        let mut copier = iteration.clone();
        for guard in guards {
            let holds = guard.build(ir, &mut copier);
            all = ir.binary(BinaryOp::And, all, holds);
        }
    }
    all
}

/// A loop that runs the general code for each iteration of the tile.
fn one_by_one(kernel: &mut Kernel, general: &[Block], tile: &Tile) -> Edge {
    let (header, body, latch, done) = (kernel.add_block(), kernel.add_block(), kernel.add_block(), kernel.add_block());
    let number = kernel.add_param(header, Type::I32);
    let mut ir = Builder::new(kernel, header);
    // It seldom runs, and in this form is not unrolled.
    let more = ir.compare_imm(Predicate::Ne, number, tile.count().into());
    ir.branch(more, body, done);
    ir.block = latch;
    let next = ir.binary_imm(BinaryOp::Add, number, 1);
    ir.jump(header, &[next]);
    ir.block = body;
    let mut copier = tile.iteration(&mut ir, |ir, axis, ty| {
        let offset = ir.binary_imm([BinaryOp::URem, BinaryOp::UDiv][axis], number, tile.size[0].into());
        ir.resize(offset, ty, false)
    });
    let copies = copier.copy(kernel, general);
    kernel[body].terminator = Terminator::Jump(copies[0].into());
    for block in copies {
        if kernel[block].terminator == Terminator::Return {
            kernel[block].terminator = Terminator::Jump(latch.into());
        }
    }
    Edge::new(header, &[kernel.constant(Type::I32, 0)])
}
