package dev.zonda;

import dev.zonda.internal.ElementType;
import dev.zonda.internal.algorithms.AttentionKernel;
import dev.zonda.internal.bridge.Task;
import dev.zonda.internal.library.Providers;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Scaled dot-product attention, {@code output = softmax(scale·q·kᵀ)·v}. The scores are never stored, so its memory
 * grows only linearly with the lengths. It is immutable.
 */
public final class Attention extends OwnCall {
    private final float scale;
    private final boolean causal;
    /** Null for all the keys. */
    private final IntParam keyCount;

    private Attention(Tensor q, Tensor k, Tensor v, Tensor output) {
        super(output, q, k, v);
        require(
                Stream.of(q, k, v, output).allMatch(it -> it.type().isFloating() && it.type() != ElementType.DOUBLE),
                "it needs floats, halves or bfloat16s");
        int rank = q.rank();
        require(
                rank >= 2 && rank <= 4 && Stream.of(k, v, output).allMatch(it -> it.rank() == rank),
                "all need the last two, three or four of the axes batch, head, position and element");
        require(Stream.of(q, k, v, output).allMatch(it -> it.layout.narrow), "each must lie within 2^31 elements");
        for (int axis = 0; axis < rank - 1; axis++) {
            require(output.size(axis) == q.size(axis), "the output must match q in all axes but the last");
            require(v.size(axis) == k.size(axis), "v must match k in all axes but the last");
        }
        require(rank < 4 || k.size(0) == q.size(0), "q and k must have the same batch");
        require(rank < 3 || k.size(-3) > 0 && q.size(-3) % k.size(-3) == 0, "the heads of k must divide those of q");
        require(q.size(-1) == k.size(-1), "q and k must have the same last axis");
        require(output.size(-1) == v.size(-1), "the output and v must have the same last axis");
        require(
                q.size(-1) > 0 && Math.max(q.size(-1), v.size(-1)) <= AttentionKernel.MAX_HEAD_SIZE,
                "a head has 1 to " + AttentionKernel.MAX_HEAD_SIZE + " elements");
        scale = (float) (1 / Math.sqrt(q.size(-1)));
        causal = false;
        keyCount = null;
    }

    private Attention(Attention call, float scale, boolean causal, IntParam keyCount) {
        super(call);
        this.scale = scale;
        this.causal = causal;
        this.keyCount = keyCount;
    }

    /**
     * Each operand has the axes batch, head, position and element, or only the last two or three of them. It may be a
     * view, of floats, halves or bfloat16s; sums are floats. With fewer heads in k and v than in q, neighbouring heads
     * of q share one. A query that sees no key gets zeros.
     *
     * @throws IllegalArgumentException if the shapes or devices do not match, or the output overlaps an input
     */
    public static Attention of(Tensor q, Tensor k, Tensor v, Tensor output) {
        return new Attention(q, k, v, output);
    }

    /** The same call, but no query sees a later key. The last query is at the last key, as where keys are cached. */
    public Attention causal() {
        return new Attention(this, scale, true, keyCount);
    }

    /** Whether {@link #causal} was asked for. */
    public boolean isCausal() {
        return causal;
    }

    /** The same call with this scale. */
    public Attention scale(float value) {
        return new Attention(this, value, causal, keyCount);
    }

    /** What the scores are multiplied by; one over the root of a query's length unless set. */
    public float scale() {
        return scale;
    }

    /**
     * The same call on only so many of the first keys and values, so that one plan can serve a cache as it fills. A run
     * throws {@link IndexOutOfBoundsException} if there are not so many.
     */
    public Attention keyCount(IntParam count) {
        return new Attention(this, scale, causal, Objects.requireNonNull(count, "count"));
    }

    /** What {@link #keyCount(IntParam)} was given. */
    public Optional<IntParam> keyCount() {
        return Optional.ofNullable(keyCount);
    }

    @Override
    Task task(Device device) {
        return Providers.ofScript(device, device.provider(), this, script -> AttentionKernel.write(script, this));
    }
}
