//! Finds out what a driver does without promising it, by running one small kernel before the first of the user's.
//!
//! Most drivers fuse multiply-adds, and many keep subnormal numbers. Making up for either in software is slow.

mod products;

use std::sync::atomic::AtomicBool;

use zonda_engine::{Kernel as _, Launch, Result, Stream};
use zonda_ir::eval::float_bits;
use zonda_ir::{BinaryOp, Builder, Conversion, Kernel, MatrixUnit, Op, Predicate, Type, UnaryOp, Value};
use zonda_math::{Floats, Hardware};

pub use self::products::with_matrices;
use crate::abilities::poses_as;
use crate::gpu::Gpu;
use crate::memory::Block;
use crate::program::VulkanKernel;
use crate::shader::Target;
use crate::stream::VulkanStream;

/// More turns than Mesa's software driver allows.
const MANY_TURNS: u64 = 70_000;

/// A kernel that works on a table of longs, and what it should leave there.
struct Probe {
    kernel: Kernel,
    table: Vec<u64>,
}

/// A place in the table, and the bits that belong there.
type Answer = (usize, u64);

impl Probe {
    fn new() -> Probe {
        let mut kernel = Kernel::new("probe");
        kernel.add_argument("table", Type::GLOBAL_PTR);
        Probe { kernel, table: Vec::new() }
    }

    fn cell(&mut self, bits: u64) -> Value {
        let table = self.kernel.leaf(Op::Argument { index: 0, offset: 0 }, Type::GLOBAL_PTR);
        self.table.push(bits);
        let offset = 8 * (self.table.len() as i64 - 1);
        self.builder().offset_bytes(table, offset)
    }

