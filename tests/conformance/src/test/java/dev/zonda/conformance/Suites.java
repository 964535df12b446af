package dev.zonda.conformance;

/** Patterns that choose classes of the JUnit suite. */
final class Suites {
    static final String ON_ANY_DEVICE = ".*Test";

    private Suites() {}
}
