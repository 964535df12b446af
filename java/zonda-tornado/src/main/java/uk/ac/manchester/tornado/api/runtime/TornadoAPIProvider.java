package uk.ac.manchester.tornado.api.runtime;

import dev.zonda.tornado.Backend;
import dev.zonda.tornado.Graph;
import dev.zonda.tornado.Settings;
import uk.ac.manchester.tornado.api.TornadoRuntime;
import uk.ac.manchester.tornado.api.TornadoSetting;
import uk.ac.manchester.tornado.api.TornadoTaskGraphInterface;

/**
 * Takes the place of the API's class of this name, where the plug-in comes first on the class path. A program then
 * needs no launcher and no property.
 */
public final class TornadoAPIProvider {
    private TornadoAPIProvider() {}

    public static TornadoTaskGraphInterface loadScheduleRuntime(String name) {
        return new Graph(name);
    }

    public static TornadoRuntime loadTornadoRuntimeImpl() {
        return Backend.getTornadoRuntime();
    }

    public static TornadoSetting loadTornadoImpl() {
        return new Settings();
    }
}
