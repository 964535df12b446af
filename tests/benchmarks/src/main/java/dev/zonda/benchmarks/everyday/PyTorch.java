package dev.zonda.benchmarks.everyday;

import dev.zonda.Device;
import dev.zonda.benchmarks.Measurement;
import dev.zonda.benchmarks.Scratch;
import dev.zonda.internal.Settings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What {@code everyday.py} measured. Its {@code notes} give its version, and each form that it could not compile. */
record PyTorch(List<Form> forms, List<String> notes) {
    static final PyTorch ABSENT = new PyTorch(List.of(), List.of());

    /** One way to solve a problem, such as "eager", "compile" or "cuBLAS". */
    record Form(String problem, String name, Measurement time) {}

    static PyTorch measure(Device device, List<Workload> workloads) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of("python3", "everyday.py", nameOf(device), threads()));
        workloads.stream().map(Workload::problem).distinct().forEach(command::add);
        PyTorch measured = new PyTorch(new ArrayList<>(), new ArrayList<>());
        try (Scratch folder =
                new Scratch("everyday/everyday.py", "everyday/problems.py", "everyday/libraries.py", "measuring.py")) {
            Scratch.outputOf(folder.start(command), "python3").lines().forEach(measured::read);
        }
        return measured;
    }

    List<Form> formsOf(Workload workload) {
        return forms.stream()
                .filter(form -> form.problem.equals(workload.problem()))
                .toList();
    }

    private void read(String line) {
        String[] words = line.split(" ");
        switch (words[0]) {
            case "form" ->
                forms.add(new Form(words[1], words[2], Measurement.parse(Arrays.copyOfRange(words, 2, words.length))));
            case "note" -> notes.add(line.substring("note ".length()));
            default -> System.err.println(line);
        }
    }

    private static String nameOf(Device device) {
        if (device.isCpu()) {
            return "cpu";
        }
        if (!device.id().startsWith("cuda")) {
            throw new IllegalArgumentException("There is no peer for " + device.id() + "; use --no-peer");
        }
        return device.id();
    }

    /** As many as Zonda's CPU device has. */
    private static String threads() {
        String set = Settings.get("zonda.cpu.threads");
        return set.isEmpty() ? Integer.toString(Runtime.getRuntime().availableProcessors()) : set;
    }
}
