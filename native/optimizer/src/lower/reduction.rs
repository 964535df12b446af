//! Puts a reduction together from its body and its combiner.
//!
//! A float sum that takes one element after another loses more of each as it grows. So a work-item combines short runs
//! of elements, then a few runs at a time, then a few of those totals, and so on up a fixed number of levels. The error
//! then grows only with the logarithm of the count, whatever the combiner does. Integers need none of this.

use rustc_hash::FxHashMap;
use zonda_ir::analysis::Analyses;
use zonda_ir::{BinaryOp, Builder, Builtin, Edge, Kernel, Op, Predicate, Scope, Space, Type, Value, passes};
use zonda_kernel::{Function, Parameter, Reduction, Spread};

use super::grid;

/// The first leaves partial results, and the second, as one group, combines them.
pub fn entry_points(body: &Function, combiner: &Function, ty: Type, group: u32, reduction: Reduction) -> [Function; 2] {
    [("reduce", Some(body)), ("combine", None)].map(|(name, body)| {
        let mut entry = Function::new(Kernel::new(name));
        // A product that only the total adds is best left apart: fused, it would wait for the total before it.
        entry.kernel.contract =
            body.into_iter().chain([combiner]).all(|function| function.kernel.contract) && body.is_none_or(adds_floats);
        let (body, combiner) = (body.map(|body| Callee::new(body, &mut entry)), Callee::new(combiner, &mut entry));
        let [start, end] = [grid::start, grid::end].map(|bound| bound(&mut entry, 0, Type::I32));
        let mut argument = |parameter, ty, name: &str| entry.parameter(parameter, ty, || name.into());
        let (identity, chunk) =
            (argument(Parameter::Identity, ty, "identity"), argument(Parameter::Chunk, Type::I32, "chunk"));
        let partials = argument(Parameter::Partials, Type::GLOBAL_PTR, "partials");
        let result = argument(Parameter::Result, Type::GLOBAL_PTR, "result");

        let ir = Builder::new(&mut entry.kernel, Kernel::ENTRY);
        let mut reducer = Reducer { ir, combiner, ty, identity, partials, group, reduction };
        match body {
            Some(body) => reducer.reduce(&body, [start, end, chunk]),
            None => reducer.finish(end, result),
        }
        passes::optimize(&mut entry.kernel);
        entry
    })
}

fn adds_floats(function: &Function) -> bool {
    let kernel = &function.kernel;
    Analyses::new(kernel)
        .instructions()
        .any(|it| matches!(kernel[it.1].op, Op::Binary(BinaryOp::FAdd | BinaryOp::FSub, ..)))
}

/// A function whose arguments and variables have been given places in an entry point.
struct Callee<'f> {
    kernel: &'f Kernel,
    leaves: FxHashMap<Value, Value>,
    /// The leaves that are its index or its operands, each with its number.
    inputs: Vec<(Value, usize)>,
    has_floats: bool,
}

