//! Gives the runtime the steps that Java has described, with their code, their arrays and their tensors.

use std::cell::RefCell;
use std::sync::Arc;

use jni::objects::{JObject, JObjectArray};
use jni::sys::jlong;
use jni::{Env, jni_sig, jni_str};
use rustc_hash::FxHashMap;
use zonda_kernel::{Access, Updates};
use zonda_runtime::{
    self as runtime, Device, Failure, ForeignArgument, ForeignKernel, ForeignLaunch, ForeignModule, Mark, Memory, Plan,
    Step, Task,
};
use zonda_schema::{self as schema, Argument, ArrayUse, TensorUse};

use crate::identity::Numbering;
use crate::jvm::{Jvm, Ref};
use crate::lookup::Purpose;
use crate::memory::Held;
use crate::prepared::{Buffer, Prepared, Source};
use crate::{Error, Handles, Marks, Result, kernels, lookup};

/// A foreign module, with a kernel for each of its signatures.
pub static MODULES: Handles<(ForeignModule, Vec<ForeignKernel>)> = Handles::new("SPIR-V module");

pub fn new_plan(device: &'static Device) -> Plan {
    Plan::new(device, zonda_optimizer::for_plans)
}

/// A step, with the objects and the memory that it names.
pub struct Resolved<'m, 'local> {
    kind: Kind<'m, 'local>,
    /// Beside those of a Java kernel.
    buffers: Vec<Buffer<'local>>,
}

