//! Refuses a plan whose tasks would pass objects to each other.
//!
//! Each task gets its copy of the captured objects before the first task runs, and they go back after the last.

use zonda_bytecode::{Captures, Column, Path, Portion};

use crate::jvm::{Jvm, Ref};
use crate::prepared::{Buffer, Prepared, Source};
use crate::{Error, Result};

/// `later` says whether the other step, with its kernel and its buffers, runs after this one.
pub fn require_apart<'a, 'local: 'a>(
    jvm: Jvm,
    own: &Prepared,
    (kernel, buffers): (Option<&Prepared>, impl Iterator<Item = &'a Buffer<'local>>),
    later: bool,
) -> Result<()> {
    let (Some(graph), columns) = (&own.graph, &own.variant.captures.pool.columns) else { return Ok(()) };
    let others = kernel.filter(|_| later).map(|kernel| &kernel.variant.captures);
    if let Some(column) = columns.iter().find(|it| it.written && others.is_some_and(|others| uses(others, it))) {
        let what = column.field().map_or("elements of arrays".into(), |field| format!("the field {}", field.name));
        return Err(refusal(&format!("A task writes {what} of captured objects, and a later one uses them")));
    }
    let copies = || columns.iter().filter(|it| it.portion == Portion::Elements && it.primitive.is_some());
    for buffer in buffers.filter(|_| copies().next().is_some()) {
        let Source::Array { ref array, element_bytes, .. } = buffer.source else { continue };
        let mut alike = copies().filter(|it| it.primitive.is_some_and(|it| it.stored().bytes() == element_bytes));
        if alike.any(|it| it.written || buffer.access.writes()) && graph.contains(jvm, Ref(array.as_raw()))? {
            return Err(refusal(
                "A task reaches an array through linked or changing objects, and shares it with another",
            ));
        }
    }
    Ok(())
}

fn refusal(problem: &str) -> Error {
    Error::argument(format!("{problem}; launch them one by one, or pass the data in arrays that both capture"))
}

/// Whether a kernel needs what this column of another has.
fn uses(captures: &Captures, written: &Column) -> bool {
    // Writing a reference needs no old value, to tell that it has been written.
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
