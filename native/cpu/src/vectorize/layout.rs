//! Where a kernel's arguments and variables lie.

use zonda_engine::Argument;
use zonda_ir::analysis::Cfg;
use zonda_ir::{ArgumentKind, Kernel, Op, Space, Type, Value, Variable};

use crate::abi::{ALIGN, ARGUMENTS_OFFSET};

pub(crate) const MAX_LOCAL_BYTES: u32 = 256 << 10;
const MAX_PRIVATE_BYTES: u32 = 256 << 10;

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Line([u8; ALIGN as usize]);

/// Bytes that start on a multiple of [`ALIGN`].
#[derive(Default)]
pub(crate) struct Memory(Vec<Line>);

impl Memory {
    /// Makes room for this many bytes, or says that there is no memory for them.
    pub fn reserve(&mut self, bytes: usize) -> Option<*mut u8> {
        let lines = bytes.div_ceil(ALIGN as usize);
        if lines > self.0.len() {
            self.0.try_reserve_exact(lines - self.0.len()).ok()?;
            self.0.resize(lines, Line([0; ALIGN as usize]));
        }
        Some(self.0.as_mut_ptr().cast())
    }

    fn of(bytes: &[u8]) -> Memory {
        let line = |chunk: &[u8]| Line(std::array::from_fn(|at| chunk.get(at).copied().unwrap_or(0)));
        Memory(bytes.chunks(ALIGN as usize).map(line).collect())
    }

    pub fn address(&self) -> u64 {
        self.0.as_ptr() as u64
    }
}

pub(super) enum Place {
    Unused,
    Constant(Memory),
    /// At this offset in scratch memory.
    Local(u32),
    /// At `offset` times the width in the frame, with `stride` bytes from one lane's copy to the next. Where
    /// `interleaved`, that is one element, so that the lanes' elements of one index make a vector.
    Private {
        offset: u32,
        stride: u32,
        interleaved: bool,
    },
}

pub(crate) struct Layout {
    pub arguments: Vec<Argument>,
    pub local_bytes: u32,
    /// For each work-item.
    pub private_bytes: u32,
    /// Where the frames start in scratch memory.
    pub frames_offset: u32,
    pub sub_group_size: u32,
    pub(super) places: Vec<Place>,
}

impl Layout {
    pub fn new(kernel: &Kernel, sub_group_size: u32) -> Result<Layout, String> {
        let arguments = Argument::lay_out(kernel.arguments.iter().map(|argument| match argument.kind {
            ArgumentKind::Scalar(Type::Ptr(Space::Local)) => zonda_engine::ArgumentKind::Local,
            ArgumentKind::Scalar(Type::Ptr(_)) | ArgumentKind::Restrict => zonda_engine::ArgumentKind::Pointer,
            ArgumentKind::Scalar(ty) => zonda_engine::ArgumentKind::Value { size: ty.bytes(), align: ty.bytes() },
            ArgumentKind::Bytes { size, align } => zonda_engine::ArgumentKind::Value { size, align },
        }));
        // A narrow last argument is read as a whole lane.
        let argument_bytes = arguments.last().map_or(0, |last| last.offset + last.size) + 4;
        let local_offset = (ARGUMENTS_OFFSET + argument_bytes).next_multiple_of(ALIGN);

        let cfg = Cfg::new(kernel);
        let elements = element_sizes(kernel, &cfg);
        let mut places: Vec<_> = kernel.variables.iter().map(|_| Place::Unused).collect();
        let (mut local_bytes, mut private_bytes) = (0, 0);
        for leaf in kernel.used_leaves(&cfg) {
            let Op::Address(id) = kernel[leaf].op else { continue };
            let variable = &kernel[id];
            if variable.align > ALIGN {
                return Err(format!("`{}` asks for an alignment above {ALIGN} bytes", variable.name));
            }
            let align = variable.align.max(8);
            let take = |used: &mut u32, limit: u32| {
                let start = used.next_multiple_of(align);
                if variable.size > limit.saturating_sub(start) {
                    return Err(format!("it needs more than {limit} bytes of {} memory", variable.space));
                }
                *used = start + variable.size.max(1).next_multiple_of(align);
                Ok((start, *used - start))
            };
            places[id.index()] = match variable.space {
                Space::Local => Place::Local(local_offset + take(&mut local_bytes, MAX_LOCAL_BYTES)?.0),
                Space::Private => {
                    let (offset, size) = take(&mut private_bytes, MAX_PRIVATE_BYTES)?;
                    let element = elements[id.index()];
                    Place::Private { offset, stride: element.unwrap_or(size), interleaved: element.is_some() }
                }
                _ => Place::Constant(Memory::of(&variable.contents)),
            };
        }
        let frames_offset = (local_offset + local_bytes).next_multiple_of(ALIGN);
        Ok(Layout { arguments, local_bytes, private_bytes, frames_offset, sub_group_size, places })
    }

    /// Whether a rewritten kernel still reaches each interleaved variable by offsets alone.
    pub(super) fn suits(&self, kernel: &Kernel) -> bool {
        let sizes = element_sizes(kernel, &Cfg::new(kernel));
        self.places.iter().zip(sizes).all(|(place, size)| match *place {
            Place::Private { stride, interleaved: true, .. } => size == Some(stride),
            _ => true,
        })
    }
}

/// The variable that a pointer is a chain of offsets from.
pub(super) fn root_variable(kernel: &Kernel, mut pointer: Value) -> Option<Variable> {
    loop {
        match kernel[pointer].op {
            Op::Offset { base, .. } => pointer = base,
            Op::Address(variable) => return Some(variable),
            _ => return None,
        }
    }
}

/// For each variable that is only read and written in aligned elements of one size: that size.
fn element_sizes(kernel: &Kernel, cfg: &Cfg) -> Vec<Option<u32>> {
    let mut sizes = vec![None; kernel.variables.len()];
    let mut mixed = vec![false; kernel.variables.len()];
    let mut note = |pointer: Value, size: Option<u32>| {
        if let Some(variable) = root_variable(kernel, pointer) {
            mixed[variable.index()] |= size.is_none_or(|size| *sizes[variable.index()].get_or_insert(size) != size);
        }
    };
    for &block in cfg.order() {
        for &inst in &kernel[block].insts {
            let aligned = |ty: Type, align: u32| (align >= ty.bytes()).then_some(ty.bytes());
            match kernel[inst].op {
                Op::Offset { .. } => {}
                Op::Load { pointer, align, .. } => note(pointer, aligned(kernel.ty(inst), align)),
                Op::Store { pointer, value, align, .. } => {
                    note(pointer, aligned(kernel.ty(value), align));
                    note(value, None);
                }
                ref op => op.operands().into_iter().for_each(|operand| note(operand, None)),
            }
        }
        kernel[block].terminator.operands().for_each(|operand| note(operand, None));
    }
    sizes.into_iter().zip(mixed).map(|(size, mixed)| size.filter(|_| !mixed)).collect()
}
