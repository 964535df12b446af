//! Makes a kernel look for conflicts as it runs.
//!
//! Each element has two [marks](super::shadows): of the last iteration to write it, and of the first to read it. Each access
//! looks there, and throws if it finds another iteration that no barrier has come after.

use rustc_hash::FxHashMap;
use zonda_ir::analysis::{Analyses, is_invariant};
use zonda_ir::{
    AtomicOp, BinaryOp, Builder, Builtin, Edge, Kernel, Op, Predicate, Scope, Space, Terminator, Type, Value, passes,
};
use zonda_kernel::{Extent, FaultReport, Form, Function, Parameter};

use super::race::{Race, Role, Usage, buffer_name};
use super::shadows::Shadows;
use crate::proofs::Origins;
use crate::{Facts, Program};

/// The site of the throw. Its details are two marks, and the element's index.
const SITE: u32 = u32::MAX;
/// From its low end, a mark has the number of its access plus one, a hash of what that does, how many barriers have been
/// passed, and the number of the iteration.
const ACCESS_BITS: i64 = 11;
const EFFECT_BITS: i64 = 9;
const BARRIER_BITS: i64 = 12;
/// The count of barriers stops here. From then on, only conflicts between groups are found.
const MANY_BARRIERS: i64 = (1 << BARRIER_BITS) - 1;

/// An access that is watched.
#[derive(Clone, Copy)]
struct Watched {
    number: i64,
    role: Role,
    /// Whether reads may meet it: it marks an element that it has tested, with what any iteration would put there.
    is_flag: bool,
    /// Whether any read of its buffer is watched.
    is_read: bool,
}

/// Numbers the body's accesses, which stay the same instructions in the code for any launch.
fn accesses(kernel: &Kernel, analyses: &Analyses) -> Vec<Value> {
    let is_shared = |pointer| matches!(kernel.ty(pointer).space(), Some(Space::Global | Space::Local));
    let all = analyses.instructions().map(|it| it.1).filter(|&inst| kernel[inst].op.pointer().is_some_and(is_shared));
    all.take((1 << ACCESS_BITS) - 1).collect()
}

impl Program {
    /// The conflict that a kernel has thrown, if that is what its fault is.
    pub fn reported_race(&self, report: &FaultReport, extent: Extent) -> Option<Race> {
        let (body, form) = (&self.parallel.body, self.target.form);
        let all = (report.site == SITE.into()).then(|| accesses(&body.kernel, &Analyses::new(&body.kernel)))?;
        let usage = |mark: i64| {
            let inst = all[(mark & ((1 << ACCESS_BITS) - 1)) as usize - 1];
            let (mut left, mut point) = (mark as u64 >> (ACCESS_BITS + EFFECT_BITS + BARRIER_BITS), [0; 3]);
            let group = if let Form::Groups(size) = form { size.map(u64::from) } else { [1; 3] };
            for (counts, scales) in [(group, [1; 3]), (extent, group)] {
                for axis in 0..3 {
                    point[axis] += left % counts[axis] * scales[axis];
                    left /= counts[axis];
                }
            }
            let update = self.sharing.updates.iter().find(|update| update.store == inst).map(|update| update.op);
            let role = match body.kernel[inst].op {
                Op::Load { .. } => Role::Read,
                Op::Atomic { op, .. } => Role::Update(op),
                _ => update.map_or(Role::Write, Role::Update),
            };
            Usage { inst, point, role }
        };
        let mut usages = [report.details[0], report.details[1]].map(usage);
        usages.sort_by_key(|usage| usage.role == Role::Read);
        let name = buffer_name(body, usages[0].inst);
        Some(Race::new(&body.kernel, form, usages, format!("element {} of {name}", report.details[2])))
    }
}

