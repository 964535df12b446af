//! Reads the element of `total[e] += depth(tree)` again after a recursive call.
//!
//! Java reads it before the call. If that value only waited on the stack, the optimiser would see no update, and iterations
//! would lose each other's sums. The second read gives what Java's did unless the iteration has itself written the element
//! meanwhile. So the addresses that are waiting have *notes* at the far end of the stack, and each write strikes out its own.

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::analysis::{Cfg, Dominators};
use zonda_ir::passes::{self, Replacements};
use zonda_ir::{BinaryOp, Block, Builder, Conversion, Copier, Kernel, Op, Predicate, Type, Value};

use super::stack::{Call, Stack};

/// A note is an address in two words, and how many bytes are waiting there. That is 0 once it is struck out.
const NOTE_WORDS: i64 = 3;
const BYTES_WORD: usize = 2;
/// How deep two addresses are compared.
const MAX_DEPTH: usize = 8;

/// How many instructions may follow from a load before its store.
const MAX_PATH: usize = 64;

/// A load, a store of the same element, and the instructions between them that follow from the load, in order.
struct Waiting {
    load: Value,
    path: Vec<Value>,
    store: Value,
    /// The routine's.
    entry: Block,
}

/// Says whether it has changed anything.
pub fn read_after_calls(kernel: &mut Kernel, cfg: &Cfg, entries: &[Block], calls: &[&Call], stack: Stack) -> bool {
    let code = Code::new(kernel, cfg);
    let mut all = Vec::from_iter(code.places.keys().filter_map(|&load| code.waiting(load, calls)));
    let mut taken = FxHashSet::default();
    all.retain(|waiting| waiting.path.iter().all(|&inst| taken.insert(inst)));
    let writes = FxHashMap::from_iter(code.places.keys().filter_map(|&it| Some((it, bytes_written(kernel, it)?))));
    let callers = Vec::from_iter(calls.iter().map(|call| code.entry_of(call.from)));
    if all.is_empty() {
        return false;
    }

    // Each call of a routine has a note for each of its loads. Those of a call that has thrown go when it ends.
    let mut notes = FxHashMap::default();
    for (routine, &entry) in entries.iter().enumerate() {
        let own = Vec::from_iter(all.iter().filter(|it| it.entry == entry));
        let Some(call) = calls.iter().find(|call| call.routine == routine).or(calls.first()) else { continue };
        let floor = prepend(kernel, entry, |ir| {
            let floor = stack.lower_floor(ir, own.len() as i64 * NOTE_WORDS, call);
            for (waiting, at) in own.iter().zip(0..) {
                let (note, none) = (ir.binary_imm(BinaryOp::Add, floor, at * NOTE_WORDS), ir.int(Type::I64, 0));
                write_note(ir, stack, note, none, 0);
                notes.insert(waiting.load, (floor, at * NOTE_WORDS));
            }
            floor
        });
        for (call, _) in calls.iter().zip(&callers).filter(|it| *it.1 == entry) {
            prepend(kernel, call.back, |ir| ir.store(stack.floor, floor));
        }
    }

    // Others may be changing the element, and these are no race while their values go unused.
    let first_reads = FxHashMap::from_iter(all.iter().map(|waiting| {
        let mut read = kernel[waiting.load].clone();
        if let Op::Load { volatile, .. } = &mut read.op {
            *volatile = true;
        }
        (waiting.load, kernel.add_inst(read))
    }));
    let mut results = Replacements::default();
    passes::rewrite(kernel, |ir, inst| {
        let pointer = ir.kernel[inst].op.pointer()?;
        let note_of = |ir: &mut Builder, load| ir.binary_imm(BinaryOp::Add, notes[&load].0, notes[&load].1);
        if notes.contains_key(&inst) {
            let (note, address) = (note_of(ir, inst), address_of(ir, pointer));
            write_note(ir, stack, note, address, ir.ty(inst).bytes());
            ir.kernel[ir.block].insts.push(first_reads[&inst]);
        }
        let bytes = *writes.get(&inst)?;
        match all.iter().find(|waiting| waiting.store == inst) {
            Some(waiting) => {
                let note = note_of(ir, waiting.load);
                let old = waiting.store_either(ir, stack, note, first_reads[&waiting.load]);
                waiting.follow(ir, old).values.into_iter().for_each(|(original, copy)| results.add(original, copy));
            }
            None => ir.kernel[ir.block].insts.push(inst),
        }
        strike_out(ir, stack, pointer, bytes);
        Some(inst)
    });
    results.apply(kernel);
    true
}

