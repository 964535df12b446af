package dev.zonda.conformance;

import dev.zonda.ByteTensor;
import dev.zonda.Device;
import dev.zonda.Fft;
import dev.zonda.FloatTensor;
import dev.zonda.Gemm;
import dev.zonda.IntTensor;
import dev.zonda.LibraryCall;
import dev.zonda.Plan;
import dev.zonda.Solve;
import dev.zonda.SparseMatrix;
import dev.zonda.SparseProduct;
import dev.zonda.TaskGraph;
import dev.zonda.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Runs library calls on the current device, alone and in a plan. It prints who took each, and whether the results are
 * those of the CPU device. An argument is a pattern for the names of the calls to run.
 */
public final class LibraryCalls {
    private final String chosen;

    private LibraryCalls(String chosen) {
        this.chosen = chosen;
    }

    public static void main(String[] arguments) {
        LibraryCalls calls = new LibraryCalls(arguments.length > 0 ? arguments[0] : ".*");
        calls.transforms();
        calls.solves();
        calls.refusals();
        calls.sparseProducts();
        calls.narrowProducts();
    }

    /** Small integers, the same on each device. */
    private static FloatTensor numbers(Device device, int... shape) {
        Random random = new Random(shape[0]);
        float[] all = new float[IntStream.of(shape).reduce(1, (a, b) -> a * b)];
        for (int i = 0; i < all.length; i++) {
            all[i] = random.nextInt(256) - 128;
        }
        return FloatTensor.of(device, all, IntStream.of(shape).asLongStream().toArray());
    }

    /** Positive definite, and far from singular. */
    private static FloatTensor dominant(Device device, int count, int n) {
        float[] all = new float[count * n * n];
        for (int i = 0; i < all.length; i++) {
            int row = i / n % n;
            all[i] = row == i % n ? 9 * n + i / n : (row * (i % n) + i / n / n) % 5;
        }
        return FloatTensor.of(device, all, count, n, n);
    }

    /** Its columns are in no order and repeat, and its second row is empty. */
    private static SparseMatrix sparse(Device device) {
        IntTensor starts = IntTensor.of(device, new int[] {0, 5, 5, 7});
        return SparseMatrix.csr(starts, IntTensor.of(device, new int[] {1, 0, 1, 1, 0, 0, 0}), numbers(device, 7), 2);
    }

    /** An output that must not be read. */
    private static FloatTensor spoiled(Device device, long... shape) {
        return FloatTensor.full(device, Float.NaN, shape);
    }

    private void transforms() {
        check("fft", it -> Fft.of(Fft.Kind.FORWARD, numbers(it, 3, 64, 2), spoiled(it, 3, 64, 2)));
        check("fft of one", it -> Fft.of(Fft.Kind.FORWARD, numbers(it, 1, 2), spoiled(it, 1, 2)));
        check(
                "fft apart",
                it -> Fft.of(Fft.Kind.INVERSE, numbers(it, 2, 8, 3, 4, 2), spoiled(it, 2, 8, 3, 4, 2), 1, 3));
        check("fft of reals", it -> Fft.of(Fft.Kind.FORWARD_REAL, numbers(it, 2, 4, 7), spoiled(it, 2, 4, 4, 2), 1, 2));
        check("fft to reals", it -> Fft.of(Fft.Kind.INVERSE_REAL, numbers(it, 3, 5, 2), spoiled(it, 3, 8)));
        check("view fft", it -> Fft.of(Fft.Kind.FORWARD, numbers(it, 2, 4).transpose(), spoiled(it, 4, 2)));
    }

    private void solves() {
        check("lu", it -> Solve.lu(dominant(it, 1, 20), numbers(it, 1, 3, 20).transpose(), spoiled(it, 1, 20, 3)));
        check("lu of one", it -> Solve.lu(dominant(it, 1, 1), numbers(it, 1, 1, 1), spoiled(it, 1, 1, 1)));
        check("lu of a batch", it -> Solve.lu(dominant(it, 2, 128), numbers(it, 2, 128, 2), spoiled(it, 2, 128, 2)));
        check("cholesky", it -> Solve.cholesky(dominant(it, 2, 128), numbers(it, 2, 128, 2), spoiled(it, 2, 128, 2)));
    }

