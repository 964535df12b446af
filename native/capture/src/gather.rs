//! Turns the objects that a launch has captured into its scalars and buffers.

use std::ops::Range;
use std::sync::Arc;

use jni::Env;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use zonda_bytecode::{Aspect, Binding, Datum, LOG_WORDS, Memory, NodeId, Primitive, Table};
use zonda_kernel::{Access, Extent, Form, points_in};
use zonda_optimizer::{Bits, Shadowed, Twins, race_table};

use crate::host::Host;
use crate::identity::Identities;
use crate::jvm::{Ref, Result};
use crate::latest::{Chosen, Latest};
use crate::lookup::Purpose;
use crate::native::Sessions;
use crate::prepared::{Buffer, Prepared, Source};
use crate::room;
use crate::tensors::StorageClass;
use crate::variants::Variant;
use crate::walk::{Row, Walk};

/// The buffer of a binding that the kernel does not use.
const UNUSED: u32 = u32::MAX;

/// Whether a buffer is an array, and its number or its storage's handle.
type Key = (bool, i64);

struct Gathering<'a, 'w, 'local> {
    env: &'a Env<'local>,
    variant: &'a Variant,
    walk: &'a mut Walk<'w, 'local>,
    buffers: SmallVec<[Buffer<'local>; 4]>,
    /// For kernels with many buffers: the numbers of arrays, and the buffer for each key.
    many: Option<(Identities, FxHashMap<Key, u32>)>,
    /// Each binding of a table, with a buffer whose address the table holds.
    indirect: Vec<(usize, u32)>,
    /// The native memory of each node, and where the buffer that holds it starts.
    natives: SmallVec<[(NodeId, Range<u64>, u64); 4]>,
    /// Whether a tensor is over memory that the user has allocated, and so may overlap another.
    borrows: bool,
}

