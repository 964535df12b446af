//! The ways in which a body can be lowered. Most launches need few of them, and each takes time to find.

use std::cell::OnceCell;

use zonda_ir::passes;
use zonda_kernel::{Function, MatrixUnits};

use super::gather::Gathering;
use super::nests::Nest;
use super::staging::{Factors, Staging};
use super::teams::Teaming;
use super::tiles::Tiling;
use super::transposition::Transposition;
use crate::pipeline::Launch;

pub struct Ways<'a> {
    /// With what the device lacks spelled out, since a schedule is chosen by the size of the code.
    pub body: Function,
    /// Where that differs: the body with Java's minima and maxima as single operations, which a team can regroup.
    with_extremes: Option<Function>,
    launch: &'a Launch<'a>,
    /// Whether the code may be copied at all.
    may_grow: bool,
    pub gathering: Option<Gathering>,
    tiling: OnceCell<Option<Tiling>>,
    teaming: OnceCell<Option<Teaming>>,
    staging: OnceCell<Option<Staging>>,
    nest: OnceCell<Option<Nest>>,
    transposition: OnceCell<Option<Transposition>>,
}

impl<'a> Ways<'a> {
    pub fn new(mut body: Function, launch: &'a Launch<'a>, may_grow: bool) -> Ways<'a> {
        let original = body.clone();
        let with_extremes = passes::expand_extremes(&mut body.kernel).then(|| {
            passes::optimize(&mut body.kernel);
            original
        });
        let (gathering, (tiling, teaming, staging, nest, transposition)) =
            (Gathering::of(&body, launch), Default::default());
        Ways { body, with_extremes, launch, may_grow, gathering, tiling, teaming, staging, nest, transposition }
    }

    fn find<'w, T>(
        &self,
        cell: &'w OnceCell<Option<T>>,
        body: &Function,
        of: fn(&Function, &Launch) -> Option<T>,
    ) -> Option<&'w T> {
        cell.get_or_init(|| self.may_grow.then(|| of(body, self.launch)).flatten()).as_ref()
    }

    pub fn tiling(&self) -> Option<&Tiling> {
        self.find(&self.tiling, &self.body, Tiling::of)
    }

    pub fn teaming(&self) -> Option<&Teaming> {
        self.find(&self.teaming, self.with_extremes.as_ref().unwrap_or(&self.body), Teaming::of)
    }

    pub fn staging(&self) -> Option<&Staging> {
        self.find(&self.staging, &self.body, Staging::of)
    }

    /// Where the device's matrix units can run the loop.
    pub fn product(&self) -> Option<(&Staging, Factors, MatrixUnits)> {
        let target = self.launch.target;
        let staging = target.capabilities.matrix_units.and_then(|_| self.staging())?;
        let factors = Factors::of(staging, target)?;
        factors.units(target).map(|units| (staging, factors, units))
    }

    pub fn transposition(&self) -> Option<&Transposition> {
        self.find(&self.transposition, &self.body, Transposition::of)
    }

    pub fn nest(&self) -> Option<&Nest> {
        self.find(&self.nest, &self.body, Nest::of)
    }
}
