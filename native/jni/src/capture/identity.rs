//! Tells which of many references are to one object.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::jvm::{Jvm, Ref};

#[derive(Default)]
pub struct Identities {
    by_hash: FxHashMap<i32, SmallVec<[(Ref, u32); 1]>>,
    count: u32,
}

impl Identities {
    /// Numbers objects from 0, in the order in which they are first seen. `hash` is the object's identity hash.
    pub fn number(&mut self, jvm: Jvm, hash: i32, object: Ref) -> u32 {
        let alike = self.by_hash.entry(hash).or_default();
        if let Some(&(_, number)) = alike.iter().find(|known| jvm.is_same(known.0, object)) {
            return number;
        }
        alike.push((object, self.count));
        self.count += 1;
        self.count - 1
    }
}
