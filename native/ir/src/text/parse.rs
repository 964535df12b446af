//! Reads the text form.

use std::str::FromStr;

use rustc_hash::FxHashMap;
use thiserror::Error;

use super::tokens::Tokens;
use crate::{
    Argument, ArgumentKind, Block, Edge, Inst, Kernel, Location, MathFunction, MatrixProduct, Module, Op, Space,
    Special, Terminator, Type, Value, VariableData,
};

#[derive(Clone, Debug, Error)]
#[error("line {line}: {problem}")]
pub struct ParseError {
    pub line: usize,
    pub problem: String,
}

type Result<T> = std::result::Result<T, ParseError>;

/// What parses is also verified.
impl FromStr for Module {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Module> {
        let mut tokens = Tokens::new(text);
        let mut module = Module::default();
        while !tokens.peek().is_empty() {
            module.kernels.push(Parser::kernel(&mut tokens)?);
        }
        Ok(module)
    }
}

impl FromStr for Kernel {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Kernel> {
        let mut tokens = Tokens::new(text);
        let kernel = Parser::kernel(&mut tokens)?;
        tokens.expect("").map(|()| kernel)
    }
}

struct Parser<'p, 't> {
    tokens: &'p mut Tokens<'t>,
    kernel: Kernel,
    values: FxHashMap<&'t str, Value>,
    arguments: FxHashMap<&'t str, u32>,
    /// Each label, and whether its block has been read.
    blocks: FxHashMap<&'t str, (Block, bool)>,
    location: Option<Location>,
}

impl<'p, 't> Parser<'p, 't> {
    fn kernel(tokens: &'p mut Tokens<'t>) -> Result<Kernel> {
        tokens.expect("kernel")?;
        let kernel = Kernel::new(tokens.string()?);
        let (values, arguments, blocks) = Default::default();
        let mut parser = Parser { tokens, kernel, values, arguments, blocks, location: None };
        parser.header()?;
        while parser.tokens.peek().starts_with('%') {
            parser.inst(Kernel::ENTRY)?;
        }
        while !parser.tokens.eat("}") {
            parser.block()?;
        }
        if let Some((label, _)) = parser.blocks.iter().find(|(_, (_, read))| !read) {
            return Err(parser.tokens.error(format!("there is no block {label}")));
        }
        crate::verify(&parser.kernel).map_err(|error| parser.tokens.error(error.to_string()))?;
        Ok(parser.kernel)
    }

