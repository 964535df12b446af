package dev.zonda.internal.tensor;

import dev.zonda.Device;
import dev.zonda.DoubleTensor;
import dev.zonda.IntTensor;
import dev.zonda.Tensor;
import dev.zonda.TensorScope;
import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.DoubleBuffer;
import java.nio.IntBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.StringTokenizer;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipException;

/** Matrix Market files: a banner, a line of sizes, and a line for each entry. Memory grows only as entries are read. */
public final class MatrixMarket {
    /** Indices count from 0. */
    public record Entries(IntTensor rows, IntTensor columns, Tensor values, int rowCount, int columnCount) {}

    private static final String WANTED = "a Matrix Market file";
    private static final int MAX_ENTRIES = Integer.MAX_VALUE - 8;
    /** What compressing takes for each row, even if that is empty. */
    private static final int BYTES_PER_ROW = 20;
    /** Fortran writes a D for the exponent. Java alone would also take hexadecimals, and a suffix. */
    private static final Pattern NUMBER = Pattern.compile("[-+]?(?:\\d++\\.?+\\d*+|\\.\\d++)(?:[eEdD][-+]?\\d++)?");

    private final Path file;
    private final BufferedReader in;
    private long line;
    private int[] rows = new int[16];
    private int[] columns = new int[16];
    private double[] values = new double[16];
    private int count;

    private MatrixMarket(Path file, InputStream in) {
        this.file = file;
        // Only comments can have other characters than ASCII's, so their encoding does not matter.
        this.in = new BufferedReader(new InputStreamReader(in, StandardCharsets.ISO_8859_1));
    }

    public static Entries read(Device device, Path file) throws IOException {
        FileKind.refuseDirectory(file, WANTED);
        try (InputStream raw = new BufferedInputStream(Files.newInputStream(file));
                InputStream in =
                        kindOf(raw) == FileKind.GZIP ? new BufferedInputStream(new GZIPInputStream(raw)) : raw) {
            FileKind kind = kindOf(in);
            if (kind == FileKind.UNKNOWN) {
                throw new IOException(file + " is not " + WANTED + ": it does not start with %%MatrixMarket");
            }
            if (kind != FileKind.MATRIX_MARKET) {
                throw kind.insteadOf(WANTED, file);
            }
            return new MatrixMarket(file, in).parse(device);
        } catch (ZipException | EOFException cause) {
            throw new IOException(file + " is a damaged or incomplete gzip file", cause);
        }
    }

    public static void write(Entries entries, Path file) throws IOException {
        boolean compressed = file.toString().toLowerCase(Locale.ROOT).endsWith(".gz");
        FileSaver.save(file, stream -> {
            try (Writer out = new BufferedWriter(new OutputStreamWriter(
                    compressed ? new GZIPOutputStream(stream) : stream, StandardCharsets.US_ASCII))) {
                out.write("%%MatrixMarket matrix coordinate real general\n");
                out.write(entries.rowCount + " " + entries.columnCount + " " + entries.values.size() + "\n");
                Chunks.read(entries.values, (piece, start) -> {
                    int[] rows =
                            entries.rows.slice(0, start, start + piece.size()).toArray();
                    int[] columns = entries.columns
                            .slice(0, start, start + piece.size())
                            .toArray();
                    try (DoubleTensor wide = piece.toDouble()) {
                        double[] values = wide.toArray();
                        for (int i = 0; i < values.length; i++) {
                            out.write((rows[i] + 1) + " " + (columns[i] + 1) + " " + values[i] + "\n");
                        }
                    }
                });
            }
        });
    }

    private static FileKind kindOf(InputStream in) throws IOException {
        in.mark(FileKind.START);
        FileKind kind = FileKind.of(in.readNBytes(FileKind.START));
        in.reset();
        return kind;
    }

    private Entries parse(Device device) throws IOException {
        String[] banner = banner();
        boolean dense = choice(banner[1], "coordinate", "array").equals("array");
        if (banner[2].equals("complex")) {
            throw bad("a sparse matrix cannot hold complex numbers");
        }
        boolean pattern = choice(banner[2], "real", "double", "integer", "unsigned-integer", "pattern")
                .equals("pattern");
        String symmetry = choice(banner[3], "general", "symmetric", "skew-symmetric", "hermitian");
        int mirror = symmetry.equals("general") ? 0 : symmetry.equals("skew-symmetric") ? -1 : 1;
        if (dense && pattern) {
            throw bad("an array cannot be a pattern");
        }

        String[] sizes = fields(dense ? 2 : 3, "the sizes");
        int rowCount = whole(sizes[0], 0, MAX_ENTRIES, "the number of rows");
        int columnCount = whole(sizes[1], 0, MAX_ENTRIES, "the number of columns");
        if (mirror != 0 && rowCount != columnCount) {
            throw bad("a " + symmetry + " matrix must be square");
        }
        if ((long) rowCount * BYTES_PER_ROW > device.memoryBytes()) {
            throw bad(device.id() + " has too little memory for " + rowCount + " rows");
        }
        if (dense) {
            readArray(rowCount, columnCount, mirror);
        } else {
            readCoordinates(
                    rowCount, columnCount, whole(sizes[2], 0, MAX_ENTRIES, "the number of entries"), pattern, mirror);
        }
        if (nextFields() != null) {
            throw bad("there are more entries than the line of sizes says");
        }
        try (TensorScope scope = TensorScope.open()) {
            IntTensor inRows = IntTensor.of(device, IntBuffer.wrap(rows, 0, count));
            IntTensor inColumns = IntTensor.of(device, IntBuffer.wrap(columns, 0, count));
            DoubleTensor numbers = DoubleTensor.of(device, DoubleBuffer.wrap(values, 0, count));
            return new Entries(scope.keep(inRows), scope.keep(inColumns), scope.keep(numbers), rowCount, columnCount);
        }
    }

