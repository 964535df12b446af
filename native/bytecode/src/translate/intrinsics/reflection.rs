//! The little that the JDK's collections ask of classes and of identities.

use crate::Portion;
use crate::translate::value::{Java, Referent};
use crate::translate::{Result, Translator};

impl Translator<'_, '_> {
    /// `Intrinsics.newArray`: an array of the class that the first argument is.
    pub(super) fn new_array_of(&mut self, class: &Java, length: &Java) -> Result<Java> {
        let class = self.non_null(&class.reference()?)?;
        self.fork(class.options(), &mut |this, referent| match *referent {
            Referent::Class(class) => Ok(this.new_array(class, &[length.number()?])?.into()),
            _ => this.refuse_call("a kernel cannot make an array of a class that it has captured", "name the class"),
        })
    }

    /// `Object.hashCode`. An object that the kernel makes has no number that the JVM would agree with.
    pub(crate) fn identity_hash(&mut self, object: &Java) -> Result<Java> {
        self.fork(object.reference()?.options(), &mut |this, referent| {
            if !matches!(referent, Referent::Captured { .. } | Referent::Pooled { .. } | Referent::Null) {
                let reason = "a kernel cannot take the identity hash of this object";
                return this.refuse_call(reason, "give its class a hashCode of its own, or make it a record");
            }
            this.require_full_java("take an identity hash")?;
            let Some((class, row)) = this.publish(referent)? else { return Ok(this.int(0).into()) };
            Ok(this.pooled_number(class, Portion::Hashes, row)?.into())
        })
    }
}
