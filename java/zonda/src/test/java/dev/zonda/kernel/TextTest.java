package dev.zonda.kernel;

import static dev.zonda.kernel.Jvm.agrees;
import static dev.zonda.kernel.Jvm.agreesOnFault;
import static dev.zonda.kernel.Jvm.bits;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.zonda.Device;
import dev.zonda.EachDevice;
import java.time.DayOfWeek;
import java.util.Objects;

class TextTest {
    private static final String[] WORDS = {
        "", "ERROR: disk", "error", "caf\u00e9", "\u4e16\u754c ERROR", "a\ud83d\ude00b", "relu", "Aa", "BB", "ERR"
    };

    private static boolean isSame(Object a, Object b) {
        return a == b;
    }

    @EachDevice
    void stringsOfBothEncodingsAreRead(Device device) {
        agrees(device, 100, i -> {
            String word = WORDS[i % 10];
            String other = WORDS[i / 10];
            long flags = bits(
                    word.equals(other),
                    word.startsWith("ERROR"),
                    word.contains(other),
                    word.endsWith(other),
                    word.isEmpty());
            long places = word.indexOf('r') + 10 * word.indexOf(0x1F600) + 100 * word.lastIndexOf(other);
            return (flags * 1000 + places) * 100_000 + word.compareTo(other) + word.hashCode();
        });
    }

    @EachDevice
    void caseAndSpacesAreThoseOfUnicode(Device device) {
        String[] words = {
            "", " \t", "\u2003", "Caf\u00e9", "CAF\u00c9", "cafe", "\u0131", "I", "\ud801\udc00", "\ud801\udc28"
        };
        agrees(device, 100, i -> bits(words[i % 10].equalsIgnoreCase(words[i / 10]), words[i % 10].isBlank()));
        agrees(device, 10, i -> words[i].chars().filter(letter -> letter != 'a').sum());
    }

    @EachDevice
    void constantsAndCapturedStringsMix(Device device) {
        for (String text : new String[] {"relu", new String("relu"), "\u4e16 42"}) {
            agrees(device, 40, i -> {
                String word = i % 3 == 0 ? "BB" : i % 3 == 1 ? text : "Aa";
                int chosen = switch (word) {
                    case "relu" -> 1;
                    case "Aa" -> 2;
                    case "BB" -> 3;
                    default -> 4;
                };
                char letter = text.charAt(i % text.length());
                return chosen + 10L * letter + (bits(Objects.equals(word, "relu"), isSame(text, "relu")) << 32);
            });
        }
    }

    @EachDevice
    void stringsAreReadOnTheWayToAThrow(Device device) {
        Throwable thrown = agreesOnFault(device, i -> {
            if (i == 11) {
                throw new IllegalStateException("found " + WORDS[i % 10].contains(i > 20 ? "none" : WORDS[i - 2]));
            }
            return i;
        });
        assertEquals("found true", thrown.getMessage());
        thrown = agreesOnFault(device, i -> {
            if (i == 9) {
                throw new IllegalStateException("on " + DayOfWeek.of(i % 7).name());
            }
            return i;
        });
        assertEquals("on TUESDAY", thrown.getMessage());
        // A finally block is on the way to one too.
        String[] parts = {"ERR", "r", null};
        DayOfWeek[] days = DayOfWeek.values();
        agrees(device, i -> {
            long[] found = {0};
            try {
                try {
                    found[0] = 100 / (i % 3);
                } finally {
                    found[0] += bits(WORDS[i % 10].contains(parts[i % 2]));
                    found[0] +=
                            days[i % 7].name().length() * days[i % 5].toString().length();
                }
            } catch (ArithmeticException e) {
                found[0] -= 10;
            }
            return found[0];
        });
    }

    @EachDevice
    void aBadIndexThrows(Device device) {
        String text = "x".repeat(130);
        agreesOnFault(device, i -> text.charAt(i));
    }
}
