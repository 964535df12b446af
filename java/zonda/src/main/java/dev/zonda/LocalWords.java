package dev.zonda;

/**
 * An array in local memory, of ints or of longs. It has a gap after every 32 words, so that work-items that each take a
 * run of neighbours do not meet in one bank.
 */
record LocalWords(int[] narrow, long[] wide) {
    static LocalWords of(WorkItem item, int length, boolean wide) {
        return wide
                ? new LocalWords(null, item.localLongs(spaced(length)))
                : new LocalWords(item.localInts(spaced(length)), null);
    }

    long get(int index) {
        return wide != null ? wide[spaced(index)] : narrow[spaced(index)];
    }

    void set(int index, long bits) {
        if (wide != null) {
            wide[spaced(index)] = bits;
        } else {
            narrow[spaced(index)] = (int) bits;
        }
    }

    private static int spaced(int index) {
        return index + (index >>> 5);
    }
}
