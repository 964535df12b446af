//! Lets one work-item run a tile of neighbouring iterations in step. What they share is computed and loaded once, and
//! their neighbouring elements are read and written together.
//!
//! Iterations may run in any order, so this is as valid as running them in the lanes of a vector.

mod choose;
mod flow;
mod interior;
mod jam;

use zonda_ir::analysis::Cfg;
use zonda_ir::{BinaryOp, Block, Builder, Builtin, Copier, Edge, Kernel, Predicate, Space, Terminator, Type, Value};

use self::flow::Flow;
use self::interior::Guard;
use super::Tuning;
use crate::dispatch::Tile;
use crate::translate::{Entry, fault_in};

/// Gives the entry point for whole tiles, if they are worth it.
pub fn tiled(plain: &Entry, tuning: &Tuning<'_>) -> Option<(Entry, Tile)> {
    let kernel = &plain.kernel;
    // Each iteration would need variables of its own.
    let is_private = |&leaf: &Value| kernel.ty(leaf) == Type::Ptr(Space::Private);
    if kernel.used_leaves(&Cfg::new(kernel)).iter().any(is_private) {
        return None;
    }
    // No pass runs until the end, so this copy of the general code keeps, though nothing reaches it yet.
    let mut entry = plain.clone();
    let general = Copier::default().copy(&mut entry.kernel, Cfg::new(kernel).order());
    let guards = interior::specialize(&mut entry, tuning);
    let flow = Flow::new(&mut entry)?;
    let (tile, by_columns) = choose::tile(&entry, &flow, tuning)?;

    let kernel = &mut entry.kernel;
    let start = kernel.add_block();
    let mut ir = Builder::new(kernel, start);
    let corner = corner(&mut ir, tuning.index_type(), tile);
    let iterations: Vec<_> = tile
        .offsets()
        .map(|offset| iteration(&mut ir, &corner, |ir, axis, ty| ir.int(ty, offset[axis] as i64)))
        .collect();
    let holds = all_hold(&mut ir, &guards, &iterations);
    let together = jam::run(kernel, &flow, tile, iterations, &by_columns);
    let one_by_one = one_by_one(kernel, &general, &corner, tile);
    Builder::new(kernel, start).branch(holds, together, one_by_one);
    kernel[Kernel::ENTRY] = std::mem::take(&mut kernel[start]);
    kernel.name = "tiles".into();
    Some((entry, tile))
}

/// For x and y: the work-item's number, and that of the tile's first iteration.
type Corner = [(Value, Value); 2];

fn corner(ir: &mut Builder<'_>, ty: Type, tile: Tile) -> Corner {
    [0, 1].map(|axis| {
        let id = ir.builtin(Builtin::GlobalId, axis, ty);
        (id, ir.binary_imm(BinaryOp::Mul, id, tile.size[usize::from(axis)] as i64))
    })
}

/// What copies code for the iteration at some offset in the tile.
fn iteration(
    ir: &mut Builder<'_>,
    corner: &Corner,
    mut offset: impl FnMut(&mut Builder<'_>, usize, Type) -> Value,
) -> Copier {
    let mut copier = Copier::default();
    for (axis, &(id, first)) in corner.iter().enumerate() {
        let offset = offset(ir, axis, ir.ty(id));
        let number = ir.binary(BinaryOp::Add, first, offset);
        copier.values.insert(id, number);
        // The folder reads the low half of a long id directly.
        let low = ir.resize(number, Type::I32, false);
        copier.values.insert(ir.builtin(Builtin::GlobalId, axis as u8, Type::I32), low);
    }
    copier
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
fn one_by_one(kernel: &mut Kernel, general: &[Block], corner: &Corner, tile: Tile) -> Edge {
    let (header, body, latch, done) = (kernel.add_block(), kernel.add_block(), kernel.add_block(), kernel.add_block());
    let number = kernel.add_param(header, Type::I32);
    let mut ir = Builder::new(kernel, header);
    // It seldom runs, and in this form is not unrolled.
    let more = ir.compare_imm(Predicate::Ne, number, tile.count() as i64);
    ir.branch(more, body, done);
    ir.block = latch;
    let next = ir.binary_imm(BinaryOp::Add, number, 1);
    ir.jump(header, &[next]);
    ir.block = body;
    let mut copier = iteration(&mut ir, corner, |ir, axis, ty| {
        let offset = ir.binary_imm([BinaryOp::URem, BinaryOp::UDiv][axis], number, tile.size[0] as i64);
        ir.resize(offset, ty, false)
    });
    let copies = copier.copy(kernel, general);
    kernel[body].terminator = Terminator::Jump(copies[0].into());
    for block in copies {
        if kernel[block].terminator == Terminator::Return && fault_in(kernel, block).is_none() {
            kernel[block].terminator = Terminator::Jump(latch.into());
        }
    }
    Edge::new(header, &[kernel.constant(Type::I32, 0)])
}
