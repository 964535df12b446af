//! The cache of compiled kernels. A kernel's class has a variant for each target and each shape of what it captures,
//! and a variant has code for each set of facts that its launches have had.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use zonda_bytecode::{Aspect, Binding, Captures, ClassId, Datum, FaultSite, Memory, NodeId, Policy, Translation};
use zonda_kernel::{CompileError, Compiled, Extent, Target};
use zonda_optimizer::{Facts, Program, Tuning};
use zonda_vendor::settings;

use crate::classes::Known;
use crate::graph::Graph;
use crate::heap::JavaHeap;
use crate::host::Host;
use crate::jvm::{Jvm, Ref, Result, Thrown};
use crate::latest::Latest;
use crate::mirrors::Mirrored;
use crate::native::NativeKind;
use crate::search::Search;
use crate::tensors::StorageClass;
use crate::walk::{Route, Row, Step, Walk};

/// Past this many for one class, the one that has gone unused for longest is forgotten.
const MAX_VARIANTS: usize = 256;

/// How many modules this process has compiled.
pub static COMPILATIONS: AtomicU64 = AtomicU64::new(0);
/// How long all that took, from class files to SPIR-V.
pub static COMPILE_NANOS: AtomicU64 = AtomicU64::new(0);

/// The most recently used come first. A launch works on a snapshot, and so holds no lock.
#[derive(Default)]
pub struct Variants(RwLock<Arc<[Arc<Variant>]>>);

impl Variants {
    pub fn snapshot(&self) -> Arc<[Arc<Variant>]> {
        self.0.read().clone()
    }

    /// Puts one first, where the next launch of a loop finds it at once.
    pub fn favour(&self, variant: &Arc<Variant>) {
        let mut all = self.0.write();
        let others = all.iter().filter(|other| !Arc::ptr_eq(other, variant));
        *all = std::iter::once(variant).chain(others).take(MAX_VARIANTS).cloned().collect();
    }

    pub fn retain(&self, keep: impl Fn(&Variant) -> bool) {
        let mut all = self.0.write();
        if !all.iter().all(|variant| keep(variant)) {
            *all = all.iter().filter(|variant| keep(variant)).cloned().collect();
        }
    }
}

pub struct Variant {
    pub target: Target,
    pub policy: Policy,
    pub program: Arc<Program>,
    pub latest: Mutex<Latest>,
    /// By the address of each version of the code, which lasts as long as the program does.
    searches: Mutex<FxHashMap<usize, Option<Arc<Search>>>>,
    pub captures: Captures,
    pub fault_sites: Vec<FaultSite>,
    /// For each node.
    pub steps: Vec<Step>,
    /// For each node, whether a launch must look at it.
    followed: Vec<bool>,
    /// If the kernel uses a tensor.
    pub storage: Option<StorageClass>,
    pub mirrored: Option<Mirrored>,
    pub natives: FxHashMap<NodeId, NativeKind>,
    /// Whether a table holds the addresses of buffers, of which there may then be many.
    pub indirect: bool,
    /// Whether it may be used for launches after the first.
    pub lasting: bool,
    sources: Vec<(Arc<Known>, u64)>,
    /// Those of the pool.
    pooled: Vec<Arc<Known>>,
    /// The classes of which a launch that fits may have no object.
    optional: Vec<Arc<Known>>,
}

pub fn refuse(jvm: Jvm, refusal: &CompileError) -> Thrown {
    let mut message = refusal.to_string();
    message
        .get_mut(..1)
        .into_iter()
        .filter(|_| !message_names_code(&refusal.reason))
        .for_each(str::make_ascii_uppercase);
    jvm.throw_new(crate::error::class_of(refusal.cause), &message)
}

pub fn tuning() -> Tuning {
    let forced = settings::get("zonda.schedule").unwrap_or_default();
    let watches = settings::get("zonda.check").is_some_and(|check| check.eq_ignore_ascii_case("races"));
    Tuning { eager: settings::is_on("zonda.tune.eagerly"), once: settings::is_on("zonda.tune.once"), forced, watches }
}

