//! Turns bytecode into IR by running it: every call is inlined, and every object is taken apart into its fields.
//!
//! What cannot be is found out on the way, and translation starts again: see [`recursion`] and [`placement`].

mod arena;
mod arrays;
mod calls;
mod captured;
mod channels;
pub mod control;
mod dynamic;
mod exceptions;
mod faults;
mod handlers;
mod hooks;
mod hosted;
mod inherited;
mod instructions;
mod intrinsics;
mod join;
mod late_loads;
mod loops;
mod numbers;
mod objects;
mod packing;
mod placement;
mod pooled;
mod pooling;
mod publish;
mod recursion;
mod references;
mod roots;
mod stack;
mod stand_ins;
pub mod value;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::{Block, Builder, Kernel, Location, MathFunction, Space, Type, Value};
use zonda_kernel::Function;

pub use self::hooks::{Extension, Hooks, Registers};
use self::value::{Case, Java, ObjectId, Reference, Referent, Site, State};
use crate::class::code::Code;
use crate::class::dotted;
use crate::linker::{Declared, Linker};
use crate::{
    Aspect, Captures, ClassId, CompileError, Datum, Demand, FaultSite, Form, Heap, Name, NodeId, ParallelLoop, Path,
    Policy, Stability, StackFrame, Target, Translation,
};

/// The most bytecode instructions that may be run for one kernel.
const MAX_STEPS: usize = 400_000;
/// The most IR values that may be made for one kernel.
const MAX_VALUES: usize = 120_000;

/// The package of the classes that stand in for the JDK's.
const SUBSTITUTES: &str = "dev/zonda/internal/kernel/";

const COMBINER: &str = "combiner";

/// Why translation does not go on from here.
pub enum Stop {
    /// No path reaches this point.
    Unreachable,
    Refused(Box<CompileError>),
    /// Something has just been added to the [`Fallbacks`].
    Restart,
}

impl From<CompileError> for Stop {
    fn from(refusal: CompileError) -> Stop {
        Stop::Refused(Box::new(refusal))
    }
}

pub type Result<T> = std::result::Result<T, Stop>;

pub fn refuse<T>(reason: impl Into<String>, hint: &str) -> Result<T> {
    Err(CompileError::unsupported(reason, hint).into())
}

fn exceed<T>(reason: String, hint: &str) -> Result<T> {
    Err(CompileError::limit(reason, hint).into())
}

pub fn invalid<T>() -> Result<T> {
    Err(invalid_bytecode("").into())
}

fn invalid_bytecode(detail: &str) -> CompileError {
    let reason = format!("the bytecode is not valid, or is not what the JVM has loaded{detail}");
    CompileError::unsupported(reason, "restart the program after recompiling it")
}

/// An instruction: its class, its method and its index.
pub type Place = (ClassId, usize, usize);

/// The usual way to translate something is tried first. Where it fails, translation starts again with a note here.
#[derive(Default)]
pub struct Fallbacks {
    /// Classes whose objects are compared with `==`.
    identity: FxHashSet<ClassId>,
    array_identity: bool,
    /// Arrays that outlive a turn of the loop that makes them, and so cannot have one place in memory.
    scalarized: FxHashSet<Place>,
    /// Loops that are not unrolled.
    rolled: FxHashSet<Place>,
    /// Loops whose objects can be told apart only by unrolling.
    unrolled: FxHashSet<Place>,
    /// Loops that an extension has found it cannot run in parallel.
    pub serial: FxHashSet<Place>,
    /// Whether code that an extension runs catches an exception.
    pub catches: bool,
    /// The kernel is too large with its loops unrolled.
    compact: bool,
    /// Methods that call themselves, each with its class.
    recursive: FxHashSet<(ClassId, usize)>,
    /// The exceptions whose constructors the kernel runs, and not only the host.
    constructed: FxHashSet<ClassId>,
    placement: placement::Placement,
    pooling: pooling::Pooling,
}

