package dev.zonda;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;

/** Reports a test as skipped, and says why, if Zonda has refused work that the software Vulkan driver cannot do. */
final class LavapipeLimits implements TestExecutionExceptionHandler {
    /** Such a message may also be in the output of a child JVM. */
    private static final Pattern REFUSAL = Pattern.compile("stops a work-item's loops after 65,535 turns"
            + "|allocates at most 2147483648 at once|cannot allocate \\d{10} bytes: it has 2147483648");

    @Override
    public void handleTestExecutionException(ExtensionContext context, Throwable thrown) throws Throwable {
        boolean isLavapipe = context.getDisplayName().contains("llvmpipe");
        for (Throwable cause = thrown; isLavapipe && cause != null; cause = cause.getCause()) {
            Matcher refusal = REFUSAL.matcher(String.valueOf(cause.getMessage()));
            if (refusal.find()) {
                System.out.println("skipped " + context.getDisplayName() + ", which " + refusal.group());
                Assumptions.abort("The driver " + refusal.group());
            }
        }
        throw thrown;
    }
}
