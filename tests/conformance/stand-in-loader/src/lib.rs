//! Intel's `ze_loader.dll` comes only with its GPU driver. This stands in for it, with the built-in driver behind it.
//!
//! It exports only the functions of Level Zero 1.1, as an old loader does.

#![allow(non_snake_case, clippy::missing_safety_doc)]

use zonda_ze_sys::*;

macro_rules! export {
    (0 $($function:tt)*) => { export!(old $($function)*); };
    (1 $($function:tt)*) => { export!(old $($function)*); };
    (old $name:ident $($parameter:ident: $ty:ty),*) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($parameter: $ty),*) -> ze_result_t {
            zonda_driver::serve_loader();
            // SAFETY: the caller keeps to the specification of this function.
            zonda_driver::table().$name.map_or(ZE_RESULT_ERROR_UNINITIALIZED, |call| unsafe { call($($parameter),*) })
        }
    };
    ($later:literal $($function:tt)*) => {};
}

macro_rules! exports {
    ($($name:ident [$table:ident $slot:literal since 1 $minor:tt] ($($parameters:tt)*);)*) => {
        $(export!($minor $name $($parameters)*);)*
    };
}

with_functions!(exports);
