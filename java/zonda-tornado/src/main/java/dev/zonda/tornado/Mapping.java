package dev.zonda.tornado;

import dev.zonda.ByteTensor;
import dev.zonda.DoubleTensor;
import dev.zonda.FloatTensor;
import dev.zonda.HalfTensor;
import dev.zonda.IntTensor;
import dev.zonda.Tensor;
import dev.zonda.internal.Mirror;
import dev.zonda.internal.tensor.Tensors;
import uk.ac.manchester.tornado.api.exceptions.TornadoRuntimeException;
import uk.ac.manchester.tornado.api.types.arrays.TornadoNativeArray;

/**
 * An array whose elements, on the device, are some of another's. Kernels take each array to be aligned and to overlap no
 * other, so the part has memory of its own, and is copied from the whole and back on the device.
 *
 * @param start in the elements of the whole, in bytes
 */
record Mapping(Buffer part, Buffer whole, long start) {
    static Mapping of(Object target, Object source, long offset) {
        if (!(target instanceof TornadoNativeArray part)
                || !(source instanceof TornadoNativeArray whole)
                || part == whole
                || part.getClass() != whole.getClass()) {
            throw new TornadoRuntimeException(
                    "mapOnDeviceMemoryRegion takes two different off-heap arrays of one class");
        }
        if (offset < 0 || offset > whole.getSize() - part.getSize()) {
            throw new TornadoRuntimeException(
                    "Cannot map " + part.getSize() + " elements at " + offset + " of an array of " + whole.getSize());
        }
        return new Mapping(Buffer.of(part), Buffer.of(whole), offset * whole.getElementSize());
    }

    boolean overlaps(Mapping other) {
        return whole.host() == other.whole.host()
                && start < other.start + other.bytes()
                && other.start < start + bytes();
    }

    private long bytes() {
        return part.bytes() - TornadoNativeArray.ARRAY_HEADER;
    }

    void refresh(Mirror ofPart, Mirror ofWhole) {
        copy(ofWhole, start, ofPart, 0);
    }

    void writeBack(Mirror ofPart, Mirror ofWhole) {
        copy(ofPart, 0, ofWhole, start);
    }

    private void copy(Mirror source, long sourceStart, Mirror target, long targetStart) {
        try (Tensor from = elements(source, sourceStart);
                Tensor to = elements(target, targetStart)) {
            switch (part.type()) {
                case HALF -> ((HalfTensor) to).copyFrom((HalfTensor) from);
                case FLOAT -> ((FloatTensor) to).copyFrom((FloatTensor) from);
                case DOUBLE -> ((DoubleTensor) to).copyFrom((DoubleTensor) from);
                case INT -> ((IntTensor) to).copyFrom((IntTensor) from);
                default -> ((ByteTensor) to).copyFrom((ByteTensor) from);
            }
        }
    }

    private Tensor elements(Mirror mirror, long from) {
        long size = part.type().bytes();
        return Tensors.view(
                mirror.tensor(),
                (TornadoNativeArray.ARRAY_HEADER + from) / size,
                new long[] {bytes() / size},
                new long[] {1});
    }
}
