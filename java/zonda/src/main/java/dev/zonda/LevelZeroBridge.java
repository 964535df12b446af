package dev.zonda;

import dev.zonda.internal.Bridge;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.Storage;
import java.util.Arrays;

/** Gives {@code dev.zonda.levelzero} what it needs of this package. {@link Bridge#get} loads it by name. */
final class LevelZeroBridge extends Bridge {
    static {
        set(new LevelZeroBridge());
    }

    private LevelZeroBridge() {}

    @Override
    public int handle(Device device) {
        return device.handle();
    }

    @Override
    public Storage storage(Tensor tensor) {
        tensor.requireOpen();
        return tensor.storage;
    }

    @Override
    public long offset(Tensor tensor) {
        return tensor.layout.offset;
    }

    @Override
    public <T extends Tensor> T borrow(Class<T> type, Device device, long[] shape, Lender lender) {
        ElementType element = Arrays.stream(ElementType.values())
                .filter(it -> type.getSimpleName().equalsIgnoreCase(it + "Tensor"))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException(type + " has no element type"));
        Layout layout = Layout.rowMajor(shape);
        Storage storage = new Storage(element, lender.storage(Math.multiplyExact(layout.size, element.bytes())));
        return type.cast(Tensor.over(device, storage, layout, null));
    }
}
