//! Lets a group run a block of iterations that read along x and write along y. The values to be stored pass through
//! local memory, so that neighbouring work-items both read and write neighbouring elements.

use zonda_ir::analysis::{Analyses, Stride, Uniformity};
use zonda_ir::{BinaryOp, Builder, Builtin, Copier, Kernel, Op, Predicate, Scope, Space, Type, Value, passes};
use zonda_kernel::{Form, Function, Schedule};

use super::grid;
use super::memory::has_private_arrays;
use super::straight::{Step, only_if};
use super::turn::leading_to;
use crate::pipeline::Launch;

const BLOCK: [u32; 2] = Schedule::TRANSPOSED_BLOCK;
/// The spare element puts the rows of a column in different banks.
const PITCH: u32 = BLOCK[0] + 1;
/// Memory is written in sectors of this many floats, and a part of one costs more than the whole. So each column of a block
/// is moved down to the start of a sector, and that many more rows are read.
const SECTOR: u32 = 8;
const GROUP: u32 = Schedule::STAGED_SIDE.pow(2);
/// Each instruction is written once for each of a work-item's iterations.
const MAX_SIZE: usize = 200;

/// A body with no branch, whose one effect is such a store.
pub struct Transposition {
    body: Function,
    store: Value,
    /// That of the store's element.
    index: Value,
    /// What leads to the store's pointer, and to its value.
    steps: [Vec<Step>; 2],
    /// Whether some load runs along x.
    pub reads_rows: bool,
}

fn local_bytes(ty: Type) -> u32 {
    PITCH * (BLOCK[1] + SECTOR) * ty.bytes()
}

impl Transposition {
    pub fn of(plain: &Function, launch: &Launch) -> Option<Transposition> {
        let (analyses, mut body) = (Analyses::new(&plain.kernel), plain.clone());
        let (kernel, insts) = (&plain.kernel, &plain.kernel[Kernel::ENTRY].insts);
        let is_simple =
            analyses.cfg.order().len() == 1 && !analyses.must_throw(Kernel::ENTRY) && insts.len() <= MAX_SIZE;
        let [store] = Vec::from_iter(analyses.accesses().iter().filter(|it| kernel[it.inst].op.has_effect()))[..]
        else {
            return None;
        };
        let Op::Store { pointer, value, volatile: false, .. } = kernel[store.inst].op else { return None };
        let Op::Offset { index, .. } = kernel[pointer].op else { return None };
        if !is_simple || !matches!(launch.target.form, Form::ForEach(2..)) || has_private_arrays(&analyses) {
            return None;
        }
        let source = |value: Value| if let Op::Index(axis @ 0..2) = kernel[value].op { 1 << axis } else { 0 };
        let uniformity = Uniformity::new(kernel, (&analyses.cfg, analyses.joins()), source, |_, _| 0);
        let guard = body.kernel.constant(Type::Bool, 1);
        let all = Vec::from_iter(insts.iter().map(|&inst| Step::Inst { inst, guard }));
        let steps = [pointer, value].map(|wanted| leading_to(kernel, &all, &[wanted], |_| false));
        let is_across = [0, 1].map(|axis| store.stride(kernel, &uniformity, axis)) == [Stride::Other, Stride::Unit];
        let reads_rows = analyses.accesses().iter().any(|it| it.stride(kernel, &uniformity, 0) == Stride::Unit);
        let fits = local_bytes(kernel.ty(value)) <= launch.target.capabilities.local_memory_bytes;
        (is_across && fits && steps[0].iter().all(|step| step.is_pure(kernel))).then_some(Transposition {
            body,
            store: store.inst,
            index,
            steps,
            reads_rows,
        })
    }

