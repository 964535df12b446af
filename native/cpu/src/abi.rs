//! What generated code and its caller agree on.
//!
//! Generated code runs the work-items of one box: a group, or any part of the range where groups make no difference.
//! It takes one pointer, to its thread's scratch memory, which holds in turn: a [`Context`], room for single lanes to
//! be worked on, the arguments, the kernel's local memory, a frame for each vector of work-items that is under way,
//! the local memory of the arguments, and room for a vector to overrun that. Registers may be spilled to the memory
//! just below it.

/// On Windows too, x86-64 code follows the System V convention, and Rust saves what Windows asks for around the call.
#[cfg(target_arch = "x86_64")]
pub(crate) type Entry = unsafe extern "sysv64" fn(scratch: *mut u8) -> u32;
#[cfg(not(target_arch = "x86_64"))]
pub(crate) type Entry = unsafe extern "C" fn(scratch: *mut u8) -> u32;

/// The most work-items that a vector may hold.
pub(crate) const MAX_WIDTH: u32 = 64;

/// The alignment of scratch memory and of its parts.
pub(crate) const ALIGN: u32 = 128;

/// Room for one vector of any type.
pub(crate) const SLOT_BYTES: u32 = MAX_WIDTH * 8;
pub(crate) const SLOTS_OFFSET: u32 = (size_of::<Context>() as u32).next_multiple_of(ALIGN);
pub(crate) const ARGUMENTS_OFFSET: u32 = SLOTS_OFFSET + 4 * SLOT_BYTES;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(crate) struct Context {
    /// The global id of the box's first work-item.
    pub origin: [u64; 3],
    /// The address of a byte that is set to stop the launch.
    pub cancel: u64,
    /// The address that the offsets in local arguments count from.
    pub local_arguments: u64,
    /// The address of the thread's [tally](crate::tally), if the kernel uses one.
    pub tally: u64,
    pub extent: [u32; 3],
    pub group_id: [u32; 3],
    pub group_size: [u32; 3],
    pub group_count: [u32; 3],
}

/// The offset of a field of [`Context`], or of one axis of it.
macro_rules! field {
    (origin[$axis:expr]) => {
        $crate::abi::field!(origin) + 8 * u32::from($axis)
    };
    ($name:ident[$axis:expr]) => {
        $crate::abi::field!($name) + 4 * u32::from($axis)
    };
    ($name:ident) => {
        std::mem::offset_of!($crate::abi::Context, $name) as u32
    };
}
pub(crate) use field;

/// What generated code returns.
pub(crate) mod status {
    pub const DONE: u32 = 0;
    pub const CANCELLED: u32 = 1;
    pub const DIVERGENT_BARRIER: u32 = 2;
}
