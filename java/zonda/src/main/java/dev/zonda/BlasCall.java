package dev.zonda;

import dev.zonda.internal.ElementType;
import dev.zonda.internal.Schema.Routine;
import dev.zonda.internal.algorithms.Product;
import dev.zonda.internal.bridge.Task;
import dev.zonda.internal.library.Providers;
import java.util.List;

/** A call that is a {@link Product}, and so one that vendors' libraries may take. */
abstract class BlasCall extends OwnCall {
    final Product product;

    /** What it last came to, since a call is often made again. */
    private volatile Choice latest;

    private record Choice(Device device, Task task) {}

    BlasCall(Product product, Tensor output, Tensor... inputs) {
        super(output, inputs);
        this.product = product;
        ElementType type = inputs[0].type();
        if (product.routine() != Routine.GEMM) {
            requireFloatsOrDoubles(inputs);
            return;
        }
        require(type.isFloating() || type == ElementType.BYTE, "it needs bytes, bfloat16s, halves, floats or doubles");
        require(inputs[1].type() == type, "the types differ");
        if (type == ElementType.BYTE) {
            require(output instanceof IntTensor, "products of bytes go to an IntTensor");
        } else {
            require(output.type() == type || type.bytes() == 2 && output instanceof FloatTensor, "the types differ");
        }
    }

    BlasCall(BlasCall call, Product product) {
        super(call);
        this.product = product;
    }

    /** The products that a provider is given, in turn. */
    List<Product> products() {
        return List.of(product);
    }

    @Override
    final Task task(Device device) {
        Choice choice = latest;
        if (choice == null || !choice.device.equals(device)) {
            choice = new Choice(device, Providers.ofProducts(device, device.provider(), this, products()));
            latest = choice;
        }
        return choice.task;
    }
}
