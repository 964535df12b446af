package dev.zonda.benchmarks.everyday;

import java.util.regex.Pattern;

/** The command line. {@code device} is null for the default one. */
record Options(String device, Pattern only, boolean peer) {
    static Options parse(String[] arguments) {
        String device = null;
        String only = "";
        boolean peer = true;
        for (String argument : arguments) {
            if (argument.startsWith("--device=")) {
                device = argument.substring("--device=".length());
            } else if (argument.startsWith("--only=")) {
                only = argument.substring("--only=".length());
            } else if (argument.equals("--no-peer")) {
                peer = false;
            } else {
                throw new IllegalArgumentException(argument + " is not --device=ID, --only=REGEX or --no-peer");
            }
        }
        return new Options(device, Pattern.compile(only), peer);
    }

    boolean includes(Workload workload) {
        return only.matcher(workload.name()).find();
    }
}
