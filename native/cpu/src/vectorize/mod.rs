//! Turns a kernel for one work-item into a function that runs a box of them, a vector at a time.
//!
//! The blocks are put in an order in which each loop is contiguous, and the function always runs the first block that
//! some lane waits at ([`order`]). A block runs only when it has a lane, so its scalar work needs no test. Values
//! that are equal or evenly spaced across the lanes stay scalars ([`shapes`]).

mod columns;
mod flow;
mod guards;
mod layout;
mod memory;
mod order;
mod quotients;
mod range;
mod rounds;
mod shapes;
mod streams;
mod survey;
mod tails;
mod trees;
mod values;
mod whole_turns;
mod words;

use rustc_hash::{FxHashMap, FxHashSet};
use zonda_ir::analysis::Cfg;
use zonda_ir::{Block, Builtin, Kernel, Op, Predicate, Type, Value};

use crate::isa::Generator;
use crate::lir::{Builder, Function, Ty, Var};
use crate::prepare::{Prepared, close_loops};
pub(crate) use layout::{Layout, MAX_LOCAL_BYTES, Memory};
use order::{Order, Waiting};
use shapes::Shapes;
use streams::{Stream, Tile};
pub(crate) use survey::Survey;

/// How work-items fill vectors.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) struct Variant {
    /// A power of two, from the generator's lanes to [`MAX_WIDTH`](crate::abi::MAX_WIDTH).
    pub width: u32,
    /// Whether a vector runs on from the end of one row into the next.
    pub flat: bool,
    /// Whether every vector is known to be full.
    pub full: bool,
    /// Whether a box is one vector wide and one plane deep.
    pub tall: bool,
    /// Whether a box is one work-item, whose values are then scalars.
    pub single: bool,
}

pub(crate) struct Vectorized {
    pub function: Function,
    pub frame_bytes: u32,
    pub uses_tally: bool,
}

pub(crate) fn vectorize(prepared: &Prepared, layout: &Layout, generator: Generator, variant: Variant) -> Vectorized {
    let kernel = &reshaped(prepared, layout, variant);
    debug_assert!(layout.suits(kernel), "{kernel}");
    let mut order = Order::new(kernel);
    let shapes = Shapes::new(kernel, layout, variant.width, &mut order);
    let mut b = Builder::new(generator, variant.width);
    let used = survey::used_values(kernel, &order);
    let mut emitter = Emitter {
        tallied: survey::unobserved_additions(kernel, &used),
        used,
        prefetched: survey::prefetched(kernel, &order, &shapes, variant, prepared.sees_groups),
        repeated: values::repeated(kernel, &order, &shapes),
        quotients: quotients::find(kernel, &shapes),
        quotient_homes: FxHashMap::default(),
        tiles: Vec::new(),
        columns: Vec::new(),
        retry: None,
        in_loop: false,
        position: [(); 3].map(|()| b.var(Ty::scalar(Type::I32))),
        frame: b.var(Ty::scalar(Type::I64)),
        launched: b.var(Ty::MASK),
        mask: b.var(Ty::MASK),
        b,
        kernel,
        fixed_shuffles: &prepared.fixed_shuffles,
        layout,
        order: &order,
        shapes: &shapes,
        frame_bytes: layout.private_bytes * variant.width,
        values: Vec::new(),
        masks: Vec::new(),
        starts: Vec::new(),
        homes: FxHashMap::default(),
        dispatches: FxHashMap::default(),
        barriers: Vec::new(),
        finished: Function::ENTRY,
        met_last: Function::ENTRY,
        failures: [Function::ENTRY; 2],
    };
    emitter.function(prepared.has_barriers, variant);
    let mut function = emitter.b.function;
    function.finish();
    Vectorized { function, frame_bytes: emitter.frame_bytes, uses_tally: !emitter.tallied.is_empty() }
}

/// The kernel, rewritten for vectors of this width.
fn reshaped(prepared: &Prepared, layout: &Layout, variant: Variant) -> Kernel {
    let mut kernel = prepared.specialize(variant.flat, layout.sub_group_size);
    if variant.single {
        pin_to_origin(&mut kernel);
    }
    let mut order = Order::new(&kernel);
    let shapes = Shapes::new(&kernel, layout, variant.width, &mut order);
    let (words, splits) = (words::find(&kernel, &shapes, &order.blocks), whole_turns::find(&kernel, &shapes));
    words::join(&mut kernel, &words);
    // A loop that is split has no barrier, so this leaves it as it was found.
    let has_rounds = variant.full && rounds::hand_to_last_vector(&mut kernel, variant.width);
    splits.iter().for_each(|split| split.apply(&mut kernel, variant.width));
    if has_rounds || !splits.is_empty() {
        close_loops(&mut kernel);
    }
    debug_assert!(zonda_ir::verify(&kernel).is_ok(), "{:?}\n{kernel}", zonda_ir::verify(&kernel));
    kernel
}

