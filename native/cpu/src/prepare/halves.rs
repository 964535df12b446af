//! Carries a loop's halves from turn to turn as floats, which saves packing and unpacking them each time.

use zonda_ir::analysis::Analyses;
use zonda_ir::passes::Replacements;
use zonda_ir::{Builder, Conversion, Copier, Kernel, Op, Type, Value};

pub(super) fn carry_as_floats(kernel: &mut Kernel) {
    let analyses = Analyses::new(kernel);
    let mut carried = Vec::new();
    for cycle in &analyses.loops().all {
        for (place, &param) in kernel[cycle.header].params.iter().enumerate() {
            let all = analyses.instructions().filter_map(|(_, inst)| widening(kernel, inst, param));
            // Most loops carry no halves, and this look is short.
            if cycle.values(kernel).any(|inst| widening(kernel, inst, param).is_some()) {
                carried.push((cycle.header, place, Vec::from_iter(all)));
            }
        }
    }
    let (cfg, mut replacements) = (analyses.cfg, Replacements::default());
    for (header, place, widenings) in carried {
        let (param, float) = (kernel[header].params[place], kernel.add_param(header, Type::F32));
        for &from in cfg.predecessors(header) {
            for side in 0..kernel[from].terminator.edges().len() {
                let edge = &kernel[from].terminator.edges()[side];
                if edge.target == header && edge.args.len() < kernel[header].params.len() {
                    let mut copier = Copier::default();
                    copier.values.insert(param, edge.args[place]);
                    let mut ir = Builder::new(kernel, from);
                    let passed = widenings[0].iter().rev().fold(param, |_, &step| copier.inst(&mut ir, step));
                    kernel[from].terminator.edges_mut()[side].args.push(passed);
                }
            }
        }
        widenings.iter().for_each(|steps| replacements.add(steps[0], float));
    }
    replacements.apply(kernel);
}

/// If `inst` is the half in the low bits of `bits` as a float: the conversions that make it so, from the last to the first.
fn widening(kernel: &Kernel, inst: Value, bits: Value) -> Option<Vec<Value>> {
    let Op::Convert(Conversion::FResize, mut from) = kernel[inst].op else { return None };
    if (kernel.ty(from), kernel.ty(inst)) != (Type::F16, Type::F32) {
        return None;
    }
    let mut steps = vec![inst];
    while let Op::Convert(Conversion::Bitcast | Conversion::Trunc, earlier) = kernel[from].op {
        steps.push(std::mem::replace(&mut from, earlier));
    }
    (from == bits).then_some(steps)
}
