//! Runs, inspects and freezes Java kernels.

use std::time::Instant;

use jni::objects::JObject;
use jni::strings::JNIString;
use jni::sys::jvalue;
use jni::{Env, JavaVM, jni_sig, jni_str};
use smallvec::SmallVec;
use zonda_kernel::{Extent, Form, Options, Target, Type};
use zonda_runtime::{Buffer, Device, Step, Task};
use zonda_schema::{self as schema, Bytes, Loop, Stages};

use crate::jvm::{Jvm, Ref};
use crate::lookup::Purpose;
use crate::memory::Held;
use crate::prepared::Prepared;
use crate::{Error, Marks, Result, lookup};

/// Of the arrays in a lambda that may be fused. A reduction writes its code out many times, each with arrays of its own.
const MAX_FROZEN_BYTES: u32 = 256;

pub(crate) fn target(device: &Device, range: &Loop, options: &schema::Options) -> Result<(Target, Extent)> {
    let form = match range.form {
        schema::Form::ForEach1D => Form::ForEach(1),
        schema::Form::ForEach2D => Form::ForEach(2),
        schema::Form::ForEach3D => Form::ForEach(3),
        schema::Form::ForEachLong => Form::ForEachLong,
        schema::Form::Groups => {
            let size = [range.group_x, range.group_y, range.group_z];
            device.require_group_size(size)?;
            Form::Groups(size)
        }
        schema::Form::ReduceInt => Form::Reduce(Type::I32),
        schema::Form::ReduceLong => Form::Reduce(Type::I64),
        schema::Form::ReduceFloat => Form::Reduce(Type::F32),
        schema::Form::ReduceDouble => Form::Reduce(Type::F64),
    };
    let options = Options { fast_math: options.fast_math, unchecked: options.unchecked };
    Ok((Target { capabilities: device.capabilities(), form, options }, [range.x, range.y.into(), range.z.into()]))
}

/// Throws a kernel's fault as the exception that the JVM would have thrown.
pub(crate) fn rethrow<T>(env: &Env<'_>, prepared: &Prepared<'_>, outcome: zonda_runtime::Result<T>) -> Result<T> {
    if let Err(zonda_runtime::Error::Fault(report)) = &outcome {
        let race = prepared.variant.program.reported_race(report, prepared.extent);
        return Err(race.map_or_else(|| prepared.throw(env, report).into(), |race| Error::Race(Box::new(race))));
    }
    Ok(outcome?)
}

