//! What the PTX generator writes. `./dev conformance` runs the ignored test, which needs NVIDIA's `ptxas`.

use std::process::Command;

use zonda_cuda::ptx::{Target, compile};

fn ptx(source: &str, sm: u32) -> String {
    compile(source.parse().unwrap(), Target { sm }).unwrap().text
}

/// Copies four floats, whose first has this alignment, with `between` after the second load.
fn copy_of_four(from: &str, align: u32, between: &str) -> String {
    let source = format!(
        r#"kernel "copy"(%from: {from}, %to: ptr.global, %other: ptr.global) {{
        b0:
          %f1 = offset ptr.global %from, 1:i32, 4
          %f2 = offset ptr.global %from, 2:i32, 4
          %f3 = offset ptr.global %from, 3:i32, 4
          %t1 = offset ptr.global %to, 1:i32, 4
          %t2 = offset ptr.global %to, 2:i32, 4
          %t3 = offset ptr.global %to, 3:i32, 4
          %a = load f32 %from align {align}
          %b = load f32 %f1
          {between}
          %c = load f32 %f2
          %d = load f32 %f3
          store %t3, %a
          store %t2, %b
          store %t1, %c
          store %to, %d align {align}
          return
        }}"#
    );
    let text = ptx(&source, 90);
    let names = text.split_whitespace().filter(|word| word.starts_with("ld.global") || word.starts_with("st.global"));
    names.collect::<Vec<_>>().join(" ").replace(".global", "").replace(".b32", "")
}

#[test]
fn aligned_neighbours_become_vectors() {
    assert_eq!(copy_of_four("restrict", 16, ""), "ld.nc.v4 st.v4");
    assert_eq!(copy_of_four("ptr.global", 8, ""), "ld.v2 ld.v2 st.v2 st.v2");
    assert_eq!(copy_of_four("ptr.global", 4, ""), "ld ld ld ld st st st st");
}

#[test]
fn a_load_does_not_pass_what_may_change_it() {
    assert_eq!(copy_of_four("ptr.global", 16, "store %other, 1:i32"), "ld.v2 st ld ld st.v4");
    assert_eq!(copy_of_four("ptr.global", 16, "barrier group"), "ld.v2 ld ld st.v4");
    assert_eq!(copy_of_four("restrict", 16, "store %other, 1:i32"), "ld.nc.v4 st st.v4");
    assert_eq!(copy_of_four("restrict", 16, "store %f1, 1:i32"), "ld.v2 st ld ld st.v4");
}

#[test]
fn a_vector_spans_a_detour_that_only_computes() {
    let detour =
        |work: &str| format!("%odd = feq bool %a, %b\nbranch %odd, b1, b2(%a)\nb1:\n{work}\nb2(%joined: f32):");
    let computes = detour("%root = math.sin f32 %a\njump b2(%root)") + "\nstore %other, %joined";
    assert!(copy_of_four("restrict", 16, &computes).starts_with("ld.nc.v4 "));
    assert_eq!(copy_of_four("restrict", 16, &detour("return")), "ld.nc.v2 ld.nc ld.nc st.v4");
}

#[test]
fn names_stay_text() {
    let text = ptx("kernel \"a b;\\n}\"(%x: ptr.global) {\nb0:\nat \"A\\ntrap;\" 3\nstore %x, 1:i32\nreturn\n}", 90);
    assert!(text.contains(".entry k0_a_b___("), "{text}");
    assert!(text.lines().all(|line| !line.trim().starts_with("trap")), "{text}");
}

#[test]
fn other_sub_group_sizes_are_refused() {
    let module = "kernel \"k\"() sub_group_size 16 {\nb0:\nreturn\n}".parse().unwrap();
    let error = compile(module, Target { sm: 90 }).err().unwrap().to_string();
    assert!(error.contains("sub-groups of 16"), "{error}");
}

