//! Random kernels whose results do not depend on the order of their work-items.

use fastrand::Rng;
use strum::IntoEnumIterator;
use zonda_ir::BinaryOp::{self, *};
use zonda_ir::{
    ArgumentKind, AtomicOp, Block, Builder, Builtin, Conversion, Kernel, Op, Predicate, Scope, Space, Type, UnaryOp,
    Value, is_well_typed,
};

use crate::operations::{NUMBERS, canonical, edge_values, specified};
use crate::{Grid, Input};

/// The elements, of any type, that a kernel may read from its table.
const TABLE: i64 = 512;
const PRIVATE_ELEMENTS: i64 = 4;
const SUB_GROUP_SIZE: u32 = 8;

pub struct Case {
    pub kernel: Kernel,
    pub grid: Grid,
    pub inputs: Vec<Input>,
}

struct Generator<'k> {
    b: Builder<'k>,
    rng: Rng,
    grid: Grid,
    table: Value,
    out: Value,
    counters: Value,
    /// The same for all work-items, and small.
    limit: Value,
    /// The work-item's number in the launch.
    item: Value,
    /// What may be used here.
    values: Vec<Value>,
    indices: Vec<Value>,
    variables: Vec<(Value, Type)>,
    array: (Value, Type),
    /// Addresses in the array that the headers of earlier loops have computed.
    elements: Vec<Value>,
    /// Where a statement may jump to, out of those around it.
    exits: Vec<Block>,
    /// Whether the whole group is sure to be here.
    together: bool,
    uses_groups: bool,
    out_bytes: i64,
    budget: u32,
}

pub fn generate(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let grid = match rng.u32(..5) {
        0 => Grid::line(rng.u32(1..80), rng.u32(1..3)),
        1 => Grid::line(64, 2),
        2 => Grid { size: [rng.u32(1..6), rng.u32(1..5), 2], count: [1, 2, rng.u32(1..3)] },
        3 => Grid { size: [16, 2, 1], count: [rng.u32(1..3), 2, 1] },
        _ => Grid::line(rng.u32(100..200), 1),
    };
    let mut kernel = Kernel::new(format!("seed {seed}"));
    kernel.sub_group_size = Some(SUB_GROUP_SIZE);
    let [table, out, counters] = ["table", "out", "counters"].map(|name| kernel.add_argument(name, Type::GLOBAL_PTR));
    kernel
        .arguments
        .iter_mut()
        .filter(|_| !seed.is_multiple_of(4))
        .for_each(|argument| argument.kind = ArgumentKind::Restrict);
    let limit = kernel.add_argument("limit", Type::I32);
    let mut b = Builder::new(&mut kernel, Kernel::ENTRY);
    let item = linear_id(&mut b, Builtin::GlobalId, [0, 1].map(|axis| grid.size[axis] * grid.count[axis]));
    let mut generator = Generator {
        indices: vec![
            item,
            limit,
            b.builtin(Builtin::GlobalId, 0, Type::I32),
            b.builtin(Builtin::GlobalId, 1, Type::I32),
        ],
        b,
        grid,
        table,
        out,
        counters,
        limit,
        item,
        values: Vec::new(),
        variables: Vec::new(),
        array: (table, Type::I32),
        elements: Vec::new(),
        exits: Vec::new(),
        together: true,
        uses_groups: rng.u32(..3) == 0,
        out_bytes: 0,
        budget: rng.u32(4..40),
        rng,
    };
    generator.kernel();
    let Generator { mut rng, out_bytes, .. } = generator;
    let mut table = Vec::new();
    for _ in 0..TABLE * 7 {
        let ty = NUMBERS[rng.usize(2..6)];
        let bits = if rng.bool() { rng.choice(edge_values(ty)).unwrap() } else { rng.u64(..) };
        table.extend(bits.to_le_bytes());
    }
    let buffers = [table, vec![0xee; out_bytes as usize], vec![0; 1024]].map(Input::Buffer);
    Case { kernel, grid, inputs: buffers.into_iter().chain([Input::Number(rng.u64(1..150))]).collect() }
}

