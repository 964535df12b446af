package dev.zonda.tornado;

import dev.zonda.Device;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The mappings of one execution plan. Between executions, the whole of each holds the truth. */
final class Mappings {
    private final Memory memory;
    private final Map<Object, Mapping> byPart = new IdentityHashMap<>();

    Mappings(Memory memory) {
        this.memory = memory;
    }

    void add(Mapping mapping) {
        if (byPart.containsKey(mapping.whole().host())
                || byPart.values().stream()
                        .anyMatch(old -> old.whole().host() == mapping.part().host())) {
            throw Unsupported.feature("Mapping an array onto one that is mapped itself");
        }
        byPart.put(mapping.part().host(), mapping);
    }

    /** Brings up to date the parts that an object reaches. */
    void refreshWithin(Object object, Device device) {
        within(object).forEach(mapping -> refresh(mapping, device));
    }

    /** Passes on to their wholes the parts that an object reaches. */
    void writeBackWithin(Object object, Device device) {
        within(object).forEach(mapping -> writeBack(mapping, device));
    }

    private List<Mapping> within(Object object) {
        return byPart.isEmpty() ? List.of() : among(Buffer.within(object));
    }

    private List<Mapping> among(List<Buffer> buffers) {
        return buffers.stream()
                .map(buffer -> byPart.get(buffer.host()))
                .filter(Objects::nonNull)
                .toList();
    }

    /** Those whose parts a graph uses. It is refused if it could see that a part is a copy. */
    List<Mapping> usedBy(Declaration graph) {
        if (byPart.isEmpty()) {
            return List.of();
        }
        List<Buffer> buffers = Buffer.within(graph.objects().toArray());
        List<Mapping> used = among(buffers);
        for (Mapping mapping : used) {
            if (buffers.stream()
                            .anyMatch(buffer -> buffer.host() == mapping.whole().host())
                    || used.stream().anyMatch(other -> other != mapping && other.overlaps(mapping))) {
                throw Unsupported.feature("A graph that reaches the same mapped elements through two arrays");
            }
        }
        return used;
    }

    void refresh(Mapping mapping, Device device) {
        mapping.refresh(memory.present(mapping.part(), device), memory.present(mapping.whole(), device));
    }

    void writeBack(Mapping mapping, Device device) {
        mapping.writeBack(memory.present(mapping.part(), device), memory.present(mapping.whole(), device));
    }

    void clear() {
        byPart.clear();
    }
}
