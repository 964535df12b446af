//! Each kernel under `kernels/` is written as SPIR-V and read back.

use zonda_ir::{Kernel, Module, passes};

const KERNELS: [&str; 3] =
    [include_str!("kernels/arithmetic.zir"), include_str!("kernels/control.zir"), include_str!("kernels/groups.zir")];

fn write(text: &str) -> Vec<u8> {
    let words = zonda_spirv::write(&text.parse::<Module>().unwrap()).unwrap();
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The operations of the optimised kernel, apart from address arithmetic, which SPIR-V spells its own way.
fn operations(mut kernel: Kernel) -> Vec<String> {
    passes::optimize(&mut kernel);
    let text = kernel.to_string();
    let mnemonic = |line: &str| line.rsplit(" = ").next()?.split_whitespace().next().map(str::to_owned);
    let body = text.lines().skip_while(|line| !line.starts_with("b0")).filter(|line| line.starts_with("  "));
    body.filter_map(mnemonic).filter(|op| !["offset", "sext", "mul", "bitcast"].contains(&op.as_str())).collect()
}

#[test]
fn a_kernel_comes_back_with_its_signature_and_operations() {
    for text in KERNELS {
        let original: Kernel = text.parse().unwrap();
        let read = zonda_spirv::read(&write(text), &[]).unwrap().kernels.remove(0);
        assert_eq!(read.arguments, original.arguments);
        assert_eq!(
            (&read.name, read.contract, read.group_size, read.sub_group_size, &read.files),
            (&original.name, original.contract, original.group_size, original.sub_group_size, &original.files)
        );
        assert_eq!(operations(read), operations(original));
    }
}

#[test]
fn kernels_share_a_module() {
    let module = zonda_spirv::read(&write(&KERNELS.concat()), &[]).unwrap();
    let names: Vec<_> = module.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
    assert_eq!(names, ["arithmetic", "control", "groups"]);
}

#[test]
#[ignore = "needs spirv-val; the conformance suite runs it"]
fn modules_are_valid() {
    use spirv_tools::val::Validator;
    let validator = spirv_tools::val::create(Some(spirv_tools::TargetEnv::Universal_1_2));
    for text in KERNELS.into_iter().chain([KERNELS.concat().as_str()]) {
        validator.validate(zonda_spirv::write(&text.parse().unwrap()).unwrap(), None).unwrap();
    }
}

#[test]
fn a_precise_function_is_not_written_as_a_looser_one() {
    let text = "kernel \"k\"(%out: ptr.global, %x: f32) {\nb0:\n%y = precise.exp f32 %x\nstore %out, %y\nreturn\n}";
    let error = zonda_spirv::write(&text.parse().unwrap()).unwrap_err().to_string();
    assert!(error.contains("must be expanded"), "{error}");
}

#[test]
fn a_negated_condition_comes_back_without_the_instruction_that_intel_cannot_read() {
    let text = "kernel \"k\"(%out: ptr.global, %x: f32, %y: f32) {\nb0:\n%less = flt bool %x, %y\n%other = not bool %less\n\
        %same = feq bool %x, %y\n%both = xor bool %other, %same\n%z = select f32 %both, %x, %y\nstore %out, %z\nreturn\n}";
    let words = zonda_spirv::write(&text.parse().unwrap()).unwrap();
    assert!(!zonda_spirv::disassemble(&words).contains("OpLogicalNot "));
    let read = zonda_spirv::read(&write(text), &[]).unwrap().kernels.remove(0);
    assert_eq!(operations(read), ["flt", "not", "feq", "xor", "select", "store", "return"]);
}

#[test]
fn a_variable_does_not_take_the_name_of_a_kernel() {
    let text = "kernel \"same\"(%x: f32) {\n%same = local 4 align 4\nb0:\nstore %same, %x\nreturn\n}";
    let listing = zonda_spirv::disassemble(&zonda_spirv::write(&text.parse().unwrap()).unwrap());
    let named = Vec::from_iter(listing.lines().filter(|line| line.contains("\"same\"")));
    assert!(matches!(named[..], [only] if only.starts_with("OpEntryPoint")), "{listing}");
    assert_eq!(zonda_spirv::read(&write(text), &[]).unwrap().kernels[0].variables[0].name, "same");
}

/// As a handler is, when much inlined code may throw.
#[test]
fn a_block_may_have_hundreds_of_parameters_and_predecessors() {
    let (parameters, predecessors) = (100, 600);
    let mut text = String::from("kernel \"k\"(%out: ptr.global, %n: i32) {\n");
    for at in 0..predecessors {
        let (arguments, next) = (vec![format!("{at}:i32"); parameters].join(", "), at + 1);
        text += &format!("b{at}:\n%c{at} = eq bool %n, {at}:i32\n");
        text += &format!("branch %c{at}, b{}({arguments}), b{next}\n", predecessors + 1);
    }
    let declared = Vec::from_iter((0..parameters).map(|at| format!("%p{at}: i32"))).join(", ");
    text += &format!("b{predecessors}:\nreturn\nb{}({declared}):\nstore %out, %p0\nreturn\n}}", predecessors + 1);
    let read = zonda_spirv::read(&write(&text), &[]).unwrap().kernels.remove(0);
    assert_eq!(read.to_string().matches("599:i32").count(), 1 + parameters);
}

#[test]
fn what_is_not_spirv_is_refused() {
    let error = zonda_spirv::read(b"#include <stdio.h>\n\n", &[]).unwrap_err().to_string();
    assert!(error.starts_with("malformed SPIR-V"), "{error}");
}
