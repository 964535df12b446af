//! The commands of a list.

use std::sync::Arc;

use jni::Env;
use jni::objects::{JByteArray, JIntArray, JObject, JObjectArray};
use jni::sys::jint;
use zonda_ze::{self as ze, CommandList, Event, Mode, Order, Region};

use super::lists::List;
use super::memory::Memory;
use super::modules::Kernel;
use super::{Kept, Object, triple, unsigned};
use crate::arrays::read_array;
use crate::boundary::{Error, Result};

struct Target {
    list: Arc<List>,
    wait: Vec<Arc<Event>>,
    signal: Option<Arc<Event>>,
}

impl Target {
    /// `order` holds the list, the event to signal or null, and then the events to wait for.
    fn new(env: &mut Env<'_>, order: &JObjectArray<'_>) -> Result<Target> {
        let (list, signal) = (order.get_element(env, 0)?, order.get_element(env, 1)?);
        let (list, signal) = (List::of(env, &list)?, Event::optional(env, &signal)?);
        Ok(Target { list, signal, wait: Event::all(env, order, 2)? })
    }

    fn memory(&self, env: &mut Env<'_>, object: &JObject<'_>) -> Result<Memory> {
        Memory::slice_in(env, object, &self.list.context)
    }

    /// The list keeps the events and `used` until the command is done.
    fn append(
        &self,
        used: impl IntoIterator<Item = Kept>,
        command: impl FnOnce(&mut CommandList, Order<'_>) -> ze::Result<()>,
    ) -> Result<()> {
        let events = self.wait.iter().chain(&self.signal).map(|event| event.clone() as Kept);
        let wait: Vec<&Event> = self.wait.iter().map(|event| &**event).collect();
        let mut state = self.list.state.lock();
        state.keep(used.into_iter().chain(events))?;
        command(&mut state.list, Order { wait: &wait, signal: self.signal.as_deref() })?;
        if state.list.mode() == Some(Mode::Synchronous) {
            state.release();
        }
        Ok(())
    }

    /// For a command that takes no events of its own.
    fn append_between(&self, used: Kept, command: impl FnOnce(&mut CommandList) -> ze::Result<()>) -> Result<()> {
        // SAFETY: the list keeps the events.
        self.append([used], |list, order| unsafe {
            list.wait_for(order.wait)?;
            command(list)?;
            order.signal.map_or(Ok(()), |event| list.barrier(Order::signal(event)))
        })
    }
}

/// One side of a copy of `extent`, from its origin and its two pitches.
fn region(memory: &Memory, numbers: &[u32], [width, height, depth]: [u32; 3]) -> Result<Region> {
    let &[x, y, z, row_pitch, slice_pitch] = numbers else { return Err(Error::argument("A region has five numbers")) };
    let last = |origin: u32, count: u32, pitch: u32| (u128::from(origin) + u128::from(count) - 1) * u128::from(pitch);
    memory.require(last(z, depth, slice_pitch) + last(y, height, row_pitch) + last(x, width, 1) + 1)?;
    Ok(Region { base: memory.as_ptr(), origin: [x, y, z], row_pitch, slice_pitch })
}

exports! {
    fn launch<'local>(env, order: JObjectArray<'local>, kernel: JObject<'local>, x: jint, y: jint, z: jint) -> () {
        let (target, kernel) = (Target::new(env, &order)?, Kernel::of(env, &kernel)?);
        let (groups, locked) = (triple("A number of groups", [x, y, z])?, kernel.kernel.lock());
        let used = kernel.memory(&locked)?.into_iter().chain([kernel.clone() as Kept]);
        // SAFETY: the list keeps the kernel and the memory of its arguments.
        target.append(used, |list, order| unsafe { list.launch(&locked, groups, order) })
    }

    fn copy<'local>(env, order: JObjectArray<'local>, from: JObject<'local>, to: JObject<'local>) -> () {
        let target = Target::new(env, &order)?;
        let (from, to) = (target.memory(env, &from)?, target.memory(env, &to)?);
        to.require(from.size as u128)?;
        if to.address.abs_diff(from.address) < from.size {
            return Err(Error::argument("The source and the destination overlap"));
        }
        let used = [from.owner.clone(), to.owner.clone()];
        // SAFETY: both ranges are inside memory that the list keeps.
        target.append(used, |list, order| unsafe { list.copy(to.as_ptr(), from.as_ptr(), from.size, order) })
    }

    fn copy_region<'local>(
        env, order: JObjectArray<'local>, from: JObject<'local>, to: JObject<'local>, numbers: JIntArray<'local>
    ) -> () {
        let target = Target::new(env, &order)?;
        let (from, to) = (target.memory(env, &from)?, target.memory(env, &to)?);
        let numbers = read_array(env, &numbers)?.into_iter().map(|number| unsigned("A number of a region", number));
        let numbers = numbers.collect::<Result<Vec<u32>>>()?;
        let extent = [numbers[10], numbers[11], numbers[12]];
        if extent.contains(&0) {
            // SAFETY: the list keeps the events.
            return target.append([], |list, order| unsafe { list.barrier(order) });
        }
        let (source, destination) = (region(&from, &numbers[..5], extent)?, region(&to, &numbers[5..10], extent)?);
        // SAFETY: both regions are inside memory that the list keeps.
        target.append([from.owner, to.owner], |list, order| unsafe { list.copy_region(destination, source, extent, order) })
    }

    fn fill<'local>(env, order: JObjectArray<'local>, memory: JObject<'local>, pattern: JByteArray<'local>) -> () {
        let (target, pattern) = (Target::new(env, &order)?, env.convert_byte_array(&pattern)?);
        let to = target.memory(env, &memory)?;
        // SAFETY: the range is memory that the list keeps.
        target.append([to.owner.clone()], |list, order| unsafe { list.fill(to.as_ptr(), &pattern, to.size, order) })
    }

    fn barrier<'local>(env, order: JObjectArray<'local>) -> () {
        // SAFETY: the list keeps the events.
        Target::new(env, &order)?.append([], |list, order| unsafe { list.barrier(order) })
    }

    fn reset_event<'local>(env, order: JObjectArray<'local>, event: JObject<'local>) -> () {
        let event = Event::of(env, &event)?;
        // SAFETY: the list keeps the event.
        Target::new(env, &order)?.append_between(event.clone(), |list| unsafe { list.reset_event(&event) })
    }

    fn write_timestamp<'local>(env, order: JObjectArray<'local>, memory: JObject<'local>) -> () {
        let target = Target::new(env, &order)?;
        let to = target.memory(env, &memory)?;
        to.require(8)?;
        // SAFETY: there is room, in memory that the list keeps.
        target.append([to.owner.clone()], |list, order| unsafe { list.write_timestamp(to.as_ptr().cast(), order) })
    }

    fn prefetch<'local>(env, order: JObjectArray<'local>, memory: JObject<'local>) -> () {
        let target = Target::new(env, &order)?;
        let at = target.memory(env, &memory)?;
        // SAFETY: the range is memory that the list keeps.
        target.append_between(at.owner.clone(), |list| unsafe { list.prefetch(at.as_ptr(), at.size) })
    }

    fn advise<'local>(env, order: JObjectArray<'local>, memory: JObject<'local>, advice: jint) -> () {
        let target = Target::new(env, &order)?;
        let at = target.memory(env, &memory)?;
        // SAFETY: the range is memory that the list keeps.
        target.append_between(at.owner.clone(), |list| unsafe { list.advise(at.as_ptr(), at.size, advice as u32) })
    }
}
