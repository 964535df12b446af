//! The low-level form between the vectoriser and the code generators.
//!
//! A value is one number, or one for each of the function's `width` lanes. The lane types are `Bool`, `I32`, `I64`,
//! `F32` and `F64`; a vector of `Bool` is a mask. The [`Builder`] lets a variable be assigned many times, and emits
//! only what the generator at hand has instructions for. [`Function::finish`] turns that into SSA form.

mod addresses;
mod arithmetic;
mod builder;
mod liveness;
mod memory;
mod optimize;
pub(crate) mod permute;
mod print;
mod sink;
mod ssa;

use smallvec::SmallVec;
use zonda_ir::analysis::Cfg;
use zonda_ir::{BinaryOp, Block, Conversion, Predicate, Type, UnaryOp};

pub(crate) use builder::Builder;
pub(crate) use liveness::live_in;

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub(crate) struct Var(pub u32);

impl Var {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(crate) struct Ty {
    pub lane: Type,
    pub vector: bool,
}

impl Ty {
    pub const MASK: Ty = Ty::vector(Type::Bool);

    pub const fn scalar(lane: Type) -> Ty {
        Ty { lane, vector: false }
    }

    pub const fn vector(lane: Type) -> Ty {
        Ty { lane, vector: true }
    }

    pub fn with(self, lane: Type) -> Ty {
        Ty { lane, ..self }
    }
}

/// A value that no instruction computes, and that may be used anywhere.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(crate) enum Constant {
    /// The same in every lane.
    Bits(u64),
    /// The lane's number times this.
    Steps(i64),
    /// The address of the scratch memory.
    Scratch,
}

/// Memory at `base + index * scale + offset`. A vector with no vector index lies in consecutive elements.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(crate) struct Access {
    /// A scalar `I64`.
    pub base: Var,
    /// A scalar `I64`, or a vector of `I64` or of signed `I32`.
    pub index: Option<Var>,
    /// 1, 2, 4 or 8.
    pub scale: u8,
    pub offset: i32,
    /// The size of an element. One or two bytes are the low end of an `I32`, whose other bits a load clears.
    pub bytes: u8,
    /// The memory of the other lanes is not touched, and what they load is unspecified. Only a load of
    /// consecutive elements may have an empty one.
    pub mask: Option<Var>,
    /// Scalars only.
    pub volatile: bool,
}

impl Access {
    pub fn at(base: Var, offset: u32, bytes: u32) -> Access {
        Access { base, index: None, scale: 1, offset: offset as i32, bytes: bytes as u8, mask: None, volatile: false }
    }
}

/// Operands are all scalars or all vectors, but where noted.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(crate) enum Op {
    /// The scalar at this offset in scratch memory, which nothing writes while the function runs.
    Field(u32),
    /// Only before SSA form.
    Copy(Var),
    Splat(Var),
    /// A mask as an `I64`, with lane 0 in bit 0.
    Bits(Var),
    /// The reverse of `Bits`.
    Mask(Var),
    /// Whether a mask has a lane set.
    Any(Var),
    Unary(UnaryOp, Var),
    /// A division must not overflow or be by zero. A vector may be shifted by a scalar.
    Binary(BinaryOp, Var, Var),
    Fma(Var, Var, Var),
    /// The IR's dot product of bytes, or for floats that of bfloat16s. It takes only vectors.
    Dot(Var, Var, Var),
    Compare(Predicate, Var, Var),
    Select(Var, Var, Var),
    /// For `FResize`, an `I32` is a half in its low bits.
    Convert(Conversion, Var),
    /// Lanes of two vectors, by one of the function's patterns.
    Permute(Var, Var, u32),
    Load(Access),
    Store(Access, Var),
    /// Asks for the cache line, which need not exist.
    Prefetch(Access),
    /// Of a scalar address and value. Gives the old value.
    AtomicAdd(Var, Var),
    /// Of a scalar address, the expected value and the new one. Gives the old value.
    CompareSwap(Var, Var, Var),
    Fence,
}

