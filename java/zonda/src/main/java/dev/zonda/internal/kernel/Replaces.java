package dev.zonda.internal.kernel;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Names the method that a substitute stands in for, where its own name or parameters differ. */
// A class that is read back from the JVM has only the annotations that are kept at run time.
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Replaces {
    /**
     * The name, and the descriptors of the parameters in parentheses. Or the start of that and a {@code *}, for
     * a substitute that takes nothing; or the name alone of a field, whose reads are replaced. A {@code *}
     * alone takes every method and every field.
     */
    String value();
}
