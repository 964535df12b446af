package dev.zonda.conformance;

/** Patterns that choose classes of the JUnit suite. */
final class Suites {
    static final String ALL = ".*Test";

    /** Without the tensor operations, which are hundreds of modules that are much alike. */
    static final String KERNELS_AND_CALLS = "dev.zonda.((kernel|levelzero)\\..*|Blas|Plan|Device|LibraryProvider)Test";

    private Suites() {}
}
