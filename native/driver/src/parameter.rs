//! The checked forms of C parameters. All trust in a client's pointers is here: making one of these from a raw pointer
//! is the unsafe step, and it vouches for the uses that the function's specification describes.

use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;

use zonda_ze_sys::*;

use crate::failure::{Result, require};
use crate::{probe, small};

pub trait Parameter<Raw>: Sized {
    /// # Safety
    /// `raw` is null, or what the specification asks for, until the call returns.
    unsafe fn take(raw: Raw, name: &'static str) -> Result<Self>;
}

macro_rules! as_they_are {
    ($($ty:ty),*) => {$(
        impl Parameter<$ty> for $ty {
            #[inline]
            unsafe fn take(raw: $ty, _: &'static str) -> Result<Self> {
                Ok(raw)
            }
        }
    )*};
}

as_they_are!(u8, u32, u64, usize);

/// What a handle points to. A handle is one count of an `Arc`, so work in flight outlives a destroyed handle.
pub trait Object: Sized {
    type Raw;

    fn into_handle(self) -> *mut Self::Raw {
        probe::count(1);
        Arc::into_raw(Arc::new(self)).cast_mut().cast()
    }

    fn handle(self: &Arc<Self>) -> *mut Self::Raw {
        Arc::as_ptr(self).cast_mut().cast()
    }
}

/// A borrowed handle.
pub struct Ref<T>(ManuallyDrop<Arc<T>>);

impl<T> Ref<T> {
    pub fn share(&self) -> Arc<T> {
        Arc::clone(&self.0)
    }

    /// Gives up the client's count. Only the function that destroys the handle calls it.
    pub fn destroy(self) -> Result {
        probe::count(-1);
        drop(ManuallyDrop::into_inner(self.0));
        Ok(())
    }
}

impl<T> Deref for Ref<T> {
    type Target = Arc<T>;

    fn deref(&self) -> &Arc<T> {
        &self.0
    }
}

impl<T: Object> Parameter<*mut T::Raw> for Ref<T> {
    #[inline]
    unsafe fn take(raw: *mut T::Raw, name: &'static str) -> Result<Self> {
        require!(!raw.is_null(), ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "{name} is null");
        // SAFETY: a live handle is a pointer from `Arc`, and its count is not given up here.
        Ok(Ref(ManuallyDrop::new(unsafe { Arc::from_raw(raw.cast()) })))
    }
}

/// A parameter that may be null.
impl<T, P: Parameter<*mut T>> Parameter<*mut T> for Option<P> {
    #[inline]
    unsafe fn take(raw: *mut T, name: &'static str) -> Result<Self> {
        // SAFETY: as the caller says.
        (!raw.is_null()).then(|| unsafe { P::take(raw, name) }).transpose()
    }
}

impl<T: Copy> Parameter<*const T> for &T {
    #[inline]
    unsafe fn take(raw: *const T, name: &'static str) -> Result<Self> {
        require!(!raw.is_null(), ZE_RESULT_ERROR_INVALID_NULL_POINTER, "{name} is null");
        // SAFETY: as the caller says.
        Ok(unsafe { &*raw })
    }
}

impl Parameter<*const c_char> for &CStr {
    unsafe fn take(raw: *const c_char, name: &'static str) -> Result<Self> {
        require!(!raw.is_null(), ZE_RESULT_ERROR_INVALID_NULL_POINTER, "{name} is null");
        // SAFETY: as the caller says.
        Ok(unsafe { CStr::from_ptr(raw) })
    }
}

/// An address that work will use, or that is looked up. It is not null.
#[derive(Clone, Copy)]
pub struct Address(pub usize);

impl<T> Parameter<*const T> for Address {
    #[inline]
    unsafe fn take(raw: *const T, name: &'static str) -> Result<Self> {
        require!(!raw.is_null(), ZE_RESULT_ERROR_INVALID_NULL_POINTER, "{name} is null");
        Ok(Address(raw as usize))
    }
}

impl<T> Parameter<*mut T> for Address {
    #[inline]
    unsafe fn take(raw: *mut T, name: &'static str) -> Result<Self> {
        // SAFETY: as the caller says.
        unsafe { Self::take(raw.cast_const(), name) }
    }
}

/// Where a result goes.
pub struct Out<T>(*mut T);

impl<T> Parameter<*mut T> for Out<T> {
    unsafe fn take(raw: *mut T, name: &'static str) -> Result<Self> {
        require!(!raw.is_null(), ZE_RESULT_ERROR_INVALID_NULL_POINTER, "{name} is null");
        Ok(Out(raw))
    }
}

impl<T: Copy> Out<T> {
    pub fn set(&self, value: T) -> Result {
        // SAFETY: the pointer is writable.
        unsafe { self.0.write(value) };
        Ok(())
    }

