//! Local and private memory, which in a shader is arrays of one type of element, with no addresses.
//!
//! So a pointer into it is a made-up 32-bit address, and each access must be known to lie in one array. Where that is
//! not known of some access, all the variables of its space share an array.

use rustc_hash::FxHashMap;
use zonda_ir::analysis::{Aliases, Cfg};
use zonda_ir::{BinaryOp, Builder, Conversion, Kernel, Op, Predicate, Space, Type, Value, Variable, passes};

/// Null leads to no variable.
const FIRST_ADDRESS: u32 = 16;

pub(super) struct Array {
    pub space: Space,
    pub start: u32,
    pub bytes: u32,
    /// An integer.
    pub element: Type,
}

pub(super) struct Arrays {
    pub all: Vec<Array>,
    pub addresses: FxHashMap<Variable, u32>,
    /// For each access, an index into `all`.
    pub reached: FxHashMap<Value, usize>,
}

/// What an access moves.
pub(super) fn moved(kernel: &Kernel, access: Value) -> Type {
    kernel.ty(kernel.held(access))
}

impl Arrays {
    /// `resized` is a variable, and the size that it has in this launch.
    pub fn new(kernel: &Kernel, resized: Option<(Variable, u32)>) -> Arrays {
        let cfg = Cfg::new(kernel);
        let (aliases, leaves) = (Aliases::new(kernel, &cfg), kernel.used_leaves(&cfg));
        let variable = |leaf: Value| if let Op::Address(variable) = kernel[leaf].op { Some(variable) } else { None };
        let mut arrays = Arrays { all: Vec::new(), addresses: FxHashMap::default(), reached: FxHashMap::default() };
        let mut end = FIRST_ADDRESS;
        for space in [Space::Local, Space::Private] {
            let insts = cfg.order().iter().flat_map(|&block| &kernel[block].insts);
            let accesses = Vec::from_iter(insts.filter_map(|&inst| {
                let pointer = kernel[inst].op.pointer().filter(|&pointer| kernel.ty(pointer) == Type::Ptr(space))?;
                Some((inst, aliases.origin(pointer).and_then(variable)))
            }));
            let variables = leaves.iter().filter_map(|&leaf| variable(leaf)).filter(|&it| kernel[it].space == space);
            let is_mixed = accesses.iter().any(|(_, origin)| origin.is_none());
            let sets = if is_mixed { vec![variables.collect()] } else { Vec::from_iter(variables.map(|it| vec![it])) };
            for set in sets {
                let own = accesses.iter().filter(|(_, origin)| origin.is_none_or(|origin| set.contains(&origin)));
                let own = Vec::from_iter(own.map(|&(access, _)| access));
                let element = element(kernel, &own);
                let start = end.next_multiple_of(set.iter().map(|&it| kernel[it].align).fold(8, u32::max));
                end = start;
                for variable in set {
                    let address = end.next_multiple_of(kernel[variable].align);
                    let size = resized.filter(|it| it.0 == variable).map_or(kernel[variable].size, |it| it.1);
                    arrays.addresses.insert(variable, address);
                    end = address + size;
                }
                arrays.reached.extend(own.into_iter().map(|access| (access, arrays.all.len())));
                arrays.all.push(Array {
                    space,
                    start,
                    bytes: (end - start).next_multiple_of(element.bytes()),
                    element,
                });
            }
        }
        arrays
    }
}

/// The narrowest that is accessed, unless an atomic needs a wider one.
fn element(kernel: &Kernel, accesses: &[Value]) -> Type {
    let bits = |&access: &Value| moved(kernel, access).bits();
    let atomics = accesses.iter().filter(|&&it| !matches!(kernel[it].op, Op::Load { .. } | Op::Store { .. }));
    let widest = atomics.map(bits).fold(accesses.iter().map(bits).min().unwrap_or(32), u32::max);
    Type::int_of_width(widest).unwrap_or(Type::I32)
}

/// Afterwards each access moves exactly one element of its array.
pub(super) fn fit_accesses(kernel: &mut Kernel) {
    let Arrays { all, reached, .. } = Arrays::new(kernel, None);
    passes::rewrite(kernel, |ir, inst| {
        let element = all[*reached.get(&inst)?].element;
        if moved(ir.kernel, inst).bits() < element.bits() {
            Some(within_element(ir, inst, element))
        } else {
            passes::split_access(ir, inst, element.bytes())
        }
    });
}

/// The element is shared with other work-items, which may be changing the rest of it.
fn within_element(ir: &mut Builder, access: Value, element: Type) -> Value {
    let (op, ty) = (ir.kernel[access].op.clone(), moved(ir.kernel, access));
    let pointer = op.operands()[0];
    if let Op::Load { volatile, .. } = op {
        let (pointer, shift) = passes::containing_word(ir, pointer, element);
        let whole = ir.push(Op::Load { pointer, align: element.bytes(), volatile }, element);
        let lowered = ir.binary(BinaryOp::LShr, whole, shift);
        let bits = ir.resize(lowered, Type::int_of_width(ty.bits()).unwrap_or(ty), false);
        return ir.convert(Conversion::Bitcast, bits, ty);
    }
    passes::swap_loop_in(ir, element, pointer, ty, |ir, old| match op {
        Op::Atomic { op, value, .. } => ir.updated(op, old, value),
        Op::CompareSwap { expected, new, .. } => {
            let matches = ir.compare(Predicate::Eq, old, expected);
            ir.select(matches, new, old)
        }
        _ => op.operands()[1],
    })
}
