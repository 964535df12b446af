package dev.zonda.internal.library;

import dev.zonda.Device;
import dev.zonda.LibraryCall;
import dev.zonda.LibraryProvider;
import dev.zonda.Tensor;
import dev.zonda.internal.Access;
import dev.zonda.internal.Native;
import dev.zonda.internal.Schema;
import dev.zonda.internal.Schema.Support;
import dev.zonda.internal.Schema.Vendor;
import dev.zonda.internal.Wire;
import dev.zonda.internal.algorithms.Product;
import dev.zonda.internal.algorithms.Script;
import dev.zonda.internal.algorithms.VendorCall;
import dev.zonda.internal.algorithms.Vendors;
import dev.zonda.internal.algorithms.Vendors.Choice;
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

    /** The same for any other call of Zonda's own, whose routine offers its work to vendors. The caller releases the task. */
    public static Task ofScript(Device device, String forced, LibraryCall call, Consumer<Script> routine) {
        return task(device, forced, call, () -> {
            List<String> problems = new ArrayList<>();
            Script script =
                    new Script(device, among(device, forced, problems), unlessBuiltIn(device, forced)).write(routine);
            String provider = script.provider().orElse(BUILT_IN);
            if (forced != null && !forced.equals(provider)) {
                script.close();
                throw refusal(device, forced, call, problems);
            }
            return script.isOnlyVendors()
                    ? new Task(provider, script.steps())
                    : new Task(provider, script.steps(), () -> {}, script::close);
        });
    }

    /** An empty script, which gives what it can to vendors' libraries, unless the built-in provider is forced. */
    public static Script script(Device device, String forced) {
        return new Script(device, unlessBuiltIn(device, forced), unlessBuiltIn(device, forced));
    }

    private static Task task(Device device, String forced, LibraryCall call, Supplier<Task> own) {
        List<Tensor> inputs = List.copyOf(call.inputs());
        List<Tensor> outputs = List.copyOf(call.outputs());
        List<Tensor> tensors = new ArrayList<>(inputs);
        tensors.addAll(outputs);
        tensors.forEach(tensor -> Tensors.requireOn(tensor, device));
        Task chosen =
                chooseAdded(device, forced, call, inputs, outputs, tensors).orElseGet(own);
        return new Task(
                chosen.provider(),
                chosen.steps().stream()
                        .<Step>map(step -> new WhileOpen(tensors, step))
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
        List<String> problems = new ArrayList<>();
        Choice vendor = among(device, forced, problems).choose(products).orElse(null);
        if (vendor != null) {
            return new Task(
                    vendor.name(),
                    products.stream().map(it -> it.byVendor(vendor.number())).toList());
        }
        if (forced != null && !forced.equals(BUILT_IN)) {
            throw refusal(device, forced, call, problems);
        }
        return new Task(
                BUILT_IN,
                products.stream().flatMap(it -> it.builtIn(device).stream()).toList());
    }

    private static Vendors unlessBuiltIn(Device device, String forced) {
        return among(device, BUILT_IN.equals(forced) ? forced : null, new ArrayList<>());
    }

    /** The one that is forced, or else all. The problems get each reason that one gives for a refusal. */
    private static Vendors among(Device device, String forced, List<String> problems) {
        return parts -> {
            List<Vendor> all = BUILT_IN.equals(forced) ? List.of() : vendors(device);
            for (int number = 0; number < all.size(); number++) {
                Vendor vendor = all.get(number);
                if (forced == null || forced.equals(vendor.name())) {
                    Support support = new Support(vendor.problem(), 0);
                    for (int part = 0; part < parts.size() && support.problem().isEmpty(); part++) {
                        Support next = ask(device, number, parts.get(part));
                        support = new Support(next.problem(), Math.max(support.workspace(), next.workspace()));
                    }
                    if (support.problem().isEmpty()) {
                        return Optional.of(new Choice(vendor.name(), number, support.workspace()));
                    }
                    problems.add(support.problem());
                }
            }
            return Optional.empty();
        };
    }

    private static Support ask(Device device, int provider, VendorCall part) {
        long[] call = Wire.wordsOf(part.call()::write);
        return Support.read(new Wire(Native.providerSupports(Access.get().handle(device), provider, call)));
    }

    private static IllegalArgumentException refusal(
            Device device, String forced, LibraryCall call, List<String> problems) {
        Vendor vendor = vendors(device).stream()
                .filter(it -> it.name().equals(forced))
                .findAny()
                .orElse(null);
        if (vendor == null) {
            return new IllegalArgumentException(
                    device.id() + " has no provider \"" + forced + "\" for " + call + ". It has: " + names(device));
        }
        if (!vendor.problem().isEmpty()) {
            return new IllegalArgumentException(forced + " cannot be used on " + device.id() + ": " + vendor.problem());
        }
        return new IllegalArgumentException(forced + " does not support " + call + ": "
                + (problems.isEmpty()
                        ? "it has no such routine for these operands"
                        : problems.get(problems.size() - 1)));
    }

    /** A step holds storage, and so would not notice a view that has been closed. */
    private record WhileOpen(List<Tensor> tensors, Step step) implements Step {
        private Step checked() {
            tensors.forEach(Tensors::requireOpen);
            return step;
        }

        @Override
        public Schema.Step describe() {
            return checked().describe();
        }

        @Override
        public void start(Device device) {
            checked().start(device);
        }

        @Override
        public void run(Device device) {
            checked().run(device);
        }
    }

    private static List<Vendor> vendors(Device device) {
        return VENDORS.computeIfAbsent(
                Access.get().handle(device), handle -> Wire.listOf(Native.providers(handle), Vendor::read));
    }
}
