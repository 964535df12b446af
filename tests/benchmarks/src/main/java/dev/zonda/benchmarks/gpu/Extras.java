package dev.zonda.benchmarks.gpu;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.Gemm;
import dev.zonda.IntTensor;
import dev.zonda.Plan;
import dev.zonda.TaskGraph;
import dev.zonda.TensorScope;
import dev.zonda.benchmarks.Measurement;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

/** What is measured beside the loops: libraries, overheads and tensor operations. */
final class Extras {
    /** {@code peer} is the name of a line in a peer's output. */
    record Extra(String title, String peer, Supplier<Measurement> measure) {}

    private static final int SMALL = 4096;
    private static final int ELEMENTS = 1 << 26;
    private static final int STREAMED = 1 << 28;
    private static final int KEYS = 1 << 20;

    private final Device device;
    private final Workloads data;

    Extras(Device device) {
        this.device = device;
        data = new Workloads(device);
    }

    List<Extra> againstC() {
        return List.of(
                new Extra(
                        "sum, against CUB",
                        "cub_sum",
                        () -> data.all().get("sum").get().measure()),
                new Extra("`sum[0] += x[i]`, against CUB", "cub_sum", this::sharedSum),
                new Extra("`hist[x[i]]++` with 256 bins, against CUB", "cub_histogram_256", () -> histogram(256)),
                new Extra("`hist[x[i]]++` with 4,096 bins, against CUB", "cub_histogram_4096", () -> histogram(4096)),
                new Extra("Gemm 4096, against cuBLAS from C", "cublas", () -> gemm("cublas")),
                new Extra("built-in Gemm 4096, against cuBLAS from C", "cublas", () -> gemm("built-in")),
                new Extra("empty forEach, against launch and wait", "launch", this::emptyLaunch),
                new Extra("plan of 20 small kernels, against 20 launches", "launches", this::smallPlan),
                new Extra("512 MB array to the device, against cudaMemcpy", "upload", this::upload));
    }

    List<Extra> againstPyTorch() {
        return List.of(
                new Extra("five-step chain, against PyTorch", "torch_chain", () -> {
                    FloatTensor x = data.random(ELEMENTS, 1);
                    FloatTensor y = data.random(ELEMENTS, 2);
                    return operation(() -> x.mul(2f).add(y).abs().sqrt().sub(1f).copy());
                }),
                new Extra("sum, against PyTorch", "torch_sum", () -> {
                    FloatTensor x = data.random(ELEMENTS, 1);
                    double[] total = new double[1];
                    return Measurement.of(() -> total[0] = x.sum(), total::clone);
                }),
                new Extra("`sums[keys[i]] += x[i]`, against PyTorch", "torch_index_add", this::scatterAdd),
                new Extra("cumsum, against PyTorch", "torch_cumsum", () -> operation(data.random(ELEMENTS, 1)::cumsum)),
                new Extra("sort, against PyTorch", "torch_sort", () -> operation(data.random(ELEMENTS, 1)::sort)));
    }

    private static Measurement operation(Supplier<FloatTensor> operation) {
        Runnable run = () -> {
            try (TensorScope scope = TensorScope.open()) {
                // Operations are queued until an element is read.
                FloatTensor result = scope.keep(operation.get());
                result.get(0);
                result.close();
            }
        };
        return Measurement.of(run, () -> Measurement.samplesOf(operation.get()));
    }

    /** CUB starts from zero at each call, so this does too. */
    private Measurement sharedSum() {
        FloatTensor x = data.random(STREAMED, 1);
        FloatTensor sum = FloatTensor.zeros(device, 1);
        Runnable run = () -> {
            sum.fill(0);
            device.forEach(STREAMED, i -> sum.set(0, sum.get(0) + x.get(i)));
        };
        return Measurement.of(run, () -> Measurement.samplesOf(sum));
    }

    private Measurement histogram(int bins) {
        IntTensor x = data.random(STREAMED, 1).mul(bins).toInt();
        IntTensor counts = IntTensor.zeros(device, bins);
        Runnable run = () -> {
            counts.fill(0);
            device.forEach(STREAMED, i -> counts.set(x.get(i), counts.get(x.get(i)) + 1));
        };
        return Measurement.of(run, () -> Measurement.samplesOf(counts));
    }

    private Measurement scatterAdd() {
        FloatTensor x = data.random(ELEMENTS, 1);
        IntTensor keys = data.random(ELEMENTS, 2).mul(KEYS).toInt();
        FloatTensor sums = FloatTensor.zeros(device, KEYS);
        return Measurement.of(
                () -> device.forEach(ELEMENTS, i -> sums.set(keys.get(i), sums.get(keys.get(i)) + x.get(i))),
                () -> Measurement.samplesOf(sums));
    }

    private Measurement gemm(String provider) {
        int n = 4096;
        FloatTensor c = FloatTensor.zeros(device, n, n);
        Gemm gemm = Gemm.of(
                data.random(n * n, 1).reshape(n, n), data.random(n * n, 2).reshape(n, n), c);
        Device forced = device.withProvider(provider);
        return Measurement.of(() -> forced.call(gemm), () -> Measurement.samplesOf(c));
    }

    private Measurement emptyLaunch() {
        return Measurement.of(() -> device.forEach(1, i -> {}), () -> new double[0]);
    }

    private Measurement smallPlan() {
        FloatTensor x = data.random(SMALL, 1);
        FloatTensor y = data.random(SMALL, 2);
        TaskGraph graph = new TaskGraph();
        for (int task = 0; task < 20; task++) {
            graph.forEach("saxpy", SMALL, i -> y.set(i, 0.75f * x.get(i) + y.get(i)));
        }
        try (Plan plan = graph.compile(device)) {
            return Measurement.of(plan::run, () -> Measurement.samplesOf(y));
        }
    }

    private Measurement upload() {
        float[] array = new float[1 << 27];
        Arrays.fill(array, 1);
        FloatTensor tensor = FloatTensor.zeros(device, array.length);
        return Measurement.of(
                () -> tensor.copyFrom(array),
                () -> Measurement.samplesOf(tensor.slice(0, 0, array.length, array.length / 16)));
    }
}
