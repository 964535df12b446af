//! Cuts the text form into words, strings and punctuation.

use std::str::FromStr;

use super::ParseError;

pub(super) struct Tokens<'t> {
    text: &'t str,
    rest: &'t str,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Tokens<'t> {
        Tokens { text, rest: text }
    }

    pub fn error(&self, problem: impl Into<String>) -> ParseError {
        let read = &self.text[..self.text.len() - self.rest.len()];
        ParseError { line: read.matches('\n').count() + 1, problem: problem.into() }
    }

    fn after_blanks(&self) -> &'t str {
        let mut rest = self.rest.trim_start();
        while rest.starts_with(';') {
            rest = rest.split_once('\n').map_or("", |(_, next)| next).trim_start();
        }
        rest
    }

    /// A word, or one other character. Empty at the end.
    pub fn peek(&self) -> &'t str {
        let rest = self.after_blanks();
        let word = rest.find(|c: char| !c.is_alphanumeric() && !"%._-+".contains(c)).unwrap_or(rest.len());
        &rest[..word.max(rest.chars().next().map_or(0, char::len_utf8))]
    }

    pub fn next(&mut self) -> &'t str {
        let token = self.peek();
        self.rest = &self.after_blanks()[token.len()..];
        token
    }

    /// Takes `token` if it comes next.
    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.next() == token
    }

    pub fn expect(&mut self, token: &str) -> Result<(), ParseError> {
        let found = self.next();
        if found == token { Ok(()) } else { Err(self.error(format!("expected `{token}`, found `{found}`"))) }
    }

    pub fn parse<T: FromStr>(&mut self, what: &str) -> Result<T, ParseError> {
        let found = self.next();
        found.parse().map_err(|_| self.error(format!("expected {what}, found `{found}`")))
    }

    pub fn string(&mut self) -> Result<String, ParseError> {
        self.expect("\"")?;
        let mut string = String::new();
        let mut chars = self.rest.chars();
        while let Some(c) = chars.next() {
            match c {
                '"' => {
                    self.rest = chars.as_str();
                    return Ok(string);
                }
                '\\' => string.extend(chars.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped })),
                _ => string.push(c),
            }
        }
        Err(self.error("a string has no end"))
    }
}
