//! Calls the objects that the launch was given, as its form says.

use zonda_ir::{Op, Terminator, Type};

use super::value::Java;
use super::{Result, Translator};
use crate::{Form, Member, Parameter, Primitive};

fn primitive(ty: Type) -> Primitive {
    match ty {
        Type::I64 => Primitive::Long,
        Type::F32 => Primitive::Float,
        Type::F64 => Primitive::Double,
        _ => Primitive::Int,
    }
}

impl Translator<'_, '_> {
    pub(super) fn body(&mut self) -> Result<()> {
        let form = self.session.target.form;
        if let Form::Groups(size) = form {
            self.function.kernel.group_size = Some(size);
            let class = self.linker().known("dev/zonda/WorkItem")?;
            let (item, root) = (self.immutable(class, Vec::new())?, self.root(0)?);
            return self.call_method("run", "(Ldev/zonda/WorkItem;)V", vec![root, item.into()]).map(drop);
        }
        // Java's last index is x.
        let indices = (0..form.axes()).rev().map(|axis| self.function.kernel.leaf(Op::Index(axis), form.index_type()));
        let mut arguments = Vec::from_iter(indices.map(Java::from));
        arguments.insert(0, self.root(0)?);
        if let Form::Reduce(ty) = form {
            let element = self.call_method("at", &format!("(I){}", primitive(ty).descriptor()), arguments)?;
            return self.finish_with(&element);
        }
        let descriptor = format!("({})V", primitive(form.index_type()).descriptor().repeat(form.axes().into()));
        self.call_method("run", &descriptor, arguments).map(drop)
    }

    pub(super) fn combiner(&mut self) -> Result<()> {
        let Form::Reduce(ty) = self.session.target.form else { return Ok(()) };
        let operands = [(0, "a"), (1, "b")]
            .map(|(number, name)| self.function.parameter(Parameter::Operand(number), ty, || name.into()));
        let root = self.root(1)?;
        let result = self.combine(root, operands)?;
        self.finish_with(&result)
    }

    /// Calls an `IntCombiner`, or its like for the type of the operands.
    pub(super) fn combine(&mut self, combiner: Java, [a, b]: [zonda_ir::Value; 2]) -> Result<Java> {
        let descriptor = format!("({0}{0}){0}", primitive(self.ty(a)).descriptor());
        self.call_method("combine", &descriptor, vec![combiner, a.into(), b.into()])
    }

    fn finish_with(&mut self, result: &Java) -> Result<()> {
        self.function.kernel[self.block].terminator = Terminator::Yield(result.number()?);
        Ok(())
    }

    /// Calls a method of the first argument, which has one known class.
    pub fn call_method(&mut self, name: &str, descriptor: &str, mut arguments: Vec<Java>) -> Result<Java> {
        let object = self.non_null(&arguments[0].reference()?)?;
        let class = self.class_of(&object.cases()[0].referent)?;
        let member = Member::new(&self.linker().class(class)?.name, name, descriptor);
        let method = self.linker().method(Some(class), &member)?;
        arguments[0] = object.into();
        self.inline(&method, arguments)
    }
}
