package dev.zonda.internal;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Locale;

/** Names the native jar that a JVM can use. */
public final class Platform {
    /** Such as {@code linux-x86_64}, {@code linux-musl-x86_64} or {@code macos-aarch64}. */
    public static final String CURRENT = of(System.getProperty("os.name"), System.getProperty("os.arch"), memoryMap());

    private Platform() {}

    static String of(String osName, String osArch, String memoryMap) {
        String word = osName.toLowerCase(Locale.ROOT).split(" ")[0];
        String system = switch (word) {
            case "mac", "darwin" -> "macos";
            case "linux" -> usesMusl(memoryMap) ? "linux-musl" : "linux";
            default -> word;
        };
        return system + "-" + osArch.replace("amd64", "x86_64").replace("arm64", "aarch64");
    }

    /**
     * A machine may have both C libraries, so what counts is the one in this process. musl's file is named for its loader
     * on Alpine, and {@code libc.so} elsewhere; glibc's always has a version.
     */
    private static boolean usesMusl(String memoryMap) {
        boolean hasGlibc = memoryMap.contains("/libc.so.6") || memoryMap.contains("/libc-2.");
        return !hasGlibc && (memoryMap.contains("/ld-musl-") || memoryMap.contains("/libc.so"));
    }

    private static String memoryMap() {
        try (InputStream map = new FileInputStream("/proc/self/maps")) {
            return new String(map.readAllBytes(), StandardCharsets.ISO_8859_1);
        } catch (IOException notLinux) {
            return "";
        }
    }
}
