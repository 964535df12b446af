//! Which argument or variable each pointer comes from, and so which accesses may touch the same memory.

use rustc_hash::FxHashSet;

use super::Cfg;
use crate::{ArgumentKind, Conversion, Kernel, Op, Space, Value};

#[derive(Clone, Copy, Eq, PartialEq)]
enum Origin {
    Unseen,
    Leaf(Value),
    Any,
}

pub struct Aliases {
    origins: Vec<Origin>,
    written: FxHashSet<Value>,
    /// Whether global memory is written through a pointer that could have come from anywhere.
    writes_anywhere: bool,
}

impl Aliases {
    pub fn new(kernel: &Kernel, cfg: &Cfg) -> Aliases {
        let start = |value: Value| if kernel[value].op.is_leaf() { Origin::Leaf(value) } else { Origin::Unseen };
        let mut origins: Vec<_> = (0..kernel.value_count() as u32).map(Value).map(start).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            let mut flow = |from: Option<Value>, to: Value| {
                let old = origins[to.index()];
                origins[to.index()] = match (old, from.map_or(Origin::Any, |from| origins[from.index()])) {
                    (only, Origin::Unseen) | (Origin::Unseen, only) => only,
                    (old, new) if old == new => old,
                    _ => Origin::Any,
                };
                changed |= origins[to.index()] != old;
            };
            let is_pointer = |value: Value| kernel.ty(value).space().is_some();
            for &block in cfg.order() {
                for inst in kernel[block].insts.iter().copied().filter(|&inst| is_pointer(inst)) {
                    match kernel[inst].op {
                        Op::Offset { base, .. } | Op::Convert(Conversion::SpaceCast, base) => flow(Some(base), inst),
                        Op::Select(_, a, b) => [a, b].into_iter().for_each(|from| flow(Some(from), inst)),
                        _ => flow(None, inst),
                    }
                }
                for edge in kernel[block].terminator.edges() {
                    let passed = edge.args.iter().zip(&kernel[edge.target].params);
                    passed.filter(|&(_, &param)| is_pointer(param)).for_each(|(&arg, &param)| flow(Some(arg), param));
                }
            }
        }

        let mut aliases = Aliases { origins, written: FxHashSet::default(), writes_anywhere: false };
        let ops = cfg.order().iter().flat_map(|&block| &kernel[block].insts).map(|&inst| &kernel[inst].op);
        for pointer in ops.filter(|op| !matches!(op, Op::Load { .. })).filter_map(Op::pointer) {
            let is_global = matches!(kernel.ty(pointer).space(), Some(Space::Global | Space::Generic));
            aliases.writes_anywhere |= is_global && aliases.origin(pointer).is_none();
            aliases.written.extend(aliases.origin(pointer));
        }
        aliases
    }

    /// The one argument or variable that the pointer is reckoned from.
    pub fn origin(&self, pointer: Value) -> Option<Value> {
        match self.origins.get(pointer.index()) {
            Some(&Origin::Leaf(leaf)) => Some(leaf),
            _ => None,
        }
    }

    /// Whether no work-item writes what this points to.
    pub fn is_read_only(&self, kernel: &Kernel, pointer: Value) -> bool {
        let unwritten = |origin| is_restrict(kernel, origin) && !self.written.contains(&origin);
        kernel.ty(pointer).space() == Some(Space::Constant)
            || !self.writes_anywhere && self.origin(pointer).is_some_and(unwritten)
    }

    /// Whether accesses at any distance from these two pointers may meet, if one of them writes.
    pub fn may_alias(&self, kernel: &Kernel, a: Value, b: Value) -> bool {
        let spaces = [a, b].map(|pointer| kernel.ty(pointer).space());
        if spaces[0] != spaces[1] && !spaces.contains(&Some(Space::Generic)) {
            return false;
        }
        let is_apart = |origin: Value| is_restrict(kernel, origin) || matches!(kernel[origin].op, Op::Address(_));
        self.origin(a).zip(self.origin(b)).is_none_or(|(a, b)| a == b || !(is_apart(a) || is_apart(b)))
    }
}

fn is_restrict(kernel: &Kernel, leaf: Value) -> bool {
    matches!(kernel[leaf].op, Op::Argument { index, .. } if kernel.arguments[index as usize].kind == ArgumentKind::Restrict)
}
