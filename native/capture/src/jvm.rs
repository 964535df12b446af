//! The few JNI functions that reading the heap needs, without the checks and look-ups of the `jni` crate: a repeated
//! launch makes dozens of these calls, and may cost a microsecond.
//!
//! This module relies on its users for what JNI itself relies on: a [`Ref`] is used only while
//! it is live, and a field, a method or an array function only on an object that has been found to have it.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::ptr;

use jni::Env;
use jni::objects::JObject;
use jni::strings::JNIString;
use jni::sys::{self, jvalue};
use zonda_bytecode::Primitive;

/// A Java exception is pending.
#[derive(Debug)]
pub struct Thrown;

pub type Result<T> = std::result::Result<T, Thrown>;

impl From<Thrown> for crate::Error {
    fn from(_: Thrown) -> Self {
        jni::errors::Error::JavaException.into()
    }
}

/// A JNI reference of any kind, or null.
#[derive(Clone, Copy)]
pub struct Ref(pub sys::jobject);

#[derive(Clone, Copy)]
pub struct Field(sys::jfieldID);

#[derive(Clone, Copy)]
pub struct Method(sys::jmethodID);

macro_rules! shareable {
    ($($name:ty),*) => {$(
        // SAFETY: identifiers, and global and weak references, hold on every thread. Nothing else is shared.
        unsafe impl Send for $name {}
        // SAFETY: as above.
        unsafe impl Sync for $name {}
    )*};
}
shareable!(Ref, Field, Method);

impl Ref {
    pub const NULL: Ref = Ref(ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }
}

impl From<Ref> for jvalue {
    fn from(object: Ref) -> jvalue {
        jvalue { l: object.0 }
    }
}

/// This thread's JNI environment, during one native call.
#[derive(Clone, Copy)]
pub struct Jvm<'local>(*mut sys::JNIEnv, PhantomData<&'local ()>);

macro_rules! jni {
    ($jvm:expr, $function:ident($($argument:expr),*)) => {
        // SAFETY: the environment is this thread's, every JVM has JNI 1.2, and see the module's comment.
        unsafe { ((**$jvm.0).v1_2.$function)($jvm.0, $($argument),*) }
    };
}

/// Reads a primitive field, as the bits of what the operand stack would hold.
macro_rules! read_primitive {
    ($jvm:expr, $owner:expr, $field:expr, $type:expr; $z:ident $b:ident $c:ident $s:ident $i:ident $j:ident $f:ident $d:ident) => {
        match $type {
            Primitive::Boolean => u64::from(jni!($jvm, $z($owner, $field))),
            Primitive::Byte => u64::from(jni!($jvm, $b($owner, $field)) as u32),
            Primitive::Char => u64::from(jni!($jvm, $c($owner, $field))),
            Primitive::Short => u64::from(jni!($jvm, $s($owner, $field)) as u32),
            Primitive::Int => u64::from(jni!($jvm, $i($owner, $field)) as u32),
            Primitive::Long => jni!($jvm, $j($owner, $field)) as u64,
            Primitive::Float => u64::from(jni!($jvm, $f($owner, $field)).to_bits()),
            Primitive::Double => jni!($jvm, $d($owner, $field)).to_bits(),
        }
    };
}

impl<'local> Jvm<'local> {
    pub fn new(env: &Env<'local>) -> Jvm<'local> {
        Jvm(env.get_raw(), PhantomData)
    }

    /// # Safety
    /// The environment is this thread's, and the result stays within the running native call.
    pub unsafe fn from_raw(env: *mut sys::JNIEnv) -> Jvm<'local> {
        Jvm(env, PhantomData)
    }

