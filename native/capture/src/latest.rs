//! What a kernel's last launch came to. A loop's next launch often has the same numbers, and need not work it out again.

use std::sync::Arc;

use smallvec::SmallVec;
use zonda_kernel::{Access, Compiled, Effort, Extent};
use zonda_optimizer::{Bits, Facts, Program, Reshaped, Shares, Summary, Twins};

use crate::jvm::{Jvm, Result};
use crate::lookup::Purpose;
use crate::search::Search;
use crate::variants::{self, Variant};

#[derive(Default)]
pub struct Latest {
    scalars: SmallVec<[u64; 16]>,
    extent: Extent,
    /// For each binding.
    pub accesses: SmallVec<[Access; 8]>,
    effort: Effort,
    pub facts: Facts,
    /// For all of the above.
    chosen: Option<Chosen>,
}

/// Code, with the range that it runs over. That may have other axes than the launch has.
#[derive(Clone)]
pub struct Chosen {
    pub compiled: Arc<Compiled>,
    pub extent: Extent,
    pub effort: Effort,
    /// For a faster form of the code.
    pub search: Option<Arc<Search>>,
}

impl Latest {
    /// `bytes` gives the size of all the buffers.
    pub fn take_numbers(&mut self, program: &Program, scalars: &[u64], extent: Extent, bytes: impl FnOnce() -> u64) {
        if self.chosen.is_some() && self.extent == extent && self.scalars.iter().eq(scalars) {
            return;
        }
        Summary { proved: self.facts.proved, accesses: self.accesses, effort: self.effort } =
            program.summarize(scalars, extent);
        self.facts.scale = program.scale((scalars, extent), self.effort, bytes);
        self.scalars.clear();
        self.scalars.extend_from_slice(scalars);
        (self.extent, self.chosen) = (extent, None);
    }

    /// The code for those numbers, and for the facts that the launch's buffers decide.
    pub fn choose(
        &mut self,
        (jvm, variant, purpose): (Jvm, &Variant, Purpose),
        (shared, twins): (Bits, Twins),
        (shares, may_race): (Shares, bool),
        bytes: impl Fn() -> u64,
    ) -> Result<Chosen> {
        let is_known = self.facts.shared == shared && self.facts.shares == shares && self.facts.twins == twins;
        let mut chosen = match self.chosen.clone().filter(|_| is_known) {
            Some(known) => known,
            None => {
                (self.facts.shared, self.facts.shares, self.facts.twins, self.chosen) = (shared, shares, twins, None);
                let (facts, numbers) = (&self.facts, (&self.scalars[..], self.extent));
                let reshaped = (!may_race).then(|| variant.program.reshaped(facts, numbers, self.effort, bytes));
                let reshaped = reshaped.flatten();
                if purpose == Purpose::Launch
                    && let Some(draft) = self.draft(jvm, &variant.program, reshaped.as_ref())?
                {
                    return Ok(draft);
                }
                let chosen = self.tune(jvm, variant, reshaped)?;
                self.chosen.insert(chosen).clone()
            }
        };
        if let Some(search) = &chosen.search {
            chosen.compiled = search.best();
        }
        Ok(chosen)
    }

    /// Untuned code, if the launch should not wait for its own.
    fn draft(&self, jvm: Jvm, program: &Program, reshaped: Option<&Reshaped>) -> Result<Option<Chosen>> {
        let &Latest { ref scalars, extent, effort, ref facts, .. } = self;
        let tuned =
            reshaped.map_or_else(|| program.cached(facts, extent), |it| it.program.cached(&it.facts, it.extent));
        let Some(facts) =
            tuned.is_none().then(|| program.draft(facts, scalars, extent, effort, reshaped.is_some())).flatten()
        else {
            return Ok(None);
        };
        let compiled = variants::compiled(jvm, program, &facts, scalars, extent)?;
        tracing::debug!("The first launch of {} runs a draft", compiled.name);
        Ok(Some(Chosen { compiled, extent, effort, search: None }))
    }

    fn tune(&self, jvm: Jvm, variant: &Variant, reshaped: Option<Reshaped>) -> Result<Chosen> {
        let &Latest { ref scalars, extent, effort, ref facts, .. } = self;
        let (program, extent, effort, facts) = match &reshaped {
            Some(Reshaped { program, extent, effort, facts }) => (program, *extent, *effort, facts),
            None => (&variant.program, extent, effort, facts),
        };
        let compiled = variants::compiled(jvm, program, facts, scalars, extent)?;
        Ok(Chosen { search: variant.search(program, &compiled), compiled, extent, effort })
    }
}
