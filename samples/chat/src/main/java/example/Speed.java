package example;

import dev.zonda.Device;
import dev.zonda.TensorScope;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;

/** Times decoding, as pytorch_speed.py does. The argument is a model's folder. */
public final class Speed {
    private static final int TOKENS = 128;
    private static final int ROUNDS = 3;

    private Speed() {}

    public static void main(String[] arguments) throws IOException {
        Path folder = arguments.length == 0 ? Chat.defaultModel() : Path.of(arguments[0]);
        TensorScope scope = TensorScope.open();
        try (scope;
                Llama model = new Llama(Device.current(), folder)) {
            for (int round = 0; round < ROUNDS; round++) {
                model.forget();
                long began = System.nanoTime();
                int token = 1;
                for (int count = 0; count < TOKENS; count++) {
                    model.read(token);
                    token = (int) model.logits().argmax();
                }
                double speed = TOKENS * 1e9 / (System.nanoTime() - began);
                System.out.printf(Locale.ROOT, "%.1f tokens a second on %s%n", speed, Device.current());
            }
        }
    }
}
