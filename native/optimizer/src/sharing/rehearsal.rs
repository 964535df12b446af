//! Runs one iteration on the host, without its data, and notes the accesses that it is sure to make.
//!
//! A value that follows from the indices and the launch's numbers is *certain*. Memory holds made-up data, the same for
//! all iterations, which serve only to tell whether two values would be equal. Code that only data can lead to is skipped.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use zonda_ir::analysis::Analyses;
use zonda_ir::eval::{evaluate, float_bits};
use zonda_ir::{AtomicOp, Block, Edge, Kernel, MathFunction, Op, Terminator, Type, Value};
use zonda_kernel::{Extent, Function, Parameter};

use super::race::Role;
use super::updates::Update;

/// An address is its buffer's number, plus one, and then an offset of this many bits.
pub const OFFSET_BITS: u32 = 42;
/// The rest of a longer loop is skipped.
const MAX_TURNS: u32 = 16;
const MAX_STEPS: usize = 3000;

/// What a launch has besides its numbers.
pub trait Buffers {
    fn of_binding(&self, binding: usize) -> u32;

    fn is_written(&self, buffer: u32) -> bool;

    /// What is at an offset of a buffer, if that is a table.
    fn in_table(&self, buffer: u32, offset: usize, bytes: usize) -> Option<Word>;
}

pub enum Word {
    Number(u64),
    AddressOf(u32),
}

/// An access to a buffer that the launch writes.
#[derive(Clone, Copy)]
pub struct Event {
    pub inst: Value,
    pub address: u64,
    /// What was read or written.
    pub bits: u64,
    pub role: Role,
    /// Whether it is made only where a new minimum or maximum has been found.
    pub is_guarded: bool,
    /// Whether it writes back what data have made of the element, which can undo another's write whatever the bits are.
    pub rewrites: bool,
}

#[derive(Default)]
pub struct Trace {
    pub events: Vec<Event>,
    /// A hash of all that the iteration has done. Improving a best value is left out, since a search may do that from
    /// what others have found so far.
    pub effects: u64,
    pub steps: usize,
}

#[derive(Clone, Copy, Default)]
struct Held {
    bits: u64,
    is_certain: bool,
    /// What it could have been instead, if data chose it.
    otherwise: Option<u64>,
    /// Whether it comes from code that was skipped, so that its bits say little.
    is_guess: bool,
}

pub struct Stage<'a> {
    pub body: &'a Function,
    pub analyses: &'a Analyses<'a>,
    pub leaves: Vec<Value>,
    /// Those that are atomic in this launch.
    pub updates: Vec<&'a Update>,
    /// The stores of the retries whose order does not matter, each with its kind.
    pub commuting: Vec<(Value, AtomicOp)>,
    pub scalars: &'a [u64],
    pub extent: Extent,
    pub buffers: &'a dyn Buffers,
}

fn hash(of: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(of)
}

/// Data are positive, so that a distance or a capacity behaves as one. What is written lies in the middle of the rest,
/// so that about half of those are greater.
fn made_up(ty: Type, seed: u64, is_written: bool) -> Held {
    let random = hash((seed, seed >> 32)) >> 20;
    let number = if is_written { 56 + random % 16 } else { 1 + random % 126 };
    let fraction = (random >> 8 & 0xfff) as f64 / 4096.0;
    let bits = if ty.is_float() { float_bits(ty, (number as f64 + fraction) / 64.0) } else { number & ty.mask() };
    Held { bits, ..Held::default() }
}

fn certain(bits: u64) -> Held {
    Held { bits, is_certain: true, ..Held::default() }
}

fn address_of(buffer: u32) -> u64 {
    (u64::from(buffer) + 1) << OFFSET_BITS
}

struct Run<'s, 'a> {
    stage: &'s Stage<'a>,
    kernel: &'a Kernel,
    values: Vec<Held>,
    memory: FxHashMap<u64, u64>,
    /// For each load of an update, how many events there had been when it last ran.
    started: FxHashMap<Value, usize>,
    /// Where the guard that has been followed ends.
    guarded_until: Option<Option<Block>>,
    trace: Trace,
}

impl Stage<'_> {
    /// `None` if the iteration is sure to throw. `preset` is an address, and what to find there.
    pub fn rehearse(&self, indices: Extent, preset: Option<(u64, u64)>) -> Option<Trace> {
        let kernel = self.analyses.kernel;
        let (values, memory) = (vec![Held::default(); kernel.value_count()], FxHashMap::from_iter(preset));
        let (started, guarded_until, trace) = Default::default();
        let mut run = Run { stage: self, kernel, values, memory, started, guarded_until, trace };
        for &leaf in &self.leaves {
            let bits = match (&kernel[leaf].op, self.body.parameter_of(leaf)) {
                (&Op::Const(bits), _) => bits,
                (&Op::Index(axis), _) => indices[usize::from(axis)],
                (_, Some(Parameter::Scalar(index))) => self.scalars[index as usize],
                (_, Some(Parameter::Count(axis))) => self.extent[usize::from(axis)],
                (_, Some(Parameter::Address(binding))) => address_of(self.buffers.of_binding(binding as usize)),
                _ => continue,
            };
            run.values[leaf.index()] = certain(bits & kernel.ty(leaf).mask());
        }
        run.run().then_some(run.trace)
    }
}

