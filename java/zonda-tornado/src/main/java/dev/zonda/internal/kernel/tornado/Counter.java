package dev.zonda.internal.kernel.tornado;

import java.util.concurrent.atomic.AtomicInteger;

/** What a kernel is given for an {@code AtomicInteger}: the same, with its value in an array. */
public final class Counter extends AtomicInteger {
    private static final long serialVersionUID = 1;

    final int[] cell = new int[1];

    public int[] cell() {
        return cell;
    }
}
