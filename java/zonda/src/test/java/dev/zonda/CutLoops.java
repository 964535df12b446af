package dev.zonda;

import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;

/** Reports a test as skipped, and says why, if it has met the limit that an old software Vulkan driver puts on loops. */
final class CutLoops implements TestExecutionExceptionHandler {
    @Override
    public void handleTestExecutionException(ExtensionContext context, Throwable thrown) throws Throwable {
        boolean wasCut = Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
                .anyMatch(cause ->
                        cause instanceof DeviceException && cause.getMessage().contains("65,535 turns"));
        if (wasCut) {
            System.out.println("skipped, since the driver cuts long loops short: " + context.getDisplayName());
            Assumptions.abort("The driver cuts long loops short");
        }
        throw thrown;
    }
}
