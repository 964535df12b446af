//! One parallel loop, and the code that has been compiled for its launches.

use std::sync::Arc;

use parking_lot::RwLock;
use zonda_ir::analysis::Analyses;
use zonda_ir::passes;
use zonda_kernel::{
    Access, CompileError, Compiled, Effort, Extent, ParallelLoop, Parameter, Schedule, Target, limits, points_in,
};

use crate::drafts::Drafted;
use crate::facts::Scale;
use crate::legalize::parameters;
use crate::lower::addresses::Strides;
use crate::pipeline::{self, Launch};
use crate::proofs::{GUESSED_TURNS, Prover};
use crate::reshape::Reshaping;
use crate::sharing::{self, Sharing};
use crate::{Bits, Facts, Shares, Summary, twins};

/// Past this many versions of the code for one amount of work, a launch takes one that assumes less than it could. Each
/// amount has its own, since a schedule for another could be a hundred times slower.
const MAX_VERSIONS: usize = 8;

/// Of an entry of a sparse row: a value and its column.
const ENTRY_BYTES: u64 = 8;

/// What tests and experiments may say about the code.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// Treats every launch as if it were very large.
    pub eager: bool,
    /// Words of a [`Schedule`], which are used wherever they are legal.
    pub forced: String,
    /// Keeps to the first choice of schedule: there is no draft before it, and no rival after it.
    pub once: bool,
    /// Has kernels look for races as they run.
    pub watches: bool,
}

impl Tuning {
    /// Says what is wrong with the forced words, if anything is.
    pub fn check(&self) -> Result<(), String> {
        self.forced.parse::<Schedule>().map(drop)
    }
}

pub struct Program {
    pub(crate) parallel: ParallelLoop,
    pub(crate) target: Target,
    pub(crate) tuning: Tuning,
    pub(crate) prover: Prover,
    pub(crate) sharing: Sharing,
    pub(crate) software_doubles: bool,
    pub(crate) reshaping: Reshaping,
    pub(crate) drafted: Drafted,
    used_scalars: Bits,
    used_bindings: Bits,
    pub(crate) strides: Strides,
    pub(crate) has_passes: bool,
    versions: RwLock<Vec<Version>>,
}

struct Version {
    facts: Facts,
    code: Arc<Compiled>,
    rivals: Vec<String>,
}

/// The versions for the same amount of work as these facts have, if there are too many to add another as it stands.
fn crowded<'v>(versions: &'v [Version], facts: &Facts) -> impl Iterator<Item = &'v Version> + use<'v> {
    let work = facts.scale.work;
    let alike = versions.iter().filter(move |known| known.facts.scale.work == work);
    let is_full = alike.clone().count() >= MAX_VERSIONS;
    alike.filter(move |_| is_full)
}

impl Program {
    /// Does the work that is the same for all launches.
    pub fn new(mut parallel: ParallelLoop, target: Target, tuning: Tuning) -> Result<Program, CompileError> {
        let (mut used_scalars, mut used_bindings) = (Bits::default(), Bits::default());
        for function in parallel.functions_mut() {
            passes::optimize_keeping_loads(&mut function.kernel);
            sharing::separate(function);
            parameters::prune(function);
            for parameter in &function.parameters {
                match *parameter {
                    Parameter::Scalar(index) => used_scalars.insert(index as usize),
                    Parameter::Address(binding) => used_bindings.insert(binding as usize),
                    _ => {}
                }
            }
        }
        parallel.changeable_scalars.retain(|&index| used_scalars.contains(index as usize));
        let located = |error| CompileError { stack: Vec::from_iter(parallel.start.clone()), ..error };
        limits::check_memory(&parallel, &target).map_err(located)?;

        let body = Analyses::new(&parallel.body.kernel);
        let strides = Strides::of(&parallel, &body);
        let (prover, sharing) = (Prover::new(&parallel, &body, &target), Sharing::new(&parallel, &body, &target));
        let software_doubles =
            !target.capabilities.fp64 && parallel.functions().any(|it| zonda_math::has_doubles(&it.kernel));
        let versions = RwLock::default();
        Ok(Program {
            has_passes: twins::has_passes(&parallel.body, &target),
            parallel,
            target,
            tuning,
            prover,
            sharing,
            software_doubles,
            reshaping: Reshaping::default(),
            drafted: Drafted::default(),
            used_scalars,
            used_bindings,
            strides,
            versions,
        })
    }