    /// Items between parentheses, if there are any.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        if self.tokens.eat("(") {
            while !self.tokens.eat(")") {
                if !items.is_empty() {
                    self.tokens.expect(",")?;
                }
                items.push(item(self)?);
            }
        }
        Ok(items)
    }

    fn number(&mut self) -> Result<u32> {
        self.tokens.parse("a number")
    }

    fn name_before(&mut self, punctuation: &str) -> Result<&'t str> {
        let name = self.tokens.next();
        if !name.starts_with('%') {
            return Err(self.tokens.error(format!("expected a name, found `{name}`")));
        }
        self.tokens.expect(punctuation).map(|()| name)
    }

    fn define(&mut self, name: &'t str, value: Value) -> Result<()> {
        if name[1..].starts_with(|c: char| !c.is_ascii_digit()) {
            self.kernel.names.insert(value, name[1..].to_owned());
        }
        match self.values.insert(name, value) {
            Some(_) => Err(self.tokens.error(format!("{name} is defined twice"))),
            None => Ok(()),
        }
    }

    fn header(&mut self) -> Result<()> {
        self.list(Self::argument)?;
        self.kernel.contract = self.tokens.eat("contract");
        if self.tokens.eat("group_size") {
            self.kernel.group_size = Some([self.number()?, self.number()?, self.number()?]);
        }
        if self.tokens.eat("sub_group_size") {
            self.kernel.sub_group_size = Some(self.number()?);
        }
        self.tokens.expect("{")
    }

    fn argument(&mut self) -> Result<()> {
        let name = self.name_before(":")?;
        let kind = if self.tokens.eat("restrict") {
            ArgumentKind::Restrict
        } else if self.tokens.eat("bytes") {
            ArgumentKind::Bytes { size: self.number()?, align: self.number()? }
        } else {
            ArgumentKind::Scalar(self.tokens.parse("a type")?)
        };
        let index = self.kernel.arguments.len() as u32;
        self.kernel.arguments.push(Argument { name: name[1..].to_owned(), kind });
        self.arguments.insert(name, index);
        let Some(ty) = kind.ty() else { return Ok(()) };
        let value = self.kernel.leaf(Op::Argument { index, offset: 0 }, ty);
        self.define(name, value)
    }

    fn label(&mut self) -> Result<&mut (Block, bool)> {
        let label = self.tokens.next();
        if !label.starts_with(char::is_alphabetic) {
            return Err(self.tokens.error(format!("expected a block, found `{label}`")));
        }
        let first = self.blocks.is_empty();
        let new = || (if first { Kernel::ENTRY } else { self.kernel.add_block() }, false);
        Ok(self.blocks.entry(label).or_insert_with(new))
    }

    fn edge(&mut self) -> Result<Edge> {
        Ok(Edge { target: self.label()?.0, args: self.list(Self::operand)?, rare: self.tokens.eat("rare") })
    }

    fn block(&mut self) -> Result<()> {
        let (block, read) = self.label()?;
        let block = *block;
        if std::mem::replace(read, true) {
            return Err(self.tokens.error("a block is defined twice"));
        }
        self.list(|parser| {
            let name = parser.name_before(":")?;
            let param = parser.kernel.add_param(block, parser.tokens.parse("a type")?);
            parser.define(name, param)
        })?;
        self.tokens.expect(":")?;
        self.kernel[block].terminator = loop {
            if self.tokens.eat("return") {
                break Terminator::Return;
            } else if self.tokens.eat("yield") {
                break Terminator::Yield(self.operand()?);
            } else if self.tokens.eat("throw") {
                break Terminator::Throw { site: self.number()?, details: self.list(Self::operand)? };
            } else if self.tokens.eat("jump") {
                break Terminator::Jump(self.edge()?);
            } else if self.tokens.eat("branch") {
                break Terminator::Branch(self.operand()?, [self.then(Self::edge)?, self.then(Self::edge)?]);
            } else if self.tokens.eat("at") {
                let (file, line) = (self.tokens.string()?, self.number()?);
                self.location = Some(self.kernel.location(&file, line));
            } else {
                self.inst(block)?;
            }
        };
        Ok(())
    }

    /// An item after a comma.
    fn then<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<T> {
        self.tokens.expect(",")?;
        item(self)
    }

    fn next_operand(&mut self) -> Result<Value> {
        self.then(Self::operand)
    }

    fn operand(&mut self) -> Result<Value> {
        let word = self.tokens.next();
        if word.starts_with('%') {
            return self.values.get(word).copied().ok_or_else(|| self.tokens.error(format!("{word} is not defined")));
        }
        if let Ok(bit) = word.parse::<bool>() {
            return Ok(self.kernel.constant(Type::Bool, bit.into()));
        }
        self.tokens.expect(":")?;
        let ty = self.tokens.parse("a type")?;
        let bits = match (word.strip_prefix("0x"), ty) {
            (Some(hex), _) => u64::from_str_radix(hex, 16).ok(),
            (None, Type::F32) => word.parse::<f32>().ok().map(|value| value.to_bits().into()),
            (None, Type::F64) => word.parse().ok().map(f64::to_bits),
            (None, Type::F16) => None,
            (None, _) => word.parse::<i64>().ok().map(|value| value as u64),
        };
        let bits = bits.ok_or_else(|| self.tokens.error(format!("`{word}` is no {ty}")))?;
        Ok(self.kernel.constant(ty, bits))
    }

    fn inst(&mut self, block: Block) -> Result<()> {
        let name = if self.tokens.peek().starts_with('%') { Some(self.name_before("=")?) } else { None };
        let mnemonic = self.tokens.next();
        let (op, ty) = match name {
            Some(name) if let Ok(space) = mnemonic.parse() => return self.variable(name, space),
            Some(_) => {
                let ty = self.tokens.parse("a type")?;
                (self.op(mnemonic, ty)?, ty)
            }
            None => (self.effect(mnemonic)?, Type::Void),
        };
        let value = if op.is_leaf() {
            self.kernel.leaf(op, ty)
        } else {
            let value = self.kernel.add_inst(Inst { op, ty, location: self.location });
            self.kernel[block].insts.push(value);
            value
        };
        name.map_or(Ok(()), |name| self.define(name, value))
    }

    fn variable(&mut self, name: &'t str, space: Space) -> Result<()> {
        let size = self.number()?;
        self.tokens.expect("align")?;
        let align = self.number()?;
        let hex = if space == Space::Constant { self.tokens.string()? } else { String::new() };
        let bytes = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok());
        let contents =
            bytes.collect::<Option<_>>().ok_or_else(|| self.tokens.error("expected bytes in hexadecimal"))?;
        let address = self.kernel.add_variable(VariableData { name: name[1..].into(), space, size, align, contents });
        self.define(name, address)
    }

    fn access(&mut self, ty: Type) -> Result<(u32, bool)> {
        let align = if self.tokens.eat("align") { self.number()? } else { ty.bytes() };
        Ok((align, self.tokens.eat("volatile")))
    }

    fn unknown(&self, mnemonic: &str) -> ParseError {
        self.tokens.error(format!("`{mnemonic}` is no instruction"))
    }

    fn effect(&mut self, mnemonic: &str) -> Result<Op> {
        Ok(match mnemonic {
            "store" => {
                let (pointer, value) = (self.operand()?, self.next_operand()?);
                let (align, volatile) = self.access(self.kernel.ty(value))?;
                Op::Store { pointer, value, align, volatile }
            }
            "fence" => Op::Fence(self.tokens.parse("a scope")?),
            "barrier" => Op::Barrier(self.tokens.parse("a scope")?),
            word if let Ok(special) = word.parse() => self.special(special)?,
            _ => return Err(self.unknown(mnemonic)),
        })
    }

    fn special(&mut self, special: Special) -> Result<Op> {
        let operand = |place| if place == 0 { self.operand() } else { self.next_operand() };
        Ok(Op::Special(special, (0..special.operands().len()).map(operand).collect::<Result<_>>()?))
    }

    fn op(&mut self, mnemonic: &str, ty: Type) -> Result<Op> {
        if mnemonic.contains('_')
            && let Ok(special) = mnemonic.parse()
        {
            return self.special(special);
        }
        if let Ok(builtin) = mnemonic.parse() {
            return Ok(Op::Builtin(builtin, self.tokens.parse("an axis")?));
        }
        if mnemonic == "index" {
            return Ok(Op::Index(self.tokens.parse("an axis")?));
        }
        if mnemonic == "argument" {
            let name = self.tokens.next();
            let index = *self.arguments.get(name).ok_or_else(|| self.tokens.error(format!("{name} is no argument")))?;
            return Ok(Op::Argument { index, offset: self.then(Self::number)? });
        }
        let a = self.operand()?;
        Ok(match mnemonic.split_once('.').unwrap_or(("", mnemonic)) {
            ("", "fma") => Op::Fma(a, self.next_operand()?, self.next_operand()?),
            ("", "select") => Op::Select(a, self.next_operand()?, self.next_operand()?),
            ("", "offset") => Op::Offset { base: a, index: self.next_operand()?, stride: self.then(Self::number)? },
            ("", "load") => self.access(ty).map(|(align, volatile)| Op::Load { pointer: a, align, volatile })?,
            ("", "compare_swap") => {
                Op::CompareSwap { pointer: a, expected: self.next_operand()?, new: self.next_operand()? }
            }
            ("", "matrix_sum") => Op::MatrixSum(a, self.then(|parser| parser.tokens.parse("an index"))?),
            ("matrix", word) if let Ok(unit) = word.parse() => {
                let mut operands = vec![a];
                while !self.tokens.eat("of") {
                    operands.push(self.next_operand()?);
                }
                let elements = [self.tokens.parse("an element")?, self.tokens.parse("an element")?];
                Op::MatrixMultiply(MatrixProduct { unit, elements }, operands.into())
            }
            ("", "shuffle") => Op::Shuffle { value: a, lane: self.next_operand()? },
            ("", word) if let Ok(op) = word.parse() => Op::Unary(op, a),
            ("", word) if let Ok(op) = word.parse() => Op::Binary(op, a, self.next_operand()?),
            ("", word) if let Ok(predicate) = word.parse() => Op::Compare(predicate, a, self.next_operand()?),
            ("", word) if let Ok(conversion) = word.parse() => Op::Convert(conversion, a),
            ("sub_group", word) if let Ok(op) = word.parse() => Op::SubGroupReduce(op, a),
            ("atomic", word) if let Ok(op) = word.parse() => Op::Atomic { op, pointer: a, value: self.next_operand()? },
            (set @ ("math" | "precise"), word) if let Ok(function) = word.parse::<MathFunction>() => {
                let second = if function.arity() == 2 { Some(self.next_operand()?) } else { None };
                let operands = std::iter::once(a).chain(second).collect();
                if set == "math" { Op::Math(function, operands) } else { Op::Precise(function, operands) }
            }
            _ => return Err(self.unknown(mnemonic)),
        })
    }
}
