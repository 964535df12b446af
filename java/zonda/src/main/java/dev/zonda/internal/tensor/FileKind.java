package dev.zonda.internal.tensor;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.regex.Pattern;

/** What a file's first bytes say that it is, so that a reader can name one that it does not take. */
enum FileKind {
    EMPTY("\\z", "empty"),
    NPY("\\x93NUMPY", "a .npy file; use Tensor.load"),
    // Its header's length comes first, and may look like any of the marks below.
    SAFETENSORS(".{4}\\x00{4}\\{", "a safetensors file; use TensorFile.load"),
    PYTORCH("PK\\x03\\x04.{26}[^/]*/data\\.pkl", "a PyTorch checkpoint; save it with the safetensors package"),
    ZIP("PK(\\x03\\x04|\\x05\\x06)", "a zip archive; use TensorFile.load if numpy.savez wrote it"),
    MATRIX_MARKET("(?i)(\\xef\\xbb\\xbf)?\\s*%+ *MatrixMarket", "a Matrix Market file; use SparseMatrix.load"),
    GZIP("\\x1f\\x8b", "compressed with gzip; unpack it first"),
    PICKLE("\\x80[\\x02-\\x05]", "a Python pickle; save it with NumPy or the safetensors package"),
    HDF5("\\x89HDF", "an HDF5 file"),
    MATLAB("MATLAB ", "a MATLAB file"),
    GGUF("GGUF", "a GGUF file"),
    PARQUET("PAR1", "a Parquet file"),
    UTF_16("\\xff\\xfe|\\xfe\\xff", "text in UTF-16; save it as UTF-8"),
    GIT_LFS("version https://git-lfs", "a Git LFS pointer, and not the file itself; run git lfs pull"),
    WEB_PAGE("(?i)\\s*<(!doctype html|html)", "a web page"),
    JSON("\\s*[\\[{]\\s*[\"\\[{\\d]", "JSON text"),
    UNKNOWN("", "of an unknown kind");

    /** How many bytes are looked at. */
    static final int START = 512;

    private final Pattern mark;
    private final String description;

    FileKind(String mark, String description) {
        this.mark = Pattern.compile(mark, Pattern.DOTALL);
        this.description = description;
    }

    static FileKind of(byte[] start) {
        String text = new String(start, 0, Math.min(start.length, START), StandardCharsets.ISO_8859_1);
        return Arrays.stream(values())
                .filter(kind -> kind.mark.matcher(text).lookingAt())
                .findFirst()
                .orElseThrow();
    }

    static void refuseDirectory(Path file, String wanted) throws IOException {
        if (Files.isDirectory(file)) {
            throw new IOException(file + " is a directory, not " + wanted);
        }
    }

    IOException insteadOf(String wanted, Object file) {
        return new IOException(file + " is not " + wanted + ": it is " + description);
    }
}
