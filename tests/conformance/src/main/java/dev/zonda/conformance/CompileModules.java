package dev.zonda.conformance;

import dev.zonda.Device;
import dev.zonda.DeviceException;
import dev.zonda.levelzero.ZeContext;
import dev.zonda.levelzero.ZeDevice;
import dev.zonda.levelzero.ZeKernel;
import dev.zonda.levelzero.ZeModule;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Builds each module that a file lists on the current device, and prints those that spill or do not build. */
public final class CompileModules {
    private CompileModules() {}

    public static void main(String[] arguments) throws IOException {
        ZeDevice device = ZeDevice.of(Device.current());
        List<String> files = Files.readAllLines(Path.of(arguments[0]));
        try (ZeContext context = device.createContext()) {
            files.parallelStream().forEach(file -> compile(context, device, Path.of(file)));
        }
        System.out.println("tried " + files.size());
    }

    private static void compile(ZeContext context, ZeDevice device, Path file) {
        try (ZeModule module = context.createModule(
                device, Files.readAllBytes(file), "-cl-fp32-correctly-rounded-divide-sqrt", Map.of())) {
            String text = Files.readString(file, StandardCharsets.ISO_8859_1);
            for (String name : module.kernelNames()) {
                if (!text.contains(name + "\0")) {
                    System.out.println("refused " + file.getFileName() + " has a kernel renamed to " + name);
                }
                try (ZeKernel kernel = module.createKernel(name)) {
                    if (kernel.properties().spillBytes() > 0) {
                        System.out.println("spills " + file);
                    }
                }
            }
        } catch (DeviceException | IOException e) {
            System.out.println(
                    "refused " + file.getFileName() + " " + e.getMessage().replace('\n', ' '));
        }
    }
}