/// What memory may hold. It is known only once a whole translation has added nothing to it.
#[derive(Default)]
struct Learned {
    contents: packing::Contents,
    channels: channels::Channels,
    recursions: FxHashMap<Site, recursion::Summary>,
}

/// What the functions of one kernel share.
pub struct Session<'h> {
    pub captures: Captures,
    pub fault_sites: Vec<FaultSite>,
    /// Where the user's code starts.
    start: Option<StackFrame>,
    /// Where any code starts, for a kernel that is all Zonda's own.
    own_start: Option<StackFrame>,
    extensions: &'static [Extension],
    /// Whether translation has stopped only because it was to use no more of this thread's stack.
    out_of_stack: bool,
    /// Stacks grow downwards; this is the lowest address that may be used.
    stack_limit: usize,
    target: Target,
    policy: Policy,
    linker: Linker<'h>,
    nodes: FxHashMap<Path, NodeId>,
    pub fallbacks: Fallbacks,
    /// The classes whose objects are drafts; see [`hosted`].
    drafted: FxHashSet<ClassId>,
    learned: Learned,
    /// Whether something has been learned since this translation began.
    stale: bool,
    /// Whether the nodes no longer say what the kernel needs.
    outgrown: bool,
    /// Whether an extension has taken over. It has copies of its own of the captured arrays.
    extended: bool,
    /// Whether the kernel has asked for all its loops of known length to be unrolled.
    unrolls_all: bool,
}

impl<'h> Session<'h> {
    pub fn new(
        target: Target,
        policy: Policy,
        heap: &'h mut dyn Heap,
        extensions: &'static [Extension],
        stack_bytes: usize,
    ) -> Session<'h> {
        let stack_limit = stack_position().saturating_sub(stack_bytes);
        let (captures, fault_sites, nodes, fallbacks, drafted) = Default::default();
        Session {
            captures,
            fault_sites,
            start: None,
            own_start: None,
            extensions,
            out_of_stack: false,
            stack_limit,
            target,
            policy,
            linker: Linker::new(heap),
            nodes,
            fallbacks,
            drafted,
            learned: Learned::default(),
            stale: false,
            outgrown: false,
            extended: false,
            unrolls_all: false,
        }
    }

    /// `None` if the stack was too small.
    pub fn run(mut self) -> Option<std::result::Result<Translation, CompileError>> {
        let functions = self.settled_functions();
        let Session { captures, fault_sites, start, own_start, out_of_stack: false, .. } = self else { return None };
        Some(functions.map(|(body, combiner)| {
            let is_changeable = |&index: &u32| {
                captures.scalars[index as usize].is_some_and(|Datum { node, aspect }| {
                    aspect == Aspect::Seed || aspect.is_value() && captures.nodes[node].stability == Stability::Mutable
                })
            };
            let changeable_scalars = (0..captures.scalars.len() as u32).filter(is_changeable).collect();
            let start = start.or(own_start);
            let (bindings, nested_tables) = (captures.bindings.len(), captures.nested_tables());
            let row_starts = captures.row_starts();
            let parallel =
                ParallelLoop { body, combiner, start, bindings, nested_tables, row_starts, changeable_scalars };
            Translation { parallel, captures, fault_sites }
        }))
    }

    /// The body and any combiner, once translating them teaches nothing more.
    fn settled_functions(&mut self) -> std::result::Result<(Function, Option<Function>), CompileError> {
        let mut first_refusal = None;
        loop {
            if std::mem::take(&mut self.outgrown) {
                self.linker.heap.forget_nodes();
                (self.captures, self.fault_sites, self.nodes, self.learned) = Default::default();
            }
            self.stale = false;
            match self.functions() {
                Ok(functions) if !self.stale && !self.outgrown => return Ok(functions),
                Err(Stop::Refused(refusal)) if self.out_of_stack || !self.give_up_pooling() => {
                    return Err(*first_refusal.unwrap_or(refusal));
                }
                Err(Stop::Refused(refusal)) => first_refusal = Some(refusal),
                _ => {}
            }
        }
    }

    fn functions(&mut self) -> Result<(Function, Option<Function>)> {
        self.captures.pool.demands.clear();
        let body = self.function("body", |translator| translator.body())?;
        let is_reduction = matches!(self.target.form, Form::Reduce(_));
        let combiner = is_reduction.then(|| self.function(COMBINER, |translator| translator.combiner())).transpose()?;
        self.settle_pool()?;
        Ok((body, combiner))
    }

    fn function(&mut self, name: &str, build: fn(&mut Translator) -> Result<()>) -> Result<Function> {
        loop {
            let mut translator = Translator::new(self, name);
            match control::end_of_path(build(&mut translator)).and_then(|_| translator.clear_local_arrays()) {
                Ok(()) | Err(Stop::Unreachable) => {
                    translator.start_registers();
                    // Only the JVM verifies bytecode, and a loader's resource need not be what it was given.
                    zonda_ir::verify(&translator.function.kernel)
                        .map_err(|error| invalid_bytecode(&format!(" ({error})")))?;
                    let Translator { mut function, demands, merged_reads, recursion_headers, .. } = translator;
                    late_loads::read_again(&mut function.kernel, &merged_reads, &recursion_headers);
                    self.captures.pool.demands.extend(demands);
                    return Ok(function);
                }
                Err(Stop::Restart) if self.out_of_stack => return exceed("out of stack".into(), ""),
                Err(Stop::Restart) if !self.outgrown => self.learned = Learned::default(),
                Err(stop) => return Err(stop),
            }
        }
    }
}

