package dev.zonda.internal.kernel;

import java.util.Arrays;

/** Numbers objects from 0, by identity. One that is sealed may be read by many threads, and be continued by others. */
final class Identities {
    Object[] objects;
    int size;

    /** It has numbered the first {@link #first} objects. */
    private final Identities earlier;

    private final int first;
    /** Open addressing, with one more than the number of each of the rest. */
    private int[] index = new int[16];

    Identities() {
        objects = new Object[8];
        earlier = null;
        first = 0;
    }

    /** Goes on from one that is sealed. Its array is full, and so is copied before anything is added. */
    Identities(Identities earlier) {
        this.earlier = earlier;
        objects = earlier.objects;
        size = first = earlier.size;
    }

    /** Nothing is added after this. */
    Identities seal() {
        if (objects.length > size) {
            objects = Arrays.copyOf(objects, size);
        }
        return this;
    }

    /** Its number, or else -1. */
    int find(Object object) {
        int number = earlier == null ? -1 : earlier.find(object);
        return number >= 0 ? number : index[slotOf(object)] - 1;
    }

    /** Gives it a number, unless it has one. */
    int add(Object object) {
        int number = find(object);
        if (number >= 0) {
            return number;
        }
        if (size == objects.length) {
            objects = Arrays.copyOf(objects, Math.max(8, 2 * size));
        }
        if (size - first >= index.length / 2) {
            index = new int[Math.multiplyExact(index.length, 2)];
            for (int known = first; known < size; known++) {
                index[slotOf(objects[known])] = known + 1;
            }
        }
        index[slotOf(object)] = size + 1;
        objects[size] = object;
        return size++;
    }

    private int slotOf(Object object) {
        int mask = index.length - 1;
        int slot = System.identityHashCode(object) & mask;
        while (index[slot] != 0 && objects[index[slot] - 1] != object) {
            slot = (slot + 1) & mask;
        }
        return slot;
    }
}