/// Whether a sentence starts with a qualified name, whose case must be kept.
fn message_names_code(reason: &str) -> bool {
    reason.split(' ').next().is_some_and(|word| word.contains('.') || word == "printf")
}

fn timed<T>(compile: impl FnOnce() -> T) -> T {
    let (began, compiled) = (Instant::now(), compile());
    COMPILE_NANOS.fetch_add(began.elapsed().as_nanos() as u64, Ordering::Relaxed);
    compiled
}

/// Those of each node that may be null, be empty or have several classes, of the nodes beneath it, and of the pool.
fn optional_classes(steps: &[Step], pooled: &[Arc<Known>]) -> Vec<Arc<Known>> {
    let mut varies = Vec::new();
    for step in steps {
        let inherits = match step.route {
            Route::Root(_) | Route::Text(_) | Route::Static(..) => false,
            Route::Field(parent, ..) => varies[parent],
            Route::Elements(_) => true,
        };
        varies.push(inherits || step.null || step.classes.len() > 1);
    }
    let classes = steps.iter().zip(varies).filter(|(_, varies)| *varies).flat_map(|(step, _)| &step.classes);
    // Arrays of primitives are never unloaded.
    let mut classes = Vec::from_iter(classes.chain(pooled).filter(|known| known.element.is_none()).cloned());
    classes.sort_by_key(|known| known.id.0);
    classes.dedup_by_key(|known| known.id);
    classes
}

impl Variant {
    pub fn translate(&Walk { jvm, roots, marks, .. }: &Walk, target: &Target, policy: Policy) -> Result<Variant> {
        jvm.in_frame(256, || {
            let mut heap = JavaHeap::new(jvm, roots, marks);
            let translate = || {
                let Translation { parallel, captures, fault_sites } =
                    zonda_bytecode::translate(*target, policy, &mut heap)?;
                Ok((Program::new(parallel, *target, tuning())?, captures, fault_sites))
            };
            let (program, mut captures, fault_sites) = timed(translate).map_err(|refusal| refuse(jvm, &refusal))?;
            for (index, scalar) in captures.scalars.iter_mut().enumerate() {
                scalar.take_if(|_| !program.uses_scalar(index));
            }
            let pooled = Vec::from_iter(captures.pool.classes.iter().map(|&class| heap.known(class)));
            let JavaHeap { steps, read, premature, .. } = heap;
            let columns = || captures.tables.iter().flat_map(|table| &table.columns);
            let objects = captures.bindings.iter().filter_map(|binding| match *binding {
                Binding::Object(node, memory) => Some(Datum { node, aspect: Aspect::Address(memory) }),
                _ => None,
            });
            let assumed = captures.assumed.iter().map(|assumed| assumed.0);
            let data = objects.chain(assumed).chain(captures.scalars.iter().flatten().chain(columns()).copied());

            let mut followed: Vec<_> = captures.nodes.iter().map(|node| !node.constant).collect();
            captures.pool.entries.iter().for_each(|&node| followed[node] = true);
            let (mut storage, mut natives) = (None, FxHashMap::default());
            for Datum { node, aspect } in data {
                followed[node] = true;
                if aspect == Aspect::Address(Memory::Storage) && storage.is_none() {
                    storage = Some(StorageClass::find(jvm)?);
                } else if matches!(aspect, Aspect::Address(Memory::Native) | Aspect::Misalignment) {
                    natives.insert(node, NativeKind::of(jvm, &steps[node].classes[0])?);
                }
            }
            for (node, description) in captures.nodes.iter().enumerate().rev() {
                if let Some(parent) = description.path.parent() {
                    followed[parent] |= followed[node];
                }
            }
            let indirect = columns().any(|column| matches!(column.aspect, Aspect::Address(_)));
            Ok(Variant {
                target: *target,
                policy,
                optional: optional_classes(&steps, &pooled),
                pooled,
                program: Arc::new(program),
                latest: Mutex::default(),
                searches: Mutex::default(),
                steps,
                followed,
                storage,
                natives,
                mirrored: Mirrored::of(jvm, roots[0])?,
                indirect,
                lasting: !premature,
                sources: read,
                captures,
                fault_sites,
            })
        })
    }