impl<'f> Callee<'f> {
    fn new(function: &'f Function, entry: &mut Function) -> Callee<'f> {
        let (kernel, analyses) = (&function.kernel, Analyses::new(&function.kernel));
        // The reduced type does not tell, since floats may travel as the bits of integers.
        let has_floats = analyses.instructions().any(|(_, inst)| kernel.ty(inst).is_float());
        let mut callee = Callee { kernel, leaves: FxHashMap::default(), inputs: Vec::new(), has_floats };
        for leaf in kernel.used_leaves(&analyses.cfg) {
            match (&kernel[leaf].op, function.parameter_of(leaf)) {
                (&Op::Index(number), _) | (_, Some(Parameter::Operand(number))) => {
                    callee.inputs.push((leaf, number.into()))
                }
                (&Op::Address(variable), _) => {
                    _ = callee.leaves.insert(leaf, entry.kernel.add_variable(kernel[variable].clone()))
                }
                (&Op::Argument { index, .. }, Some(parameter)) => {
                    let declared = &kernel.arguments[index as usize];
                    let argument = entry.parameter(parameter, kernel.ty(leaf), || declared.name.clone());
                    let place = entry.parameters.iter().position(|&known| known == parameter).unwrap_or_default();
                    entry.kernel.arguments[place].kind = declared.kind;
                    callee.leaves.insert(leaf, argument);
                }
                _ => {}
            }
        }
        callee
    }

    fn call(&self, ir: &mut Builder, inputs: &[Value], ty: Type) -> Value {
        let mut leaves = self.leaves.clone();
        leaves.extend(self.inputs.iter().map(|&(leaf, number)| (leaf, inputs[number])));
        ir.inline(self.kernel, &leaves, ty)
    }
}

/// The indices `start + own`, `start + own + step` and so on, below `end`. Only `own` differs within a group.
struct Share {
    start: Value,
    end: Value,
    own: Value,
    step: Value,
}

type Element<'a> = &'a dyn Fn(&mut Builder, Value) -> Value;

struct Reducer<'k, 'f> {
    ir: Builder<'k>,
    combiner: Callee<'f>,
    ty: Type,
    identity: Value,
    partials: Value,
    /// The largest group.
    group: u32,
    reduction: Reduction,
}

impl Reducer<'_, '_> {
    fn combine(&mut self, a: Value, b: Value) -> Value {
        self.combiner.call(&mut self.ir, &[a, b], self.ty)
    }

    fn partial(&mut self, index: Value) -> Value {
        self.ir.offset(self.partials, index, self.ty.bytes())
    }

    fn place_in_grid(&mut self) -> [Value; 5] {
        use Builtin::*;
        [GlobalId, LocalId, GroupId, GroupSize, GroupCount].map(|builtin| self.ir.builtin(builtin, 0, Type::I32))
    }

    fn reduce(&mut self, body: &Callee, [start, end, chunk]: [Value; 3]) {
        let ([global, local, group, size, groups], ty) = (self.place_in_grid(), self.ty);
        let element = |ir: &mut Builder, index| body.call(ir, &[index], ty);
        let ir = &mut self.ir;
        if self.reduction.spread == Spread::Strides {
            let share = Share { start, end, own: global, step: ir.binary(BinaryOp::Mul, size, groups) };
            let (total, slot) = (self.cascade(share, Reduction::RUN, &element), self.partial(group));
            return self.reduce_group(total, slot);
        }
        let skipped = ir.binary(BinaryOp::Mul, group, chunk);
        let from = ir.binary(BinaryOp::Add, start, skipped);
        let to = ir.binary(BinaryOp::Add, from, chunk);
        let to = ir.binary(BinaryOp::UMin, to, end);
        // Earlier slices of the launch have left their partial results.
        let earlier_groups = ir.binary(BinaryOp::UDiv, start, chunk);
        let earlier = ir.binary(BinaryOp::Mul, earlier_groups, size);
        let place = ir.binary(BinaryOp::Add, earlier, global);
        let share = Share { start: from, end: to, own: local, step: size };
        let (total, slot) = (self.cascade(share, Reduction::RUN, &element), self.partial(place));
        self.ir.store(slot, total);
    }

    /// In chunks, a group of several work-items leaves that many partial results, for a group of one.
    fn finish(&mut self, count: Value, result: Value) {
        let ([_, local, _, size, _], ty, partials) = (self.place_in_grid(), self.ty, self.partials);
        let share = Share { start: self.ir.int(Type::I32, 0), end: count, own: local, step: size };
        // The partial results are few, so short runs cost nothing here.
        let total = self.cascade(share, Reduction::FAN_IN, &|ir, index| {
            let slot = ir.offset(partials, index, ty.bytes());
            ir.load(ty, slot)
        });
        if self.reduction.spread == Spread::Strides {
            return self.reduce_group(total, result);
        }
        let (alone, slot) = (self.ir.compare_imm(Predicate::Eq, size, 1), self.partial(local));
        let last = self.ir.split(alone);
        self.ir.store(slot, total);
        self.ir.block = last;
        self.ir.store(result, total);
    }

