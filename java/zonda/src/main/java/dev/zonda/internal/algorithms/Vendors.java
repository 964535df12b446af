package dev.zonda.internal.algorithms;

import java.util.List;
import java.util.Optional;

/** The libraries that may be given some work. */
@FunctionalInterface
public interface Vendors {
    /** @param workspace in bytes, for the part that needs the most */
    record Choice(String name, int number, long workspace) {}

    /** The best of them that takes all the parts. */
    Optional<Choice> choose(List<? extends VendorCall> parts);
}
