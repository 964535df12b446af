package dev.zonda.tornado;

import dev.zonda.Device;
import java.util.List;

/** A lambda or a method reference, with its arguments. */
record JavaTask(String id, Object function, List<Object> arguments) implements Task {
    @Override
    public Bound bind(String name, Device device, Memory memory) {
        return new Staged(
                name, device, function, arguments.stream().map(memory::standIn).toList(), memory);
    }
}
