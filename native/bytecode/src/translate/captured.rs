//! Reads what the kernel has captured from the Java heap.

use noak::AccessFlags;
use zonda_ir::{Conversion, Predicate, Space, Type, Value, VariableData};

use super::value::{Array, Case, Home, Java, Reference, Referent};
use super::{Result, Translator};
use crate::captures::intern;
use crate::linker::Declared;
use crate::{
    Aspect, Binding, Class, ClassId, Datum, Member, Memory, Name, Node, NodeId, Parameter, Path, Primitive, Stability,
    Table,
};

const MAX_NODES: usize = 4096;
/// The most fields of a captured value class that are read in one go.
const MAX_COPIED_FIELDS: usize = 16;
/// How javac and kotlinc name the tables that a switch on an enum looks into. Nothing writes them twice.
const SWITCH_TABLES: [&str; 2] = ["$SwitchMap$", "$EnumSwitchMapping$"];

impl Translator<'_, '_> {
    fn node(&mut self, path: Path, stability: Stability) -> Result<NodeId> {
        if let Some(&node) = self.session.nodes.get(&path) {
            return Ok(node);
        }
        self.pool_if_linked(&path)?;
        let session = &mut *self.session;
        let captures = &mut session.captures;
        let node = captures.nodes.len();
        if node == MAX_NODES {
            return super::exceed(
                format!("the kernel reads more than {MAX_NODES} captured fields"),
                "keep the data in arrays",
            );
        }
        let seen = session.linker.heap.follow(&path)?;
        let table = if let Path::Elements(_) = path {
            captures.tables.push(Table { elements: node, columns: Vec::new() });
            Some(captures.tables.len() - 1)
        } else {
            path.parent().and_then(|parent| captures.nodes[parent].table)
        };
        let parent = path.parent().map(|parent| &captures.nodes[parent]);
        let stability = parent.map_or(stability, |parent| parent.stability.min(stability));
        let constant =
            stability == Stability::Fixed && parent.map_or(matches!(path, Path::Static(..)), |parent| parent.constant);
        captures.nodes.push(Node { path: path.clone(), seen, constant, stability, table });
        session.nodes.insert(path, node);
        Ok(node)
    }

    pub(crate) fn root(&mut self, index: usize) -> Result<Java> {
        let node = self.node(Path::Root(index), Stability::Fixed)?;
        Ok(self.captured_reference(node, None)?.into())
    }

    /// A string constant, as the object that it is on the Java heap.
    pub(super) fn text_node(&mut self, text: &Name) -> Result<NodeId> {
        self.node(Path::Text(super::intrinsics::exact(text)?.clone()), Stability::Fixed)
    }

    /// The row that a node's value has, if it is in a table.
    pub(super) fn row_in(&self, node: NodeId, row: Value) -> Option<Value> {
        self.session.captures.nodes[node].table.and(Some(row))
    }

    pub(crate) fn get_static(&mut self, member: &Member) -> Result<Java> {
        let field = self.resolve_field(member)?;
        if let Some(column) = self.static_column(&field)? {
            let row = self.int(0);
            return self.read_column(column, row);
        }
        // System.in, out and err are final, and yet can be set.
        let constant = field.field().flags.contains(AccessFlags::FINAL) && &*field.class.name != "java/lang/System";
        let stability = if constant { Stability::Fixed } else { Stability::Mutable };
        let node = self.node(Path::Static(field.owner, describe(&field)), stability)?;
        if constant && &*member.descriptor == "[I" && SWITCH_TABLES.iter().any(|name| member.name.starts_with(name)) {
            return self.switch_table(node);
        }
        self.captured_value(node, None, &field)
    }

    fn switch_table(&mut self, node: NodeId) -> Result<Java> {
        let values = self.linker().heap.read_ints(node)?;
        let contents: Vec<u8> = values.iter().chain(&[0]).flat_map(|value| value.to_le_bytes()).collect();
        let (name, size) = ("switch_table".into(), contents.len() as u32);
        let pointer =
            self.function.kernel.add_variable(VariableData { name, space: Space::Constant, size, align: 4, contents });
        let length = self.int(values.len() as i32);
        let table = self.array_at(pointer, Primitive::Int, length);
        Ok(self.reference(Referent::Array(table)).into())
    }

