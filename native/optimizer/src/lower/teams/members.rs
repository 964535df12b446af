//! Where a work-item stands in its team, and how the members exchange values.

use zonda_ir::{BinaryOp, Builder, Builtin, Conversion, Op, Predicate, Scope, Space, Type, Value};

/// Along a group come first `across` iterations side by side, then the `size` members of each, and then further teams.
pub struct Team {
    pub size: u32,
    pub across: u32,
    pub sub_group: u32,
    /// This work-item's number in its team.
    pub member: Value,
}

impl Team {
    /// Also gives the number of the team in a group of this size.
    pub fn new(ir: &mut Builder, [size, across]: [u32; 2], sub_group: u32, group: [u32; 2]) -> (Team, Value) {
        let own = ir.builtin(Builtin::LocalId, 0, Type::I32);
        let rest = ir.binary_imm(BinaryOp::UDiv, own, across.into());
        let (member, earlier) = match size * across == group[0] {
            true if group[1] > 1 => (rest, ir.builtin(Builtin::LocalId, 1, Type::I32)),
            true => (rest, ir.int(Type::I32, 0)),
            false => {
                (ir.binary_imm(BinaryOp::URem, rest, size.into()), ir.binary_imm(BinaryOp::UDiv, rest, size.into()))
            }
        };
        let (first, beside) =
            (ir.binary_imm(BinaryOp::Mul, earlier, across.into()), ir.binary_imm(BinaryOp::URem, own, across.into()));
        (Team { size, across, sub_group, member }, ir.binary(BinaryOp::Add, first, beside))
    }

    pub fn is_member(&self, ir: &mut Builder, number: Value) -> Value {
        ir.compare(Predicate::Eq, self.member, number)
    }

    pub fn is_first(&self, ir: &mut Builder) -> Value {
        ir.compare_imm(Predicate::Eq, self.member, 0)
    }

    pub fn wait(&self, ir: &mut Builder) {
        let scope = if self.size * self.across > self.sub_group { Scope::Group } else { Scope::SubGroup };
        ir.push(Op::Barrier(scope), Type::Void);
    }

    /// The values as another member has them. A team that is a whole group must wait once more before it comes here again.
    pub fn of_member(&self, ir: &mut Builder, values: &[Value], member: Value) -> Vec<Value> {
        if self.size > self.sub_group {
            return self.through_local_memory(ir, values, member);
        }
        let own = ir.builtin(Builtin::SubGroupLane, 0, Type::I32);
        let others = i64::from(self.sub_group - 1) & !i64::from((self.size - 1) * self.across);
        let (first, skipped) =
            (ir.binary_imm(BinaryOp::And, own, others), ir.binary_imm(BinaryOp::Mul, member, self.across.into()));
        let lane = ir.binary(BinaryOp::Add, first, skipped);
        values.iter().map(|&value| shuffle(ir, value, lane)).collect()
    }

    fn through_local_memory(&self, ir: &mut Builder, values: &[Value], member: Value) -> Vec<Value> {
        let words = Vec::from_iter(values.iter().map(|&value| to_word(ir, value)));
        let cells = Vec::from_iter(words.iter().map(|_| ir.kernel.reserve("passed", Space::Local, 8, 8)));
        let is_own = self.is_member(ir, member);
        ir.if_then(is_own, &[], |ir| {
            cells.iter().zip(&words).for_each(|(&cell, &word)| ir.store(cell, word));
            Vec::new()
        });
        self.wait(ir);
        let load = |((cell, word), &value)| {
            let word = ir.load(ir.ty(word), cell);
            from_word(ir, word, ir.ty(value))
        };
        cells.into_iter().zip(words).zip(values).map(load).collect()
    }

    /// Combines the members' states, and gives each of them the result.
    pub fn gather(
        &self,
        ir: &mut Builder,
        mut state: Vec<Value>,
        combine: impl Fn(&mut Builder, [&[Value]; 2]) -> Vec<Value>,
    ) -> Vec<Value> {
        let (span, lane) = (self.size * self.across, ir.builtin(Builtin::SubGroupLane, 0, Type::I32));
        for bit in self.across.ilog2()..span.min(self.sub_group).ilog2() {
            let partner = ir.binary_imm(BinaryOp::Xor, lane, 1 << bit);
            let other = Vec::from_iter(state.iter().map(|&value| shuffle(ir, value, partner)));
            state = combine(ir, [&state, &other]);
        }
        if span <= self.sub_group || state.is_empty() {
            return state;
        }

        // The team's sub-groups are the whole group. Each leaves its part in local memory.
        let (own, parts) = (ir.builtin(Builtin::LocalId, 0, Type::I32), span / self.sub_group);
        let (part, beside) = (
            ir.binary_imm(BinaryOp::UDiv, own, self.sub_group.into()),
            ir.binary_imm(BinaryOp::URem, own, self.across.into()),
        );
        let mut columns = Vec::new();
        for &value in &state {
            let bytes = ir.ty(value).bytes();
            let all = ir.kernel.reserve("parts", Space::Local, parts * self.across * bytes, 8);
            let column = ir.offset(all, beside, bytes);
            let place = ir.offset(column, part, self.across * bytes);
            ir.store(place, value);
            columns.push((column, ir.ty(value)));
        }
        self.wait(ir);
        let read = |part: u32| {
            let load = |&(column, ty): &(Value, Type)| {
                let place = ir.offset_bytes(column, (part * self.across * ty.bytes()).into());
                ir.load(ty, place)
            };
            Vec::from_iter(columns.iter().map(load))
        };
        let mut all = Vec::from_iter((0..parts).map(read));
        while all.len() > 1 {
            all = all.chunks(2).map(|pair| combine(ir, [&pair[0], &pair[1]])).collect();
        }
        all.swap_remove(0)
    }
}

/// Of a value of any type.
fn shuffle(ir: &mut Builder, value: Value, lane: Value) -> Value {
    let word = to_word(ir, value);
    let word = ir.push(Op::Shuffle { value: word, lane }, ir.ty(word));
    from_word(ir, word, ir.ty(value))
}

/// The value as a number of 32 or 64 bits.
fn to_word(ir: &mut Builder, value: Value) -> Value {
    match ir.ty(value) {
        Type::I32 | Type::I64 | Type::F32 | Type::F64 => value,
        Type::Bool => {
            let [no, yes] = [0, 1].map(|bit| ir.int(Type::I32, bit));
            ir.select(value, yes, no)
        }
        ty => {
            let bits = ir.bits(value);
            ir.resize(bits, if ty.bits() == 64 { Type::I64 } else { Type::I32 }, false)
        }
    }
}

fn from_word(ir: &mut Builder, word: Value, ty: Type) -> Value {
    match ty {
        Type::I32 | Type::I64 | Type::F32 | Type::F64 => word,
        Type::Bool => ir.compare_imm(Predicate::Ne, word, 0),
        _ => {
            let bits = ir.resize(word, Type::int_of_width(ty.bits()).unwrap_or(Type::I64), false);
            ir.convert(Conversion::Bitcast, bits, ty)
        }
    }
}
