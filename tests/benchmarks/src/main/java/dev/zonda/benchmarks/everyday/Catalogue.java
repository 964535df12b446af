package dev.zonda.benchmarks.everyday;

import dev.zonda.Device;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The workloads, each with its sizes on a GPU and on a CPU. Those of a matrix are its rows and columns. */
final class Catalogue {
    /** Above the error of a long float sum that is taken in order, and below that of TF32 or of one lost term. */
    private static final double ROUNDED = 1e-4;
    /** For indices and moved elements, where only the digest rounds. */
    private static final double EXACT = 1e-11;

    /** Two roundings of a result. */
    private static final double HALF = 0x1p-10;

    private static final double BFLOAT16 = 0x1p-7;

    private final boolean cpu;
    private final List<Workload> workloads = new ArrayList<>();

    Catalogue(Device device, boolean libraries) {
        cpu = device.isCpu();
        if (libraries) {
            addNarrow();
            addLibraryCalls();
        } else {
            addEveryday();
        }
    }

    private void addNarrow() {
        for (String[] sizes :
                new String[][] {{"", "4096x4096x4096", "768x768x768"}, {"_large", "8192x8192x8192", "1536x1536x1536"}
                }) {
            add("half_loop" + sizes[0], "half_product", sizes[1], sizes[2], HALF, Narrow::halfLoop);
            add("half_built_in" + sizes[0], "half_product", sizes[1], sizes[2], HALF, builtIn(Narrow::halfGemm));
            add("half_gemm" + sizes[0], "half_product", sizes[1], sizes[2], HALF, Narrow::halfGemm);
            add(
                    "bfloat16_built_in" + sizes[0],
                    "bfloat16_product",
                    sizes[1],
                    sizes[2],
                    BFLOAT16,
                    builtIn(Narrow::bfloat16Gemm));
            add("bytes_nn_loop" + sizes[0], "bytes_nn", sizes[1], sizes[2], ROUNDED, Narrow::bytesNn);
            add("bytes_nt_loop" + sizes[0], "bytes_nt", sizes[1], sizes[2], ROUNDED, Narrow::bytesNt);
        }
        // Heads, their length, and the size of one.
        add("attention", "attention", "32x2048x64", "4x512x64", HALF, Narrow::attention);
        add("attention_causal", "causal_attention", "32x2048x64", "4x512x64", HALF, Narrow::causalAttention);
    }

    private void addLibraryCalls() {
        add("gemm_built_in", "matmul_nn", "4096x4096x4096", "768x768x768", ROUNDED, builtIn(Calls::gemm));
        // The number of transforms, and their shape.
        addBoth("fft_rows", "fft", "32768x4096", "1024x4096", Calls::fft);
        addBoth("fft_long", "fft", "4x16777216", "1x4194304", Calls::fft);
        addBoth("fft_awkward", "fft", "100000x1000", "4000x1000", Calls::fft);
        addBoth("fft_2d", "fft", "4x4096x4096", "1x2048x2048", Calls::fft);
        addBoth("fft_real", "real_fft", "65536x4096", "2048x4096", Calls::realFft);
        addBoth("solve", "solve", "4096", "2048", Calls::solve);
        addBoth("sparse_product", "sparse", "1000003x65536", "100003x16384", Irregular::sparseProduct);
        // Rows, their length, and how many are kept.
        add("top_k", "top_k", "4096x50257x50", "128x50257x50", EXACT, Calls::topK);
        // Elements, and the range of their keys.
        add("unique", "unique", "67108864x1048576", "2097152x65536", EXACT, Calls::unique);
        add("unique_spread", "unique", "67108864x1073741824", "2097152x1073741824", EXACT, Calls::unique);
        add("unique_sparse", "unique", "16777216x1073741824", "524288x1073741824", EXACT, Calls::unique);
        add("scatter_add", "scatter_add", "67108864x1048576", "4194304x65536", ROUNDED, Calls::scatterAdd);
    }

    private void addBoth(String name, String peer, String onGpu, String onCpu, Workload.Maker maker) {
        add(name, peer, onGpu, onCpu, ROUNDED, maker);
        add(name + "_built_in", peer, onGpu, onCpu, ROUNDED, builtIn(maker));
    }

    private static Workload.Maker builtIn(Workload.Maker maker) {
        return (device, sizes) -> maker.make(device.withProvider("built-in"), sizes);
    }