    pub(crate) fn captured_field(&mut self, parent: NodeId, row: Option<Value>, field: &Declared) -> Result<Java> {
        let trusted = field.class.is_proxy()
            || field.class.superclass.as_deref() == Some("java/lang/Record")
            || ["java/lang/", "jdk/internal/foreign/"].iter().any(|package| field.class.name.starts_with(package));
        let is_final = self.trusted || field.field().flags.contains(AccessFlags::FINAL);
        let stability = match (is_final, trusted) {
            (false, _) => Stability::Mutable,
            (true, false) => Stability::Final,
            (true, true) => Stability::Fixed,
        };
        let node = self.node(Path::Field(parent, field.owner, describe(field)), stability)?;
        self.captured_value(node, row, field)
    }

    /// An element of a captured array of objects, at an index that has been checked.
    pub(crate) fn captured_element(&mut self, array: NodeId, row: Option<Value>, index: Value) -> Result<Java> {
        let node = self.node(Path::Elements(array), Stability::Mutable)?;
        let first = if row.is_some() { self.datum(array, Aspect::FirstRow, row)? } else { self.int(0) };
        let row = self.ir().binary(zonda_ir::BinaryOp::Add, first, index);
        Ok(self.captured_reference(node, Some(row))?.into())
    }

    fn captured_value(&mut self, node: NodeId, row: Option<Value>, field: &Declared) -> Result<Java> {
        Ok(match Primitive::of(&field.field().descriptor) {
            Some(primitive) if field.field().specialized && row.is_none() => {
                self.assume(node, Aspect::Value(primitive))?.into()
            }
            Some(primitive) => self.datum(node, Aspect::Value(primitive), row)?.into(),
            None => self.captured_reference(node, row)?.into(),
        })
    }

    fn captured_reference(&mut self, node: NodeId, row: Option<Value>) -> Result<Reference> {
        let seen = self.session.captures.nodes[node].seen.clone();
        let mut referents = Vec::new();
        // A node with nothing at it is never read, but the code that would read it needs a value.
        if seen.null || seen.classes.is_empty() {
            referents.push((-1, Referent::Null));
        }
        for (index, &class) in seen.classes.iter().enumerate() {
            referents.push((index as i64, self.captured_object(node, row, class)?));
        }
        let tag = if referents.len() > 1 { self.datum(node, Aspect::Class, row)? } else { self.int(0) };
        let case = |(index, referent)| Case { when: self.ir().compare_imm(Predicate::Eq, tag, index), referent };
        let cases = referents.into_iter().map(case).collect();
        self.narrowed(cases)
    }

    pub(super) fn captured_object(&mut self, node: NodeId, row: Option<Value>, class: ClassId) -> Result<Referent> {
        let description = self.linker().class(class)?;
        self.pool_if_marked(node, class, &description)?;
        if self.session.fallbacks.pooling.classes.contains(&class) && !self.is_empty_for_good(node, &description)? {
            if row.is_some() {
                return self.pool_table_of(node);
            }
            let row = self.enter_pool(node, class)?;
            return self.pooled(class, row);
        }
        if let Some(element) = Primitive::in_array(&description.name) {
            let has_home = self.session.fallbacks.placement.has_homes;
            let pointer = (!has_home).then(|| self.address(node, Memory::Array(element), row)).transpose()?;
            let length = self.captured_length(node, row)?;
            let compared = self.session.fallbacks.array_identity;
            let identity = if compared { self.datum_at_launch(node, Aspect::Identity, row)? } else { self.int(0) };
            let place = row.unwrap_or_else(|| self.int(0));
            let array = match pointer {
                Some(pointer) => self.array_at(pointer, element, length),
                None => self.array_in(Home::Captured(node), place, element, length),
            };
            return Ok(Referent::Array(Array { identity, ..array }));
        }
        // A copy of a value class, such as a vector, merges with the kernel's own objects of that class.
        let layout = self.linker().layout(class)?;
        let plain = |field: &Declared| {
            let field = field.field();
            field.flags.contains(AccessFlags::FINAL) && !field.specialized && Primitive::of(&field.descriptor).is_some()
        };
        if (1..=MAX_COPIED_FIELDS).contains(&layout.len())
            && layout.iter().all(plain)
            && !description.name.starts_with("dev/zonda/internal/")
            && !self.session.fallbacks.identity.contains(&class)
        {
            let fields = layout.iter().map(|field| self.captured_field(node, row, field)).collect::<Result<_>>()?;
            return Ok(Referent::Frozen(class, fields));
        }
        Ok(Referent::Captured { node, class, row })
    }

    /// The rows of a matrix have the length of its first, so that their index checks can be proved before a launch.
    pub(super) fn captured_length(&mut self, node: NodeId, row: Option<Value>) -> Result<Value> {
        let is_even = row.is_some() && self.assume_bits(Datum { node, aspect: Aspect::Even })? != 0;
        self.datum(node, Aspect::Length, row.filter(|_| !is_even))
    }

