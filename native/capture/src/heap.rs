//! Answers the compiler's questions about classes and captured objects.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use zonda_bytecode::{Aspect, Class, ClassId, Datum, Heap, Holdings, NodeId, Path, Pool, Primitive, Sighting};
use zonda_kernel::CompileError;

use crate::classes::Known;
use crate::graph::Graph;
use crate::host::Host;
use crate::jvm::{Jvm, Ref, Result, Thrown};
use crate::jvmti;
use crate::marks::Marks;
use crate::native::NativeKind;
use crate::walk::{Route, Row, Step, Walk};

/// Its local references belong to a frame that the caller pops.
pub struct JavaHeap<'a, 'local> {
    walk: Walk<'a, 'local>,
    pub steps: Vec<Step>,
    /// Each class that has been met, and a strong reference to it.
    classes: FxHashMap<ClassId, (Arc<Known>, Ref)>,
    /// The classes whose code was read, with the number of times that each had been redefined.
    pub read: Vec<(Arc<Known>, u64)>,
    /// Whether a static field was read while its class was still being initialised, so that it may yet change.
    pub premature: bool,
    /// Each may leave a local reference or two.
    questions: usize,
    has_agent: bool,
}

type Answer<T> = std::result::Result<T, CompileError>;

impl<'a, 'local> JavaHeap<'a, 'local> {
    pub fn new(jvm: Jvm<'local>, roots: &'a [Ref], marks: Marks) -> Self {
        let (steps, classes, read) = Default::default();
        let (walk, has_agent) = (Walk::new(jvm, roots, marks), jvmti::has_agent());
        JavaHeap { walk, steps, classes, read, premature: false, questions: 0, has_agent }
    }

    pub fn known(&self, class: ClassId) -> Arc<Known> {
        self.classes[&class].0.clone()
    }

    fn meet(&mut self, class: Ref) -> Result<Arc<Known>> {
        let known = Known::of(self.walk.jvm, class)?;
        self.classes.insert(known.id, (known.clone(), class));
        Ok(known)
    }

    /// Turns a Java exception into a refusal.
    fn attempt<T>(&mut self, what: impl FnOnce() -> String, body: impl FnOnce(&mut Self) -> Result<T>) -> Answer<T> {
        let jvm = self.walk.jvm;
        self.questions += 1;
        jvm.expect_locals(2 * self.questions + self.walk.rows.iter().map(|rows| rows.len()).sum::<usize>() + 64);
        body(self).map_err(|Thrown| {
            let exception = jvm.catch();
            let describe = c"(Ljava/lang/Throwable;)Ljava/lang/String;";
            let text = Host::get(jvm).and_then(|host| jvm.text(host.call(jvm, c"describe", describe, &[exception])?));
            CompileError::unsupported(format!("{}: {}", what(), jvm.optional(text).unwrap_or_default()), "")
        })
    }

    fn route(&mut self, path: &Path) -> Result<Route> {
        let jvm = self.walk.jvm;
        Ok(match path {
            &Path::Root(index) => Route::Root(index),
            Path::Text(text) => Route::Text(text.clone()),
            &Path::Elements(parent) => Route::Elements(parent),
            Path::Static(owner, member) => {
                let (known, class) = self.classes[owner].clone();
                let field = jvm.static_field(class, &member.name, &member.descriptor)?;
                self.premature |= is_being_initialized(jvm, class)?;
                Route::Static(known, field)
            }
            Path::Field(parent, owner, member) => {
                let class = self.classes[owner].1;
                let has = self.steps[*parent].classes.iter().map(|of| jvm.is_subtype(self.classes[&of.id].1, class));
                Route::Field(*parent, jvm.field(class, &member.name, &member.descriptor)?, has.collect())
            }
        })
    }

    fn step(&mut self, path: &Path) -> Result<Step> {
        let descriptor = path.field().map(|(_, member)| &*member.descriptor);
        let primitive = descriptor.and_then(Primitive::of);
        let mut step = Step { route: self.route(path)?, primitive, classes: Vec::new(), null: false, exact: false };
        self.walk.follow(&self.steps, &step);
        let (node, mut from) = (self.steps.len(), 0);
        while let Some(stranger) = self.walk.classify(&step.classes, from) {
            step.classes.push(self.meet(self.walk.jvm.class_of(self.walk.rows[node][stranger].object))?);
            from = stranger;
        }
        step.null = self.walk.rows[node].iter().any(|row| row.tag == Row::NULL);
        if let ([only], Some(descriptor)) = (&step.classes[..], descriptor) {
            let named = descriptor.strip_prefix('L').and_then(|name| name.strip_suffix(';')).unwrap_or(descriptor);
            let is_final = |heap: &mut Self| heap.class(only.id).is_ok_and(|class| class.is_final());
            step.exact = named == only.name && (only.element.is_some() || is_final(self));
        }
        Ok(step)
    }
}

