//! The Java methods and fields that the compiler's side of the library uses.

use std::ffi::CStr;
use std::sync::OnceLock;

use jni::sys::jvalue;
use zonda_bytecode::Primitive;

use crate::jvm::{Field, Jvm, Method, Ref, Result};

pub struct Host {
    /// `dev.zonda.internal.kernel.Host`.
    class: Ref,
    identity_hash: Method,
    compare_exchange: Method,
    read_cell: Method,
    /// HotSpot counts how often a debugger or jshell has replaced a class's code.
    redefinitions: Option<Field>,
}

impl Host {
    pub fn get(jvm: Jvm) -> Result<&'static Host> {
        static HOST: OnceLock<Host> = OnceLock::new();
        if let Some(host) = HOST.get() {
            return Ok(host);
        }
        jvm.in_frame(2, || {
            let class = jvm.find_class(c"dev/zonda/internal/kernel/Host")?;
            let identity_hash = jvm.static_method(class, c"identityHash", c"(Ljava/lang/Object;)I")?;
            let compare_exchange = jvm.static_method(class, c"compareAndExchange", c"(Ljava/lang/Object;IJJ)J")?;
            let read_cell = jvm.static_method(class, c"readCell", c"(Ljava/lang/Object;)J")?;
            let redefinitions = jvm.optional(jvm.field(jvm.class_of(class), "classRedefinedCount", "I"));
            Ok(HOST.get_or_init(|| Host {
                class: jvm.global(class),
                identity_hash,
                compare_exchange,
                read_cell,
                redefinitions,
            }))
        })
    }

    pub fn identity_hash(&self, jvm: Jvm, object: Ref) -> Result<i32> {
        jvm.call_static_int(self.class, self.identity_hash, &[object.into()])
    }

    /// On the bits of an element of four or eight bytes.
    pub fn compare_exchange(&self, jvm: Jvm, array: Ref, index: i32, expected: u64, new: u64) -> Result<u64> {
        let arguments = [array.into(), jvalue { i: index }, jvalue { j: expected as i64 }, jvalue { j: new as i64 }];
        Ok(jvm.call_static_long(self.class, self.compare_exchange, &arguments)? as u64)
    }

    pub fn read_cell(&self, jvm: Jvm, cell: Ref) -> Result<u64> {
        Ok(jvm.call_static_long(self.class, self.read_cell, &[cell.into()])? as u64)
    }

    pub fn redefinitions(&self, jvm: Jvm, class: Ref) -> u64 {
        self.redefinitions.map_or(0, |field| jvm.get(class, field, Primitive::Int))
    }

    pub fn is_lasting_leaf(&self, jvm: Jvm, class: Ref) -> Result<bool> {
        let method = jvm.static_method(self.class, c"isLastingLeaf", c"(Ljava/lang/Class;)Z")?;
        jvm.call_static_boolean(self.class, method, &[class.into()])
    }

    /// The bytes of the class's resource, if they are what the JVM was given; or else null.
    pub fn loaded_class_file(&self, jvm: Jvm, class: Ref) -> Result<Ref> {
        let getter = jvm.method(jvm.class_of(class), c"getClassLoader", c"()Ljava/lang/ClassLoader;")?;
        let loader = jvm.call(class, getter, &[])?;
        // A loader keeps a lock for each name that it has been asked for.
        let loaders = jvm.find_class(c"java/lang/ClassLoader")?;
        let locks = jvm.optional(jvm.field(loaders, "parallelLockMap", "Ljava/util/concurrent/ConcurrentHashMap;"));
        let requested = locks.filter(|_| !loader.is_null()).map_or(Ref::NULL, |locks| jvm.get_object(loader, locks));
        self.call(jvm, c"loadedClassFile", c"(Ljava/lang/Class;Ljava/util/Map;)[B", &[class, requested])
    }

    /// Calls one of the class's methods that take and give objects.
    pub fn call(&self, jvm: Jvm, name: &CStr, descriptor: &CStr, arguments: &[Ref]) -> Result<Ref> {
        let arguments: Vec<jvalue> = arguments.iter().map(|&argument| argument.into()).collect();
        jvm.call_static(self.class, jvm.static_method(self.class, name, descriptor)?, &arguments)
    }
}
