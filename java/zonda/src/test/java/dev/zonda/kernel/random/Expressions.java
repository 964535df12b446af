package dev.zonda.kernel.random;

import static dev.zonda.kernel.random.Kind.BOOLEAN;
import static dev.zonda.kernel.random.Kind.DOUBLE;
import static dev.zonda.kernel.random.Kind.FLOAT;
import static dev.zonda.kernel.random.Kind.INT;
import static dev.zonda.kernel.random.Kind.LONG;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Random expressions, whose results the JVM defines exactly. Each is a template with holes such as {@code <INT>}. */
final class Expressions {
    private static final Pattern HOLE = Pattern.compile("<([A-Z]+)>");

    private static final String[] INTEGRAL = {
        "(<T> + <T>)",
        "(<T> - <T>)",
        "(<T> * <T>)",
        "(<T> & <T>)",
        "(<T> | <T>)",
        "(<T> ^ <T>)",
        "(<T> << <INT>)",
        "(<T> >> <INT>)",
        "(<T> >>> <INT>)",
        "(<T> / <DIVISOR>)",
        "(<T> % <DIVISOR>)",
        "(~<T>)",
        "(- <T>)",
        "Math.min(<T>, <T>)",
        "Math.max(<T>, <T>)",
        "Math.abs(<T>)",
        "Math.floorMod(<T>, <DIVISOR>)",
        "Math.floorDiv(<T>, <DIVISOR>)",
        "<B>.rotateLeft(<T>, <INT>)",
        "<B>.reverseBytes(<T>)",
        "<B>.reverse(<T>)",
        "<B>.highestOneBit(<T>)",
        "<B>.bitCount(<T>)",
        "<B>.numberOfLeadingZeros(<T>)",
        "<B>.numberOfTrailingZeros(<T>)",
        "<B>.compareUnsigned(<T>, <T>)",
        "<B>.signum(<T>)"
    };
    private static final String[] REAL = {
        "(<T> + <T>)",
        "(<T> - <T>)",
        "(<T> * <T>)",
        "(<T> * <T> + <T>)",
        "(<T> / <T>)",
        "(<T> % <T>)",
        "(- <T>)",
        "Math.min(<T>, <T>)",
        "Math.max(<T>, <T>)",
        "Math.abs(<T>)",
        "Math.sqrt(<T>)",
        "Math.floor(<T>)",
        "Math.ceil(<T>)",
        "Math.rint(<T>)",
        "Math.fma(<T>, <T>, <T>)",
        "Math.signum(<T>)",
        "Math.nextUp(<T>)",
        "Math.ulp(<T>)",
        "Math.round(<T>)",
        "<B>.compare(<T>, <T>)"
    };
    private static final String[] INT_ONLY = {
        "<PAIR>.y()",
        "<CELL>.count",
        "<CELL>.next()",
        "<STEP>.apply(<INT>)",
        "<MODE>.ordinal()",
        "<BOX>.intValue()",
        "<INTS>[<INT> & 7]",
        "<INTS>[<COUNTER>]",
        "Float.floatToIntBits(<FLOAT>)",
        "<PAIR>.hashCode()",
        "d.jagged[<INT> & 3][<INT> & 1]",
        "d.jagged[i & 3][<COUNTER>]",
        "d.twin[i * 4 + (<INT> & 3)]",
        "Math.addExact(<INT>, <SHORT>)",
        "Integer.divideUnsigned(<INT>, <INT> | 1)",
        "TABLE[<INT> & 3]"
    };
    private static final String[] LONG_ONLY = {
        "<NEST>.z()", "Math.multiplyHigh(<LONG>, <LONG>)", "((long) <INT> * <INT>)"
    };
    private static final String[] FLOAT_ONLY = {
        "<PAIR>.x()", "<CELL>.weight", "<FLOATS>[<INT> & 1]", "<FLOATS>[2]", "Float.intBitsToFloat(<INT>)"
    };
    private static final String[] CONDITIONS = {
        "(<BOOLEAN> && <BOOLEAN>)",
        "(<BOOLEAN> || <BOOLEAN>)",
        "(<BOOLEAN> ^ <BOOLEAN>)",
        "(!<BOOLEAN>)",
        "(<NUMBER> <RELATION> <NUMBER>)",
        "(<NUMBER> <RELATION> <NUMBER>)",
        "(<INT> <RELATION> <INT>)",
        "(<FLOAT> <RELATION> <FLOAT>)",
        "((<INT> & 1) == 0)",
        "(<COUNTER> <RELATION> <COUNTER>)",
        "(i <RELATION> d.small)",
        "(i <RELATION> d.count - 1)",
        "(<PAIR> == null)",
        "(<CELL> == <CELL>)",
        "(<MODE> == <MODE>)",
        "(<STEP> instanceof Add)",
        "<PAIR>.equals(<PAIR>)",
        "Float.isNaN(<FLOAT>)"
    };

