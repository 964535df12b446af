package example;

import dev.zonda.Device;
import dev.zonda.FloatTensor;
import dev.zonda.Gemm;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.resource.ResourceInformation;

/**
 * The second moments of many rows, on several machines. Spark spreads blocks of rows over its executors. Each makes its
 * block with a kernel and multiplies it by its own transpose, on its own device. Only the small products travel.
 */
public final class Covariance {
    private static final int BLOCKS = 8;
    private static final int ROWS = 4096;
    private static final int COLUMNS = 32;

    private Covariance() {}

    public static void main(String[] arguments) {
        List<Part> parts;
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("covariance"))) {
            parts = spark.parallelize(IntStream.range(0, BLOCKS).boxed().toList(), BLOCKS)
                    .map(Covariance::moments)
                    .collect();
        }
        parts.stream().map(Part::where).distinct().sorted().forEach(System.out::println);
        for (int cell = 0; cell < COLUMNS * COLUMNS; cell++) {
            double total = 0;
            for (Part part : parts) {
                total += part.product()[cell];
            }
            if (total != onTheDriver(cell / COLUMNS, cell % COLUMNS)) {
                throw new IllegalStateException("Element " + cell + " is wrong");
            }
        }
        System.out.println("The moments of " + BLOCKS * ROWS + " rows are the same as the driver's.");
    }

    /** Stands for real data. Small integers keep every sum exact. */
    static float value(int row, int column) {
        return (row * 31 + column * column * 17 + (row >> 3) * column) % 9 - 4;
    }

    private static Part moments(int block) {
        Device device = ownDevice();
        try (FloatTensor rows = FloatTensor.zeros(device, ROWS, COLUMNS);
                FloatTensor product = FloatTensor.zeros(device, COLUMNS, COLUMNS)) {
            device.forEach(ROWS, COLUMNS, (row, column) -> rows.set(row, column, value(block * ROWS + row, column)));
            device.call(Gemm.of(rows.transpose(), rows, product));
            String where = "executor " + SparkEnv.get().executorId() + " in process "
                    + ProcessHandle.current().pid() + " used " + device;
            return new Part(where, product.toArray());
        }
    }

    /** The GPU that Spark gave this task, where it schedules them. Otherwise executors take the best kind in turn. */
    private static Device ownDevice() {
        String family = Device.current().id().split(":")[0];
        ResourceInformation gpus = TaskContext.get().resourcesJMap().get("gpu");
        if (gpus != null) {
            return Device.byId(family + ":" + gpus.addresses()[0]);
        }
        List<Device> alike = Device.all().stream()
                .filter(it -> it.id().startsWith(family + ":"))
                .toList();
        return alike.get(Math.floorMod(SparkEnv.get().executorId().hashCode(), alike.size()));
    }

    private static double onTheDriver(int first, int second) {
        return IntStream.range(0, BLOCKS * ROWS)
                .mapToDouble(row -> value(row, first) * value(row, second))
                .sum();
    }

    private record Part(String where, float[] product) implements Serializable {}
}
