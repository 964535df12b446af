//! Runs one phase of a method whose loops an annotation marks as parallel.
//!
//! The marked loops cut the method into stretches of sequential code and nests of loops. Each is launched by itself,
//! and each launch translates the whole method alike; they differ in which writes they keep, and where they stop. A
//! stretch leaves the counts of the next loop, and the values that it has read from memory, in a record.
//! `dev.zonda.internal.kernel.Phases` is the other half of this.

mod marked;
mod reductions;

use zonda_ir::{Block, Builder, Kernel, Op, Type, Value};

use self::reductions::Reduction;
use super::control::end_of_path;
use super::value::{Java, ObjectId, Referent};
use super::{Place, Result, Stop, Translator, fault_in, invalid};
use crate::class::OBJECT;
use crate::{Member, Name};

const MAX_LOOPS: usize = 15;
/// For each of Java's modes: what is run, and whether it works on mirrors.
const MODES: [(Mode, bool); 6] = [
    (Mode::Survey, true),
    (Mode::Stretch, true),
    (Mode::Iteration, true),
    (Mode::Fold, true),
    (Mode::Whole, true),
    (Mode::Iteration, false),
];

/// The record has this many `long`s for each stretch and the loop that follows it.
const WORDS: usize = 128;

mod word {
    pub const FLAGS: usize = 0;
    /// How deep the nest is, or 0 after the last stretch.
    pub const DEPTH: usize = 1;
    pub const COUNTS: usize = 2;
    /// The result of a reduction.
    pub const TOTAL: usize = 5;
    /// For each reduction: its operation and type, and its identity.
    pub const REDUCTIONS: usize = 6;
    pub const CARRIED: usize = 16;
}

#[derive(Clone, Copy, Eq, PartialEq)]
enum Mode {
    /// Runs nothing, and describes all phases.
    Survey,
    Stretch,
    /// One iteration of a nest. It gives its part of one reduction, and writes only if that is the last.
    Iteration,
    /// Combines the total of one reduction with what is in memory.
    Fold,
    /// The whole method, which must have no marked loop.
    Whole,
}

/// What is known of a stretch and the loop that follows it.
#[derive(Default)]
struct Stage {
    writes: bool,
    unrepeatable: bool,
    has_read: bool,
    has_sequential_mark: bool,
    has_unknown_marks: bool,
    throws: bool,
    depth: usize,
    reductions: Vec<Reduction>,
}

impl Stage {
    fn flags(&self) -> i64 {
        let bits = [
            self.writes,
            self.unrepeatable,
            self.has_read,
            self.has_sequential_mark,
            self.has_unknown_marks,
            self.throws,
        ];
        bits.iter().rev().fold(0, |flags, &bit| flags << 1 | i64::from(bit))
    }
}

pub struct Phase {
    annotation: Name,
    mode: Mode,
    /// Whether it works on copies that the caller keeps on the device.
    pub mirrored: bool,
    /// Which stage is run, and which of its reductions.
    target: (usize, usize),
    indices: [Value; 3],
    record: Value,
    stages: Vec<Stage>,
    /// The first value that is in no stretch or loop yet.
    unassigned: usize,
    /// How many loops the running code is in, and how many of those are marked.
    depth: usize,
    marked: usize,
    /// For each loop of the latest nest: where it is, its first value, and one more than its last.
    nest: Vec<(Place, usize, usize)>,
    /// The block that has written the innermost count.
    innermost: Option<Block>,
    /// The one store that a fold makes.
    fold_store: Option<Value>,
    /// The objects below this were made outside the marked loop, if one is running.
    shared_below: ObjectId,
    changes_shared: bool,
    /// Whether a loop that writes has been passed, which later phases could not run again without its writes.
    stays_sequential: bool,
    has_read: bool,
    muted: Vec<Value>,
    /// The private variable that holds the result.
    result: Option<(Value, Value)>,
    /// The ends of the paths that have done all that the phase does.
    finished: Vec<Block>,
    done: bool,
}

impl Phase {
    pub fn note_write(&mut self, object: ObjectId) {
        self.changes_shared |= object < self.shared_below;
    }

    fn runs(&self, mode: Mode) -> bool {
        self.mode == mode && self.target.0 + 1 == self.stages.len()
    }