/// Each operation on each type that it takes, of loaded values and of constants.
fn every_operation() -> String {
    let ints = ["i8", "i16", "i32", "i64"];
    let floats = ["f32", "f64"];
    let mut lines = Vec::new();
    let mut add = |names: &str, from: &[&str], to: Option<&str>, operands: usize| {
        for (name, ty) in names.split(' ').flat_map(|name| from.iter().map(move |ty| (name, ty))) {
            for last in [format!("%{ty}_b"), format!("-3:{ty}")].into_iter().take(operands) {
                let (value, to) = (format!("%v{}", lines.len()), to.unwrap_or(ty));
                let operands = format!("%{ty}_a, ").repeat(operands - 1) + &last;
                let stored =
                    if to == "bool" { format!("{value}s = select i32 {value}, 1:i32, 2:i32\n") } else { "".into() };
                let suffix = if to == "bool" { "s" } else { "" };
                lines.push(format!(
                    "{value} = {name} {to} {operands}\n{stored}store %out, {value}{suffix} align 2 volatile"
                ));
            }
        }
    };
    add("add sub mul smulhi umulhi sdiv udiv srem urem and or xor shl lshr ashr smin smax umin umax", &ints, None, 2);
    add("not popcount clz ctz", &ints, None, 1);
    add("eq ne slt sle ult ule", &ints, Some("bool"), 2);
    add("fadd fsub fmul fdiv fmin fmax copysign math.pow", &floats, None, 2);
    add("fneg fabs sqrt floor ceil ftrunc rint math.sin", &floats, None, 1);
    add("math.native_sin math.native_cos math.native_exp2 math.native_log2", &["f32"], None, 1);
    add("math.native_rsqrt math.native_sqrt", &["f32"], None, 1);
    add("math.native_divide", &["f32"], None, 2);
    add("fma", &floats, None, 3);
    add("feq fne flt fle", &floats, Some("bool"), 2);
    for (index, narrow) in ints.iter().enumerate() {
        add("trunc", &ints[index + 1..], Some(narrow), 1);
        add("sext zext", &ints[..index], Some(narrow), 1);
    }
    for (int, float) in ints[2..].iter().zip(floats) {
        add("ftos ftou", &floats, Some(int), 1);
        add("stof utof", &ints[2..], Some(float), 1);
    }
    add("fresize", &["f16", "f64"], Some("f32"), 1);
    add("fresize", &["f32"], Some("f16"), 1);
    add("fresize", &["f32"], Some("f64"), 1);
    let types = ints.iter().chain(&floats).chain(&["f16"]);
    let loads =
        types.map(|ty| format!("%{ty}_a = load {ty} %out volatile\n%{ty}_b = load {ty} %out align 1 volatile\n"));
    format!("kernel \"all\"(%out: ptr.global) {{\nb0:\n{}{}\nreturn\n}}", String::from_iter(loads), lines.join("\n"))
}

#[test]
#[ignore = "needs ptxas"]
fn ptxas_accepts_every_instruction() {
    let source = every_operation()
        + include_str!("../../spirv/tests/kernels/arithmetic.zir")
        + include_str!("../../spirv/tests/kernels/control.zir")
        + &include_str!("../../spirv/tests/kernels/groups.zir").replace("sub_group_size 16", "");
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("every.ptx");
    for sm in [60, 90] {
        std::fs::write(&file, ptx(&source, sm)).unwrap();
        assemble(&file);
    }
}

#[test]
#[ignore = "needs ptxas"]
fn ptxas_accepts_each_product_of_matrices() {
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("matrices.ptx");
    for elements in ["i8 i8", "u8 i8", "i8 u8", "u8 u8", "f16 f16", "bf16 bf16", "tf32 tf32"] {
        let ty = if elements.contains('8') { "i32" } else { "f32" };
        let product = format!("%first = matrix.nvidia {ty} %a, %a, %b, 1:i32, %b, %a, %c, %c, %c, %c of {elements}");
        let body = format!("{product}\n%last = matrix_sum {ty} %first, 3\nstore %out, %last\nreturn");
        let source =
            format!("kernel \"k\"(%out: ptr.global, %a: i32, %b: i32, %c: {ty}) sub_group_size 32 {{\nb0:\n{body}\n}}");
        for sm in [70, 75, 90] {
            let (text, is_early) = (ptx(&source, sm), !elements.starts_with(['b', 't']));
            assert_eq!(text.contains("mma.sync"), sm == 90 || sm == 75 && is_early, "{elements} for {sm}");
            std::fs::write(&file, text).unwrap();
            assemble(&file);
        }
    }
}

