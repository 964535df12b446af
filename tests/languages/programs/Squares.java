import dev.zonda.Device;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

public class Squares {
    interface Bias {
        default int amount() {
            return 1;
        }
    }

    record Square(int side) implements Bias {
        int area() {
            if (side < 0) {
                throw new IllegalArgumentException("side " + side);
            }
            return side * side + amount();
        }
    }

    public static void main(String[] arguments) {
        int[] out = new int[4];
        IntUnaryOperator area = side -> new Square(side).area();
        Device.current().forEach(4, i -> out[i] = i % 2 == 0 ? area.applyAsInt(i) : -i);
        System.out.println(Arrays.toString(out));
    }
}
