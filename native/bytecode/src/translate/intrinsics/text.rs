//! The length and the characters of a string. `dev.zonda.internal.kernel.Strings` makes the rest of these.

use zonda_ir::{Space, Type, Value, VariableData};

use crate::translate::value::{Java, Referent};
use crate::translate::{Result, Translator, refuse};
use crate::{Member, Name, Primitive};

const STRINGS: &str = "dev/zonda/internal/kernel/Strings";

/// Half a surrogate pair is no `str`, and has been read from its class file as the replacement character.
pub(crate) fn exact(text: &Name) -> Result<&Name> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        let reason = "a kernel cannot read a string constant that has half a surrogate pair or U+FFFD";
        return refuse(reason, "put it in a variable that is not a constant");
    }
    Ok(text)
}

impl Translator<'_, '_> {
    /// `Intrinsics.textLength` and, with an index that is within the string, `textChar`.
    pub(super) fn read_text(&mut self, arguments: &[Java]) -> Result<Java> {
        let (string, index) = (self.non_null(&arguments[0].reference()?)?, arguments.get(1));
        self.fork(string.options(), &mut |this, referent| {
            match (referent, index) {
                (Referent::Text(text), None) => return Ok(this.int(text.encode_utf16().count() as i32).into()),
                (Referent::Text(text), Some(index)) => return this.constant_char(exact(text)?, index.number()?),
                (Referent::Hosted(..), _) => {
                    let hint = "make the string before the launch, or work on its numbers";
                    return this.refuse_call("a kernel cannot read the strings that it makes", hint);
                }
                (&Referent::Captured { node, row: Some(_), .. }, _) => this.prefer_pool_for(node)?,
                _ => {}
            }
            let method = match index {
                None => Member::new(STRINGS, "storedLength", "(Ljava/lang/String;)I"),
                Some(_) => Member::new(STRINGS, "storedChar", "(Ljava/lang/String;I)C"),
            };
            let string = this.reference(referent.clone()).into();
            this.call_static(&method, [string].into_iter().chain(index.cloned()).collect())
        })
    }

    fn constant_char(&mut self, text: &Name, index: Value) -> Result<Java> {
        let kernel = &mut self.function.kernel;
        let start = *self.texts.entry(text.clone()).or_insert_with(|| {
            let contents = Vec::from_iter(text.encode_utf16().chain([0]).flat_map(u16::to_le_bytes));
            let (name, size) = ("text".into(), contents.len() as u32);
            kernel.add_variable(VariableData { name, space: Space::Constant, size, align: 2, contents })
        });
        let pointer = self.ir().offset(start, index, 2);
        let unit = self.ir().load(Type::I16, pointer);
        Ok(self.as_computed(unit, Primitive::Char).into())
    }
}