    /// The loads and the writes of global memory from the value `first` on, but for those of the record.
    fn accesses(&self, kernel: &Kernel, first: usize) -> (Vec<Value>, Vec<Value>) {
        let is_access = |&value: &Value| {
            kernel[value].op.pointer().is_some_and(|pointer| {
                kernel.ty(pointer) == Type::GLOBAL_PTR
                    && kernel.as_const(pointer).is_none()
                    && kernel.split_offset(pointer).0 != self.record
            })
        };
        let values = (first as u32..kernel.value_count() as u32).map(Value);
        values.filter(is_access).partition(|&value| matches!(kernel[value].op, Op::Load { .. }))
    }

    fn word(&self, ir: &mut Builder, stage: usize, word: usize) -> Value {
        ir.offset_bytes(self.record, 8 * (stage * WORDS + word) as i64)
    }
}

impl Translator<'_, '_> {
    fn phase(&mut self) -> Result<&mut Phase> {
        self.phase.as_deref_mut().map_or_else(invalid, Ok)
    }

    /// `Intrinsics.runPhase`.
    pub(super) fn run_phase(&mut self, arguments: &[Java]) -> Result<Java> {
        let [function, list, annotation, record, numbers @ ..] = arguments else { return invalid() };
        let numbers = numbers.iter().map(Java::number).collect::<Result<Vec<_>>>()?;
        let (&[mode, stage, reduction, x, y, z], None) = (&numbers[..], &self.phase) else { return invalid() };
        let [Some(mode), Some(stage), Some(reduction)] =
            [mode, stage, reduction].map(|number| self.known(number).map(|n| n as usize))
        else {
            return invalid();
        };
        let Some(&(mode, mirrored)) = MODES.get(mode) else { return invalid() };
        let (list, annotation, zero) = (list.reference()?, annotation.reference()?, self.int(0));
        let (Some(Referent::Object(list)), Some(&Referent::Class(annotation))) = (list.only(), annotation.only())
        else {
            return invalid();
        };
        let passed: Vec<_> = std::iter::once(function).chain(&self.state.objects[list].fields).cloned().collect();
        let phase = Phase {
            annotation: format!("L{};", self.linker().class(annotation)?.name).into(),
            mode,
            mirrored,
            target: (stage, reduction),
            indices: [x, y, z],
            record: self.storage_pointer(record, zero, Type::I64)?,
            stages: vec![Stage::default()],
            unassigned: self.kernel().value_count(),
            depth: 0,
            marked: 0,
            nest: Vec::new(),
            innermost: None,
            fold_store: None,
            shared_below: 0,
            changes_shared: false,
            stays_sequential: false,
            has_read: false,
            muted: Vec::new(),
            result: None,
            finished: Vec::new(),
            done: false,
        };
        self.phase = Some(Box::new(phase));
        let (start, state, body) = (self.block, self.state.clone(), self.entry.kernel.add_block());
        self.block = body;
        let returned = end_of_path(self.apply(passed))?.map(|_| self.block);
        self.end_stretch()?;
        let Some(mut phase) = self.phase.take() else { return invalid() };
        phase.finished.extend(returned);
        self.state = state;
        self.finish_phase(&phase, start, body)
    }

    /// Calls the method `apply` of the first of these, with the others.
    fn apply(&mut self, passed: Vec<Java>) -> Result<Java> {
        let function = self.non_null(&passed[0].reference()?)?;
        let class = self.class_of(&function.cases()[0].referent)?;
        let descriptor = format!("({})V", format!("L{OBJECT};").repeat(passed.len() - 1));
        let member = Member::new(&self.linker().class(class)?.name, "apply", &descriptor);
        let method = self.linker().method(Some(class), &member)?;
        self.inline(&method, passed)
    }

    /// Ends the path if the phase has been translated.
    pub(super) fn stop_if_phase_is_done(&mut self) -> Result<()> {
        let block = self.block;
        let Some(phase) = self.phase.as_mut().filter(|phase| phase.done) else { return Ok(()) };
        phase.finished.push(block);
        Err(Stop::Unreachable)
    }

