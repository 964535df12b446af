package dev.zonda.kernel.random;

import dev.zonda.kernel.random.Expressions.Helper;
import dev.zonda.kernel.random.Expressions.Variable;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Writes the source of a random {@link Subject}. Every loop ends, and each statement has a line of its own. */
final class Generator {
    private static final String HEAD = """
            import dev.zonda.kernel.random.*;
            import java.nio.*;
            import java.util.*;
            import java.util.concurrent.ThreadLocalRandom;

            public final class %s implements Subject {
                static final Pair ORIGIN = new Pair(0.25f, -3);
                static final int[] TABLE = {3, -1, 4, 1};

                static Step scale(int factor) {
                    return value -> value * factor;
                }

                public dev.zonda.Kernel1D kernel(Data d) {%s
                    return i -> {
                        if (d.live[i]) d.digest[i] = main(d, i);
                    };
                }
            """;

    private final StringBuilder source = new StringBuilder();
    private final SplittableRandom random;
    private final Expressions expressions;
    private final List<Variable> variables;
    private final List<String> loops = new ArrayList<>();
    private Kind result;
    private int names;
    private int indent;

    private Generator(long seed, boolean ordinary) {
        random = new SplittableRandom(seed);
        expressions = new Expressions(random, ordinary);
        variables = expressions.variables;
    }

    static String className(long seed) {
        return "Random" + seed;
    }

    static String source(long seed, boolean ordinary) {
        Generator generator = new Generator(seed, ordinary);
        generator.source.append(HEAD.formatted(className(seed), ordinary ? Statics.RESET : ""));
        if (ordinary) {
            generator.source.append(Ordinary.members(generator.expressions.topics));
        }
        for (int helpers = generator.random.nextInt(4); helpers > 0; helpers--) {
            Helper helper = generator.signature();
            if (!ordinary) {
                generator.helper(helper);
            }
            generator.expressions.helpers.add(helper);
        }
        if (ordinary) {
            // Each may call all of them.
            generator.expressions.helpers.forEach(generator::helper);
        }
        generator.main();
        return generator.source.append("}\n").toString();
    }

    private void line(String template) {
        source.append("    ".repeat(indent + 1))
                .append(expressions.fill(template, random.nextInt(1, 4)))
                .append('\n');
    }

    private static String hole(Kind kind) {
        return "<" + kind.name() + ">";
    }

    private Helper signature() {
        List<Kind> parameters =
                Stream.generate(expressions::kind).limit(random.nextInt(4)).toList();
        return new Helper(expressions.kind(), "helper" + names++, parameters);
    }

    private void helper(Helper helper) {
        StringBuilder declared = new StringBuilder(expressions.ordinary ? ", Bag bag, int fuel" : "");
        for (Kind kind : helper.parameters()) {
            variables.add(new Variable(kind, "p" + names, false));
            declared.append(", ").append(kind).append(" p").append(names++);
        }
        result = helper.result();
        expressions.calls = 1;
        line("static " + result + " " + helper.name() + "(Data d, int i" + declared + ") {");
        indent++;
        if (expressions.ordinary) {
            expressions.calls = 0;
            line("if (fuel < 0) return " + hole(result) + ";");
            expressions.calls = 1;
            callFirst();
        }
        statements(random.nextInt(4), 2);
        line("return " + hole(result) + ";");
        indent--;
        line("}");
        variables.clear();
    }

    private void callFirst() {
        Helper called = expressions.pick(expressions.helpers);
        line(called.result() + " first = " + expressions.call(called, 1) + ";");
        variables.add(new Variable(called.result(), "first", false));
    }

