//! Guesses a launch's variant from the launches before it. All tensor operations are variants of a few classes, and a loop
//! runs them in the same order each time.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::sync::{Arc, Weak};

use rustc_hash::FxBuildHasher;
use zonda_bytecode::ClassId;

use crate::variants::Variant;

const SLOTS: usize = 256;

#[derive(Default)]
struct History {
    /// The addresses of the last two variants.
    recent: [usize; 2],
    /// What came next, by the hash of those and of its class.
    sequels: Vec<Option<(ClassId, Weak<Variant>)>>,
}

thread_local!(static HISTORY: RefCell<History> = RefCell::default());

impl History {
    fn sequel(&mut self, class: ClassId) -> &mut Option<(ClassId, Weak<Variant>)> {
        self.sequels.resize(SLOTS, None);
        &mut self.sequels[FxBuildHasher.hash_one((self.recent, class.0)) as usize % SLOTS]
    }
}

/// One of this class's variants.
pub fn guess(class: ClassId) -> Option<Arc<Variant>> {
    HISTORY.with_borrow_mut(|history| history.sequel(class).as_ref().filter(|it| it.0 == class)?.1.upgrade())
}

pub fn record(class: ClassId, variant: &Arc<Variant>) {
    HISTORY.with_borrow_mut(|history| {
        *history.sequel(class) = Some((class, Arc::downgrade(variant)));
        history.recent = [history.recent[1], Arc::as_ptr(variant) as usize];
    });
}