    fn builder(&mut self) -> Builder<'_> {
        Builder::new(&mut self.kernel, Kernel::ENTRY)
    }

    /// The operands come from memory, so that the driver cannot work the result out beforehand.
    fn ask<const N: usize>(
        &mut self,
        ty: Type,
        operands: [f64; N],
        expected: f64,
        build: impl FnOnce(&mut Builder, [Value; N]) -> Value,
    ) -> Answer {
        let cells = operands.map(|operand| self.cell(float_bits(ty, operand)));
        let (place, target) = (self.table.len(), self.cell(0));
        let ir = &mut self.builder();
        let operands = cells.map(|cell| ir.load(ty, cell));
        let result = build(ir, operands);
        ir.store(target, result);
        (place, float_bits(ir.ty(result), expected))
    }

    fn ask_about_fusing(&mut self, ty: Type) -> Answer {
        let step = if ty == Type::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        self.ask(ty, [1.0 + step, 1.0 - step, -1.0], -step * step, |ir, [a, b, c]| ir.fma(a, b, c))
    }

    fn ask_about_subnormals(&mut self, ty: Type, has_doubles: bool) -> Vec<Answer> {
        let tiny = if ty == Type::F32 { f32::from_bits(1).into() } else { f64::from_bits(1) };
        let mut answers = vec![
            self.ask(ty, [tiny, 2.0 * tiny], 3.0 * tiny, |ir, [a, b]| ir.binary(BinaryOp::FAdd, a, b)),
            self.ask(ty, [tiny, 3.0], 3.0 * tiny, |ir, [a, b]| ir.binary(BinaryOp::FMul, a, b)),
            self.ask(ty, [tiny, 3.0, tiny], 4.0 * tiny, |ir, [a, b, c]| ir.fma(a, b, c)),
            self.ask(ty, [tiny], -tiny, |ir, [a]| ir.unary(UnaryOp::FNeg, a)),
            self.ask(ty, [-tiny], tiny, |ir, [a]| ir.unary(UnaryOp::FAbs, a)),
            self.ask(ty, [-tiny], -1.0, |ir, [a]| ir.unary(UnaryOp::Floor, a)),
            self.ask(ty, [tiny, 2.0 * tiny, 1.0, 2.0], 1.0, |ir, [a, b, yes, no]| {
                let is_less = ir.compare(Predicate::FLt, a, b);
                ir.select(is_less, yes, no)
            }),
        ];
        if ty == Type::F32 && has_doubles {
            for (from, to) in [(Type::F32, Type::F64), (Type::F64, Type::F32)] {
                answers.push(self.ask(from, [tiny], tiny, |ir, [a]| ir.convert(Conversion::FResize, a, to)));
            }
        }
        answers
    }

    /// It ends the kernel.
    fn ask_about_loops(&mut self) -> Answer {
        let (pointer, place, target) = (self.cell(MANY_TURNS), self.table.len(), self.cell(0));
        let ir = &mut self.builder();
        let zero = ir.int(Type::I32, 0);
        let has_more = |ir: &mut Builder, turns: &[Value]| {
            let wanted = ir.push(Op::Load { pointer, align: 4, volatile: true }, Type::I32);
            ir.compare(Predicate::ULt, turns[0], wanted)
        };
        let turns = ir.loop_while(&[zero], has_more, |ir, turns| vec![ir.binary_imm(BinaryOp::Add, turns[0], 1)]);
        ir.store(target, turns[0]);
        (place, MANY_TURNS)
    }

    /// Gives the table afterwards.
    fn run(self, gpu: &'static Gpu, matrix_unit: Option<MatrixUnit>) -> Result<Vec<u64>> {
        // Each operation is written as it is.
        let trusted = Floats { keeps_subnormals: true, fuses: true };
        let hardware = Hardware { single: trusted, double: trusted, converts_halves: false };
        let target = Box::leak(Box::new(Target { hardware, matrix_unit, ..gpu.abilities.target.clone() }));
        let (kernel, table) =
            (VulkanKernel::new(gpu, target, self.kernel)?, Block::holding(gpu, bytemuck::cast_slice(&self.table))?);
        let (arguments, cancel) = (&(table.pointer() as u64).to_le_bytes(), &AtomicBool::new(false));
        let group_size = [matrix_unit.map_or(1, MatrixUnit::lanes), 1, 1];
        let launch = Launch { group_size, group_count: [1; 3], arguments, local_bytes: 0, cancel };
        let mut stream = VulkanStream::new(gpu)?;
        // SAFETY: the kernel stays within the table, which is host memory and outlives the stream.
        unsafe {
            kernel.launch(stream.native()?, &launch).and_then(|()| stream.synchronize())?;
            Ok(std::slice::from_raw_parts(table.pointer().cast(), self.table.len()).to_vec())
        }
    }
}

pub fn find_target(gpu: &'static Gpu) -> Result<Target> {
    let (mut target, properties) = (gpu.abilities.target.clone(), &gpu.abilities.properties);
    if poses_as("idle") {
        (target.hardware.single.fuses, target.hardware.double.fuses) = (true, true);
        return Ok(target);
    }
    let mut probe = Probe::new();
    let types = [Type::F32, Type::F64].into_iter().filter(|&ty| ty == Type::F32 || properties.fp64);
    let questions =
        Vec::from_iter(types.map(|ty| (probe.ask_about_fusing(ty), probe.ask_about_subnormals(ty, properties.fp64))));
    let loops = properties.software.then(|| probe.ask_about_loops());

    let table = probe.run(gpu, None)?;
    let is_right = |&(place, bits): &Answer| table[place] == bits;
    let Hardware { single, double, .. } = &mut target.hardware;
    for (floats, (fusing, subnormals)) in [single, double].into_iter().zip(questions) {
        floats.fuses = is_right(&fusing);
        floats.keeps_subnormals |= subnormals.iter().all(is_right) && !poses_as("moltenvk");
    }
    target.old_software = loops.is_some_and(|loops| !is_right(&loops));
    tracing::debug!("{} has {target:?}", properties.name);
    Ok(target)
}
