//! Makes one loop of routines that call each other, since a device has no calls that may recur.
//!
//! Each turn starts by going to one *target*: a routine's entry, or the place after a call. A call first puts the values
//! that it will need again on a stack, with the number of that place. A loop with a call inside could then be entered
//! in its middle, so its header becomes a target too. Values that outlive a turn are kept in variables.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::analysis::{Cfg, Dominators, Loops};
use zonda_ir::{BinaryOp, Block, Builder, Conversion, Kernel, Location, Predicate, Space, Terminator, Type, Value};

use super::{Result, late_loads, refuse};

pub const BYTES: u32 = 16 << 10;
const WORD: u32 = 4;

pub struct Routines {
    pub entries: Vec<Block>,
    pub calls: Vec<Call>,
    /// An empty block that each routine ends by going to.
    pub exit: Block,
}

pub struct Call {
    pub routine: usize,
    /// An empty block that goes straight on to `back`.
    pub from: Block,
    pub back: Block,
    /// What is thrown if the stack is full.
    pub overflow: u32,
    pub location: Option<Location>,
}

pub fn reserve(kernel: &mut Kernel) -> Value {
    kernel.reserve("stack", Space::Private, BYTES, WORD)
}

/// Ends the block `start` with the outermost call, and gives the loop's header. `merged` are for [`late_loads`].
pub fn make_loop(
    kernel: &mut Kernel,
    routines: &Routines,
    (start, first): (Block, &Call),
    memory: Value,
    merged: &[Value],
) -> Result<Block> {
    let header = kernel.add_block();
    let graph = |kernel: &Kernel| {
        let successors = kernel.block_ids().map(|block| match block == header {
            true => routines.entries.iter().copied().collect(),
            false => kernel[block].terminator.edges().iter().map(|edge| edge.target).collect(),
        });
        Cfg::from_successors(header, successors.collect())
    };
    let cfg = graph(kernel);
    // What has been rolled back is no longer reached.
    let calls = Vec::from_iter(routines.calls.iter().filter(|call| cfg.position(call.from).is_some()));
    let [next, top] = ["next", "depth"].map(|name| kernel.reserve(name, Space::Private, WORD, WORD));
    let stack = Stack { memory, top };
    let notes = late_loads::read_after_calls(kernel, &cfg, merged, (start, &calls), stack);
    let cfg = if notes.is_empty() { cfg } else { graph(kernel) };
    let mut loops = Loops::new(&cfg, &Dominators::new(&cfg)).all;
    loops.retain(|cycle| calls.iter().any(|call| cycle.blocks.contains(&call.from)));

    let (live, needed) = (live_on_entry(kernel, &cfg), needed_values(kernel, &cfg));
    let saved = |call: &Call| Vec::from_iter(live[call.back.index()].iter().copied().filter(|it| needed.contains(it)));
    if needed.iter().any(|&value| kernel[value].op.is_collective()) {
        return refuse("a recursive method cannot wait for other work-items", "call barrier outside the recursion");
    }
    if calls.iter().flat_map(|call| saved(call)).any(|value| kernel.ty(value).space().is_some()) {
        return refuse("a recursive method cannot hold this memory while it calls itself", "keep it in an array");
    }
    let resumed = calls.iter().map(|call| call.back).chain(loops.iter().map(|cycle| cycle.header));
    let lasting = BTreeSet::from_iter(resumed.flat_map(|block| &live[block.index()]).copied());
    let variables = keep_in_variables(kernel, &cfg, &lasting);

    let mut machine = Machine { header, next, stack, targets: routines.entries.clone() };
    for cycle in &loops {
        machine.cut_loop(kernel, cycle.header, &cycle.latches);
    }
    for call in calls {
        let values = saved(call).into_iter().map(|value| (variables[&value], kernel.ty(value)));
        let notes = notes.get(&call.from).into_iter().flatten().map(|&note| (note, Type::I64));
        let saved = Vec::from_iter(notes.chain(values));
        machine.call(kernel, call, &saved);
    }
    machine.finish(kernel, routines.exit, start, first);
    Ok(header)
}

/// For each block, the values from other blocks that it or those after it use.
fn live_on_entry(kernel: &Kernel, cfg: &Cfg) -> Vec<BTreeSet<Value>> {
    let mut live = vec![BTreeSet::new(); cfg.block_count()];
    let defined = |block: Block| kernel[block].params.iter().chain(&kernel[block].insts).map(move |&it| (it, block));
    let homes = FxHashMap::from_iter(cfg.order().iter().flat_map(|&block| defined(block)));
    for &block in cfg.order() {
        let operands = kernel[block].insts.iter().flat_map(|&inst| kernel[inst].op.operands());
        for value in operands.chain(kernel[block].terminator.operands()) {
            let (Some(&home), mut pending) = (homes.get(&value), vec![block]) else { continue };
            while let Some(block) = pending.pop() {
                if block != home && live[block.index()].insert(value) {
                    pending.extend(cfg.predecessors(block));
                }
            }
        }
    }
    live
}

