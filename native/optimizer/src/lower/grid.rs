//! Gives each work-item of a dispatch its indices, from its place in the grid.

use rustc_hash::FxHashMap;
use zonda_ir::{BinaryOp, Builder, Builtin, Kernel, Op, Predicate, Type, Value};
use zonda_kernel::{Form, Function, Parameter};

const AXES: [&str; 3] = ["x", "y", "z"];

/// The first index of the dispatch along an axis.
pub fn start(entry: &mut Function, axis: u8, ty: Type) -> Value {
    entry.parameter(Parameter::Start(axis), ty, || format!("start_{}", AXES[usize::from(axis)]))
}

/// One more than the last.
pub fn end(entry: &mut Function, axis: u8, ty: Type) -> Value {
    entry.parameter(Parameter::End(axis), ty, || format!("end_{}", AXES[usize::from(axis)]))
}

/// The start and the end of the dispatch along each axis, from x on.
pub fn bounds(entry: &mut Function, form: Form) -> Vec<[Value; 2]> {
    (0..form.axes()).map(|axis| [start, end].map(|bound| bound(entry, axis, form.index_type()))).collect()
}

/// Whether these indices are in the range. The grid is padded to whole groups, so some are not.
pub fn is_inside(ir: &mut Builder, indices: &[Value], bounds: &[[Value; 2]]) -> Value {
    indices.iter().zip(bounds).rev().fold(ir.bool(true), |inside, (&index, &[_, end])| {
        // Unsigned, since the padding may carry an index past the largest int.
        let within = ir.compare(Predicate::ULt, index, end);
        ir.binary(BinaryOp::And, inside, within)
    })
}

/// The first indices of the block of iterations that this group has, where each has so many along x and y.
pub fn corner(ir: &mut Builder, bounds: &[[Value; 2]], block: [u32; 2]) -> Vec<Value> {
    let groups = [0, 1, 2].map(|axis| ir.builtin(Builtin::GroupId, axis, Type::I32));
    corner_of(ir, bounds, block, groups)
}

/// The same, but the groups go down a band of rows before they move along it. Those that run at one time then share more.
pub fn corner_in_bands(ir: &mut Builder, bounds: &[[Value; 2]], block: [u32; 2]) -> Vec<Value> {
    const BAND: i64 = 16;
    let [x, y, z] = [0, 1, 2].map(|axis| ir.builtin(Builtin::GroupId, axis, Type::I32));
    let [columns, rows] = [0, 1].map(|axis| ir.builtin(Builtin::GroupCount, axis, Type::I32));
    let (top, row) = (ir.binary_imm(BinaryOp::And, y, -BAND), ir.binary_imm(BinaryOp::And, y, BAND - 1));
    let (left, earlier) = (ir.binary(BinaryOp::Sub, rows, top), ir.binary(BinaryOp::Mul, row, columns));
    let (height, place) = (ir.binary_imm(BinaryOp::UMin, left, BAND), ir.binary(BinaryOp::Add, earlier, x));
    let [x, down] = [BinaryOp::UDiv, BinaryOp::URem].map(|op| ir.binary(op, place, height));
    let y = ir.binary(BinaryOp::Add, top, down);
    corner_of(ir, bounds, block, [x, y, z])
}

/// The same, but they go down the whole of each column.
pub fn corner_by_columns(ir: &mut Builder, bounds: &[[Value; 2]], block: [u32; 2]) -> Vec<Value> {
    let [x, y, z] = [0, 1, 2].map(|axis| ir.builtin(Builtin::GroupId, axis, Type::I32));
    let [columns, rows] = [0, 1].map(|axis| ir.builtin(Builtin::GroupCount, axis, Type::I32));
    let earlier = ir.binary(BinaryOp::Mul, y, columns);
    let place = ir.binary(BinaryOp::Add, earlier, x);
    let [x, y] = [BinaryOp::UDiv, BinaryOp::URem].map(|op| ir.binary(op, place, rows));
    corner_of(ir, bounds, block, [x, y, z])
}

fn corner_of(ir: &mut Builder, bounds: &[[Value; 2]], [x, y]: [u32; 2], groups: [Value; 3]) -> Vec<Value> {
    let first = |(bounds, (group, size)): (&[Value; 2], (Value, u32))| {
        let skipped = ir.binary_imm(BinaryOp::Mul, group, size.into());
        ir.binary(BinaryOp::Add, bounds[0], skipped)
    };
    bounds.iter().zip(groups.into_iter().zip([x, y, 1])).map(first).collect()
}

/// How many parts of this size an unsigned count needs.
pub fn parts(ir: &mut Builder, count: Value, size: u32) -> Value {
    let (whole, rest) =
        (ir.binary_imm(BinaryOp::UDiv, count, size.into()), ir.binary_imm(BinaryOp::URem, count, size.into()));
    let partial = ir.binary_imm(BinaryOp::UMin, rest, 1);
    ir.binary(BinaryOp::Add, whole, partial)
}

/// The indices that lie so far from a corner along x and y.
pub fn moved(ir: &mut Builder, corner: &[Value], offset: [Value; 2]) -> Vec<Value> {
    let mut indices = corner.to_vec();
    (0..2).for_each(|axis| indices[axis] = ir.binary(BinaryOp::Add, indices[axis], offset[axis]));
    indices
}

/// Past the end of the range along x or y, the last iteration stands in, whose loads are as safe as any.
pub fn nearest(ir: &mut Builder, mut indices: Vec<Value>, bounds: &[[Value; 2]]) -> Vec<Value> {
    for (index, bounds) in indices.iter_mut().zip(bounds).take(2) {
        let last = ir.binary_imm(BinaryOp::Sub, bounds[1], 1);
        *index = ir.binary(BinaryOp::UMin, *index, last);
    }
    indices
}

/// One work-item runs one iteration.
pub fn for_each(mut entry: Function, form: Form) -> Function {
    let (bounds, body) = (bounds(&mut entry, form), entry.kernel.vacate_entry());
    let mut ir = Builder::new(&mut entry.kernel, Kernel::ENTRY);
    let indices = count_from(&mut ir, bounds.iter().map(|bounds| bounds[0]), Builtin::GlobalId);
    let (inside, outside) = (is_inside(&mut ir, &indices, &bounds), ir.kernel.add_block());
    ir.branch(inside, body, outside);
    entry.kernel.name = "for_each".into();
    entry
}

/// One group of the grid is one group of the kernel's.
pub fn for_each_group(mut entry: Function) -> Function {
    let (starts, body) = ([0, 1, 2].map(|axis| start(&mut entry, axis, Type::I32)), entry.kernel.vacate_entry());
    let mut ir = Builder::new(&mut entry.kernel, Kernel::ENTRY);
    count_from(&mut ir, starts.into_iter(), Builtin::GroupId);
    ir.jump(body, &[]);
    entry.kernel.name = "groups".into();
    zonda_ir::passes::simplify(&mut entry.kernel);
    entry
}

/// Makes each index the sum of its start and of a built-in, and gives those sums.
fn count_from(ir: &mut Builder, starts: impl Iterator<Item = Value>, builtin: Builtin) -> Vec<Value> {
    let (mut indices, mut replaced) = (Vec::new(), FxHashMap::default());
    for (axis, start) in (0..).zip(starts) {
        let offset = ir.builtin(builtin, axis, ir.ty(start));
        let index = ir.binary(BinaryOp::Add, start, offset);
        replaced.insert(ir.kernel.leaf(Op::Index(axis), ir.ty(start)), index);
        indices.push(index);
    }
    ir.kernel.map_operands(|value| replaced.get(&value).copied().unwrap_or(value));
    indices
}
