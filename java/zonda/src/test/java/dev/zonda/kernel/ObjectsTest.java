package dev.zonda.kernel;

import static dev.zonda.kernel.Jvm.agrees;
import static dev.zonda.kernel.Jvm.bits;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.Kernel1D;
import dev.zonda.LongElement;
import dev.zonda.internal.Native;
import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.IntBinaryOperator;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.junit.jupiter.api.Test;

class ObjectsTest {
    private static final int[] PRIMES = {2, 3, 5, 7};
    private static final Vec UP = new Vec(0, 1);
    private static int changing = 1;

    private int scale = 3;

    record Vec(float x, float y) {
        Vec plus(Vec other) {
            return new Vec(x + other.x, y + other.y);
        }
    }

    record Ray(Vec origin, Vec direction) {}

    record Both<A, B>(A first, B second) {
        Both<B, A> swap() {
            return new Both<>(second, first);
        }
    }

    static final class Generator implements Cloneable {
        long state;

        Generator(long seed) {
            state = seed;
        }

        int next() {
            state = state * 6364136223846793005L + 1442695040888963407L;
            return (int) (state >>> 33);
        }
    }

    interface Shape {
        int area();

        default int twice() {
            return 2 * area();
        }
    }

    abstract static class Named implements Shape {
        final int id;

        Named(int id) {
            this.id = id;
        }

        @Override
        public int twice() {
            return Shape.super.twice() + id;
        }
    }

    static final class Square extends Named {
        private final int side;

        Square(int side) {
            super(7);
            this.side = side;
        }

        @Override
        public int area() {
            return side * side;
        }

        @Override
        public int twice() {
            return super.twice() + 1000;
        }
    }

    record Strip(int[] widths) implements Shape {
        @Override
        public int area() {
            return widths[0] + widths.length;
        }
    }

    enum Planet {
        SMALL(1),
        LARGE(300),
        ODD(5) {
            @Override
            int weigh(int thing) {
                return -thing;
            }
        };

        final int mass;

        Planet(int mass) {
            this.mass = mass;
        }

        int weigh(int thing) {
            return mass * thing;
        }
    }

    @EachDevice
    void recordsGoRoundLoopsAndMeetNull(Device device) {
        agrees(device, i -> {
            Ray ray = new Ray(UP, new Vec(i, 0.5f));
            Vec best = null;
            for (int k = 0; k < i % 7; k++) {
                ray = new Ray(ray.origin().plus(ray.direction()), k % 2 == 0 ? UP : ray.origin());
                if (best == null || ray.origin().x() > 100) {
                    best = ray.origin();
                }
            }
            return best == null ? -1 : best.hashCode() + bits(best.equals(ray.origin()));
        });
    }

    @EachDevice
    void referencesShareMutableObjects(Device device) {
        agrees(device, i -> {
            Generator a = new Generator(i);
            Generator b = i % 3 == 0 ? a : new Generator(5);
            long total = 0;
            for (int k = 0; k < i; k++) {
                Generator chosen = a.next() % 2 == 0 ? a : b;
                total += chosen.next();
                a = b;
                b = chosen;
            }
            return total + a.state + bits(a == b);
        });
    }

    @EachDevice
    void virtualCallsSelectAsTheJvmDoes(Device device) {
        Shape[] shapes = {new Square(4), new Strip(PRIMES), () -> 9, new Square(5)};
        agrees(device, i -> {
            Shape own = i % 2 == 0 ? new Square(i) : new Strip(new int[] {i, 2});
            return own.twice() * 100000L
                    + shapes[i % 4].twice()
                    + (shapes[i % 4] instanceof Named named ? named.id : 0);
        });
    }

    @EachDevice
    void genericsAndBoxesLeaveNothingBehind(Device device) {
        Integer captured = 40;
        agrees(device, i -> {
            Both<Float, Integer> both = new Both<>(i, i * 0.5f).swap();
            Long sum = 0L;
            for (Integer k = 0; k < i; k++) {
                sum += k;
            }
            Number number = i % 2 == 0 ? (Number) both.first() : both.second();
            Integer boxed = i;
            return sum
                    + number.intValue()
                    + captured
                    + bits(boxed == both.second(), boxed.equals(captured), Boolean.TRUE);
        });
    }

