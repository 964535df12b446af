package dev.zonda.internal.kernel.tornado;

import dev.zonda.internal.kernel.ArrayStandIn;
import uk.ac.manchester.tornado.api.types.HalfFloat;
import uk.ac.manchester.tornado.api.types.vectors.Half2;

/** A {@code Half2[]} in local memory, which holds values and not objects. */
record LocalHalfPairs(int[] bits) implements ArrayStandIn {
    @Override
    public int length() {
        return bits.length;
    }

    @Override
    public Object get(int index) {
        int pair = bits[index];
        return new Half2(new HalfFloat((short) pair), new HalfFloat((short) (pair >> 16)));
    }

    @Override
    public void set(int index, Object value) {
        Half2 pair = (Half2) value;
        bits[index] = pair.getX().getHalfFloatValue() & 0xffff | pair.getY().getHalfFloatValue() << 16;
    }
}
