//! Makes the exception that a kernel has thrown, from its site and the numbers that it has reported.

use jni::Env;
use jni::strings::JNIString;
use jni::sys::jvalue;
use zonda_bytecode::{ClassId, FaultSite, Member, Name, NodeId, Operation, Primitive, Recipe};
use zonda_kernel::{FaultReport, StackFrame};

use crate::classes::Known;
use crate::graph::Graph;
use crate::host::Host;
use crate::jvm::{Jvm, Method, Ref, Result, Thrown};
use crate::marks::Marks;
use crate::prepared::Prepared;
use crate::walk::{Step, Walk};

impl Prepared<'_> {
    /// Throws what the JVM would have thrown, with the kernel's frames on top of the caller's. If making that exception
    /// throws another, the JVM would have thrown that one too.
    pub fn throw(&self, env: &Env<'_>, report: &FaultReport) -> Thrown {
        let (jvm, sites) = (Jvm::new(env), &self.variant.fault_sites);
        let (steps, walk) = (&self.variant.steps[..], Walk::new(jvm, &self.roots, Marks::NONE));
        let mut maker = Maker { jvm, report, steps, walk, graph: self.graph.as_ref(), made: 0 };
        let exception = match report.site.checked_sub(1).and_then(|index| sites.get(index as usize)) {
            Some(FaultSite::Check { class, message, stack }) => {
                maker.check(class, message.text(&report.details), stack)
            }
            Some(FaultSite::Throw(recipe)) => maker.make(recipe).and_then(|made| maker.non_null(made)),
            None => {
                let message = format!("{} reported a fault that it does not have: {}", self.compiled.name, report.site);
                Err(jvm.throw_new(c"dev/zonda/DeviceException", &message))
            }
        };
        exception.map_or(Thrown, |exception| jvm.throw(exception))
    }
}

/// The bits of a primitive, or a reference. JNI reads either from the start of a `jvalue`.
#[derive(Clone, Copy)]
struct Made(u64);

impl Made {
    fn object(self) -> Ref {
        Ref(self.0 as jni::sys::jobject)
    }
}

impl From<Ref> for Made {
    fn from(object: Ref) -> Made {
        Made(object.0 as u64)
    }
}

fn arguments(operands: &[Made]) -> Vec<jvalue> {
    operands.iter().map(|operand| jvalue { j: operand.0 as i64 }).collect()
}

struct Maker<'a, 'local> {
    jvm: Jvm<'local>,
    report: &'a FaultReport,
    steps: &'a [Step],
    /// It follows only as many nodes as are asked for.
    walk: Walk<'a, 'local>,
    graph: Option<&'a Graph>,
    made: usize,
}

impl Maker<'_, '_> {
    fn make(&mut self, recipe: &Recipe) -> Result<Made> {
        self.made += 1;
        self.jvm.expect_locals(8 * self.made + self.walk.rows.iter().map(|rows| rows.len()).sum::<usize>() + 64);
        Ok(match *recipe {
            Recipe::Null => Ref::NULL.into(),
            Recipe::Text(ref text) => self.jvm.string(text)?.into(),
            Recipe::Class(class) => self.class(class)?.into(),
            Recipe::Constant(bits) => Made(bits),
            Recipe::Detail(index) => Made(self.report.details[index] as u64),
            Recipe::Captured { node, class, ref row } => {
                let row = self.make(row)?.0 as u32 as usize;
                self.captured(node, class, row)?.into()
            }
            Recipe::Pooled(ref reference) => {
                let reference = self.make(reference)?.0;
                self.graph.map_or(Ok(Ref::NULL), |graph| graph.object_at(self.jvm, reference))?.into()
            }
            Recipe::Apply(ref operation, ref operands) => {
                let operands = operands.iter().map(|operand| self.make(operand)).collect::<Result<Vec<_>>>()?;
                self.apply(operation, &operands)?
            }
        })
    }

