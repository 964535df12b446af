package dev.zonda.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.zonda.Device;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class MainTest {
    private final StringWriter out = new StringWriter();

    private int run(String... arguments) {
        PrintWriter writer = new PrintWriter(out, true);
        return Main.commandLine().setOut(writer).setErr(writer).execute(arguments);
    }

    @Test
    void infoNamesEachDevice() {
        assertEquals(0, run("info"));
        for (Device device : Device.all()) {
            assertTrue(out.toString().contains(device.id() + "  " + device.name()), out.toString());
        }
    }

    @Test
    void infoAsJsonHasTheSameDevices() throws IOException {
        assertEquals(0, run("info", "--json"));
        JsonNode devices = new ObjectMapper().readTree(out.toString()).get("devices");
        assertEquals(Device.all().stream().map(Device::id).toList(), devices.findValuesAsText("id"));
        assertEquals(
                Device.all().get(0).supportsDouble(), devices.get(0).get("fp64").booleanValue());
    }

    @Test
    void doctorRunsAKernelAndAGemm() throws IOException {
        run("doctor", "--json");
        List<String> passed = new ArrayList<>();
        for (JsonNode finding : new ObjectMapper().readTree(out.toString()).get("findings")) {
            if (finding.get("severity").asText().equals("ok")
                    && finding.get("message").asText().contains(" cpu:0 ")) {
                passed.add(finding.get("code").asText());
            }
        }
        assertEquals(List.of("kernel", "gemm"), passed, out.toString());
    }

    @Test
    void aWrongCommandShowsTheUsage() {
        assertEquals(2, run());
        assertTrue(out.toString().contains("doctor"), out.toString());
        assertEquals(2, run("info", "--yaml"));
    }
}
