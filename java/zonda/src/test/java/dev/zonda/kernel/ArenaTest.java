package dev.zonda.kernel;

import static dev.zonda.kernel.Jvm.agrees;
import static dev.zonda.kernel.Jvm.agreesOnFault;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.zonda.Device;
import dev.zonda.EachDevice;
import dev.zonda.Grid;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.function.IntConsumer;

/** Arrays whose lengths are not constants, and objects that pile up. */
class ArenaTest {
    private record Link(int value, Link next) {}

    private record Job(int cost, long id) {}

    private static final class Node {
        double weight;
        Node next;
        int[] marks;
    }

    @EachDevice
    void lengthsMayComeFromTheLaunchOrTheIteration(Device device) {
        float[][] rows = {{3, Float.NaN, -0f, 0, -1}, {}, {2, 1}};
        int width = rows[0].length;
        agrees(device, i -> {
            float[] sorted = rows[i % 3].clone();
            Arrays.sort(sorted);
            long[][] grid = new long[i % 4 + 1][width];
            grid[i % grid.length][i % width] = i;
            byte[] bytes = new byte[i % 13];
            for (int k = 0; k < bytes.length; k++) {
                bytes[k] = (byte) (k * 97 + i);
            }
            Arrays.sort(bytes);
            return Arrays.hashCode(sorted) + grid[0][i % width] + 31L * Arrays.hashCode(Arrays.copyOf(bytes, i % 17));
        });
        assertEquals("-1", agreesOnFault(device, i -> new int[129 - i].length).getMessage());
    }

    @EachDevice
    void whatATurnOfALoopHasMadeIsGivenBack(Device device) {
        agrees(device, 9, i -> {
            int[] kept = new int[i + 1];
            for (int turn = 0; turn < 40 + i; turn++) {
                int[] large = new int[2000 + i];
                large[turn] += turn;
                kept[turn % kept.length] += large[turn] + large[turn + 1];
            }
            for (int turn = 0; turn < i; turn++) {
                int[] longer = Arrays.copyOf(kept, kept.length + 1);
                longer[turn] += kept[kept.length - 1] + 1;
                kept = longer;
            }
            return Arrays.hashCode(kept);
        });
    }

    @EachDevice
    void objectsPileUpAndKeepTheirIdentity(Device device) {
        int[] captured = {7, 8, 9};
        agrees(device, i -> {
            Link list = null;
            Node first = new Node();
            Node last = first;
            for (int k = 0; k < i % 20; k++) {
                list = new Link(k * i, list);
                last.next = new Node();
                last.marks = k % 2 == 0 ? captured : new int[] {k, i};
                last = last.next;
                last.weight = k;
            }
            last.next = first;
            long sum = 0;
            for (; list != null; list = list.next) {
                sum = sum * 3 + list.value;
            }
            for (Node node = first; node != last; node = node.next) {
                node.next.weight += node.weight + node.marks[1] + (node.marks == captured ? 100 : 0);
            }
            return sum + (long) last.weight;
        });
    }

    @EachDevice
    void aListGrowsAndIsSorted(Device device) {
        agrees(device, i -> {
            List<Integer> list = new ArrayList<>();
            for (int k = 0; k < i % 40; k++) {
                list.add(k * 7919 % 1000);
            }
            list.sort(Comparator.reverseOrder());
            long sum = 0;
            for (int value : list) {
                sum = sum * 3 + value;
            }
            return sum;
        });
    }

    @EachDevice
    void queuesWork(Device device) {
        agrees(device, i -> {
            ArrayDeque<Integer> recent = new ArrayDeque<>();
            PriorityQueue<Job> jobs = new PriorityQueue<>(Comparator.comparingInt(Job::cost));
            for (int k = 0; k < i % 40; k++) {
                recent.addLast(k);
                jobs.add(new Job(k * i % 11, k));
            }
            long sum = 0;
            while (!jobs.isEmpty()) {
                sum = sum * 5 + jobs.poll().id() + recent.pollFirst();
            }
            return sum;
        });
    }

    private static long counts(int keys, int step) {
        Map<Integer, Integer> map = new HashMap<>();
        for (int k = 0; k < keys; k++) {
            map.merge(k % 20 * step, k, Integer::sum);
        }
        long sum = 0;
        for (int value : map.values()) {
            sum = sum * 3 + value;
        }
        return sum;
    }

    @EachDevice
    void aMapWorksUntilItsKeysCollide(Device device) {
        IntConsumer compare = step -> agrees(device, 40, i -> counts(i, step));
        compare.accept(7);
        assertThrows(UnsupportedOperationException.class, () -> compare.accept(65537));
    }

    @EachDevice
    void eachWorkItemKeepsItsOwnAcrossABarrier(Device device) {
        int[][] out = new int[24][];
        device.launch(Grid.groups(3).ofSize(8), item -> {
            int[] own = new int[item.globalX() + 1];
            own[item.globalX()] = item.localX();
            item.barrier();
            out[item.globalX()] = Arrays.copyOfRange(own, item.globalX(), item.globalX() + 2);
        });
        for (int i = 0; i < out.length; i++) {
            assertArrayEquals(new int[] {i % 8, 0}, out[i]);
        }
    }

    @EachDevice
    void aFullArenaEndsTheLaunch(Device device) {
        int[] lengths = {8000, 8200, Integer.MAX_VALUE};
        int[] out = new int[1];
        for (int length : lengths) {
            Runnable launch = () -> device.forEach(1, i -> out[i] = new int[length].length);
            if (length == 8000) {
                launch.run();
            } else {
                String message =
                        assertThrows(OutOfMemoryError.class, launch::run).getMessage();
                assertTrue(message.contains("32 KiB"), message);
            }
        }
        assertEquals(8000, out[0]);
    }
}