    /** The four words after the mark, which {@link FileKind} has seen. */
    private String[] banner() throws IOException {
        String text;
        do {
            text = in.readLine().toLowerCase(Locale.ROOT);
            line++;
        } while (!text.contains("matrixmarket"));
        String[] words = split(text.substring(text.indexOf("matrixmarket") + "matrixmarket".length()));
        if (words.length != 4 || !words[0].equals("matrix")) {
            throw bad("the banner must be like %%MatrixMarket matrix coordinate real general");
        }
        return words;
    }

    private void readCoordinates(int rowCount, int columnCount, int entries, boolean pattern, int mirror)
            throws IOException {
        for (int entry = 0; entry < entries; entry++) {
            String[] fields = fields(pattern ? 2 : 3, "an entry");
            int row = whole(fields[0], 1, rowCount, "a row") - 1;
            int column = whole(fields[1], 1, columnCount, "a column") - 1;
            add(row, column, pattern ? 1 : number(fields[2]), mirror);
        }
    }

    /** Column by column. Zeros are not kept. */
    private void readArray(int rowCount, int columnCount, int mirror) throws IOException {
        for (int column = 0; column < columnCount && rowCount > 0; column++) {
            for (int row = mirror == 0 ? 0 : mirror > 0 ? column : column + 1; row < rowCount; row++) {
                double value = number(fields(1, "an entry")[0]);
                if (value != 0) {
                    add(row, column, value, mirror);
                }
            }
        }
    }

    private void add(int row, int column, double value, int mirror) throws IOException {
        if (count == MAX_ENTRIES) {
            throw bad("a sparse matrix has fewer than 2^31 entries");
        }
        if (count == rows.length) {
            int length = (int) Math.min(MAX_ENTRIES, count * 3L / 2);
            rows = Arrays.copyOf(rows, length);
            columns = Arrays.copyOf(columns, length);
            values = Arrays.copyOf(values, length);
        }
        rows[count] = row;
        columns[count] = column;
        values[count++] = value;
        if (mirror != 0 && row != column) {
            add(column, row, mirror * value, 0);
        }
    }

    private String[] fields(int wanted, String what) throws IOException {
        String[] fields = nextFields();
        if (fields == null) {
            throw bad("the file ends where there should be " + what);
        }
        if (fields.length != wanted) {
            throw bad(what + " must have " + wanted + " numbers with spaces between them, not " + fields.length);
        }
        return fields;
    }

    /** Of the next line that has more than a comment; or null at the end. */
    private String[] nextFields() throws IOException {
        for (String text = in.readLine(); text != null; text = in.readLine()) {
            line++;
            String[] fields = split(text.indexOf('%') < 0 ? text : text.substring(0, text.indexOf('%')));
            if (fields.length > 0) {
                return fields;
            }
        }
        return null;
    }

    private static String[] split(String text) {
        StringTokenizer tokens = new StringTokenizer(text);
        String[] fields = new String[tokens.countTokens()];
        Arrays.setAll(fields, i -> tokens.nextToken());
        return fields;
    }

    private String choice(String word, String... known) throws IOException {
        if (!List.of(known).contains(word)) {
            throw bad("the banner has " + word + " where it needs one of " + List.of(known));
        }
        return word;
    }

    private int whole(String text, int least, int most, String what) throws IOException {
        try {
            int value = Integer.parseInt(text);
            if (value >= least && value <= most) {
                return value;
            }
        } catch (NumberFormatException notWhole) {
            throw bad(what + " must be a whole number from " + least + " to " + most + ", not " + text);
        }
        throw bad(what + " must be from " + least + " to " + most + ", not " + text);
    }

    private double number(String text) throws IOException {
        if (NUMBER.matcher(text).matches()) {
            return Double.parseDouble(text.replace('d', 'e').replace('D', 'e'));
        }
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "nan", "+nan", "-nan" -> Double.NaN;
            case "inf", "+inf", "infinity", "+infinity" -> Double.POSITIVE_INFINITY;
            case "-inf", "-infinity" -> Double.NEGATIVE_INFINITY;
            default -> throw bad(text + " is not a number such as 1.5 or -2e3");
        };
    }

    private IOException bad(String problem) {
        return new IOException(file + ", line " + line + ": " + problem);
    }
}
