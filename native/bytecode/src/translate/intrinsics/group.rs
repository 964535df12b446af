//! What `WorkItem` is made of.

use std::rc::Rc;

use zonda_ir::analysis::combining_operation;
use zonda_ir::{BinaryOp, Builder, Builtin, Kernel, Op, Predicate, Scope, Space, Type, Value};

use crate::translate::control::end_of_path;
use crate::translate::value::{Array, Java, Referent};
use crate::translate::{Result, Translator, invalid, refuse};
use crate::{FaultSite, Form, Message, Parameter, Primitive};

impl Translator<'_, '_> {
    pub(crate) fn group(&mut self, name: &str, arguments: &[Java]) -> Result<Java> {
        let Form::Groups(size) = self.session.target.form else {
            return refuse("a WorkItem can be used only in the kernel that it was given to", "use Device.launch");
        };
        if let ("zeroed", [array]) = (name, arguments) {
            let Some(&Referent::Array(local)) = array.reference()?.only() else { return invalid() };
            self.zeroed.push(local);
            return Ok(array.clone());
        }
        let numbers = arguments.iter().map(Java::number).collect::<Result<Vec<_>>>()?;
        let (items, width) = (size.iter().product::<u32>(), self.sub_group_width());
        Ok(match (name, &numbers[..]) {
            ("barrier", []) => {
                self.add_barrier_site();
                self.ir().push(Op::Barrier(Scope::Group), Type::Void);
                Java::Nothing
            }
            ("localBytes", &[length]) => self.local_array(Primitive::Byte, length)?,
            ("localShorts", &[length]) => self.local_array(Primitive::Short, length)?,
            ("localInts", &[length]) => self.local_array(Primitive::Int, length)?,
            ("localLongs", &[length]) => self.local_array(Primitive::Long, length)?,
            ("localFloats", &[length]) => self.local_array(Primitive::Float, length)?,
            ("localDoubles", &[length]) => self.local_array(Primitive::Double, length)?,
            ("subGroupWidth", []) => self.int(width.unwrap_or(1) as i32).into(),
            ("requireSubGroups", &[wanted]) => {
                let Some(wanted) = self.known(wanted).map(|wanted| wanted as u32) else { return invalid() };
                let offered =
                    wanted.is_power_of_two() && self.session.target.capabilities.sub_group_sizes & wanted != 0;
                let granted = offered
                    && items.is_multiple_of(wanted)
                    && *self.function.kernel.sub_group_size.get_or_insert(wanted) == wanted;
                self.int(granted.into()).into()
            }
            ("shuffle", &[value, _]) if width.is_none() => value.into(),
            ("shuffle", &[value, lane]) => {
                self.function.kernel.sub_group_size = width;
                let ty = self.ty(value);
                self.ir().push(Op::Shuffle { value, lane }, ty).into()
            }
            (_, &[axis]) => match self.known(axis) {
                Some(axis @ 0..3) => self.position(name, axis as u8, size[axis as usize])?.into(),
                _ => return invalid(),
            },
            _ => return invalid(),
        })
    }

    /// `None` for sub-groups of one, which a group has if it would end in part of a wider one.
    fn sub_group_width(&self) -> Option<u32> {
        let Form::Groups(size) = self.session.target.form else { return None };
        let width = self.function.kernel.sub_group_size.or(self.session.target.capabilities.sub_group_size);
        width.filter(|&width| size.iter().product::<u32>().is_multiple_of(width))
    }

