package dev.zonda.internal.kernel.tornado;

import dev.zonda.internal.kernel.Intrinsics;
import uk.ac.manchester.tornado.api.types.HalfFloat;
import uk.ac.manchester.tornado.api.types.arrays.FloatArray;
import uk.ac.manchester.tornado.api.types.arrays.HalfFloatArray;
import uk.ac.manchester.tornado.api.types.arrays.IntArray;

/** Stands in for the mma methods of {@code KernelContext}, on any device. Each method has one shape, so that is not read. */
final class MatrixUnits {
    private MatrixUnits() {}

    static float[] mmaFragment(Object context, float value) {
        return new float[] {value, value, value, value};
    }

    static int[] mmaFragmentInt(Object context, int value) {
        return new int[] {value, value, value, value};
    }

    static HalfFloat[] mmaLoadA(Object context, int[] tile, int depth) {
        return mmaLoadA(context, tile, depth, 0);
    }

    static HalfFloat[] mmaLoadA(Object context, int[] tile, int depth, int byteOffset) {
        return halves(Fragment.rowsOf(tile, byteOffset), depth);
    }

    static HalfFloat[] mmaLoadA(Object context, HalfFloatArray matrix, int row, int column, int stride) {
        return halves(Fragment.rowsOf(matrix, row * stride + column, stride), Fragment.SLOTS);
    }

    static HalfFloat[] mmaLoadB(Object context, HalfFloatArray matrix, int row, int column, int stride) {
        return halves(Fragment.columnsOf(matrix, row * stride + column, stride), Fragment.SLOTS);
    }

    static HalfFloat[] mmaLoadB(Object context, int[] tile, int depth) {
        return mmaLoadB(context, tile, depth, 0);
    }

    static HalfFloat[] mmaLoadB(Object context, int[] tile, int depth, int byteOffset) {
        return halves(Fragment.columnsOf(tile, byteOffset), depth);
    }

    static HalfFloat[] mmaLoadBSwizzled(Object context, HalfFloat[] tile, int depth) {
        return mmaLoadBSwizzled(context, tile, depth, 0);
    }

    static HalfFloat[] mmaLoadBSwizzled(Object context, HalfFloat[] tile, int depth, int byteOffset) {
        return halves(Fragment.columnsOfSwizzled(tile, byteOffset), depth);
    }

    static byte[] mmaLoadAInt8(Object context, int[] tile, int depth) {
        return mmaLoadAInt8(context, tile, depth, 0);
    }

    static byte[] mmaLoadAInt8(Object context, int[] tile, int depth, int byteOffset) {
        return bytes(Fragment.rowsOf(tile, byteOffset), depth);
    }

    static byte[] mmaLoadBInt8(Object context, int[] tile, int depth) {
        return mmaLoadBInt8(context, tile, depth, 0);
    }

    static byte[] mmaLoadBInt8(Object context, int[] tile, int depth, int byteOffset) {
        return bytes(Fragment.columnsOf(tile, byteOffset), depth);
    }

    static byte[] mmaLoadAFP8(Object context, int[] tile, int depth) {
        return mmaLoadAInt8(context, tile, depth);
    }

    static byte[] mmaLoadBFP8(Object context, int[] tile, int depth) {
        return mmaLoadBInt8(context, tile, depth);
    }

    private static HalfFloat[] halves(Fragment fragment, int depth) {
        if (depth != Fragment.SLOTS) {
            throw new IllegalArgumentException("The K of a tile of 16-bit numbers must be 16");
        }
        return Intrinsics.asArray(HalfFloat[].class, fragment);
    }

    private static byte[] bytes(Fragment fragment, int depth) {
        if (depth != 2 * Fragment.SLOTS) {
            throw new IllegalArgumentException("The K of a tile of 8-bit numbers must be 32");
        }
        return Intrinsics.asArray(byte[].class, fragment);
    }

    static float[] mma(Object context, HalfFloat[] a, HalfFloat[] b, float[] c, Object shape) {
        return TileProducts.ofHalves(a, b, c);
    }

    static float[] mmaBF16(Object context, HalfFloat[] a, HalfFloat[] b, float[] c, Object shape) {
        return TileProducts.ofBFloat16s(a, b, c);
    }

    static float[] mmaFP8E4M3(Object context, byte[] a, byte[] b, float[] c, Object shape) {
        return TileProducts.ofE4m3s(a, b, c);
    }

    static float[] mmaFP8E5M2(Object context, byte[] a, byte[] b, float[] c, Object shape) {
        return TileProducts.ofE5m2s(a, b, c);
    }

    static int[] mmaInt8(Object context, byte[] a, byte[] b, int[] c, Object shape) {
        return TileProducts.ofBytes(a, b, c);
    }

    static void mmaStore(Object context, float[] results, FloatArray matrix, int row, int column, int stride) {
        for (int i = 0; i < TileProducts.RESULTS; i++) {
            matrix.set(TileProducts.position(i, row, column, stride), results[i]);
        }
    }

    static void mmaStoreInt(Object context, int[] results, IntArray matrix, int row, int column, int stride) {
        for (int i = 0; i < TileProducts.RESULTS; i++) {
            matrix.set(TileProducts.position(i, row, column, stride), results[i]);
        }
    }

    static void mmaStoreBSwizzled(
            Object context, HalfFloat[] tile, int row, int column, int stride, HalfFloat value, int byteOffset) {
        tile[Fragment.swizzled(row * stride + column, byteOffset)] = value;
    }
}
