package dev.zonda;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A test that takes a {@link Device}, and runs once for each of {@link TestDevices#all}. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(LavapipeLimits.class)
@ParameterizedTest(name = "{displayName} on {0}")
@MethodSource("dev.zonda.TestDevices#all")
public @interface EachDevice {}