    /// Combines the elements of a share, in runs of `run`. The work-items of a group take the same path from run to
    /// run, which lets a CPU keep them in one vector.
    fn cascade(&mut self, share: Share, run: u64, element: Element) -> Value {
        let (ir, levels) = (&mut self.ir, self.reduction.levels as usize);
        if !self.combiner.has_floats {
            let first = ir.binary(BinaryOp::Add, share.start, share.own);
            return self.fold([first, share.end, share.step], element);
        }
        let initial = [vec![share.start, ir.int(Type::I32, 0)], vec![self.identity; levels]].concat();
        let (header, state) = ir.block_taking(&initial);
        let (latch, passed_on) = ir.block_taking(&state[2..]);
        ir.jump(header, &initial);
        ir.block = header;

        let (start, runs, mut totals) = (state[0], ir.binary_imm(BinaryOp::Add, state[1], 1), state[2..].to_vec());
        let span = ir.binary_imm(BinaryOp::Mul, share.step, run as i64);
        let (first, next) = (ir.binary(BinaryOp::Add, start, share.own), ir.binary(BinaryOp::Add, start, span));
        // Unsigned, since the last step may carry an index past the largest int.
        let (end, more) = (ir.binary(BinaryOp::UMin, next, share.end), ir.compare(Predicate::ULt, next, share.end));
        let mut carried = self.fold([first, end, share.step], element);

        // A level that is full is emptied into the one above. After the last run, they all are.
        for level in 0..levels {
            carried = self.combine(totals[level], carried);
            totals[level] = carried;
            let ir = &mut self.ir;
            let has_room = if level + 1 < levels {
                let taken = ir.binary_imm(BinaryOp::And, runs, Reduction::FAN_IN.pow(level as u32 + 1) as i64 - 1);
                ir.compare_imm(Predicate::Ne, taken, 0)
            } else {
                ir.bool(true)
            };
            let (stays, emptied) = (ir.binary(BinaryOp::And, more, has_room), ir.kernel.add_block());
            ir.branch(stays, Edge::new(latch, &totals), emptied);
            ir.block = emptied;
            totals[level] = self.identity;
        }
        Builder::new(self.ir.kernel, latch).jump(header, &[vec![next, runs], passed_on].concat());
        carried
    }

    /// Combines the identity with `element` of each of `first`, `first + step` and so on, below `end`.
    fn fold(&mut self, [first, end, step]: [Value; 3], element: Element) -> Value {
        let has_more = |ir: &mut Builder, state: &[Value]| ir.compare(Predicate::ULt, state[0], end);
        let take_next = |ir: &mut Builder, state: &[Value]| {
            let value = element(ir, state[0]);
            let total = self.combiner.call(ir, &[state[1], value], self.ty);
            vec![ir.binary(BinaryOp::Add, state[0], step), total]
        };
        self.ir.loop_while(&[first, self.identity], has_more, take_next)[1]
    }

    /// Combines the values of a group whose size is a power of two, as a tree, and stores the result.
    fn reduce_group(&mut self, value: Value, result: Value) {
        let ([_, local, _, size, _], ty, ir) = (self.place_in_grid(), self.ty, &mut self.ir);
        let bytes = ty.bytes();
        let totals = ir.kernel.reserve("totals", Space::Local, self.group * bytes, bytes);
        let own = ir.offset(totals, local, bytes);
        ir.store(own, value);
        let (header, state) = ir.block_taking(&[size]);
        ir.jump(header, &[size]);
        ir.block = header;
        ir.push(Op::Barrier(Scope::Group), Type::Void);
        let half = ir.binary_imm(BinaryOp::LShr, state[0], 1);
        let finished = ir.compare_imm(Predicate::Eq, half, 0);
        let done = ir.split(finished);

        let active = ir.compare(Predicate::ULt, local, half);
        ir.if_then(active, &[], |ir| {
            let other = ir.offset(own, half, bytes);
            let operands = [own, other].map(|pointer| ir.load(ty, pointer));
            let both = self.combiner.call(ir, &operands, ty);
            ir.store(own, both);
            Vec::new()
        });
        ir.jump(header, &[half]);

        ir.block = done;
        let first = ir.compare_imm(Predicate::Eq, local, 0);
        ir.block = ir.split(first);
        let total = ir.load(ty, own);
        ir.store(result, total);
    }
}