/// `body` is a copy of the program's, with any claims applied. `atomic` are the updates that will be made atomic, and
/// `plain_stores` the [twins](super::overwrites) of some of their stores.
pub fn watch(
    body: &mut Function,
    program: &Program,
    facts: &Facts,
    atomic: &[&super::Update],
    plain_stores: &FxHashMap<Value, Value>,
) {
    let (original, shared) = (&program.parallel.body, &facts.shared);
    let (kernel, origins) = (&original.kernel, Origins::new(original));
    let all = accesses(kernel, &Analyses::new(kernel));
    let is_atomic_on = |inst: Value, at| matches!(kernel[inst].op, Op::Atomic { pointer, .. } if pointer == at);
    let role = |inst: Value| {
        let update = atomic.iter().find(|update| [update.load, update.store].contains(&inst)).map(|update| update.op);
        let mut retries = program.sharing.retries.iter().filter(|retry| retry.is_needed(facts));
        let kind = update.or_else(|| retries.find(|retry| retry.store == inst || retry.loads.contains(&inst))?.kind);
        match (&kernel[inst].op, kind) {
            (Op::Load { .. }, Some(_)) | (Op::Load { volatile: true, .. }, _) => None,
            _ if program.sharing.updates.iter().any(|it| it.store == inst && it.guard.is_some()) => None,
            // It is a first look at an element, which an atomic then settles.
            (&Op::Load { pointer, .. }, _) if all.iter().any(|&other| is_atomic_on(other, pointer)) => None,
            // Others may look at a best value so far, or at a lock, while it changes.
            (&Op::Atomic { op, .. }, _) | (_, Some(op)) => {
                matches!(op, AtomicOp::Add | AtomicOp::FAdd | AtomicOp::Mul | AtomicOp::FMul)
                    .then_some(Role::Update(op))
            }
            (Op::Load { .. }, _) => Some(Role::Read),
            (Op::Store { .. }, _) => Some(Role::Write),
            _ => None,
        }
    };
    let pointer_of = |inst: Value| kernel[inst].op.pointer().unwrap_or(inst);
    // Local arrays count as one buffer.
    let buffers = |inst: Value| {
        let global = origins.of(pointer_of(inst)).into_iter().map(Some);
        Vec::from_iter(global.chain((kernel.ty(pointer_of(inst)) != Type::GLOBAL_PTR).then_some(None)))
    };
    let mut roles = std::collections::BTreeMap::<_, [bool; 3]>::new();
    for (inst, role) in all.iter().filter_map(|&inst| Some((inst, role(inst)?))) {
        let kind = [Role::Read, Role::Write].iter().position(|&plain| plain == role).unwrap_or(2);
        buffers(inst).into_iter().for_each(|buffer| roles.entry(buffer).or_default()[kind] = true);
    }
    plain_stores.keys().flat_map(|&store| buffers(store)).for_each(|it| roles.entry(it).or_default()[1] = true);
    let may_conflict = |buffer: &Option<crate::proofs::Origin>| {
        let [reads, writes, updates] = roles[buffer];
        writes
            || reads && updates
            || buffer.is_some_and(|origin| shared.contains(origin.binding) && !origins.is_table(&origin))
    };
    let mut watched = FxHashMap::default();
    for (number, &inst) in (1..).zip(&all) {
        if let Some(role) = role(inst).filter(|_| buffers(inst).iter().any(may_conflict)) {
            let is_tested = all.iter().any(|&other| other != inst && pointer_of(other) == pointer_of(inst));
            let is_flag =
                is_tested && matches!(kernel[inst].op, Op::Store { value, .. } if is_invariant(kernel, value));
            let is_read = shared.count() > 0 || buffers(inst).iter().any(|buffer| roles[buffer][0]);
            watched.insert(inst, Watched { number, role, is_flag, is_read });
        }
        if let Some(&twin) = plain_stores.get(&inst) {
            watched.insert(twin, Watched { number, role: Role::Write, is_flag: false, is_read: true });
        }
    }
    let watcher = Watcher::new(body, program);
    let shadows = Shadows::new(body, program, |ir| watcher.numbers(ir)[0]);
    watcher.run(&mut body.kernel, &shadows, &watched);
}

struct Watcher {
    /// A private word that counts barriers.
    barriers: Value,
    counts: [Value; 3],
    form: Form,
    /// A GPU's caches keep a mark that another group has changed. A CPU's do not, and it loads faster without this.
    volatile: bool,
}

impl Watcher {
    fn new(body: &mut Function, program: &Program) -> Watcher {
        let (form, volatile) = (program.target.form, !program.target.capabilities.cpu);
        let counts =
            [0, 1, 2].map(|axis| body.parameter(Parameter::Count(axis), form.index_type(), || format!("count_{axis}")));
        Watcher { barriers: body.kernel.reserve("barriers", Space::Private, 8, 8), counts, form, volatile }
    }

    fn load(&self, ir: &mut Builder, ty: Type, pointer: Value) -> Value {
        ir.push(Op::Load { pointer, align: ty.bytes(), volatile: self.volatile }, ty)
    }