fn linear_id(b: &mut Builder, builtin: Builtin, extent: [u32; 2]) -> Value {
    let mut id = b.builtin(builtin, 2, Type::I32);
    for axis in [1, 0] {
        let (start, position) = (b.binary_imm(Mul, id, extent[axis].into()), b.builtin(builtin, axis as u8, Type::I32));
        id = b.binary(Add, start, position);
    }
    id
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.rng.usize(..among.len())]
    }

    fn variable(&mut self, space: Space, size: u32) -> Value {
        let name = format!("v{}", self.b.kernel.variables.len());
        self.b.kernel.reserve(name, space, size, 8)
    }

    fn kernel(&mut self) {
        for _ in 0..self.rng.u32(1..6) {
            let ty = self.pick(&NUMBERS);
            let (variable, value) = (self.variable(Space::Private, 8), self.expression(ty, 1));
            self.b.store(variable, value);
            self.variables.push((variable, ty));
        }
        let ty = self.pick(&NUMBERS);
        self.array = (self.variable(Space::Private, ty.bytes() * PRIVATE_ELEMENTS as u32), ty);
        for at in 0..PRIVATE_ELEMENTS {
            let (pointer, value) = (self.b.offset_bytes(self.array.0, at * i64::from(ty.bytes())), self.leaf(ty));
            self.b.store(pointer, value);
        }
        while self.budget > 0 {
            self.statement(0);
        }
        for (variable, ty) in self.variables.clone() {
            let value = self.b.load(ty, variable);
            self.output(value);
        }
    }

    /// An `I32` that is often the same, or evenly spaced, across work-items.
    fn index(&mut self, depth: u32) -> Value {
        if depth == 0 {
            return self.indices[self.rng.usize(..self.indices.len())];
        }
        let a = self.index(depth - 1);
        match self.rng.u32(..10) {
            0 => self.expression(Type::I32, depth - 1),
            1 | 2 => {
                let step = self.pick(&[1, -1, -5, 20, 0x7fff_ffc0]);
                self.b.binary_imm(Add, a, step)
            }
            3 => {
                let (op, by) = self.pick(&[
                    (Mul, 2),
                    (Mul, 3),
                    (Mul, 4),
                    (Shl, 1),
                    (AShr, 7),
                    (And, 127),
                    (SRem, 130),
                    (SDiv, 140),
                ]);
                self.b.binary_imm(op, a, by)
            }
            4 => {
                let op = self.pick(&[SRem, URem, SDiv, UDiv, And, SMin, UMin, SMax]);
                self.b.binary(op, a, self.limit)
            }
            5 => {
                let (condition, other) = (self.condition(0), self.index(0));
                self.b.select(condition, a, other)
            }
            6 | 7 => {
                let (op, other) = (self.pick(&[Add, Add, Sub]), self.index(0));
                self.b.binary(op, a, other)
            }
            _ => a,
        }
    }

    fn condition(&mut self, depth: u32) -> Value {
        let kind = self.rng.u32(..if depth == 0 { 2 } else { 5 });
        let (a, b) = match kind {
            0 => (self.index(depth), self.index(0)),
            1 => (self.index(depth), self.b.int(Type::I32, self.rng.i64(0..70))),
            2 => {
                let (op, a, b) = (self.pick(&[And, Or, Xor]), self.condition(depth - 1), self.condition(depth - 1));
                let b = if self.rng.bool() { self.b.unary(UnaryOp::Not, b) } else { b };
                return self.b.binary(op, a, b);
            }
            _ => {
                let ty = self.pick(&NUMBERS);
                (self.expression(ty, depth - 1), self.expression(ty, depth - 1))
            }
        };
        let fitting: Vec<_> = Predicate::iter().filter(|it| it.is_float() == self.b.ty(a).is_float()).collect();
        let predicate = self.pick(&fitting);
        self.b.compare(predicate, a, b)
    }

    fn leaf(&mut self, ty: Type) -> Value {
        let values: Vec<_> = self.values.iter().copied().filter(|&value| self.b.ty(value) == ty).collect();
        let variables: Vec<_> = self.variables.iter().filter(|it| it.1 == ty).map(|it| it.0).collect();
        match self.rng.u32(..8) {
            0..3 if !variables.is_empty() => {
                let variable = self.pick(&variables);
                self.b.load(ty, variable)
            }
            0..5 if !values.is_empty() => self.pick(&values),
            5 => {
                let bits = self.pick(&edge_values(ty));
                self.b.kernel.constant(ty, bits)
            }
            _ => {
                let index = self.index(0);
                if ty.is_int() { self.b.resize(index, ty, true) } else { self.b.convert(Conversion::SToF, index, ty) }
            }
        }
    }

    fn read_table(&mut self, ty: Type, index: Value) -> Value {
        let load = |this: &mut Self, index: Value| {
            let index = if this.rng.bool() { this.b.resize(index, Type::I64, this.rng.bool()) } else { index };
            let stride = ty.bytes() * this.pick(&[1, 1, 1, 1, 2, 3, 4, 7]);
            let pointer = this.b.offset(this.table, index, stride);
            this.b.load(ty, pointer)
        };
        if self.rng.bool() {
            let op = self.pick(&[And, UMin]);
            let index = self.b.binary_imm(op, index, TABLE - 1);
            return load(self, index);
        }
        let (inside, otherwise) = (self.b.compare_imm(Predicate::ULt, index, TABLE), self.leaf(ty));
        let (taken, (join, results)) = (self.b.kernel.add_block(), self.b.block_taking(&[otherwise]));
        self.b.branch(inside, taken, zonda_ir::Edge::new(join, &[otherwise]));
        self.b.block = taken;
        let value = load(self, index);
        self.b.jump(join, &[value]);
        self.b.block = join;
        results[0]
    }

    fn element(&mut self) -> Value {
        if !self.elements.is_empty() && self.rng.bool() {
            return self.elements[self.rng.usize(..self.elements.len())];
        }
        let index = self.index(1);
        let index = self.b.binary_imm(And, index, PRIVATE_ELEMENTS - 1);
        self.b.offset(self.array.0, index, self.array.1.bytes())
    }

    fn expression(&mut self, ty: Type, depth: u32) -> Value {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        match self.rng.u32(..12) {
            0 => {
                let ops: Vec<_> = UnaryOp::iter().filter(|op| op.is_float() == ty.is_float()).collect();
                let (op, a) = (self.pick(&ops), self.expression(ty, depth));
                self.b.unary(op, a)
            }
            1 | 2 => {
                let index = self.index(depth + 1);
                self.read_table(ty, index)
            }
            3 => {
                let (condition, a, b) = (self.condition(depth), self.expression(ty, depth), self.leaf(ty));
                self.b.select(condition, a, b)
            }
            4 => {
                let from = self.pick(&NUMBERS);
                let a = self.expression(from, depth);
                let a = canonical(&mut self.b, a);
                let fits = |&it: &Conversion| is_well_typed(self.b.kernel, &Op::Convert(it, a), ty);
                match self.rng.choice(Conversion::iter().filter(fits).collect::<Vec<_>>()) {
                    Some(conversion) => self.b.convert(conversion, a, ty),
                    None => self.leaf(ty),
                }
            }
            5 if ty.is_float() => {
                let [a, b, c] = [depth, 0, 0].map(|depth| self.expression(ty, depth));
                self.b.fma(a, b, c)
            }
            6 if ty == self.array.1 && self.array.0 != self.table => {
                let pointer = self.element();
                self.b.load(ty, pointer)
            }
            kind => {
                let mut ops: Vec<_> =
                    BinaryOp::iter().filter(|op| op.is_float() == ty.is_float() && !op.is_abstract()).collect();
                ops.truncate(if kind % 2 == 0 { 3 } else { ops.len() });
                let (op, a, b) = (self.pick(&ops), self.expression(ty, depth), self.expression(ty, depth));
                // A signalling NaN from the table is quietened by the interpreter's minimum and maximum.
                let [a, b] = [a, b].map(|it| if matches!(op, FMin | FMax) { canonical(&mut self.b, it) } else { it });
                specified(&mut self.b, op, a, b)
            }
        }
    }

    /// Stores to a place of this work-item's own.
    fn output(&mut self, value: Value) {
        let (value, items) = (canonical(&mut self.b, value), self.grid.items() as i64);
        let index = match self.rng.u32(..5) {
            0 => self.b.binary_imm(Xor, self.item, 5),
            1 => self.b.binary_imm(Mul, self.item, self.rng.i64(2..5)),
            _ => self.item,
        };
        let (area, bytes) = (self.b.offset_bytes(self.out, self.out_bytes), self.b.ty(value).bytes());
        let pointer = self.b.offset(area, index, bytes);
        self.b.store(pointer, value);
        self.out_bytes += (4 * items + 8) * 8;
    }

    /// Statements whose values and exits end with them.
    fn scope(&mut self, depth: u32, together: bool, exits: &[Block]) {
        let (outer, was_together) = ((self.values.len(), self.indices.len(), self.exits.clone()), self.together);
        let elements = self.elements.len();
        self.together &= together;
        self.exits.extend(exits);
        for _ in 0..self.rng.u32(1..5) {
            self.statement(depth + 1);
        }
        self.values.truncate(outer.0);
        self.indices.truncate(outer.1);
        self.elements.truncate(elements);
        (self.exits, self.together) = (outer.2, was_together);
    }

    fn statement(&mut self, depth: u32) {
        self.budget = self.budget.saturating_sub(1);
        let nests = depth < 4 && self.budget > 0;
        match self.rng.u32(..16) {
            0 | 1 if nests => self.conditional(depth),
            2 | 3 if nests => self.cycle(depth),
            4 | 5 if !self.exits.is_empty() || !self.uses_groups => self.leave(),
            6 => self.atomic(),
            15 if nests => self.walk_row(depth),
            7 | 8 if self.uses_groups && self.together => self.exchange(),
            9 => {
                let (value, pointer) = (self.expression(self.array.1, 1), self.element());
                self.b.store(pointer, value);
            }
            10 => {
                let index = self.index(2);
                self.indices.push(index);
            }
            11 | 12 => {
                let ty = self.pick(&NUMBERS);
                let value = self.expression(ty, 2);
                self.values.push(value);
                self.output(value);
            }
            _ => {
                let (variable, ty) = self.variables[self.rng.usize(..self.variables.len())];
                let value = self.expression(ty, 2);
                self.b.store(variable, value);
            }
        }
    }

    fn conditional(&mut self, depth: u32) {
        let uniform = self.rng.u32(..4) == 0;
        let condition = if uniform { self.b.compare_imm(Predicate::SLt, self.limit, 75) } else { self.condition(1) };
        let [then, otherwise, join] = [(); 3].map(|()| self.b.kernel.add_block());
        self.b.branch(condition, then, otherwise);
        for side in [then, otherwise] {
            self.b.block = side;
            if side == then || self.rng.bool() {
                self.scope(depth, uniform, if uniform { &[] } else { std::slice::from_ref(&join) });
            }
            self.b.jump(join, &[]);
        }
        self.b.block = join;
    }

    fn cycle(&mut self, depth: u32) {
        let uniform = self.rng.bool();
        let turns = if uniform { self.limit } else { self.index(1) };
        let (turns, zero) = (self.b.binary_imm(And, turns, 3), self.b.int(Type::I32, 0));
        let ((header, state), [body, latch, exit]) =
            (self.b.block_taking(&[zero]), [(); 3].map(|()| self.b.kernel.add_block()));
        self.b.jump(header, &[zero]);
        self.b.block = header;
        let at = self.b.binary_imm(And, state[0], PRIVATE_ELEMENTS - 1);
        self.elements.push(self.b.offset(self.array.0, at, self.array.1.bytes()));
        let more = self.b.compare(Predicate::SLe, state[0], turns);
        self.b.branch(more, body, exit);
        self.b.block = body;
        // The counter stays in scope after the loop, where it differs with the turn at which a work-item left.
        self.indices.push(state[0]);
        let keeps_together = uniform && self.together && self.uses_groups && self.rng.bool();
        self.scope(depth, keeps_together, &[latch, exit, exit][..if keeps_together { 0 } else { 3 }]);
        self.b.jump(latch, &[]);
        self.b.block = latch;
        let next = self.b.binary_imm(Add, state[0], 1);
        self.b.jump(header, &[next]);
        self.b.block = exit;
    }

    /// A loop along a stretch of the table and a row of the output that are this work-item's own.
    fn walk_row(&mut self, depth: u32) {
        const ROW: i64 = 41;
        let (ty, start) = (self.pick(&NUMBERS), self.index(2));
        let length = if self.rng.bool() { self.limit } else { self.index(1) };
        let (start, length) = (self.b.binary_imm(And, start, TABLE - 1), self.b.binary_imm(URem, length, ROW));
        let (area, zero) = (self.b.offset_bytes(self.out, self.out_bytes), self.b.int(Type::I32, 0));
        let row = self.b.binary_imm(Mul, self.item, ROW);
        self.out_bytes += 8 * ROW * self.grid.items() as i64;
        let ((header, state), [body, exit]) =
            (self.b.block_taking(&[zero]), [(); 2].map(|()| self.b.kernel.add_block()));
        self.b.jump(header, &[zero]);
        self.b.block = header;
        let more = self.b.compare(Predicate::SLt, state[0], length);
        self.b.branch(more, body, exit);
        self.b.block = body;
        let [from, to] = [(self.table, start), (area, row)].map(|(base, first)| {
            let index = self.b.binary(Add, first, state[0]);
            self.b.offset(base, index, ty.bytes())
        });
        let (value, other) = (self.b.load(ty, from), if self.rng.bool() { self.b.load(ty, to) } else { self.leaf(ty) });
        if self.rng.u32(..3) == 0 {
            self.scope(depth + 2, false, &[exit]);
        }
        let sum = self.b.binary(if ty.is_float() { FAdd } else { Add }, value, other);
        let (sum, next) = (canonical(&mut self.b, sum), self.b.binary_imm(Add, state[0], 1));
        self.b.store(to, sum);
        self.b.jump(header, &[next]);
        self.b.block = exit;
    }

    /// Breaks, continues, returns, or fails as a checked kernel does.
    fn leave(&mut self) {
        let condition = self.condition(1);
        let [taken, next] = [(); 2].map(|()| self.b.kernel.add_block());
        self.b.branch(condition, zonda_ir::Edge { rare: self.rng.u32(..4) > 0, ..taken.into() }, next);
        self.b.block = taken;
        if self.rng.bool() {
            let value = self.leaf(Type::I32);
            self.output(value);
        }
        if !self.exits.is_empty() && (self.uses_groups || self.rng.u32(..4) > 0) {
            let target = self.exits[self.rng.usize(..self.exits.len())];
            self.b.jump(target, &[]);
        } else if self.rng.bool() {
            self.fault();
        }
        self.b.block = next;
    }

    /// All faults of a kernel may share one block.
    fn fault(&mut self) {
        let detail = self.index(1);
        let claims = |block: &Block| {
            self.b.kernel[*block].insts.iter().any(|&inst| matches!(self.b.kernel[inst].op, Op::CompareSwap { .. }))
        };
        if let Some(shared) = self.b.kernel.block_ids().find(claims).filter(|_| self.rng.bool()) {
            return self.b.jump(shared, &[detail]);
        }
        let (block, params) = self.b.block_taking(&[detail]);
        self.b.jump(block, &[detail]);
        self.b.block = block;
        let [zero, one] = [0, 1].map(|number| self.b.int(Type::I32, number));
        self.b.compare_swap(self.counters, zero, one);
        self.output(params[0]);
    }

    fn atomic(&mut self) {
        let ops: Vec<_> = AtomicOp::iter()
            .filter(|op| !matches!(op, AtomicOp::Exchange | AtomicOp::FAdd) && !op.is_abstract())
            .collect();
        let (kind, is_long) = (self.rng.usize(..ops.len()) * usize::from(self.rng.bool()), self.rng.bool());
        let (value, index) = (self.expression(if is_long { Type::I64 } else { Type::I32 }, 1), self.index(0));
        let area = self.b.offset_bytes(self.counters, 8 + 64 * kind as i64 + 32 * i64::from(is_long));
        let index = self.b.binary_imm(And, index, 3);
        let pointer = self.b.offset(area, index, 8);
        self.b.atomic(ops[kind], pointer, value);
    }

    /// Takes a value from another work-item, by a shuffle or through local memory.
    fn exchange(&mut self) {
        let (ty, size) = (self.pick(&NUMBERS), self.grid.size.iter().product::<u32>());
        let (value, from) = (self.expression(ty, 1), self.index(1));
        let taken = if ty.bits() >= 32 && size % SUB_GROUP_SIZE == 0 && self.rng.bool() {
            let own = self.b.builtin(Builtin::SubGroupLane, 0, Type::I32);
            let lane = if self.rng.bool() { self.b.binary(Xor, own, from) } else { from };
            let lane = self.b.binary_imm(URem, lane, SUB_GROUP_SIZE.into());
            self.b.push(Op::Shuffle { value, lane }, ty)
        } else {
            let tile = self.variable(Space::Local, size * ty.bytes());
            let own = linear_id(&mut self.b, Builtin::LocalId, [self.grid.size[0], self.grid.size[1]]);
            let from = self.b.binary_imm(URem, from, size.into());
            let [own, from] = [own, from].map(|index| self.b.offset(tile, index, ty.bytes()));
            self.b.store(own, value);
            self.b.push(Op::Barrier(Scope::Group), Type::Void);
            let taken = self.b.load(ty, from);
            self.b.push(Op::Barrier(Scope::Group), Type::Void);
            taken
        };
        self.values.push(taken);
        self.output(taken);
    }
}