/// A method that is being inlined.
struct Frame {
    method: Declared,
    /// A lambda's own class has none.
    code: Option<Arc<Code>>,
    /// The calls that lead to it.
    site: Site,
    /// Its variables, as they were before the running instruction, if that has handlers.
    locals: Vec<Java>,
    /// The instruction that is running, and its line.
    at: usize,
    line: u32,
    /// Objects from this one on were made by the method, or by what it called.
    floor: ObjectId,
    outline: calls::Outline,
    /// Whether every path from the running instruction ends in a `throw`.
    must_throw: bool,
    /// Whether it throws what its running call returns, and cannot leave that call to the host.
    throws_next: bool,
}

pub struct Translator<'s, 'h> {
    pub session: &'s mut Session<'h>,
    pub function: Function,
    pub block: Block,
    location: Option<Location>,
    pub state: State,
    frames: Vec<Frame>,
    pub next_object: ObjectId,
    steps: usize,
    /// How many instructions the kernel had when `steps` was 0.
    uncounted: usize,
    /// Where each array in private memory was made.
    array_places: FxHashMap<ObjectId, (Place, Site)>,
    /// For the address of each captured array that is in a table: its node, and its row.
    rows: FxHashMap<Value, (NodeId, Value)>,
    /// What is meant for an exception and must not change before it is thrown, with the block where that begins.
    held: Vec<(Block, hosted::Held)>,
    /// The arrays in local memory that start as zeros.
    zeroed: Vec<value::Array>,
    /// The latest three-way comparison, for the branch that follows it.
    comparison: Option<numbers::Comparison>,
    /// How far apart the operands of the latest branch were, if both were constants.
    gap: Option<u64>,
    /// Those of the extension whose call is being translated.
    pub hooks: Option<Hooks>,
    /// Whether the field that is being read is known never to change.
    trusted: bool,
    /// The latest call of a transcendental function: its result, and what it was given.
    transcendental: Option<(Value, MathFunction, Vec<Value>)>,
    /// The numbers that have been read from one of several arrays or objects, for [`late_loads`].
    merged_reads: Vec<Value>,
    /// Of the loops that recursions have become.
    recursion_headers: Vec<Block>,
    /// The paths that have thrown, until the methods that catch them take them up.
    caught: Vec<handlers::Caught>,
    /// The exception whose constructor is running.
    constructing: Option<ObjectId>,
    /// Whether the running call will be left to the host if it is refused.
    deferrable: bool,
    /// How many loops and recursions the running code is in.
    repeats: usize,
    recursion: Option<recursion::Recursion>,
    /// The variable of each channel.
    channel_registers: FxHashMap<usize, Value>,
    stack_memory: Option<Value>,
    arena: arena::Arena,
    demands: Vec<Demand>,
    /// How many objects are being copied to the pool, each for the one before.
    publishing: usize,
    /// The variable that has the state of this iteration's random numbers, and the launch's seed.
    random: Option<(Value, Value)>,
    /// The characters of the string constants that are read.
    texts: FxHashMap<Name, Value>,
}

