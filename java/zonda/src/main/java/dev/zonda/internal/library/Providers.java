package dev.zonda.internal.library;

import dev.zonda.Device;
import dev.zonda.LibraryCall;
import dev.zonda.LibraryProvider;
import dev.zonda.Tensor;
import dev.zonda.internal.Access;
import dev.zonda.internal.Native;
import dev.zonda.internal.Schema;
import dev.zonda.internal.Schema.Vendor;
import dev.zonda.internal.Wire;
import dev.zonda.internal.algorithms.Product;
import dev.zonda.internal.algorithms.Script;
import dev.zonda.internal.algorithms.VendorCall;
import dev.zonda.internal.bridge.Step;
import dev.zonda.internal.bridge.Task;
import dev.zonda.internal.bridge.Uses;
import dev.zonda.internal.tensor.Overlap;
import dev.zonda.internal.tensor.Tensors;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Chooses who carries out a library call: a provider that the user added, else a vendor's, else our own kernels. */
public final class Providers {
    private static final String BUILT_IN = "built-in";

    private static final Map<Integer, List<Vendor>> VENDORS = new ConcurrentHashMap<>();
    private static final ClassValue<List<LibraryProvider>> ADDED = new ClassValue<>() {
        @Override
        protected List<LibraryProvider> computeValue(Class<?> call) {
            return ServiceLoader.load(LibraryProvider.class, call.getClassLoader()).stream()
                    .map(ServiceLoader.Provider::get)
                    .toList();
        }
    };

    private Providers() {}

    public static List<String> names(Device device) {
        Stream<String> usable = vendors(device).stream()
                .filter(it -> it.blas() && it.problem().isEmpty())
                .map(Vendor::name);
        return Stream.concat(usable, Stream.of(BUILT_IN)).toList();
    }

    /**
     * What a user's own call comes to on a device.
     *
     * @param forced the name of the only provider to ask, or null to ask them all
     */
    public static Task ofForeign(Device device, String forced, LibraryCall call) {
        return task(device, forced, call, () -> {
            String among = forced == null ? "" : " named \"" + forced + "\"";
            throw new IllegalArgumentException("No LibraryProvider" + among + " supports "
                    + call.getClass().getName() + " on " + device.id());
        });
    }

    /** The same for a call of BLAS. */
    public static Task ofProducts(Device device, String forced, LibraryCall call, List<Product> products) {
        return task(device, forced, call, () -> multiply(device, forced, call, products));
    }

    /**
     * The same for any other call of Zonda's own. The caller releases the task.
     *
     * @param offered the call in the form that vendors take; empty if it has none
     */
    public static Task ofScript(
            Device device, String forced, LibraryCall call, List<VendorCall> offered, Consumer<Script> builtIn) {
        return task(
                device,
                forced,
                call,
                () -> chooseVendor(device, forced, call, offered.isEmpty() ? null : offered)
                        .orElseGet(() -> {
                            Script script = script(device, forced).write(builtIn);
                            return new Task(BUILT_IN, script.steps(), () -> {}, script::close);
                        }));
    }

    /** An empty script, which gives what it can to vendors' libraries, unless the built-in provider is forced. */
    public static Script script(Device device, String forced) {
        String only = BUILT_IN.equals(forced) ? forced : null;
        return new Script(
                device, part -> chooseVendor(device, only, null, List.of(part)).map(Task::steps));
    }

    private static Task task(Device device, String forced, LibraryCall call, Supplier<Task> own) {
        List<Tensor> inputs = List.copyOf(call.inputs());
        List<Tensor> outputs = List.copyOf(call.outputs());
        List<Tensor> tensors = new ArrayList<>(inputs);
        tensors.addAll(outputs);
        tensors.forEach(tensor -> Tensors.requireOn(tensor, device));
        Task chosen =
                chooseAdded(device, forced, call, inputs, outputs, tensors).orElseGet(own);
        // Steps hold storage, and so would not notice a view that has been closed.
        return new Task(
                chosen.provider(),
                chosen.steps().stream()
                        .<Step>map(step -> () -> {
                            tensors.forEach(Tensors::requireOpen);
                            return step.describe();
                        })
                        .toList(),
                chosen.afterRun(),
                chosen.release());
    }

    private static Optional<Task> chooseAdded(
            Device device,
            String forced,
            LibraryCall call,
            List<Tensor> inputs,
            List<Tensor> outputs,
            List<Tensor> tensors) {
        for (LibraryProvider added : ADDED.get(call.getClass())) {
            if ((forced == null || forced.equals(added.name())) && added.supports(device, call)) {
                Overlap.requireApart(inputs, outputs);
                Step.Callback callback = (queue, context, handle) ->
                        added.enqueue(Access.get().queue(device, tensors, queue, context, handle), call);
                Step step = () -> new Schema.Step.Callback(
                        Stream.concat(
                                        inputs.stream().map(it -> Uses.of(it, false)),
                                        outputs.stream().map(it -> Uses.of(it, true)))
                                .toList(),
                        callback);
                return Optional.of(new Task(added.name(), List.of(step)));
            }
        }
        return Optional.empty();
    }

    private static Task multiply(Device device, String forced, LibraryCall call, List<Product> products) {
        return chooseVendor(device, forced, call, products)
                .orElseGet(() -> new Task(
                        BUILT_IN,
                        products.stream()
                                .flatMap(it -> it.builtIn(device).stream())
                                .toList()));
    }

    /** Empty if the call falls to the built-in kernels. With null for its parts, no vendor can take it. */
    private static Optional<Task> chooseVendor(
            Device device, String forced, LibraryCall call, List<? extends VendorCall> parts) {
        if (BUILT_IN.equals(forced) || forced == null && parts == null) {
            return Optional.empty();
        }
        List<Vendor> vendors = vendors(device);
        for (int index = 0; index < vendors.size(); index++) {
            Vendor vendor = vendors.get(index);
            boolean wanted = vendor.name().equals(forced);
            if (wanted && !vendor.problem().isEmpty()) {
                throw new IllegalArgumentException(
                        forced + " cannot be used on " + device.id() + ": " + vendor.problem());
            }
            int provider = index;
            if ((wanted || forced == null && vendor.problem().isEmpty())
                    && parts != null
                    && parts.stream().allMatch(part -> supports(device, provider, part))) {
                return Optional.of(new Task(
                        vendor.name(),
                        parts.stream().map(it -> it.byVendor(provider)).toList()));
            }
            if (wanted) {
                throw new IllegalArgumentException(
                        forced + " does not support the types or the strides of " + call + ", or has no such routine");
            }
        }
        if (forced != null) {
            throw new IllegalArgumentException(
                    device.id() + " has no provider \"" + forced + "\" for " + call + ". It has: " + names(device));
        }
        return Optional.empty();
    }

    private static boolean supports(Device device, int provider, VendorCall part) {
        return part.suitsVendors()
                && Native.providerSupports(Access.get().handle(device), provider, Wire.wordsOf(part.call()::write));
    }

    private static List<Vendor> vendors(Device device) {
        return VENDORS.computeIfAbsent(
                Access.get().handle(device), handle -> Wire.listOf(Native.providers(handle), Vendor::read));
    }
}
