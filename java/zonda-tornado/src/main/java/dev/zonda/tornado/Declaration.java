package dev.zonda.tornado;

import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import uk.ac.manchester.tornado.api.exceptions.TornadoRuntimeException;

/** The tasks and transfers that a program has added to a graph. */
final class Declaration {
    static final int FIRST_EXECUTION = 0;
    static final int EVERY_EXECUTION = 1;
    static final int UNDER_DEMAND = 2;

    final String name;
    final List<Task> tasks = new ArrayList<>();
    final List<Transfer> inputs = new ArrayList<>();
    final List<Transfer> outputs = new ArrayList<>();

    record Transfer(int mode, Object object) {}

    Declaration(String name) {
        this.name = name;
    }

    static void add(List<Transfer> transfers, int mode, Object[] objects) {
        for (Object object : objects) {
            if (mode < FIRST_EXECUTION || mode > UNDER_DEMAND) {
                throw new TornadoRuntimeException("There is no transfer mode " + mode);
            }
            if (object == null) {
                throw new TornadoRuntimeException("A graph cannot transfer null");
            }
            transfers.add(new Transfer(mode, object));
        }
    }

    String nameOf(Task task) {
        return name + "." + task.id();
    }

    /** All that it names. */
    Set<Object> objects() {
        Set<Object> all = Collections.newSetFromMap(new IdentityHashMap<>());
        Stream.concat(inputs.stream(), outputs.stream()).map(Transfer::object).forEach(all::add);
        tasks.forEach(task -> all.addAll(task.arguments()));
        return all;
    }

    Declaration copy() {
        Declaration copy = new Declaration(name);
        copy.tasks.addAll(tasks);
        copy.inputs.addAll(inputs);
        copy.outputs.addAll(outputs);
        return copy;
    }
}
