package dev.zonda.conformance;

import dev.zonda.internal.Probes;
import java.io.PrintWriter;
import org.junit.platform.engine.Filter;
import org.junit.platform.engine.discovery.ClassNameFilter;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/**
 * Runs the test classes whose names match a pattern. It leaves out the tests tagged as heavy or as needing a JDK, unless
 * {@code conformance.whole} is set.
 */
public final class SuiteRunner {
    private SuiteRunner() {}

    public static void main(String[] arguments) throws InterruptedException {
        SummaryGeneratingListener listener = new SummaryGeneratingListener();
        Filter<?>[] tags = Boolean.getBoolean("conformance.whole")
                ? new Filter<?>[0]
                : new Filter<?>[] {TagFilter.excludeTags("heavy", "jdk")};
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(DiscoverySelectors.selectPackage("dev.zonda"))
                                .filters(ClassNameFilter.includeClassNamePatterns(arguments[0]))
                                .filters(tags)
                                .build(),
                        listener,
                        new Progress());
        TestExecutionSummary summary = listener.getSummary();
        summary.printFailuresTo(new PrintWriter(System.out, true), 12);
        System.out.println(summary.getTestsSucceededCount() + " passed, " + summary.getTotalFailureCount() + " failed, "
                + (summary.getTestsAbortedCount() + summary.getTestsSkippedCount()) + " skipped");
        boolean passed = summary.getTotalFailureCount() == 0 && summary.getTestsSucceededCount() > 0;
        if (Boolean.getBoolean("conformance.release")) {
            release();
        }
        System.exit(passed ? 0 : 1);
    }

    /** Lets the cleaner free what the tests left open, and then the runtime what it keeps for the process. */
    private static void release() throws InterruptedException {
        for (int i = 0; i < 5; i++) {
            System.gc();
            Thread.sleep(100);
        }
        Probes.shutDown();
    }

    /** Names each test as it starts, so that a crash can be placed. */
    private static final class Progress implements TestExecutionListener {
        @Override
        public void executionStarted(TestIdentifier test) {
            if (test.isTest()) {
                System.out.println("starting " + test.getLegacyReportingName());
            }
        }
    }
}
