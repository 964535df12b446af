//! The messages that Java and Rust exchange. This file is their one definition: the macro makes the Rust types with their
//! coding, and a test writes the same for Java, as `dev.zonda.internal.Schema`.
//!
//! After a change, run `UPDATE_SCHEMA=1 cargo test -p zonda-schema`.

#![forbid(unsafe_code)]

mod coding;
#[cfg(test)]
mod java;
#[macro_use]
mod define;

pub use coding::{Bytes, Coded, Error, Object, Real, decode, encode};

schema! {
    to_rust:

    /// How a kernel's objects are called.
    enum Form { ForEach1D, ForEach2D, ForEach3D, ForEachLong, Groups, ReduceInt, ReduceLong, ReduceFloat, ReduceDouble }

    struct Options { fast_math: bool, unchecked: bool }

    /// The counts start with the axis that varies fastest. The identity is the bits of a reduction's.
    struct Loop { form: Form, x: u64, y: u32, z: u32, group_x: u32, group_y: u32, group_z: u32, identity: u64 }

    /// A place in a tensor's storage, in bytes.
    struct TensorUse { storage: i64, offset: u64, writes: bool }

    struct ArrayUse { array: Object, length: u32, element_bytes: u32, writes: bool }

    /// Of a foreign kernel.
    union Argument {
        Value { bytes: Bytes }
        Tensor { tensor: TensorUse }
        Array { array: ArrayUse }
        Local { bytes: usize }
        Null {}
    }

    enum Routine {
        Gemm, Gemv, Axpy, Dot, Nrm2, Fft, InverseFft, RealFft, InverseRealFft, Lu, LuSolve, Cholesky, CholeskySolve, Qr,
        QrBasis, Eigh, Svd, SparseProduct
    }

    enum Element { F16, F32, F64, Bf16, I8, I32, I64 }

    /// The stride is in elements.
    struct Axis { size: u64, stride: i64 }

    struct Operand { tensor: TensorUse, element: Element, axes: Vec<Axis> }

    union Attribute {
        Alpha { value: Real }
        Beta { value: Real }
        AllowTf32 {}
    }

    /// A call of a library. Its outputs follow its inputs, and any workspace comes last.
    struct Call { routine: Routine, operands: Vec<Operand>, attributes: Vec<Attribute> }

    /// One piece of work for a device; or, after all the work of a plan, a mark on one of its arrays.
    union Step {
        Kernel { range: Loop, options: Options, kernel: Object, combiner: Object, result: Option<TensorUse> }
        Foreign { module: i64, kernel: usize, grid: Loop, arguments: Vec<Argument> }
        Library { provider: usize, call: Call }
        Callback { tensors: Vec<TensorUse>, callback: Object }
        Mark { array: ArrayUse, once: bool, kept: bool }
    }

    ;
    to_java:

    /// The lanes are the work-items that it runs at once.
    struct DeviceFacts {
        id: String,
        name: String,
        cpu: bool,
        fp64: bool,
        max_group_size: u32,
        local_memory_bytes: u32,
        memory_bytes: u64,
        lanes: u32,
        sub_group_size: u32,
        registers: u32,
        matrix_factors: MatrixFactors
    }

    /// The floats that a device's matrix units multiply, and whether their fragments are NVIDIA's.
    struct MatrixFactors { half: bool, bfloat16: bool, tf32: bool, nvidia: bool }

    /// A library that suits a device. The problem is empty if it can be used. Only some do BLAS.
    struct Vendor { name: String, problem: String, blas: bool }

    /// Whether a library takes a call, and with how many bytes of workspace. The problem is empty if it does.
    struct Support { problem: String, workspace: u64 }

    /// Only a wait is timed on the clock of the host.
    enum SpanKind { CopyIn, Run, CopyOut, HostWait }

    /// A stretch of a profiled run. Times are nanoseconds since the run began.
    struct Span { kind: SpanKind, step: usize, start: u64, duration: u64, bytes: u64 }

    enum ParameterKind { Number, Pointer, Aggregate, Local, Opaque }

    /// Of a foreign kernel. The type is that of a number or of what is pointed to, such as i32 or f16; or else any.
    struct Parameter { kind: ParameterKind, type_name: String, align: u32, read_only: bool }

    struct Signature { name: String, parameters: Vec<Parameter> }

    /// A kernel at each stage of its compilation.
    struct Stages {
        parallel_loop: String,
        schedule: String,
        ir: String,
        spirv: Bytes,
        spirv_text: String,
        device_code: String
    }

    /// The type is in the notation of NumPy.
    struct NpyHeader { length: usize, type_name: String, fortran_order: bool, shape: Vec<u64> }
}
