//! Runs a plan whose tasks pass objects to each other.
//!
//! Tasks get their copies of the captured objects before the first of them runs, and those go back after the last. So
//! the plan is cut into *stages* wherever one task needs what another writes to such a copy.

use std::time::Instant;

use jni::Env;
use jni::objects::JObjectArray;
use zonda_bytecode::{Captures, Column, Path, Portion};
use zonda_runtime::{Device, Plan};
use zonda_schema::{Span, Step};

use crate::jvm::{Jvm, Ref};
use crate::prepared::Source;
use crate::steps::{Resolved, new_plan, resolve_one, with_steps};
use crate::{Error, Result};

/// `objects` are those that the steps name.
pub fn run_plan<'local>(
    env: &mut Env<'local>,
    plan: &Plan,
    (steps, objects): (&[Step], &JObjectArray<'local>),
    profiled: bool,
) -> Result<Vec<Span>> {
    let (began, mut stage) = (profiled.then(Instant::now), first_stage(env, plan.device(), steps, objects)?);
    if stage.len() == steps.len() {
        return with_steps(env, &stage, |steps, marks| plan.run(steps, marks, profiled));
    }
    require_no_marks(steps)?;
    let (mut all, mut done) = (Vec::new(), 0);
    while !stage.is_empty() {
        let before = began.map_or(0, |began| began.elapsed().as_nanos() as u64);
        let spans = with_steps(env, &stage, |steps, marks| new_plan(plan.device()).run(steps, marks, profiled))?;
        all.extend(spans.into_iter().map(|span| Span { step: done + span.step, start: before + span.start, ..span }));
        done += stage.len();
        stage = first_stage(env, plan.device(), &steps[done..], objects)?;
    }
    Ok(all)
}

/// Says at once what is wrong with a plan that a run would refuse.
pub fn check(env: &Env<'_>, steps: &[Step], resolved: &[Resolved<'_, '_>]) -> Result<()> {
    for (place, step) in resolved.iter().enumerate() {
        if starts_stage(Jvm::new(env), &resolved[..place], step)? {
            return require_no_marks(steps);
        }
    }
    Ok(())
}

/// The device's copy of a marked array belongs to one sequence of steps.
fn require_no_marks(steps: &[Step]) -> Result<()> {
    if steps.iter().any(|step| matches!(step, Step::Mark { .. })) {
        let problem = "A plan whose tasks pass objects to each other cannot have copyOnce or keepOnDevice";
        return Err(Error::argument(format!("{problem}; keep that data in tensors")));
    }
    Ok(())
}

fn first_stage<'m, 'local>(
    env: &mut Env<'local>,
    device: &Device,
    steps: &'m [Step],
    objects: &JObjectArray<'local>,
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
            writer.variant.captures.pool.columns.iter().any(|it| it.written && uses(&user.variant.captures, it))
        });
        if is_passed || copies_array_of(jvm, other, step)? || copies_array_of(jvm, step, other)? {
            return Ok(true);
        }
    }
    Ok(false)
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

/// Whether a kernel needs what this column of another has.
fn uses(captures: &Captures, written: &Column) -> bool {
    // Only a number needs its old value to tell that it has been written.
    let is_it = |it: &Column| {
        (it.class, &it.portion) == (written.class, &written.portion) && (it.read || it.primitive.is_some())
    };
    let has_class = |node: usize| captures.nodes[node].seen.classes.contains(&written.class);
    captures.pool.columns.iter().any(is_it)
        || captures.nodes.iter().any(|node| match node.path {
            Path::Field(parent, _, ref field) => written.field() == Some(field) && has_class(parent),
            Path::Static(_, ref field) => written.field() == Some(field),
            Path::Elements(parent) => written.portion == Portion::Elements && has_class(parent),
            Path::Root(_) | Path::Text(_) => false,
        })
}