/// `walk` is one that the variant fits.
pub fn gather<'local>(
    env: &Env<'local>,
    variant: &Arc<Variant>,
    walk: &mut Walk<'_, 'local>,
    extent: Extent,
    purpose: Purpose,
) -> Result<Prepared<'local>> {
    let (jvm, program, captures) = (walk.jvm, &variant.program, &variant.captures);
    let many = variant.indirect.then(Default::default);
    let (buffers, indirect, natives) = Default::default();
    let mut all = Gathering { env, variant, walk, buffers, many, indirect, natives, borrows: false };
    let sessions = all.place_natives()?;

    let columns = all.columns(extent)?;

    let (mut bindings, mut log) = (SmallVec::<[u32; 8]>::new(), None);
    for (index, &binding) in captures.bindings.iter().enumerate() {
        bindings.push(match binding {
            _ if !program.uses_binding(index) => UNUSED,
            Binding::Object(node, memory) => all.buffer(node, 0, memory)?.unwrap_or(UNUSED),
            Binding::Table(table) => all.table(index, &captures.tables[table])?,
            Binding::Column(column)
                if let Some(handle) = all.walk.graph.as_ref().and_then(|it| it.resident(column)) =>
            {
                all.storage(handle)
            }
            Binding::Column(column) => {
                let (array, primitive) = (jvm.element(columns, column as u32), captures.pool.columns[column].primitive);
                let element_bytes = primitive.map_or(8, |primitive| primitive.stored().bytes());
                all.add(Source::Array { array: jvm.object(env, array), element_bytes, length: jvm.length(array) })
            }
            Binding::Log => {
                let array = jvm.new_longs(LOG_WORDS)?;
                log = Some(array);
                all.add(Source::Array { array: jvm.object(env, array), element_bytes: 8, length: LOG_WORDS })
            }
        });
    }
    let (mut scalars, mut offsets) = (SmallVec::new(), SmallVec::new());
    for &datum in &captures.scalars {
        scalars.push(match datum {
            None => 0,
            Some(Datum { node, aspect: Aspect::Offset }) => {
                let native = all.natives.iter().find(|native| native.0 == node);
                offsets.extend(native.map(|native| (scalars.len(), native.2)));
                native.map_or(0, |native| native.1.start - native.2)
            }
            Some(datum) => all.walk.read(&variant.steps, datum, 0)?,
        });
    }

    // A thread that finds it taken works all out for itself.
    let (mut kept, mut own) = (variant.latest.try_lock(), None);
    let (latest, mut shared) = (kept.as_deref_mut().unwrap_or_else(|| own.insert(Latest::default())), Bits::default());
    latest.take_numbers(program, &scalars, extent, || all.bytes());
    let Gathering { buffers, indirect, borrows, .. } = &mut all;
    let mut ways: SmallVec<[u32; 8]> = smallvec![0; buffers.len()];
    let direct = bindings.iter().copied().zip(&latest.accesses).filter(|(buffer, _)| *buffer != UNUSED);
    for (buffer, access) in
        direct.chain(indirect.iter().map(|&(table, buffer)| (buffer, program.indirect_access(table))))
    {
        buffers[buffer as usize].access.include(access);
        ways[buffer as usize] += 1;
    }
    let overlapping = if *borrows { overlapping_tensors(buffers) } else { Vec::new() };
    let direct = bindings.iter().copied().enumerate().filter(|(_, buffer)| *buffer != UNUSED);
    for (binding, buffer) in direct.chain(indirect.iter().copied()) {
        if ways[buffer as usize] > 1 && buffers[buffer as usize].access.writes() || overlapping.contains(&buffer) {
            shared.insert(binding);
        }
    }
    let bytes = |binding: usize| buffers.get(bindings[binding] as usize)?.source.bytes();
    let (shares, may_race) = program.shares((&scalars, extent), &shared, bytes);
    // Trimming moves the offsets into native memory, which may then no longer be equal.
    let are_apart = overlapping.is_empty() && indirect.is_empty() && offsets.is_empty();
    let buffer = |binding: usize| match buffers.get(bindings[binding] as usize).map(|it| &it.source) {
        Some(&Source::Storage(handle)) if let Some(contents) = crate::tensors::identity(handle) => (true, contents),
        _ => (false, bindings[binding] as usize),
    };
    let twins = if are_apart { program.twins((&latest.facts, &shares), &scalars, buffer) } else { Twins::default() };
    if shares.watched {
        let shadowed = buffers.iter().map(|Buffer { source, access }| match source {
            Source::Table { bytes, addresses, .. } => Shadowed { bytes: bytes.len() as u64, rows: addresses },
            _ => Shadowed { bytes: source.bytes().unwrap_or(0).min(access.used().end), rows: &[] },
        });
        let (bytes, zeros) = race_table(program, (&shared, extent), &bindings, &Vec::from_iter(shadowed));
        bindings.push(all.add(Source::Table { bytes, addresses: Vec::new(), zeros }));
    }
    let Chosen { compiled, extent, effort, search } =
        latest.choose((jvm, variant, purpose), (shared, twins), (shares, may_race), || all.bytes())?;
    Ok(Prepared {
        compiled,
        search,
        scalars,
        bindings,
        buffers: all.buffers,
        effort,
        extent,
        // TornadoVM runs a task whatever its iterations do to each other, and so must its replacement.
        suspect: (may_race && variant.mirrored.is_none()).then(|| Box::new(latest.facts.clone())),
        offsets,
        log,
        graph: all.walk.graph.take(),
        variant: variant.clone(),
        roots: all.walk.roots.into(),
        _sessions: sessions,
    })
}