    /// Whether all the classes that it names are still there.
    pub fn is_loaded(&self, jvm: Jvm) -> bool {
        let seen = self.steps.iter().flat_map(|step| &step.classes).chain(&self.pooled);
        seen.chain(self.sources.iter().map(|source| &source.0)).all(|known| !jvm.is_same(known.weak, Ref::NULL))
    }

    /// Follows the paths, and says whether the kernel holds for what is there.
    ///
    /// A class that the kernel's code names is loaded for as long as that code's own class is. That is the class of an
    /// object which has been matched by then, or an optional one, which is held here until the native call ends. So
    /// weak references to classes are used as they are.
    pub fn fits(&self, walk: &mut Walk) -> Result<bool> {
        let jvm = walk.jvm;
        if self.optional.len() > 4 {
            jvm.expect_locals(self.optional.len() + 64);
        }
        let held: SmallVec<[Ref; 4]> = self.optional.iter().map(|known| jvm.local(known.weak)).collect();
        let fits = held.iter().all(|class| !class.is_null()) && self.matches(walk)?;
        if !fits {
            held.into_iter().for_each(|class| jvm.delete(class));
        }
        Ok(fits)
    }

    fn matches(&self, walk: &mut Walk) -> Result<bool> {
        let jvm = walk.jvm;
        walk.rows.reserve(self.steps.len());
        for (step, &followed) in self.steps.iter().zip(&self.followed) {
            if !followed || step.primitive.is_some() {
                walk.rows.push(Default::default());
                continue;
            }
            walk.follow(&self.steps, step);
            let known = step.exact || matches!(step.route, Route::Root(0));
            let nulls = !step.null && walk.rows.last().is_some_and(|rows| rows.iter().any(|row| row.tag == Row::NULL));
            if nulls || !known && walk.classify(&step.classes, 0).is_some() {
                return Ok(false);
            }
        }
        if self.captures.pool.is_used() && !self.matches_pool(walk)? {
            return Ok(false);
        }
        for &(datum, value) in &self.captures.assumed {
            let found = match datum.aspect {
                Aspect::Misalignment => {
                    self.natives[&datum.node].extent(jvm, walk.rows[datum.node][0].object).start & 7
                }
                _ => walk.read(&self.steps, datum, 0)?,
            };
            if found != value {
                return Ok(false);
            }
        }
        let host = Host::get(jvm)?;
        Ok(self.sources.iter().all(|(known, redefinitions)| host.redefinitions(jvm, known.weak) == *redefinitions))
    }

    pub(crate) fn search(&self, program: &Arc<Program>, chosen: &Arc<Compiled>) -> Option<Arc<Search>> {
        let start = || Search::new(program, chosen).map(Arc::new);
        self.searches.lock().entry(Arc::as_ptr(chosen) as usize).or_insert_with(start).clone()
    }

    fn matches_pool(&self, walk: &mut Walk) -> Result<bool> {
        const STRANGER: ClassId = ClassId(u64::MAX);
        let (pool, classes) = (&self.captures.pool, Vec::from_iter(self.pooled.iter().map(|known| known.weak)));
        let (graph, found) = Graph::read(walk, pool, &classes, |_| Ok(STRANGER))?;
        walk.graph = Some(graph);
        Ok(pool.columns.iter().zip(&found).all(|(column, found)| column.holdings.covers(found)))
    }
}

/// Code for a launch with these facts; or any code, for a launch that runs nothing.
pub fn compiled(jvm: Jvm, program: &Program, facts: &Facts, scalars: &[u64], extent: Extent) -> Result<Arc<Compiled>> {
    if let Some(compiled) = program.cached(facts, extent) {
        return Ok(compiled);
    }
    let compiled = timed(|| program.compile(facts, scalars, extent)).map_err(|refusal| refuse(jvm, &refusal))?;
    COMPILATIONS.fetch_add(1, Ordering::Relaxed);
    Ok(compiled)
}