#[test]
#[ignore = "needs ptxas, and a file that lists SPIR-V modules in ZONDA_TEST_MODULES"]
fn ptxas_accepts_the_listed_modules() {
    let list = std::fs::read_to_string(std::env::var("ZONDA_TEST_MODULES").unwrap()).unwrap();
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("listed.ptx");
    assert!(!list.is_empty());
    for path in list.lines() {
        let mut module = zonda_spirv::read(&std::fs::read(path).unwrap(), &[]).unwrap();
        // They were made for another device, and are only assembled here.
        module.kernels.iter_mut().for_each(|kernel| kernel.sub_group_size = None);
        let program = compile(module, Target { sm: 90 }).unwrap_or_else(|error| panic!("{path}: {error}"));
        std::fs::write(&file, program.text).unwrap();
        assemble(&file);
    }
}

fn assemble(file: &std::path::Path) {
    let mut ptxas = Command::new("ptxas");
    ptxas.args(["--gpu-name=sm_90a", "--opt-level=0", "--output-file"]).args([&file.with_extension("cubin"), file]);
    let output = ptxas.output().expect("ptxas, from PyPI's nvidia-cuda-nvcc, must be on the PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_negation_does_not_go_straight_into_a_maximum() {
    let body = "%n = sub i32 0:i32, %a\n%m = smax i32 %b, %n\nstore %x, %m\nreturn";
    let text = ptx(&format!("kernel \"k\"(%x: ptr.global, %a: i32, %b: i32) {{\nb0:\n{body}\n}}"), 90);
    let places = ["sub.s32", "prmt.b32", "max.s32"].map(|instruction| text.find(instruction).expect(&text));
    assert!(places.is_sorted(), "{text}");
}

/// Multiplies blocks, of which it copies one in bulk from rows that are `pitch` apart.
fn with_bulk_copy(pitch: &str) -> String {
    let source = format!("%from, {pitch}, 0:i64, 128:i64, 128:i64, 1:i64");
    let body = format!(
        "%block = local 16384 align 16
        %signal = local 8 align 8
        b0:
          %loaded = load i64 %from
          %twice = add i64 %given, %given
          prepare_signal %signal
          %can = can_copy_blocks_128_i8_along bool {source}
          branch %can, b1, b2
        b1:
          copy_block_128_i8_along {source}, %block, %signal, 0:i32, 0:i32, 0:i32
          await_signal %signal, 0:i32
          jump b2
        b2:
          %sum = multiply_blocks_128_i8_along_i8_along i32 %block, %block{}
          await_products_0
          store %to, %sum
          return",
        ", 0:i32".repeat(64)
    );
    ptx(&format!("kernel \"k\"(%from: restrict, %to: restrict, %given: i64) group_size 128 1 1 {{\n{body}\n}}"), 90)
}

#[test]
fn a_matrix_is_copied_in_bulk_only_if_the_arguments_say_where_it_is() {
    let has = |pitch| ["map0[128]", "cp.async.bulk", "try_wait"].map(|part| with_bulk_copy(pitch).contains(part));
    assert_eq!([has("%twice"), has("%loaded")], [[true; 3], [false; 3]]);
}

#[test]
#[ignore = "needs ptxas"]
fn ptxas_accepts_hoppers_blocks() {
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("blocks.ptx");
    std::fs::write(&file, with_bulk_copy("%twice")).unwrap();
    assemble(&file);
}
