package dev.zonda.internal.kernel.tornado;

import dev.zonda.internal.kernel.ArrayStandIn;
import uk.ac.manchester.tornado.api.types.HalfFloat;

/** A {@code HalfFloat[]} in local memory, which holds values and not objects. */
record LocalHalves(short[] bits) implements ArrayStandIn {
    @Override
    public int length() {
        return bits.length;
    }

    @Override
    public Object get(int index) {
        return new HalfFloat(bits[index]);
    }

    @Override
    public void set(int index, Object value) {
        bits[index] = ((HalfFloat) value).getHalfFloatValue();
    }
}