impl<'s, 'h> Translator<'s, 'h> {
    fn new(session: &'s mut Session<'h>, name: &str) -> Self {
        let mut kernel = Kernel::new(name);
        kernel.contract = session.target.options.fast_math;
        Translator {
            session,
            function: Function::new(kernel),
            merged_reads: Vec::new(),
            recursion_headers: Vec::new(),
            block: Kernel::ENTRY,
            location: None,
            state: State::default(),
            frames: Vec::new(),
            next_object: 1,
            steps: 0,
            uncounted: 0,
            array_places: FxHashMap::default(),
            rows: FxHashMap::default(),
            held: Vec::new(),
            zeroed: Vec::new(),
            comparison: None,
            gap: None,
            hooks: None,
            trusted: false,
            transcendental: None,
            caught: Vec::new(),
            constructing: None,
            deferrable: false,
            repeats: 0,
            recursion: None,
            channel_registers: FxHashMap::default(),
            stack_memory: None,
            arena: arena::Arena::default(),
            demands: Vec::new(),
            publishing: 0,
            random: None,
            texts: FxHashMap::default(),
        }
    }

    /// The address of a variable that is only loaded and stored, and that the optimiser will turn into values.
    fn register(&mut self, name: &str, ty: Type) -> Value {
        self.function.kernel.reserve(name, Space::Private, ty.bytes(), ty.bytes())
    }

    /// Gives their first values to the variables that last for a whole iteration.
    fn start_registers(&mut self) {
        if self.arena.is_used() || self.random.is_some() {
            let body = self.function.kernel.vacate_entry();
            (self.block, self.location) = (Kernel::ENTRY, None);
            self.start_arena();
            self.start_random();
            self.ir().jump(body, &[]);
        }
    }

    /// Refuses what needs more than inlining, where the host can do it instead.
    fn require_full_java(&self, what: &str) -> Result<()> {
        if self.deferrable {
            return refuse(format!("the code that makes an exception cannot {what}"), "do it before the throw");
        }
        Ok(())
    }

    /// Refuses what would make the pool's rows differ between an extension's launches, or go round its own copies.
    fn require_plain_launch(&self, what: &str) -> Result<()> {
        if self.session.extended {
            return refuse(format!("a TornadoVM task cannot {what}"), "do without, or run it with Device.forEach");
        }
        Ok(())
    }

    /// The translator's own variables that last for a whole iteration.
    pub fn registers(&self) -> Registers {
        Registers { arena: self.arena.addresses, stack: self.stack_memory, random: self.random.map(|it| it.0) }
    }

