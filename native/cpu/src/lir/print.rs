//! The low-level form as text, for people to read.

use std::fmt::{self, Display, Formatter};

use zonda_ir::Type;
use zonda_ir::eval::float_value;

use super::{Access, Constant, Exit, Function, Op, Var};

impl Function {
    fn name(&self, var: Var) -> String {
        let lane = self.ty(var).lane;
        match self.as_constant(var) {
            Some(Constant::Bits(bits)) if lane.is_float() => format!("{:?}", float_value(lane, bits)),
            Some(Constant::Bits(bits)) => lane.signed(bits).to_string(),
            Some(Constant::Steps(stride)) => format!("lane*{stride}"),
            Some(Constant::Scratch) => "scratch".to_owned(),
            None => format!("v{}", var.0),
        }
    }

    fn names(&self, vars: &[Var]) -> String {
        vars.iter().map(|&var| self.name(var)).collect::<Vec<_>>().join(", ")
    }

    fn declaration(&self, var: Var) -> String {
        let ty = self.ty(var);
        format!("v{}: {}{}", var.0, ty.lane, if ty.vector { format!("x{}", self.width) } else { String::new() })
    }

    fn place(&self, access: Access) -> String {
        let index = access.index.map_or(String::new(), |index| format!(" + {}*{}", self.name(index), access.scale));
        let mask = access.mask.map_or(String::new(), |mask| format!(" where {}", self.name(mask)));
        format!("{} bytes at [{}{index} + {}]{mask}", access.bytes, self.name(access.base), access.offset)
    }

    fn operation(&self, op: Op) -> String {
        let scatters = |access: Access| access.index.is_some_and(|index| self.ty(index).vector);
        let name = match op {
            Op::Field(offset) => return format!("field {offset}"),
            Op::Load(access) => {
                return format!("{} {}", if scatters(access) { "gather" } else { "load" }, self.place(access));
            }
            Op::Store(access, value) => {
                let name = if scatters(access) { "scatter" } else { "store" };
                return format!("{name} {}, {}", self.name(value), self.place(access));
            }
            Op::Unary(op, _) => op.to_string(),
            Op::Binary(op, ..) => op.to_string(),
            Op::Compare(predicate, ..) => predicate.to_string(),
            Op::Convert(conversion, _) => conversion.to_string(),
            _ => format!("{op:?}").chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_lowercase(),
        };
        format!("{name} {}", self.names(&op.operands()))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for &id in self.cfg().order() {
            let block = &self[id];
            let params: Vec<_> = block.params.iter().map(|&param| self.declaration(param)).collect();
            writeln!(f, "b{}({}):{}", id.0, params.join(", "), if block.cold { " cold" } else { "" })?;
            for inst in &block.insts {
                match self.ty(inst.result).lane {
                    Type::Void => writeln!(f, "  {}", self.operation(inst.op))?,
                    _ => writeln!(f, "  {} = {}", self.declaration(inst.result), self.operation(inst.op))?,
                }
            }
            match &block.exit {
                Exit::Jump(target, args) => writeln!(f, "  jump b{}({})", target.0, self.names(args))?,
                Exit::Branch(condition, [a, b]) => {
                    writeln!(f, "  branch {}, b{}, b{}", self.name(*condition), a.0, b.0)?
                }
                Exit::Return(status) => writeln!(f, "  return {status}")?,
            }
        }
        Ok(())
    }
}
