package dev.zonda.internal.tensor;

import dev.zonda.Device;
import dev.zonda.Tensor;
import dev.zonda.internal.Json;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A safetensors file: the length of a JSON header, the header, and then the tensors' bytes with no gaps. */
final class Safetensors {
    /** The one name in a header that is not a tensor's. */
    static final String METADATA = "__metadata__";

    /** The format's own limit. */
    private static final int MAX_HEADER_BYTES = 100_000_000;

    /** Kernels and layouts walk a shape's axes, and NumPy has no more. */
    private static final int MAX_RANK = 64;

    /** {@code start} and {@code end} count bytes from the end of the header. */
    private record Entry(String name, Encoding encoding, long[] shape, long start, long end) {}

    private Safetensors() {}

    static Map<String, Tensor> read(Device device, Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            List<Entry> entries = header(in, file);
            Map<String, Tensor> tensors = new LinkedHashMap<>();
            entries.forEach(entry -> tensors.put(entry.name, null));
            for (Entry entry : inFileOrder(entries)) {
                tensors.put(entry.name, entry.encoding.read(device, in, entry.shape, false, false));
            }
            return tensors;
        } catch (EOFException shrunk) {
            throw new IOException(file + " was cut short while it was read", shrunk);
        }
    }

    static void write(Map<String, Tensor> tensors, OutputStream out) throws IOException {
        // With the widest types first, every tensor is aligned for readers that map the file.
        List<String> order = new ArrayList<>(tensors.keySet());
        order.sort(
                Comparator.comparingInt(name -> -Tensors.type(tensors.get(name)).bytes()));
        Map<String, String> entries = new LinkedHashMap<>();
        long start = 0;
        for (String name : order) {
            Tensor tensor = tensors.get(name);
            long end = start + Encoding.of(tensor).bytes(tensor.shape());
            entries.put(
                    name,
                    Json.quote(name) + ":{\"dtype\":\"" + Encoding.of(tensor) + "\",\"shape\":"
                            + Arrays.toString(tensor.shape()) + ",\"data_offsets\":[" + start + "," + end + "]}");
            start = end;
        }
        String json = tensors.keySet().stream().map(entries::get).collect(Collectors.joining(",", "{", "}"));
        byte[] header = (json + " ".repeat(-json.length() & 7)).getBytes(StandardCharsets.US_ASCII);
        if (header.length > MAX_HEADER_BYTES) {
            throw new IOException("The names and shapes take more than the 100 MB that the format allows");
        }
        out.write(littleEndian(new byte[Long.BYTES]).putLong(header.length).array());
        out.write(header);
        for (String name : order) {
            Encoding.write(tensors.get(name), out);
        }
    }

    /** Every size is checked against the file's here, before any tensor is made. */
    private static List<Entry> header(InputStream in, Path file) throws IOException {
        try {
            long length = littleEndian(Arrays.copyOf(in.readNBytes(Long.BYTES), Long.BYTES))
                    .getLong();
            long dataBytes = Files.size(file) - Long.BYTES - length;
            require(length >= 0 && length <= MAX_HEADER_BYTES, "its header claims " + length + " bytes");
            require(dataBytes >= 0, "it ends within its header");
            String json = StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(in.readNBytes((int) length)))
                    .toString();
            List<Entry> entries = new ArrayList<>();
            for (Map.Entry<?, ?> member :
                    object(JsonReader.parse(json), "its header").entrySet()) {
                if (!METADATA.equals(member.getKey())) {
                    entries.add(entry((String) member.getKey(), member.getValue()));
                }
            }
            long end = 0;
            for (Entry entry : inFileOrder(entries)) {
                require(entry.start == end, entry.name + " does not start where the tensor before it ends");
                require(entry.end <= dataBytes, "it ends before the last element of " + entry.name);
                end = entry.end;
            }
            require(end == dataBytes, "it has " + (dataBytes - end) + " bytes after its last tensor");
            return entries;
        } catch (CharacterCodingException cause) {
            throw new IOException(file + " cannot be loaded as safetensors: its header is not UTF-8", cause);
        } catch (IllegalArgumentException cause) {
            throw new IOException(file + " cannot be loaded as safetensors: " + cause.getMessage(), cause);
        }
    }

    private static Entry entry(String name, Object value) {
        Map<?, ?> fields = object(value, name);
        require(fields.get("dtype") instanceof String, name + " has no dtype");
        Encoding encoding = Encoding.find(it -> it.name().equals(fields.get("dtype")))
                .orElseThrow(() ->
                        new IllegalArgumentException(name + " holds " + fields.get("dtype") + ", which no tensor can"));
        long[] shape = counts(fields.get("shape"), "the shape of " + name);
        long[] range = counts(fields.get("data_offsets"), "the data_offsets of " + name);
        require(shape.length <= MAX_RANK, name + " has more than " + MAX_RANK + " axes");
        require(
                range.length == 2 && range[1] - range[0] == encoding.bytes(shape),
                "the data_offsets of " + name + " do not suit its shape " + Arrays.toString(shape));
        return new Entry(name, encoding, shape, range[0], range[1]);
    }

    private static List<Entry> inFileOrder(List<Entry> entries) {
        return entries.stream()
                .sorted(Comparator.comparingLong(Entry::start).thenComparingLong(Entry::end))
                .toList();
    }

    private static Map<?, ?> object(Object value, String what) {
        require(value instanceof Map, what + " is not a JSON object");
        return (Map<?, ?>) value;
    }

    private static long[] counts(Object value, String what) {
        require(
                value instanceof List<?> list && list.stream().allMatch(it -> it instanceof Long count && count >= 0),
                what + " must be a list of counts");
        return ((List<?>) value).stream().mapToLong(Long.class::cast).toArray();
    }

    private static ByteBuffer littleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static void require(boolean holds, String problem) {
        if (!holds) {
            throw new IllegalArgumentException(problem);
        }
    }
}
