package example;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;

/** Downloads distilgpt2 from Hugging Face, once. */
final class Hub {
    private static final String MODEL = "distilbert/distilgpt2";

    private Hub() {}

    static Path distilgpt2() throws IOException {
        String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache");
        Path folder = Files.createDirectories(Path.of(cache, "zonda", "models", MODEL));
        for (String name : List.of("config.json", "model.safetensors")) {
            if (!Files.exists(folder.resolve(name))) {
                download(URI.create("https://huggingface.co/" + MODEL + "/resolve/main/" + name), folder.resolve(name));
            }
        }
        return folder;
    }

    private static void download(URI source, Path file) throws IOException {
        URLConnection connection = source.toURL().openConnection();
        long length = connection.getContentLengthLong();
        ProgressBarBuilder bar = new ProgressBarBuilder()
                .setTaskName(file.getFileName().toString())
                .setInitialMax(length)
                .setUnit("MB", 1_000_000);
        Path partial = Files.createTempFile(file.getParent(), "download", ".part");
        try (InputStream in = ProgressBar.wrap(connection.getInputStream(), bar)) {
            if (Files.copy(in, partial, StandardCopyOption.REPLACE_EXISTING) < length) {
                throw new IOException("The download of " + source + " broke off");
            }
            Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(partial);
        }
    }
}
