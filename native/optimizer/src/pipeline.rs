//! From a parallel loop to SPIR-V, for one kind of launch.

use zonda_ir::{ArgumentKind, Kernel, Module, Op, Type, passes};
use zonda_kernel::{Cause, CompileError, Compiled, Extent, Function, Inner, ParallelLoop, Parameter, Schedule, Target};

use crate::legalize::{arena, atomics, barriers, faults, lanes, opaque, parameters};
use crate::lower::{self, Ways, elements, narrow, recurrences};
use crate::{Bits, Facts, Program, proofs, schedule, sharing};

/// What may be assumed, and the numbers of the launch that it was first met in, which only guide guesses.
pub struct Launch<'a> {
    pub target: &'a Target,
    pub facts: &'a Facts,
    pub scalars: &'a [u64],
    pub extent: Extent,
}

/// `forced` are words of a schedule, which are used wherever they are legal. Without any, this also gives the words of some
/// schedules that might be faster.
pub fn compile(program: &Program, launch: &Launch, forced: &str) -> Result<(Compiled, Vec<String>), CompileError> {
    let ParallelLoop { body, mut combiner, .. } = specialize(program, launch)?;
    combiner.iter_mut().for_each(|combiner| _ = passes::expand_extremes(&mut combiner.kernel));

    // Numbers in software are far larger than they look here, and most schedules would copy them.
    let Target { capabilities, options, .. } = launch.target;
    let has_long_floats = capabilities.software_subnormals && !options.fast_math && computes_floats(&body.kernel);
    let ways = Ways::new(body, launch, !program.software_doubles && !has_long_floats);
    let chosen = schedule::choose(&ways, launch);
    let chosen = if has_long_floats { Schedule { unroll: 0, turns: 0, ..chosen } } else { chosen };
    let schedule = schedule::force(chosen, forced, &ways, launch)?;

    let build = |schedule| finish(program, schedule, lower::entry_points(&ways, combiner.as_ref(), &schedule, launch));
    let plain = Schedule { tile: [1, 1], unroll: 0, inner: Inner::Alone, ..schedule };
    let rivals = if forced.is_empty() { schedule::rivals(&schedule, &ways, launch) } else { Vec::new() };
    match build(schedule) {
        // Tiles and unrolling make code larger, and must not be why a kernel is refused.
        Err(error) if error.cause == Cause::Limit && plain != schedule => Ok((build(plain)?, Vec::new())),
        built => Ok((built?, rivals)),
    }
}

/// Whether a body with no loops would turn its values round in local memory.
pub fn transposes(program: &Program, launch: &Launch) -> bool {
    let chosen = |body| schedule::choose(&Ways::new(body, launch, true), launch).inner;
    launch.facts.scale.long_axes == [true; 2]
        && specialize(program, launch).is_ok_and(|it| chosen(it.body) == Inner::Transpose)
}

fn computes_floats(kernel: &Kernel) -> bool {
    let mut insts = kernel.blocks.iter().flat_map(|block| &block.insts);
    insts.any(|&it| {
        kernel.ty(it) == Type::F32
            && matches!(kernel[it].op, Op::Binary(..) | Op::Fma(..) | Op::Math(..) | Op::Precise(..))
    })
}

/// The loop, as it is for launches with these facts.
fn specialize(program: &Program, launch: &Launch) -> Result<ParallelLoop, CompileError> {
    let (mut parallel, facts) = (program.parallel.clone(), launch.facts);
    for (index, function) in parallel.functions_mut().enumerate() {
        let Function { kernel, parameters, .. } = function;
        for (argument, parameter) in kernel.arguments.iter_mut().zip(parameters) {
            if matches!(*parameter, Parameter::Address(binding) if !facts.shared.contains(binding as usize)) {
                argument.kind = ArgumentKind::Restrict;
            }
        }
        let mut changed = proofs::apply(kernel, program.prover.proved(index, &facts.proved));
        changed |= index == 0 && sharing::atomize(function, program, facts)?;
        changed |= facts.twins.merge(function);
        let kernel = &mut function.kernel;
        // The ways of running a loop are found from its indices, which must be seen as the sums that they are.
        changed |= narrow::run(kernel);
        if changed | narrow::skip_headers(kernel) | passes::expand_sub_group_reductions(kernel) {
            passes::optimize(kernel);
        }
    }
    let for_loops: [fn(&mut Function, &Bits) -> bool; 3] =
        [|body, _| recurrences::count_up(&mut body.kernel), elements::promote, recurrences::forward_stores];
    for pass in for_loops.into_iter().filter(|_| facts.scale.work.is_some()) {
        if pass(&mut parallel.body, &facts.shared) {
            passes::optimize(&mut parallel.body.kernel);
        }
    }
    Ok(parallel)
}

/// Puts the entry points in terms that SPIR-V and the device have, and writes them.
fn finish(program: &Program, schedule: Schedule, entry_points: Vec<Function>) -> Result<Compiled, CompileError> {
    let (device, name) = (&program.target.capabilities, program.parallel.name());
    let (mut module, mut all_parameters, mut part_bytes) = (Module::default(), Vec::new(), None);
    for mut entry in entry_points {
        // Work-items that cooperate on a loop keep together by the way that it is lowered.
        if !schedule.inner.is_cooperative() {
            barriers::keep_together(&mut entry);
        }
        if atomics::expand(&mut entry.kernel, device) | passes::expand_extremes(&mut entry.kernel) {
            passes::simplify(&mut entry.kernel);
        }
        faults::lower(&mut entry);
        if !device.cpu {
            lanes::flatten_groups(&mut entry.kernel);
        }
        part_bytes = part_bytes.max(arena::move_private_arrays(&mut entry, device));
        // This comes late, so that each call has been one instruction to all the passes above.
        zonda_math::expand_precise(&mut entry.kernel);
        if program.software_doubles {
            zonda_math::emulate_doubles(&mut entry.kernel);
        }
        if device.intel_compiler {
            opaque::hide_floats(&mut entry);
        }
        parameters::prune(&mut entry);
        module.kernels.push(entry.kernel);
        all_parameters.push(entry.parameters);
    }
    Ok(Compiled {
        spirv: write_spirv(&module, &name)?,
        name,
        target: program.target,
        schedule,
        module,
        parameters: all_parameters,
        arena: part_bytes.map(|bytes| arena::with_parts_of(bytes, device)),
        software_doubles: program.software_doubles,
        changeable_scalars: program.parallel.changeable_scalars.clone(),
    })
}

pub fn write_spirv(module: &Module, name: &str) -> Result<Vec<u32>, CompileError> {
    zonda_spirv::write(module).map_err(|error| match error {
        zonda_spirv::Error::TooLarge(what) => {
            CompileError::limit(format!("the kernel {name} is too large: {what}"), "split the kernel")
        }
        _ => CompileError::bug(format!("its compiler failed on {name}: {error}")),
    })
}
