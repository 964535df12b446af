package dev.zonda.tornado;

import dev.zonda.DoubleTensor;
import dev.zonda.Fft;
import dev.zonda.FloatTensor;
import dev.zonda.TaskGraph;
import dev.zonda.Tensor;
import java.util.Set;

/** The calls of cuFFT. Each takes an input, an output, and either a length and a batch, or rows and columns. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
final class FftTasks {
    static final Set<String> FUNCTIONS = Set.of(
            "cufftForwardC2C",
            "cufftInverseC2C",
            "cufftForwardZ2Z",
            "cufftInverseZ2Z",
            "cufftForwardR2C",
            "cufftInverseC2R",
            "cufftForward2dC2C",
            "cufftInverse2dC2C");

    private FftTasks() {}

    static void addTo(TaskGraph graph, String name, String function, Operands given) {
        boolean planar = function.contains("2d");
        long rows = given.number(planar ? 2 : 3);
        long n = given.number(planar ? 3 : 2);
        Fft call = switch (function) {
            case "cufftForwardR2C" ->
                Fft.of(Fft.Kind.FORWARD_REAL, given.packed(0, rows, n), given.packed(1, rows, n / 2 + 1, 2));
            case "cufftInverseC2R" ->
                Fft.of(Fft.Kind.INVERSE_REAL, given.packed(0, rows, n / 2 + 1, 2), given.packed(1, rows, n));
            default ->
                Fft.of(
                        function.contains("Forward") ? Fft.Kind.FORWARD : Fft.Kind.INVERSE,
                        given.packed(0, rows, n, 2),
                        given.packed(1, rows, n, 2),
                        planar ? new int[] {0, 1} : new int[] {1});
        };
        graph.call(name, call);
        if (function.contains("Inverse")) {
            undoDivision(graph, name, call.outputs().get(0), planar ? rows * n : n);
        }
    }

    /** cuFFT's inverses do not divide by the number of points. */
    private static void undoDivision(TaskGraph graph, String name, Tensor output, long points) {
        if (output instanceof FloatTensor floats) {
            graph.forEach(name, floats.length(), i -> floats.set(i, floats.get(i) * points));
        } else {
            DoubleTensor doubles = (DoubleTensor) output;
            graph.forEach(name, doubles.length(), i -> doubles.set(i, doubles.get(i) * points));
        }
    }
}