    /// For a parameter that is also an input.
    pub fn get(&self) -> T {
        // SAFETY: the pointer is readable.
        unsafe { self.0.read() }
    }
}

/// How every tagged structure starts.
#[repr(C)]
#[derive(Clone, Copy)]
struct Header {
    stype: ze_structure_type_t,
    next: *mut Header,
}

/// The first structure of type `T` in the chain that follows `start`.
///
/// # Safety
/// `start` is a tagged structure, and so is each one that it leads to.
unsafe fn chained<T: Tagged>(start: *const Header) -> Option<*mut T> {
    // SAFETY: as the caller says.
    let next = |header: *const Header| Some(unsafe { (*header).next }).filter(|next| !next.is_null());
    let mut chain = std::iter::successors(next(start), |&header| next(header));
    // SAFETY: as the caller says.
    chain.find(|&header| unsafe { (*header).stype } == T::STYPE).map(|header| header.cast())
}

impl<T: Tagged> Out<T> {
    /// Writes all but the client's `stype` and `pNext`.
    pub fn fill(&self, value: T) -> Result {
        let header = self.0.cast::<Header>();
        // SAFETY: the pointer is to a writable, tagged structure.
        unsafe {
            let kept = header.read();
            self.0.write(value);
            header.write(kept);
        }
        Ok(())
    }

    pub fn chained<U: Tagged>(&self) -> Option<Out<U>> {
        // SAFETY: the client's chain is valid and writable.
        unsafe { chained(self.0.cast()) }.map(Out)
    }
}

/// A descriptor whose `stype` is right. Intel's driver lets a client leave it zero, so only the small profile does not.
pub struct Desc<'a, T>(&'a T);

impl<T: Tagged> Parameter<*const T> for Desc<'_, T> {
    unsafe fn take(raw: *const T, name: &'static str) -> Result<Self> {
        // SAFETY: as the caller says; a tagged structure starts with a header.
        let (descriptor, stype) = unsafe { (<&T>::take(raw, name)?, (*raw.cast::<Header>()).stype) };
        let tagged = stype == T::STYPE || (stype == 0 && !small::is_on());
        require!(tagged, ZE_RESULT_ERROR_INVALID_ARGUMENT, "{name} has the stype {stype:#x}, not {:#x}", T::STYPE);
        Ok(Desc(descriptor))
    }
}

impl<T: Tagged> Desc<'_, T> {
    pub fn chained<U: Tagged>(&self) -> Option<U> {
        // SAFETY: the client's chain is valid.
        unsafe { chained::<U>(std::ptr::from_ref(self.0).cast()).map(|found| found.read()) }
    }
}

impl<T> Deref for Desc<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

/// An array, or null, whose length is another parameter.
pub struct Array<T>(*mut T, &'static str);

impl<T> Parameter<*mut T> for Array<T> {
    #[inline]
    unsafe fn take(raw: *mut T, name: &'static str) -> Result<Self> {
        Ok(Array(raw, name))
    }
}

impl<T> Parameter<*const T> for Array<T> {
    #[inline]
    unsafe fn take(raw: *const T, name: &'static str) -> Result<Self> {
        Ok(Array(raw.cast_mut(), name))
    }
}

impl Array<c_void> {
    #[inline]
    pub fn bytes(self) -> Array<u8> {
        Array(self.0.cast(), self.1)
    }
}

impl<T: Copy> Array<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// `count` is the client's own.
    #[inline]
    pub fn items(&self, count: usize) -> Result<&[T]> {
        if count == 0 {
            return Ok(&[]);
        }
        require!(!self.is_null(), ZE_RESULT_ERROR_INVALID_NULL_POINTER, "{} is null", self.1);
        // SAFETY: the client passes that many items.
        Ok(unsafe { std::slice::from_raw_parts(self.0, count) })
    }

    /// Answers a query that gives the count when the array is null or has no room, and else the items that fit.
    pub fn answer<N>(&self, count: &Out<N>, items: &[T], write: impl Fn(&Out<T>, T) -> Result) -> Result
    where
        N: Copy + Default + TryFrom<usize> + TryInto<usize>,
    {
        let room = if self.is_null() { 0 } else { count.get().try_into().unwrap_or(0) };
        for (index, &item) in items.iter().take(room).enumerate() {
            write(&Out(self.0.wrapping_add(index)), item)?;
        }
        let given = if room == 0 { items.len() } else { room.min(items.len()) };
        count.set(given.try_into().unwrap_or_default())
    }
}

impl Array<c_char> {
    /// The size counts the final zero, which a text that is cut short still has.
    pub fn answer_text(&self, size: &Out<usize>, text: &CStr) -> Result {
        let room = if self.is_null() || size.get() == 0 { usize::MAX } else { size.get() };
        let bytes = text.to_bytes().iter().take(room - 1).chain(&[0]);
        self.answer(size, &bytes.map(|&byte| c_char::from_ne_bytes([byte])).collect::<Vec<_>>(), Out::set)
    }
}

impl<Raw> Array<*mut Raw> {
    /// `count` is the client's own.
    #[inline]
    pub fn objects<T: Object<Raw = Raw>>(&self, count: u32) -> Result<Vec<Arc<T>>> {
        require!(
            count == 0 || !self.is_null(),
            ZE_RESULT_ERROR_INVALID_SIZE,
            "{} is null, with a count of {count}",
            self.1
        );
        // SAFETY: the client passes live handles.
        self.items(count as usize)?
            .iter()
            .map(|&raw| unsafe { Ref::<T>::take(raw, self.1) }.map(|r| r.share()))
            .collect()
    }
}

pub fn check_flags(flags: u32, known: u32) -> Result {
    require!(flags & !known == 0, ZE_RESULT_ERROR_INVALID_ENUMERATION, "the flags {:#x} are unknown", flags & !known);
    Ok(())
}