    @EachDevice
    void lambdasAreCalledAndComposed(Device device) {
        int offset = 17;
        IntUnaryOperator plus = k -> k + offset;
        IntUnaryOperator chain = plus.andThen(Math::abs).compose(k -> -3 * k).andThen(plus);
        Function<Integer, Generator> make = Generator::new;
        ToIntFunction<Shape> area = Shape::area;
        IntPredicate even = k -> k % 2 == 0;
        agrees(device, i -> {
            IntBinaryOperator own = even.negate().test(i) ? (a, b) -> a * b + i : Integer::max;
            Supplier<Integer> next = make.apply(i)::next;
            return own.applyAsInt(chain.applyAsInt(i), area.applyAsInt(new Square(i))) + next.get() - next.get();
        });
    }

    @EachDevice
    void oneMethodMayRunInsideItselfOnOtherObjects(Device device) {
        LongElement chain = i -> i;
        for (int depth = 0; depth < 150; depth++) {
            LongElement inner = chain;
            chain = i -> inner.at(i) * 3 + 1;
        }
        agrees(device, chain);
    }

    @EachDevice
    void enumsSwitchCompareAndDispatch(Device device) {
        for (Planet captured : Planet.values()) {
            agrees(device, i -> {
                Planet planet = Planet.values()[i % 3];
                int base = switch (planet) {
                    case SMALL -> 10;
                    case LARGE -> 20;
                    case ODD -> 30;
                };
                return base
                        + planet.weigh(i)
                        + captured.weigh(2)
                        + planet.compareTo(captured)
                        + bits(planet == captured);
            });
        }
    }

    @EachDevice
    void fieldsAreReadAtEachLaunch(Device device) {
        LongElement function = i -> i * scale + changing + PRIMES[i & 3];
        agrees(device, function);
        long compiled = Native.compilations();
        scale = -8;
        changing++;
        PRIMES[1] += 2;
        agrees(device, function);
        assertEquals(compiled, Native.compilations());
    }

    @EachDevice
    void aFieldMayChangeItsClassOrBecomeNull(Device device) {
        Shape[] holder = new Shape[1];
        for (Shape shape : new Shape[] {new Square(2), new Strip(PRIMES), null, new Square(3)}) {
            holder[0] = shape;
            agrees(device, i -> shape == null ? -1 : shape.area() + holder[0].twice() + bits(shape == holder[0]));
        }
    }

    @EachDevice
    void innerAndAnonymousClassesAreKernels(Device device) {
        int[] out = new int[3];
        device.forEach(3, new Kernel1D() {
            private static final long serialVersionUID = 1;

            @Override
            public void run(int index) {
                out[index] = scale * index;
            }
        });
        assertArrayEquals(new int[] {0, 3, 6}, out);
    }

    @EachDevice
    void theJdksOwnSmallClassesWork(Device device) {
        List<Vec> list = List.of(UP, new Vec(2, 3), new Vec(4, 5));
        agrees(device, i -> {
            Optional<Integer> maybe = i % 2 == 0 ? Optional.of(i) : Optional.empty();
            return maybe.map(k -> k + 1).orElse(-1)
                    + Objects.hash(i, 2f)
                    + (long) list.get(i % 3).y()
                    + new SplittableRandom(i).nextLong();
        });
    }

    static final class Late {
        static final int[] SEEN = new int[1];
        static final Kernel1D KERNEL = i -> SEEN[0] = Late.VALUE;

        static {
            Device.byId("cpu").forEach(1, KERNEL);
        }

        static final int VALUE = Integer.parseInt("5");
    }

    @Test
    void aConstantThatIsReadBeforeItIsSetIsReadAgain() {
        assertEquals(0, Late.SEEN[0]);
        Device.byId("cpu").forEach(1, Late.KERNEL);
        assertEquals(5, Late.SEEN[0]);
    }

    interface Marker {}

    @EachDevice
    void aLambdaKeepsItsFurtherInterfaces(Device device) {
        agrees(device, i -> {
            Object plain = (IntUnaryOperator) value -> value;
            Object marked = (IntUnaryOperator & Marker) value -> value + 1;
            Object chosen = i % 2 == 0 ? plain : marked;
            return Comparator.comparingInt((Integer value) -> value & 7).compare(i, 3)
                    + (chosen instanceof Marker ? 10 : 20)
                    + (chosen instanceof Serializable ? 100 : 200);
        });
    }
}