/// The effects, and what they or the branches depend on. Nothing else is worth room on the stack.
fn needed_values(kernel: &Kernel, cfg: &Cfg) -> FxHashSet<Value> {
    let (mut pending, mut passed) = (Vec::<Value>::new(), FxHashMap::<Value, Vec<Value>>::default());
    for &block in cfg.order() {
        pending.extend(kernel[block].insts.iter().filter(|&&inst| kernel[inst].op.has_effect()));
        pending.extend(kernel[block].terminator.own_operands());
        for edge in kernel[block].terminator.edges() {
            let pairs = kernel[edge.target].params.iter().zip(&edge.args);
            pairs.for_each(|(&param, &argument)| passed.entry(param).or_default().push(argument));
        }
    }
    let mut needed = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if needed.insert(value) {
            pending.extend(kernel[value].op.operands());
            pending.extend(passed.remove(&value).unwrap_or_default());
        }
    }
    needed
}

/// Memory holds no `Bool`.
fn in_memory(ty: Type) -> Type {
    if ty == Type::Bool { Type::I32 } else { ty }
}

fn variable_for(kernel: &mut Kernel, value: Value) -> Value {
    let bytes = in_memory(kernel.ty(value)).bytes();
    kernel.reserve("kept", Space::Private, bytes, bytes)
}

fn put(ir: &mut Builder, variable: Value, mut value: Value) {
    if ir.ty(value) == Type::Bool {
        let [one, zero] = [1, 0].map(|bit| ir.int(Type::I32, bit));
        value = ir.select(value, one, zero);
    }
    ir.store(variable, value);
}

fn get(ir: &mut Builder, variable: Value, ty: Type) -> Value {
    let value = ir.load(in_memory(ty), variable);
    if ty == Type::Bool { ir.compare_imm(Predicate::Ne, value, 0) } else { value }
}

/// Each value is stored at the end of its own block, and loaded at the start of any other that uses it.
fn keep_in_variables(kernel: &mut Kernel, cfg: &Cfg, values: &BTreeSet<Value>) -> FxHashMap<Value, Value> {
    let variables = FxHashMap::from_iter(values.iter().map(|&value| (value, variable_for(kernel, value))));
    for &block in cfg.order() {
        let (insts, mut terminator) = (std::mem::take(&mut kernel[block].insts), kernel[block].terminator.clone());
        let own = Vec::from_iter(kernel[block].params.iter().chain(&insts).copied().filter(|it| values.contains(it)));
        let mut loaded = FxHashMap::from_iter(own.iter().map(|&value| (value, value)));
        let mut ir = Builder::new(kernel, block);
        let mut reload = |ir: &mut Builder, operand: &mut Value| {
            if let Some(&variable) = variables.get(operand) {
                let ty = ir.ty(*operand);
                *operand = *loaded.entry(*operand).or_insert_with(|| get(ir, variable, ty));
            }
        };
        for &inst in &insts {
            let mut op = ir.kernel[inst].op.clone();
            op.operands_mut().into_iter().for_each(|operand| reload(&mut ir, operand));
            ir.kernel[inst].op = op;
        }
        terminator.operands_mut().into_iter().for_each(|operand| reload(&mut ir, operand));
        ir.kernel[block].insts.extend(insts);
        own.iter().for_each(|value| put(&mut ir, variables[value], *value));
        kernel[block].terminator = terminator;
    }
    variables
}

#[derive(Clone, Copy)]
pub struct Stack {
    memory: Value,
    /// The variable that says how many words it has.
    pub top: Value,
}

impl Stack {
    pub fn word(self, ir: &mut Builder, first: Value, offset: usize) -> Value {
        let index = ir.binary_imm(BinaryOp::Add, first, offset as i64);
        ir.offset(self.memory, index, WORD)
    }
}

struct Machine {
    header: Block,
    /// The variable that has the index of the next target.
    next: Value,
    stack: Stack,
    targets: Vec<Block>,
}

impl Machine {
    /// A new block, with its index.
    fn add_target(&mut self, kernel: &mut Kernel) -> (Block, Value) {
        self.targets.push(kernel.add_block());
        (self.targets[self.targets.len() - 1], kernel.constant(Type::I32, self.targets.len() as u64 - 1))
    }

    fn go_to(&self, ir: &mut Builder, target: Value) {
        ir.store(self.next, target);
        ir.jump(self.header, &[]);
    }