    private void main() {
        result = Kind.LONG;
        expressions.calls = expressions.ordinary ? 2 : 4;
        line("static long main(Data d, int i) {");
        indent++;
        if (expressions.ordinary) {
            line("Bag bag = new Bag();");
            line("int fuel = i % 3;");
            if (!expressions.helpers.isEmpty() && random.nextBoolean()) {
                callFirst();
            }
        }
        for (int count = random.nextInt(2, 6); count > 0; count--) {
            declare();
        }
        statements(random.nextInt(2, 8), 3);
        for (Topic topic : expressions.topics) {
            line(statement(topic));
        }
        expressions.topics.forEach(topic -> topic.digest().lines().forEach(this::line));
        line("long digest = " + (expressions.ordinary ? "bag.sum;" : "0;"));
        variables.forEach(variable -> line("digest = digest * 31 + " + digest(variable) + ";"));
        line("return digest;");
        indent--;
        line("}");
    }

    private static String digest(Variable variable) {
        String template = switch (variable.kind()) {
            case FLOAT -> "Float.floatToIntBits(#)";
            case DOUBLE -> "Double.doubleToLongBits(#)";
            case BOOLEAN -> "(# ? 1 : 2)";
            case PAIR, NEST -> "java.util.Objects.hashCode(#)";
            case CELL -> "#.count + Float.floatToIntBits(#.weight) + java.util.Objects.hashCode(#.pair)";
            case STEP, MODE -> "#.apply(1000)";
            case INTS -> "#[0] + 3 * #[3] + 5 * #[i & 7]";
            case FLOATS -> "Float.floatToIntBits(#[0]) + 3 * Float.floatToIntBits(#[1 + (i & 1)])";
            case TEXT -> "#.hashCode()";
            case NODE -> "#.value + 3 * #.next.value";
            default -> "#";
        };
        return template.replace("#", variable.name());
    }

    private void statements(int count, int depth) {
        for (int i = 0; i < count; i++) {
            int choice = random.nextInt(depth > 0 ? 20 : 13);
            if (expressions.ordinary && random.nextInt(5) < 2) {
                if (depth > 0 && random.nextInt(3) == 0) {
                    guard(depth - 1);
                } else if (random.nextInt(12) == 0) {
                    line("if (<BOOLEAN>) throw new IllegalStateException(\"at \" + <INT>);");
                } else {
                    line(statement(expressions.pick(expressions.topics)));
                }
            } else if (choice < 3) {
                declare();
            } else if (choice < 8) {
                assign();
            } else if (choice < 11) {
                store();
            } else if (choice < 13) {
                jump();
            } else if (choice < 16) {
                branch(depth - 1);
            } else if (choice < 17) {
                select(depth - 1);
            } else {
                loop(depth - 1);
            }
        }
    }

    private String statement(Topic topic) {
        return expressions.pick(topic.statements().lines().toList());
    }

    private void block(int depth) {
        int outer = variables.size();
        indent++;
        statements(random.nextInt(1, 4), depth);
        indent--;
        variables.subList(outer, variables.size()).clear();
    }

    private void declare() {
        Variable variable = new Variable(expressions.kind(), "v" + names++, false);
        line(variable.kind() + " " + variable.name() + " = " + hole(variable.kind()) + ";");
        variables.add(variable);
    }

    private void assign() {
        List<Variable> assignable =
                variables.stream().filter(variable -> !variable.counter()).toList();
        if (assignable.isEmpty()) {
            declare();
            return;
        }
        Variable variable = expressions.pick(assignable);
        Kind kind = variable.kind();
        String plain = "# = " + hole(kind);
        String template = switch (kind) {
            case CELL ->
                expressions.pick(plain, "#.count += <INT>", "#.weight = <FLOAT>", "#.pair = <PAIR>", "#.next()");
            case INTS ->
                expressions.pick(
                        plain,
                        "#[<INT> & 7] = <INT>",
                        "#[<COUNTER>] ^= <INT>",
                        "#[3]++",
                        "java.util.Arrays.fill(#, <INT>)",
                        "System.arraycopy(<INTS>, <INT> & 3, #, <INT> & 3, 4)");
            case FLOATS -> expressions.pick(plain, "#[<INT> & 1] += <FLOAT>", "#[2] = <FLOAT>");
            case BOX -> expressions.pick(plain, "#++", "# = <INT>");
            case BOOLEAN -> expressions.pick(plain, "# ^= <BOOLEAN>", "# &= <BOOLEAN>");
            default ->
                kind.isNumber()
                        ? expressions.pick(plain, "# += <NUMBER>", "# *= <NUMBER>", "# -= <NUMBER>", "#--")
                        : plain;
        };
        line(template.replace("#", variable.name()) + ";");
    }

