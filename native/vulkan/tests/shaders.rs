//! Shaders are written without a device. What they compute is tested from Java, on Mesa's software driver.

use std::process::Command;

use zonda_math::{Floats, Hardware};
use zonda_vulkan::shader::{Shader, Shape, Target};

const SHAPE: Shape = Shape { group_size: [16, 4, 1], local_bytes: 0 };

/// Both of its blocks enter the loop.
const IRREDUCIBLE: &str = r#"kernel "irreducible"(%out: ptr.global, %n: i32) {
b0:
  %odd = ult bool %n, 7:i32
  branch %odd, b1(%n), b2(%n)
b1(%a: i32):
  store %out, %a
  %less = sub i32 %a, 1:i32
  jump b2(%less)
b2(%b: i32):
  %half = lshr i32 %b, 1:i32
  %more = ne bool %half, 0:i32
  store %out, %half volatile
  branch %more, b1(%half), b3
b3:
  return
}"#;

fn rich() -> Target {
    let floats = Floats { keeps_subnormals: true, fuses: true };
    Target {
        hardware: Hardware { single: floats, double: floats, converts_halves: true },
        float_widths: vec![16, 32, 64],
        subnormal_widths: vec![16, 32, 64],
        doubles: true,
        int64_atomics: true,
        local_int64_atomics: true,
        float_atomic_add: true,
        sub_group_sizes: vec![16],
        push_constant_bytes: 128,
        address_bias: 1 << 57,
        needs_no_contraction: true,
        ..Target::default()
    }
}

fn refusal(source: &str, target: &Target) -> String {
    Shader::new(source.parse().unwrap(), target).err().expect("it is refused")
}

#[test]
fn what_a_device_lacks_is_named() {
    let kernel =
        |header: &str, body: &str| format!("kernel \"k\"(%p: ptr.global) {header} {{\nb0:\n{body}\nreturn\n}}");
    let poor = Target { doubles: false, int64_atomics: false, ..rich() };
    assert!(refusal(&kernel("", "%x = load f64 %p\n%y = fadd f64 %x, %x\nstore %p, %y"), &poor).contains("doubles"));
    assert!(refusal(&kernel("", "%x = atomic.add i64 %p, 1:i64"), &poor).contains("atomics of 64 bits"));
    assert!(refusal(&kernel("sub_group_size 32", ""), &poor).contains("sub-groups of 32"));
}

#[test]
fn arguments_that_do_not_fit_go_past_the_push_constants() {
    let names = Vec::from_iter((0..40).map(|index| format!("%a{index}")));
    let stores = String::from_iter(names.iter().map(|name| format!("store %p, {name} volatile\n")));
    let source = format!("kernel \"k\"(%p: ptr.global, {}: i32) {{\nb0:\n{stores}return\n}}", names.join(": i32, "));
    let arguments = Shader::new(source.parse().unwrap(), &rich()).unwrap().arguments;
    let numbers = Vec::from_iter((0..40u32).flat_map(u32::to_le_bytes));
    let block = arguments.pack(&[&[1; 8], &numbers[..]].concat(), |_| 9, |_| Err(())).unwrap();
    assert_eq!(arguments.pushed_bytes, 128);
    assert_eq!(block[16..], [&9u64.to_le_bytes(), &numbers[..]].concat());
}

/// The software driver takes none of the modes for subnormal numbers, and so never sees such shaders.
#[test]
#[ignore = "needs spirv-val"]
fn shaders_are_valid() {
    let sources = [
        include_str!("../../spirv/tests/kernels/arithmetic.zir"),
        include_str!("../../spirv/tests/kernels/control.zir"),
        include_str!("../../spirv/tests/kernels/groups.zir"),
        IRREDUCIBLE,
    ];
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("shader.spv");
    for target in [rich(), Target { hardware: Hardware::default(), push_constant_bytes: 24, ..rich() }] {
        for source in sources {
            let words = Shader::new(source.parse().unwrap(), &target).unwrap().write(&target, SHAPE);
            std::fs::write(&file, bytemuck::cast_slice(&words)).unwrap();
            let output = Command::new("spirv-val").args(["--target-env", "vulkan1.2"]).arg(&file).output().unwrap();
            assert!(output.status.success(), "{}\n{source}", String::from_utf8_lossy(&output.stderr));
        }
    }
}
