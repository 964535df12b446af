package dev.zonda.internal.kernel;

/**
 * What a kernel uses in place of an array, once it is given to {@link Intrinsics#asArray}. Indices, and the classes of
 * what is stored, have been checked. One that stands in for an array of primitives must refuse {@code get} and {@code
 * set}.
 */
public interface ArrayStandIn {
    int length();

    Object get(int index);

    void set(int index, Object value);
}
