package dev.zonda.tornado;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LauncherTest {
    private static final List<String> STARTED = new ArrayList<>();

    static class Hidden {
        static void main(String[] arguments) {
            STARTED.add("hidden " + arguments[0]);
        }
    }

    static class Bare {
        void main() {
            STARTED.add("bare");
        }
    }

    static final class Heir extends Bare {}

    static final class Both extends Hidden {
        void main() {
            STARTED.add("no arguments");
        }
    }

    @Test
    void itStartsEachMainThatTheJdkWould() throws Throwable {
        for (Class<?> program : List.of(Hidden.class, Bare.class, Heir.class, Both.class)) {
            Launcher.main(new String[] {program.getName(), "word"});
        }
        assertEquals(List.of("hidden word", "bare", "bare", "hidden word"), STARTED);
        assertThrows(NoSuchMethodException.class, () -> Launcher.main(new String[] {Object.class.getName()}));
    }
}
