//! Runs each pass on the kernel in `passes/` that has its name, and compares what comes out with the snapshot beside it.
//! `INSTA_UPDATE=always` rewrites the snapshots.

use zonda_ir::analysis::Analyses;
use zonda_ir::{Kernel, Type, passes};

fn check(name: &str, pass: impl FnOnce(&mut Kernel) -> String) {
    let file = format!("tests/passes/{name}.zir");
    let mut kernel: Kernel = std::fs::read_to_string(file).unwrap().parse().unwrap();
    let text = pass(&mut kernel);
    zonda_ir::verify(&kernel).unwrap();
    insta::with_settings!({ snapshot_path => "passes", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

macro_rules! passes {
    ($($name:ident $(($($argument:expr),*))?),*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name), |kernel| {
                passes::$name(kernel $($(, $argument)*)?);
                kernel.to_string()
            });
        }
    )*};
}

passes!(
    expand_extremes,
    expand_matrix_products(|_| false),
    expand_specials(|_| false),
    expand_sub_group_reductions,
    hoist_invariants,
    number_values,
    promote_variables,
    remove_dead_code,
    remove_redundant_params,
    renumber_local_ids([4, 2, 1], [0, 1, 2], |_, [flat, ..]| flat),
    resolve_generic_pointers,
    retype(Type::F64, Type::I64),
    simplify_branches,
    split_misaligned
);

#[test]
fn analyses() {
    check("analyses", |kernel| {
        let analyses = Analyses::new(kernel);
        let name = |value| &kernel.names[&value];
        let mut lines = Vec::from_iter(analyses.dependences(1).iter().map(|(&of, it)| format!("{}: {it:?}", name(of))));
        for (cycle, inductions) in analyses.loops().all.iter().zip(analyses.inductions()) {
            lines.extend(
                inductions.counted.map(|it| format!("{} counts up to {}", name(it.counter.param), name(it.end))),
            );
            lines.extend(
                analyses.reductions(cycle).iter().map(|it| format!("{} is a total by {}", name(it.total), it.op)),
            );
        }
        lines.join("\n")
    });
}
