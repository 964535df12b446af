package dev.zonda.internal.kernel;

/** Stands in for the checks of {@code Objects} that format their messages. */
final class RangeChecks {
    private RangeChecks() {}

    static int checkFromToIndex(int from, int to, int length) {
        return (int) checkFromToIndex((long) from, to, length);
    }

    static long checkFromToIndex(long from, long to, long length) {
        if (from < 0 || from > to || to > length) {
            throw new IndexOutOfBoundsException("Range out of bounds");
        }
        return from;
    }

    static int checkFromIndexSize(int from, int size, int length) {
        return (int) checkFromIndexSize((long) from, size, length);
    }

    static long checkFromIndexSize(long from, long size, long length) {
        return checkFromToIndex(from, from + size, size < 0 ? -1 : length);
    }
}