    final SplittableRandom random;
    /** Whether it uses what {@link Ordinary} has. */
    final boolean ordinary;

    final List<Topic> topics;

    final List<Variable> variables = new ArrayList<>();
    final List<Helper> helpers = new ArrayList<>();
    /** How many more calls of helpers the method may make, which bounds its size once they are inlined. */
    int calls;

    /** One in this many indices and divisors is left free to be bad. */
    private final int care;
    /** The kinds that a variable may have, other than numbers. */
    private final List<Kind> others;

    record Variable(Kind kind, String name, boolean counter) {}

    record Helper(Kind result, String name, List<Kind> parameters) {}

    Expressions(SplittableRandom random, boolean ordinary) {
        this.ordinary = ordinary;
        this.random = random;
        care = random.nextBoolean() ? 200 : 12;
        topics = ordinary ? Ordinary.choose(random) : List.of();
        others = Stream.of(Kind.values())
                .filter(kind -> !kind.isNumber() && (kind.compareTo(Kind.TEXT) < 0 || has(kind)))
                .toList();
    }

    /** Whether a topic has expressions of this kind. */
    boolean has(Kind kind) {
        return topics.stream().anyMatch(topic -> topic.expressions().containsKey(kind));
    }

    String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    Kind number() {
        return random.nextBoolean() ? pick(List.of(INT, INT, FLOAT, LONG)) : Kind.values()[random.nextInt(7)];
    }

    Kind kind() {
        return random.nextInt(3) > 0 ? number() : pick(others);
    }

    /** Fills the holes of a template. */
    String fill(String template, int depth) {
        return HOLE.matcher(template).replaceAll(hole -> Matcher.quoteReplacement(part(hole.group(1), depth)));
    }

    private String part(String hole, int depth) {
        return switch (hole) {
            case "NUMBER" -> of(number(), depth);
            case "RELATION" -> pick("<", "<=", ">", ">=", "==", "!=");
            case "DIVISOR" -> fill(careless() ? "<INT>" : pick("(<INT> | 1)", "(d.small + 1)", "7", "-1", "16"), depth);
            case "COUNTER" -> counter();
            case "INDEX" -> index(depth);
            case "OWN" -> fill(pick("i * 4", "i * 4 + 3", "i * 4 + (<INT> & 3)"), depth);
            case "KEY" -> fill("(<INT> & 31) * d.held.spread", depth);
            case "UNCALLED" -> uncalled(depth);
            default -> of(Kind.valueOf(hole), depth);
        };
    }

    /** An int that calls no helper. */
    private String uncalled(int depth) {
        int allowed = calls;
        calls = 0;
        String expression = of(INT, depth);
        calls = allowed;
        return expression;
    }

    private boolean careless() {
        return random.nextInt(care) == 0;
    }

    private String counter() {
        List<Variable> counters = variables.stream().filter(Variable::counter).toList();
        return counters.isEmpty() ? pick("0", "1", "(i & 1)") : pick(counters).name();
    }

    /** Those that are linear in the counters are within bounds for some launches, and not for others. */
    private String index(int depth) {
        if (careless()) {
            return fill(pick("<INT>", "i - 1", "i * d.anyInt", "i * d.small + <COUNTER>", "d.count - 2 * i"), depth);
        }
        return fill(
                pick("<INT> & 63", "<INT> & 63", "i", "i", "i + <COUNTER>", "i / 2", "i % 7", "<COUNTER> * 2"), depth);
    }

    /** An expression of exactly this type. */
    String of(Kind kind, int depth) {
        if (depth <= 0 || random.nextInt(6) == 0) {
            return leaf(kind);
        }
        List<Helper> callable =
                helpers.stream().filter(helper -> helper.result() == kind).toList();
        if (!callable.isEmpty() && random.nextInt(3) == 0 && calls-- > 0) {
            return call(pick(callable), depth - 1);
        }
        String template = switch (random.nextInt(24)) {
            case 0, 1 -> "((<K>) (<BOOLEAN> ? <T> : <T>))";
            case 2 -> "((<K>) (switch (<INT> & 7) { case 0, 3 -> <T>; case 1 -> <T>; default -> <T>; }))";
            default -> template(kind);
        };
        String box = kind == INT ? "Integer" : kind == LONG ? "Long" : kind == FLOAT ? "Float" : "Double";
        template = template.replace("<T>", "<" + kind.name() + ">").replace("<K>", kind.toString());
        return fill(template.replace("<B>", box), depth - 1);
    }