#[expect(clippy::large_enum_variant, reason = "most steps are kernels, and each run resolves them")]
enum Kind<'m, 'local> {
    Kernel {
        prepared: Prepared<'local>,
        identity: u64,
        result_offset: Option<u64>,
    },
    Foreign {
        module: Arc<(ForeignModule, Vec<ForeignKernel>)>,
        kernel: usize,
        grid: &'m schema::Loop,
        arguments: Vec<ForeignArgument<'m>>,
    },
    Library {
        provider: usize,
        call: &'m schema::Call,
    },
    Callback(JObject<'local>),
    /// No work, but what the user has said of the one buffer.
    Mark {
        once: bool,
        kept: bool,
    },
}

fn whole_access(writes: bool) -> Access {
    let written = if writes { Access::ANYWHERE } else { 0..0 };
    Access { read: Access::ANYWHERE, written, written_fully: false, updates: Updates::Stores }
}

fn tensor<'local>(tensor: &TensorUse) -> Buffer<'local> {
    Buffer { source: Source::Storage(tensor.storage), access: whole_access(tensor.writes) }
}

fn array<'local>(env: &mut Env<'local>, objects: &JObjectArray<'local>, it: &ArrayUse) -> Result<Buffer<'local>> {
    let (array, element_bytes, length) = (objects.get_element(env, it.array.0)?, it.element_bytes, it.length);
    Ok(Buffer { source: Source::Array { array, element_bytes, length }, access: whole_access(it.writes) })
}

/// `objects` are those that the steps name. `after_each` is called as each is done.
pub fn resolve<'m, 'local>(
    env: &mut Env<'local>,
    device: &Device,
    steps: &'m [schema::Step],
    (objects, marks): (&JObjectArray<'local>, Marks),
    mut after_each: impl FnMut(),
) -> Result<Vec<Resolved<'m, 'local>>> {
    let mut resolved = Vec::with_capacity(steps.len());
    for place in 0..steps.len() {
        resolved.push(resolve_one(env, device, (steps, place), (objects, marks))?);
        after_each();
    }
    Ok(resolved)
}

pub(crate) fn resolve_one<'m, 'local>(
    env: &mut Env<'local>,
    device: &Device,
    (steps, place): (&'m [schema::Step], usize),
    (objects, marks): (&JObjectArray<'local>, Marks),
) -> Result<Resolved<'m, 'local>> {
    // Only a hint, which keeps -Xcheck:jni from taking a long plan for a leak.
    if place.is_multiple_of(16) {
        env.ensure_local_capacity((64 * (place + steps.len().min(16))).min(1 << 16))?;
    }
    Resolved::new(env, device, &steps[place], objects, marks)
}

impl<'m, 'local> Resolved<'m, 'local> {
    fn new(
        env: &mut Env<'local>,
        device: &Device,
        step: &'m schema::Step,
        objects: &JObjectArray<'local>,
        marks: Marks,
    ) -> Result<Self> {
        let mut buffers = Vec::new();
        let kind = match *step {
            schema::Step::Kernel { ref range, ref options, kernel, combiner, ref result } => {
                let (target, extent) = kernels::target(device, range, options)?;
                let kernel = objects.get_element(env, kernel.0)?;
                let prepared = match result {
                    Some(result) => {
                        buffers.push(tensor(result));
                        let combiner = objects.get_element(env, combiner.0)?;
                        lookup::prepare(env, &target, &[&kernel, &combiner], extent, marks, Purpose::Step)?
                    }
                    None => lookup::prepare(env, &target, &[&kernel], extent, marks, Purpose::Step)?,
                };
                prepared.require_no_race(env)?;
                Kind::Kernel { prepared, identity: range.identity, result_offset: result.as_ref().map(|it| it.offset) }
            }
            schema::Step::Foreign { module, kernel, ref grid, ref arguments } => {
                let module = MODULES.get(module)?;
                let mut resolve = |argument: &'m Argument| {
                    let (mut buffer, offset) = match argument {
                        Argument::Value { bytes } => return Ok(ForeignArgument::Value(&bytes.0)),
                        Argument::Local { bytes } => return Ok(ForeignArgument::Local(*bytes)),
                        Argument::Null {} => return Ok(ForeignArgument::Null),
                        Argument::Tensor { tensor: it } => (tensor(it), it.offset),
                        Argument::Array { array: it } => (array(env, objects, it)?, 0),
                    };
                    if let Source::Array { array, .. } = &buffer.source
                        && marks.holds(Jvm::new(env), Ref(array.as_raw()))?
                    {
                        return Err(Error::argument("A foreign kernel cannot use an array inside a marked object"));
                    }
                    buffer.access.updates = module.0.updates;
                    buffers.push(buffer);
                    Ok(ForeignArgument::Buffer(buffers.len() - 1, offset))
                };
                let arguments = arguments.iter().map(&mut resolve).collect::<Result<_>>()?;
                Kind::Foreign { module, kernel, grid, arguments }
            }
            schema::Step::Library { provider, ref call } => {
                buffers.extend(call.operands.iter().map(|operand| tensor(&operand.tensor)));
                Kind::Library { provider, call }
            }
            schema::Step::Callback { ref tensors, callback } => {
                buffers.extend(tensors.iter().map(tensor));
                Kind::Callback(objects.get_element(env, callback.0)?)
            }
            schema::Step::Mark { array: ref it, once, kept } => {
                buffers.push(array(env, objects, it)?);
                Kind::Mark { once, kept }
            }
        };
        Ok(Resolved { kind, buffers })
    }

    pub(crate) fn kernel(&self) -> Option<&Prepared<'local>> {
        if let Kind::Kernel { prepared, .. } = &self.kind { Some(prepared) } else { None }
    }

    pub(crate) fn buffers(&self) -> impl Iterator<Item = &Buffer<'local>> {
        self.kernel().map_or(&[][..], |prepared| &prepared.buffers).iter().chain(&self.buffers)
    }
}

/// Gives `run` the steps in the runtime's form, and throws what their kernels threw.
pub fn with_steps<T>(
    env: &mut Env<'_>,
    resolved: &[Resolved<'_, '_>],
    run: impl for<'a> FnOnce(&[Step<'a>], &[Mark<'a>]) -> runtime::Result<T, Failure>,
) -> Result<T> {
    let (held, places) = hold(env, resolved)?;
    let outcome = {
        let env = RefCell::new(&mut *env);
        let callback = |step: &'_ Resolved<'_, '_>, handles: [usize; 3]| {
            let (Kind::Callback(callback), arguments) = (&step.kind, handles.map(|handle| (handle as jlong).into()))
            else {
                return Ok(());
            };
            let called = env.borrow_mut().call_method(callback, jni_str!("enqueue"), jni_sig!("(JJJ)V"), &arguments);
            called.map(drop).map_err(|_| runtime::Error::HostArray)
        };
        let callbacks: Vec<_> = resolved.iter().map(|step| move |handles| callback(step, handles)).collect();
        let (mut steps, mut marks, mut places) = (Vec::with_capacity(resolved.len()), Vec::new(), places.into_iter());
        for (step, callback) in resolved.iter().zip(&callbacks) {
            let buffers = step.buffers().zip(places.by_ref());
            let buffers = buffers
                .map(|(buffer, place)| runtime::Buffer { memory: held[place].memory(), access: buffer.access.clone() });
            let task = match step.kind {
                Kind::Kernel { ref prepared, identity, result_offset } => {
                    Task::Kernel { launch: prepared.launch(identity), result_offset }
                }
                Kind::Foreign { ref module, kernel, grid, ref arguments } => {
                    let (groups, group_size) =
                        ([grid.x as u32, grid.y, grid.z], [grid.group_x, grid.group_y, grid.group_z]);
                    Task::Foreign(ForeignLaunch { kernel: &module.1[kernel], groups, group_size, arguments })
                }
                Kind::Library { provider, call } => Task::Library { provider, call },
                Kind::Callback(_) => Task::Callback(callback),
                Kind::Mark { once, kept } => {
                    marks.extend(buffers.filter_map(|buffer| match buffer.memory {
                        Memory::Host(array) => Some(Mark { array, once, kept }),
                        _ => None,
                    }));
                    continue;
                }
            };
            steps.push(Step { task, buffers: buffers.collect() });
        }
        run(&steps, &marks)
    };
    drop(held);
    if matches!(outcome, Ok(_) | Err(Failure { error: runtime::Error::Fault(_), .. })) {
        for step in resolved {
            if let Kind::Kernel { prepared, .. } = &step.kind {
                prepared.finish(env)?;
            }
        }
    }
    outcome.or_else(|Failure { error, step }| match &resolved[step.unwrap_or(0)].kind {
        Kind::Kernel { prepared, .. } => kernels::rethrow(env, prepared, Err(error)),
        _ => Err(error.into()),
    })
}

