//! What the tests of the passes share.

/// Asserts that a pass has changed some text, and compares the result with the snapshot of this name.
macro_rules! assert_rewrites {
    ($name:expr, $subject:ident, $pass:expr) => {{
        let before = $subject.to_string();
        $pass;
        assert_ne!($subject.to_string(), before, "the pass has left `{}` as it was", $name);
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!($name, $subject.to_string());
        });
    }};
}

pub(crate) use assert_rewrites;
