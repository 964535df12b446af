//! Copies what a kernel reads of its captured objects, so that it can run later as it would have run now.

use zonda_bytecode::{Aspect, Captures, Path, Stability};

use crate::jvm::{Ref, Result};
use crate::variants::Variant;
use crate::walk::{Route, Walk};

/// The JVM keeps more about objects of these classes than their fields show.
const UNCOPYABLE: [&str; 4] = ["java/lang/Class", "java/lang/Thread", "java/lang/ref/", "java/lang/invoke/"];

/// The first root, or a copy of it, from which the kernel reads nothing that others can change but the contents of
/// arrays and tensors. `None` if there can be no such copy. `walk` is one that the variant fits.
///
/// A copy has only the fields that the kernel reads, so it must not be run as plain Java.
pub fn copy(variant: &Variant, walk: &mut Walk) -> Result<Option<Ref>> {
    let (jvm, captures) = (walk.jvm, &variant.captures);
    let Some(copied) = nodes_to_copy(captures).filter(|_| variant.lasting) else { return Ok(None) };
    jvm.expect_locals(3 * captures.nodes.len() + 32);
    let mut objects = Vec::from_iter(walk.rows.iter().map(|rows| rows.first().map_or(Ref::NULL, |row| row.object)));
    for (node, step) in variant.steps.iter().enumerate() {
        if copied[node] && !objects[node].is_null() {
            objects[node] = jvm.allocate(jvm.class_of(objects[node]))?;
        }
        let Route::Field(parent, field, ref has) = step.route else { continue };
        let Some(owner) = copied[parent].then(|| walk.rows[parent][0]) else { continue };
        if owner.class().is_some_and(|class| has[class]) {
            match step.primitive {
                Some(primitive) => jvm.set(objects[parent], field, primitive, jvm.get(owner.object, field, primitive)),
                None => jvm.set_object(objects[parent], field, objects[node]),
            }
        }
    }
    Ok(Some(jvm.local(objects[0])))
}

/// For each node, whether something that can change is reached through it.
fn nodes_to_copy(captures: &Captures) -> Option<Vec<bool>> {
    if captures.pool.is_used() || captures.scalars.iter().flatten().any(|datum| datum.aspect == Aspect::Seed) {
        return None;
    }
    let mut copied = vec![false; captures.nodes.len()];
    for (index, node) in captures.nodes.iter().enumerate().rev() {
        match node.path {
            _ if node.stability == Stability::Fixed && !copied[index] => {}
            Path::Root(_) | Path::Text(_) => {}
            Path::Field(_, _, ref field) if UNCOPYABLE.iter().any(|name| field.class.starts_with(name)) => return None,
            Path::Field(parent, ..) => copied[parent] = true,
            Path::Static(..) | Path::Elements(_) => return None,
        }
    }
    let compares = captures.scalars.iter().flatten().any(|datum| datum.aspect == Aspect::Identity);
    (!compares || !copied.contains(&true)).then_some(copied)
}