/// To global memory.
fn bytes_written(kernel: &Kernel, inst: Value) -> Option<u32> {
    let written = match kernel[inst].op {
        Op::Store { value, .. } => value,
        Op::Atomic { .. } | Op::CompareSwap { .. } => inst,
        _ => return None,
    };
    (kernel.ty(kernel[inst].op.pointer()?) == Type::GLOBAL_PTR).then(|| kernel.ty(written).bytes())
}

fn prepend<T>(kernel: &mut Kernel, block: Block, build: impl FnOnce(&mut Builder) -> T) -> T {
    let (rest, terminator) = (std::mem::take(&mut kernel[block].insts), kernel[block].terminator.clone());
    let mut ir = Builder::new(kernel, block);
    let built = build(&mut ir);
    ir.kernel[ir.block].insts.extend(rest);
    ir.kernel[ir.block].terminator = terminator;
    built
}

fn address_of(ir: &mut Builder, pointer: Value) -> Value {
    ir.convert(Conversion::Bitcast, pointer, Type::I64)
}

fn write_note(ir: &mut Builder, stack: Stack, note: Value, address: Value, bytes: u32) {
    let (high, bytes) = (ir.binary_imm(BinaryOp::LShr, address, 32), ir.int(Type::I32, bytes.into()));
    for (offset, part) in [address, high, bytes].into_iter().enumerate() {
        let (pointer, word) = (stack.word(ir, note, offset), ir.resize(part, Type::I32, false));
        ir.store(pointer, word);
    }
}

/// Its address and its bytes, both as an `I64`.
fn read_note(ir: &mut Builder, stack: Stack, note: Value) -> (Value, Value) {
    let [low, high, bytes] = [0, 1, BYTES_WORD].map(|offset| {
        let pointer = stack.word(ir, note, offset);
        let word = ir.load(Type::I32, pointer);
        ir.resize(word, Type::I64, false)
    });
    let high = ir.binary_imm(BinaryOp::Shl, high, 32);
    (ir.binary(BinaryOp::Or, low, high), bytes)
}

fn strike_out(ir: &mut Builder, stack: Stack, pointer: Value, bytes: u32) {
    let (floor, first, spare) = (ir.load(Type::I32, stack.floor), address_of(ir, pointer), i64::from(bytes) - 1);
    let last = ir.binary_imm(BinaryOp::Add, first, spare);
    ir.loop_while(
        &[floor],
        |ir, note| ir.compare_imm(Predicate::SLt, note[0], Stack::WORDS),
        |ir, note| {
            let (address, waiting) = read_note(ir, stack, note[0]);
            let (reach, span) = (ir.binary(BinaryOp::Sub, last, address), ir.binary_imm(BinaryOp::Add, waiting, spare));
            let (overlaps, none) = (ir.compare(Predicate::ULt, reach, span), ir.int(Type::I32, 0));
            let (waiting, word) = (ir.resize(waiting, Type::I32, false), stack.word(ir, note[0], BYTES_WORD));
            let left = ir.select(overlaps, none, waiting);
            ir.store(word, left);
            vec![ir.binary_imm(BinaryOp::Add, note[0], NOTE_WORDS)]
        },
    );
}

impl Waiting {
    fn follow(&self, ir: &mut Builder, old: Value) -> Copier {
        let mut copier = Copier::default();
        copier.values.insert(self.load, old);
        self.path.iter().for_each(|&inst| _ = copier.inst(ir, inst));
        copier
    }

    /// Stores what follows from the element as it is now, or as it was first read if its note is gone. Gives which it took.
    fn store_either(&self, ir: &mut Builder, stack: Stack, note: Value, first_read: Value) -> Value {
        let pointer = ir.kernel[self.store].op.operands()[0];
        let ((noted, bytes), address) = (read_note(ir, stack, note), address_of(ir, pointer));
        let (is_there, stands) = (ir.compare(Predicate::Eq, noted, address), ir.compare_imm(Predicate::Ne, bytes, 0));
        let is_untouched = ir.binary(BinaryOp::And, is_there, stands);
        let (join, taken) = ir.block_taking(&[first_read]);
        let finish = |ir: &mut Builder, old: Value| {
            self.follow(ir, old).inst(ir, self.store);
            ir.jump(join, &[old]);
        };
        let untouched = ir.split(is_untouched);
        finish(ir, first_read);
        ir.block = untouched;
        let late = ir.load(ir.ty(first_read), pointer);
        finish(ir, late);
        ir.block = join;
        taken[0]
    }
}

/// A block, and a place among its instructions. The terminator comes last.
type Place = (Block, usize);

/// The routines, as they were translated.
struct Code<'k> {
    kernel: &'k Kernel,
    cfg: &'k Cfg,
    dominators: Dominators,
    places: std::collections::BTreeMap<Value, Place>,
    users: FxHashMap<Value, Vec<Place>>,
}

