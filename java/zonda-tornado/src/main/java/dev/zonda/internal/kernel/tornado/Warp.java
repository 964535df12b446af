package dev.zonda.internal.kernel.tornado;

import dev.zonda.internal.kernel.Intrinsics;

/** The 32 work-items that the API's simd and mma methods take to run together. */
final class Warp {
    static final int WIDTH = 32;

    private Warp() {}

    static int lane() {
        int row = Intrinsics.local(2) * Intrinsics.groupSize(1) + Intrinsics.local(1);
        return (row * Intrinsics.groupSize(0) + Intrinsics.local(0)) & (WIDTH - 1);
    }

    static float shuffle(float value, int lane) {
        if (!Intrinsics.requireSubGroups(WIDTH)) {
            Intrinsics.refuse(
                    "the simd methods need sub-groups of 32, which this device or group size lacks",
                    "make the local size a multiple of 32, or use a local array and barriers");
        }
        return Intrinsics.shuffle(value, lane);
    }
}
