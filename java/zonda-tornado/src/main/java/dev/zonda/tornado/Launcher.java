package dev.zonda.tornado;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;

/** Runs an unchanged TornadoVM program on Zonda: {@code java -cp ... dev.zonda.tornado.Launcher MAIN ARGUMENTS...}. */
public final class Launcher {
    private Launcher() {}

    /** Makes Zonda the implementation of TornadoVM's API. An application calls it before it first uses that API. */
    public static void install() {
        System.setProperty("tornado.load.api.implementation", Graph.class.getName());
        System.setProperty("tornado.load.runtime.implementation", Backend.class.getName());
        System.setProperty("tornado.load.tornado.implementation", Settings.class.getName());
    }

    public static void main(String[] arguments) throws Throwable {
        if (arguments.length == 0) {
            System.err.println("Usage: java -cp ... " + Launcher.class.getName() + " MAIN_CLASS [ARGUMENTS...]");
            System.exit(2);
        }
        install();
        Method main = Class.forName(arguments[0]).getMethod("main", String[].class);
        main.setAccessible(true);
        try {
            main.invoke(null, (Object) Arrays.copyOfRange(arguments, 1, arguments.length));
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }
}
