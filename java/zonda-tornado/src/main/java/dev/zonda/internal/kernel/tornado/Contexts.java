package dev.zonda.internal.kernel.tornado;

import dev.zonda.Atomics;
import dev.zonda.internal.kernel.Intrinsics;
import dev.zonda.internal.kernel.Replaces;
import uk.ac.manchester.tornado.api.types.HalfFloat;
import uk.ac.manchester.tornado.api.types.arrays.DoubleArray;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.arrays.IntArray;
import uk.ac.manchester.tornado.api.types.arrays.LongArray;
import uk.ac.manchester.tornado.api.types.vectors.Half2;

/** Stands in for {@code KernelContext}, whose fields and methods are mostly placeholders. */
final class Contexts {
    private Contexts() {}

    @Replaces("globalIdx")
    static Integer globalIdx() {
        return Intrinsics.group(0) * Intrinsics.groupSize(0) + Intrinsics.local(0);
    }

    @Replaces("globalIdy")
    static Integer globalIdy() {
        return Intrinsics.group(1) * Intrinsics.groupSize(1) + Intrinsics.local(1);
    }

    @Replaces("globalIdz")
    static Integer globalIdz() {
        return Intrinsics.group(2) * Intrinsics.groupSize(2) + Intrinsics.local(2);
    }

    @Replaces("groupIdx")
    static Integer groupIdx() {
        return Intrinsics.group(0);
    }

    @Replaces("groupIdy")
    static Integer groupIdy() {
        return Intrinsics.group(1);
    }

    @Replaces("groupIdz")
    static Integer groupIdz() {
        return Intrinsics.group(2);
    }

    @Replaces("localIdx")
    static Integer localIdx() {
        return Intrinsics.local(0);
    }

    @Replaces("localIdy")
    static Integer localIdy() {
        return Intrinsics.local(1);
    }

    @Replaces("localIdz")
    static Integer localIdz() {
        return Intrinsics.local(2);
    }

    @Replaces("globalGroupSizeX")
    static Integer globalGroupSizeX() {
        return Intrinsics.groupCount(0) * Intrinsics.groupSize(0);
    }

    @Replaces("globalGroupSizeY")
    static Integer globalGroupSizeY() {
        return Intrinsics.groupCount(1) * Intrinsics.groupSize(1);
    }

    @Replaces("globalGroupSizeZ")
    static Integer globalGroupSizeZ() {
        return Intrinsics.groupCount(2) * Intrinsics.groupSize(2);
    }

    @Replaces("localGroupSizeX")
    static Integer localGroupSizeX() {
        return Intrinsics.groupSize(0);
    }

    @Replaces("localGroupSizeY")
    static Integer localGroupSizeY() {
        return Intrinsics.groupSize(1);
    }

    @Replaces("localGroupSizeZ")
    static Integer localGroupSizeZ() {
        return Intrinsics.groupSize(2);
    }

    static void localBarrier(Object context) {
        Warp.keepInStep();
        Intrinsics.barrier();
    }

    static void globalBarrier(Object context) {
        Warp.keepInStep();
        Intrinsics.barrier();
    }

    static byte[] allocateByteLocalArray(Object context, int length) {
        return Intrinsics.localBytes(length);
    }

    static int[] allocateIntLocalArray(Object context, int length) {
        return Intrinsics.localInts(length);
    }

    static long[] allocateLongLocalArray(Object context, int length) {
        return Intrinsics.localLongs(length);
    }

    static float[] allocateFloatLocalArray(Object context, int length) {
        return Intrinsics.localFloats(length);
    }

    static double[] allocateDoubleLocalArray(Object context, int length) {
        return Intrinsics.localDoubles(length);
    }

    static HalfFloat[] allocateHalfFloatLocalArray(Object context, int length) {
        return Intrinsics.asArray(HalfFloat[].class, new LocalHalves(Intrinsics.localShorts(length)));
    }

    static Half2[] allocateHalf2LocalArray(Object context, int length) {
        return Intrinsics.asArray(Half2[].class, new LocalHalfPairs(Intrinsics.localInts(length)));
    }

    static void atomicAdd(Object context, int[] array, int index, int value) {
        Atomics.add(array, index, value);
    }

    static void atomicAdd(Object context, IntArray array, int index, int value) {
        Intrinsics.add(NativeArrays.memory(array), NativeArrays.position(array, index), value);
    }

    static void atomicAdd(Object context, LongArray array, int index, long value) {
        Intrinsics.add(NativeArrays.memory(array), NativeArrays.position(array, index), value);
    }

    static void atomicAdd(Object context, FloatArray array, int index, float value) {
        Intrinsics.add(NativeArrays.memory(array), NativeArrays.position(array, index), value);
    }

    static void atomicAdd(Object context, DoubleArray array, int index, double value) {
        Intrinsics.add(NativeArrays.memory(array), NativeArrays.position(array, index), value);
    }

    static int atomicMin(Object context, int[] array, int index, int value) {
        return Atomics.min(array, index, value);
    }

    static int atomicMax(Object context, int[] array, int index, int value) {
        return Atomics.max(array, index, value);
    }

    static int atomicExchange(Object context, int[] array, int index, int value) {
        return Atomics.exchange(array, index, value);
    }

    @Replaces("atomicCAS([IIII)")
    static int compareAndSwap(Object context, int[] array, int index, int expected, int value) {
        return Intrinsics.compareAndExchange(array, index, expected, value);
    }

    static int simdBallot(Object context, boolean vote) {
        return Warp.ballot(vote);
    }

    static boolean simdAny(Object context, boolean vote) {
        return Warp.ballot(vote) != 0;
    }

    static boolean simdAll(Object context, boolean vote) {
        return Warp.ballot(!vote) == 0;
    }

    static float simdSum(Object context, float value) {
        float total = value;
        for (int distance = Warp.WIDTH / 2; distance > 0; distance /= 2) {
            total += Warp.shuffle(total, Warp.lane() ^ distance);
        }
        return total;
    }

    static float simdShuffleDown(Object context, float value, int distance) {
        int lane = Warp.lane();
        return Warp.shuffle(value, lane + distance < Warp.WIDTH ? lane + distance : lane);
    }

    static float simdBroadcastFirst(Object context, float value) {
        return Warp.shuffle(value, 0);
    }
}