    fn end_stretch(&mut self) -> Result<()> {
        let (captures, kernel) = (&self.session.captures, &self.entry.kernel);
        let changeable = captures.scalars.iter().flatten().any(|datum| captures.nodes[datum.node].changeable);
        let Some(phase) = &mut self.phase else { return invalid() };
        let (loads, writes) = phase.accesses(kernel, phase.unassigned);
        let last = phase.stages.len() - 1;
        let is_own = |block: &Block| kernel[*block].insts.last().is_some_and(|inst| inst.index() >= phase.unassigned);
        phase.stages[last].throws = kernel.block_ids().filter(is_own).any(|block| fault_in(kernel, block).is_some());
        phase.unassigned = kernel.value_count();
        phase.has_read |= !loads.is_empty() || writes.iter().any(|&write| kernel.ty(write) != Type::Void);
        phase.stages[last].has_read = phase.has_read;
        (phase.stages[last].writes, phase.stages[last].unrepeatable) =
            (!writes.is_empty(), phase.has_read || changeable);
        if !phase.runs(Mode::Stretch) && phase.mode != Mode::Whole {
            phase.muted.extend(writes);
        }
        Ok(())
    }

    /// Fills in the block `start`, which comes before `body`, and joins the paths that have finished.
    fn finish_phase(&mut self, phase: &Phase, start: Block, body: Block) -> Result<Java> {
        let end = self.entry.kernel.add_block();
        let kernel = &mut self.entry.kernel;
        mute(kernel, &phase.muted);
        phase.finished.iter().for_each(|&block| Builder::new(kernel, block).jump(end, &[]));
        let mut ir = Builder::new(kernel, start);
        let write = |ir: &mut Builder, stage, word, value: i64| {
            let (pointer, value) = (phase.word(ir, stage, word), ir.int(Type::I64, value));
            ir.store(pointer, value);
        };
        for (index, stage) in phase.stages.iter().enumerate().filter(|_| phase.mode == Mode::Survey) {
            write(&mut ir, index, word::FLAGS, stage.flags());
            write(&mut ir, index, word::DEPTH, stage.depth as i64);
            for (reduction, word) in stage.reductions.iter().zip((word::REDUCTIONS..).step_by(2)) {
                write(&mut ir, index, word, reduction.code());
                write(&mut ir, index, word + 1, reduction.identity() as i64);
            }
        }
        if phase.mode == Mode::Stretch {
            (0..3).for_each(|axis| write(&mut ir, phase.target.0, word::COUNTS + axis, 0));
        }
        phase.result.inspect(|&(variable, identity)| ir.store(variable, identity));
        ir.jump(if phase.mode == Mode::Survey { end } else { body }, &[]);

        self.expand_extremes();
        self.block = end;
        let result = match phase.result {
            Some((variable, identity)) => {
                let (ty, mut ir) = (self.ty(identity), self.ir());
                let value = ir.load(ty, variable);
                to_word(&mut ir, value)
            }
            None => self.ir().int(Type::I64, 0),
        };
        Ok(result.into())
    }

    /// In a phase, a length that follows from scalars is a constant, and another length gets another kernel.
    pub(super) fn specialized(&mut self, value: Value, depth: usize) -> Result<Value> {
        let (mut op, ty) = (self.kernel()[value].op.clone(), self.ty(value));
        if let Some(crate::Parameter::Scalar(index)) = self.entry.parameter_of(value)
            && let Some(datum) = self.session.captures.scalars[index as usize]
                .filter(|datum| datum.aspect.is_value() || datum.aspect == crate::Aspect::Length)
        {
            return self.assume(datum.node, datum.aspect);
        }
        if op.is_leaf() || !op.is_pure() || depth == 0 {
            return Ok(value);
        }
        for operand in op.operands_mut() {
            *operand = self.specialized(*operand, depth - 1)?;
        }
        Ok(self.ir().push(op, ty))
    }
}

/// Drops stores, and turns atomics into loads.
fn mute(kernel: &mut Kernel, writes: &[Value]) {
    let mut dropped = vec![false; kernel.value_count()];
    for &write in writes {
        match (kernel.ty(write), kernel[write].op.pointer()) {
            (Type::Void, _) | (_, None) => dropped[write.index()] = true,
            (ty, Some(pointer)) => kernel[write].op = Op::Load { pointer, align: ty.bytes(), volatile: false },
        }
    }
    kernel.blocks.iter_mut().for_each(|block| block.insts.retain(|inst| !dropped[inst.index()]));
}

fn to_word(ir: &mut Builder, value: Value) -> Value {
    let bits =
        ir.convert(zonda_ir::Conversion::Bitcast, value, if ir.ty(value).bits() == 64 { Type::I64 } else { Type::I32 });
    ir.resize(bits, Type::I64, false)
}