    pub fn ir(&mut self) -> Builder<'_> {
        Builder { kernel: &mut self.function.kernel, block: self.block, location: self.location }
    }

    pub fn kernel(&self) -> &Kernel {
        &self.function.kernel
    }

    pub fn linker(&mut self) -> &mut Linker<'h> {
        &mut self.session.linker
    }

    pub fn ty(&self, value: Value) -> Type {
        self.kernel().ty(value)
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.ir().int(Type::I32, value.into())
    }

    fn bool(&mut self, value: bool) -> Value {
        self.ir().bool(value)
    }

    /// The value of an integer, if it is a constant.
    pub fn known(&self, value: Value) -> Option<i64> {
        self.kernel().as_const(value).map(|bits| self.ty(value).signed(bits))
    }

    fn reference(&mut self, referent: Referent) -> Reference {
        let when = self.bool(true);
        Reference::of(vec![Case { when, referent }], when)
    }

    fn new_object_id(&mut self) -> ObjectId {
        self.next_object += 1;
        self.next_object - 1
    }

    /// The class whose loader resolves the names in the running code.
    fn context(&self) -> Option<ClassId> {
        self.frames.last().map(|frame| frame.method.owner)
    }

    fn find_class(&mut self, name: &crate::Name) -> Result<ClassId> {
        let from = self.context();
        Ok(self.linker().find(from, name)?)
    }

    fn place(&self) -> Place {
        self.frames.last().map_or((ClassId(0), 0, 0), |frame| (frame.method.owner, frame.method.index, frame.at))
    }

    pub(crate) fn floor(&self) -> ObjectId {
        self.frames.last().map_or(0, |frame| frame.floor)
    }

    /// The inlined calls, innermost first, as the JVM would show them.
    fn stack_trace(&self) -> Vec<StackFrame> {
        let shown = self
            .frames
            .iter()
            .rev()
            .filter(|frame| !frame.method.class.is_proxy() && !frame.method.class.name.starts_with(SUBSTITUTES));
        let describe = |frame: &Frame| StackFrame {
            class: dotted(&frame.method.class.name),
            method: frame.method.method().name.to_string(),
            file: frame.method.class.source_file.as_deref().map(str::to_owned),
            line: Some(frame.line).filter(|&line| line > 0),
        };
        shown.map(describe).collect()
    }

    pub fn renew_budget(&mut self) {
        (self.steps, self.uncounted) = (0, self.kernel().instruction_count());
    }

    /// Counts one step of work.
    fn spend(&mut self) -> Result<()> {
        self.steps += 1;
        if stack_position() < self.session.stack_limit {
            self.session.out_of_stack = true;
            return Err(Stop::Restart);
        }
        if self.steps > MAX_STEPS || self.kernel().instruction_count() - self.uncounted > MAX_VALUES {
            if !std::mem::replace(&mut self.session.fallbacks.compact, true) {
                return Err(Stop::Restart);
            }
            let reason = format!(
                "the kernel is too large: with its calls inlined, it passes the limit of {MAX_VALUES} values or \
                 {MAX_STEPS} bytecode instructions"
            );
            return exceed(reason, "call large methods from fewer places, or split the kernel");
        }
        Ok(())
    }

    /// Notes that the innermost method has got to this instruction.
    fn arrive(&mut self, at: usize, line: u32) -> Result<()> {
        self.spend()?;
        let Some(frame) = self.frames.last_mut() else { return Ok(()) };
        let moved = at == 0 || frame.line != line;
        (frame.at, frame.line) = (at, line);
        let class = &frame.method.class;
        let is_plumbing = is_library(&class.name) || class.is_proxy() || class.name.starts_with(SUBSTITUTES);
        if moved && !is_plumbing && self.session.own_start.is_none() {
            self.session.own_start = self.stack_trace().into_iter().next();
        }
        let Some(class) = self.frames.last().map(|frame| &frame.method.class) else { return Ok(()) };
        // Library code counts as the line that called it.
        if moved && !is_plumbing && !class.is_zondas() {
            let file = class.source_file.clone().unwrap_or_else(|| class.name.clone());
            self.location = Some(self.function.kernel.location(&file, line));
            if self.session.start.is_none() {
                self.session.start = self.stack_trace().into_iter().next();
            }
        }
        Ok(())
    }
}

fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)) as usize
}

fn is_library(class: &str) -> bool {
    ["java/", "jdk/", "sun/", "kotlin/"].iter().any(|prefix| class.starts_with(prefix))
}

impl Java {
    pub fn number(&self) -> Result<Value> {
        if let Java::Number(value) = *self { Ok(value) } else { invalid() }
    }

    pub fn reference(&self) -> Result<Reference> {
        if let Java::Reference(reference) = self { Ok(reference.clone()) } else { invalid() }
    }
}