    fn apply(&self, operation: &Operation, operands: &[Made]) -> Result<Made> {
        let jvm = self.jvm;
        Ok(Made::from(match *operation {
            Operation::New { class, ref descriptor, ref stack } => {
                let class = self.class(class)?;
                let constructor = jvm.method(class, c"<init>", JNIString::new(descriptor).as_cstr())?;
                self.add_frames(jvm.construct(jvm.allocate(class)?, class, constructor, &arguments(operands))?, stack)?
            }
            Operation::Check { class, ref message, ref stack } => {
                self.check(class, message.text(&Vec::from_iter(operands.iter().map(|it| it.0 as i64))), stack)?
            }
            Operation::Bare { class, ref stack, ref reason } => {
                let (exception, reason) = (self.plainest(self.class(class)?, None)?, jvm.string(reason)?);
                let descriptor = c"(Ljava/lang/Throwable;Ljava/lang/String;)Ljava/lang/Throwable;";
                self.add_frames(Host::get(jvm)?.call(jvm, c"markBare", descriptor, &[exception, reason])?, stack)?
            }
            Operation::Call { class, ref method, is_static, ref stack } => {
                let (class, method) = self.method(class, method, is_static)?;
                let result = match is_static {
                    true => jvm.call_static(class, method, &arguments(operands))?,
                    false => jvm.call(self.non_null(operands[0])?, method, &arguments(&operands[1..]))?,
                };
                if result.is_null() { result } else { self.add_frames(result, stack)? }
            }
            Operation::Update { class, ref method } => {
                let (receiver, (_, found)) = (operands[0].object(), self.method(class, method, false)?);
                match method.descriptor.ends_with(")V") {
                    true => jvm.call_void(receiver, found, &arguments(&operands[1..]))?,
                    false => _ = jvm.call(receiver, found, &arguments(&operands[1..]))?,
                }
                receiver
            }
            Operation::SetFields(ref fields) => self.set_fields(operands[0].object(), fields, &operands[1..])?,
            Operation::Allocate(class) => jvm.allocate(self.class(class)?)?,
            Operation::Array(class) => self.array(class, operands)?,
            Operation::Join(ref descriptors) => self.join(descriptors, operands)?,
        }))
    }

    fn non_null(&self, made: Made) -> Result<Ref> {
        let object = made.object();
        if object.is_null() { Err(self.jvm.throw_new(c"java/lang/NullPointerException", "")) } else { Ok(object) }
    }

    fn known(&self, class: ClassId) -> Result<std::sync::Arc<Known>> {
        let known = Known::by_id(class).filter(|known| !self.jvm.is_same(known.weak, Ref::NULL));
        known.ok_or_else(|| self.jvm.throw_new(c"dev/zonda/ZondaException", "A kernel threw, and its class is gone"))
    }

    fn class(&self, class: ClassId) -> Result<Ref> {
        Ok(self.jvm.local(self.known(class)?.weak))
    }

    fn method(&self, class: ClassId, method: &Member, is_static: bool) -> Result<(Ref, Method)> {
        let (class, [name, descriptor]) = (self.class(class)?, [&method.name, &method.descriptor].map(JNIString::new));
        let find = if is_static { Jvm::static_method } else { Jvm::method };
        Ok((class, find(self.jvm, class, name.as_cstr(), descriptor.as_cstr())?))
    }

    /// The object that is there now. It has the class that the kernel saw, unless another thread has replaced it.
    fn captured(&mut self, node: NodeId, class: ClassId, row: usize) -> Result<Ref> {
        let changed = |jvm: Jvm| {
            let message = "A kernel threw, and another thread has replaced an object that goes into its exception";
            jvm.throw_new(c"java/util/ConcurrentModificationException", message)
        };
        for step in self.steps.iter().take(node + 1).skip(self.walk.rows.len()) {
            self.walk.follow(self.steps, step);
            if self.walk.classify(&step.classes, 0).is_some() {
                return Err(changed(self.jvm));
            }
        }
        let found = self.walk.rows[node].get(row);
        let found = found.filter(|row| row.class().is_some_and(|own| self.steps[node].classes[own].id == class));
        found.map(|row| row.object).ok_or_else(|| changed(self.jvm))
    }