    pub fn uses_scalar(&self, index: usize) -> bool {
        self.used_scalars.contains(index)
    }

    pub fn uses_binding(&self, binding: usize) -> bool {
        self.used_bindings.contains(binding)
    }

    /// What is done with the buffers whose addresses are in the table that has this binding.
    pub fn indirect_access(&self, binding: usize) -> &Access {
        &self.prover.indirect[binding]
    }

    pub fn summarize(&self, scalars: &[u64], extent: Extent) -> Summary {
        self.prover.summarize(scalars, extent)
    }

    /// `bytes` gives the size of all of the launch's buffers.
    pub fn scale(&self, numbers: (&[u64], Extent), mut effort: Effort, bytes: impl FnOnce() -> u64) -> Scale {
        // Rows that the data end are, on average, no longer than those data allow. A GPU's schedule suits short ones too.
        if self.target.capabilities.cpu && effort.open_ended && effort.turns == GUESSED_TURNS {
            effort.turns = (bytes() / ENTRY_BYTES / points_in(numbers.1).max(1)).clamp(1, GUESSED_TURNS);
        }
        // Tuning would copy all that arithmetic, to save loads that cost nothing beside it.
        if self.software_doubles {
            return Scale::default();
        }
        Scale::of(&self.target, self.tuning.eager, &self.strides, numbers, effort)
    }

    /// Also says whether it is worth calling [`Program::find_race`]. `shared` is that of the launch's facts, and `bytes`
    /// gives the size of a binding's buffer.
    pub fn shares(
        &self,
        numbers: (&[u64], Extent),
        shared: &Bits,
        bytes: impl Fn(usize) -> Option<u64>,
    ) -> (Shares, bool) {
        self.sharing.shares((&self.target, &self.tuning), numbers, shared, bytes)
    }

    /// Code that has been compiled already, and that suits a launch. Any code suits one that runs nothing.
    pub fn cached(&self, facts: &Facts, extent: Extent) -> Option<Arc<Compiled>> {
        let versions = self.versions.read();
        let suits_nothing = |known: &Facts| extent.contains(&0) && known.shares.watched == facts.shares.watched;
        let exact = versions.iter().find(|known| suits_nothing(&known.facts) || known.facts == *facts);
        let weaker =
            || crowded(&versions, facts).filter(|known| facts.imply(&known.facts)).max_by_key(|it| it.facts.strength());
        exact.or_else(weaker).map(|known| known.code.clone())
    }

    /// The code is right for any launch with these facts. The scalars and the extent of one only guide its tuning.
    pub fn compile(&self, facts: &Facts, scalars: &[u64], extent: Extent) -> Result<Arc<Compiled>, CompileError> {
        let facts =
            crowded(&self.versions.read(), facts).fold(facts.clone(), |common, known| common.common(&known.facts));
        let launch = Launch { target: &self.target, facts: &facts, scalars, extent };
        let (code, rivals) = pipeline::compile(self, &launch, &self.tuning.forced)?;
        let mut versions = self.versions.write();
        // Another thread may have compiled the same meanwhile.
        let known = versions.iter().position(|known| known.facts == facts).unwrap_or_else(|| {
            versions.push(Version { facts, code: Arc::new(code), rivals });
            versions.len() - 1
        });
        Ok(versions[known].code.clone())
    }

    /// Other schedules for some of its code, which may be faster. None is looked for where one has been forced.
    pub fn rival_schedules(&self, compiled: &Arc<Compiled>) -> Vec<String> {
        self.of_version(compiled, |version| version.rivals.clone()).filter(|_| !self.tuning.once).unwrap_or_default()
    }

    /// The same code with one of those, unless that is not legal or does not fit.
    pub fn compile_rival(&self, of: &Arc<Compiled>, words: &str, scalars: &[u64], extent: Extent) -> Option<Compiled> {
        let facts = self.of_version(of, |version| version.facts.clone())?;
        let (rival, _) =
            pipeline::compile(self, &Launch { target: &self.target, facts: &facts, scalars, extent }, words).ok()?;
        (rival.schedule != of.schedule).then_some(rival)
    }

    fn of_version<T>(&self, code: &Arc<Compiled>, get: impl FnOnce(&Version) -> T) -> Option<T> {
        self.versions.read().iter().find(|version| Arc::ptr_eq(&version.code, code)).map(get)
    }
}