    String call(Helper helper, int depth) {
        return helper.parameters().stream()
                .map(parameter -> ", " + of(parameter, depth))
                .collect(Collectors.joining("", helper.name() + (ordinary ? "(d, i, bag, fuel - 1" : "(d, i"), ")"));
    }

    private String template(Kind kind) {
        if (has(kind) && (kind.compareTo(Kind.TEXT) >= 0 || random.nextInt(kind == INT ? 4 : 3) == 0)) {
            return pick(topics.stream()
                    .flatMap(topic -> topic.expressions(kind).stream())
                    .toList());
        }
        if (kind.isPrimitive() && random.nextInt(5) == 0) {
            return pick("d.<K>s[<INDEX>]", "d.<K>s[<INDEX>]", "d.<K>Out[<OWN>]");
        }
        if (kind.isNumber() && (kind.compareTo(INT) < 0 || random.nextInt(6) == 0)) {
            return "((<K>) <NUMBER>)";
        }
        boolean special = random.nextInt(4) == 0;
        return switch (kind) {
            case INT -> special ? pick(INT_ONLY) : pick(INTEGRAL);
            case LONG -> "((long) " + (special ? pick(LONG_ONLY) : pick(INTEGRAL)) + ")";
            case FLOAT -> "((float) " + (special ? pick(FLOAT_ONLY) : pick(REAL)) + ")";
            case DOUBLE -> "((double) " + pick(REAL) + ")";
            case BOOLEAN -> pick(CONDITIONS);
            case PAIR ->
                careless()
                        ? "((Pair) null)"
                        : pick(
                                "new Pair(<FLOAT>, <INT>)",
                                "<PAIR>.plus(<PAIR>)",
                                "<NEST>.pair()",
                                "<CELL>.pair",
                                "d.pairs[<INT> & 7]");
            case NEST -> "new Nest(<PAIR>, <LONG>)";
            case CELL -> "new Cell(<INT>, <FLOAT>, <PAIR>)";
            case STEP ->
                pick(
                        "((Step) new Add(<INT>))",
                        "((Step) <MODE>)",
                        "d.steps[<INT> & 3]",
                        "scale(<INT>)",
                        "scale(<INT>).then(<MODE>)");
            case MODE -> "Mode.values()[<INT> & 1]";
            case BOX -> "Integer.valueOf(<INT>)";
            case INTS -> pick("(new int[8])", "(new int[] {<INT>, 1, 2, <INT>, 4, 5, 6, 7})", "<INTS>.clone()");
            default -> pick("(new float[] {<FLOAT>, <FLOAT>, 1})", "<FLOATS>.clone()");
        };
    }

    private String leaf(Kind kind) {
        List<Variable> fitting =
                variables.stream().filter(variable -> variable.kind() == kind).toList();
        if (!fitting.isEmpty() && random.nextInt(5) > 0) {
            return pick(fitting).name();
        }
        if (kind.isPrimitive() && random.nextInt(3) > 0) {
            return "d." + kind + "s[" + pick("i", "i >> 1", "i & 63") + "]";
        }
        if (kind.isReal()) {
            double value = Data.REALS[random.nextInt(Data.REALS.length)];
            String text = kind == FLOAT ? (float) value + "f" : value + "d";
            return "(" + text.replace("NaN", "0f / 0").replace("Infinity", "1f / 0") + ")";
        }
        if (kind.isNumber()) {
            String literal = Data.INTEGERS[random.nextInt(Data.INTEGERS.length)] + "L";
            return "((" + kind + ") " + pick(literal, literal, literal, "i", "d.anyInt", "d.anyLong", "d.anyFloat")
                    + ")";
        }
        return switch (kind) {
            case PAIR -> pick("new Pair(d.anyFloat, i)", "ORIGIN");
            case NEST -> "new Nest(ORIGIN, i)";
            case CELL -> "new Cell(i, 2, ORIGIN)";
            case STEP -> "((Step) new Add(i))";
            case MODE -> pick("Mode.KEEP", "Mode.HALVE", "Mode.FLIP");
            case BOX -> "Integer.valueOf(i)";
            case INTS -> "(new int[8])";
            case FLOATS -> "(new float[3])";
            case TEXT -> pick("d.words[i & 15]", "d.words[i / 3 & 15]", "d.words[d.small]", "\"b\"", "\"\\u4e16\"");
            case NODE -> pick("d.nodes.own[i]", "new Node(i)");
            default -> pick("true", "false", "(i % 3 == 0)");
        };
    }
}
