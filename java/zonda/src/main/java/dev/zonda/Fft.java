package dev.zonda;

import dev.zonda.internal.algorithms.Batch;
import dev.zonda.internal.algorithms.DoubleFourier;
import dev.zonda.internal.algorithms.FloatFourier;
import dev.zonda.internal.algorithms.Script;
import dev.zonda.internal.bridge.Task;
import dev.zonda.internal.library.Providers;
import dev.zonda.internal.tensor.Tensors;
import java.util.Arrays;
import java.util.Objects;

/**
 * Discrete Fourier transforms of floats or doubles, of any length, as NumPy's {@code fftn} and its kin have them.
 *
 * <p>Complex numbers are a last axis of length 2: real, imaginary. That axis is not counted among the others, so -1 is
 * the one before it. With no axes given, that one is transformed. The axes that are left are a batch.
 *
 * <p>The static methods give new tensors. {@link #of} makes a call for a {@link TaskGraph}.
 */
public final class Fft extends OwnCall {
    /** Which transform a call is. */
    public enum Kind {
        /** From complex numbers to their spectrum. */
        FORWARD,
        /** Back again, which divides by the number of points. */
        INVERSE,
        /** From reals to their spectrum, which has only n / 2 + 1 numbers along the last of the axes. */
        FORWARD_REAL,
        /** Back to reals. */
        INVERSE_REAL
    }

    private final Kind kind;
    private final int[] axes;
    /** What the last run came to, if the next can use it as it is. */
    private volatile Prepared prepared;

    private record Prepared(Device device, Task task) {}

    private Fft(Kind kind, Tensor input, Tensor output, int[] axes) {
        super(output, input);
        this.kind = Objects.requireNonNull(kind, "kind");
        requireFloatsOrDoubles(input);
        long[] signal = kind == Kind.INVERSE_REAL
                ? output.shape()
                : kind == Kind.FORWARD_REAL ? input.shape() : complexShape(input);
        this.axes = resolve(signal, axes);
        long[] spectrum = kind == Kind.FORWARD || kind == Kind.INVERSE ? signal : halved(signal, this.axes);
        long[] wanted = Batch.append(spectrum, 2);
        require(
                Arrays.equals(wanted, (kind == Kind.INVERSE_REAL ? input : output).shape()),
                (kind == Kind.INVERSE_REAL ? "the input" : "the output") + " must have the shape "
                        + Arrays.toString(wanted));
    }

    /**
     * A transform into a tensor that is already there. Either may be a view.
     *
     * @throws IllegalArgumentException if the shapes, types or devices do not match, or the two overlap
     */
    public static Fft of(Kind kind, Tensor input, Tensor output, int... axes) {
        return new Fft(kind, input, output, axes);
    }

    /** The spectrum of complex numbers. */
    public static <T extends Tensor> T forward(T signal, int... axes) {
        return transform(Kind.FORWARD, signal, signal.shape(), axes);
    }

    /** The complex numbers that have this spectrum. It divides by the number of points. */
    public static <T extends Tensor> T inverse(T spectrum, int... axes) {
        return transform(Kind.INVERSE, spectrum, spectrum.shape(), axes);
    }

    /** The spectrum of reals. Along the last of the axes, it has only the first n / 2 + 1 numbers. */
    public static <T extends Tensor> T forwardReal(T signal, int... axes) {
        long[] shape = halved(signal.shape(), resolve(signal.shape(), axes));
        return transform(Kind.FORWARD_REAL, signal, Batch.append(shape, 2), axes);
    }

    /** Undoes {@link #forwardReal} along the last axis, for an even length. */
    public static <T extends Tensor> T inverseReal(T spectrum) {
        long[] shape = complexShape(spectrum);
        return inverseReal(spectrum, 2 * (shape[resolve(shape)[0]] - 1));
    }

    /**
     * Undoes {@link #forwardReal}.
     *
     * @param length the signal's along the last of the axes, since an even and an odd one give spectra of one shape
     */
    public static <T extends Tensor> T inverseReal(T spectrum, long length, int... axes) {
        long[] shape = complexShape(spectrum);
        int[] resolved = resolve(shape, axes);
        int last = resolved[resolved.length - 1];
        if (length < 1 || length / 2 + 1 != shape[last]) {
            throw new IllegalArgumentException("A " + Tensors.describe(spectrum) + " is not the spectrum of " + length
                    + " reals along axis " + last);
        }
        shape[last] = length;
        return transform(Kind.INVERSE_REAL, spectrum, shape, axes);
    }

    /** Which transform this is. */
    public Kind kind() {
        return kind;
    }

    /** The axes that are transformed, counted from the first. */
    public int[] axes() {
        return axes.clone();
    }

    @Override
    Task task(Device device) {
        Prepared known = prepared;
        if (known != null && known.device == device) {
            return known.task;
        }
        Task task = Providers.ofScript(device, device.provider(), this, this::write);
        prepared = task.isLasting() ? new Prepared(device, task) : null;
        return task;
    }

    private void write(Script script) {
        if (output instanceof FloatTensor floats) {
            FloatFourier.write(script, kind, (FloatTensor) inputs().get(0), floats, axes);
        } else {
            DoubleFourier.write(script, kind, (DoubleTensor) inputs().get(0), (DoubleTensor) output, axes);
        }
    }

    private static <T extends Tensor> T transform(Kind kind, T input, long[] shape, int[] axes) {
        return Tensors.createLike(input, shape, output -> input.device().call(of(kind, input, output, axes)));
    }

    private static long[] complexShape(Tensor tensor) {
        if (tensor.rank() == 0 || tensor.size(-1) != 2) {
            throw new IllegalArgumentException("Complex numbers are a last axis of length 2, which a "
                    + Tensors.describe(tensor) + " lacks; for reals, use Fft.forwardReal");
        }
        return Arrays.copyOf(tensor.shape(), tensor.rank() - 1);
    }

    private static int[] resolve(long[] shape, int... given) {
        int[] axes = given.length == 0 ? new int[] {-1} : given.clone();
        for (int i = 0; i < axes.length; i++) {
            if (axes[i] < -shape.length || axes[i] >= shape.length) {
                throw new IllegalArgumentException("Numbers in the shape " + Arrays.toString(shape) + " have no axis "
                        + axes[i] + "; that of their real and imaginary parts does not count");
            }
            axes[i] = Math.floorMod(axes[i], shape.length);
            if (shape[axes[i]] == 0) {
                throw new IllegalArgumentException("Axis " + axes[i] + " has no points to transform");
            }
        }
        if (Arrays.stream(axes).distinct().count() != axes.length) {
            throw new IllegalArgumentException("An axis is named twice among " + Arrays.toString(given));
        }
        return axes;
    }

    private static long[] halved(long[] shape, int[] axes) {
        long[] halved = shape.clone();
        halved[axes[axes.length - 1]] = shape[axes[axes.length - 1]] / 2 + 1;
        return halved;
    }
}
