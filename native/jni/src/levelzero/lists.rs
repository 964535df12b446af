//! Command lists and queues, and what they keep alive.

use std::sync::{Arc, Weak};
use std::time::Duration;

use jni::objects::{JObject, JObjectArray};
use jni::sys::{jint, jlong};
use parking_lot::Mutex;
use zonda_ze::{self as ze, CommandList, Context, Device, Fence, Mode, QueueOptions};

use super::{Kept, Object, timeout, unsigned};
use crate::boundary::{Error, Result};

/// A program may never wait on the list or queue itself, so after this many objects it is asked whether it is idle.
const KEPT_BETWEEN_POLLS: usize = 256;

pub struct List {
    pub handle: usize,
    pub context: Context,
    pub state: Mutex<ListState>,
}

pub struct ListState {
    /// Dropping it waits for its work, so it comes before what that work uses.
    pub list: CommandList,
    kept: Keeper,
    /// The queues that may be running a regular list.
    queues: Vec<Weak<Queue>>,
}

pub struct Queue {
    pub queue: ze::Queue,
    kept: Mutex<Keeper>,
}

#[derive(Default)]
struct Keeper {
    objects: Vec<Kept>,
    next_poll: usize,
}

impl Keeper {
    /// `is_idle` is asked, now and then, before more is added.
    fn keep(&mut self, objects: impl IntoIterator<Item = Kept>, is_idle: impl FnOnce() -> Result<bool>) -> Result<()> {
        if self.objects.len() >= self.next_poll + KEPT_BETWEEN_POLLS {
            if is_idle()? {
                self.objects.clear();
            }
            self.next_poll = self.objects.len();
        }
        self.objects.extend(objects);
        Ok(())
    }
}

impl ListState {
    /// Comes before the append that uses the objects.
    pub fn keep(&mut self, objects: impl IntoIterator<Item = Kept>) -> Result<()> {
        let list = &mut self.list;
        self.kept.keep(objects, || Ok(list.mode().is_some() && list.wait(Some(Duration::ZERO))?))
    }

    /// Lets go of everything, since no work is left.
    pub fn release(&mut self) {
        self.kept = Keeper::default();
    }
}

impl List {
    fn new(list: CommandList) -> List {
        let (handle, context) = (list.handle() as usize, list.context().clone());
        List { handle, context, state: Mutex::new(ListState { list, kept: Keeper::default(), queues: Vec::new() }) }
    }
}

impl Queue {
    fn wait(&self, timeout: Option<Duration>) -> Result<bool> {
        // Other threads may submit during the wait, so only what was there before it is let go.
        let earlier = std::mem::take(&mut self.kept.lock().objects);
        let idle = self.queue.wait(timeout);
        if idle != Ok(true) {
            self.kept.lock().objects.extend(earlier);
        }
        Ok(idle?)
    }
}

impl Drop for Queue {
    /// A fence may keep the driver's queue, so dropping that does not always wait.
    fn drop(&mut self) {
        let _failure_has_no_reader = self.queue.wait(None);
    }
}

/// A negative group is the first that runs kernels.
fn options(synchronous: bool, group: jint, index: jint, priority: jint) -> Result<QueueOptions> {
    let mode = if synchronous { Mode::Synchronous } else { Mode::Asynchronous };
    Ok(QueueOptions {
        mode,
        group: group.try_into().ok(),
        index: unsigned("An index", index)?,
        priority: priority as u32,
    })
}

exports! {
    fn immediate_list<'local>(
        env, context: JObject<'local>, device: JObject<'local>, synchronous: bool, group: jint, index: jint,
        priority: jint, in_order: bool
    ) -> jlong {
        let (context, device) = (Context::of(env, &context)?, Device::of(env, &device)?);
        let list = CommandList::immediate(&context, &device, options(synchronous, group, index, priority)?, in_order)?;
        Ok(List::new(list).register())
    }

    fn regular_list<'local>(env, context: JObject<'local>, device: JObject<'local>, group: jint, in_order: bool) -> jlong {
        let (context, device) = (Context::of(env, &context)?, Device::of(env, &device)?);
        Ok(List::new(CommandList::regular(&context, &device, group.try_into().ok(), in_order)?).register())
    }

    fn finish_list<'local>(env, list: JObject<'local>) -> () {
        Ok(List::of(env, &list)?.state.lock().list.close()?)
    }

    fn reset_list<'local>(env, list: JObject<'local>) -> () {
        let list = List::of(env, &list)?;
        let mut state = list.state.lock();
        for queue in state.queues.iter().filter_map(Weak::upgrade) {
            queue.wait(None)?;
        }
        state.list.reset()?;
        state.queues.clear();
        state.release();
        Ok(())
    }

    fn await_list<'local>(env, list: JObject<'local>, nanos: jlong) -> bool {
        let list = List::of(env, &list)?;
        let mut state = list.state.lock();
        let idle = state.list.wait(timeout(nanos))?;
        if idle {
            state.release();
        }
        Ok(idle)
    }

    fn queue<'local>(
        env, context: JObject<'local>, device: JObject<'local>, synchronous: bool, group: jint, index: jint, priority: jint
    ) -> jlong {
        let (context, device) = (Context::of(env, &context)?, Device::of(env, &device)?);
        let queue = ze::Queue::new(&context, &device, options(synchronous, group, index, priority)?)?;
        Ok(Queue { queue, kept: Mutex::default() }.register())
    }

    fn fence<'local>(env, queue: JObject<'local>) -> jlong {
        Ok(Queue::of(env, &queue)?.queue.fence()?.register())
    }

    fn execute<'local>(env, queue: JObject<'local>, lists: JObjectArray<'local>, fence: JObject<'local>) -> () {
        let (queue, lists, fence) = (Queue::of(env, &queue)?, List::all(env, &lists, 0)?, Fence::optional(env, &fence)?);
        if lists.is_empty() {
            return Err(Error::argument("There is no command list to execute"));
        }
        // Locking in one order lets threads submit the same lists at once, and lets a list be named twice.
        let mut distinct: Vec<_> = lists.iter().collect();
        distinct.sort_by_key(|list| list.handle);
        distinct.dedup_by_key(|list| list.handle);
        let mut states: Vec<_> = distinct.iter().map(|list| list.state.lock()).collect();
        for state in &mut states {
            state.queues.retain(|other| other.strong_count() > 0 && other.as_ptr() != Arc::as_ptr(&queue));
            state.queues.push(Arc::downgrade(&queue));
        }
        let locked = |list: &Arc<List>| &states[distinct.partition_point(|other| other.handle < list.handle)].list;
        let objects = lists.iter().map(|list| list.clone() as Kept).chain(fence.clone().map(|fence| fence as Kept));
        let mut kept = queue.kept.lock();
        kept.keep(objects, || Ok(queue.queue.wait(Some(Duration::ZERO))?))?;
        // SAFETY: the queue keeps the lists and the fence, the lists keep what they use, and a reset waits for the queue.
        Ok(unsafe { queue.queue.execute(&lists.iter().map(locked).collect::<Vec<_>>(), fence.as_deref()) }?)
    }

    fn await_queue<'local>(env, queue: JObject<'local>, nanos: jlong) -> bool {
        Queue::of(env, &queue)?.wait(timeout(nanos))
    }
}
