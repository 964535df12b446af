//! Gives a launch the axes that its work really has, so that schedules find its rows and columns.
//!
//! Each *rule* makes another [`Program`] of one, which does the same over another range. That may have rules of its own.

mod axes;
mod lift;
mod split;

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use zonda_ir::analysis::Analyses;
use zonda_ir::passes;
use zonda_kernel::{Effort, Extent, Form, Function, ParallelLoop, Target, points_in};

use self::lift::Lift;
use self::split::Split;
use crate::lower::narrow;
use crate::proofs::{self, Apartness, Origins};
use crate::{Bits, Facts, Program, Shares, Summary};

/// A launch with fewer instructions to run is over before another program could pay for itself.
const LEAST_WORK: u64 = 1 << 21;
/// A shorter x or y would leave lanes and tiles empty.
const LEAST_EXTENT: [u64; 2] = [32, 16];
/// Each turn of a lifted loop repeats the code round it, and all of them together may do this many times the work.
const MAX_REPEATED: u64 = 4;
/// Launches that prove yet other things are left as they are.
const MAX_PROVED: usize = 8;

/// A launch that does the same as another.
#[derive(Clone)]
pub struct Reshaped {
    pub program: Arc<Program>,
    pub extent: Extent,
    pub effort: Effort,
    pub facts: Facts,
}

enum Rule {
    Split(Split),
    Lift(Lift),
    /// Exchanges this axis with x.
    Swap(u8),
}

/// A body as it is where some claims hold, and the rules for that in the order in which they are tried.
struct Proved {
    claims: Bits,
    body: Function,
    rules: Vec<(Rule, OnceLock<Option<Made>>)>,
}

struct Made {
    program: Arc<Program>,
    /// For a lifted loop, whose turns must be apart even where the user has said that the iterations are.
    apartness: Apartness,
}

#[derive(Default)]
pub struct Reshaping {
    /// Whether all the axes come from one. Splitting one of the user's own would part it from its neighbour.
    was_split: bool,
    known: Mutex<Vec<Arc<Proved>>>,
}

impl Program {
    /// For a launch with these facts, in which no race is suspected. `bytes` gives the size of all its buffers.
    pub fn reshaped(
        &self,
        facts: &Facts,
        (scalars, extent): (&[u64], Extent),
        effort: Effort,
        bytes: impl Fn() -> u64,
    ) -> Option<Reshaped> {
        let work = points_in(extent).saturating_mul(effort.instructions);
        let is_plain = facts.shared.count() == 0 && facts.shares == Shares::default() && !self.software_doubles;
        if !is_plain || work < if self.tuning.eager { 1 } else { LEAST_WORK } {
            return None;
        }
        let once = |program: &Program, facts: &Facts, extent| {
            program.reshaped_once(&facts.proved, (scalars, extent), work.saturating_mul(MAX_REPEATED), &bytes)
        };
        std::iter::successors(once(self, facts, extent), |it| once(&it.program, &it.facts, it.extent)).last()
    }

    fn reshaped_once(
        &self,
        claims: &Bits,
        (scalars, extent): (&[u64], Extent),
        most_work: u64,
        bytes: &dyn Fn() -> u64,
    ) -> Option<Reshaped> {
        let Proved { body, rules, .. } = &*self.proved(claims)?;
        rules.iter().find_map(|(rule, made)| {
            let (extent, axis) = rule.extent(body, scalars, extent)?;
            let least = if self.tuning.eager { 2 } else { LEAST_EXTENT[usize::from(axis).min(1)] };
            (extent[usize::from(axis)] >= least).then_some(())?;

            let Made { program, apartness } = made.get_or_init(|| self.make(body, rule)).as_ref()?;
            let Summary { proved, effort, .. } = program.summarize(scalars, extent);
            let (shares, may_race) = program.shares((scalars, extent), &Bits::default(), |_| None);
            let is_apart = !may_race && shares == Shares::default() && !apartness.meetings(scalars, extent).any;
            (is_apart && points_in(extent).saturating_mul(effort.instructions) <= most_work).then(|| {
                let facts =
                    Facts { proved, scale: program.scale((scalars, extent), effort, bytes), ..Facts::default() };
                Reshaped { program: program.clone(), extent, effort, facts }
            })
        })
    }

    fn proved(&self, claims: &Bits) -> Option<Arc<Proved>> {
        let (Form::ForEach(axes), mut known) = (self.target.form, self.reshaping.known.lock()) else { return None };
        if let Some(found) = known.iter().find(|it| it.claims == *claims) {
            return Some(found.clone());
        }
        let mut body = (known.len() < MAX_PROVED).then(|| self.parallel.body.clone())?;
        if proofs::apply(&mut body.kernel, self.prover.proved(0, claims)) | narrow::run(&mut body.kernel) {
            passes::optimize_keeping_loads(&mut body.kernel);
        }
        split::show_divisions(&mut body.kernel);
        let rules =
            self.rules(&Analyses::new(&body.kernel), axes).into_iter().map(|rule| (rule, OnceLock::new())).collect();
        known.push(Arc::new(Proved { claims: claims.clone(), body, rules }));
        known.last().cloned()
    }

    fn rules(&self, analyses: &Analyses, axes: u8) -> Vec<Rule> {
        let (strides, mut rules) = (axes::Strides::new(analyses), Vec::new());
        if axes == 1 || axes == 2 && self.reshaping.was_split {
            rules.extend((0..axes).flat_map(|axis| Split::find(analyses, axis)).map(Rule::Split));
        }
        if axes < 3 {
            rules.extend(Lift::find(analyses, strides.writes_along(0).into()).into_iter().map(Rule::Lift));
        }
        rules.extend((1..axes).filter(|&axis| strides.is_better_x(axis, self.target.capabilities.cpu)).map(Rule::Swap));
        rules
    }

    fn make(&self, body: &Function, rule: &Rule) -> Option<Made> {
        let parallel = ParallelLoop { body: rule.apply(body), ..self.parallel.clone() };
        let form = Form::ForEach(self.target.form.axes() + u8::from(!matches!(rule, Rule::Swap(_))));
        let mut program = Program::new(parallel, Target { form, ..self.target }, self.tuning.clone()).ok()?;
        program.reshaping.was_split = matches!(rule, Rule::Split(_));
        let (parallel, body) = (&program.parallel, &program.parallel.body);
        let apartness = match rule {
            Rule::Lift(_) => Apartness::new(parallel, &Analyses::new(&body.kernel), &Origins::new(body), form, None),
            _ => Apartness::default(),
        };
        Some(Made { program: Arc::new(program), apartness })
    }
}

impl Rule {
    /// The new range, and the axis of it that must be long; unless the launch's numbers do not suit the rule.
    fn extent(&self, body: &Function, scalars: &[u64], mut extent: Extent) -> Option<(Extent, u8)> {
        match *self {
            Rule::Split(ref split) => split.extent(body, scalars, extent),
            Rule::Lift(ref lift) => lift.extent(body, scalars, extent),
            Rule::Swap(axis) => {
                extent.swap(0, axis.into());
                Some((extent, 0))
            }
        }
    }

    fn apply(&self, body: &Function) -> Function {
        let mut body = body.clone();
        match *self {
            Rule::Split(ref split) => split.apply(&mut body.kernel),
            Rule::Lift(ref lift) => lift.apply(&mut body.kernel),
            Rule::Swap(axis) => axes::renumber(&mut body.kernel, &[(0, axis), (axis, 0)]),
        }
        body
    }
}