impl Op {
    pub fn operands_mut(&mut self) -> SmallVec<[&mut Var; 4]> {
        fn of_access(access: &mut Access) -> impl Iterator<Item = &mut Var> {
            std::iter::once(&mut access.base).chain(&mut access.index).chain(&mut access.mask)
        }
        match self {
            Op::Field(_) | Op::Fence => SmallVec::new(),
            Op::Copy(a) | Op::Splat(a) | Op::Bits(a) | Op::Mask(a) | Op::Any(a) => SmallVec::from_iter([a]),
            Op::Unary(_, a) | Op::Convert(_, a) => SmallVec::from_iter([a]),
            Op::Binary(_, a, b) | Op::Compare(_, a, b) | Op::AtomicAdd(a, b) | Op::Permute(a, b, _) => {
                SmallVec::from_iter([a, b])
            }
            Op::Fma(a, b, c) | Op::Dot(a, b, c) | Op::Select(a, b, c) | Op::CompareSwap(a, b, c) => {
                SmallVec::from_iter([a, b, c])
            }
            Op::Load(access) | Op::Prefetch(access) => of_access(access).collect(),
            Op::Store(access, value) => of_access(access).chain([value]).collect(),
        }
    }

    pub fn operands(mut self) -> SmallVec<[Var; 4]> {
        self.operands_mut().into_iter().map(|operand| *operand).collect()
    }

    pub fn has_effect(&self) -> bool {
        match self {
            Op::Load(access) => access.volatile,
            op => matches!(op, Op::Store(..) | Op::Prefetch(_) | Op::AtomicAdd(..) | Op::CompareSwap(..) | Op::Fence),
        }
    }