/// Makes the position in the box zero.
fn pin_to_origin(kernel: &mut Kernel) {
    let mut positions = kernel.used_leaves(&Cfg::new(kernel));
    positions.retain(|&leaf| matches!(kernel[leaf].op, Op::Builtin(..)));
    let zeros = FxHashMap::from_iter(positions.into_iter().map(|it| (it, kernel.constant(kernel.ty(it), 0))));
    kernel.map_operands(|value| zeros.get(&value).copied().unwrap_or(value));
}

/// A specialised kernel has no other use for this built-in.
const LANE_IN_VECTOR: Op = Op::Builtin(Builtin::SubGroupLane, 0);

fn lane_in_vector(kernel: &mut Kernel, ty: Type) -> Value {
    kernel.leaf(LANE_IN_VECTOR, ty)
}

struct Emitter<'a> {
    b: Builder,
    kernel: &'a Kernel,
    fixed_shuffles: &'a FxHashMap<Value, Vec<u32>>,
    layout: &'a Layout,
    order: &'a Order,
    shapes: &'a Shapes<'a>,
    used: FxHashSet<Value>,
    /// The pointers ahead of which memory is asked for, and by how many bytes.
    prefetched: FxHashMap<Value, i32>,
    /// The atomic additions that go to the tally.
    tallied: FxHashSet<Value>,
    /// The values that are computed wherever they are used.
    repeated: FxHashMap<Value, u32>,
    /// From [`quotients::find`], and where in the frame each has its lanes.
    quotients: FxHashSet<Value>,
    quotient_homes: FxHashMap<Value, u32>,
    tiles: Vec<(Value, Stream, Tile)>,
    columns: Vec<columns::Column>,
    /// Where the vector can start again, while a hasty body has changed nothing.
    retry: Option<Block>,
    in_loop: bool,

    /// Where lane 0 is in the box.
    position: [Var; 3],
    /// The address of this vector's frame.
    frame: Var,
    frame_bytes: u32,
    /// The lanes that are inside the box.
    launched: Var,
    /// The lanes that run the current block.
    mask: Var,

    /// For each value of the kernel: its vector, or lane 0 if its shape is linear.
    values: Vec<Option<Var>>,
    /// For each block of the kernel, the lanes that wait at it.
    masks: Vec<Var>,
    /// For each block of the kernel, where its code starts.
    starts: Vec<Block>,
    /// The variables that live in the frame, and their offsets.
    homes: FxHashMap<Var, u32>,
    /// The code that picks the next block, for each state that needs it.
    dispatches: FxHashMap<(Waiting, bool), Block>,
    /// The block before each barrier, and the one after it.
    barriers: Vec<[Block; 2]>,
    /// Where to go when every lane has returned.
    finished: Block,
    /// Where to go from a barrier after which every lane returns.
    met_last: Block,
    /// Where to go when the launch is cancelled, and when only some reach a barrier.
    failures: [Block; 2],
}

/// The integer comparison that holds exactly where this one does not.
pub(crate) fn negate<T>(predicate: Predicate, a: T, b: T) -> Option<(Predicate, T, T)> {
    Some(match predicate {
        Predicate::Eq => (Predicate::Ne, a, b),
        Predicate::Ne => (Predicate::Eq, a, b),
        Predicate::SLt => (Predicate::SLe, b, a),
        Predicate::SLe => (Predicate::SLt, b, a),
        Predicate::ULt => (Predicate::ULe, b, a),
        Predicate::ULe => (Predicate::ULt, b, a),
        _ => return None,
    })
}

/// The lane type that holds a value of the IR. The bits above a narrow value are unspecified.
fn lane_type(ty: Type) -> Type {
    match ty {
        Type::I8 | Type::I16 | Type::F16 => Type::I32,
        Type::Ptr(_) => Type::I64,
        _ => ty,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::assert_rewrites;

    const WIDTH: u32 = 8;

    /// Runs a pass on the kernel in `snapshots/` that has its name. The pass is also given that kernel's shapes.
    fn check(name: &str, pass: impl FnOnce(&mut Kernel, &Shapes, &Order)) {
        let text = std::fs::read_to_string(format!("src/vectorize/snapshots/{name}.zir")).unwrap();
        let prepared = Prepared::new(text.parse().unwrap(), Generator::Cranelift).unwrap();
        let (layout, given) = (Layout::new(&prepared.kernel, WIDTH).unwrap(), prepared.specialize(false, WIDTH));
        let (mut order, mut kernel) = (Order::new(&given), given.clone());
        let shapes = Shapes::new(&given, &layout, WIDTH, &mut order);
        assert_rewrites!(name, kernel, pass(&mut kernel, &shapes, &order));
        zonda_ir::verify(&kernel).unwrap();
    }

    #[test]
    fn each_pass_gives_its_snapshot() {
        check("whole_turns", |kernel, shapes, _| {
            whole_turns::find(kernel, shapes).iter().for_each(|split| split.apply(kernel, WIDTH));
        });
        check("words", |kernel, shapes, order| {
            words::join(kernel, &words::find(kernel, shapes, &order.blocks));
            zonda_ir::passes::remove_dead_code(kernel);
        });
    }
}
