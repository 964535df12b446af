import dev.zonda.Device
import dev.zonda.LongElement
import kotlin.math.abs
import kotlin.math.sqrt

data class Point(val x: Int, val y: Float = 0.5f) {
    operator fun plus(other: Point) = Point(x + other.x, y + other.y)
}

@JvmInline value class Metres(val value: Int)

enum class Colour { RED, GREEN, BLUE }

sealed interface Term
object Zero : Term
class Number(val value: Int) : Term

object Settings { var bias = 3 }

val table = IntArray(8) { it * it }

fun twice(value: Int, step: (Int) -> Int) = step(step(value))

fun compare(name: String, function: LongElement) {
    val actual = LongArray(60)
    Device.current().forEach(60) { i -> actual[i] = function.at(i) }
    check(actual.contentEquals(LongArray(60, function::at))) { name }
    println("$name done")
}

fun main() {
    compare("loops") { i ->
        var total = 0L
        for (k in 0..i) total += k
        for (k in i downTo 1 step 3) total = total * 3 + k
        repeat(i % 4) { total += table[it] }
        total + table.sumOf { it * i } + table.indices.last
    }
    compare("classes") { i ->
        val (x, y) = (Point(i) + Point(1, 2f)).copy(y = sqrt(i.toFloat()))
        val maybe: Point? = if (i % 2 == 0) Point(x) else null
        (maybe?.x ?: -1) + y.toRawBits().toLong() + Metres(abs(i - 9)).value + Settings.bias + (if (maybe == Point(3)) 100 else 0)
    }
    compare("when") { i ->
        val term: Term = if (i > 9) Number(i) else Zero
        val colour = when (Colour.entries[i % 3]) { Colour.RED -> 1; Colour.GREEN -> 20; Colour.BLUE -> 300 }
        colour + when (term) { is Number -> term.value.toLong(); Zero -> 0L } + i.coerceIn(3, 7) + (i.toUInt() / 7u).toInt()
    }
    compare("closures") { i ->
        var calls = 0
        require(i >= 0) { "negative: $i" }
        twice(i) { calls++; it * i }.toLong() + calls
    }
}
