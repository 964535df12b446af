package dev.zonda.benchmarks.everyday;

import java.util.regex.Pattern;

/** The command line. {@code device} is null for the default one. */
record Options(String device, Pattern only, boolean peer, boolean libraries) {
    static Options parse(String[] arguments) {
        String device = null;
        String only = "";
        boolean peer = true;
        boolean libraries = false;
        for (String argument : arguments) {
            if (argument.startsWith("--device=")) {
                device = argument.substring("--device=".length());
            } else if (argument.startsWith("--only=")) {
                only = argument.substring("--only=".length());
            } else if (argument.equals("--no-peer")) {
                peer = false;
            } else if (argument.equals("--libraries")) {
                libraries = true;
            } else {
                throw new IllegalArgumentException(
                        argument + " is not --device=ID, --only=REGEX, --libraries or --no-peer");
            }
        }
        return new Options(device, Pattern.compile(only), peer, libraries);
    }

    boolean includes(Workload workload) {
        return only.matcher(workload.name()).find();
    }
}