impl Run<'_, '_> {
    /// Says whether it did not throw.
    fn run(&mut self) -> bool {
        let (analyses, kernel) = (self.stage.analyses, self.kernel);
        let (mut block, mut turns) = (Kernel::ENTRY, vec![0; analyses.cfg.block_count()]);
        while self.trace.steps < MAX_STEPS {
            self.guarded_until.take_if(|end| *end == Some(block));
            kernel[block].insts.iter().for_each(|&inst| self.execute(inst));
            self.trace.steps += kernel[block].insts.len() + 1;
            let is_long = analyses
                .loops()
                .innermost(block)
                .is_some_and(|it| turns[analyses.loops().all[it].header.index()] > MAX_TURNS);
            let edge = match &kernel[block].terminator {
                Terminator::Jump(edge) => edge,
                Terminator::Branch(test, edges) if let Some(side) = self.side(block, *test, is_long) => &edges[side],
                Terminator::Branch(..) => match self.skip(block) {
                    Some(join) => {
                        block = join;
                        continue;
                    }
                    None => break,
                },
                Terminator::Throw { .. } => return false,
                &Terminator::Yield(value) => {
                    self.note(self.values[value.index()].bits);
                    break;
                }
                Terminator::Return => break,
            };
            let count = &mut turns[edge.target.index()];
            *count = if analyses.cfg.is_back_edge(block, edge.target) { *count + 1 } else { 0 };
            block = self.follow(edge);
        }
        true
    }

    fn note(&mut self, effect: impl std::hash::Hash) {
        if self.guarded_until.is_none() {
            self.trace.effects = hash((self.trace.effects, effect));
        }
    }

    /// The side that a branch takes, unless it is up to the data.
    fn side(&mut self, block: Block, test: Value, is_long: bool) -> Option<usize> {
        let (analyses, test) = (self.stage.analyses, self.values[test.index()]);
        let taken = usize::from(test.bits == 0);
        if let Some(failing) = analyses.failing_side(block) {
            return Some(if test.is_certain { taken } else { 1 - failing });
        }
        if test.is_certain && !is_long {
            return Some(taken);
        }
        if is_long || !self.stage.updates.iter().any(|update| update.guard.is_some_and(|guard| guard.0 == block)) {
            self.note(taken);
            return None;
        }
        self.guarded_until.get_or_insert(analyses.joins().of(block));
        Some(taken)
    }

    fn follow(&mut self, edge: &Edge) -> Block {
        let passed = smallvec::SmallVec::<[_; 8]>::from_iter(edge.args.iter().map(|arg| self.values[arg.index()]));
        self.kernel[edge.target].params.iter().zip(passed).for_each(|(param, held)| self.values[param.index()] = held);
        edge.target
    }

    /// Goes to where the sides of a branch meet again. Nothing that is set on the way is certain any more.
    fn skip(&mut self, block: Block) -> Option<Block> {
        let (analyses, kernel) = (self.stage.analyses, self.kernel);
        let join = analyses.joins().of(block)?;
        let (mut pending, mut seen) = (analyses.cfg.successors(block).to_vec(), FxHashSet::default());
        while let Some(next) = pending.pop() {
            if seen.insert(next) {
                let insts = if next == join { &[][..] } else { &kernel[next].insts };
                for &value in kernel[next].params.iter().chain(insts).filter(|&&it| kernel.ty(it) != Type::Void) {
                    let held = &mut self.values[value.index()];
                    *held = Held { is_guess: true, ..made_up(kernel.ty(value), hash((value, held.bits)), false) };
                }
                self.trace.steps += insts.len() / 4 + 1;
                pending.extend(analyses.cfg.successors(next).iter().filter(|_| next != join));
            }
        }
        Some(join)
    }

