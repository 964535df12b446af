//! A kernel that is put together from parts, as the passes over a tensor's rows are, reaches one buffer by several bindings,
//! each with its own strides. Code for launches in which those are equal takes them as one, and so sees which loads repeat.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use zonda_ir::{ArgumentKind, Builder, Kernel, Op, Scope, Type};
use zonda_kernel::{Form, Function, Parameter, Target};

use crate::legalize::parameters::argument;
use crate::{Facts, Program, Shares};

/// Parameters, each with the one that stands for it.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Twins(Vec<[Parameter; 2]>);

impl Program {
    /// `buffer` tells the bindings' buffers apart. No two of those overlap, and no table leads to them.
    pub fn twins<K: Eq + Hash>(
        &self,
        (facts, shares): (&Facts, &Shares),
        scalars: &[u64],
        buffer: impl Fn(usize) -> K,
    ) -> Twins {
        if !self.has_passes || facts.scale.iterations == 0 || *shares != Shares::default() {
            return Twins::default();
        }
        let body = &self.parallel.body;
        let buffer = |parameter| if let Parameter::Address(it) = parameter { Some(buffer(it as usize)) } else { None };
        let mut twins = pairs(body.parameters.iter().filter_map(|&it| Some((it, buffer(it)?))));
        if twins.is_empty() {
            return Twins::default();
        }
        // An int can be cut from a long, so the longs come first.
        let of_type = |ty: Type| {
            let arguments = body.parameters.iter().zip(&body.kernel.arguments);
            arguments.filter(move |it| it.1.kind == ArgumentKind::Scalar(ty)).filter_map(|(&parameter, _)| {
                let Parameter::Scalar(index) = parameter else { return None };
                let value = i32::try_from(scalars[index as usize]).ok();
                Some((parameter, value.filter(|_| self.strides.all.contains(&index))?))
            })
        };
        twins.extend(pairs(of_type(Type::I64).chain(of_type(Type::I32))));
        Twins(twins)
    }
}

/// Each parameter whose key an earlier one has, with the first of those.
fn pairs<K: Eq + Hash>(keyed: impl Iterator<Item = (Parameter, K)>) -> Vec<[Parameter; 2]> {
    let mut firsts = FxHashMap::default();
    keyed.map(|(own, key)| [own, *firsts.entry(key).or_insert(own)]).filter(|[own, first]| own != first).collect()
}

/// Whether a body is one for a GPU's groups, which barriers cut into passes.
pub fn has_passes(body: &Function, target: &Target) -> bool {
    let mut insts = body.kernel.blocks.iter().flat_map(|block| &block.insts);
    matches!(target.form, Form::Groups(_))
        && !target.capabilities.cpu
        && insts.any(|&inst| body.kernel[inst].op == Op::Barrier(Scope::Group))
}

impl Twins {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Says whether the body has changed.
    pub(crate) fn merge(&self, body: &mut Function) -> bool {
        if self.is_empty() {
            return false;
        }
        let Function { kernel, parameters, .. } = body;
        let (rest, mut merged) = (kernel.vacate_entry(), FxHashMap::default());
        let mut ir = Builder::new(kernel, Kernel::ENTRY);
        for &[own, first] in &self.0 {
            let [Some(own), Some(first)] = [own, first].map(|it| argument(ir.kernel, parameters, it)) else { continue };
            merged.insert(own, if ir.ty(own) == ir.ty(first) { first } else { ir.resize(first, ir.ty(own), true) });
        }
        ir.jump(rest, &[]);
        kernel.map_operands(|value| merged.get(&value).copied().unwrap_or(value));
        // Each buffer is now reached in one way.
        let addresses = kernel.arguments.iter_mut().zip(parameters).filter(|it| matches!(it.1, Parameter::Address(_)));
        addresses.for_each(|(argument, _)| argument.kind = ArgumentKind::Restrict);
        true
    }
}
