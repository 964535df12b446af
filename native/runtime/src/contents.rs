//! What a tensor's handle stands for: storage, and snapshots of it.
//!
//! A fused expression reads snapshots of its inputs. A snapshot shares the storage until that is about to be written,
//! and then gets a copy. So the tensor itself keeps its address.

use std::ops::Deref;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use parking_lot::{ArcRwLockReadGuard, Mutex, RawRwLock, RwLock};

use crate::{Result, Storage};

pub struct Contents {
    storage: Arc<RwLock<Arc<Storage>>>,
    sharing: Mutex<Sharing>,
}

#[derive(Default)]
struct Sharing {
    snapshot: Weak<Contents>,
    /// Whether others have the address, and so may write at any time.
    exposed: bool,
}

/// Keeps storage for as long as work may use it.
#[derive(Clone)]
pub struct Lease(Holder);

#[derive(Clone)]
enum Holder {
    /// It also keeps a snapshot from being moved off the storage.
    Contents(Rc<ArcRwLockReadGuard<RawRwLock, Arc<Storage>>>),
    Plain(Arc<Storage>),
}

impl Lease {
    pub(crate) fn storage(&self) -> &Arc<Storage> {
        match &self.0 {
            Holder::Contents(contents) => contents,
            Holder::Plain(storage) => storage,
        }
    }
}

impl Deref for Lease {
    type Target = Storage;

    fn deref(&self) -> &Storage {
        self.storage()
    }
}

impl From<Arc<Storage>> for Lease {
    fn from(storage: Arc<Storage>) -> Lease {
        Lease(Holder::Plain(storage))
    }
}

impl From<Storage> for Contents {
    fn from(storage: Storage) -> Contents {
        Contents::sharing(Arc::new(storage))
    }
}

impl Contents {
    fn sharing(storage: Arc<Storage>) -> Contents {
        Contents { storage: Arc::new(RwLock::new(storage)), sharing: Mutex::default() }
    }

    pub fn lease(&self, writes: bool) -> Result<Lease> {
        let lease = Lease(Holder::Contents(Rc::new(self.storage.read_arc_recursive())));
        if writes {
            let mut sharing = self.sharing.lock();
            if let Some(snapshot) = sharing.snapshot.upgrade() {
                let copy = Arc::new(lease.duplicate()?);
                *snapshot.storage.write() = copy;
                sharing.snapshot = Weak::new();
            }
        }
        Ok(lease)
    }

    /// The elements as they are now, only to be read.
    pub fn snapshot(&self, lease: &Lease) -> Result<Arc<Contents>> {
        let mut sharing = self.sharing.lock();
        if sharing.exposed {
            return Ok(Arc::new(lease.duplicate()?.into()));
        }
        let snapshot =
            sharing.snapshot.upgrade().unwrap_or_else(|| Arc::new(Contents::sharing(lease.storage().clone())));
        sharing.snapshot = Arc::downgrade(&snapshot);
        Ok(snapshot)
    }

    /// From now on, snapshots are copies. The caller then takes a lease for writing, to part with the earlier ones.
    pub fn expose(&self) {
        self.sharing.lock().exposed = true;
    }
}
