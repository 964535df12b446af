// Generated from native/schema/src/lib.rs. Do not edit.
package dev.zonda.internal;

import java.util.List;

/** The messages that Java and the native library exchange. */
public final class Schema {
    private Schema() {}

    /** How a kernel's objects are called. */
    public enum Form {
        FOR_EACH1D, FOR_EACH2D, FOR_EACH3D, FOR_EACH_LONG, GROUPS, REDUCE_INT, REDUCE_LONG, REDUCE_FLOAT, REDUCE_DOUBLE;

        public void write(Wire out) {
            out.writeInt(ordinal());
        }
    }

    public record Options(boolean fastMath, boolean unchecked) {
        public void write(Wire out) {
            out.writeBoolean(fastMath);
            out.writeBoolean(unchecked);
        }
    }

    /** The counts start with the axis that varies fastest. The identity is the bits of a reduction's. */
    public record Loop(Form form, long x, int y, int z, int groupX, int groupY, int groupZ, long identity) {
        public void write(Wire out) {
            form.write(out);
            out.writeLong(x);
            out.writeInt(y);
            out.writeInt(z);
            out.writeInt(groupX);
            out.writeInt(groupY);
            out.writeInt(groupZ);
            out.writeLong(identity);
        }
    }

    /** A place in a tensor's storage, in bytes. */
    public record TensorUse(long storage, long offset, boolean writes) {
        public void write(Wire out) {
            out.writeLong(storage);
            out.writeLong(offset);
            out.writeBoolean(writes);
        }
    }

    public record ArrayUse(Object array, int length, int elementBytes, boolean writes) {
        public void write(Wire out) {
            out.writeObject(array);
            out.writeInt(length);
            out.writeInt(elementBytes);
            out.writeBoolean(writes);
        }
    }

    /** Of a foreign kernel. */
    public sealed interface Argument {
        void write(Wire out);

        public record Value(byte[] bytes) implements Argument {
            public void write(Wire out) {
                out.writeInt(0);
                out.writeBytes(bytes);
            }
        }

        public record Tensor(TensorUse tensor) implements Argument {
            public void write(Wire out) {
                out.writeInt(1);
                tensor.write(out);
            }
        }

        public record Array(ArrayUse array) implements Argument {
            public void write(Wire out) {
                out.writeInt(2);
                array.write(out);
            }
        }

        public record Local(int bytes) implements Argument {
            public void write(Wire out) {
                out.writeInt(3);
                out.writeInt(bytes);
            }
        }

        public record Null() implements Argument {
            public void write(Wire out) {
                out.writeInt(4);
            }
        }
    }

    public enum Routine {
        GEMM, GEMV, AXPY, DOT, NRM2, FFT, INVERSE_FFT, REAL_FFT, INVERSE_REAL_FFT, LU, LU_SOLVE, CHOLESKY, CHOLESKY_SOLVE, QR, QR_BASIS, EIGH, SVD, SPARSE_PRODUCT;

        public void write(Wire out) {
            out.writeInt(ordinal());
        }
    }

    public enum Element {
        F16, F32, F64, BF16, I8, I32, I64;

        public void write(Wire out) {
            out.writeInt(ordinal());
        }
    }

    /** The stride is in elements. */
    public record Axis(long size, long stride) {
        public void write(Wire out) {
            out.writeLong(size);
            out.writeLong(stride);
        }
    }

    public record Operand(TensorUse tensor, Element element, List<Axis> axes) {
        public void write(Wire out) {
            tensor.write(out);
            element.write(out);
            out.writeList(axes, it -> it.write(out));
        }
    }

    public sealed interface Attribute {
        void write(Wire out);

        public record Alpha(double value) implements Attribute {
            public void write(Wire out) {
                out.writeInt(0);
                out.writeDouble(value);
            }
        }

        public record Beta(double value) implements Attribute {
            public void write(Wire out) {
                out.writeInt(1);
                out.writeDouble(value);
            }
        }

        public record AllowTf32() implements Attribute {
            public void write(Wire out) {
                out.writeInt(2);
            }
        }
    }

    /** A call of a library. Its outputs follow its inputs, and any workspace comes last. */
    public record Call(Routine routine, List<Operand> operands, List<Attribute> attributes) {
        public void write(Wire out) {
            routine.write(out);
            out.writeList(operands, it -> it.write(out));
            out.writeList(attributes, it -> it.write(out));
        }
    }

    /** One piece of work for a device; or, after all the work of a plan, a mark on one of its arrays. */
    public sealed interface Step {
        void write(Wire out);

