//! Turns private variables into values, where all that happens to them is loads and stores at constant offsets.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Replacements;
use crate::analysis::{Cfg, Dominators};
use crate::{Block, Builder, Conversion, Kernel, Op, Space, Type, Value, Variable};

/// A variable, and an offset into it.
type Slot = (Variable, i64);

pub fn promote_variables(kernel: &mut Kernel) -> bool {
    if !kernel.variables.iter().any(|variable| variable.space == Space::Private && variable.size > 0) {
        return false;
    }
    let cfg = Cfg::new(kernel);
    let slots = find_slots(kernel, &cfg);
    if slots.is_empty() {
        return false;
    }
    let dominators = Dominators::new(&cfg);
    let joins = place_params(kernel, &cfg, &dominators, &slots);
    let mut renamer = Renamer { slots, dominators, current: FxHashMap::default() };
    let mut replacements = Replacements::default();
    for &block in cfg.order() {
        renamer.current.extend(joins[block.index()].iter().map(|&(slot, param)| ((block, slot), param)));
        renamer.rename(Builder::new(kernel, block), &mut replacements);
        for side in 0..cfg.successors(block).len() {
            for &(slot, _) in &joins[cfg.successors(block)[side].index()] {
                let value = renamer.read(kernel, block, slot);
                kernel[block].terminator.edges_mut()[side].args.push(value);
            }
        }
    }
    replacements.apply(kernel);
    true
}

fn slot_at(kernel: &Kernel, pointer: Value) -> Option<Slot> {
    let (base, offset) = kernel.split_offset(pointer);
    match kernel[base].op {
        Op::Address(variable) if kernel[variable].space == Space::Private => Some((variable, offset)),
        _ => None,
    }
}

/// The slots of each variable whose address goes nowhere, and whose accesses coincide or stay apart.
fn find_slots(kernel: &Kernel, cfg: &Cfg) -> BTreeMap<Slot, Type> {
    let mut slots = BTreeMap::new();
    let mut refused = FxHashSet::default();
    let variable_of = |value| slot_at(kernel, value).map(|slot| slot.0);
    for &block in cfg.order() {
        refused.extend(kernel[block].terminator.operands().filter_map(variable_of));
        for &inst in &kernel[block].insts {
            let (pointer, ty) = match kernel[inst].op {
                Op::Load { pointer, .. } => (pointer, kernel.ty(inst)),
                Op::Store { pointer, value, .. } => {
                    refused.extend(variable_of(value));
                    (pointer, kernel.ty(value))
                }
                Op::Offset { index, .. } if kernel.as_const(index).is_some() => continue,
                ref op => {
                    refused.extend(op.operands().into_iter().filter_map(variable_of));
                    continue;
                }
            };
            if let Some(slot) = slot_at(kernel, pointer)
                && slots.entry(slot).or_insert(ty).bits() != ty.bits()
            {
                refused.insert(slot.0);
            }
        }
    }
    for ((slot, ty), next) in slots.iter().zip(slots.keys().skip(1)) {
        if slot.0 == next.0 && slot.1.saturating_add(ty.bytes().into()) > next.1 {
            refused.insert(slot.0);
        }
    }
    slots.retain(|slot, _| !refused.contains(&slot.0));
    slots
}

/// Gives a parameter to each block where different stores to a slot meet.
fn place_params(
    kernel: &mut Kernel,
    cfg: &Cfg,
    dominators: &Dominators,
    slots: &BTreeMap<Slot, Type>,
) -> Vec<Vec<(Slot, Value)>> {
    let mut pending = Vec::new();
    for &block in cfg.order() {
        for &inst in &kernel[block].insts {
            if let Op::Store { pointer, .. } = kernel[inst].op {
                pending.extend(slot_at(kernel, pointer).filter(|slot| slots.contains_key(slot)).map(|s| (block, s)));
            }
        }
    }
    let frontiers = dominators.frontiers(cfg);
    let mut placed = FxHashSet::default();
    let mut joins = vec![Vec::new(); cfg.block_count()];
    while let Some((block, slot)) = pending.pop() {
        for &join in frontiers[block.index()].iter().filter(|&&join| placed.insert((join, slot))) {
            joins[join.index()].push((slot, kernel.add_param(join, slots[&slot])));
            pending.push((join, slot));
        }
    }
    joins
}

struct Renamer {
    slots: BTreeMap<Slot, Type>,
    dominators: Dominators,
    /// What a slot holds in a block, as far as the block has been renamed.
    current: FxHashMap<(Block, Slot), Value>,
}

impl Renamer {
    fn read(&mut self, kernel: &mut Kernel, block: Block, slot: Slot) -> Value {
        let mut ancestors = std::iter::successors(Some(block), |&block| self.dominators.parent(block));
        let stored = ancestors.find_map(|block| self.current.get(&(block, slot)).copied());
        let value = stored.unwrap_or_else(|| kernel.constant(self.slots[&slot], 0));
        self.current.insert((block, slot), value);
        value
    }

    fn rename(&mut self, mut builder: Builder<'_>, replacements: &mut Replacements) {
        let block = builder.block;
        for inst in std::mem::take(&mut builder.kernel[block].insts) {
            let op = builder.kernel[inst].op.clone();
            let slot = op.pointer().and_then(|pointer| slot_at(builder.kernel, pointer));
            match (slot.filter(|slot| self.slots.contains_key(slot)), op) {
                (Some(slot), Op::Store { value, .. }) => {
                    let value = reinterpret(&mut builder, value, self.slots[&slot]);
                    self.current.insert((block, slot), value);
                }
                (Some(slot), _) => {
                    let (value, ty) = (self.read(builder.kernel, block, slot), builder.ty(inst));
                    replacements.add(inst, reinterpret(&mut builder, value, ty));
                }
                (None, _) => builder.kernel[block].insts.push(inst),
            }
        }
    }
}

fn reinterpret(builder: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    if builder.ty(value) == ty {
        return value;
    }
    let bits = builder.convert(Conversion::Bitcast, value, Type::int_of_width(ty.bits()).expect("it was in memory"));
    builder.convert(Conversion::Bitcast, bits, ty)
}
