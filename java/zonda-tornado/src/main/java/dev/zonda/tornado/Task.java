package dev.zonda.tornado;

import dev.zonda.Device;
import java.util.List;
import uk.ac.manchester.tornado.api.WorkerGrid;

/** A task as the program has declared it. */
interface Task {
    String id();

    List<Object> arguments();

    /** Prepares it for one plan and one device. */
    Bound bind(String name, Device device, Memory memory);

    /** A task with what it holds on a device. */
    interface Bound extends AutoCloseable {
        /** The grid may be null. */
        void enqueue(Queue queue, WorkerGrid grid);

        /** Runs at once on the host's arrays, with about so many bytes of each on the device at a time. */
        default void runInBatches(Queue queue, long bytes) {
            throw Unsupported.feature("A library task or a prebuilt task in batches");
        }

        /** Compiles what can be compiled before any data is known, and gives the code if it is Zonda's. */
        default String compile(WorkerGrid grid) {
            return "";
        }

        @Override
        default void close() {}
    }
}