    /// Hands a local reference over to the `jni` crate.
    pub fn object(self, env: &Env<'local>, local: Ref) -> JObject<'local> {
        // SAFETY: the reference is a live local one, and nothing here deletes it afterwards.
        unsafe { JObject::from_raw(env, local.0) }
    }

    pub fn machine(self) -> *mut sys::JavaVM {
        let mut machine = ptr::null_mut();
        jni!(self, GetJavaVM(&raw mut machine));
        machine
    }

    fn checked<T>(self, value: T) -> Result<T> {
        if jni!(self, ExceptionCheck()) { Err(Thrown) } else { Ok(value) }
    }

    /// Clears the pending exception, if any, and gives it.
    pub fn catch(self) -> Ref {
        let exception = jni!(self, ExceptionOccurred());
        jni!(self, ExceptionClear());
        Ref(exception)
    }

    /// Turns a failure that is expected into `None`.
    pub fn optional<T>(self, result: Result<T>) -> Option<T> {
        result.inspect_err(|Thrown| jni!(self, ExceptionClear())).ok()
    }

    pub fn throw(self, exception: Ref) -> Thrown {
        jni!(self, Throw(exception.0));
        Thrown
    }

    pub fn throw_new(self, class: &CStr, message: &str) -> Thrown {
        if let Ok(class) = self.find_class(class) {
            let message = JNIString::new(message);
            jni!(self, ThrowNew(class.0, message.as_ptr()));
        }
        Thrown
    }

    /// Runs `body`, and then deletes the local references that it made.
    pub fn in_frame<T>(self, capacity: i32, body: impl FnOnce() -> Result<T>) -> Result<T> {
        jni!(self, PushLocalFrame(capacity));
        self.checked(())?;
        let result = body();
        jni!(self, PopLocalFrame(ptr::null_mut()));
        result
    }

    /// Only a hint: the JVM makes room for any number of local references, but takes no hint above this one.
    pub fn expect_locals(self, count: usize) {
        jni!(self, EnsureLocalCapacity(count.min(1 << 16) as i32));
    }

    pub fn delete(self, local: Ref) {
        jni!(self, DeleteLocalRef(local.0));
    }

    /// Null, for a weak reference that has been cleared.
    pub fn local(self, object: Ref) -> Ref {
        Ref(jni!(self, NewLocalRef(object.0)))
    }

    pub fn global(self, object: Ref) -> Ref {
        Ref(jni!(self, NewGlobalRef(object.0)))
    }

    pub fn weak(self, object: Ref) -> Result<Ref> {
        self.checked(Ref(jni!(self, NewWeakGlobalRef(object.0))))
    }

    pub fn delete_weak(self, weak: Ref) {
        jni!(self, DeleteWeakGlobalRef(weak.0));
    }

    pub fn is_same(self, a: Ref, b: Ref) -> bool {
        jni!(self, IsSameObject(a.0, b.0))
    }

    pub fn class_of(self, object: Ref) -> Ref {
        Ref(jni!(self, GetObjectClass(object.0)))
    }

    /// Null for `Object` and for interfaces.
    pub fn superclass(self, class: Ref) -> Ref {
        Ref(jni!(self, GetSuperclass(class.0)))
    }

    pub fn is_instance(self, object: Ref, class: Ref) -> bool {
        jni!(self, IsInstanceOf(object.0, class.0))
    }

    pub fn is_subtype(self, class: Ref, of: Ref) -> bool {
        jni!(self, IsAssignableFrom(class.0, of.0))
    }

    pub fn find_class(self, name: &CStr) -> Result<Ref> {
        self.checked(Ref(jni!(self, FindClass(name.as_ptr()))))
    }

    pub fn field(self, class: Ref, name: &str, descriptor: &str) -> Result<Field> {
        let (name, descriptor) = (JNIString::new(name), JNIString::new(descriptor));
        self.checked(Field(jni!(self, GetFieldID(class.0, name.as_ptr(), descriptor.as_ptr()))))
    }

    /// Initialises the class.
    pub fn static_field(self, class: Ref, name: &str, descriptor: &str) -> Result<Field> {
        let (name, descriptor) = (JNIString::new(name), JNIString::new(descriptor));
        self.checked(Field(jni!(self, GetStaticFieldID(class.0, name.as_ptr(), descriptor.as_ptr()))))
    }

    pub fn method(self, class: Ref, name: &CStr, descriptor: &CStr) -> Result<Method> {
        self.checked(Method(jni!(self, GetMethodID(class.0, name.as_ptr(), descriptor.as_ptr()))))
    }

    pub fn static_method(self, class: Ref, name: &CStr, descriptor: &CStr) -> Result<Method> {
        self.checked(Method(jni!(self, GetStaticMethodID(class.0, name.as_ptr(), descriptor.as_ptr()))))
    }

    pub fn get_object(self, object: Ref, field: Field) -> Ref {
        Ref(jni!(self, GetObjectField(object.0, field.0)))
    }

    pub fn get_static_object(self, class: Ref, field: Field) -> Ref {
        Ref(jni!(self, GetStaticObjectField(class.0, field.0)))
    }

    pub fn get(self, object: Ref, field: Field, primitive: Primitive) -> u64 {
        read_primitive!(self, object.0, field.0, primitive; GetBooleanField GetByteField GetCharField GetShortField
            GetIntField GetLongField GetFloatField GetDoubleField)
    }

    pub fn get_static(self, class: Ref, field: Field, primitive: Primitive) -> u64 {
        read_primitive!(self, class.0, field.0, primitive; GetStaticBooleanField GetStaticByteField GetStaticCharField
            GetStaticShortField GetStaticIntField GetStaticLongField GetStaticFloatField GetStaticDoubleField)
    }

    pub fn set_object(self, object: Ref, field: Field, value: Ref) {
        jni!(self, SetObjectField(object.0, field.0, value.0));
    }

    /// The reverse of [`Jvm::get`].
    pub fn set(self, Ref(object): Ref, Field(field): Field, primitive: Primitive, bits: u64) {
        match primitive {
            Primitive::Boolean => jni!(self, SetBooleanField(object, field, bits & 1 != 0)),
            Primitive::Byte => jni!(self, SetByteField(object, field, bits as i8)),
            Primitive::Char => jni!(self, SetCharField(object, field, bits as u16)),
            Primitive::Short => jni!(self, SetShortField(object, field, bits as i16)),
            Primitive::Int => jni!(self, SetIntField(object, field, bits as i32)),
            Primitive::Long => jni!(self, SetLongField(object, field, bits as i64)),
            Primitive::Float => jni!(self, SetFloatField(object, field, f32::from_bits(bits as u32))),
            Primitive::Double => jni!(self, SetDoubleField(object, field, f64::from_bits(bits))),
        }
    }

    pub fn call(self, object: Ref, method: Method, arguments: &[jvalue]) -> Result<Ref> {
        self.checked(Ref(jni!(self, CallObjectMethodA(object.0, method.0, arguments.as_ptr()))))
    }

    pub fn call_boolean(self, object: Ref, method: Method, arguments: &[jvalue]) -> Result<bool> {
        self.checked(jni!(self, CallBooleanMethodA(object.0, method.0, arguments.as_ptr())))
    }

    pub fn call_long(self, object: Ref, method: Method, arguments: &[jvalue]) -> Result<i64> {
        self.checked(jni!(self, CallLongMethodA(object.0, method.0, arguments.as_ptr())))
    }

    pub fn call_void(self, object: Ref, method: Method, arguments: &[jvalue]) -> Result<()> {
        jni!(self, CallVoidMethodA(object.0, method.0, arguments.as_ptr()));
        self.checked(())
    }

    pub fn call_static(self, class: Ref, method: Method, arguments: &[jvalue]) -> Result<Ref> {
        self.checked(Ref(jni!(self, CallStaticObjectMethodA(class.0, method.0, arguments.as_ptr()))))
    }

    pub fn call_static_boolean(self, class: Ref, method: Method, arguments: &[jvalue]) -> Result<bool> {
        self.checked(jni!(self, CallStaticBooleanMethodA(class.0, method.0, arguments.as_ptr())))
    }

    pub fn call_static_int(self, class: Ref, method: Method, arguments: &[jvalue]) -> Result<i32> {
        self.checked(jni!(self, CallStaticIntMethodA(class.0, method.0, arguments.as_ptr())))
    }

    pub fn call_static_long(self, class: Ref, method: Method, arguments: &[jvalue]) -> Result<i64> {
        self.checked(jni!(self, CallStaticLongMethodA(class.0, method.0, arguments.as_ptr())))
    }

    /// An object whose constructor has not run.
    pub fn allocate(self, class: Ref) -> Result<Ref> {
        self.checked(Ref(jni!(self, AllocObject(class.0))))
    }

    /// Runs a constructor that `class` declares.
    pub fn construct(self, object: Ref, class: Ref, constructor: Method, arguments: &[jvalue]) -> Result<Ref> {
        jni!(self, CallNonvirtualVoidMethodA(object.0, class.0, constructor.0, arguments.as_ptr()));
        self.checked(object)
    }

    pub fn length(self, array: Ref) -> u32 {
        jni!(self, GetArrayLength(array.0)) as u32
    }

    /// The index is within the array.
    pub fn element(self, array: Ref, index: u32) -> Ref {
        Ref(jni!(self, GetObjectArrayElement(array.0, index as i32)))
    }

    pub fn bytes(self, array: Ref) -> Result<Vec<u8>> {
        let mut values = vec![0u8; self.length(array) as usize];
        jni!(self, GetByteArrayRegion(array.0, 0, values.len() as i32, values.as_mut_ptr().cast()));
        self.checked(values)
    }

    pub fn ints(self, array: Ref) -> Result<Vec<i32>> {
        let mut values = vec![0; self.length(array) as usize];
        jni!(self, GetIntArrayRegion(array.0, 0, values.len() as i32, values.as_mut_ptr()));
        self.checked(values)
    }

    pub fn long_values(self, array: Ref) -> Result<Vec<i64>> {
        let mut values = vec![0; self.length(array) as usize];
        jni!(self, GetLongArrayRegion(array.0, 0, values.len() as i32, values.as_mut_ptr()));
        self.checked(values)
    }

    pub fn new_longs(self, length: u32) -> Result<Ref> {
        self.checked(Ref(jni!(self, NewLongArray(length as i32))))
    }

    pub fn longs(self, values: &[i64]) -> Result<Ref> {
        let array = self.new_longs(values.len() as u32)?;
        jni!(self, SetLongArrayRegion(array.0, 0, values.len() as i32, values.as_ptr()));
        self.checked(array)
    }

    /// An `Object[]`.
    pub fn objects(self, values: &[Ref]) -> Result<Ref> {
        let class = self.find_class(c"java/lang/Object")?;
        let array = self.checked(jni!(self, NewObjectArray(values.len() as i32, class.0, ptr::null_mut())))?;
        for (value, index) in values.iter().zip(0..) {
            jni!(self, SetObjectArrayElement(array, index, value.0));
            self.checked(())?;
        }
        Ok(Ref(array))
    }

    /// Null gives the empty string.
    pub fn text(self, string: Ref) -> Result<String> {
        if string.is_null() {
            return Ok(String::new());
        }
        let mut units = vec![0; jni!(self, GetStringLength(string.0)) as usize];
        jni!(self, GetStringRegion(string.0, 0, units.len() as i32, units.as_mut_ptr()));
        self.checked(String::from_utf16_lossy(&units))
    }

    pub fn texts(self, strings: Ref) -> Result<Vec<String>> {
        let text = |index| self.in_frame(1, || self.text(self.element(strings, index)));
        (0..self.length(strings)).map(text).collect()
    }

    pub fn string(self, text: &str) -> Result<Ref> {
        let units: Vec<u16> = text.encode_utf16().collect();
        self.checked(Ref(jni!(self, NewString(units.as_ptr(), units.len() as i32))))
    }

    pub fn strings(self, texts: &[impl AsRef<str>]) -> Result<Ref> {
        let class = self.find_class(c"java/lang/String")?;
        let array = self.checked(jni!(self, NewObjectArray(texts.len() as i32, class.0, ptr::null_mut())))?;
        for (text, index) in texts.iter().zip(0..) {
            self.in_frame(1, || {
                let string = self.string(text.as_ref())?;
                jni!(self, SetObjectArrayElement(array, index, string.0));
                self.checked(())
            })?;
        }
        Ok(Ref(array))
    }
}
