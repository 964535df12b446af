package dev.zonda.kernel;

import static dev.zonda.kernel.Jvm.agrees;
import static dev.zonda.kernel.Jvm.agreesOnFault;
import static dev.zonda.kernel.Jvm.refusal;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.IntElement;
import dev.zonda.Kernel1D;
import java.util.Arrays;
import java.util.List;

/** try, catch and finally. */
class HandlersTest {
    private static int made;

    private static final class Coded extends RuntimeException {
        private static final long serialVersionUID = 1;

        final int code;

        Coded(int code) {
            super("code " + code);
            this.code = code * 2;
            made++;
        }
    }

    private static final class Counter implements AutoCloseable {
        int closed;

        @Override
        public void close() {
            closed++;
        }
    }

    private record Ratio(int top, int bottom) {
        @Override
        public int top() {
            return top / bottom;
        }
    }

    private static int checked(int value) {
        if (value % 3 == 0) {
            throw new Coded(value);
        }
        if (value % 5 == 0) {
            throw new IllegalStateException(String.format("bad %d", value));
        }
        return value;
    }

    @EachDevice
    void theJvmsOwnChecksAreCaught(Device device) {
        int[] table = {5, 0, -1, 7};
        Object[] things = {1, null, 2.5f, new Ratio(1, 0)};
        agrees(device, i -> {
            long result = 1;
            try {
                result += 100 / table[i % 6];
                result *= (Integer) things[i / 6 % 4];
                result += new int[table[i / 24 % 4]].length;
                return result + ((Ratio) things[3]).top();
            } catch (ArithmeticException e) {
                result -= 1000;
            } catch (IndexOutOfBoundsException | NullPointerException e) {
                result -= e instanceof NullPointerException ? 2000 : 3000;
            } catch (RuntimeException e) {
                result -= e instanceof ClassCastException ? 4000 : 5000;
            }
            return result;
        });
    }

    @EachDevice
    void handlersSeeVariablesAndObjectsAsTheThrowLeftThem(Device device) {
        agrees(device, i -> {
            Counter counter = new Counter();
            long sum = 0;
            for (int k = 0; k < i % 9; k++) {
                try (counter) {
                    sum += k;
                    sum += checked(i + k);
                    if (k == 6) {
                        break;
                    }
                } catch (Coded e) {
                    sum = sum * 3 + e.code;
                    continue;
                } catch (IllegalStateException e) {
                    sum ^= 77;
                } finally {
                    sum += 1000L * counter.closed;
                }
                sum++;
            }
            return sum;
        });
    }

    @EachDevice
    void theConstructorOfWhatIsCaughtRuns(Device device) {
        made = 0;
        device.forEach(30, i -> {
            try {
                checked(3 * i);
            } catch (Coded e) {
                return;
            }
        });
        assertEquals(30, made);
    }

    @EachDevice
    void aLoopMayGoRoundOnlyThroughItsHandler(Device device) {
        agrees(device, i -> {
            int tries = 0;
            while (true) {
                try {
                    return 100 / (tries++ / (i % 5 + 1)) + tries;
                } catch (ArithmeticException e) {
                    tries++;
                }
            }
        });
    }

    @EachDevice
    void theJdksOwnHandlersWork(Device device) {
        List<Integer> captured = List.of(4, 5, 6, 7);
        agrees(device, i -> {
            long sum = 0;
            for (int value : List.of(1, i, 3)) {
                sum = sum * 7 + value;
            }
            for (int value : captured) {
                sum = sum * 7 + value;
            }
            try {
                return sum + captured.get(i % 6) + Math.addExact(Integer.MAX_VALUE - 60, i);
            } catch (ArithmeticException | IndexOutOfBoundsException e) {
                return -sum;
            }
        });
    }

    @EachDevice
    void whatIsThrownAgainKeepsItsMessageAndItsLine(Device device) {
        int[] table = new int[130];
        boolean[] done = new boolean[131];
        Throwable passed = agreesOnFault(device, i -> {
            try {
                return table[i];
            } catch (ArithmeticException e) {
                return -1;
            } finally {
                done[i] = true;
            }
        });
        assertEquals("Index 130 out of bounds for length 130", passed.getMessage());
        Throwable wrapped = agreesOnFault(device, i -> {
            try {
                return 1 / (i - 70);
            } catch (ArithmeticException e) {
                throw new IllegalArgumentException(i + ": " + e.getMessage(), e);
            }
        });
        assertEquals("70: / by zero", wrapped.getMessage());
        assertInstanceOf(ArithmeticException.class, wrapped.getCause());
    }

    /** The work-items of these launches wait for each other, to add up what they have. */
    @EachDevice
    void aLoopOnTheWayToAThrowDoesNotDivideAGroup(Device device) {
        int[] divisors = new int[100_000];
        Arrays.fill(divisors, 1);
        IntElement element = i -> {
            int sum = 0;
            try {
                sum = 3 / divisors[i];
            } finally {
                for (int k = 0; k < i % 5; k++) {
                    sum += 1 / divisors[k];
                }
            }
            return sum;
        };
        float[] counts = new float[8];
        Kernel1D count = i -> counts[element.at(i)]++;
        device.forEach(divisors.length, count);
        assertArrayEquals(new float[] {0, 0, 0, 20_000, 20_000, 20_000, 20_000, 20_000}, counts);
        assertEquals(500_000, device.reduceInt(divisors.length, 0, element, Integer::sum));
        divisors[70_003] = 0;
        assertThrows(ArithmeticException.class, () -> device.forEach(divisors.length, count));
        assertThrows(ArithmeticException.class, () -> device.reduceInt(divisors.length, 0, element, Integer::sum));
    }

    @EachDevice
    void codeOnTheWayToACaughtThrowIsNotLeftOut(Device device) {
        refusal(
                device,
                i -> {
                    try {
                        System.out.println(i);
                        throw new IllegalStateException();
                    } catch (IllegalStateException e) {
                        return;
                    }
                },
                "I/O");
    }
}
