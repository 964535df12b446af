package dev.zonda.internal.kernel.tornado;

import dev.zonda.Debug;
import dev.zonda.internal.kernel.Intrinsics;
import dev.zonda.internal.kernel.Replaces;
import dev.zonda.internal.kernel.Substitutes;
import java.util.List;
import uk.ac.manchester.tornado.api.types.HalfFloat;

/** Tells the compiler what the parts of TornadoVM's API mean in a kernel, where their Java does not. */
public final class ApiSubstitutes {
    private static final String API = "uk.ac.manchester.tornado.api.";

    private ApiSubstitutes() {}

    public static void register() {
        for (String type : List.of(
                "BFloat16", "Byte", "Char", "Double", "FP8", "Float", "HalfFloat", "Int8", "Int", "Long", "Short")) {
            Substitutes.register(API + "types.arrays." + type + "Array", NativeArrays.class);
        }
        Substitutes.register(API + "types.arrays.TornadoMemorySegment", NativeArrays.class);
        Substitutes.register(API + "KernelContext", Contexts.class, MatrixUnits.class, Exact.class, Unknown.class);
        Substitutes.register(API + "types.HalfFloat", Halves.class);
        Substitutes.register(API + "tile.TileContext", Tiles.class);
        Substitutes.register(API + "exceptions.Debug", Printing.class);
    }

    /** The methods of {@code KernelContext} whose Java does all that they promise. */
    static final class Exact {
        private Exact() {}

        @Replaces("<init>*")
        static native void constructors();

        @Replaces("swizzle*")
        static native void swizzles();

        @Replaces("asyncCopy*")
        static native void copies();

        @Replaces("simdgroupMatrix*")
        static native void smallMatrices();

        @Replaces("matrixMultiply8x8*")
        static native void smallProducts();
    }

    /** The Java of any other member may be a placeholder, which would compile and give a wrong result. */
    static final class Unknown {
        private Unknown() {}

        @Replaces("*")
        static void refuse() {
            Intrinsics.refuse(
                    "this member of KernelContext is not supported by Zonda's back end for TornadoVM",
                    "use another; for a grid barrier or a launch from the device, make a second task");
        }
    }

    /** In TornadoVM's kernels this method gives a half. As an integer that is its bits, and as a float its value. */
    static final class Halves {
        private Halves() {}

        static float getHalfFloatValue(HalfFloat half) {
            return half.getFloat32();
        }
    }

    static final class Tiles {
        private Tiles() {}

        @Replaces("*")
        static void refuse() {
            Intrinsics.refuse(
                    "TileContext is not supported by Zonda's back end for TornadoVM",
                    "use @Parallel loops or a KernelContext");
        }
    }

    static final class Printing {
        private Printing() {}

        static void printf(String format, Object[] arguments) {
            Debug.printf(format, arguments);
        }
    }
}