    private void addEveryday() {
        add("softmax_loop", "softmax", "131072x1024", "8192x1024", ROUNDED, Norms::softmaxLoop);
        add("softmax_loop_wide", "softmax", "2047x50257", "127x50257", ROUNDED, Norms::softmaxLoop);
        add("softmax_tensors", "softmax", "131072x1024", "8192x1024", ROUNDED, Norms::softmaxTensors);
        add("layer_norm_loop", "layer_norm", "150001x768", "10001x768", ROUNDED, Norms::layerNormLoop);
        add("layer_norm_tensors", "layer_norm", "150001x768", "10001x768", ROUNDED, Norms::layerNormTensors);
        add("rms_norm_loop", "rms_norm", "32768x4096", "2048x4096", ROUNDED, Norms::rmsNormLoop);

        add("matvec_loop", "matvec", "16384x16384", "4096x4096", ROUNDED, Products::matvec);
        add("matvec_loop_tall", "matvec", "2000003x100", "150001x100", ROUNDED, Products::matvec);
        add("vecmat_loop", "vecmat", "16384x16384", "4096x4096", ROUNDED, Products::vecmat);
        add("vecmat_loop_tall", "vecmat", "200003x1000", "15013x1000", ROUNDED, Products::vecmat);

        add("row_sums_loop_wide", "row_sums", "1000x250007", "64x250007", ROUNDED, Axes::rowSumsLoop);
        add("row_sums_tensors_tall", "row_sums", "8000009x30", "500009x30", ROUNDED, Axes::rowSumsTensors);
        add("column_sums_loop", "column_sums", "10007x20011", "3001x5003", ROUNDED, Axes::columnSumsLoop);
        add("column_sums_tensors_tall", "column_sums", "4194304x64", "262144x64", ROUNDED, Axes::columnSumsTensors);
        add("row_argmax_loop", "row_argmax", "200003x1000", "8009x1000", EXACT, Axes::rowArgmaxLoop);
        add("row_argmax_tensors_wide", "row_argmax", "4096x50257", "160x50257", EXACT, Axes::rowArgmaxTensors);
        add("column_argmin_loop_wide", "column_argmin", "4096x65536", "512x16384", EXACT, Axes::columnArgminLoop);
        add("column_argmin_tensors", "column_argmin", "200003x1000", "8009x1000", EXACT, Axes::columnArgminTensors);

        add("row_scan_loop", "row_scan", "32768x4096", "2048x4096", ROUNDED, Axes::rowScanLoop);
        add("row_scan_tensors_wide", "row_scan", "1000x100003", "80x100003", ROUNDED, Axes::rowScanTensors);
        add("row_sort_tensors", "row_sort", "32768x1024", "512x1024", EXACT, Axes::rowSortTensors);
        add("row_sort_tensors_wide", "row_sort", "300x100003", "6x100003", EXACT, Axes::rowSortTensors);

        // Points, centroids and dimensions.
        add("centroids_loop", "centroids", "1048576x256x32", "16384x256x32", EXACT, Irregular::nearestCentroid);
        add("centroids_loop_3d", "centroids", "4000037x50x3", "200003x50x3", EXACT, Irregular::nearestCentroid);
        // Rows, and the length of the longest.
        add("sparse_loop", "sparse", "1000003x65536", "100003x16384", ROUNDED, Irregular::sparse);
        add("filter_tensors", "positives", "134217728", "4194304", EXACT, Irregular::filter);

        add("stencil_2d_loop", "stencil_2d", "10007x12007", "2503x3001", ROUNDED, Grids::stencil2d);
        add("stencil_3d_loop", "stencil_3d", "512x512x512", "128x256x256", ROUNDED, Grids::stencil3d);
        // Images, channels in, channels out, and the side of an image.
        add("convolution_loop", "convolution", "32x64x64x56", "1x64x64x56", ROUNDED, Grids::convolution);
        add("convolution_loop_odd", "convolution", "5x24x40x227", "1x12x20x131", ROUNDED, Grids::convolution);
        add("transpose_loop", "transpose", "10007x12007", "2503x3001", EXACT, Grids::transposeLoop);
        add("transpose_tensors_tall", "transpose", "2097152x64", "131072x64", EXACT, Grids::transposeTensors);

        // The product's rows and columns, and the length of its sums.
        add("matmul_nn_loop", "matmul_nn", "4096x4096x4096", "768x768x768", ROUNDED, Products::matmulNn);
        add("matmul_nt_loop", "matmul_nt", "4096x4096x4096", "768x768x768", ROUNDED, Products::matmulNt);
        add("matmul_tn_loop", "matmul_tn", "3001x5003x2003", "601x1001x401", ROUNDED, Products::matmulTn);
        add("matmul_tt_loop", "matmul_tt", "2048x2048x8192", "512x512x1024", ROUNDED, Products::matmulTt);
        add("matmul_nn_loop_tall", "matmul_nn", "500009x100x300", "10007x100x300", ROUNDED, Products::matmulNn);

        // Rows, columns and steps.
        add("small_steps_tensors", "small_steps", "64x200x20", "64x200x20", ROUNDED, Norms::smallSteps);
    }

    List<Workload> workloads() {
        return workloads;
    }

    /** What the workloads that memory bounds are held against. */
    Workload copy() {
        return new Workload("copy", "copy", sizes("268435456", "16777216"), EXACT, Grids::copy);
    }

    private void add(String name, String peer, String onGpu, String onCpu, double tolerance, Workload.Maker maker) {
        workloads.add(new Workload(name, peer, sizes(onGpu, onCpu), tolerance, maker));
    }

    private int[] sizes(String onGpu, String onCpu) {
        return Arrays.stream((cpu ? onCpu : onGpu).split("x"))
                .mapToInt(Integer::parseInt)
                .toArray();
    }
}
