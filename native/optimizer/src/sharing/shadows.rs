//! The table in which a watched launch marks who has used each element.
//!
//! Each buffer that may be written has a *shadow* there, with a mark for each element, and each pointer has a twin that
//! leads to the same place in the shadow. The shadow of a table of rows says where the rows' shadows are. The marks of
//! readers lie as those of writers do, a fixed distance further on.

use rustc_hash::FxHashMap;
use zonda_ir::analysis::Analyses;
use zonda_ir::{BinaryOp, Builder, Kernel, Op, Space, Type, Value};
use zonda_kernel::{Extent, Function, Parameter, points_in};

use crate::proofs::Origins;
use crate::{Bits, Program};

const MARK_BYTES: u32 = 8;
/// The table's first words: the distance to the readers' marks, where those of local memory start, the mask that gives a
/// group its place among those, and then where each binding's shadow is.
const TO_READERS: usize = 0;
const LOCALS: usize = 1;
const LOCAL_MASK: usize = 2;
const BINDINGS: usize = 3;
/// Groups take turns with the shadows of local memory. Where two meet in one, a conflict can go unseen.
const MAX_LOCAL_BYTES: u64 = 32 << 20;

/// What all launches of a kernel have in common.
pub struct Layout {
    /// The size of the smallest element that is written in global memory, and in local. Each such part has a mark.
    granules: [u32; 2],
    /// For each access, whether it writes, and the bindings that it may reach.
    accesses: Vec<(bool, Bits)>,
    /// Where each local variable is in a group's shadow, and then the size of that.
    locals: Vec<u64>,
}

/// What a launch has for each of its buffers.
pub struct Shadowed<'a> {
    pub bytes: u64,
    /// For a table: the offset of each address in it, with the buffer that it leads to.
    pub rows: &'a [(usize, u32)],
}

impl Layout {
    fn new(body: &Function) -> Layout {
        let (kernel, origins, mut granules) = (&body.kernel, Origins::new(body), [MARK_BYTES; 2]);
        let mut accesses = Vec::new();
        for (_, inst) in Analyses::new(kernel).instructions() {
            let (op, Some(pointer)) = (&kernel[inst].op, kernel[inst].op.pointer()) else { continue };
            if let (Some(space), Some(&value), true) =
                (space_of(kernel, pointer), op.operands().last(), op.has_effect())
            {
                granules[space] = granules[space].min(kernel.ty(value).bytes());
            }
            let mut bindings = Bits::default();
            origins.of(pointer).iter().for_each(|origin| bindings.insert(origin.binding));
            accesses.extend(Some((op.has_effect(), bindings)).filter(|access| !accesses.contains(access)));
        }
        let mut locals = vec![0];
        for variable in &kernel.variables {
            let marks = if variable.space == Space::Local { variable.size.div_ceil(granules[1]) } else { 0 };
            locals.push(locals[locals.len() - 1] + u64::from(marks * MARK_BYTES));
        }
        Layout { granules, accesses, locals }
    }

    /// How many bytes of shadow one byte has.
    fn scale(&self, space: usize) -> u32 {
        MARK_BYTES / self.granules[space]
    }
}

/// 0 for global memory, and 1 for local.
fn space_of(kernel: &Kernel, pointer: Value) -> Option<usize> {
    [Space::Global, Space::Local].into_iter().position(|space| kernel.ty(pointer) == Type::Ptr(space))
}

fn layout_of(program: &Program) -> &Layout {
    program.sharing.shadows.get_or_init(|| Layout::new(&program.parallel.body))
}

/// The table's first bytes, and how many zeros follow them. `bindings` are indices into `buffers`.
pub fn race_table(
    program: &Program,
    (shared, extent): (&Bits, Extent),
    bindings: &[u32],
    buffers: &[Shadowed],
) -> (Vec<u8>, u64) {
    let layout = layout_of(program);
    let written = layout.accesses.iter().filter(|it| it.0).fold(shared.clone(), |all, it| all.union(&it.1));
    let meeting = layout.accesses.iter().filter(|it| it.1.intersection(&written).count() > 0);
    let has_readers = shared.count() > 0 || layout.locals.last() != Some(&0) || meeting.clone().any(|it| !it.0);
    let watched = meeting.fold(Bits::default(), |all, it| all.union(&it.1));
    let watched = Vec::from_iter(bindings.iter().enumerate().filter(|it| watched.contains(it.0)));

    let (scale, mut starts) = (u64::from(layout.scale(0)), FxHashMap::default());
    let mut end = 8 * (BINDINGS + bindings.len()) as u64;
    let mut place = |buffer: u32| {
        let bytes = (buffers[buffer as usize].bytes * scale).next_multiple_of(8);
        *starts.entry(buffer).or_insert_with(|| {
            end += bytes;
            end - bytes
        })
    };
    // Tables come first, since theirs are the only shadows that do not start as zeros.
    let tables = watched.iter().map(|it| *it.1).filter(|&buffer| !buffers[buffer as usize].rows.is_empty());
    let tables = Vec::from_iter(tables.map(|table| (place(table), buffers[table as usize].rows)));
    let mut words = Vec::from_iter(watched.iter().map(|&(binding, &buffer)| (BINDINGS + binding, place(buffer))));
    for (start, rows) in tables {
        words.extend(rows.iter().map(|&(offset, row)| ((start + offset as u64 * scale) as usize / 8, place(row))));
    }
    let of_group = layout.locals[layout.locals.len() - 1];
    let places = 1 << (MAX_LOCAL_BYTES / of_group.max(1)).clamp(1, points_in(extent).clamp(1, 512) * 2).ilog2();
    let half = end + places * of_group;
    words.extend([(TO_READERS, half), (LOCALS, end), (LOCAL_MASK, places - 1)]);

    let mut bytes = vec![0; 8 * words.iter().map(|word| word.0 + 1).max().unwrap_or(0)];
    words.into_iter().for_each(|(at, word)| bytes[8 * at..][..8].copy_from_slice(&word.to_le_bytes()));
    let zeros = (if has_readers { 2 * half } else { half }).saturating_sub(bytes.len() as u64).max(8);
    (bytes, zeros)
}

