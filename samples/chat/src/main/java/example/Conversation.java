package example;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Turns between a user and a model, marked as in ChatML or as in Llama 3. The model always says the likeliest token. */
final class Conversation {
    static final String SYSTEM = "You are a helpful assistant.";

    private final Llama model;
    private final Tokenizer tokenizer;
    private final boolean chatMl;
    /** The tokens that the model has yet to read. */
    private final List<Integer> unread = new ArrayList<>();

    Conversation(Llama model, Tokenizer tokenizer) {
        this.model = model;
        this.tokenizer = tokenizer;
        chatMl = tokenizer.special("<|im_start|>") != null;
        if (!chatMl && tokenizer.special("<|start_header_id|>") == null) {
            throw new IllegalArgumentException("The model has neither ChatML's marks for a chat nor those of Llama 3");
        }
        model.forget();
        if (!chatMl) {
            mark("<|begin_of_text|>");
        }
        begin("system", SYSTEM);
        end();
    }

    /** Has the model read a question, and gives all the tokens that it took. */
    List<Integer> ask(String question) {
        begin("user", question);
        end();
        begin("assistant", "");
        if (unread.size() >= model.room()) {
            throw new IllegalArgumentException("The question takes " + unread.size()
                    + " tokens, and the conversation has room for only " + model.room() + " more");
        }
        List<Integer> read = List.copyOf(unread);
        unread.clear();
        read.forEach(model::read);
        return read;
    }

    /** Passes on the text as it comes, and gives its tokens. */
    List<Integer> answer(int most, Consumer<String> listener) {
        List<Integer> said = new ArrayList<>();
        ByteArrayOutputStream waiting = new ByteArrayOutputStream();
        while (said.size() < most && model.room() > 0) {
            int next = (int) model.logits().argmax();
            if (tokenizer.isSpecial(next)) {
                break;
            }
            said.add(next);
            waiting.writeBytes(tokenizer.bytesOf(next));
            // A token may end within a character.
            if (!waiting.toString(StandardCharsets.UTF_8).endsWith("\ufffd")) {
                listener.accept(waiting.toString(StandardCharsets.UTF_8));
                waiting.reset();
            }
            model.read(next);
        }
        listener.accept(waiting.toString(StandardCharsets.UTF_8));
        end();
        return said;
    }

    private void begin(String role, String text) {
        if (chatMl) {
            mark("<|im_start|>");
            unread.addAll(tokenizer.encode(role + "\n" + text));
        } else {
            mark("<|start_header_id|>");
            unread.addAll(tokenizer.encode(role));
            mark("<|end_header_id|>");
            unread.addAll(tokenizer.encode("\n\n" + text));
        }
    }

    private void end() {
        mark(chatMl ? "<|im_end|>" : "<|eot_id|>");
        unread.addAll(tokenizer.encode(chatMl ? "\n" : ""));
    }

    private void mark(String name) {
        Integer token = tokenizer.special(name);
        if (token == null) {
            throw new IllegalArgumentException("The model's tokenizer has no " + name);
        }
        unread.add(token);
    }
}
