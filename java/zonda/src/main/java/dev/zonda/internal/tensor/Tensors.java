package dev.zonda.internal.tensor;

import dev.zonda.Device;
import dev.zonda.Tensor;
import dev.zonda.internal.Access;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.Storage;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.LongUnaryOperator;

/** Makes tensors, checks them and looks inside them, on the host. A kernel takes {@link Elements} instead. */
public final class Tensors {
    private Tensors() {}

    /** A contiguous tensor that holds anything. */
    public static Tensor allocate(Device device, ElementType type, long... shape) {
        Layout layout = Layout.rowMajor(shape);
        Storage storage = new Storage(Access.get().handle(device), type, layout.size);
        return Access.get().over(device, storage, layout, null);
    }

    /** A contiguous tensor, which is closed again if giving it its elements fails. */
    public static Tensor create(Device device, ElementType type, long[] shape, Consumer<Tensor> filling) {
        Tensor tensor = allocate(device, type, shape);
        boolean done = false;
        try {
            filling.accept(tensor);
            done = true;
            return tensor;
        } finally {
            if (!done) {
                tensor.close();
            }
        }
    }

    /** As {@link #create}, with the device and the type of another tensor. */
    public static <T extends Tensor> T createLike(T model, long[] shape, Consumer<Tensor> filling) {
        requireOpen(model);
        return like(model, create(model.device(), type(model), shape, filling));
    }

    /** A tensor that is known to have the type of another. */
    @SuppressWarnings("unchecked") // Each element type has one final class.
    public static <T extends Tensor> T like(T model, Tensor tensor) {
        return (T) model.getClass().cast(tensor);
    }

    /** A tensor over memory that is not Zonda's own. The lender takes a number of bytes, and gives a storage's handle. */
    public static <T extends Tensor> T borrow(Class<T> type, Device device, long[] shape, LongUnaryOperator lender) {
        ElementType element = Arrays.stream(ElementType.values())
                .filter(it -> type.getSimpleName().equalsIgnoreCase(it + "Tensor"))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException(type + " has no element type"));
        Layout layout = Layout.rowMajor(shape);
        Storage storage =
                Storage.borrowing(element, lender.applyAsLong(Math.multiplyExact(layout.size, element.bytes())));
        return type.cast(Access.get().over(device, storage, layout, null));
    }

    public static Tensor view(Tensor tensor, Layout layout) {
        return Access.get().over(tensor.device(), open(tensor), layout, tensor);
    }

    /** Any view of a tensor's storage that lies within it. The offset and strides count elements. */
    public static Tensor view(Tensor tensor, long offset, long[] shape, long[] strides) {
        Layout layout = new Layout(shape.clone(), strides.clone(), offset);
        long first = offset;
        long last = offset;
        for (int axis = 0; axis < shape.length; axis++) {
            long reach = Math.multiplyExact(shape[axis] - 1, strides[axis]);
            first = Math.addExact(first, Math.min(0, reach));
            last = Math.addExact(last, Math.max(0, reach));
        }
        if (layout.size > 0 && (first < 0 || last >= Access.get().capacity(tensor))) {
            throw new IllegalArgumentException("The view reaches outside its array");
        }
        return view(tensor, layout);
    }

    public static Layout layout(Tensor tensor) {
        return Access.get().layout(tensor);
    }

    public static Storage storage(Tensor tensor) {
        return Access.get().storage(tensor);
    }

    /** The storage, after checking that neither the tensor nor its parent is closed. */
    public static Storage open(Tensor tensor) {
        return Access.get().open(tensor);
    }

    public static ElementType type(Tensor tensor) {
        return storage(tensor).type();
    }

    public static String describe(Tensor tensor) {
        return tensor.getClass().getSimpleName() + Arrays.toString(layout(tensor).shape);
    }

    public static void requireOpen(Tensor tensor) {
        open(tensor);
    }

    public static void requireOn(Tensor tensor, Device device) {
        requireOpen(tensor);
        if (Access.get().handle(tensor.device()) != Access.get().handle(device)) {
            throw new IllegalArgumentException("A " + describe(tensor) + " is on "
                    + tensor.device().id() + ", and cannot be used on " + device.id());
        }
    }
}
