package dev.zonda.kernel.random;

/** The types that generated code uses. */
enum Kind {
    BYTE("byte"),
    SHORT("short"),
    CHAR("char"),
    INT("int"),
    LONG("long"),
    FLOAT("float"),
    DOUBLE("double"),
    BOOLEAN("boolean"),
    PAIR("Pair"),
    NEST("Nest"),
    CELL("Cell"),
    STEP("Step"),
    MODE("Mode"),
    BOX("Integer"),
    /** Of eight elements. */
    INTS("int[]"),
    /** Of three elements. */
    FLOATS("float[]"),
    /** This and those after it are only for a kernel whose {@link Topic} has them. */
    TEXT("String"),
    NODE("Node");

    private final String source;

    Kind(String source) {
        this.source = source;
    }

    boolean isNumber() {
        return compareTo(DOUBLE) <= 0;
    }

    boolean isPrimitive() {
        return compareTo(BOOLEAN) <= 0;
    }

    boolean isReal() {
        return this == FLOAT || this == DOUBLE;
    }

    @Override
    public String toString() {
        return source;
    }
}