/// The twins of a body's pointers.
pub struct Shadows<'p> {
    layout: &'p Layout,
    table: Value,
    twins: FxHashMap<Value, Value>,
}

impl<'p> Shadows<'p> {
    /// `group` gives the number of the work-item's group.
    pub fn new(body: &mut Function, program: &'p Program, group: impl Fn(&mut Builder) -> Value) -> Shadows<'p> {
        let binding = Parameter::Address(program.parallel.bindings as u32);
        let table = body.parameter(binding, Type::GLOBAL_PTR, || "race_table".into());
        let mut shadows = Shadows { layout: layout_of(program), table, twins: FxHashMap::default() };
        let (first, kernel) = (body.kernel.vacate_entry(), &mut body.kernel);
        Builder::new(kernel, Kernel::ENTRY).jump(first, &[]);
        let cfg = Analyses::new(kernel).cfg;
        for leaf in kernel.used_leaves(&cfg) {
            let mut ir = Builder::new(kernel, Kernel::ENTRY);
            let start = match ir.kernel[leaf].op {
                Op::Argument { index, .. } if let Parameter::Address(binding) = body.parameters[index as usize] => {
                    shadows.word(&mut ir, BINDINGS + binding as usize)
                }
                Op::Address(variable) if ir.kernel[variable].space == Space::Local => {
                    let (group, [start, mask]) =
                        (group(&mut ir), [LOCALS, LOCAL_MASK].map(|it| shadows.word(&mut ir, it)));
                    let (place, locals) = (ir.binary(BinaryOp::And, group, mask), &shadows.layout.locals);
                    let skipped = ir.binary_imm(BinaryOp::Mul, place, locals[locals.len() - 1] as i64);
                    let start = ir.binary(BinaryOp::Add, start, skipped);
                    ir.binary_imm(BinaryOp::Add, start, locals[variable.index()] as i64)
                }
                _ => continue,
            };
            shadows.twins.insert(leaf, ir.offset(table, start, 1));
        }
        let mut passed = FxHashMap::default();
        for &block in &cfg.order()[1..] {
            for (place, param) in kernel[block].params.clone().into_iter().enumerate() {
                if space_of(kernel, param).is_some() {
                    shadows.twins.insert(param, kernel.add_param(block, Type::GLOBAL_PTR));
                    passed.entry(block).or_insert_with(Vec::new).push(place);
                }
            }
            for inst in std::mem::take(&mut kernel[block].insts) {
                kernel[block].insts.push(inst);
                let twin = shadows.follow(&mut Builder::new(kernel, block), inst);
                shadows.twins.extend(twin.map(|twin| (inst, twin)));
            }
        }
        for edge in kernel.blocks.iter_mut().flat_map(|block| block.terminator.edges_mut()) {
            for &place in passed.get(&edge.target).into_iter().flatten() {
                edge.args.push(shadows.twin(edge.args[place]));
            }
        }
        shadows
    }

    fn word(&self, ir: &mut Builder, number: usize) -> Value {
        let pointer = ir.offset_bytes(self.table, 8 * number as i64);
        ir.load(Type::I64, pointer)
    }

    /// A pointer that has none, such as that of a null array, is never used.
    fn twin(&self, pointer: Value) -> Value {
        self.twins.get(&pointer).copied().unwrap_or(self.table)
    }

    fn follow(&self, ir: &mut Builder, inst: Value) -> Option<Value> {
        let scale = self.layout.scale(space_of(ir.kernel, inst)?);
        Some(match ir.kernel[inst].op {
            Op::Offset { base, index, stride } => ir.offset(self.twin(base), index, stride * scale),
            Op::Select(test, a, b) => ir.select(test, self.twin(a), self.twin(b)),
            Op::Convert(_, address) => {
                let start = ir.load(Type::I64, self.twin(ir.kernel[address].op.pointer()?));
                ir.offset(self.table, start, 1)
            }
            _ => return None,
        })
    }

    /// Where the marks of an element's last writer and of its first reader are, if it is large enough to have any.
    pub fn marks(&self, ir: &mut Builder, pointer: Value, ty: Type) -> Option<[Value; 2]> {
        let is_marked = ty.bytes() >= self.layout.granules[space_of(ir.kernel, pointer)?];
        let (writer, distance) = (*self.twins.get(&pointer).filter(|_| is_marked)?, self.word(ir, TO_READERS));
        Some([writer, ir.offset(writer, distance, 1)])
    }
}