    /// Whether it is a constant array with room for no objects, as collections start with.
    pub(super) fn is_empty_for_good(&mut self, node: NodeId, class: &Class) -> Result<bool> {
        let holds_objects = class.name.starts_with('[') && Primitive::in_array(&class.name).is_none();
        let datum = Datum { node, aspect: Aspect::Length };
        Ok(holds_objects && self.session.captures.nodes[node].constant && self.linker().heap.read(datum)? == 0)
    }

    /// The first byte of the buffer that a captured object holds.
    pub(crate) fn address(&mut self, node: NodeId, memory: Memory, row: Option<Value>) -> Result<Value> {
        let Some(row) = row else { return Ok(self.binding(Binding::Object(node, memory))) };
        let address = self.datum(node, Aspect::Address(memory), Some(row))?;
        let pointer = self.ir().convert(Conversion::Bitcast, address, Type::GLOBAL_PTR);
        self.rows.insert(pointer, (node, row));
        Ok(pointer)
    }

    pub(crate) fn binding(&mut self, binding: Binding) -> Value {
        let captures = &mut self.session.captures;
        let index = intern(&mut captures.bindings, binding) as u32;
        self.function.parameter(Parameter::Address(index), Type::GLOBAL_PTR, || match binding {
            Binding::Object(node, _) => captures.name(node),
            Binding::Table(table) => captures.name(captures.tables[table].elements),
            Binding::Column(column) => captures.pool.columns[column].field().map_or("an array", |it| &it.name).into(),
            Binding::Log => "log".into(),
        })
    }

    pub(crate) fn datum(&mut self, node: NodeId, aspect: Aspect, row: Option<Value>) -> Result<Value> {
        if self.session.captures.nodes[node].constant && matches!(aspect, Aspect::Value(_) | Aspect::Length) {
            return self.datum_now(node, aspect);
        }
        self.datum_at_launch(node, aspect, row)
    }

    pub(crate) fn datum_now(&mut self, node: NodeId, aspect: Aspect) -> Result<Value> {
        let bits = self.linker().heap.read(Datum { node, aspect })?;
        Ok(self.function.kernel.constant(aspect.primitive().computed(), bits))
    }

    /// A datum as a constant. A launch with another value gets another kernel.
    pub(crate) fn assume(&mut self, node: NodeId, aspect: Aspect) -> Result<Value> {
        let bits = self.assume_bits(Datum { node, aspect })?;
        Ok(self.function.kernel.constant(aspect.primitive().computed(), bits))
    }

    fn assume_bits(&mut self, datum: Datum) -> Result<u64> {
        let assumed = &self.session.captures.assumed;
        // Another thread may be writing the field, so it is read once.
        let bits = match assumed.iter().find(|known| known.0 == datum) {
            Some(known) => known.1,
            None => self.linker().heap.read(datum)?,
        };
        intern(&mut self.session.captures.assumed, (datum, bits));
        Ok(bits)
    }

    pub(crate) fn datum_at_launch(&mut self, node: NodeId, aspect: Aspect, row: Option<Value>) -> Result<Value> {
        let (datum, ty) = (Datum { node, aspect }, aspect.primitive().computed());
        let captures = &mut self.session.captures;
        let Some((table, row)) = captures.nodes[node].table.zip(row) else {
            let index = intern(&mut captures.scalars, Some(datum)) as u32;
            return Ok(self.function.parameter(Parameter::Scalar(index), ty, || match aspect {
                Aspect::Value(_) => captures.name(node),
                _ => format!("{}_{}", captures.name(node), format!("{aspect:?}").to_lowercase()),
            }));
        };
        let Table { elements, columns } = &mut captures.tables[table];
        let column = intern(columns, datum);
        let before: u32 = columns[..column].iter().map(|column| column.aspect.primitive().computed().bytes()).sum();
        let elements = *elements;
        let mut start = self.binding(Binding::Table(table));
        if before > 0 {
            let capacity = self.datum_at_launch(elements, Aspect::Capacity, None)?;
            start = self.ir().offset(start, capacity, before);
        }
        let mut ir = self.ir();
        let pointer = ir.offset(start, row, ty.bytes());
        Ok(ir.load(ty, pointer))
    }
}

pub(crate) fn describe(field: &Declared) -> Member {
    let (name, descriptor) = (field.field().name.clone(), field.field().descriptor.clone());
    Member { class: field.class.name.clone(), name, descriptor }
}
