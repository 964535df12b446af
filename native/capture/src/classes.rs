//! The classes that kernels have used. They are held weakly, so that their loaders can be collected.

use std::cell::RefCell;
use std::sync::{Arc, LazyLock};

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use zonda_bytecode::{Class, ClassId, Invocation, Lambda, Member, Primitive};
use zonda_kernel::CompileError;

use crate::host::Host;
use crate::jvm::{Jvm, Ref, Result};
use crate::jvmti;
use crate::variants::Variants;

pub struct Known {
    pub id: ClassId,
    pub weak: Ref,
    /// Whether it is never unloaded and has no subclasses.
    is_lasting_leaf: bool,
    /// With slashes.
    pub name: String,
    /// What it is an array of, if that is a primitive.
    pub element: Option<Primitive>,
    /// The kernels whose first root has this class.
    pub variants: Variants,
    /// With the number of redefinitions that it was read after.
    parsed: Mutex<Option<(u64, Arc<Class>)>>,
}

#[derive(Default)]
struct Registry {
    by_hash: FxHashMap<i32, Vec<Arc<Known>>>,
    made: u64,
    next_sweep: u64,
}

static REGISTRY: LazyLock<RwLock<Registry>> = LazyLock::new(RwLock::default);
/// Weak references whose owners were dropped, perhaps on a thread that the JVM does not know.
static ABANDONED: Mutex<Vec<Ref>> = Mutex::new(Vec::new());
/// The fewest new classes between two searches for those that have been unloaded.
const SWEEP_INTERVAL: u64 = 64;

impl Drop for Known {
    fn drop(&mut self) {
        ABANDONED.lock().push(self.weak);
    }
}

impl Registry {
    fn find(&self, jvm: Jvm, hash: i32, class: Ref) -> Option<Arc<Known>> {
        self.by_hash.get(&hash)?.iter().find(|known| jvm.is_same(known.weak, class)).cloned()
    }

    fn sweep(&mut self, jvm: Jvm) {
        self.by_hash.retain(|_, alike| {
            alike.retain(|known| {
                let unloaded = jvm.is_same(known.weak, Ref::NULL);
                known.variants.retain(|variant| !unloaded && variant.is_loaded(jvm));
                !unloaded
            });
            !alike.is_empty()
        });
        std::mem::take(&mut *ABANDONED.lock()).into_iter().for_each(|weak| jvm.delete_weak(weak));
        self.next_sweep = self.made + SWEEP_INTERVAL.max(self.by_hash.len() as u64 / 4);
    }
}

impl Known {
    pub fn of(jvm: Jvm, class: Ref) -> Result<Arc<Known>> {
        let host = Host::get(jvm)?;
        let hash = host.identity_hash(jvm, class)?;
        if let Some(known) = REGISTRY.read().find(jvm, hash, class) {
            return Ok(known);
        }
        let name = jvm
            .in_frame(1, || jvm.text(host.call(jvm, c"name", c"(Ljava/lang/Class;)Ljava/lang/String;", &[class])?))?;
        let is_lasting_leaf = host.is_lasting_leaf(jvm, class)?;
        let mut registry = REGISTRY.write();
        if let Some(known) = registry.find(jvm, hash, class) {
            return Ok(known);
        }
        if registry.made >= registry.next_sweep {
            registry.sweep(jvm);
        }
        registry.made += 1;
        let (id, weak, element) = (ClassId(registry.made), jvm.weak(class)?, Primitive::in_array(&name));
        let (variants, parsed) = Default::default();
        let known = Arc::new(Known { id, weak, is_lasting_leaf, name, element, variants, parsed });
        registry.by_hash.entry(hash).or_default().push(known.clone());
        Ok(known)
    }

    /// The class of a kernel. A thread that launches one kernel again and again finds it without calling Java.
    pub fn of_kernel(jvm: Jvm, kernel: Ref) -> Result<Arc<Known>> {
        thread_local!(static LATEST: RefCell<Option<Arc<Known>>> = const { RefCell::new(None) });
        let class = jvm.class_of(kernel);
        let latest = LATEST.with_borrow(|latest| latest.clone().filter(|known| jvm.is_same(known.weak, class)));
        let known = latest.map_or_else(|| Known::of(jvm, class).inspect(|known| LATEST.set(Some(known.clone()))), Ok);
        jvm.delete(class);
        known
    }

