//! Writes the schema as Java, and checks that the file in the Java sources is that.

use crate::DEFINITIONS;

const FILE: &str = "../../java/zonda/src/generated/java/dev/zonda/internal/Schema.java";

/// Each type with its name in Java, and the method of `Wire` that codes it.
const PLAIN: [[&str; 3]; 9] = [
    ["i64", "long", "Long"],
    ["u64", "long", "Long"],
    ["u32", "int", "Int"],
    ["usize", "int", "Int"],
    ["bool", "boolean", "Boolean"],
    ["Real", "double", "Double"],
    ["Object", "Object", "Object"],
    ["Bytes", "byte[]", "Bytes"],
    ["String", "String", "String"],
];

/// How Java declares a type, reads one from `in`, and writes `value` to `out`.
fn coding(ty: &str, value: &str) -> [String; 3] {
    if let Some([_, name, method]) = PLAIN.iter().find(|plain| plain[0] == ty) {
        return [name.to_string(), format!("in.read{method}()"), format!("out.write{method}({value})")];
    }
    let Some((outer, inner)) = ty.strip_suffix('>').and_then(|ty| ty.split_once('<')) else {
        return [ty.into(), format!("{ty}.read(in)"), format!("{value}.write(out)")];
    };
    let [name, read, write] = coding(inner, "it");
    let (name, method) = match outer {
        "Vec" => (format!("List<{}>", name.replace("long", "Long")), "List"),
        _ => (name, "Nullable"),
    };
    [name, format!("in.read{method}(() -> {read})"), format!("out.write{method}({value}, it -> {write})")]
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    words.next().into_iter().map(str::to_owned).chain(words.map(|word| word[..1].to_uppercase() + &word[1..])).collect()
}

fn constant_case(name: &str) -> String {
    let starts_word = |at: usize| at > 0 && name.as_bytes()[at - 1].is_ascii_lowercase();
    let part = |(at, c): (usize, char)| format!("{}{c}", if c.is_uppercase() && starts_word(at) { "_" } else { "" });
    name.char_indices().map(part).collect::<String>().to_uppercase()
}

fn method(signature: &str, statements: impl IntoIterator<Item = String>) -> String {
    let body = String::from_iter(statements.into_iter().map(|statement| format!("{statement};\n")));
    indented(&format!("public {signature} {{\n{}}}\n", indented(&body)))
}

/// A case of a union has the union's name, and its own tag.
fn record(name: &str, fields: &str, is_sent: bool, case: Option<(&str, usize)>) -> String {
    let fields = fields.split(',').filter_map(|field| field.split_once(':')).map(|(field, ty)| (camel_case(field), ty));
    let fields = Vec::from_iter(fields.map(|(field, ty)| (coding(ty, &field), field)));
    let declared = Vec::from_iter(fields.iter().map(|([ty, ..], field)| format!("{ty} {field}"))).join(", ");
    let method = if is_sent {
        let tag = case.map(|(_, tag)| format!("out.writeInt({tag})"));
        method("void write(Wire out)", tag.into_iter().chain(fields.into_iter().map(|([.., write], _)| write)))
    } else {
        let read = Vec::from_iter(fields.into_iter().map(|([_, read, _], _)| read)).join(", ");
        method(&format!("static {name} read(Wire in)"), [format!("return new {name}({read})")])
    };
    let implements = case.map_or_else(String::new, |(union, _)| format!(" implements {union}"));
    format!("public record {name}({declared}){implements} {{\n{method}}}\n")
}

fn indented(text: &str) -> String {
    text.lines().map(|line| if line.is_empty() { "\n".into() } else { format!("    {line}\n") }).collect()
}

fn definition(&[direction, doc, kind, name, body]: &[&str; 5]) -> String {
    let (body, is_sent) = (String::from_iter(body[1..body.len() - 1].split_whitespace()), direction == "to_rust");
    let declaration = match kind {
        "struct" => record(name, &body, is_sent, None),
        "enum" => {
            let cases = Vec::from_iter(body.split(',').map(constant_case)).join(", ");
            let method = match is_sent {
                true => method("void write(Wire out)", ["out.writeInt(ordinal())".into()]),
                false => method(
                    &format!("static {name} read(Wire in)"),
                    ["return values()[in.readTag(values().length)]".into()],
                ),
            };
            format!("public enum {name} {{\n    {cases};\n\n{method}}}\n")
        }
        _ => {
            let cases = body.split('}').filter_map(|case| case.split_once('{')).enumerate();
            let records =
                cases.map(|(tag, (case, fields))| format!("\n{}", record(case, fields, is_sent, Some((name, tag)))));
            let records = indented(&String::from_iter(records));
            format!("public sealed interface {name} {{\n    void write(Wire out);\n{records}}}\n")
        }
    };
    indented(&format!("\n{}{declaration}", if doc.is_empty() { String::new() } else { format!("/**{doc} */\n") }))
}

#[test]
fn the_java_side_is_up_to_date() {
    let expected = format!(
        "// Generated from native/schema/src/lib.rs. Do not edit.\npackage dev.zonda.internal;\n\nimport java.util.List;\n\n\
         /** The messages that Java and the native library exchange. */\npublic final class Schema {{\n    \
         private Schema() {{}}\n{}}}\n",
        String::from_iter(DEFINITIONS.iter().map(definition))
    );
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(FILE, &expected).unwrap();
    }
    let found = std::fs::read_to_string(FILE).unwrap();
    assert!(found.lines().eq(expected.lines()), "run this test again with UPDATE_SCHEMA=1");
}
