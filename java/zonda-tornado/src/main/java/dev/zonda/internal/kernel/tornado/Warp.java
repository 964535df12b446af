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

    /** Programs that were written on NVIDIA's GPUs leave out barriers that 32 neighbours do not need there. */
    static void keepInStep() {
        if (Intrinsics.groupSize(0) % WIDTH == 0) {
            Intrinsics.requireSubGroups(WIDTH);
        }
    }

    static float shuffle(float value, int lane) {
        require();
        return Intrinsics.shuffle(value, lane);
    }

    /** A bit for each lane, set where it votes yes. */
    static int ballot(boolean vote) {
        require();
        int votes = vote ? 1 << lane() : 0;
        for (int distance = WIDTH / 2; distance > 0; distance /= 2) {
            votes |= Intrinsics.shuffle(votes, lane() ^ distance);
        }
        return votes;
    }

    private static void require() {
        if (!Intrinsics.requireSubGroups(WIDTH)) {
            Intrinsics.refuse(
                    "the simd methods need sub-groups of 32, which this device or group size lacks",
                    "make the local size a multiple of 32, or use a local array and barriers");
        }
    }
}
