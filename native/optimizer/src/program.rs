//! One parallel loop, and the code that has been compiled for its launches.

use std::sync::Arc;

use parking_lot::RwLock;
use zonda_ir::analysis::Analyses;
use zonda_ir::passes;
use zonda_kernel::{Access, CompileError, Compiled, Effort, Extent, ParallelLoop, Parameter, Schedule, Target, limits};

use crate::facts::Scale;
use crate::legalize::parameters;
use crate::lower::addresses::feeding_addresses;
use crate::pipeline::{self, Launch};
use crate::proofs::Prover;
use crate::sharing::Sharing;
use crate::{Bits, Facts, Shares, Summary};

/// Past this many versions of the code for one amount of work, a launch takes one that assumes less than it could. Each
/// amount has its own, since a schedule for another could be a hundred times slower.
const MAX_VERSIONS: usize = 8;

/// What tests and experiments may say about the code.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// Treats every launch as if it were very large.
    pub eager: bool,
    /// Words of a [`Schedule`], which are used wherever they are legal.
    pub forced: String,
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
    used_scalars: Bits,
    used_bindings: Bits,
    /// The scalars that addresses are made from, and that keep their values.
    strides: Vec<u32>,
    versions: RwLock<Vec<Version>>,
}

type Version = (Facts, Arc<Compiled>);

/// The versions for the same amount of work as these facts have, if there are too many to add another as it stands.
fn rivals<'v>(versions: &'v [Version], facts: &Facts) -> impl Iterator<Item = &'v Version> + use<'v> {
    let work = facts.scale.work;
    let alike = versions.iter().filter(move |known| known.0.scale.work == work);
    let is_full = alike.clone().count() >= MAX_VERSIONS;
    alike.filter(move |_| is_full)
}

impl Program {
    /// Does the work that is the same for all launches.
    pub fn new(mut parallel: ParallelLoop, target: Target, tuning: Tuning) -> Result<Program, CompileError> {
        let (mut used_scalars, mut used_bindings) = (Bits::default(), Bits::default());
        for function in parallel.functions_mut() {
            passes::optimize_keeping_loads(&mut function.kernel);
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
        let stride = |value| match parallel.body.parameter_of(value)? {
            Parameter::Scalar(index) => Some(index).filter(|index| !parallel.changeable_scalars.contains(index)),
            _ => None,
        };
        let strides = feeding_addresses(&body).into_iter().filter_map(stride).collect();
        let (prover, sharing) = (Prover::new(&parallel, &body, &target), Sharing::new(&parallel, &body, &target));
        let software_doubles =
            !target.capabilities.fp64 && parallel.functions().any(|it| zonda_math::has_doubles(&it.kernel));
        let versions = RwLock::default();
        Ok(Program {
            parallel,
            target,
            tuning,
            prover,
            sharing,
            software_doubles,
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

    pub fn scale(&self, numbers: (&[u64], Extent), effort: Effort) -> Scale {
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
        let exact = versions.iter().find(|known| suits_nothing(&known.0) || known.0 == *facts);
        let weaker = || rivals(&versions, facts).filter(|known| facts.imply(&known.0)).max_by_key(|it| it.0.strength());
        exact.or_else(weaker).map(|known| known.1.clone())
    }

    /// The code is right for any launch with these facts. The scalars and the extent of one only guide its tuning.
    pub fn compile(&self, facts: &Facts, scalars: &[u64], extent: Extent) -> Result<Arc<Compiled>, CompileError> {
        let facts = rivals(&self.versions.read(), facts).fold(facts.clone(), |common, known| common.common(&known.0));
        let compiled = pipeline::compile(self, &Launch { target: &self.target, facts: &facts, scalars, extent })?;
        let mut versions = self.versions.write();
        // Another thread may have compiled the same meanwhile.
        let known = versions.iter().position(|known| known.0 == facts).unwrap_or_else(|| {
            versions.push((facts, Arc::new(compiled)));
            versions.len() - 1
        });
        Ok(versions[known].1.clone())
    }
}