    /// One instruction, if the combiner is one operation. It is tried in a block that nothing reaches.
    pub(super) fn sub_group_reduce(&mut self, arguments: &[Java]) -> Result<Option<Java>> {
        let ([_, value, combiner], Some(width)) = (arguments, self.sub_group_width()) else { return Ok(None) };
        let (value, Some(_)) = (value.number()?, combiner.reference()?.only()) else { return Ok(None) };
        let (trial, operands) = self.ir().block_taking(&[value; 2]);
        let resumed = (std::mem::replace(&mut self.block, trial), self.state.clone());
        let caught = self.caught.len();
        let result = end_of_path(self.combine(combiner.clone(), [operands[0], operands[1]]))?;
        let is_unchanged = |(id, old)| self.state.objects.get(id).is_some_and(|new| Rc::ptr_eq(old, new));
        let is_pure = self.block == trial && resumed.1.objects.iter().all(is_unchanged);
        (self.block, self.state) = resumed;
        self.caught.truncate(caught);
        let Some(Java::Number(result)) = result.filter(|_| is_pure) else { return Ok(None) };
        let op = combining_operation(self.kernel(), trial, result, [operands[0], operands[1]]);
        Ok(op.map(|op| {
            self.function.kernel.sub_group_size = Some(width);
            let ty = self.ty(value);
            self.ir().push(Op::SubGroupReduce(op, value), ty).into()
        }))
    }

    /// Has the group clear the local arrays that are to start as zeros, before the rest of the kernel.
    pub(crate) fn clear_local_arrays(&mut self) -> Result<()> {
        let (Form::Groups(size), false) = (self.session.target.form, self.zeroed.is_empty()) else { return Ok(()) };
        let body = self.function.kernel.vacate_entry();
        (self.block, self.location) = (Kernel::ENTRY, None);
        let (item, items) = (self.item_in_group(size), i64::from(size.iter().product::<u32>()));
        let arrays = std::mem::take(&mut self.zeroed);
        let mut ir = self.ir();
        for Array { element, pointer, length, .. } in arrays {
            let (first, zero) = (ir.int(Type::I32, 0), ir.kernel.constant(element.stored(), 0));
            let clear_next = |ir: &mut Builder, start: &[Value]| {
                let index = ir.binary(BinaryOp::Add, start[0], item);
                let inside = ir.compare(Predicate::SLt, index, length);
                ir.if_then(inside, &[], |ir| {
                    let place = ir.offset(pointer, index, element.stored().bytes());
                    ir.store(place, zero);
                    Vec::new()
                });
                vec![ir.binary_imm(BinaryOp::Add, start[0], items)]
            };
            ir.loop_while(&[first], |ir, start| ir.compare(Predicate::SLt, start[0], length), clear_next);
        }
        ir.push(Op::Barrier(Scope::Group), Type::Void);
        ir.jump(body, &[]);
        Ok(())
    }

    pub(super) fn item_in_group(&mut self, size: [u32; 3]) -> Value {
        (0..3).rev().fold(self.int(0), |item, axis| {
            let local = self.local_id(axis as u8, size[axis]);
            let outer = self.ir().binary_imm(BinaryOp::Mul, item, size[axis].into());
            self.ir().binary(BinaryOp::Add, outer, local)
        })
    }

    fn local_id(&mut self, axis: u8, size: u32) -> Value {
        if size == 1 { self.int(0) } else { self.ir().builtin(Builtin::LocalId, axis, Type::I32) }
    }

    fn add_barrier_site(&mut self) {
        let message = Message::Constant("Only part of a group reached a barrier".into());
        let site = FaultSite::Check { class: "dev.zonda.DeviceException", message, stack: self.stack_trace() };
        let site = self.add_fault_site(site);
        self.function.barrier_sites.push((self.location, site));
    }

    fn position(&mut self, name: &str, axis: u8, size: u32) -> Result<Value> {
        Ok(match name {
            "groupSize" => self.int(size as i32),
            "groupCount" => self.function.parameter(Parameter::Count(axis), Type::I32, || "groups".into()),
            "local" => self.local_id(axis, size),
            "group" => self.function.kernel.leaf(Op::Index(axis), Type::I32),
            _ => return invalid(),
        })
    }

    fn local_array(&mut self, element: Primitive, length: Value) -> Result<Java> {
        let count = self.constant_length(length)?;
        zonda_kernel::limits::check_local_memory(
            count as u64 * u64::from(element.stored().bytes()),
            &self.session.target,
        )?;
        let array = self.variable(Space::Local, element, count);
        Ok(self.reference(Referent::Array(array)).into())
    }
}