impl<'k> Code<'k> {
    fn new(kernel: &'k Kernel, cfg: &'k Cfg) -> Code<'k> {
        let (places, users) = Default::default();
        let mut code = Code { kernel, cfg, dominators: Dominators::new(cfg), places, users };
        for &block in &cfg.order()[1..] {
            let insts = &kernel[block].insts;
            let operands = insts.iter().map(|&inst| kernel[inst].op.operands());
            for (operands, at) in operands.chain([kernel[block].terminator.operands().collect()]).zip(0..) {
                operands.into_iter().for_each(|operand| code.users.entry(operand).or_default().push((block, at)));
            }
            code.places.extend(insts.iter().zip(0..).map(|(&inst, at)| (inst, (block, at))));
        }
        code
    }

    fn entry_of(&self, block: Block) -> Block {
        let above = |&block: &Block| self.dominators.parent(block).filter(|&parent| parent != self.cfg.order()[0]);
        std::iter::successors(Some(block), above).last().unwrap_or(block)
    }

    fn inst_at(&self, &(block, at): &Place) -> Option<Value> {
        self.kernel[block].insts.get(at).copied()
    }

    fn users_of(&self, value: Value) -> &[Place] {
        self.users.get(&value).map_or(&[], Vec::as_slice)
    }

    /// Whether the first is always reached before the second, or is the second.
    fn leads_to(&self, first: Place, second: Place) -> bool {
        if first.0 == second.0 { first.1 <= second.1 } else { self.dominators.dominates(first.0, second.0) }
    }

    fn waiting(&self, load: Value, calls: &[&Call]) -> Option<Waiting> {
        let kernel = self.kernel;
        let Op::Load { pointer: read, volatile: false, align } = kernel[load].op else { return None };
        if kernel.ty(read) != Type::GLOBAL_PTR || align != kernel.ty(load).bytes() {
            return None;
        }
        let (mut followers, mut done) = (vec![load], 0);
        while let Some(&value) = followers.get(done).filter(|_| done < MAX_PATH) {
            for user in self.users_of(value).iter().filter_map(|user| self.inst_at(user)) {
                followers.extend((kernel[user].op.is_pure() && !followers.contains(&user)).then_some(user));
            }
            done += 1;
        }
        let stores_it = |inst: &Value| {
            matches!(kernel[*inst].op, Op::Store { pointer, value, .. } if followers[1..].contains(&value)
                && !followers.contains(&pointer) && kernel.ty(value) == kernel.ty(load) && self.look_alike(read, pointer, 0))
        };
        let users = followers.iter().flat_map(|&value| self.users_of(value));
        let store = users.filter_map(|user| self.inst_at(user)).find(stores_it)?;
        let (home, place) = (self.places[&load].0, self.places[&store]);
        let mut path =
            Vec::from_iter(followers[1..].iter().copied().filter(|it| self.leads_to(self.places[it], place)));
        path.sort_by_key(|inst| (self.cfg.position(self.places[inst].0), self.places[inst].1));

        // Nothing may have been done with the old value by then.
        let can_wait =
            |user: &Place| self.leads_to(place, *user) || self.inst_at(user).is_some_and(|it| path.contains(&it));
        let is_unused = path.iter().chain([&load]).flat_map(|&value| self.users_of(value)).all(can_wait);
        let between = self.blocks_between(home, place.0);
        let waits = !between.contains(&place.0) && calls.iter().any(|call| between.contains(&call.from));
        (waits && is_unused).then(|| Waiting { load, path, store, entry: self.entry_of(home) })
    }

    /// It is only a guess that they are equal, which the note then settles.
    fn look_alike(&self, a: Value, b: Value, depth: usize) -> bool {
        let [first, second] = [a, b].map(|value| &self.kernel[value].op);
        let [ours, theirs] = [first, second].map(Op::operands);
        a == b
            || std::mem::discriminant(first) == std::mem::discriminant(second)
                && (*first == Op::Param || !ours.is_empty())
                && (depth == MAX_DEPTH || ours.iter().zip(&theirs).all(|(&a, &b)| self.look_alike(a, b, depth + 1)))
    }

    /// Those on the ways from a block to one that it dominates. The last is among them only if a loop comes back to it.
    fn blocks_between(&self, first: Block, last: Block) -> FxHashSet<Block> {
        let mut between = FxHashSet::default();
        let mut pending = if first == last { Vec::new() } else { self.cfg.predecessors(last).to_vec() };
        while let Some(block) = pending.pop() {
            if block != first && between.insert(block) {
                pending.extend(self.cfg.predecessors(block));
            }
        }
        between
    }
}
