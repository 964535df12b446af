package dev.zonda.internal.kernel.tornado;

import dev.zonda.Debug;
import dev.zonda.internal.kernel.Substitutes;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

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
        Substitutes.register(API + "KernelContext", Contexts.class, MatrixUnits.class);
        Substitutes.register(API + "exceptions.Debug", Printing.class);
        Substitutes.register(AtomicInteger.class.getName(), Counters.class);
    }

    static final class Printing {
        private Printing() {}

        static void printf(String format, Object[] arguments) {
            Debug.printf(format, arguments);
        }
    }
}
