//! Modules, kernels, blocks and values.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::Cfg;
use crate::{Op, Space, Type};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $field:ident, $data:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$name> for Kernel {
            type Output = $data;

            fn index(&self, id: $name) -> &$data {
                &self.$field[id.index()]
            }
        }

        impl IndexMut<$name> for Kernel {
            fn index_mut(&mut self, id: $name) -> &mut $data {
                &mut self.$field[id.index()]
            }
        }
    };
}

id!(
    /// An instruction, and the value that it gives.
    Value, insts, Inst
);
id!(Block, blocks, BlockData);
id!(Variable, variables, VariableData);

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub kernels: Vec<Kernel>,
}

/// One function, with everything that it uses. Blocks that the entry does not reach, and instructions that are in
/// no block, mean nothing.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    pub arguments: Vec<Argument>,
    pub variables: Vec<VariableData>,
    /// Whether a multiplication and an addition may be fused.
    pub contract: bool,
    /// The only group size that the kernel may be launched with.
    pub group_size: Option<[u32; 3]>,
    /// The only sub-group size that the kernel may be compiled for.
    pub sub_group_size: Option<u32>,
    /// The source files that [`Location`]s refer to.
    pub files: Vec<String>,
    /// Names from the source, for people to read.
    pub names: FxHashMap<Value, String>,
    pub blocks: Vec<BlockData>,
    insts: Vec<Inst>,
    leaves: FxHashMap<(Op, Type), Value>,
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Argument {
    pub name: String,
    pub kind: ArgumentKind,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum ArgumentKind {
    /// A number or a pointer. For a local pointer the caller gives a size, and the engine finds the memory.
    Scalar(Type),
    /// A global pointer to memory that no other argument reaches, if either is written.
    Restrict,
    /// A vector or a structure, passed by value.
    Bytes { size: u32, align: u32 },
}

impl ArgumentKind {
    /// The type of the whole argument, where it is one value.
    pub fn ty(self) -> Option<Type> {
        match self {
            ArgumentKind::Scalar(ty) => Some(ty),
            ArgumentKind::Restrict => Some(Type::GLOBAL_PTR),
            ArgumentKind::Bytes { .. } => None,
        }
    }

    pub fn size(self) -> u32 {
        match self {
            ArgumentKind::Scalar(ty) => ty.bytes(),
            ArgumentKind::Restrict => Type::GLOBAL_PTR.bytes(),
            ArgumentKind::Bytes { size, .. } => size,
        }
    }
}

/// Memory of a fixed size: private, local or constant.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct VariableData {
    pub name: String,
    pub space: Space,
    pub size: u32,
    pub align: u32,
    /// The `size` bytes of a constant. Other variables have none, and start with unspecified contents.
    pub contents: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub location: Option<Location>,
}

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct Location {
    /// An index into [`Kernel::files`].
    pub file: u32,
    pub line: u32,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
}

#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge if the `Bool` is true. Both edges may lead to one block.
    Branch(Value, [Edge; 2]),
    #[default]
    Return,
    /// Returns a value: an element of a reduction, or what its combiner makes of two.
    Yield(Value),
    /// Ends the whole launch with an exception. The host knows what each site throws, and makes that from the details,
    /// which are `I64`s. Sites are numbered from 1.
    Throw {
        site: u32,
        details: Vec<Value>,
    },
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Edge {
    pub target: Block,
    pub args: Vec<Value>,
    /// A hint that a branch seldom goes this way. It crosses SPIR-V as the branch's weights.
    pub rare: bool,
}

impl Edge {
    pub fn new(target: Block, args: &[Value]) -> Edge {
        Edge { target, args: args.to_vec(), rare: false }
    }

    pub fn rare(target: Block) -> Edge {
        Edge { rare: true, ..target.into() }
    }
}

impl From<Block> for Edge {
    fn from(target: Block) -> Edge {
        Edge::new(target, &[])
    }
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            _ => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
            _ => &mut [],
        }
    }

    pub fn condition(&self) -> Option<Value> {
        match self {
            Terminator::Branch(condition, _) => Some(*condition),
            _ => None,
        }
    }

    /// The operands that are not the arguments of an edge.
    pub fn own_operands(&self) -> &[Value] {
        match self {
            Terminator::Branch(value, _) | Terminator::Yield(value) => std::slice::from_ref(value),
            Terminator::Throw { details, .. } => details,
            Terminator::Jump(_) | Terminator::Return => &[],
        }
    }

    pub fn operands(&self) -> impl Iterator<Item = Value> {
        self.own_operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn operands_mut(&mut self) -> SmallVec<[&mut Value; 4]> {
        match self {
            Terminator::Jump(edge) => edge.args.iter_mut().collect(),
            Terminator::Branch(condition, edges) => {
                std::iter::once(condition).chain(edges.iter_mut().flat_map(|edge| &mut edge.args)).collect()
            }
            Terminator::Return => SmallVec::new(),
            Terminator::Yield(value) => SmallVec::from_iter([value]),
            Terminator::Throw { details, .. } => details.iter_mut().collect(),
        }
    }
}

