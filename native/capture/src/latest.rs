//! What a kernel's last launch came to. A loop's next launch often has the same numbers, and need not work it out again.

use std::sync::Arc;

use smallvec::SmallVec;
use zonda_kernel::{Access, Compiled, Effort, Extent};
use zonda_optimizer::{Bits, Facts, Program, Shares, Summary};

use crate::jvm::{Jvm, Result};
use crate::search::Search;
use crate::variants::Variant;

#[derive(Default)]
pub struct Latest {
    scalars: SmallVec<[u64; 16]>,
    extent: Extent,
    /// For each binding.
    pub accesses: SmallVec<[Access; 8]>,
    pub effort: Effort,
    pub facts: Facts,
    /// For all of the above.
    compiled: Option<Arc<Compiled>>,
    /// For a faster form of that code.
    pub search: Option<Arc<Search>>,
}

impl Latest {
    /// `bytes` gives the size of all the buffers.
    pub fn take_numbers(&mut self, program: &Program, scalars: &[u64], extent: Extent, bytes: impl FnOnce() -> u64) {
        if self.compiled.is_some() && self.extent == extent && self.scalars.iter().eq(scalars) {
            return;
        }
        Summary { proved: self.facts.proved, accesses: self.accesses, effort: self.effort } =
            program.summarize(scalars, extent);
        self.facts.scale = program.scale((scalars, extent), self.effort, bytes);
        self.scalars.clear();
        self.scalars.extend_from_slice(scalars);
        (self.extent, self.compiled) = (extent, None);
    }

    /// The code for those numbers, and for the facts that the launch's buffers decide.
    pub fn compiled(&mut self, jvm: Jvm, variant: &Variant, shared: Bits, shares: Shares) -> Result<Arc<Compiled>> {
        let is_known = self.facts.shared == shared && self.facts.shares == shares;
        let chosen = match self.compiled.clone().filter(|_| is_known) {
            Some(known) => known,
            None => {
                (self.facts.shared, self.facts.shares, self.compiled) = (shared, shares, None);
                let chosen = variant.compiled(jvm, &self.facts, &self.scalars, self.extent)?;
                self.search = variant.search(&chosen);
                self.compiled.insert(chosen).clone()
            }
        };
        Ok(self.search.as_ref().map_or(chosen, |search| search.best()))
    }
}
