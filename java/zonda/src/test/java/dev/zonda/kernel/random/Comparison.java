package dev.zonda.kernel.random;

import dev.zonda.Device;
import dev.zonda.Kernel1D;
import dev.zonda.KernelCompileException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Runs generated kernels on a device and on the JVM, and counts the outcomes. */
final class Comparison {
    private static final int LAUNCHES = 2;

    final Map<Long, String> differences = new ConcurrentSkipListMap<>();
    final Map<Long, String> refusals = new ConcurrentSkipListMap<>();
    final AtomicInteger equal = new AtomicInteger();
    final AtomicInteger faulting = new AtomicInteger();
    /** How many launches ran their inner loops in each way. */
    private final Map<String, Integer> ways = new ConcurrentSkipListMap<>();

    private final Device device;

    Comparison(Device device) {
        this.device = device;
    }

    void compare(ClassLoader loader, String className) {
        long seed = Long.parseLong(className.replaceAll("\\D", ""));
        try {
            Object subject = loader.loadClass(className).getConstructor().newInstance();
            boolean faulted = false;
            for (int launch = 0; launch < LAUNCHES; launch++) {
                long data = seed * LAUNCHES + launch;
                if (subject instanceof Ledger.Subject sharing) {
                    faulted |= SharingComparison.compare(sharing, data, device);
                } else if (subject instanceof LoopSubject loops) {
                    faulted |= loops.compare(data, device, way -> ways.merge(way, 1, Integer::sum));
                } else {
                    faulted |= compare((Subject) subject, data);
                }
            }
            equal.incrementAndGet();
            faulting.addAndGet(faulted ? 1 : 0);
        } catch (KernelCompileException e) {
            // These kernels are small, so a device that cannot build one has been given bad code.
            (e.getMessage().contains("cannot be built") ? differences : refusals).put(seed, e.getMessage());
        } catch (OutOfMemoryError e) {
            // The JVM has more room than an iteration.
            refusals.put(seed, e.getMessage());
        } catch (ReflectiveOperationException | StackOverflowError | RuntimeException | AssertionError e) {
            differences.put(seed, e.toString());
        }
    }

    /** If iterations throw, the device must throw as one of them does; the others are then compared by themselves. */
    private boolean compare(Subject subject, long seed) {
        Data trial = new Data(seed);
        Set<String> faults = new HashSet<>();
        Kernel1D kernel = subject.kernel(trial);
        for (int i = 0; i < trial.count; i++) {
            try {
                kernel.run(i);
            } catch (RuntimeException e) {
                trial.live[i] = false;
                faults.add(describe(e));
            }
        }
        if (!faults.isEmpty()) {
            expectFault(subject, new Data(seed), faults);
        }
        Data expected = new Data(seed);
        Data actual = new Data(seed);
        System.arraycopy(trial.live, 0, expected.live, 0, trial.count);
        System.arraycopy(trial.live, 0, actual.live, 0, trial.count);
        IntStream.range(0, trial.count).forEach(subject.kernel(expected)::run);
        // Taken now, since both runs have the same statics.
        Snapshot snapshot = new Snapshot(subject, expected);
        device.forEach(actual.count, subject.kernel(actual));
        snapshot.requireEqual(new Snapshot(subject, actual));
        return !faults.isEmpty();
    }

    private void expectFault(Subject subject, Data data, Set<String> faults) {
        try {
            device.forEach(data.count, subject.kernel(data));
        } catch (KernelCompileException e) {
            throw e;
        } catch (RuntimeException e) {
            // Once the JVM has compiled a method, it may throw without a stack trace.
            if (faults.contains(describe(e)) || faults.contains(e.getClass().getName())) {
                return;
            }
            throw new AssertionError(
                    "threw %s (%s, suppressing %s), and not one of %s"
                            .formatted(describe(e), e, Arrays.toString(e.getSuppressed()), faults),
                    e);
        }
        throw new AssertionError("threw nothing, and not one of " + faults);
    }

    /** The class, the line of the generated code, and the message where the two must agree on it. */
    private static String describe(RuntimeException e) {
        // The JDKs word a bad index into a string differently.
        boolean worded = e instanceof IndexOutOfBoundsException && !(e instanceof StringIndexOutOfBoundsException)
                || e instanceof IllegalStateException;
        // On JDK 17, a buffer's message is null until the JVM has compiled the check, and then the index.
        String message = e.getMessage() == null || e.getMessage().matches("-?\\d+") ? "" : e.getMessage();
        return Arrays.stream(e.getStackTrace())
                .filter(frame -> frame.getClassName().startsWith("Random"))
                .map(frame ->
                        e.getClass().getName() + " at line " + frame.getLineNumber() + (worded ? ": " + message : ""))
                .findFirst()
                .orElse(e.getClass().getName());
    }

    @Override
    public String toString() {
        Map<String, Integer> reasons = new TreeMap<>();
        refusals.values()
                .forEach(message -> reasons.merge(message.lines().findFirst().orElse(""), 1, Integer::sum));
        StringBuilder text = new StringBuilder("%s: %d equal (%d of them with exceptions), %d different, %d refused"
                .formatted(device.id(), equal.get(), faulting.get(), differences.size(), refusals.size()));
        text.append(ways.isEmpty() ? "" : "; launches " + ways);
        reasons.forEach((reason, count) -> text.append("\n  refused %d: %s".formatted(count, reason)));
        if (!refusals.isEmpty()) {
            text.append("\n  refused seeds: ")
                    .append(refusals.keySet().stream().limit(20).toList());
        }
        differences.forEach((seed, how) -> text.append("\n  seed %d: %s".formatted(seed, how)));
        return text.toString();
    }
}
