package dev.zonda.conformance;

import dev.zonda.Device;
import dev.zonda.Fft;
import dev.zonda.FloatTensor;
import dev.zonda.IntTensor;
import dev.zonda.Linalg;
import dev.zonda.Solve;
import dev.zonda.SparseMatrix;
import dev.zonda.Tensor;
import dev.zonda.TensorFile;
import dev.zonda.TensorScope;
import dev.zonda.internal.tensor.Fusion;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Views;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Zonda's side of scipy_peer.py. Arguments: the folder of inputs, one for the results, and any provider to force. */
public final class ScipyCases {
    private ScipyCases() {}

    public static void main(String[] arguments) throws IOException {
        Device device = arguments.length > 2 ? Device.current().withProvider(arguments[2]) : Device.current();
        List<Path> files;
        try (Stream<Path> all = Files.list(Path.of(arguments[0]))) {
            files = all.sorted().toList();
        }
        for (int number = 0; number < files.size(); number++) {
            Path file = files.get(number);
            Path result = Path.of(arguments[1]).resolve(file.getFileName());
            String operation = file.getFileName().toString().split("[-.]")[1];
            TensorScope scope = TensorScope.open();
            try (scope) {
                if (operation.equals("market")) {
                    SparseMatrix.load(device, file).save(result);
                    continue;
                }
                Map<String, Tensor> given = TensorFile.load(device, file);
                if (number % 5 == 0) {
                    given.replaceAll((name, tensor) -> strided(tensor));
                }
                System.out.println("case " + operation + " " + describe(given));
                TensorFile.save(result, run(operation, given));
            } catch (RuntimeException failure) {
                throw new IllegalStateException(file.toString(), failure);
            }
        }
    }

    /** What decides whether a library takes a case: the shapes of its inputs, and which are views. */
    private static String describe(Map<String, Tensor> given) {
        return Stream.of("a", "b", "values", "x")
                .filter(given::containsKey)
                .map(given::get)
                .map(it -> Arrays.toString(it.shape()) + (it.isContiguous() ? "" : " strided"))
                .collect(Collectors.joining(" "));
    }

    /** The same elements, with the axes the other way round in memory. */
    private static Tensor strided(Tensor tensor) {
        int[] reversed =
                IntStream.range(0, tensor.rank()).map(axis -> -1 - axis).toArray();
        Tensor copy = Fusion.copy(Tensors.view(tensor, Views.permute(Tensors.layout(tensor), reversed)));
        return Tensors.view(copy, Views.permute(Tensors.layout(copy), reversed));
    }

    private static Map<String, Tensor> run(String operation, Map<String, Tensor> given) {
        Tensor a = given.get("a");
        Tensor b = given.get("b");
        Tensor x = given.get("x");
        int[] axes = given.containsKey("axes") ? given.get("axes").toInt().toArray() : null;
        return switch (operation) {
            case "fft" -> Map.of("forward", Fft.forward(x, axes), "inverse", Fft.inverse(x, axes));
            case "rfft" -> {
                Tensor spectrum = Fft.forwardReal(x, axes);
                Tensor turned = Tensors.view(spectrum, Views.slice(Tensors.layout(spectrum), -1, 1, -1, -1));
                // No library takes a view.
                Tensor packed = x.isContiguous() ? Fusion.copy(turned) : turned;
                yield Map.of(
                        "forward", spectrum, "inverse", Fft.inverseReal(packed, x.size(axes[axes.length - 1]), axes));
            }
            case "solve" -> Map.of("x", Linalg.solve(a, b));
            case "inverse" -> Map.of("x", Linalg.inverse(a));
            case "leastSquares" -> Map.of("x", Linalg.leastSquares(a, b));
            case "singular" ->
                Map.of(
                        "refusals",
                        IntTensor.full(
                                a.device(), refusals(() -> Linalg.inverse(a)) + refusals(() -> Linalg.cholesky(a))));
            case "lu" -> {
                Linalg.Lu<Tensor> lu = Linalg.lu(a);
                yield Map.of("lower", lu.lower(), "upper", lu.upper(), "rows", lu.rows());
            }
            case "qr" -> {
                Linalg.Qr<Tensor> qr = Linalg.qr(a);
                yield Map.of("q", qr.q(), "r", qr.r());
            }
            case "svd" -> {
                Linalg.Svd<Tensor> svd = Linalg.svd(a);
                yield Map.of("u", svd.u(), "s", svd.s(), "vt", svd.vt());
            }
            case "eigh" -> {
                Linalg.Eigh<Tensor> eigh = Linalg.eigh(a);
                yield Map.of("values", eigh.values(), "vectors", eigh.vectors());
            }
            case "cholesky" -> {
                long[] shape = a.shape();
                shape[shape.length - 1] = b.size(1);
                Tensor solution = Tensors.createLike(a, shape, it -> a.device().call(Solve.cholesky(a, b, it)));
                yield Map.of("lower", Linalg.cholesky(a), "x", solution);
            }
            case "sparse" -> sparse(given);
            case "rows" -> rows((FloatTensor) x);
            case "groups" -> groups((IntTensor) given.get("keys"), (FloatTensor) given.get("values"));
            case "copy" -> given;
            default -> throw new IllegalArgumentException(operation);
        };
    }

    private static int refusals(Runnable work) {
        try {
            work.run();
            return 0;
        } catch (ArithmeticException refusal) {
            return 1;
        }
    }

    private static Map<String, Tensor> sparse(Map<String, Tensor> given) {
        int[] shape = given.get("shape").toInt().toArray();
        SparseMatrix m = SparseMatrix.fromTriplets(
                (IntTensor) given.get("rows"),
                (IntTensor) given.get("columns"),
                given.get("values"),
                shape[0],
                shape[1]);
        return Map.of(
                "rowStarts", m.rowStarts(),
                "columns", m.columns(),
                "values", m.values(),
                "product", m.matmul(given.get("x")),
                "transposed", m.transpose().matmul(given.get("y")));
    }

    private static Map<String, Tensor> rows(FloatTensor x) {
        return Map.of(
                "softmax", x.softmax(1),
                "variance", x.variance(1),
                "order", x.argsortDescending(),
                "top", x.topK(Math.min(5, x.length(1)), 1).indices());
    }

    private static Map<String, Tensor> groups(IntTensor keys, FloatTensor values) {
        IntTensor distinct = keys.unique();
        FloatTensor sums = FloatTensor.zeros(keys.device(), distinct.size(), values.size(1));
        sums.scatterAdd(0, distinct.searchSorted(keys), values);
        return Map.of("keys", distinct, "sums", sums.filter(0, distinct.gt(0)));
    }
}
