package example;

import com.google.gson.Gson;
import dev.zonda.Device;
import dev.zonda.TensorScope;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Fails unless distilgpt2 continues each prompt of a file as the file says. */
public final class Compare {
    private record Case(String prompt, String continuation) {}

    private record Expected(int tokens, List<Case> cases) {}

    private Compare() {}

    public static void main(String[] arguments) throws IOException {
        Expected expected = new Gson().fromJson(Files.readString(Path.of(arguments[0])), Expected.class);
        TensorScope scope = TensorScope.open();
        try (scope;
                Gpt2 model = new Gpt2(Device.current(), Hub.distilgpt2())) {
            for (Case it : expected.cases) {
                if (!Generate.continueText(model, it.prompt, expected.tokens).equals(it.continuation)) {
                    throw new IllegalStateException("It should have gone on with: " + it.continuation);
                }
            }
        }
    }
}