/// Each distinct memory; and for each buffer of each step, an index into those.
fn hold<'a>(env: &mut Env<'_>, resolved: &'a [Resolved<'_, '_>]) -> Result<(Vec<Held<'a>>, Vec<usize>)> {
    let (mut held, mut places) = (Vec::new(), Vec::new());
    let (mut numbering, mut arrays, mut natives) = (Numbering::default(), Vec::new(), Vec::new());
    let mut tensors = FxHashMap::default();
    for buffer in resolved.iter().flat_map(Resolved::buffers) {
        let place = match buffer.source {
            Source::Array { ref array, .. } | Source::Cell { object: ref array, .. } => {
                let number = numbering.number(env, array)?;
                arrays.resize(arrays.len().max(number + 1), held.len());
                arrays[number]
            }
            Source::Native { address, bytes } => {
                let (range, writes) = (address..address + bytes as usize, buffer.access.writes());
                let clashes = |(other, written, _): &(std::ops::Range<usize>, bool, usize)| {
                    *other != range && (writes || *written) && other.start < range.end && range.start < other.end
                };
                if natives.iter().any(clashes) {
                    let problem = "Tasks use different buffers or segments over the same memory, and one writes it";
                    return Err(Error::argument(format!("{problem}; let them capture the same one")));
                }
                let place = natives.iter().find(|known| known.0 == range).map_or(held.len(), |known| known.2);
                natives.push((range, writes, place));
                place
            }
            Source::Storage(handle) => *tensors.entry((handle, buffer.access.writes())).or_insert(held.len()),
            Source::Table { .. } => held.len(),
        };
        if place == held.len() {
            held.push(Held::new(env, buffer)?);
        }
        places.push(place);
    }
    Ok((held, places))
}
