package dev.zonda.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlatformTest {
    @ParameterizedTest
    @CsvSource({
        "Linux, amd64, linux-x86_64",
        "Linux, aarch64, linux-aarch64",
        "Mac OS X, aarch64, macos-aarch64",
        "Mac OS X, x86_64, macos-x86_64",
        "Darwin, arm64, macos-aarch64",
        "Windows 11, aarch64, windows-aarch64",
        "Windows Server 2022, amd64, windows-x86_64",
        "FreeBSD, riscv64, freebsd-riscv64"
    })
    void theJvmsPropertiesNameTheJar(String osName, String osArch, String jar) {
        assertEquals(jar, Platform.of(osName, osArch, ""));
    }

    @ParameterizedTest
    @CsvSource({
        "/lib/ld-musl-x86_64.so.1, linux-musl-x86_64",
        "/lib/ld-musl-x86_64.so.1 (deleted), linux-musl-x86_64",
        "/usr/lib/x86_64-linux-musl/libc.so, linux-musl-x86_64",
        "/lib/libgcompat.so.0;/lib/ld-musl-x86_64.so.1, linux-musl-x86_64",
        "/usr/lib/x86_64-linux-gnu/libc.so.6, linux-x86_64",
        "/usr/lib64/libc-2.17.so, linux-x86_64",
        "/usr/glibc-compat/lib/libc.so.6;/scanned/ld-musl-x86_64.so.1, linux-x86_64",
        "/home/musl/jdk/lib/libjava.so, linux-x86_64"
    })
    void theCLibraryOfTheProcessDecidesOnLinux(String files, String jar) {
        String map = Stream.of(files.split(";"))
                .map(file -> "7f2c4e600000-7f2c4e626000 r--p 00000000 fe:00 1234    " + file + "\n")
                .collect(Collectors.joining());
        assertEquals(jar, Platform.of("Linux", "amd64", map));
    }
}
