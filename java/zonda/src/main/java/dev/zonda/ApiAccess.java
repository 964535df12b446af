package dev.zonda;

import dev.zonda.internal.Access;
import dev.zonda.internal.Schema;
import dev.zonda.internal.Schema.MatrixFactors;
import dev.zonda.internal.Storage;
import dev.zonda.internal.bridge.Launch;
import dev.zonda.internal.tensor.Layout;
import java.util.List;

/** Opens a few members of this package to the internal ones, without making them public. */
final class ApiAccess extends Access {
    @Override
    public int handle(Device device) {
        return device.handle();
    }

    @Override
    public Schema.Options options(Device device) {
        return device.options();
    }

    @Override
    public Device queueing(Device device) {
        return device.queueing();
    }

    @Override
    public Device withOptions(Device device, Schema.Options options) {
        return device.withOptions(options);
    }

    @Override
    public void disown(Tensor tensor) {
        TensorScope.forget(tensor.storage);
    }

    @Override
    public int lanes(Device device) {
        return device.lanes();
    }

    @Override
    public int subGroupSize(Device device) {
        return device.subGroupSize();
    }

    @Override
    public void run(Device device, Schema.Loop range, Object kernel) {
        device.run(new Launch(range, kernel, null));
    }

    @Override
    public boolean hasWideRegisterFile(Device device) {
        return device.hasWideRegisterFile();
    }

    @Override
    public MatrixFactors matrixFactors(Device device) {
        return device.matrixFactors();
    }

    @Override
    public Storage open(Tensor tensor) {
        tensor.requireOpen();
        return tensor.storage;
    }

    @Override
    public long byteOffset(Tensor tensor) {
        return tensor.byteOffset();
    }

    @Override
    public Storage storage(Tensor tensor) {
        return tensor.storage;
    }

    @Override
    public Layout layout(Tensor tensor) {
        return tensor.layout;
    }

    @Override
    public long capacity(Tensor tensor) {
        return tensor.capacity;
    }

    @Override
    public Tensor over(Device device, Storage storage, Layout layout, Tensor parent) {
        return Tensor.over(device, storage, layout, parent);
    }

    @Override
    public NativeQueue queue(Device device, List<Tensor> tensors, long queue, long context, long deviceHandle) {
        return new NativeQueue(device, tensors, queue, context, deviceHandle);
    }
}
