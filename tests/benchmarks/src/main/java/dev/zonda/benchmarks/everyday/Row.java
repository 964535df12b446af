package dev.zonda.benchmarks.everyday;

import dev.zonda.benchmarks.everyday.PyTorch.Form;
import java.util.Comparator;
import java.util.List;

/** A workload's figures: by default, with fast math, and in each of the peer's forms, of which there may be none. */
record Row(Workload workload, Trial exact, Trial fast, List<Form> forms) {
    /** Throws unless all the results agree. */
    void check() {
        exact.time().against(fast.time(), "The default, held against FAST_MATH,", workload.tolerance());
        for (Form form : forms) {
            exact.time().against(form.time(), "The default, held against " + form.name() + ",", workload.tolerance());
            fast.time().against(form.time(), "FAST_MATH, held against " + form.name() + ",", workload.tolerance());
        }
    }

    Form best() {
        return forms.stream()
                .min(Comparator.comparingDouble(form -> form.time().milliseconds()))
                .orElseThrow();
    }

    double exactRatio() {
        return best().time().milliseconds() / exact.milliseconds();
    }

    double fastRatio() {
        return best().time().milliseconds() / fast.milliseconds();
    }

    /** The shortest time that anyone took. */
    double least() {
        double own = Math.min(exact.milliseconds(), fast.milliseconds());
        return forms.isEmpty() ? own : Math.min(own, best().time().milliseconds());
    }
}