    private void store() {
        Kind kind = random.nextInt(10) == 0 ? Kind.BOOLEAN : expressions.number();
        String array = kind == Kind.INT && random.nextBoolean() ? "d.twin" : "d." + kind + "Out";
        line(array + "[<OWN>] " + (kind.isNumber() ? expressions.pick("=", "+=") : "=") + " " + hole(kind) + ";");
    }

    private void jump() {
        if (!loops.isEmpty() && random.nextInt(4) > 0) {
            line("if (<BOOLEAN>) " + expressions.pick("break ", "continue ") + expressions.pick(loops) + ";");
        } else if (random.nextInt(4) == 0) {
            String exception = expressions.pick("IllegalStateException(\"no\")", "ArithmeticException()");
            line("if ((<INT> & 31) == 9) throw new " + exception + ";");
        } else {
            line("if ((<INT> & 3) == 1 && <BOOLEAN>) return " + hole(result) + ";");
        }
    }

    private void branch(int depth) {
        line("if (<BOOLEAN>) {");
        block(depth);
        if (random.nextBoolean()) {
            line("} else {");
            block(depth);
        }
        line("}");
    }

    private void guard(int depth) {
        int form = random.nextInt(4);
        line("try {");
        block(depth);
        if (form > 0) {
            String exception = "e" + names++;
            line("} catch (" + expressions.pick(Ordinary.CAUGHT) + " " + exception + ") {");
            block(depth);
            if (form == 1) {
                line("    if ((<INT> & 7) == 1) throw " + exception + ";");
            }
        }
        if (form % 2 == 0) {
            line("} finally {");
            block(0);
        }
        line("}");
    }

    private void select(int depth) {
        String[][] forms = {
            {"<INT> & 3", "case 0", "case 1", "case 2", "default"},
            {"<INT>", "case -128", "case 1", "default", "case 65535"},
            {"<MODE>", "case FLIP", "case KEEP"}
        };
        String[] form =
                expressions.has(Kind.TEXT) && random.nextBoolean() ? Texts.SWITCH : forms[random.nextInt(forms.length)];
        line("switch (" + form[0] + ") {");
        for (int label = 1; label < form.length; label++) {
            line(form[label] + ": {");
            block(Math.min(depth, 1));
            line(random.nextInt(4) == 0 ? "}" : "} break;");
        }
        line("}");
    }

    private void loop(int depth) {
        String counter = "k" + names++;
        String bound = expressions.pick("2", "3", "d.small", "d.small", "(i & 7)", "(<INT> & 7)", "Math.min(i, 5)");
        String label = "loop" + counter;
        String[] form = switch (random.nextInt(8)) {
            case 0 -> new String[] {"int # = 0; @: do {", "} while (++# < " + bound + ");"};
            case 1 -> new String[] {"int # = -1; @: while (++# < " + bound + " && <BOOLEAN>) {", "}"};
            case 2 -> new String[] {"@: for (int # = " + bound + "; # > 0; #--) {", "}"};
            case 3 -> new String[] {"@: for (int # = 1; # <= " + bound + "; # *= 2) {", "}"};
            case 4 -> new String[] {"@: for (int # = i & 1; # < " + bound + "; # += 3) {", "}"};
            default -> new String[] {"@: for (int # = 0; # < " + bound + "; #++) {", "}"};
        };
        line(form[0].replace("#", counter).replace("@", label));
        variables.add(new Variable(Kind.INT, counter, true));
        loops.add(label);
        block(depth);
        loops.remove(label);
        variables.remove(variables.size() - 1);
        line(form[1].replace("#", counter));
    }
}