    pub fn entry_point(&self, form: Form) -> Function {
        let mut entry = self.body.clone();
        let (mut bounds, kernel) = (grid::bounds(&mut entry, form), &mut entry.kernel);
        let (operands, start) = (kernel[self.store].op.operands(), kernel.add_block());
        let ty = kernel.ty(operands[1]);
        let block = kernel.reserve("turned", Space::Local, local_bytes(ty), 8);
        let mut ir = Builder::new(kernel, start);
        let (corner, own) =
            (grid::corner_by_columns(&mut ir, &bounds, BLOCK), ir.builtin(Builtin::LocalId, 0, Type::I32));
        // A later dispatch may have the rest of the range.
        let groups = ir.builtin(Builtin::GroupCount, 1, Type::I32);
        let covered = ir.binary_imm(BinaryOp::Mul, groups, BLOCK[1].into());
        let covered = ir.binary(BinaryOp::Add, bounds[1][0], covered);
        bounds[1][1] = ir.binary(BinaryOp::UMin, bounds[1][1], covered);

        // The work-items lie along `axis` first. Gives where in the block one of this one's iterations is.
        let place = |ir: &mut Builder, axis: usize, number: u32| {
            let mut offsets = [own; 2];
            let higher = ir.binary_imm(BinaryOp::UDiv, own, BLOCK[axis].into());
            offsets[axis] = ir.binary_imm(BinaryOp::URem, own, BLOCK[axis].into());
            offsets[1 - axis] = ir.binary_imm(BinaryOp::Add, higher, (number * GROUP / BLOCK[axis]).into());
            offsets
        };
        let element = |ir: &mut Builder, [x, y]: [Value; 2]| {
            let row = ir.binary_imm(BinaryOp::Mul, y, PITCH.into());
            let element = ir.binary(BinaryOp::Add, row, x);
            ir.offset(block, element, ty.bytes())
        };
        let compute = |ir: &mut Builder, indices: &[Value], operand: usize| {
            let mut copier = Copier::default();
            copier
                .values
                .extend((0..).zip(indices).map(|(axis, &it)| (ir.kernel.leaf(Op::Index(axis), Type::I32), it)));
            self.steps[operand].iter().for_each(|step| _ = copier.inst(ir, step.value()));
            copier
        };
        let read = |number| {
            let offsets = place(&mut ir, 0, number);
            let indices = grid::moved(&mut ir, &corner, offsets);
            let nearest = grid::nearest(&mut ir, indices, &bounds);
            (element(&mut ir, offsets), compute(&mut ir, &nearest, 1).value(operands[1]))
        };
        let values = Vec::from_iter((0..BLOCK[0] * (BLOCK[1] + SECTOR) / GROUP).map(read));
        values.into_iter().for_each(|(element, value)| ir.store(element, value));
        ir.push(Op::Barrier(Scope::Group), Type::Void);

        let Op::Store { align, .. } = ir.kernel[self.store].op else { unreachable!("it was found as a store") };
        let write = |ir: &mut Builder, offsets: [Value; 2], is_wanted: Value| {
            let indices = grid::moved(ir, &corner, offsets);
            let (is_inside, pointer) =
                (grid::is_inside(ir, &indices, &bounds), compute(ir, &indices, 0).value(operands[0]));
            let (element, writes) = (element(ir, offsets), ir.binary(BinaryOp::And, is_inside, is_wanted));
            let value = ir.load(ty, element);
            only_if(ir, writes, Type::Void, |ir| {
                ir.push(Op::Store { pointer, value, align, volatile: false }, Type::Void)
            });
        };
        // How many of a column's elements in this block belong to the one above it.
        let left_over = |ir: &mut Builder, x: Value| {
            let zero = ir.int(Type::I32, 0);
            let top = grid::moved(ir, &corner, [x, zero]);
            let index = compute(ir, &top, 0).value(self.index);
            let index = ir.resize(index, Type::I32, false);
            let before = ir.binary(BinaryOp::Sub, zero, index);
            ir.binary_imm(BinaryOp::And, before, (SECTOR - 1).into())
        };
        for number in 0..BLOCK[0] * BLOCK[1] / GROUP {
            let ([x, y], always) = (place(&mut ir, 1, number), ir.bool(true));
            let skipped = left_over(&mut ir, x);
            let y = ir.binary(BinaryOp::Add, y, skipped);
            write(&mut ir, [x, y], always);
        }
        let is_top = ir.compare(Predicate::Eq, corner[1], bounds[1][0]);
        ir.if_then(is_top, &[], |ir| {
            for number in 0..BLOCK[0] * SECTOR / GROUP {
                let offsets @ [x, y] = place(ir, 0, number);
                let skipped = left_over(ir, x);
                let is_skipped = ir.compare(Predicate::ULt, y, skipped);
                write(ir, offsets, is_skipped);
            }
            Vec::new()
        });
        kernel[Kernel::ENTRY] = std::mem::take(&mut kernel[start]);
        (kernel.name, kernel.group_size) = ("transposed".into(), Some([GROUP, 1, 1]));
        passes::optimize(kernel);
        entry
    }
}
