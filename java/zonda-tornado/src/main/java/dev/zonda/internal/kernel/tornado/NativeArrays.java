package dev.zonda.internal.kernel.tornado;

import dev.zonda.internal.kernel.Intrinsics;
import dev.zonda.internal.kernel.Replaces;
import java.util.Objects;
import uk.ac.manchester.tornado.api.types.arrays.TornadoNativeArray;

/** The fields of the off-heap arrays never change, though they are not final. Knowing so makes faster kernels. */
final class NativeArrays {
    private NativeArrays() {}

    @Replaces("segment")
    static Object segment(Object owner) {
        return Intrinsics.objectField(owner, "segment");
    }

    @Replaces("numberOfElements")
    static int size(Object array) {
        return (int) Intrinsics.field(array, "numberOfElements");
    }

    /** The field is a long in later versions of the API. */
    @Replaces("numberOfElements")
    static long longSize(Object array) {
        return Intrinsics.field(array, "numberOfElements");
    }

    /** A view is refused before it gets here. */
    static boolean isDeviceView(Object array) {
        return false;
    }

    @Replaces("baseIndex")
    static int baseIndex(TornadoNativeArray array) {
        return (int) TornadoNativeArray.ARRAY_HEADER / array.getElementSize();
    }

    /** An array that a task makes is in private memory, so its size must follow from the task's arguments. */
    @Replaces("<init>(JI)")
    static void allocate(Object owner, long bytes, int elements) {
        Intrinsics.setField(
                owner, "segment", new PrivateSegment(bytes, false, new long[Math.max(5, (int) (bytes + 7) / 8)]));
    }

    @Replaces("<init>(JJ)")
    static void allocate(Object owner, long bytes, long elements) {
        allocate(owner, bytes, (int) elements);
    }

    /** Has the fields of a segment that the compiler reads. */
    private record PrivateSegment(long length, boolean readOnly, long[] words) {}

    static Object memory(TornadoNativeArray array) {
        return segment(segment(array));
    }

    /** Of an element in its segment, counted in elements. */
    static int position(TornadoNativeArray array, int index) {
        return baseIndex(array) + Objects.checkIndex(index, array.getSize());
    }
}
