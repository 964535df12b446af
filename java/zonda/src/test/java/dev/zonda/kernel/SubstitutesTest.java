package dev.zonda.kernel;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.Kernel1D;
import dev.zonda.KernelCompileException;
import dev.zonda.internal.kernel.Intrinsics;
import dev.zonda.internal.kernel.Replaces;
import dev.zonda.internal.kernel.Substitutes;
import java.util.List;

/** How a substitute is chosen, for a library whose members change from one version to the next. */
class SubstitutesTest {
    static {
        Substitutes.register(Library.class.getName(), Known.class, Unknown.class);
    }

    private final Library library = new Library();
    private final long[] out = new long[3];

    static final class Library {
        long size = 1;
        int added = 2;

        long widened() {
            return 3;
        }

        int exact() {
            return 4;
        }

        int nowGivesAResult() {
            return 5;
        }
    }

    static final class Known {
        @Replaces("size")
        static int narrowSize(Object library) {
            return 10;
        }

        @Replaces("size")
        static long wideSize(Object library) {
            return 20;
        }

        static int widened(Object library) {
            return 30;
        }

        @Replaces("widened()")
        static long wide(Object library) {
            return 40;
        }

        @Replaces("exact*")
        static native void exact();

        static void nowGivesAResult(Object library) {}
    }

    static final class Unknown {
        @Replaces("*")
        static void refuse() {
            Intrinsics.refuse("the member is unknown", "use another");
        }
    }

    @EachDevice
    void theResultPicksTheSubstituteAndANativeOneKeepsTheOriginal(Device device) {
        device.forEach(1, i -> {
            out[0] = library.size;
            out[1] = library.widened();
            out[2] = library.exact();
        });
        assertArrayEquals(new long[] {20, 40, 4}, out);
    }

    @EachDevice
    void aStarTakesTheMembersThatNothingElseFits(Device device) {
        for (Kernel1D kernel :
                List.<Kernel1D>of(i -> out[i] = library.added, i -> out[i] = library.nowGivesAResult())) {
            String message = assertThrows(KernelCompileException.class, () -> device.forEach(1, kernel))
                    .getMessage();
            assertTrue(message.contains("member is unknown"), message);
        }
    }
}
