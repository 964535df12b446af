package dev.zonda.tornado;

import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import uk.ac.manchester.tornado.api.TornadoSetting;

/** TornadoVM's settings are system properties. Only TornadoVM's API uses this class. */
public final class Settings implements TornadoSetting {
    public Settings() {}

    public void setTornadoProperty(String key, String value) {
        System.setProperty(key, value);
    }

    public String getTornadoProperty(String key) {
        return System.getProperty(key);
    }

    public String getTornadoProperty(String key, String otherwise) {
        return System.getProperty(key, otherwise);
    }

    public void loadTornadoProperty(String file) {
        try (Reader text = Files.newBufferedReader(Path.of(file))) {
            System.getProperties().load(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