    /// Leaves a writer's mark, and gives those that it may have met. A CPU's lock would cost many times the access, so
    /// there it has looked `before`, and looks again. Only another thread that does the same within nanoseconds goes unseen.
    fn replace(&self, ir: &mut Builder, pointer: Value, mark: Value, before: Option<Value>) -> Vec<Value> {
        let Some(before) = before else { return vec![ir.atomic(AtomicOp::Exchange, pointer, mark)] };
        ir.store(pointer, mark);
        vec![before, ir.push(Op::Load { pointer, align: 8, volatile: true }, Type::I64)]
    }

    fn run(&self, kernel: &mut Kernel, shadows: &Shadows, watched: &FxHashMap<Value, Watched>) {
        // Each instruction stays where it is, with the new code before it.
        passes::rewrite(kernel, |ir, inst| {
            if let Some(&access) = watched.get(&inst) {
                self.check(ir, shadows, inst, access);
            } else if ir.kernel[inst].op == Op::Barrier(Scope::Group) {
                let passed = ir.load(Type::I64, self.barriers);
                let passed = ir.binary_imm(BinaryOp::Add, passed, 1);
                ir.store(self.barriers, passed);
            }
            None
        });
        let first = kernel.vacate_entry();
        let mut ir = Builder::new(kernel, Kernel::ENTRY);
        let none = ir.int(Type::I64, 0);
        ir.store(self.barriers, none);
        ir.jump(first, &[]);
    }

    fn group_size(&self) -> i64 {
        if let Form::Groups(size) = self.form { size.iter().map(|&size| i64::from(size)).product() } else { 1 }
    }

    /// The number of the iteration or the group; and that of the iteration or the work-item.
    fn numbers(&self, ir: &mut Builder) -> [Value; 2] {
        let append = |ir: &mut Builder, number, count, digit| {
            let [count, digit] = [count, digit].map(|value| ir.resize(value, Type::I64, false));
            let raised = ir.binary(BinaryOp::Mul, number, count);
            ir.binary(BinaryOp::Add, raised, digit)
        };
        let group = (0..self.form.axes()).rev().fold(ir.int(Type::I64, 0), |number, axis| {
            let index = ir.kernel.leaf(Op::Index(axis), self.form.index_type());
            append(ir, number, self.counts[usize::from(axis)], index)
        });
        let Form::Groups(size) = self.form else { return [group; 2] };
        let item = (0..3).rev().fold(group, |number, axis| {
            let (count, own) =
                (ir.int(Type::I32, size[usize::from(axis)].into()), ir.builtin(Builtin::LocalId, axis, Type::I32));
            append(ir, number, count, own)
        });
        [group, item]
    }

    fn check(&self, ir: &mut Builder, shadows: &Shadows, inst: Value, access: Watched) {
        let (op, [_, item]) = (ir.kernel[inst].op.clone(), self.numbers(ir));
        let (pointer, stored) =
            (op.pointer().unwrap_or(inst), if let Op::Store { value, .. } = op { Some(value) } else { None });
        let (ty, is_local) = (ir.ty(stored.unwrap_or(inst)), ir.ty(pointer) != Type::GLOBAL_PTR);
        let Some([writer, reader]) = shadows.marks(ir, pointer, ty) else { return };
        let done = ir.kernel.add_block();
        // It comes first, so that its miss in the cache and the element's are under way together.
        let before = (!self.volatile && access.role != Role::Read).then(|| ir.load(Type::I64, writer));
        // To write what is there already changes nothing for anyone.
        if let Some(value) = stored.filter(|_| access.role == Role::Write) {
            let old = self.load(ir, ty, pointer);
            let [old, new] = [old, value].map(|it| ir.bits(it));
            let is_same = ir.compare(Predicate::Eq, old, new);
            go_on_unless(ir, is_same, done.into());
        }
        let passed = ir.load(Type::I64, self.barriers);
        let (passed, effect) =
            (ir.binary_imm(BinaryOp::UMin, passed, MANY_BARRIERS), effect_of(ir, access.role, stored));
        let fields = [(passed, BARRIER_BITS), (effect, EFFECT_BITS), (ir.int(Type::I64, access.number), ACCESS_BITS)];
        let mark = fields.into_iter().fold(item, |mark, (field, bits)| {
            let raised = ir.binary_imm(BinaryOp::Shl, mark, bits);
            ir.binary(BinaryOp::Or, raised, field)
        });
        let throw_if = |ir: &mut Builder, conflicts: Value, other: Value| {
            let throwing = ir.split(conflicts);
            let index = index_of(&mut Builder::new(ir.kernel, throwing), pointer, ty);
            ir.kernel[throwing].terminator = Terminator::Throw { site: SITE, details: vec![other, mark, index] };
        };
        if access.role == Role::Read {
            let [written, read] = [writer, reader].map(|pointer| self.load(ir, Type::I64, pointer));
            let conflicts = self.is_concurrent(ir, [written, mark], is_local);
            throw_if(ir, conflicts, written);
            let is_kept = self.is_concurrent(ir, [read, mark], is_local);
            go_on_unless(ir, is_kept, done.into());
            ir.push(Op::Store { pointer: reader, value: mark, align: 8, volatile: self.volatile }, Type::Void);
        } else if !access.is_flag {
            let earlier = self.replace(ir, writer, mark, before);
            if access.is_read {
                let read = self.load(ir, Type::I64, reader);
                let conflicts = self.is_concurrent(ir, [read, mark], is_local);
                throw_if(ir, conflicts, read);
            }
            // Iterations that run in step do not see each other's value, and may yet both write the same.
            for written in earlier {
                let differences = ir.binary(BinaryOp::Xor, written, mark);
                let differences = ir.binary_imm(BinaryOp::And, differences, ((1 << EFFECT_BITS) - 1) << ACCESS_BITS);
                let (differs, is_concurrent) =
                    (ir.compare_imm(Predicate::Ne, differences, 0), self.is_concurrent(ir, [written, mark], is_local));
                let conflicts = ir.binary(BinaryOp::And, differs, is_concurrent);
                throw_if(ir, conflicts, written);
            }
        }
        ir.jump(done, &[]);
        ir.block = done;
    }

