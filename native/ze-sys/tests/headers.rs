//! Has a C compiler compare our structures, and our places in the loader's tables, with Intel's headers.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

use zonda_ze_sys::{LAYOUTS, with_functions};

macro_rules! places {
    ($($name:ident [$table:ident $slot:literal $($since:tt)*] ($($parameters:tt)*);)*) => {
        [$((stringify!($name), stringify!($table), $slot),)*]
    };
}

#[test]
#[ignore = "needs Intel's headers on C_INCLUDE_PATH; the conformance suite runs it"]
fn layouts_are_those_of_the_headers() {
    let mut source = "#include <stddef.h>\n#include <level_zero/ze_ddi.h>\n".to_owned();
    let mut require = |condition: String| writeln!(source, "_Static_assert({condition}, \"{condition}\");").unwrap();
    for layout in LAYOUTS {
        let name = layout.name;
        require(format!("sizeof({name}) == {}", layout.size));
        for (field, offset, size) in layout.fields {
            let field = field.trim_end_matches('_');
            require(format!("offsetof({name}, {field}) == {offset} && sizeof((({name}*)0)->{field}) == {size}"));
        }
    }
    for (function, table, slot) in with_functions!(places) {
        // A table's field is the function's name without `ze` and the table's own name.
        let stem = if table == "global" { 0 } else { table.trim_end_matches("_exp").replace('_', "").len() };
        require(format!("offsetof(ze_{table}_dditable_t, pfn{}) == {slot} * sizeof(void*)", &function[2 + stem..]));
    }
    let compiler = Command::new("cc").args(["-fsyntax-only", "-xc", "-"]).stdin(Stdio::piped()).spawn();
    let mut compiler = compiler.expect("cc is missing");
    compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    assert!(compiler.wait().unwrap().success());
}
