//! Stands in for the JVM: every field holds an object of its declared class, and every number is 1.

use std::collections::HashMap;
use std::fs;
use std::sync::Arc;

use noak::reader;
use zonda_bytecode::{Class, ClassId, Datum, Heap, NodeId, Path, Sighting};
use zonda_kernel::CompileError;

const OBJECT: &str = "java/lang/Object";

#[derive(Clone)]
struct Loaded {
    class: Arc<Class>,
    supertypes: Vec<String>,
}

impl Loaded {
    fn parse(bytes: &[u8]) -> Option<Loaded> {
        let class = Arc::new(Class::parse(bytes.to_vec()).ok()?);
        let file = reader::Class::new(bytes).ok()?;
        let named = file.super_class().into_iter().chain(file.interfaces().iter().flatten());
        let name = |index| {
            Some(
                file.pool()
                    .retrieve(index)
                    .ok()
                    .map(|class: reader::cpool::value::Class| class.name)?
                    .to_str()?
                    .to_owned(),
            )
        };
        Some(Loaded { class, supertypes: named.filter_map(name).collect() })
    }
}

/// The undamaged classes that a kernel may refer to.
pub struct ClassPath(HashMap<String, Loaded>);

impl ClassPath {
    pub fn read(folder: &std::path::Path) -> ClassPath {
        let files = fs::read_dir(folder).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
        let loaded = files.map(|bytes| Loaded::parse(&bytes).unwrap());
        ClassPath(loaded.map(|loaded| (loaded.class.name.to_string(), loaded)).collect())
    }

    fn inherits(&self, loaded: &Loaded, name: &str) -> bool {
        let further = |supertype| self.0.get(supertype).is_some_and(|supertype| self.inherits(supertype, name));
        loaded.supertypes.iter().any(|supertype| supertype == name || further(supertype))
    }
}

pub struct ImaginaryHeap<'a> {
    path: &'a ClassPath,
    /// The kernel's class is the first.
    loaded: Vec<Loaded>,
    /// The descriptor of each node.
    nodes: Vec<String>,
}

impl ImaginaryHeap<'_> {
    pub fn new<'a>(kernel: &[u8], path: &'a ClassPath) -> Option<ImaginaryHeap<'a>> {
        Some(ImaginaryHeap { path, loaded: vec![Loaded::parse(kernel)?], nodes: Vec::new() })
    }
}

impl Heap for ImaginaryHeap<'_> {
    fn find_class(&mut self, _: Option<ClassId>, name: &str) -> Result<ClassId, CompileError> {
        // The kernel's class comes from a loader of its own, which the others cannot see.
        if let Some(index) = self.loaded.iter().skip(1).position(|loaded| *loaded.class.name == *name) {
            return Ok(ClassId(index as u64 + 1));
        }
        let array =
            name.starts_with('[').then(|| Loaded { class: Arc::new(Class::bare(name)), supertypes: Vec::new() });
        let found = array.or_else(|| self.path.0.get(name).cloned());
        self.loaded.push(found.ok_or_else(|| CompileError::unsupported(format!("there is no class {name}"), ""))?);
        Ok(ClassId(self.loaded.len() as u64 - 1))
    }

    fn class(&mut self, class: ClassId) -> Result<Arc<Class>, CompileError> {
        Ok(self.loaded[class.0 as usize].class.clone())
    }

    fn is_subtype(&mut self, class: ClassId, of: ClassId) -> Result<bool, CompileError> {
        let name = &*self.loaded[of.0 as usize].class.name;
        Ok(class == of || name == OBJECT || self.path.inherits(&self.loaded[class.0 as usize], name))
    }

    fn substitutes(&mut self, _: &str) -> Result<Vec<ClassId>, CompileError> {
        Ok(Vec::new())
    }

    fn follow(&mut self, path: &Path) -> Result<Sighting, CompileError> {
        let descriptor = match path {
            Path::Root(_) => "",
            Path::Text(_) => "Ljava/lang/String;",
            Path::Static(_, field) | Path::Field(_, _, field) => &field.descriptor,
            Path::Elements(array) => self.nodes[*array].get(1..).unwrap_or_default(),
        };
        let descriptor = descriptor.to_owned();
        let classes = match descriptor.strip_prefix('L') {
            _ if matches!(path, Path::Root(_)) => vec![ClassId(0)],
            _ if zonda_bytecode::Primitive::of(&descriptor).is_some() => Vec::new(),
            Some(name) => vec![self.find_class(None, name.trim_end_matches(';'))?],
            None => vec![self.find_class(None, &descriptor)?],
        };
        self.nodes.push(descriptor);
        Ok(Sighting { classes, null: false })
    }

    fn forget_nodes(&mut self) {
        self.nodes.clear();
    }

    fn survey(&mut self, pool: &zonda_bytecode::Pool) -> Result<Vec<zonda_bytecode::Holdings>, CompileError> {
        Ok(vec![Default::default(); pool.columns.len()])
    }

    fn read(&mut self, _: Datum) -> Result<u64, CompileError> {
        Ok(1)
    }

    fn read_ints(&mut self, _: NodeId) -> Result<Vec<i32>, CompileError> {
        Ok(vec![1; 4])
    }
}
