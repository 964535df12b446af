package dev.zonda;

import dev.zonda.internal.tensor.Tensors;
import java.util.List;

/**
 * The driver's own objects behind a device, valid during one {@link LibraryProvider#enqueue}.
 *
 * <table>
 *   <caption>The handles, by the start of the device's id</caption>
 *   <tr><th></th><th>queue</th><th>context</th><th>device</th></tr>
 *   <tr><td>level-zero</td><td>an immediate command list</td><td>ze_context_handle_t</td><td>ze_device_handle_t</td></tr>
 *   <tr><td>cuda</td><td>CUstream</td><td>CUcontext, which is current</td><td>CUdevice</td></tr>
 *   <tr><td>opencl</td><td>cl_command_queue</td><td>cl_context</td><td>cl_device_id</td></tr>
 *   <tr><td>vulkan</td><td>Zonda's own, and of no use to a library</td><td>0</td><td>0</td></tr>
 *   <tr><td>cpu</td><td>0</td><td>0</td><td>0</td></tr>
 * </table>
 */
public final class NativeQueue {
    private final Device device;
    private final List<Tensor> tensors;
    private final long queueHandle;
    private final long contextHandle;
    private final long deviceHandle;

    NativeQueue(Device device, List<Tensor> tensors, long queueHandle, long contextHandle, long deviceHandle) {
        this.device = device;
        this.tensors = tensors;
        this.queueHandle = queueHandle;
        this.contextHandle = contextHandle;
        this.deviceHandle = deviceHandle;
    }

    /** The device that the call runs on. */
    public Device device() {
        return device;
    }

    /** The queue to put the work on. */
    public long queueHandle() {
        return queueHandle;
    }

    /** The context of the queue and of the tensors. */
    public long contextHandle() {
        return contextHandle;
    }

    /** The driver's name for the device. */
    public long deviceHandle() {
        return deviceHandle;
    }

    /**
     * The device's address of a tensor's first element. The others lie at its {@link Tensor#strides}.
     *
     * @throws IllegalArgumentException if the tensor is not among the call's inputs and outputs
     */
    public long address(Tensor tensor) {
        if (!tensors.contains(tensor)) {
            throw new IllegalArgumentException(
                    "The call does not list this " + Tensors.describe(tensor) + " as an input or output");
        }
        return tensor.open().addressInUse() + tensor.byteOffset();
    }
}
