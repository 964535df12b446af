//! Turns bytecode into IR by running it: every call is inlined, and every object is taken apart into its fields.

mod arrays;
mod calls;
mod captured;
pub mod control;
mod dynamic;
mod exceptions;
mod faults;
mod hooks;
mod hosted;
mod instructions;
mod intrinsics;
mod join;
mod loops;
mod numbers;
mod objects;
mod references;
mod roots;
mod stand_ins;
pub mod value;

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::{Block, Builder, Kernel, Location, MathFunction, Type, Value};
use zonda_kernel::Function;

pub use self::hooks::{Extension, Hooks};
use self::value::{Case, Java, ObjectId, Reference, Referent, State};
use crate::class::dotted;
use crate::linker::{Declared, Linker};
use crate::{
    Captures, ClassId, CompileError, FaultSite, Form, Heap, NodeId, ParallelLoop, Path, Stability, StackFrame, Target,
    Translation,
};

/// The most bytecode instructions that may be run for one kernel.
const MAX_STEPS: usize = 400_000;
/// The most IR values that may be made for one kernel.
const MAX_VALUES: usize = 120_000;

/// The package of the classes that stand in for the JDK's.
const SUBSTITUTES: &str = "dev/zonda/internal/kernel/";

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
    /// The kernel is too large with its loops unrolled.
    compact: bool,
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
    linker: Linker<'h>,
    nodes: FxHashMap<Path, NodeId>,
    pub fallbacks: Fallbacks,
    /// The classes whose objects are drafts; see [`hosted`].
    drafted: FxHashSet<ClassId>,
}

impl<'h> Session<'h> {
    pub fn new(
        target: Target,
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
            linker: Linker::new(heap),
            nodes,
            fallbacks,
            drafted,
        }
    }

    /// `None` if the stack was too small.
    pub fn run(mut self) -> Option<std::result::Result<Translation, CompileError>> {
        let is_reduction = matches!(self.target.form, Form::Reduce(_));
        let functions = self.function("body", |translator| translator.body()).and_then(|body| {
            let combiner = is_reduction.then(|| self.function("combiner", |translator| translator.combiner()));
            Ok((body, combiner.transpose()?))
        });
        let Session { captures, fault_sites, start, own_start, out_of_stack: false, .. } = self else { return None };
        Some(functions.map(|(body, combiner)| {
            let is_changeable = |&index: &u32| {
                captures.scalars[index as usize]
                    .is_some_and(|it| it.aspect.is_value() && captures.nodes[it.node].stability == Stability::Mutable)
            };
            let changeable_scalars = (0..captures.scalars.len() as u32).filter(is_changeable).collect();
            let start = start.or(own_start);
            let (bindings, nested_tables) = (captures.bindings.len(), captures.nested_tables());
            let parallel = ParallelLoop { body, combiner, start, bindings, nested_tables, changeable_scalars };
            Translation { parallel, captures, fault_sites }
        }))
    }

    fn function(
        &mut self,
        name: &str,
        build: fn(&mut Translator) -> Result<()>,
    ) -> std::result::Result<Function, CompileError> {
        loop {
            let mut translator = Translator::new(self, name);
            match control::end_of_path(build(&mut translator)).and_then(|_| translator.clear_local_arrays()) {
                Ok(()) | Err(Stop::Unreachable) => {
                    // Only the JVM verifies bytecode, and a loader's resource need not be what it was given.
                    zonda_ir::verify(&translator.function.kernel)
                        .map_err(|error| invalid_bytecode(&format!(" ({error})")))?;
                    return Ok(translator.function);
                }
                Err(Stop::Refused(refusal)) => return Err(*refusal),
                Err(Stop::Restart) if self.out_of_stack => return Err(CompileError::limit("out of stack", "")),
                Err(Stop::Restart) => {}
            }
        }
    }
}

/// A method that is being inlined.
struct Frame {
    method: Declared,
    /// The instruction that is running, and its line.
    at: usize,
    line: u32,
    /// Objects from this one on were made by the method, or by what it called.
    floor: ObjectId,
    /// The classes of its arguments, hashed.
    outline: u64,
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
    array_places: FxHashMap<ObjectId, Place>,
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
}

impl<'s, 'h> Translator<'s, 'h> {
    fn new(session: &'s mut Session<'h>, name: &str) -> Self {
        let mut kernel = Kernel::new(name);
        kernel.contract = session.target.options.fast_math;
        Translator {
            session,
            function: Function::new(kernel),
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
        }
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
