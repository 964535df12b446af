//! Runs a plan whose tasks pass objects to each other.
//!
//! Tasks get their copies of the captured objects before the first of them runs, and those go back after the last. So
//! the plan is cut into *stages* wherever one task needs what another writes to such a copy. Marked objects
//! have one copy for all tasks, and so need no cut.

use std::time::Instant;

use jni::Env;
use jni::objects::JObjectArray;
use zonda_bytecode::{Column, Path, Portion};
use zonda_runtime::{Device, Plan};
use zonda_schema::{Span, Step};

use crate::jvm::{Jvm, Ref};
use crate::prepared::{Prepared, Source};
use crate::steps::{Resolved, resolve, resolve_one, with_steps};
use crate::{Marks, Result};

/// `objects` are those that the steps name.
pub fn run_plan<'local>(
    env: &mut Env<'local>,
    plan: &Plan,
    steps: &[Step],
    objects: (&JObjectArray<'local>, Marks),
    profiled: bool,
) -> Result<Vec<Span>> {
    let (work, marked) = steps.split_at(steps.partition_point(|step| !matches!(step, Step::Mark { .. })));
    let (began, mut all, mut done) = (profiled.then(Instant::now), Vec::new(), 0);
    loop {
        let mut stage = first_stage(env, plan.device(), &work[done..], objects)?;
        let length = stage.len();
        stage.extend(resolve(env, plan.device(), marked, objects, || ())?);
        if length == work.len() {
            return with_steps(env, &stage, |steps, marks| plan.run(steps, marks, profiled));
        }
        let before = began.map_or(0, |began| began.elapsed().as_nanos() as u64);
        let spans = with_steps(env, &stage, |steps, marks| plan.run_stage(steps, marks, done == 0, profiled))?;
        all.extend(spans.into_iter().map(|span| Span { step: done + span.step, start: before + span.start, ..span }));
        done += length;
        if done == work.len() {
            return Ok(all);
        }
    }
}

fn first_stage<'m, 'local>(
    env: &mut Env<'local>,
    device: &Device,
    steps: &'m [Step],
    objects: (&JObjectArray<'local>, Marks),
) -> Result<Vec<Resolved<'m, 'local>>> {
    let (mut stage, mut has_objects) = (Vec::with_capacity(steps.len()), false);
    for place in 0..steps.len() {
        let step = resolve_one(env, device, (steps, place), objects)?;
        has_objects |= step.kernel().is_some_and(|kernel| kernel.graph.is_some());
        if has_objects && starts_stage(Jvm::new(env), &stage, &step)? {
            break;
        }
        stage.push(step);
    }
    Ok(stage)
}

fn starts_stage(jvm: Jvm, earlier: &[Resolved<'_, '_>], step: &Resolved<'_, '_>) -> Result<bool> {
    for other in earlier {
        let is_passed = other.kernel().zip(step.kernel()).is_some_and(|(writer, user)| {
            columns(writer).any(|(it, is_resident)| it.written && uses(user, it, is_resident))
        });
        if is_passed || copies_array_of(jvm, other, step)? || copies_array_of(jvm, step, other)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Each with whether it is the plan's own copy of marked objects.
fn columns<'a>(kernel: &'a Prepared<'_>) -> impl Iterator<Item = (&'a Column, bool)> {
    let (graph, all) = (kernel.graph.as_ref(), kernel.variant.captures.pool.columns.iter().enumerate());
    all.map(move |(number, column)| (column, graph.is_some_and(|graph| graph.resident(number).is_some())))
}

/// Whether one step has a copy of an array that the other uses in place, where either writes it.
fn copies_array_of(jvm: Jvm, step: &Resolved<'_, '_>, other: &Resolved<'_, '_>) -> Result<bool> {
    let Some((kernel, graph)) = step.kernel().and_then(|kernel| Some((kernel, kernel.graph.as_ref()?))) else {
        return Ok(false);
    };
    for buffer in other.buffers() {
        let Source::Array { ref array, element_bytes, .. } = buffer.source else { continue };
        let mut copies = kernel.variant.captures.pool.columns.iter().filter(|it| it.portion == Portion::Elements);
        let clashes = |it: &Column| {
            it.primitive.is_some_and(|it| it.stored().bytes() == element_bytes)
                && (it.written || buffer.access.writes())
        };
        if copies.any(clashes) && graph.contains(jvm, Ref(array.as_raw()))? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether a kernel needs what this column of another has, and would not find it there.
fn uses(kernel: &Prepared<'_>, written: &Column, is_resident: bool) -> bool {
    // Only a number needs its old value to tell that it has been written.
    let is_it = |it: &Column| {
        (it.class, &it.portion) == (written.class, &written.portion) && (it.read || it.primitive.is_some())
    };
    let nodes = &kernel.variant.captures.nodes;
    let has_class = |node: usize| nodes[node].seen.classes.contains(&written.class);
    // No node leads to a marked object.
    columns(kernel).any(|(it, is_too)| is_it(it) && !(is_resident && is_too))
        || !is_resident
            && nodes.iter().any(|node| match node.path {
                Path::Field(parent, _, ref field) => written.field() == Some(field) && has_class(parent),
                Path::Static(_, ref field) => written.field() == Some(field),
                Path::Elements(parent) => written.portion == Portion::Elements && has_class(parent),
                Path::Root(_) | Path::Text(_) => false,
            })
}
