//! Level Zero's types and one table of its functions, generated from Intel's headers, and the extension functions of
//! Zonda's own driver. Nothing here links to a loader.

#![allow(non_camel_case_types, non_snake_case)]

pub mod zonda;

pub use std::ffi::{c_char, c_void};

/// Where the fields of a structure lie, for comparing with the headers.
pub struct Layout {
    pub name: &'static str,
    pub size: usize,
    /// The name, offset and size of each field.
    pub fields: &'static [(&'static str, usize, usize)],
}

pub trait Described {
    const LAYOUT: Layout;
}

macro_rules! structures {
    ($($name:ident { $($field:ident: $ty:ty,)* })*) => {
        $(
            #[repr(C)]
            #[derive(Clone, Copy, Debug)]
            pub struct $name {
                $(pub $field: $ty,)*
            }

            impl Default for $name {
                fn default() -> Self {
                    // SAFETY: the fields are integers and raw pointers.
                    unsafe { std::mem::zeroed() }
                }
            }

            impl Described for $name {
                const LAYOUT: Layout = Layout {
                    name: stringify!($name),
                    size: size_of::<$name>(),
                    fields: &[$((stringify!($field), std::mem::offset_of!($name, $field), size_of::<$ty>()),)*],
                };
            }
        )*

        pub const LAYOUTS: &[Layout] = &[$($name::LAYOUT,)*];
    };
}

macro_rules! results {
    ($($name:ident,)*) => {
        pub fn result_name(result: ze_result_t) -> Option<&'static str> {
            match result {
                $($name => Some(stringify!($name)),)*
                _ => None,
            }
        }
    };
}

macro_rules! table {
    ($($name:ident [$($place:tt)*] ($($parameter:ident: $ty:ty),*);)*) => {
        /// The functions of a loader or a driver. An old one lacks some.
        #[derive(Clone, Copy, Default)]
        pub struct Table {
            $(pub $name: Option<unsafe extern "C" fn($($parameter: $ty),*) -> ze_result_t>,)*
        }
    };
}

include!("generated/types.rs");
include!("generated/structures.rs");
include!("generated/results.rs");
include!("generated/functions.rs");
with_functions!(table);

/// A structure that starts with `stype` and `pNext`.
pub trait Tagged: Copy {
    const STYPE: ze_structure_type_t;

    /// Zero, but for `stype`.
    fn new() -> Self;
}

macro_rules! tagged {
    ($($name:ident = $stype:ident,)*) => {$(
        impl Tagged for $name {
            const STYPE: ze_structure_type_t = $stype;

            fn new() -> Self {
                Self { stype: $stype, ..Self::default() }
            }
        }
    )*};
}

tagged! {
    ze_command_list_desc_t = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
    ze_command_queue_desc_t = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
    ze_command_queue_group_properties_t = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES,
    ze_context_desc_t = ZE_STRUCTURE_TYPE_CONTEXT_DESC,
    ze_device_cache_properties_t = ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES,
    ze_device_compute_properties_t = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES,
    ze_device_external_memory_properties_t = ZE_STRUCTURE_TYPE_DEVICE_EXTERNAL_MEMORY_PROPERTIES,
    ze_device_image_properties_t = ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES,
    ze_device_mem_alloc_desc_t = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
    ze_device_memory_access_properties_t = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES,
    ze_device_memory_properties_t = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES,
    ze_device_module_properties_t = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
    ze_device_p2p_properties_t = ZE_STRUCTURE_TYPE_DEVICE_P2P_PROPERTIES,
    ze_device_properties_t = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
    ze_driver_ipc_properties_t = ZE_STRUCTURE_TYPE_DRIVER_IPC_PROPERTIES,
    ze_driver_properties_t = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES,
    ze_event_desc_t = ZE_STRUCTURE_TYPE_EVENT_DESC,
    ze_event_pool_desc_t = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
    ze_fence_desc_t = ZE_STRUCTURE_TYPE_FENCE_DESC,
    ze_float_atomic_ext_properties_t = ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES,
    ze_host_mem_alloc_desc_t = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
    ze_init_driver_type_desc_t = ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC,
    ze_kernel_desc_t = ZE_STRUCTURE_TYPE_KERNEL_DESC,
    ze_kernel_properties_t = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES,
    ze_memory_allocation_properties_t = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES,
    ze_module_desc_t = ZE_STRUCTURE_TYPE_MODULE_DESC,
    ze_module_properties_t = ZE_STRUCTURE_TYPE_MODULE_PROPERTIES,
    ze_relaxed_allocation_limits_exp_desc_t = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
}

pub const FLOAT_ATOMICS_EXTENSION: &str = "ZE_extension_float_atomics";
pub const RELAXED_LIMITS_EXTENSION: &str = "ZE_experimental_relaxed_allocation_limits";

/// The text in a fixed-size field, up to its first zero.
pub fn text(field: &[c_char]) -> String {
    let bytes: Vec<u8> = field.iter().map(|c| c.to_ne_bytes()[0]).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// As much of `text` as fits in a fixed-size field, with a zero after it.
pub fn field<const N: usize>(text: &str) -> [c_char; N] {
    let text = &text.as_bytes()[..text.floor_char_boundary(N - 1)];
    std::array::from_fn(|index| c_char::from_ne_bytes([text.get(index).copied().unwrap_or(0)]))
}
