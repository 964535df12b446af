package dev.zonda.internal;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** Marks a boolean or int field with few values. A kernel is compiled for the value that it finds there. */
@Target(ElementType.FIELD)
public @interface Specialized {}
