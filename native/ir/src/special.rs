//! Instructions that only some hardware has. Each has a [portable form](crate::passes::expand_specials).

use std::fmt;
use std::str::FromStr;

use crate::{BinaryOp, Builder, MatrixElement, MatrixProduct, MatrixUnit, Op, Space, Type, Value};

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Special {
    /// Its third operand, plus the products of the four unsigned bytes of the first with the signed ones of the second.
    DotBytes,
    /// The same for two pairs of bfloat16s, in any order, with any rounding, and perhaps with subnormals taken as 0.
    DotBFloat16s,
    /// Starts to copy a piece of [`Special::PIECE`] aligned bytes to local memory, from global memory that nobody writes.
    CopyAhead,
    /// Ends a batch of this work-item's copies, and waits for all but the latest batch. After a barrier, products of
    /// blocks then see what it has copied.
    AwaitCopies,
    /// Lets them see, after a barrier, what this work-item has stored. It may wait for all of its copies.
    PublishStores,
    /// Whether this device copies such blocks from the [source](BlockCopy::SOURCE) that its operands describe.
    CanCopyBlocks(BlockCopy),
    /// The group readies a *signal*: eight bytes of local memory. It may wait for that after its next barrier.
    PrepareSignal,
    /// The group starts to copy a block from global memory that nobody writes. Its operands are a source, the buffer, a
    /// signal, and the block's first column, first row and plane. What lies outside the source gives zeros.
    CopyBlock(BlockCopy),
    /// The group waits for a signal's latest copy. The second operand is 1 if an odd number of copies came before that one.
    /// After a barrier, products of blocks then see it.
    AwaitSignal,
    /// Starts to add a product to some sums. Its operands are the left block, the right one, and the sums.
    MultiplyBlocks(BlockProduct),
    /// Waits until only so many products, 0 or 1, are under way. Until one is done, its blocks must stay as they are,
    /// and its sums may go only to the next product.
    AwaitProducts(u8),
}

/// A product of two matrices in local memory, which [`BlockProduct::ITEMS`] neighbouring work-items make together. It is
/// Hopper's `wgmma`. Each block starts a multiple of 1,024 bytes into its variable.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct BlockProduct {
    /// They are the same.
    pub elements: [MatrixElement; 2],
    pub columns: u32,
    /// For each block, whether the same elements of its lines lie side by side. Only those of 16 bits may.
    pub across: [bool; 2],
}

impl BlockProduct {
    pub const ITEMS: u32 = 128;
    pub const ROWS: u32 = 64;
    pub const COLUMNS: [u32; 2] = [128, 256];
    pub const LINE_BYTES: u32 = 128;
    /// Within so many bytes, pieces change places.
    pub const PERIOD: u32 = 8 * BlockProduct::LINE_BYTES;

    /// How many each work-item has.
    pub fn sums(self) -> u32 {
        BlockProduct::ROWS * self.columns / BlockProduct::ITEMS
    }

    /// The elements of a line.
    pub fn depth(self) -> u32 {
        BlockProduct::LINE_BYTES / self.elements[0].bytes()
    }

    /// The row and the column of one of a work-item's sums. Further work-items go on with further rows.
    pub fn place_of_sum(item: u32, sum: u32) -> [u32; 2] {
        let [row, column] = MatrixUnit::Nvidia.place_of_sum(item % 32, sum % 4);
        [item / 32 * 16 + row, sum / 4 * 8 + column]
    }

    /// Where an element of a line would lie in its block, if that were not [shuffled](Builder::shuffled).
    pub fn address(self, side: usize, line: u32, element: u32) -> u32 {
        let (bytes, length) = (self.elements[side].bytes(), BlockProduct::LINE_BYTES);
        match self.across[side] {
            true => (line / self.depth() * self.depth() + element) * length + line % self.depth() * bytes,
            false => line * length + element * bytes,
        }
    }
}

/// How one block of a [`BlockProduct`] is copied in bulk: in parts side by side, whose rows each fill a line's bytes.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct BlockCopy {
    pub element_bytes: u32,
    pub lines: u32,
    /// Whether the lines are the source's columns, and not its rows.
    pub across: bool,
}

impl BlockCopy {
    /// Matrices in a stack: their start, the bytes from a row and from a plane to the next, and how many columns, rows and
    /// planes there are.
    pub const SOURCE: [Type; 6] = [Type::GLOBAL_PTR, Type::I64, Type::I64, Type::I64, Type::I64, Type::I64];

    /// Of a part, in elements.
    pub fn width(self) -> u32 {
        BlockProduct::LINE_BYTES / self.element_bytes
    }

    pub fn height(self) -> u32 {
        if self.across { self.width() } else { self.lines }
    }

    pub fn parts(self) -> u32 {
        self.lines / self.height()
    }
}

impl fmt::Display for BlockCopy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_i{}_{}", self.lines, 8 * self.element_bytes, if self.across { "across" } else { "along" })
    }
}

impl Special {
    pub const PIECE: u32 = 16;

