package example;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;

/** Downloads a model from Hugging Face, once. */
final class Hub {
    private static final int PATIENCE_MILLIS = 300_000;

    private Hub() {}

    static Path fetch(String model, String... files) throws IOException {
        String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache");
        Path folder = Files.createDirectories(Path.of(cache, "zonda", "models", model));
        for (String name : files) {
            if (!Files.exists(folder.resolve(name))) {
                download(URI.create("https://huggingface.co/" + model + "/resolve/main/" + name), folder.resolve(name));
            }
        }
        return folder;
    }

    private static void download(URI source, Path file) throws IOException {
        URLConnection connection = source.toURL().openConnection();
        connection.setConnectTimeout(PATIENCE_MILLIS);
        connection.setReadTimeout(PATIENCE_MILLIS);
        long length = connection.getContentLengthLong();
        ProgressBarBuilder bar = new ProgressBarBuilder()
                .setTaskName(file.getFileName().toString())
                .setInitialMax(length)
                .setUnit("MB", 1_000_000);
        Path partial = Files.createTempFile(file.getParent(), "download", ".part");
        try (InputStream in = ProgressBar.wrap(connection.getInputStream(), bar)) {
            if (Files.copy(in, partial, StandardCopyOption.REPLACE_EXISTING) < length) {
                throw new IOException("it broke off");
            }
            Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new IOException(
                    "Cannot download " + source + " (" + e + "). Name a folder that has the model with --model", e);
        } finally {
            Files.deleteIfExists(partial);
        }
    }
}
