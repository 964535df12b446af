package dev.zonda.conformance;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Compiles the OpenCL C among the resources to SPIR-V.
 *
 * <p>With {@code -Dzonda.test.spirv=FOLDER}, a module is taken from that folder if it is there, and else left there. So
 * a run on a machine with clang prepares the folder for one that has only Java.
 */
final class Clang {
    private static final Map<String, byte[]> MODULES = new HashMap<>();

    private Clang() {}

    /** The module of {@code opencl/NAME.cl}, compiled with one option, such as {@code -O2}. */
    static synchronized byte[] compile(String name, String option) {
        return MODULES.computeIfAbsent(name + option + ".spv", file -> {
            String folder = System.getProperty("zonda.test.spirv");
            try {
                Path kept = folder == null
                        ? null
                        : Files.createDirectories(Path.of(folder)).resolve(file);
                if (kept != null && Files.exists(kept)) {
                    return Files.readAllBytes(kept);
                }
                byte[] module = translate(name, option);
                if (kept != null) {
                    Files.write(kept, module);
                }
                return module;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private static byte[] translate(String name, String option) throws IOException {
        try (InputStream source = Clang.class.getResourceAsStream("opencl/" + name + ".cl")) {
            String clang = "clang-15 -c -x cl -cl-std=CL2.0 -target spir64 -emit-llvm -Xclang -no-opaque-pointers"
                    + " -Xclang -finclude-default-header -O0 " + option + " -o - -";
            return pipe(pipe(source.readAllBytes(), clang), "llvm-spirv-15 --spirv-max-version=1.2 -o - -");
        }
    }

    private static byte[] pipe(byte[] input, String command) throws IOException {
        Process process;
        try {
            process = new ProcessBuilder(List.of(command.split(" "))).start();
        } catch (IOException e) {
            throw new IOException("These tests need Debian's packages clang-15 and llvm-spirv-15", e);
        }
        try (var stream = process.getOutputStream()) {
            stream.write(input);
        }
        byte[] output = process.getInputStream().readAllBytes();
        String errors = new String(process.getErrorStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new IOException(command + " failed: " + errors);
        }
        return output;
    }
}