    /// Whether `other` is the mark of another iteration, with no barrier between it and `own`. In local memory,
    /// another group's mark is only left over.
    fn is_concurrent(&self, ir: &mut Builder, [other, own]: [Value; 2], is_local: bool) -> Value {
        let marks = [other, own].map(|mark| ir.binary_imm(BinaryOp::LShr, mark, ACCESS_BITS + EFFECT_BITS));
        let items = marks.map(|mark| ir.binary_imm(BinaryOp::LShr, mark, BARRIER_BITS));
        let groups = items.map(|item| ir.binary_imm(BinaryOp::UDiv, item, self.group_size()));
        let passed = marks.map(|mark| ir.binary_imm(BinaryOp::And, mark, MANY_BARRIERS));
        let (is_another, is_together) =
            (ir.compare(Predicate::Ne, items[0], items[1]), ir.compare(Predicate::Eq, passed[0], passed[1]));
        let is_counted = ir.compare_imm(Predicate::Ne, passed[1], MANY_BARRIERS);
        let in_group =
            [is_together, is_counted].into_iter().fold(is_another, |all, it| ir.binary(BinaryOp::And, all, it));
        let (is_stranger, is_set) =
            (ir.compare(Predicate::Ne, groups[0], groups[1]), ir.compare_imm(Predicate::Ne, other, 0));
        let of_stranger = ir.bool(!is_local);
        let has_groups = matches!(self.form, Form::Groups(_));
        let either = if has_groups { ir.select(is_stranger, of_stranger, in_group) } else { is_another };
        ir.binary(BinaryOp::And, is_set, either)
    }
}

/// A few bits that are the same for writes of one value, and for updates of one kind.
fn effect_of(ir: &mut Builder, role: Role, stored: Option<Value>) -> Value {
    match (role, stored) {
        (Role::Update(op), _) => ir.int(Type::I64, op as i64),
        (_, Some(value)) => {
            let bits = ir.bits(value);
            let bits = ir.resize(bits, Type::I64, false);
            let mixed = ir.binary_imm(BinaryOp::Mul, bits, 0x1e37_79b9_7f4a_7c15);
            ir.binary_imm(BinaryOp::LShr, mixed, 64 - EFFECT_BITS)
        }
        _ => ir.int(Type::I64, 0),
    }
}

fn go_on_unless(ir: &mut Builder, condition: Value, away: Edge) {
    let next = ir.kernel.add_block();
    ir.branch(condition, away, next);
    ir.block = next;
}

/// Of the element that a pointer leads to.
fn index_of(ir: &mut Builder, mut pointer: Value, element: Type) -> Value {
    let mut bytes = ir.int(Type::I64, 0);
    while let Op::Offset { base, index, stride } = ir.kernel[pointer].op {
        let index = ir.resize(index, Type::I64, true);
        let skipped = ir.binary_imm(BinaryOp::Mul, index, stride.into());
        (pointer, bytes) = (base, ir.binary(BinaryOp::Add, bytes, skipped));
    }
    ir.binary_imm(BinaryOp::UDiv, bytes, element.bytes().into())
}