    /// Each that has a meaning.
    pub fn all() -> impl Iterator<Item = Special> {
        let products = MatrixProduct::all()
            .filter(|it| it.unit == MatrixUnit::Nvidia && it.elements[0] == it.elements[1])
            .flat_map(|it| {
                let orders = if it.elements[0].bytes() == 2 { 4 } else { 1 };
                (0..orders).flat_map(move |order| {
                    let across = [order & 1 != 0, order & 2 != 0];
                    BlockProduct::COLUMNS.map(|columns| BlockProduct { elements: it.elements, columns, across })
                })
            });
        let others = [
            Special::DotBytes,
            Special::DotBFloat16s,
            Special::CopyAhead,
            Special::AwaitCopies,
            Special::PublishStores,
            Special::PrepareSignal,
            Special::AwaitSignal,
            Special::AwaitProducts(0),
            Special::AwaitProducts(1),
        ];
        let copies = [(1, false), (2, false), (2, true)].into_iter().flat_map(|(element_bytes, across)| {
            BlockProduct::COLUMNS.map(|lines| BlockCopy { element_bytes, lines, across })
        });
        let copies = copies.flat_map(|copy| [Special::CanCopyBlocks(copy), Special::CopyBlock(copy)]);
        others.into_iter().chain(copies).chain(products.map(Special::MultiplyBlocks))
    }

    /// Whether all the work-items of a group must run it together.
    pub fn is_collective(self) -> bool {
        use Special::*;
        matches!(self, PrepareSignal | CopyBlock(_) | AwaitSignal | MultiplyBlocks(_) | AwaitProducts(_))
    }

    pub fn operands(self) -> Vec<Type> {
        let local = Type::Ptr(Space::Local);
        match self {
            Special::DotBytes | Special::DotBFloat16s => vec![Type::I32, Type::I32, self.results().0],
            Special::CopyAhead => vec![local, Type::GLOBAL_PTR],
            Special::CanCopyBlocks(_) => BlockCopy::SOURCE.into(),
            Special::PrepareSignal => vec![local],
            Special::CopyBlock(_) => [&BlockCopy::SOURCE[..], &[local; 2], &[Type::I32; 3]].concat(),
            Special::AwaitSignal => vec![local, Type::I32],
            Special::MultiplyBlocks(it) => [vec![local; 2], vec![it.elements[0].sum(); it.sums() as usize]].concat(),
            Special::AwaitCopies | Special::PublishStores | Special::AwaitProducts(_) => Vec::new(),
        }
    }

    /// Their type and their number.
    pub fn results(self) -> (Type, u32) {
        match self {
            Special::DotBytes => (Type::I32, 1),
            Special::DotBFloat16s => (Type::F32, 1),
            Special::MultiplyBlocks(product) => (product.elements[0].sum(), product.sums()),
            Special::CanCopyBlocks(_) => (Type::Bool, 1),
            _ => (Type::Void, 0),
        }
    }
}

impl fmt::Display for Special {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Special::DotBytes => write!(f, "dot_bytes"),
            Special::DotBFloat16s => write!(f, "dot_bfloat16s"),
            Special::CopyAhead => write!(f, "copy_ahead"),
            Special::AwaitCopies => write!(f, "await_copies"),
            Special::PublishStores => write!(f, "publish_stores"),
            Special::CanCopyBlocks(copy) => write!(f, "can_copy_blocks_{copy}"),
            Special::PrepareSignal => write!(f, "prepare_signal"),
            Special::CopyBlock(copy) => write!(f, "copy_block_{copy}"),
            Special::AwaitSignal => write!(f, "await_signal"),
            Special::AwaitProducts(left) => write!(f, "await_products_{left}"),
            Special::MultiplyBlocks(BlockProduct { elements, columns, across }) => {
                let [left, right] = across.map(|across| if across { "across" } else { "along" });
                write!(f, "multiply_blocks_{columns}_{}_{left}_{}_{right}", elements[0], elements[1])
            }
        }
    }
}

impl FromStr for Special {
    type Err = ();

    fn from_str(name: &str) -> Result<Special, ()> {
        Special::all().find(|it| it.to_string() == name).ok_or(())
    }
}

impl Builder<'_> {
    /// Gives all of its results.
    pub fn special(&mut self, special: Special, operands: &[Value]) -> Vec<Value> {
        let (ty, count) = special.results();
        let first = self.push(Op::Special(special, operands.into()), ty);
        (0..count as u8)
            .map(|index| if index == 0 { first } else { self.push(Op::MatrixSum(first, index), ty) })
            .collect()
    }

    /// Where a byte of a block really lies. The pieces of eight lines are shuffled, so that they fall into different banks.
    pub fn shuffled(&mut self, address: Value) -> Value {
        let lowered = self.binary_imm(BinaryOp::LShr, address, 3);
        let line = self.binary_imm(BinaryOp::And, lowered, (7 * Special::PIECE).into());
        self.binary(BinaryOp::Xor, address, line)
    }
}
