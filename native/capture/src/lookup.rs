//! From a kernel object to its compiled code and the values that it has captured.

use std::sync::Arc;

use jni::Env;
use jni::objects::JObject;
use smallvec::SmallVec;
use zonda_bytecode::Policy;
use zonda_kernel::{CompileError, Extent, Target};

use crate::classes::Known;
use crate::jvm::{self, Jvm, Ref};
use crate::prepared::Prepared;
use crate::variants::{self, Variant};
use crate::walk::Walk;
use crate::{Error, Marks, Result, freeze, gather, history};

/// How often a kernel is translated for objects that another thread keeps changing.
const MAX_ATTEMPTS: usize = 8;
/// Trying this many variants costs less than reordering them.
const MAX_MISSES: usize = 2;

/// What a kernel is prepared for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// One launch, which may be the kernel's only one.
    Launch,
    /// A step among others, which are made to be run again.
    Step,
    /// A look at the code.
    Inspection,
}

/// Compiles the kernel unless it has been, and reads what it has captured. No root is null.
#[inline(always)]
pub fn prepare<'local>(
    env: &mut Env<'local>,
    target: &Target,
    roots: &[&JObject<'_>],
    extent: Extent,
    marks: Marks,
    purpose: Purpose,
) -> Result<Prepared<'local>> {
    let jvm = Jvm::new(env);
    let roots: SmallVec<[Ref; 2]> = roots.iter().map(|root| Ref(root.as_raw())).collect();
    let class = Known::of_kernel(jvm, roots[0])?;
    let (mut walk, policy) =
        (Walk::new(jvm, &roots, marks), Policy { has_marks: marks.has_objects(), only_by_need: false });
    let mut variant = find_variant(&class, target, policy, &mut walk)?;
    if marks.is_lost_in(jvm, walk.graph.as_ref())? {
        walk.release(&variant.steps);
        variant = find_variant(&class, target, Policy { only_by_need: true, ..policy }, &mut walk)?;
        if marks.is_lost_in(jvm, walk.graph.as_ref())? {
            let problem = "A task copies a marked array with the objects that it writes";
            return Err(Error::argument(format!("{problem}; mark the object or the array of arrays that holds it")));
        }
    }
    let prepared = gather::gather(env, &variant, &mut walk, extent, purpose);
    // A native call with one kernel frees all its local references at its end.
    if purpose == Purpose::Step {
        walk.release(&variant.steps);
    }
    Ok(prepared?)
}

/// The kernel, or a copy of it, that later changes to fields do not reach; if there can be one.
pub fn freeze<'local>(env: &mut Env<'local>, target: &Target, kernel: &JObject<'_>) -> Result<Option<JObject<'local>>> {
    let (jvm, roots) = (Jvm::new(env), [Ref(kernel.as_raw())]);
    let mut walk = Walk::new(jvm, &roots, Marks::NONE);
    let variant = find_variant(&*Known::of_kernel(jvm, roots[0])?, target, Policy::default(), &mut walk)?;
    let copy = freeze::copy(&variant, &mut walk);
    walk.release(&variant.steps);
    Ok(copy?.map(|copy| jvm.object(env, copy)))
}

/// One that the roots fit, and that `walk` has followed.
fn find_variant(class: &Known, target: &Target, policy: Policy, walk: &mut Walk) -> jvm::Result<Arc<Variant>> {
    let variants = class.variants.snapshot();
    let has_many = variants.len() > MAX_MISSES;
    let guess = has_many.then(|| history::guess(class.id)).flatten();
    let candidates = guess.iter().chain(variants.iter());
    for (missed, variant) in candidates.filter(|it| it.target == *target && it.policy == policy).enumerate() {
        if variant.fits(walk)? {
            if missed > MAX_MISSES {
                class.variants.favour(variant);
            }
            if has_many {
                history::record(class.id, variant);
            }
            return Ok(variant.clone());
        }
        walk.release(&variant.steps);
    }
    for _ in 0..MAX_ATTEMPTS {
        let variant = Arc::new(Variant::translate(walk, target, policy)?);
        if variant.lasting {
            class.variants.favour(&variant);
        }
        if variant.fits(walk)? {
            return Ok(variant);
        }
        walk.release(&variant.steps);
    }
    let reason = "the objects that the kernel has captured keep changing while it is compiled";
    Err(variants::refuse(
        walk.jvm,
        &CompileError::unsupported(reason, "let no other thread replace them during a launch"),
    ))
}