    fn set_fields(&self, object: Ref, fields: &[(ClassId, Member)], values: &[Made]) -> Result<Ref> {
        for ((class, member), value) in fields.iter().zip(values) {
            let field = self.jvm.field(self.class(*class)?, &member.name, &member.descriptor)?;
            match Primitive::of(&member.descriptor) {
                Some(primitive) => self.jvm.set(object, field, primitive, value.0),
                None => self.jvm.set_object(object, field, value.object()),
            }
        }
        Ok(object)
    }

    fn array(&self, class: ClassId, elements: &[Made]) -> Result<Ref> {
        let (jvm, known) = (self.jvm, self.known(class)?);
        let values = match known.element {
            Some(_) => jvm.longs(&Vec::from_iter(elements.iter().map(|element| element.0 as i64)))?,
            None => jvm.objects(&Vec::from_iter(elements.iter().map(|element| element.object())))?,
        };
        let descriptor = c"(Ljava/lang/Class;Ljava/lang/Object;)Ljava/lang/Object;";
        Host::get(jvm)?.call(jvm, c"array", descriptor, &[jvm.local(known.weak), values])
    }

    fn join(&self, descriptors: &[Name], parts: &[Made]) -> Result<Ref> {
        let (jvm, class) = (self.jvm, self.jvm.find_class(c"java/lang/StringBuilder")?);
        let builder = jvm.construct(jvm.allocate(class)?, class, jvm.method(class, c"<init>", c"()V")?, &[])?;
        for (descriptor, part) in descriptors.iter().zip(arguments(parts)) {
            let taken = match Primitive::of(descriptor) {
                Some(Primitive::Byte | Primitive::Short) => "I",
                Some(_) => descriptor,
                None => "Ljava/lang/Object;",
            };
            let descriptor = JNIString::new(format!("({taken})Ljava/lang/StringBuilder;"));
            jvm.call(builder, jvm.method(class, c"append", descriptor.as_cstr())?, &[part])?;
        }
        jvm.call(builder, jvm.method(class, c"toString", c"()Ljava/lang/String;")?, &[])
    }

    fn check(&self, class: &str, message: Option<String>, stack: &[StackFrame]) -> Result<Ref> {
        self.jvm.expect_locals(64);
        let class = self.jvm.find_class(JNIString::new(class.replace('.', "/")).as_cstr())?;
        self.add_frames(self.plainest(class, message)?, stack)
    }

    /// Runs the nearest constructor, in the class or a superclass, that takes a message or nothing.
    fn plainest(&self, class: Ref, message: Option<String>) -> Result<Ref> {
        let (jvm, exception) = (self.jvm, self.jvm.allocate(class)?);
        let text = message.as_ref().map_or(Ok(Ref::NULL), |message| jvm.string(message))?;
        let (plain, with_text) = (c"()V", c"(Ljava/lang/String;)V");
        let descriptors: &[_] = if message.is_some() { &[with_text] } else { &[plain, with_text] };
        let mut owner = class;
        loop {
            // `Throwable` has both, so the search ends there at the latest.
            match descriptors.iter().find_map(|descriptor| jvm.optional(jvm.method(owner, c"<init>", descriptor))) {
                Some(found) => return jvm.construct(exception, owner, found, &[text.into()]),
                None => owner = jvm.superclass(owner),
            }
        }
    }

    fn add_frames(&self, exception: Ref, stack: &[StackFrame]) -> Result<Ref> {
        if stack.is_empty() {
            return Ok(exception);
        }
        let frame = |StackFrame { class, method, file, line }: &StackFrame| {
            [class.clone(), method.clone(), file.clone().unwrap_or_default(), line.map_or(-1, i64::from).to_string()]
        };
        let frames = self.jvm.strings(&stack.iter().flat_map(frame).collect::<Vec<_>>())?;
        let descriptor = c"(Ljava/lang/Throwable;[Ljava/lang/String;)Ljava/lang/Throwable;";
        Host::get(self.jvm)?.call(self.jvm, c"addFrames", descriptor, &[exception, frames])
    }
}
