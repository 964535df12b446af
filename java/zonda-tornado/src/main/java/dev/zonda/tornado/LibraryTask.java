package dev.zonda.tornado;

import dev.zonda.Device;
import dev.zonda.TaskGraph;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import uk.ac.manchester.tornado.api.common.LibraryTaskDescriptor;

/** A call of one of NVIDIA's libraries. It runs on any device, by Zonda's own providers. */
record LibraryTask(String id, String library, String function, List<Object> arguments) implements Task {
    static LibraryTask of(String id, LibraryTaskDescriptor call) {
        return new LibraryTask(
                id,
                call.getLibraryName(),
                call.getFunctionName(),
                Arrays.asList(call.getParameters().clone()));
    }

    @Override
    public Bound bind(String name, Device device, Memory memory) {
        BiConsumer<TaskGraph, Operands> adding = adding(name);
        return (queue, grid) -> {
            List<Object> values = arguments.stream()
                    .map(argument -> argument instanceof Number
                            ? argument
                            : memory.present(Buffer.of(argument), device).tensor())
                    .toList();
            queue.add(List.of(function, values), graph -> adding.accept(graph, new Operands(values)));
        };
    }

    private BiConsumer<TaskGraph, Operands> adding(String name) {
        if ("nvidia/cublas".equals(library) && BlasTasks.FUNCTIONS.contains(function)) {
            return (graph, given) -> new BlasTasks(given).addTo(graph, name, function);
        }
        if ("nvidia/cufft".equals(library) && FftTasks.FUNCTIONS.contains(function)) {
            return (graph, given) -> FftTasks.addTo(graph, name, function, given);
        }
        if ("nvidia/cusparse".equals(library) && SparseTasks.FUNCTIONS.contains(function)) {
            return (graph, given) -> SparseTasks.addTo(graph, name, function, given);
        }
        throw Unsupported.feature("The library task " + library + " " + function);
    }
}
