//! Compares what each pass makes of a few instructions with the snapshot in `passes/`.

use zonda_ir::{Kernel, passes};
use zonda_math::{Hardware, Target};

fn check(name: &str, (ty, body): (&str, &str), pass: impl FnOnce(&mut Kernel)) {
    let text = format!("kernel \"k\"(%out: ptr.global, %x: {ty}) {{\nb0:\n{body}\nstore %out, %y\nreturn\n}}");
    let mut kernel: Kernel = text.parse().unwrap();
    pass(&mut kernel);
    passes::simplify(&mut kernel);
    insta::with_settings!({ snapshot_path => "passes", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, kernel.to_string());
    });
}

#[test]
fn each_pass_gives_its_snapshot() {
    check(
        "expand",
        ("f32", "%square = fmul f32 %x, %x\n%sum = fadd f32 %square, %x\n%y = math.exp2 f32 %sum"),
        |kernel| {
            kernel.contract = true;
            zonda_math::expand(kernel, Target { fast_fma: true, kept: &[] });
        },
    );
    check("expand_precise", ("f32", "%y = precise.log f32 %x"), zonda_math::expand_precise);
    check("emulate_doubles", ("f64", "%less = flt bool %x, 1.0:f64\n%y = select f64 %less, %x, 1.0:f64"), |kernel| {
        zonda_math::emulate_doubles(kernel);
    });
    check("emulate_rounding", ("f64", "%y = floor f64 %x"), zonda_math::emulate_rounding);
    let mut hardware = Hardware::default();
    hardware.single.keeps_subnormals = true;
    check("make_exact", ("f32", "%y = sqrt f32 %x"), |kernel| zonda_math::make_exact(kernel, hardware));
}
