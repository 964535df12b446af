import dev.zonda.Device
import dev.zonda.FloatTensor
import kotlin.math.sqrt

/** Kernels call ordinary Kotlin functions. */
fun collatzSteps(start: Long): Int {
    var value = start
    var steps = 0
    while (value != 1L) {
        value = if (value % 2 == 0L) value / 2 else 3 * value + 1
        steps++
    }
    return steps
}

fun main() {
    val device = Device.current()

    val steps = IntArray(100_000)
    device.forEach(steps.size) { i -> steps[i] = collatzSteps(i + 1L) }
    val longest = device.reduceInt(steps.size, 0, { i -> steps[i] }, { a, b -> maxOf(a, b) })
    check(steps.contentEquals(IntArray(steps.size) { collatzSteps(it + 1L) }) && longest == steps.max())

    FloatTensor.zeros(device, 3L, 3L).use { lengths ->
        device.forEach(3, 3) { row, column -> lengths[row, column] = sqrt((row * row + column * column).toFloat()) }
        check(lengths[2, 1] == sqrt(5f))
    }
    println("On $device the longest Collatz path below ${steps.size} has $longest steps, the same as the JVM's.")
}
