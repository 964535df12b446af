package dev.zonda.kernel.random;

import java.awt.image.BufferedImage;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.Buffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** All that a kernel could have changed: each value that its data and its statics reach, and which objects are one. */
final class Snapshot {
    private record Value(String place, Object part, Object value) {}

    private final List<Value> values = new ArrayList<>();
    /** Where each object was first met. */
    private final Map<Object, String> places = new IdentityHashMap<>();

    private final List<Object> objects = new ArrayList<>();

    Snapshot(Subject subject, Data data) {
        add("", "d", data);
        addFields("", subject.getClass(), null);
        for (int next = 0; next < objects.size(); next++) {
            addParts(places.get(objects.get(next)), objects.get(next));
        }
    }

    /** An object's class and length come before its parts, so two snapshots differ before either ends. */
    void requireEqual(Snapshot actual) {
        for (int i = 0; i < values.size(); i++) {
            Value found = actual.values.get(i);
            if (!found.equals(values.get(i))) {
                throw new AssertionError(
                        "%s/%s is %s, and not %s".formatted(found.place, found.part, found.value, values.get(i).value));
            }
        }
    }

    private void add(String place, Object part, Object value) {
        // A box may come back as an equal one.
        if (value == null || value instanceof Number || value instanceof Character || value instanceof Boolean) {
            values.add(new Value(place, part, value));
            return;
        }
        if (places.putIfAbsent(value, place + "/" + part) == null) {
            objects.add(value);
        }
        values.add(new Value(place, part, "the " + value.getClass().getSimpleName() + " at " + places.get(value)));
    }

    private void addParts(String place, Object object) {
        if (object.getClass().isArray()) {
            addElements(place, object);
        } else if (object instanceof Collection<?> collection) {
            addElements(place, collection.toArray());
        } else if (object instanceof Map<?, ?> map) {
            addElements(place + "/keys", map.keySet().toArray());
            addElements(place, map.values().toArray());
        } else if (object instanceof BufferedImage image) {
            addElements(place, image.getRaster().getDataElements(0, 0, image.getWidth(), image.getHeight(), null));
        } else if (object instanceof Buffer buffer) {
            add(place, "position", buffer.position());
            add(place, "array", buffer.hasArray() ? buffer.array() : null);
        } else if (object instanceof String || object instanceof Enum) {
            values.add(new Value(place, "text", object.toString()));
        } else {
            addFields(place, object.getClass(), object);
        }
    }

    private void addElements(String place, Object array) {
        add(place, "length", Array.getLength(array));
        for (int i = 0; i < Array.getLength(array); i++) {
            add(place, i, Array.get(array, i));
        }
    }

    /** With no owner, the static ones. */
    private void addFields(String place, Class<?> type, Object owner) {
        for (Field field : type.getDeclaredFields()) {
            if (!field.isSynthetic() && Modifier.isStatic(field.getModifiers()) == (owner == null)) {
                field.setAccessible(true);
                try {
                    add(place, field.getName(), field.get(owner));
                } catch (IllegalAccessException e) {
                    throw new AssertionError(e);
                }
            }
        }
    }
}
