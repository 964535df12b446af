package dev.zonda.kernel.random;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.ChildJvm;
import dev.zonda.Device;
import dev.zonda.EachDevice;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("heavy")
@Tag("jdk")
class RandomKernelsTest {
    private static final int COUNT = 100;

    @EachDevice
    void randomKernelsGiveTheResultsOfTheJvm(Device device) throws IOException {
        Comparison comparison = RandomKernels.run(Family.PLAIN, COUNT, 0, device);
        assertEquals(Map.of(), comparison.differences);
        assertTrue(comparison.equal.get() >= COUNT * 0.97 && comparison.faulting.get() > 0, comparison::toString);
    }

    /** These take far longer to compile. */
    @EachDevice
    void kernelsOfOrdinaryJavaGiveThem(Device device) throws IOException {
        Comparison comparison = RandomKernels.run(Family.ORDINARY, COUNT / 10, 0, device);
        assertEquals(COUNT / 10, comparison.equal.get(), comparison::toString);
    }

    /** It has thousands of blocks, through most of which lanes that have thrown must wait. */
    @Test
    void aKernelWithHundredsOfWaysToItsHandlersFitsTheCpu() throws IOException {
        Comparison comparison = RandomKernels.run(Family.ORDINARY, 1, 37, Device.byId("cpu"));
        assertEquals(1, comparison.equal.get(), comparison::toString);
    }

    @EachDevice
    void kernelsThatShareGiveThemOrThrow(Device device) throws IOException {
        Comparison comparison = RandomKernels.run(Family.SHARING, COUNT, 0, device);
        assertEquals(Map.of(), comparison.differences);
        assertEquals(COUNT, comparison.equal.get());
        assertTrue(
                comparison.faulting.get() > COUNT / 10 && comparison.faulting.get() < COUNT / 2, comparison::toString);
    }

    @EachDevice
    void loopsGiveThemUnderEachSchedule(Device device, @TempDir Path folder) throws Exception {
        Path jar = folder.resolve("loops.jar");
        RandomKernels.generate(Family.LOOPS, COUNT / 2, 0, jar);
        compareEagerly(
                jar,
                device,
                "",
                "team=8 across=2 turns=4",
                "team=8 turns=2 keep=8",
                "balance=true",
                "jam=2",
                "stage=4 tile=2x4",
                "pack=4 tile=1x2");
    }

    @EachDevice
    void rangesWithOtherAxesGiveThem(Device device, @TempDir Path folder) throws Exception {
        Path jar = folder.resolve("shapes.jar");
        RandomKernels.generate(Family.SHAPES, COUNT, 0, jar);
        compareEagerly(jar, device, "", "team=16 across=4 turns=2");
    }

    private static void compareEagerly(Path jar, Device device, String... schedules) throws Exception {
        for (String words : schedules) {
            ChildJvm.run(
                    List.of(),
                    "-Dzonda.schedule=" + words,
                    "-Dzonda.tune.eagerly=true",
                    RandomKernels.class.getName(),
                    "compare",
                    jar.toString(),
                    device.id());
        }
    }
}
