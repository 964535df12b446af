//! A kernel's [`Pool`] in one launch. `dev.zonda.internal.kernel.ObjectGraph` does the work, with no JNI call for an object.

use std::ffi::CStr;

use jni::sys::jvalue;
use zonda_bytecode::{ClassId, Column, Holdings, NodeId, Pool, Portion, Primitive};

use crate::host::Host;
use crate::jvm::{Jvm, Method, Ref, Result};
use crate::marks::Marks;
use crate::walk::Walk;

pub struct Graph {
    pub object: Ref,
    /// The node, the row and the first element of each of the pool's entries.
    entries: Vec<(NodeId, u64, u64)>,
    /// In a plan that has marked objects: for each column, the handle of the device's copy that it is, or 0.
    handles: Vec<i64>,
}

/// What the Java side needs to know of a column but its names.
fn describe(pool: &Pool, column: &Column) -> [i64; 5] {
    let portion = match column.portion {
        Portion::Field(..) => 0,
        Portion::Static(_) => 1,
        Portion::Elements => 2,
        Portion::Starts => 3,
        Portion::Lengths => 4,
        Portion::Hashes => 5,
        Portion::Counters => 6,
    };
    let class = pool.classes.iter().position(|&class| class == column.class).unwrap_or_default() as i64;
    let descriptor = column.primitive.map_or("L", Primitive::descriptor).as_bytes()[0];
    [class, portion, descriptor.into(), column.read.into(), column.written.into()]
}

impl Graph {
    /// Finds the objects, and says what each column leads to. `classes` are the pool's own, and `name` numbers others.
    pub fn read(
        walk: &Walk,
        pool: &Pool,
        classes: &[Ref],
        mut name: impl FnMut(Ref) -> Result<ClassId>,
    ) -> Result<(Graph, Vec<Holdings>)> {
        let jvm = walk.jvm;
        jvm.expect_locals(pool.columns.len() + 64);
        let names =
            pool.columns.iter().flat_map(|it| it.field().map_or(["", ""], |field| [&*field.class, &*field.name]));
        let entries = pool.entries.iter().map(|&node| walk.rows[node][0].object);
        let arguments = [
            trusted_lookup(jvm)?,
            jvm.objects(classes)?,
            jvm.longs(&Vec::from_iter(pool.columns.iter().flat_map(|column| describe(pool, column))))?,
            jvm.strings(&Vec::from_iter(names))?,
            jvm.objects(&Vec::from_iter(entries))?,
        ];
        let descriptor = c"(Ljava/lang/Object;[Ljava/lang/Object;[J[Ljava/lang/String;[Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
        let object =
            Host::get(jvm)?.call(jvm, c"graph", descriptor, &[&arguments[..], &[walk.marks.object]].concat())?;
        let mut graph = Graph { object, entries: Vec::new(), handles: Vec::new() };
        arguments.into_iter().for_each(|argument| jvm.delete(argument));

        let mut numbers = jvm.long_values(graph.call(jvm, c"survey", c"()[J", &[])?)?.into_iter();
        let mut next = || numbers.next().unwrap_or_default();
        graph.entries = pool.entries.iter().map(|&node| (node, next() as u64, next() as u64)).collect();
        let mut all = Vec::new();
        for _ in &pool.columns {
            let mut holdings = Holdings { null: next() != 0, scattered: next() != 0, classes: Vec::new() };
            for _ in 0..next() {
                let index = next();
                holdings.classes.push(match pool.classes.get(index as usize) {
                    Some(&class) => class,
                    None => name(graph.call(jvm, c"classAt", c"(J)Ljava/lang/Class;", &[jvalue { j: index }])?)?,
                });
            }
            all.push(holdings);
        }
        Ok((graph, all))
    }

    fn method(&self, jvm: Jvm, name: &CStr, descriptor: &CStr) -> Result<Method> {
        jvm.in_frame(1, || jvm.method(jvm.class_of(self.object), name, descriptor))
    }

    fn call(&self, jvm: Jvm, name: &CStr, descriptor: &CStr, arguments: &[jvalue]) -> Result<Ref> {
        jvm.call(self.object, self.method(jvm, name, descriptor)?, arguments)
    }

    /// The row and the first element of an entry.
    pub fn entry(&self, node: NodeId) -> Option<(u64, u64)> {
        self.entries.iter().find(|entry| entry.0 == node).map(|entry| (entry.1, entry.2))
    }

    pub fn contains(&self, jvm: Jvm, object: Ref) -> Result<bool> {
        jvm.call_boolean(self.object, self.method(jvm, c"contains", c"(Ljava/lang/Object;)Z")?, &[object.into()])
    }

    pub fn has_long_arrays(&self, jvm: Jvm) -> Result<bool> {
        jvm.call_boolean(self.object, self.method(jvm, c"hasLongArrays", c"()Z")?, &[])
    }

    /// An array for each of the `used` columns that is not [resident](Graph::resident), and null for the others. `room`
    /// has, for each class, the [`Room`](crate::room::Room) for new objects.
    pub fn fill(&mut self, jvm: Jvm, marks: Marks, used: &[i64], room: &[i64]) -> Result<Ref> {
        let arguments = [jvm.longs(used)?.into(), jvm.longs(room)?.into()];
        let arrays = self.call(jvm, c"fill", c"([J[J)[Ljava/lang/Object;", &arguments)?;
        if marks.has_objects() {
            self.handles = jvm.long_values(self.call(jvm, c"handles", c"()[J", &[])?)?;
        }
        Ok(arrays)
    }

    /// The handle of a column's storage, if a plan keeps all of it on the device.
    pub fn resident(&self, column: usize) -> Option<i64> {
        self.handles.get(column).copied().filter(|&handle| handle != 0)
    }

    /// Gives the JVM's objects what the kernel has written to their columns.
    pub fn write_back(&self, jvm: Jvm) -> Result<()> {
        jvm.call_void(self.object, self.method(jvm, c"writeBack", c"()V")?, &[])
    }

    pub fn object_at(&self, jvm: Jvm, reference: u64) -> Result<Ref> {
        self.call(jvm, c"finished", c"(J)Ljava/lang/Object;", &[jvalue { j: reference as i64 }])
    }

    pub fn release(self, jvm: Jvm) {
        jvm.delete(self.object);
    }
}

/// With it, Java code can reach the fields that JNI can.
fn trusted_lookup(jvm: Jvm) -> Result<Ref> {
    let class = jvm.find_class(c"java/lang/invoke/MethodHandles$Lookup")?;
    let field = jvm.static_field(class, "IMPL_LOOKUP", "Ljava/lang/invoke/MethodHandles$Lookup;")?;
    let lookup = jvm.get_static_object(class, field);
    jvm.delete(class);
    Ok(lookup)
}