    /** The middle matrix of a batch has a row and a column of zeros, or of NaNs. */
    private void refusals() {
        if (!"refusals".matches(chosen)) {
            return;
        }
        Device device = Device.current();
        FloatTensor b = numbers(device, 3, 128, 1);
        for (float value : new float[] {0, Float.NaN}) {
            FloatTensor a = dominant(device, 3, 128);
            a.select(0, 1).select(0, 70).fill(value);
            a.select(0, 1).select(1, 70).fill(value);
            for (LibraryCall call : List.of(Solve.lu(a, b, b.copy()), Solve.cholesky(a, b, b.copy()))) {
                String start = device.providerOf(call) + " with " + value + ": ";
                try {
                    device.call(call);
                    FloatTensor x = (FloatTensor) call.outputs().get(0);
                    System.out.println(
                            start + x.get(1, 0, 0) + (Float.isFinite(x.get(2, 0, 0)) ? " alone" : " in all"));
                } catch (ArithmeticException refusal) {
                    System.out.println(start + refusal.getMessage());
                }
            }
        }
    }

    private void sparseProducts() {
        check("sparse", it -> SparseProduct.of(sparse(it), numbers(it, 2), spoiled(it, 3)));
        check(
                "sparse by a column",
                it -> SparseProduct.of(sparse(it), numbers(it, 2, 3).select(1, 1), spoiled(it, 3)));
        check(
                "sparse by a matrix",
                it -> SparseProduct.of(sparse(it), numbers(it, 2, 9).slice(1, 1, 5), spoiled(it, 3, 4))
                        .alpha(3));
        check(
                "view sparse",
                it -> SparseProduct.of(sparse(it), numbers(it, 4, 2).transpose(), spoiled(it, 3, 4)));
    }

    private void narrowProducts() {
        check("bytes", it -> {
            ByteTensor a = numbers(it, 2, 33, 5001).toByte();
            return Gemm.of(a, a.transpose(), IntTensor.zeros(it, 2, 33, 33));
        });
        check(
                "bfloat16",
                it -> Gemm.of(
                        numbers(it, 9, 70).toBFloat16(), numbers(it, 70, 5).toBFloat16(), spoiled(it, 9, 5)));
    }

    private void check(String name, Function<Device, LibraryCall> make) {
        if (!name.matches(chosen)) {
            return;
        }
        Device cpu = Device.byId("cpu");
        LibraryCall reference = make.apply(cpu);
        cpu.call(reference);
        Device device = Device.current();
        LibraryCall alone = make.apply(device);
        device.call(alone);
        LibraryCall planned = make.apply(device);
        try (Plan plan = new TaskGraph().call(name, planned).compile(device)) {
            plan.run();
            plan.run();
        }
        boolean right = agree(reference, alone) && agree(reference, planned);
        String provider = device.providerOf(alone);
        System.out.println(name + " by " + provider + (right ? " is right" : " is wrong"));
        try {
            device.withProvider("onemkl").providerOf(alone);
        } catch (IllegalArgumentException refusal) {
            System.out.println(refusal.getMessage());
        }
    }

    private static boolean agree(LibraryCall reference, LibraryCall call) {
        Tensor result = call.outputs().get(0);
        if (result instanceof IntTensor ints) {
            return Arrays.equals(((IntTensor) reference.outputs().get(0)).toArray(), ints.toArray());
        }
        float[] expected = ((FloatTensor) reference.outputs().get(0)).toArray();
        float[] actual = ((FloatTensor) result).toArray();
        double largest = IntStream.range(0, expected.length)
                .mapToDouble(i -> Math.abs(expected[i]))
                .max()
                .orElseThrow();
        return IntStream.range(0, expected.length).allMatch(i -> Math.abs(actual[i] - expected[i]) <= 1e-5 * largest);
    }
}