impl Kernel {
    /// Has no parameters, and no edge leads to it.
    pub const ENTRY: Block = Block(0);

    /// A kernel that does nothing, with exact floats.
    pub fn new(name: impl Into<String>) -> Kernel {
        Kernel {
            name: name.into(),
            arguments: Vec::new(),
            variables: Vec::new(),
            contract: false,
            group_size: None,
            sub_group_size: None,
            files: Vec::new(),
            names: FxHashMap::default(),
            blocks: vec![BlockData::default()],
            insts: Vec::new(),
            leaves: FxHashMap::default(),
        }
    }

    /// One more than the largest [`Value`], for sizing tables.
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    /// How many values have been made that are not leaves.
    pub fn instruction_count(&self) -> usize {
        self.insts.len() - self.leaves.len()
    }

    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    /// What an instruction stores, or else its own value.
    pub fn held(&self, inst: Value) -> Value {
        if let Op::Store { value, .. } = self[inst].op { value } else { inst }
    }

    /// The bits of `value`, if it is a constant.
    pub fn as_const(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// A pointer as another, and a constant number of bytes past it.
    pub fn split_offset(&self, mut pointer: Value) -> (Value, i64) {
        let mut bytes = 0i64;
        while let Op::Offset { base, index, stride } = self[pointer].op
            && let Some(bits) = self.as_const(index)
        {
            bytes = bytes.wrapping_add(self.ty(index).signed(bits).wrapping_mul(stride.into()));
            pointer = base;
        }
        (pointer, bytes)
    }

    /// The leaves that reached blocks use, in the order of their first use.
    pub fn used_leaves(&self, cfg: &Cfg) -> Vec<Value> {
        let mut seen = vec![false; self.value_count()];
        let operands = cfg.order().iter().flat_map(|&block| {
            self[block].insts.iter().flat_map(|&inst| self[inst].op.operands()).chain(self[block].terminator.operands())
        });
        operands
            .filter(|&value| self[value].op.is_leaf() && !std::mem::replace(&mut seen[value.index()], true))
            .collect()
    }

    /// Makes an instruction that is in no block yet.
    pub fn add_inst(&mut self, inst: Inst) -> Value {
        self.insts.push(inst);
        Value(self.insts.len() as u32 - 1)
    }

    /// The kernel's one instance of a leaf.
    pub fn leaf(&mut self, op: Op, ty: Type) -> Value {
        debug_assert!(op.is_leaf());
        let key = (op, ty);
        if let Some(&value) = self.leaves.get(&key) {
            return value;
        }
        let value = self.add_inst(Inst { op: key.0.clone(), ty, location: None });
        self.leaves.insert(key, value);
        value
    }

    /// Bits past the type's width are dropped.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.leaf(Op::Const(bits & ty.mask()), ty)
    }

    /// Appends an argument that is a number or a pointer, and gives its value.
    pub fn add_argument(&mut self, name: impl Into<String>, ty: Type) -> Value {
        let index = self.arguments.len() as u32;
        self.arguments.push(Argument { name: name.into(), kind: ArgumentKind::Scalar(ty) });
        self.leaf(Op::Argument { index, offset: 0 }, ty)
    }

    /// Appends a variable, and gives its address.
    pub fn add_variable(&mut self, variable: VariableData) -> Value {
        let (id, space) = (Variable(self.variables.len() as u32), variable.space);
        self.variables.push(variable);
        self.leaf(Op::Address(id), Type::Ptr(space))
    }

    /// Adds a variable without contents, and gives its address.
    pub fn reserve(&mut self, name: impl Into<String>, space: Space, size: u32, align: u32) -> Value {
        self.add_variable(VariableData { name: name.into(), space, size, align, contents: Vec::new() })
    }

    /// Appends a block that returns.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block(self.blocks.len() as u32 - 1)
    }

    /// Moves the code of the entry block to a new block, so that other code can go before it. Gives the new block.
    pub fn vacate_entry(&mut self) -> Block {
        let moved = self.add_block();
        self[moved] = std::mem::take(&mut self[Kernel::ENTRY]);
        moved
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let value = self.add_inst(Inst { op: Op::Param, ty, location: None });
        self[block].params.push(value);
        value
    }

    pub fn location(&mut self, file: &str, line: u32) -> Location {
        let index = self.files.iter().position(|known| known == file).unwrap_or_else(|| {
            self.files.push(file.to_owned());
            self.files.len() - 1
        });
        Location { file: index as u32, line }
    }

    /// Every block, reached or not.
    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    /// Rewrites each operand of each instruction and terminator.
    pub fn map_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        for block in &mut self.blocks {
            for inst in &block.insts {
                self.insts[inst.index()].op.operands_mut().into_iter().for_each(|operand| *operand = map(*operand));
            }
            block.terminator.operands_mut().into_iter().for_each(|operand| *operand = map(*operand));
        }
    }
}