    pub fn is_pure(&self) -> bool {
        !self.has_effect() && !matches!(self, Op::Load(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Inst {
    /// Has the type `Void` where there is none.
    pub result: Var,
    pub op: Op,
}

#[derive(Clone, Debug)]
pub(crate) enum Exit {
    Jump(Block, Vec<Var>),
    /// On a scalar `Bool`, to blocks that nothing else leads to.
    Branch(Var, [Block; 2]),
    Return(u32),
}

impl Exit {
    pub fn targets(&self) -> &[Block] {
        match self {
            Exit::Jump(target, _) => std::slice::from_ref(target),
            Exit::Branch(_, targets) => targets,
            Exit::Return(_) => &[],
        }
    }

    pub fn operands(&self) -> &[Var] {
        match self {
            Exit::Jump(_, args) => args,
            Exit::Branch(condition, _) => std::slice::from_ref(condition),
            Exit::Return(_) => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Var] {
        match self {
            Exit::Jump(_, args) => args,
            Exit::Branch(condition, _) => std::slice::from_mut(condition),
            Exit::Return(_) => &mut [],
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct BlockData {
    pub params: Vec<Var>,
    pub insts: Vec<Inst>,
    pub exit: Exit,
    /// Seldom run.
    pub cold: bool,
}

#[derive(Clone, Copy, Debug)]
struct VarData {
    ty: Ty,
    constant: Option<Constant>,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub width: u32,
    pub blocks: Vec<BlockData>,
    vars: Vec<VarData>,
    patterns: Vec<Vec<Option<u8>>>,
    constants: rustc_hash::FxHashMap<(Ty, Constant), Var>,
}

impl Function {
    pub const ENTRY: Block = Block(0);

    pub fn var_count(&self) -> usize {
        self.vars.len()
    }

    pub fn ty(&self, var: Var) -> Ty {
        self.vars[var.index()].ty
    }

    pub fn as_constant(&self, var: Var) -> Option<Constant> {
        self.vars[var.index()].constant
    }

    /// The bits that every lane of `var` is known to have.
    pub fn as_bits(&self, var: Var) -> Option<u64> {
        match self.as_constant(var)? {
            Constant::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn add_var(&mut self, ty: Ty) -> Var {
        self.vars.push(VarData { ty, constant: None });
        Var(self.vars.len() as u32 - 1)
    }

    pub fn constant(&mut self, ty: Ty, constant: Constant) -> Var {
        *self.constants.entry((ty, constant)).or_insert_with(|| {
            self.vars.push(VarData { ty, constant: Some(constant) });
            Var(self.vars.len() as u32 - 1)
        })
    }

    pub fn bits(&mut self, ty: Ty, bits: u64) -> Var {
        self.constant(ty, Constant::Bits(bits & ty.lane.mask()))
    }

    /// [`Op::Bits`] of a full mask.
    pub fn all_lanes(&self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    pub fn cfg(&self) -> Cfg {
        Cfg::from_successors(Function::ENTRY, self.blocks.iter().map(|block| block.exit.targets().into()).collect())
    }

    /// Gives each variable one definition, and optimises. Blocks that are not reached mean nothing.
    pub fn finish(&mut self) {
        let cfg = self.cfg();
        let dominators = zonda_ir::analysis::Dominators::new(&cfg);
        ssa::construct(self, &cfg, &dominators);
        let (cfg, dominators) = optimize::run(self, cfg, dominators);
        addresses::share_counters(self, &cfg, &dominators);
        optimize::remove_dead_code(self, &cfg);
        sink::run(self, &cfg, &dominators);
    }
}

impl std::ops::Index<Block> for Function {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block.index()]
    }
}

impl std::ops::IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block.index()]
    }
}

#[cfg(test)]
mod tests {
    use zonda_ir::analysis::Dominators;

    use super::*;
    use crate::isa::Generator;
    use crate::snapshot::assert_rewrites;

    /// A sum over a row. Each turn finds the row's start anew, computes its index twice, repeats the loop's test, and
    /// makes a square that only one turn stores.
    fn wasteful_sum() -> Function {
        let mut b = Builder::new(Generator::Avx2, 8);
        let (counter, sum) = (b.var(Ty::scalar(Type::I32)), b.var(Ty::vector(Type::F32)));
        let (header, done) = (b.add_next(), b.add_next());
        [counter, sum].into_iter().for_each(|var| b.clear(var));
        b.enter(header);
        for _ in 0..2 {
            let end = b.field(Type::I32, 0);
            let more = b.compare(Predicate::SLt, counter, end);
            b.leave_if(more, false, done);
        }
        let (base, start) = (b.field(Type::I64, 8), b.field(Type::I32, 4));
        for offset in [0, 32] {
            let index = b.binary(BinaryOp::Add, start, counter);
            let index = Some(b.convert(Conversion::SExt, index, Type::I64));
            let element = b.load(Access { index, scale: 4, ..Access::at(base, offset, 4) }, b.ty(sum));
            let next = b.binary(BinaryOp::FAdd, sum, element);
            b.assign(sum, next);
        }
        let (square, onward) = (b.binary(BinaryOp::Mul, counter, counter), b.add_next());
        let is_marked = b.compare(Predicate::Eq, counter, start);
        b.leave_if(is_marked, false, onward);
        b.store(Access::at(base, 0, 4), square);
        b.enter(onward);
        let next = b.binary_imm(BinaryOp::Add, counter, 16);
        b.assign(counter, next);
        b.jump(header);
        b.block = done;
        let out = b.field(Type::I64, 16);
        b.store(Access::at(out, 0, 4), sum);
        b.function
    }

    #[test]
    fn each_pass_gives_its_snapshot() {
        let mut function = wasteful_sum();
        let cfg = function.cfg();
        let dominators = Dominators::new(&cfg);
        assert_rewrites!("ssa", function, ssa::construct(&mut function, &cfg, &dominators));
        let graph;
        assert_rewrites!("optimize", function, graph = optimize::run(&mut function, cfg, dominators));
        assert_rewrites!("addresses", function, {
            addresses::share_counters(&mut function, &graph.0, &graph.1);
            optimize::remove_dead_code(&mut function, &graph.0);
        });
        assert_rewrites!("sink", function, sink::run(&mut function, &graph.0, &graph.1));
    }
}