/// Gives the bits of a reduction's result. The roots are the kernel and any combiner. One that `queues` may still be
/// running afterwards.
pub fn launch(
    env: &mut Env<'_>,
    device: &'static Device,
    (range, options): (&Loop, &schema::Options),
    roots: &[&JObject<'_>],
    queues: bool,
) -> Result<u64> {
    let (target, extent) = target(device, range, options)?;
    let mut prepared = lookup::prepare(env, &target, roots, extent, Marks::NONE, Purpose::Launch)?;
    prepared.require_no_race(env)?;
    prepared.trim();
    // What is not waited for cannot be timed.
    let search = prepared.search.take().filter(|_| !queues || target.capabilities.cpu);
    if let Some(search) = &search {
        prepared.compiled = search.next_code(device, &prepared.launch(range.identity));
    }
    // Collecting would copy these several times over.
    let mut held = SmallVec::<[_; 4]>::new();
    for buffer in &prepared.buffers {
        held.push(Held::new(env, buffer)?);
    }
    let launch = prepared.launch(range.identity);
    let mut step = Step { task: Task::Kernel { launch, result_offset: None }, buffers: SmallVec::new() };
    for (buffer, held) in prepared.buffers.iter().zip(&held) {
        step.buffers.push(Buffer { memory: held.memory(), access: buffer.access.clone() });
    }
    if queues && device.enqueue(&launch, &step.buffers)? {
        return Ok(range.identity);
    }
    let (began, outcome) = (search.as_ref().map(|_| Instant::now()), device.run(&step));
    if let Some((search, began)) = search.zip(began).filter(|_| outcome.is_ok()) {
        search.record(device, &launch, began.elapsed());
    }
    if matches!(outcome, Ok(_) | Err(zonda_runtime::Error::Fault(_))) {
        prepared.finish(env)?;
    }
    rethrow(env, &prepared, outcome.map(|bits| if extent.contains(&0) { range.identity } else { bits }))
}

pub fn inspect(
    env: &mut Env<'_>,
    device: &Device,
    step: (&Loop, &schema::Options),
    roots: &[&JObject<'_>],
) -> Result<Stages> {
    let (target, extent) = target(device, step.0, step.1)?;
    let Prepared { compiled, variant, extent: run_over, .. } =
        lookup::prepare(env, &target, roots, extent, Marks::NONE, Purpose::Inspection)?;
    let note = if compiled.software_doubles { "; doubles in software: each is an i64 here\n" } else { "" };
    let flushes = target.capabilities.software_subnormals && !target.options.fast_math;
    let further = if flushes { "; subnormal floats in software: loops over floats get no schedule\n" } else { "" };
    let counts = run_over[..compiled.target.form.axes().into()].iter().rev().map(u64::to_string);
    let is_reshaped = (compiled.target.form, run_over) != (target.form, extent);
    let shape =
        if is_reshaped { format!("; reshaped to {}\n", Vec::from_iter(counts).join(" by ")) } else { String::new() };
    Ok(Stages {
        parallel_loop: variant.program.explain(),
        schedule: compiled.schedule.to_string(),
        ir: format!("{shape}{note}{further}{}", compiled.module),
        spirv: Bytes(compiled.spirv.iter().flat_map(|word| word.to_le_bytes()).collect()),
        spirv_text: zonda_spirv::disassemble(&compiled.spirv),
        device_code: device.device_code(&compiled)?.unwrap_or_default(),
    })
}

/// A `Kernel1D`, or a copy of it, that cannot throw and reads nothing that can change but its one buffer; with the number
/// of its arguments.
pub fn freeze<'local>(
    env: &mut Env<'local>,
    device: &Device,
    options: Options,
    kernel: &JObject<'_>,
) -> Result<Option<(JObject<'local>, usize)>> {
    let target = Target { capabilities: device.capabilities(), form: Form::ForEach(1), options };
    let Some(frozen) = lookup::freeze(env, &target, kernel)? else { return Ok(None) };
    let Prepared { compiled, buffers, .. } =
        lookup::prepare(env, &target, &[&frozen], [1; 3], Marks::NONE, Purpose::Inspection)?;
    let is_light = compiled.module.kernels[0].variables.iter().map(|it| it.size).sum::<u32>() <= MAX_FROZEN_BYTES;
    Ok((is_light && !compiled.can_fault() && buffers.len() <= 1).then(|| (frozen, compiled.parameters[0].len())))
}

/// Calls the constructor with this descriptor, whatever its access, with the bits of its primitive arguments.
pub fn construct<'local>(
    env: &Env<'local>,
    class: &JObject<'_>,
    descriptor: &str,
    bits: &[i64],
) -> Result<JObject<'local>> {
    let (jvm, class) = (Jvm::new(env), Ref(class.as_raw()));
    let constructor = jvm.method(class, c"<init>", JNIString::from(descriptor).as_cstr())?;
    let arguments = Vec::from_iter(bits.iter().map(|&bits| jvalue { j: bits }));
    Ok(jvm.object(env, jvm.construct(jvm.allocate(class)?, class, constructor, &arguments)?))
}

/// Of the Java thread that is in this native call.
pub(crate) fn is_interrupted() -> bool {
    let ask = |env: &mut Env<'_>| {
        let (class, signature) = (env.find_class(jni_str!("java/lang/Thread"))?, jni_sig!("()Ljava/lang/Thread;"));
        let thread = env.call_static_method(class, jni_str!("currentThread"), signature, &[])?.l()?;
        env.call_method(thread, jni_str!("isInterrupted"), jni_sig!("()Z"), &[])?.z()
    };
    JavaVM::singleton().and_then(|machine| machine.with_local_frame(4, ask)).unwrap_or(false)
}