    fn execute(&mut self, inst: Value) {
        let (op, ty) = (&self.kernel[inst].op, self.kernel.ty(inst));
        let get = |value: Value| self.values[value.index()];
        self.values[inst.index()] = match *op {
            Op::Load { pointer, .. } => self.load(inst, get(pointer)),
            Op::Store { pointer, value, .. } => {
                return self.store(inst, get(pointer), get(value), self.kernel.ty(value));
            }
            Op::Select(test, a, b) => {
                let (taken, other) = if get(test).bits == 0 { (get(b), get(a)) } else { (get(a), get(b)) };
                if get(test).is_certain {
                    taken
                } else {
                    Held { is_certain: false, otherwise: Some(other.bits), ..taken }
                }
            }
            _ if ty == Type::Void => return,
            _ => {
                let operands = op.operands();
                match evaluate(self.kernel, op, ty, |value| Some(get(value).bits)) {
                    Some(bits) => {
                        let (is_certain, is_guess) = (
                            operands.iter().all(|&it| get(it).is_certain),
                            operands.iter().any(|&it| get(it).is_guess),
                        );
                        Held { bits, is_certain, otherwise: None, is_guess }
                    }
                    None => {
                        let function = if let Op::Math(it, _) | Op::Precise(it, _) = op { Some(it) } else { None };
                        let is_even =
                            matches!(function, Some(MathFunction::Cos | MathFunction::Cosh | MathFunction::Hypot));
                        let mask = if is_even { ty.mask() >> 1 } else { u64::MAX };
                        let seed = operands.iter().fold(hash(function), |seed, &it| hash((seed, get(it).bits & mask)));
                        if op.has_effect() {
                            self.note(seed);
                        }
                        made_up(ty, seed, false)
                    }
                }
            }
        };
    }

    /// The buffer of a pointer that is certain.
    fn buffer(pointer: Held) -> Option<u32> {
        Some((pointer.bits >> OFFSET_BITS).checked_sub(1).filter(|_| pointer.is_certain)? as u32)
    }

    fn contents(&self, address: u64, ty: Type, is_written: bool) -> u64 {
        self.memory.get(&address).map_or_else(|| made_up(ty, address, is_written).bits, |bits| bits & ty.mask())
    }

    fn load(&mut self, inst: Value, pointer: Held) -> Held {
        let (ty, buffers, address) = (self.kernel.ty(inst), self.stage.buffers, pointer.bits);
        let Some(buffer) = Self::buffer(pointer) else { return made_up(ty, address, false) };
        match buffers.in_table(buffer, (address - address_of(buffer)) as usize, ty.bytes() as usize) {
            Some(Word::Number(bits)) => return certain(bits),
            Some(Word::AddressOf(buffer)) => return certain(address_of(buffer)),
            None => {}
        }
        let bits = self.contents(address, ty, buffers.is_written(buffer));
        let update = self.stage.updates.iter().find(|update| update.load == inst);
        match update {
            // With other data, it would be made.
            Some(update) if update.guard.is_some() => {
                self.add(update.store, address, bits, Role::Update(update.op), false)
            }
            Some(update) if update.is_alone => {}
            // It expects others to be changing the element.
            _ if self.kernel[inst].op.has_effect() => {}
            _ if buffers.is_written(buffer) => self.add(inst, address, bits, Role::Read, false),
            _ => {}
        }
        self.started.extend(update.map(|_| (inst, self.trace.events.len())));
        Held { bits, ..Held::default() }
    }

    fn store(&mut self, inst: Value, pointer: Held, value: Held, ty: Type) {
        let (address, is_known) = (pointer.bits, Self::buffer(pointer).is_some());
        let old = self.contents(address, ty, is_known);
        if !is_known {
            return self.note((address, value.bits));
        }
        if let Some(&(_, kind)) = self.stage.commuting.iter().find(|it| it.0 == inst) {
            let changed = made_up(ty, hash((inst, old)), false).bits;
            return self.add(inst, address, changed, Role::Update(kind), false);
        }
        let update = self.stage.updates.iter().find(|update| update.store == inst);
        let since = update.and_then(|it| self.started.get(&it.load)).map_or(&[][..], |&at| &self.trace.events[at..]);
        if since.iter().any(|event| event.address == address && event.role != Role::Read) {
            self.note((address, value.bits));
            self.memory.insert(address, value.bits);
            return self.add(inst, address, value.bits, Role::Write, true);
        }
        // Data that choose between the old value and a new one may be a mask that keeps readers and writers apart.
        let is_masked = update.is_none() && value.otherwise.is_some_and(|other| other == old || value.bits == old);
        let is_reread = || {
            let mut loads = self.stage.analyses.accesses().iter().map(|access| &self.kernel[access.inst].op);
            loads.any(|op| !op.has_effect() && op.pointer() == self.kernel[inst].op.pointer())
        };
        let (rewrites, bits) = (is_masked || value.is_guess && is_reread(), if is_masked { old } else { value.bits });
        self.note((address, value.bits));
        self.memory.insert(address, bits);
        self.add(inst, address, bits, update.map_or(Role::Write, |update| Role::Update(update.op)), rewrites);
    }

    fn add(&mut self, inst: Value, address: u64, bits: u64, role: Role, rewrites: bool) {
        self.trace.events.push(Event { inst, address, bits, role, is_guarded: self.guarded_until.is_some(), rewrites });
    }
}