/// The tensors that share bytes with another, where either is written.
fn overlapping_tensors(buffers: &[Buffer<'_>]) -> Vec<u32> {
    let tensors = buffers.iter().zip(0..).filter_map(|(buffer, index)| match buffer.source {
        Source::Storage(handle) => Some((index, crate::tensors::addresses(handle)?, buffer.access.writes())),
        _ => None,
    });
    let tensors = Vec::from_iter(tensors);
    let clashes = |(index, bytes, writes): &&(u32, Range<u64>, bool)| {
        tensors.iter().any(|(other, its, written)| {
            other != index && (*writes || *written) && its.start < bytes.end && bytes.start < its.end
        })
    };
    tensors.iter().filter(clashes).map(|tensor| tensor.0).collect()
}

impl<'local> Gathering<'_, '_, 'local> {
    fn add(&mut self, source: Source<'local>) -> u32 {
        self.buffers.push(Buffer { source, access: Access::default() });
        self.buffers.len() as u32 - 1
    }

    fn bytes(&self) -> u64 {
        self.buffers.iter().filter_map(|it| it.source.bytes()).sum()
    }

    /// The arrays of the pool's columns, or null if there is no pool.
    fn columns(&mut self, extent: Extent) -> Result<Ref> {
        let (Variant { captures, steps, target, program, .. }, mut all) = (self.variant, Vec::new());
        let group: u32 = if let Form::Groups(size) = target.form { size.iter().product() } else { 1 };
        for &class in &captures.pool.classes {
            let iterations = points_in(extent).saturating_mul(group.into());
            all.extend(room::for_class(&captures.pool, class, iterations, |datum| self.walk.read(steps, datum, 0))?);
        }
        let used = captures.bindings.iter().enumerate().filter_map(|(index, binding)| match *binding {
            Binding::Column(column) if program.uses_binding(index) => Some(column as i64),
            _ => None,
        });
        let Walk { jvm, marks, ref mut graph, .. } = *self.walk;
        graph.as_mut().map_or(Ok(Ref::NULL), |graph| graph.fill(jvm, marks, &Vec::from_iter(used), &all))
    }

    /// Makes one buffer of each run of native memory that overlaps.
    fn place_natives(&mut self) -> Result<Sessions<'local>> {
        let jvm = self.walk.jvm;
        let mut sessions = Sessions::new(jvm);
        for (&node, kind) in self.variant.natives.iter().filter(|_| self.variant.mirrored.is_none()) {
            let object = self.walk.rows[node][0].object;
            kind.keep_open(object, &mut sessions)?;
            self.natives.push((node, kind.extent(jvm, object), 0));
        }
        self.natives.sort_by_key(|native| native.1.start);
        for index in 0..self.natives.len() {
            let Range { start, end } = self.natives[index].1;
            self.natives[index].2 = match self.buffers.last_mut().map(|buffer| &mut buffer.source) {
                Some(Source::Native { address, bytes }) if start & !7 < *address as u64 + *bytes => {
                    *bytes = (*bytes).max(end - *address as u64);
                    *address as u64
                }
                _ => {
                    self.add(Source::Native { address: start as usize & !7, bytes: end - (start & !7) });
                    start & !7
                }
            };
        }
        Ok(sessions)
    }

    /// The buffer of one of a node's values, if that holds this kind of memory.
    fn buffer(&mut self, node: NodeId, index: usize, memory: Memory) -> Result<Option<u32>> {
        let (jvm, row) = (self.walk.jvm, self.walk.rows[node][index]);
        let Some(class) = row.class().map(|class| &self.variant.steps[node].classes[class]) else { return Ok(None) };
        if let Some(mirrored) = self.variant.mirrored.filter(|_| matches!(memory, Memory::Array(_) | Memory::Native)) {
            let bytes = match memory {
                Memory::Array(element) if class.element != Some(element) => return Ok(None),
                Memory::Array(element) => u64::from(jvm.length(row.object)) * u64::from(element.stored().bytes()),
                _ => {
                    let extent = self.variant.natives[&node].extent(jvm, row.object);
                    if !extent.start.is_multiple_of(8) {
                        return Err(jvm
                            .throw_new(c"java/lang/IllegalArgumentException", "A segment must be aligned to 8 bytes"));
                    }
                    extent.end - extent.start
                }
            };
            let handle = mirrored.storage(jvm, self.walk.roots[0], row.object, bytes)?;
            return Ok(Some(self.storage(handle)));
        }
        Ok(match (memory, self.variant.storage) {
            (Memory::Array(element), _) if class.element == Some(element) => {
                Some(self.array(node, index, memory, element)?)
            }
            (Memory::Cell(element), _) if class.name.starts_with("java/util/concurrent/atomic/") => {
                Some(self.array(node, index, memory, element)?)
            }
            (Memory::Storage, Some(storage)) if class.name == StorageClass::NAME => {
                self.borrows |= storage.is_borrowed(jvm, row.object);
                Some(match storage.handle(jvm, row.object)? {
                    Some(handle) => self.storage(handle),
                    None => self.add(Source::Storage(0)),
                })
            }
            (Memory::Native, _) => {
                let base = self.natives.iter().find(|native| native.0 == node).map(|native| native.2 as usize);
                let starts_there =
                    |buffer: &Buffer| matches!(buffer.source, Source::Native { address, .. } if Some(address) == base);
                self.buffers.iter().rposition(starts_there).map(|found| found as u32)
            }
            _ => None,
        })
    }

    fn storage(&mut self, handle: i64) -> u32 {
        let found = self.find((false, handle), |source| matches!(*source, Source::Storage(its) if its == handle));
        found.unwrap_or_else(|| self.add(Source::Storage(handle)))
    }

    /// If there is no such buffer, the caller adds it.
    fn find(&mut self, key: Key, matches: impl Fn(&Source) -> bool) -> Option<u32> {
        let next = self.buffers.len() as u32;
        match &mut self.many {
            Some((_, known)) => Some(*known.entry(key).or_insert(next)).filter(|&found| found != next),
            None => self.buffers.iter().position(|buffer| matches(&buffer.source)).map(|found| found as u32),
        }
    }

    /// Or a cell.
    fn array(&mut self, node: NodeId, index: usize, memory: Memory, element: Primitive) -> Result<u32> {
        let (jvm, Row { object, .. }) = (self.walk.jvm, self.walk.rows[node][index]);
        let number = match &mut self.many {
            Some((identities, _)) => identities.number(jvm, Host::get(jvm)?.identity_hash(jvm, object)?, object),
            None => 0,
        };
        let is_it = |source: &Source| matches!(source, Source::Array { array, .. } | Source::Cell { object: array, .. } if jvm.is_same(Ref(array.as_raw()), object));
        Ok(self.find((true, number.into()), is_it).unwrap_or_else(|| {
            self.walk.rows[node][index].taken = true;
            let (array, bytes) = (jvm.object(self.env, object), element.stored().bytes());
            self.add(match memory {
                Memory::Cell(_) => Source::Cell { object: array, bytes },
                _ => Source::Array { array, element_bytes: bytes, length: jvm.length(object) },
            })
        }))
    }

    fn table(&mut self, binding: usize, table: &Table) -> Result<u32> {
        let steps = &self.variant.steps;
        let rows = self.walk.rows[table.elements].len();
        let capacity = self.walk.read(steps, Datum { node: table.elements, aspect: Aspect::Capacity }, 0)? as usize;
        let (mut bytes, mut addresses) = (Vec::new(), Vec::new());
        for &column in &table.columns {
            let (start, width) = (bytes.len(), column.aspect.primitive().computed().bytes() as usize);
            let first_rows = (column.aspect == Aspect::FirstRow).then(|| self.walk.first_rows(steps, column.node));
            for row in 0..rows {
                if let Aspect::Address(memory) = column.aspect {
                    addresses
                        .extend(self.buffer(column.node, row, memory)?.map(|buffer| (start + row * width, buffer)));
                } else {
                    let value =
                        first_rows.as_ref().map_or_else(|| self.walk.read(steps, column, row), |all| Ok(all[row]))?;
                    bytes.extend(&value.to_le_bytes()[..width]);
                }
            }
            bytes.resize(start + capacity * width, 0);
        }
        self.indirect.extend(addresses.iter().map(|&(_, buffer)| (binding, buffer)));
        Ok(self.add(Source::Table { bytes, addresses, zeros: 0 }))
    }
}