        public record Kernel(Loop range, Options options, Object kernel, Object combiner, TensorUse result) implements Step {
            public void write(Wire out) {
                out.writeInt(0);
                range.write(out);
                options.write(out);
                out.writeObject(kernel);
                out.writeObject(combiner);
                out.writeNullable(result, it -> it.write(out));
            }
        }

        public record Foreign(long module, int kernel, Loop grid, List<Argument> arguments) implements Step {
            public void write(Wire out) {
                out.writeInt(1);
                out.writeLong(module);
                out.writeInt(kernel);
                grid.write(out);
                out.writeList(arguments, it -> it.write(out));
            }
        }

        public record Library(int provider, Call call) implements Step {
            public void write(Wire out) {
                out.writeInt(2);
                out.writeInt(provider);
                call.write(out);
            }
        }

        public record Callback(List<TensorUse> tensors, Object callback) implements Step {
            public void write(Wire out) {
                out.writeInt(3);
                out.writeList(tensors, it -> it.write(out));
                out.writeObject(callback);
            }
        }

        public record Mark(ArrayUse array, boolean once, boolean kept) implements Step {
            public void write(Wire out) {
                out.writeInt(4);
                array.write(out);
                out.writeBoolean(once);
                out.writeBoolean(kept);
            }
        }
    }

    /** The lanes are the work-items that it runs at once. */
    public record DeviceFacts(String id, String name, boolean cpu, boolean fp64, int maxGroupSize, int localMemoryBytes, long memoryBytes, int lanes, int subGroupSize, int registers, MatrixFactors matrixFactors) {
        public static DeviceFacts read(Wire in) {
            return new DeviceFacts(in.readString(), in.readString(), in.readBoolean(), in.readBoolean(), in.readInt(), in.readInt(), in.readLong(), in.readInt(), in.readInt(), in.readInt(), MatrixFactors.read(in));
        }
    }

    /** The floats that a device's matrix units multiply, and whether their fragments are NVIDIA's. */
    public record MatrixFactors(boolean half, boolean bfloat16, boolean tf32, boolean nvidia) {
        public static MatrixFactors read(Wire in) {
            return new MatrixFactors(in.readBoolean(), in.readBoolean(), in.readBoolean(), in.readBoolean());
        }
    }

    /** A library that suits a device. The problem is empty if it can be used. Only some do BLAS. */
    public record Vendor(String name, String problem, boolean blas) {
        public static Vendor read(Wire in) {
            return new Vendor(in.readString(), in.readString(), in.readBoolean());
        }
    }

    /** Whether a library takes a call, and with how many bytes of workspace. The problem is empty if it does. */
    public record Support(String problem, long workspace) {
        public static Support read(Wire in) {
            return new Support(in.readString(), in.readLong());
        }
    }

    /** Only a wait is timed on the clock of the host. */
    public enum SpanKind {
        COPY_IN, RUN, COPY_OUT, HOST_WAIT;

        public static SpanKind read(Wire in) {
            return values()[in.readTag(values().length)];
        }
    }

    /** A stretch of a profiled run. Times are nanoseconds since the run began. */
    public record Span(SpanKind kind, int step, long start, long duration, long bytes) {
        public static Span read(Wire in) {
            return new Span(SpanKind.read(in), in.readInt(), in.readLong(), in.readLong(), in.readLong());
        }
    }

    public enum ParameterKind {
        NUMBER, POINTER, AGGREGATE, LOCAL, OPAQUE;

        public static ParameterKind read(Wire in) {
            return values()[in.readTag(values().length)];
        }
    }

    /** Of a foreign kernel. The type is that of a number or of what is pointed to, such as i32 or f16; or else any. */
    public record Parameter(ParameterKind kind, String typeName, int align, boolean readOnly) {
        public static Parameter read(Wire in) {
            return new Parameter(ParameterKind.read(in), in.readString(), in.readInt(), in.readBoolean());
        }
    }

    public record Signature(String name, List<Parameter> parameters) {
        public static Signature read(Wire in) {
            return new Signature(in.readString(), in.readList(() -> Parameter.read(in)));
        }
    }

    /** A kernel at each stage of its compilation. */
    public record Stages(String parallelLoop, String schedule, String ir, byte[] spirv, String spirvText, String deviceCode) {
        public static Stages read(Wire in) {
            return new Stages(in.readString(), in.readString(), in.readString(), in.readBytes(), in.readString(), in.readString());
        }
    }

    /** The type is in the notation of NumPy. */
    public record NpyHeader(int length, String typeName, boolean fortranOrder, List<Long> shape) {
        public static NpyHeader read(Wire in) {
            return new NpyHeader(in.readInt(), in.readString(), in.readBoolean(), in.readList(() -> in.readLong()));
        }
    }
}
