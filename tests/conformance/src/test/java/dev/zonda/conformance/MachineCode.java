package dev.zonda.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The instructions that Intel's compiler made of one module, and what in them would change a float. */
record MachineCode(List<Instruction> instructions, boolean spills) {
    /** Such as {@code (f0.0) sel (16|M0) (lt)f0.0 (sat)r4.0<1>:f r2.0<1;1,0>:f 0x0:f}. */
    private static final Pattern LINE = Pattern.compile(
            "(?:\\((.*?)\\))? *([a-z][\\w.]*) +\\(\\d+\\|M(\\d+)\\) +(?:\\((eq|ne|lt|le|gt|ge|eo)\\)\\S+ +)?([^{/]*).*");

    /** The ends of the ranges of ints and longs, as floats and doubles. */
    private static final Pattern BOUND =
            Pattern.compile("0x([4C5D]F000000:f|[4C][13]E0000000000000:df|41DFFFFFFFC00000:df)");

    /** Functions that promise no more than OpenCL's bounds. Intel's code for them may hold anything. */
    private static final Pattern APPROXIMATIONS = Pattern.compile(
            "OpExtInst .* (native_\\w+|a?(sin|cos|tan)h?|atan2|exp(m1)?|log(10|1p)?|pow|cbrt|hypot|fmin|fmax) ");

    /** What Intel's compiler builds from fused multiply-adds. */
    private static final Pattern FUSING =
            Pattern.compile("OpExtInst .* (fma|sqrt|fmod|remainder) |Op(FDiv|[SU]Div|SRem|UMod|Convert[FSU]To[FSU]) ");

    /** The first operand is the destination. */
    record Instruction(boolean predicated, String opcode, int firstLane, String condition, List<String> operands) {
        /** Whether it has this opcode, and reads floats or doubles. */
        boolean is(String wanted) {
            return opcode.equals(wanted) && isFloat(operands.get(1));
        }

        boolean always(String wanted) {
            return is(wanted) && !predicated;
        }

        boolean selects() {
            return predicated && (is("sel") || is("mov"));
        }

        @Override
        public String toString() {
            return opcode + (condition == null ? "" : "." + condition) + " " + String.join(" ", operands);
        }
    }

    static MachineCode parse(List<String> lines) {
        List<Instruction> instructions = lines.stream()
                .map(LINE::matcher)
                .filter(Matcher::matches)
                .map(line -> new Instruction(
                        line.group(1) != null && line.group(1).contains("f"),
                        line.group(2),
                        Integer.parseInt(line.group(3)),
                        line.group(4),
                        List.of(line.group(5).trim().split(" +"))))
                .toList();
        return new MachineCode(instructions, lines.stream().anyMatch(line -> line.matches("//\\.spill size [1-9].*")));
    }

    private static boolean isFloat(String operand) {
        return operand.endsWith(":f") || operand.endsWith(":df");
    }

    private static String register(String operand) {
        return operand.replaceAll("^-|<.*", "");
    }

    /** A wide operation is split into several instructions, of which only the first counts. */
    long count(String opcode) {
        return instructions.stream()
                .filter(it -> it.firstLane == 0 && (opcode.equals("sel") ? it.selects() : it.always(opcode)))
                .count();
    }

    static boolean approximates(String spirv) {
        return APPROXIMATIONS.matcher(spirv).find();
    }

    /** One line for each instruction that the module, given as text, did not ask for. */
    List<String> faults(String spirv) {
        List<String> faults = new ArrayList<>();
        if (instructions.stream().anyMatch(it -> it.is("add") || it.is("mul")) && !keepsSubnormals()) {
            faults.add("flushes subnormals");
        }
        if (approximates(spirv)) {
            return faults;
        }
        boolean mayFuse =
                !spirv.contains("ContractionOff") || FUSING.matcher(spirv).find();
        Set<String> bounds = registersWithBounds();
        for (Instruction it : instructions) {
            String destination = it.operands.get(0);
            if (destination.startsWith("(sat)") && isFloat(destination)) {
                faults.add("saturates: " + it);
            } else if (it.is("sel") && it.condition != null && !clampsForACast(it, bounds)) {
                faults.add("drops a NaN: " + it);
            } else if (it.is("frc")) {
                faults.add("takes a fraction: " + it);
            } else if (it.is("mad") && !mayFuse) {
                faults.add("fuses: " + it);
            }
        }
        return faults;
    }

    /** Bits 6 and 7 of the control register keep those of doubles and floats. */
    private boolean keepsSubnormals() {
        return instructions.stream()
                .anyMatch(it -> it.opcode.equals("or")
                        && it.operands.get(0).startsWith("cr0.0")
                        && it.operands.get(2).matches(".*C0:u[wd]"));
    }

    private Set<String> registersWithBounds() {
        return instructions.stream()
                .filter(it -> it.is("mov") && BOUND.matcher(it.operands.get(1)).matches())
                .map(it -> register(it.operands.get(0)))
                .collect(Collectors.toSet());
    }

    /** A cast to an integer deals with NaN first, and then clamps. */
    private static boolean clampsForACast(Instruction select, Set<String> bounds) {
        return select.operands.stream()
                .skip(1)
                .anyMatch(operand -> BOUND.matcher(operand).matches() || bounds.contains(register(operand)));
    }
}