    fn cut_loop(&mut self, kernel: &mut Kernel, header: Block, latches: &[Block]) {
        let (params, (landing, index)) = (kernel[header].params.clone(), self.add_target(kernel));
        let variables = Vec::from_iter(params.iter().map(|&param| (variable_for(kernel, param), kernel.ty(param))));
        let mut ir = Builder::new(kernel, landing);
        let arguments = Vec::from_iter(variables.iter().map(|&(variable, ty)| get(&mut ir, variable, ty)));
        ir.jump(header, &arguments);

        let (round, passed) = ir.block_taking(&params);
        ir.block = round;
        variables.iter().zip(passed).for_each(|(variable, value)| put(&mut ir, variable.0, value));
        self.go_to(&mut ir, index);
        for &latch in latches {
            let edges = kernel[latch].terminator.edges_mut().iter_mut();
            edges.filter(|edge| edge.target == header).for_each(|edge| edge.target = round);
        }
    }

    /// `saved` are variables, each with its value's type.
    fn call(&mut self, kernel: &mut Kernel, call: &Call, saved: &[(Value, Type)]) {
        let (landing, index) = self.add_target(kernel);
        let mut ir = Builder { kernel, block: call.from, location: call.location };
        let mut words = Vec::new();
        for &(variable, ty) in saved {
            let value = ir.load(in_memory(ty), variable);
            let bits = ir.bits(value);
            words.push(ir.resize(bits, Type::I32, false));
            if ty.bits() == 64 {
                let high = ir.binary_imm(BinaryOp::LShr, bits, 32);
                words.push(ir.resize(high, Type::I32, false));
            }
        }
        words.push(index);
        let top = ir.load(Type::I32, self.stack.top);
        let end = ir.binary_imm(BinaryOp::Add, top, words.len() as i64);
        let fits = ir.compare_imm(Predicate::SLe, end, (BYTES / WORD).into());
        let room = ir.split(fits);
        ir.kernel[ir.block].terminator = Terminator::Throw { site: call.overflow, details: Vec::new() };
        ir.block = room;
        for (offset, &word) in words.iter().enumerate() {
            let pointer = self.stack.word(&mut ir, top, offset);
            ir.store(pointer, word);
        }
        ir.store(self.stack.top, end);
        let entry = ir.int(Type::I32, call.routine as i64);
        self.go_to(&mut ir, entry);

        ir.block = landing;
        let end = ir.load(Type::I32, self.stack.top);
        let (top, mut offsets) = (ir.binary_imm(BinaryOp::Sub, end, words.len() as i64), 0..);
        ir.store(self.stack.top, top);
        let mut pop = |ir: &mut Builder, ty: Type| {
            let pointer = self.stack.word(ir, top, offsets.next().unwrap_or_default());
            let word = ir.load(Type::I32, pointer);
            ir.resize(word, ty, false)
        };
        for &(variable, ty) in saved {
            let integer = Type::int_of_width(ty.bits()).unwrap_or(Type::I32);
            let mut bits = pop(&mut ir, integer);
            if integer == Type::I64 {
                let high = pop(&mut ir, integer);
                let high = ir.binary_imm(BinaryOp::Shl, high, 32);
                bits = ir.binary(BinaryOp::Or, bits, high);
            }
            let value = ir.convert(Conversion::Bitcast, bits, in_memory(ty));
            ir.store(variable, value);
        }
        ir.jump(call.back, &[]);
    }

    fn finish(self, kernel: &mut Kernel, exit: Block, start: Block, first: &Call) {
        let mut ir = Builder::new(kernel, start);
        let [one, entry, end] = [1, first.routine, self.targets.len()].map(|it| ir.int(Type::I32, it as i64));
        ir.store(self.stack.memory, end);
        ir.store(self.stack.top, one);
        self.go_to(&mut ir, entry);

        ir.block = exit;
        let top = ir.load(Type::I32, self.stack.top);
        let last = ir.binary_imm(BinaryOp::Sub, top, 1);
        let pointer = self.stack.word(&mut ir, last, 0);
        let back = ir.load(Type::I32, pointer);
        self.go_to(&mut ir, back);

        ir.block = self.header;
        let next = ir.load(Type::I32, self.next);
        let ended = ir.compare(Predicate::Eq, next, end);
        let mut tests = vec![(ended, first.back)];
        tests.extend((0..).zip(&self.targets).map(|(index, &it)| (ir.compare_imm(Predicate::Eq, next, index), it)));
        let Some((_, last)) = tests.pop() else { return };
        for (is_next, target) in tests {
            let otherwise = ir.kernel.add_block();
            ir.branch(is_next, target, otherwise);
            ir.block = otherwise;
        }
        ir.jump(last, &[]);
    }
}