    /// Which of these classes an object has.
    pub fn place_among(classes: &[Arc<Known>], jvm: Jvm, object: Ref) -> Option<usize> {
        // One call of the JVM in place of three.
        if let [only] = classes
            && only.is_lasting_leaf
        {
            return jvm.is_instance(object, only.weak).then_some(0);
        }
        let class = jvm.class_of(object);
        let found = classes.iter().position(|known| jvm.is_same(known.weak, class));
        jvm.delete(class);
        found
    }

    pub fn by_id(id: ClassId) -> Option<Arc<Known>> {
        REGISTRY.read().by_hash.values().flatten().find(|known| known.id == id).cloned()
    }

    /// `class` is this one, held strongly.
    pub fn parsed(
        &self,
        jvm: Jvm,
        class: Ref,
        has_agent: bool,
    ) -> Result<std::result::Result<Arc<Class>, CompileError>> {
        let redefinitions = Host::get(jvm)?.redefinitions(jvm, class);
        if let Some((_, parsed)) = self.parsed.lock().clone().filter(|parsed| parsed.0 == redefinitions) {
            return Ok(Ok(parsed));
        }
        let parsed = jvm.in_frame(16, || self.read(jvm, class, has_agent || redefinitions > 0))?.map(Arc::new);
        *self.parsed.lock() = parsed.clone().ok().map(|parsed| (redefinitions, parsed));
        Ok(parsed)
    }

    fn read(&self, jvm: Jvm, class: Ref, may_have_changed: bool) -> Result<std::result::Result<Class, CompileError>> {
        if self.name.starts_with('[') {
            return Ok(Ok(Class::bare(&self.name)));
        }
        if let Some(lambda) = self.read_lambda(jvm, class)? {
            return Ok(Ok(lambda));
        }
        let host = Host::get(jvm)?;
        let contents = |bytes: Ref| (!bytes.is_null()).then(|| jvm.bytes(bytes)).transpose();
        let resource = |method| host.call(jvm, method, c"(Ljava/lang/Class;)[B", &[class]);
        let trusted = if may_have_changed { resource(c"ownClassFile") } else { host.loaded_class_file(jvm, class) };
        if let Some(trusted) = contents(trusted?)? {
            return Ok(Class::parse(trusted));
        }
        Ok(jvmti::loaded_class(jvm, class, &self.name, contents(resource(c"anyClassFile")?)?)?.unwrap_or_else(
            |error| {
                Err(CompileError::unsupported(
                    format!("the JVM does not give the bytecode of {}: {error}", self.name.replace('/', ".")),
                    "load the class from the class path, with no agent, or use a JVM that has JVMTI",
                ))
            },
        ))
    }

    /// A serializable lambda says what it calls.
    fn read_lambda(&self, jvm: Jvm, class: Ref) -> Result<Option<Class>> {
        let replace =
            self.name.contains("$$Lambda").then(|| jvm.method(class, c"writeReplace", c"()Ljava/lang/Object;"));
        let Some(replace) = replace.and_then(|found| jvm.optional(found)) else { return Ok(None) };
        let serialized = jvm.call(jvm.allocate(class)?, replace, &[])?;
        let descriptor = c"(Ljava/lang/Class;Ljava/lang/Object;)[Ljava/lang/String;";
        let parts = jvm.texts(Host::get(jvm)?.call(jvm, c"describeLambda", descriptor, &[class, serialized])?)?;
        let [interface, method, descriptor, instantiated, kind, owner, name, signature, captured @ ..] = &parts[..]
        else {
            return Ok(None);
        };
        let invocation = match &**kind {
            "invokeStatic" => Invocation::Static,
            "invokeSpecial" => Invocation::Special,
            "newInvokeSpecial" => Invocation::New,
            _ => Invocation::Virtual,
        };
        let [interface, method, descriptor, instantiated] =
            [interface, method, descriptor, instantiated].map(|part| (**part).into());
        let target = Member::new(owner, name, signature);
        let captured = captured.chunks_exact(2).map(|field| ((*field[0]).into(), (*field[1]).into()));
        let lambda = Lambda { interface, method, descriptor, instantiated, invocation, target };
        Ok(Some(Class::of_lambda(&self.name, captured, lambda)))
    }
}
