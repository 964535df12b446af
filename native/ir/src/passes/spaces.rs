//! Finds the generic pointers that can only address one space, and makes accesses through them direct.

use rustc_hash::FxHashMap;

use crate::analysis::Cfg;
use crate::{Builder, Conversion, Kernel, Op, Space, Type, Value};

const GENERIC: Type = Type::Ptr(Space::Generic);

/// Builds a twin of each such pointer in its own space. What no longer needs the original leaves it dead.
pub fn resolve_generic_pointers(kernel: &mut Kernel) -> bool {
    let is_generic = |&inst: &Value| kernel[inst].op.pointer().is_some_and(|pointer| kernel.ty(pointer) == GENERIC);
    if !kernel.blocks.iter().flat_map(|block| &block.insts).any(is_generic) {
        return false;
    }
    let cfg = Cfg::new(kernel);
    let mut spaces = infer_spaces(kernel, &cfg);
    spaces.retain(|_, space| *space != Space::Generic);

    let mut twins = FxHashMap::default();
    let mut twinned_params = vec![Vec::new(); cfg.block_count()];
    for &block in cfg.order() {
        for (position, param) in kernel[block].params.clone().into_iter().enumerate() {
            if let Some(&space) = spaces.get(&param) {
                twins.insert(param, kernel.add_param(block, Type::Ptr(space)));
                twinned_params[block.index()].push((position, space));
            }
        }
    }

    let mut changed = false;
    for &block in cfg.order() {
        let mut builder = Builder::new(kernel, block);
        for inst in std::mem::take(&mut builder.kernel[block].insts) {
            let mut op = builder.kernel[inst].op.clone();
            if let Some(&space) = spaces.get(&inst) {
                let twin = if let Op::Convert(_, source) = op {
                    source
                } else {
                    op.operands_mut().into_iter().for_each(|a| *a = twin_of(builder.kernel, &twins, *a, space));
                    builder.push(op, Type::Ptr(space))
                };
                twins.insert(inst, twin);
            } else if let Some(&twin) = op.pointer().and_then(|pointer| twins.get(&pointer)) {
                *op.operands_mut()[0] = twin;
                // An atomic on private memory has no direct form.
                if crate::is_well_typed(builder.kernel, &op, builder.ty(inst)) {
                    builder.kernel[inst].op = op;
                    changed = true;
                }
            }
            builder.kernel[block].insts.push(inst);
        }
        let mut terminator = std::mem::take(&mut kernel[block].terminator);
        for edge in terminator.edges_mut() {
            for &(position, space) in &twinned_params[edge.target.index()] {
                edge.args.push(twin_of(kernel, &twins, edge.args[position], space));
            }
        }
        kernel[block].terminator = terminator;
    }
    if !changed {
        super::remove_dead_code(kernel);
    }
    changed
}

/// A generic pointer that has no twin is null, or is made from nothing else.
fn twin_of(kernel: &mut Kernel, twins: &FxHashMap<Value, Value>, value: Value, space: Space) -> Value {
    if kernel.ty(value) != GENERIC {
        return value;
    }
    twins.get(&value).copied().unwrap_or_else(|| kernel.constant(Type::Ptr(space), 0))
}

fn infer_spaces(kernel: &Kernel, cfg: &Cfg) -> FxHashMap<Value, Space> {
    let mut flows = Vec::new();
    let mut spaces = FxHashMap::default();
    for &block in cfg.order() {
        for &inst in kernel[block].insts.iter().filter(|&&inst| kernel.ty(inst) == GENERIC) {
            match kernel[inst].op {
                Op::Convert(Conversion::SpaceCast, source) => {
                    spaces.extend(kernel.ty(source).space().map(|s| (inst, s)))
                }
                Op::Offset { base, .. } => flows.push((base, inst)),
                Op::Select(_, a, b) => flows.extend([(a, inst), (b, inst)]),
                _ => spaces.extend([(inst, Space::Generic)]),
            }
        }
        for edge in kernel[block].terminator.edges() {
            let pairs = edge.args.iter().copied().zip(kernel[edge.target].params.iter().copied());
            flows.extend(pairs.filter(|&(arg, _)| kernel.ty(arg) == GENERIC));
        }
    }
    for &(source, _) in &flows {
        if kernel[source].op.is_leaf() && kernel.as_const(source) != Some(0) {
            spaces.insert(source, Space::Generic);
        }
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &(source, user) in &flows {
            let Some(&space) = spaces.get(&source) else { continue };
            let merged = if spaces.get(&user).is_none_or(|&known| known == space) { space } else { Space::Generic };
            changed |= spaces.insert(user, merged) != Some(merged);
        }
    }
    spaces
}
