package dev.zonda.internal;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a boolean or int field with few values. A kernel is compiled for the value that it finds there. */
// A class that is read back from the JVM has only the annotations that are kept at run time.
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.FIELD)
public @interface Specialized {}
