package dev.zonda.conformance;

import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Intel's GPU compiler, through its command line. The old one is Debian 12's 22.43, and the new one Debian sid's. */
enum Ocloc {
    OLD_TGLLP,
    OLD_DG2,
    OLD_PVC,
    NEW_TGLLP,
    NEW_DG2,
    NEW_BMG,
    NEW_LNL,
    NEW_PVC;

    /** As the runtime gives them. */
    static final String OPTIONS = "-cl-fp32-correctly-rounded-divide-sqrt";

    private String gpu() {
        return name().substring(name().indexOf('_') + 1).toLowerCase(Locale.ROOT);
    }

    boolean hasDoubles() {
        return !List.of("tgllp", "dg2").contains(gpu());
    }

    /** Whether the GPU has what a module, given as text, needs. Those with doubles have no sub-groups of 8. */
    boolean runs(String spirv) {
        return !spirv.contains(hasDoubles() ? "SubgroupSize 8" : "OpTypeFloat 64");
    }

    private Command command() {
        if (name().startsWith("OLD")) {
            return Command.of("ocloc");
        }
        Path libraries = Places.tool("intel-compiler/usr/lib/x86_64-linux-gnu");
        Path program = Places.files(Places.tool("intel-compiler/usr/bin"), "").stream()
                .filter(file -> file.getFileName().toString().startsWith("ocloc"))
                .findFirst()
                .orElseThrow();
        return Command.of(libraries.resolve("ld-linux-x86-64.so.2"), "--library-path", libraries, program);
    }

    /** Compiles the modules in one process, and gives their code in the same order. Each leaves a megabyte for a time. */
    List<MachineCode> compile(List<Path> modules, String options) throws IOException {
        Path folder = Files.createTempDirectory(Places.scratch("ocloc"), name());
        Path dump = folder.resolve("dump");
        String line = "-spirv_input -file \"%s\" -device " + gpu() + " -options \"" + options + "\"";
        Files.write(
                folder.resolve("list"), modules.stream().map(line::formatted).toList());
        Command.Output output = command()
                .add("multi", "list")
                .env("IGC_ShaderDumpEnable", 1)
                .env("IGC_DumpToCustomDir", dump)
                .in(folder)
                .run();

        // The dump's files are named by a hash, and one of them is the module.
        Map<ByteBuffer, String> stems = new HashMap<>();
        for (Path copy : Places.files(dump, ".spv")) {
            stems.put(ByteBuffer.wrap(Files.readAllBytes(copy)), copy.toString().replaceFirst("\\.spv$", "_"));
        }
        List<Path> listings = Places.files(dump, ".asm");
        List<MachineCode> codes = new ArrayList<>();
        for (Path module : modules) {
            String stem = stems.get(ByteBuffer.wrap(Files.readAllBytes(module)));
            List<String> lines = new ArrayList<>();
            for (Path listing : listings) {
                if (stem != null && listing.toString().startsWith(stem)) {
                    lines.addAll(Files.readAllLines(listing));
                }
            }
            assertFalse(lines.isEmpty(), () -> "There is no code for " + module + " from " + output);
            codes.add(MachineCode.parse(lines));
        }
        Command.of("rm", "-r", folder).run();
        return codes;
    }
}
