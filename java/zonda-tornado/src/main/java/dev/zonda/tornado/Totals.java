package dev.zonda.tornado;

import dev.zonda.Device;
import dev.zonda.internal.Mirror;
import java.util.IdentityHashMap;
import java.util.Map;

/**
 * The arrays that a graph reduces into. As in TornadoVM, one that the graph does not take as an input starts each execution
 * as it did the first.
 */
final class Totals {
    private final Declaration graph;
    /** By the host's array. An input has null. */
    private final Map<Object, Start> starts = new IdentityHashMap<>();

    private record Start(Buffer buffer, Device device, byte[] bytes) {}

    Totals(Declaration graph) {
        this.graph = graph;
    }

    /** The first time, no result has come back yet, so the host still has the starting values. */
    void note(Buffer buffer, Device device) {
        if (starts.containsKey(buffer.host())) {
            return;
        }
        boolean isInput = graph.inputs.stream()
                .flatMap(input -> Buffer.within(input.object()).stream())
                .anyMatch(input -> input.host() == buffer.host());
        starts.put(buffer.host(), isInput ? null : new Start(buffer, device, bytesOf(buffer, device)));
    }

    private static byte[] bytesOf(Buffer buffer, Device device) {
        try (Mirror copy = new Mirror(device, buffer.host(), buffer.bytes(), buffer.type())) {
            byte[] bytes = new byte[Math.toIntExact(buffer.bytes())];
            copy.transfer(true);
            Mirror.storageOf(copy.tensor()).transferBytes(0, bytes, bytes.length, false);
            return bytes;
        }
    }

    void restart(Memory memory) {
        for (Start start : starts.values()) {
            if (start != null) {
                Mirror mirror = memory.present(start.buffer, start.device);
                Mirror.storageOf(mirror.tensor()).transferBytes(0, start.bytes, start.bytes.length, true);
            }
        }
    }
}
