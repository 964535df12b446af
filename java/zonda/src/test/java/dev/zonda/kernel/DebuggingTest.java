package dev.zonda.kernel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.Debug;
import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.Inspection;
import dev.zonda.Kernel1D;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

class DebuggingTest {
    private static List<String> printedBy(Runnable action) {
        PrintStream original = System.out;
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        System.setOut(new PrintStream(bytes, true, StandardCharsets.UTF_8));
        try {
            action.run();
        } finally {
            System.setOut(original);
        }
        return bytes.toString(StandardCharsets.UTF_8).lines().sorted().toList();
    }

    @EachDevice
    void printfPrintsAsPlainJavaDoes(Device device) {
        Kernel1D kernel = i -> Debug.printf(
                "%d %x %.2f %b %c %s%n", i, -1L << i, i / 3f, i > 1, (char) ('a' + i), i == 0 ? "first" : null);
        assertEquals(
                printedBy(() -> IntStream.range(0, 5).forEach(kernel::run)),
                printedBy(() -> device.forEach(5, kernel)));
    }

    @EachDevice
    void whatWasPrintedBeforeAFaultAppears(Device device) {
        Kernel1D kernel = i -> {
            Debug.printf("about to fail%n");
            throw new IllegalStateException();
        };
        assertEquals(
                List.of("about to fail"),
                printedBy(() -> assertThrows(IllegalStateException.class, () -> device.forEach(1, kernel))));
    }

    @EachDevice
    void tooMuchPrintingIsCutShortAndSaysSo(Device device) {
        List<String> lines = printedBy(() -> device.forEach(50_000, i -> Debug.printf("%d %d %d%n", i, i, i)));
        assertTrue(lines.get(0).contains("dropped") && lines.size() > 30_000, lines.get(0));
    }

    @EachDevice
    void inspectionHasJavasNamesAndLines(Device device) {
        float[] heights = new float[1];
        Inspection stages = device.inspect((Kernel1D) i -> {
            float doubled = heights[i] * 2;
            heights[i] = doubled + 1;
        });
        assertEquals(
                0x07230203,
                ByteBuffer.wrap(stages.spirv()).order(ByteOrder.LITTLE_ENDIAN).getInt());
        for (String text : List.of(stages.ir(), stages.spirvText())) {
            assertTrue(Stream.of("heights", "doubled", "DebuggingTest.java").allMatch(text::contains), text);
        }
    }
}
