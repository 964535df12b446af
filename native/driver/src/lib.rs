//! Zonda's own Level Zero driver: the `ze*` functions over engines. It does all of the argument checking.
//!
//! Each engine is one Level Zero driver, and starts when its devices are first asked for.

mod binary;
mod engines;
mod failure;
mod functions;
mod parameter;
pub mod probe;
mod small;
mod spirv;
mod work;

pub use engines::serve_loader;
pub use small::PROFILE_SETTING;
use zonda_ze_sys::*;

/// Wraps a checked function as a C function. Its parameters' types say how each raw one is checked.
macro_rules! entry {
    ($name:ident($($parameter:ident: $ty:ty),*)) => {{
        #[allow(non_snake_case)]
        unsafe extern "C" fn entry($($parameter: $ty),*) -> ze_result_t {
            $crate::failure::guard(|| {
                $crate::probe::admit(stringify!($name))?;
                $crate::functions::$name($(
                    // SAFETY: the caller keeps to the specification of this function.
                    unsafe { $crate::parameter::Parameter::take($parameter, stringify!($parameter)) }?
                ),*)
            })
        }
        entry
    }};
}

use entry;

macro_rules! table {
    ($($name:ident [$($place:tt)*] ($($parameter:ident: $ty:ty),*);)*) => {
        Table { $($name: Some(entry!($name($($parameter: $ty),*))),)* }
    };
}

/// The driver's functions, for a client in this process.
pub fn table() -> &'static Table {
    static TABLE: Table = with_functions!(table);
    &TABLE
}
