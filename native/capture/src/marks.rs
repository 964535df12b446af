//! What a plan's `copyOnce` and `keepOnDevice` apply to. `dev.zonda.internal.kernel.Marks` knows.

use std::ffi::CStr;

use jni::Env;
use jni::objects::JObject;

use crate::graph::Graph;
use crate::jvm::{Jvm, Method, Ref, Result};

#[derive(Clone, Copy)]
pub struct Marks {
    /// Null where nothing is marked, as outside a plan.
    pub(crate) object: Ref,
    /// Its method `holds`, if more than arrays of primitives is marked.
    holds: Option<Method>,
}

impl Marks {
    pub const NONE: Marks = Marks { object: Ref::NULL, holds: None };

    /// The result stays within this native call.
    pub fn new(env: &Env<'_>, object: &JObject<'_>) -> crate::Result<Marks> {
        let (jvm, mut marks) = (Jvm::new(env), Marks { object: Ref(object.as_raw()), holds: None });
        if !marks.object.is_null() && jvm.call_boolean(marks.object, marks.method(jvm, c"hasObjects", c"()Z")?, &[])? {
            marks.holds = Some(marks.method(jvm, c"holds", c"(Ljava/lang/Object;)Z")?);
        }
        Ok(marks)
    }

    fn method(self, jvm: Jvm, name: &CStr, descriptor: &CStr) -> Result<Method> {
        jvm.in_frame(1, || jvm.method(jvm.class_of(self.object), name, descriptor))
    }

    pub(crate) fn has_objects(self) -> bool {
        self.holds.is_some()
    }

    /// Whether the object is one of the marked objects, or is reached through one.
    pub(crate) fn holds(self, jvm: Jvm, object: Ref) -> Result<bool> {
        self.holds.map_or(Ok(false), |holds| jvm.call_boolean(self.object, holds, &[object.into()]))
    }

    /// Whether the graph has a copy of an array whose mark applies only to the array itself.
    pub(crate) fn is_lost_in(self, jvm: Jvm, graph: Option<&Graph>) -> Result<bool> {
        let Some(graph) = graph.filter(|_| !self.object.is_null()) else { return Ok(false) };
        let method = self.method(jvm, c"isLostIn", c"(Ldev/zonda/internal/kernel/ObjectGraph;)Z")?;
        jvm.call_boolean(self.object, method, &[graph.object.into()])
    }
}