/// The JVM lets the thread that initialises a class see its fields before they are set.
fn is_being_initialized(jvm: Jvm, class: Ref) -> Result<bool> {
    jvm.in_frame(2, || {
        let ask = || {
            let owner = jvm.find_class(c"jdk/internal/misc/Unsafe")?;
            let getter = jvm.static_method(owner, c"getUnsafe", c"()Ljdk/internal/misc/Unsafe;")?;
            let question = jvm.method(owner, c"shouldBeInitialized", c"(Ljava/lang/Class;)Z")?;
            jvm.call_boolean(jvm.call_static(owner, getter, &[])?, question, &[class.into()])
        };
        Ok(jvm.optional(ask()).unwrap_or(false))
    })
}

impl Heap for JavaHeap<'_, '_> {
    fn find_class(&mut self, from: Option<ClassId>, name: &str) -> Answer<ClassId> {
        let jvm = self.walk.jvm;
        self.attempt(
            || format!("the class {} cannot be loaded", name.replace('/', ".")),
            |heap| {
                let (from, name) = (from.map_or(Ref::NULL, |from| heap.classes[&from].1), jvm.string(name)?);
                let descriptor = c"(Ljava/lang/Class;Ljava/lang/String;)Ljava/lang/Class;";
                let class = Host::get(jvm)?.call(jvm, c"find", descriptor, &[from, name])?;
                jvm.delete(name);
                Ok(heap.meet(class)?.id)
            },
        )
    }

    fn class(&mut self, id: ClassId) -> Answer<Arc<Class>> {
        let (jvm, (known, class)) = (self.walk.jvm, self.classes[&id].clone());
        self.attempt(
            || format!("the class {} cannot be read", known.name.replace('/', ".")),
            |heap| {
                let parsed = known.parsed(jvm, class, heap.has_agent)?;
                let fixed = known.name.starts_with('[')
                    || !heap.has_agent && ["java/", "jdk/"].iter().any(|prefix| known.name.starts_with(prefix))
                    || known.name.contains("+0x")
                    || parsed.as_ref().is_ok_and(|parsed| parsed.is_zondas());
                if !fixed && heap.read.iter().all(|read| read.0.id != id) {
                    heap.read.push((known.clone(), Host::get(jvm)?.redefinitions(jvm, class)));
                }
                Ok(parsed)
            },
        )?
    }

    fn is_subtype(&mut self, class: ClassId, of: ClassId) -> Answer<bool> {
        Ok(self.walk.jvm.is_subtype(self.classes[&class].1, self.classes[&of].1))
    }

    fn substitutes(&mut self, name: &str) -> Answer<Vec<ClassId>> {
        let jvm = self.walk.jvm;
        self.attempt(
            || format!("the substitutes for {name} cannot be loaded"),
            |heap| {
                let name = jvm.string(name)?;
                let holders =
                    Host::get(jvm)?.call(jvm, c"substitutes", c"(Ljava/lang/String;)[Ljava/lang/Class;", &[name])?;
                jvm.delete(name);
                let found = (0..jvm.length(holders)).map(|at| Ok(heap.meet(jvm.element(holders, at))?.id)).collect();
                jvm.delete(holders);
                found
            },
        )
    }

    fn follow(&mut self, path: &Path) -> Answer<Sighting> {
        let name = || path.field().map_or("an array".into(), |(_, field)| format!("the field {}", field.name));
        let step = self.attempt(|| format!("{} cannot be read", name()), |heap| heap.step(path))?;
        let sighting = Sighting { classes: step.classes.iter().map(|known| known.id).collect(), null: step.null };
        self.steps.push(step);
        Ok(sighting)
    }

    fn forget_nodes(&mut self) {
        self.walk.release(&self.steps);
        self.steps.clear();
    }

    fn survey(&mut self, pool: &Pool) -> Answer<Vec<Holdings>> {
        self.attempt(
            || "the captured objects cannot be read".into(),
            |heap| {
                let (jvm, known) = (heap.walk.jvm, &mut heap.classes);
                let classes = Vec::from_iter(pool.classes.iter().map(|class| known[class].1));
                let meet = |class| Known::of(jvm, class).map(|it| known.entry(it.id).or_insert((it, class)).0.id);
                let (graph, holdings) = Graph::read(&heap.walk, pool, &classes, meet)?;
                heap.walk.graph.replace(graph).into_iter().for_each(|earlier| earlier.release(jvm));
                heap.questions += 4;
                Ok(holdings)
            },
        )
    }

    fn read(&mut self, datum: Datum) -> Answer<u64> {
        self.attempt(
            || "a captured value cannot be read".into(),
            |heap| {
                if datum.aspect != Aspect::Misalignment {
                    return heap.walk.read(&heap.steps, datum, 0);
                }
                let (jvm, class) = (heap.walk.jvm, &heap.steps[datum.node].classes[0]);
                Ok(NativeKind::of(jvm, class)?.extent(jvm, heap.walk.rows[datum.node][0].object).start & 7)
            },
        )
    }

    fn read_ints(&mut self, node: NodeId) -> Answer<Vec<i32>> {
        self.attempt(
            || "a switch table cannot be read".into(),
            |heap| match heap.walk.rows[node][0].object {
                array if array.is_null() => Ok(Vec::new()),
                array => heap.walk.jvm.ints(array),
            },
        )
    }
}
