//! Regular expressions, written as for Java.

use arrow::array::ArrayRef;
use regex::Regex;

use super::strings::grown;
use crate::error::{ErrorKind, Result};
use crate::functions::call::{KernelCall, Pattern, invalid, reserve};
use crate::functions::registry::Registry;
use crate::functions::shape::Shape::{Derived, Text};
use crate::functions::shape::{BIGINT, BOOLEAN};

pub fn register(registry: &mut Registry) {
    registry.define(&["regexp_like"], "Whether a pattern occurs in a string").scalar(
        &[Text, Text],
        BOOLEAN,
        |call| {
            let (texts, mut regex) = (call.text(0), pattern(call));
            call.numbers(|row| Ok(regex.at(row)?.is_match(texts.at_reading_ahead(row))))
        },
    );
    registry
        .define(&["regexp_extract"], "The first match of a pattern, or one of its groups")
        .scalar(&[Text, Text, BIGINT], Text, extract)
        .optional(1)
        .nullable();
    let replaced = Derived("varchar(z)", |args| {
        grown(args, |text, new| text + (text * new / 2).max(new) * (text + 1))
    });
    registry
        .define(&["regexp_replace"], "Replaces or removes every match; $1 stands for a group")
        .scalar(&[Text, Text, Text], replaced, replace)
        .optional(1);
}

/// Whether the function's second argument is a regular expression.
pub fn takes_regular_expression(function: &str) -> bool {
    matches!(function, "regexp_like" | "regexp_extract" | "regexp_replace")
}

fn pattern<'a>(call: &KernelCall<'a>) -> Pattern<'a, Regex, impl Fn(usize) -> Result<Regex>> {
    let patterns = call.text(1);
    call.pattern(1..2, move |row| compile(patterns.at(row)))
}

fn compile(pattern: &str) -> Result<Regex> {
    Regex::new(&translate(pattern)?).map_err(|error| {
        let report = error.to_string();
        let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
        let kind = match cause.contains("not supported") {
            true => ErrorKind::NotSupported,
            false => ErrorKind::InvalidFunctionArgument,
        };
        kind.because(format!("Regular expression '{pattern}': {cause}"))
    })
}

/// Respells what Java and the `regex` crate read differently.
fn translate(pattern: &str) -> Result<String> {
    let unsupported = |what| {
        let message = format!("Regular expression '{pattern}': {what} are not supported");
        Err(ErrorKind::NotSupported.because(message))
    };
    let mut out = String::new();
    let mut rest = pattern;
    let mut class_depth = 0;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match c {
            '\\' => rest = translate_escape(rest, class_depth > 0, &mut out),
            '[' | ']' => {
                class_depth = if c == '[' { class_depth + 1 } else { (class_depth - 1).max(0) };
                out.push(c);
            }
            _ if class_depth > 0 => out.push(c),
            '*' | '+' | '?' if rest.starts_with('+') => {
                return unsupported("possessive quantifiers");
            }
            '(' if rest.starts_with("?>") => return unsupported("atomic groups"),
            '{' if !rest.starts_with(|c: char| c.is_ascii_digit()) => out.push_str(r"\{"),
            _ => out.push(c),
        }
    }
    Ok(out)
}

/// Translates what follows a backslash, and returns the rest of the pattern.
fn translate_escape<'a>(pattern: &'a str, in_class: bool, out: &mut String) -> &'a str {
    let mut chars = pattern.chars();
    let (escaped, rest) = (chars.next(), chars.as_str());
    let ascii_class = match escaped.map(|c| c.to_ascii_lowercase()) {
        Some('d') => "0-9",
        Some('w') => "0-9A-Za-z_",
        Some('s') => r" \t\n\x0B\f\r",
        _ => "",
    };
    match escaped {
        Some(c) if !ascii_class.is_empty() => {
            let negation = if c.is_ascii_uppercase() { "^" } else { "" };
            out.extend(["[", negation, ascii_class, "]"]);
            if in_class && rest.starts_with('-') {
                out.push('\\');
            }
        }
        Some('Q') => {
            let (quoted, rest) = rest.split_once(r"\E").unwrap_or((rest, ""));
            out.push_str(&regex::escape(quoted));
            return rest;
        }
        Some(c @ ('p' | 'P' | 'x')) if rest.starts_with('{') => {
            let (name, rest) = rest.split_at(rest.find('}').map_or(rest.len(), |end| end + 1));
            match name.trim_matches(['{', '}']).to_lowercase().as_str() {
                posix @ ("alnum" | "blank" | "graph" | "print" | "xdigit") => {
                    out.extend(["[[:", if c == 'P' { "^" } else { "" }, posix, ":]]"]);
                }
                _ => out.extend(['\\', c].into_iter().chain(name.chars())),
            }
            return rest;
        }
        Some(c) if !c.is_ascii_alphanumeric() => out.push_str(&regex::escape(&c.to_string())),
        _ => out.extend(['\\'].into_iter().chain(escaped)),
    }
    rest
}

fn extract(call: &KernelCall) -> Result<ArrayRef> {
    let (mut regex, groups) = (pattern(call), call.integer_or(2, 0));
    call.substrings(|row, text| {
        let regex = regex.at(row)?;
        let count = regex.captures_len() as i64 - 1;
        let found = match groups(row) {
            0 => regex.find(text),
            ..0 => return Err(invalid("Group cannot be negative")),
            group if group > count => {
                return Err(invalid(format!(
                    "Pattern has {count} groups. Cannot access group {group}"
                )));
            }
            group => regex.captures(text).and_then(|groups| groups.get(group as usize)),
        };
        Ok(found.map(|found| found.as_str()))
    })
}

/// Unlike the crate's own `replace_all`, Java matches the empty string right after a match.
fn replace(call: &KernelCall) -> Result<ArrayRef> {
    let (texts, mut regex) = (call.text(0), pattern(call));
    call.strings(&mut |row, out| {
        let (text, regex) = (texts.at(row), regex.at(row)?);
        let replacement = call.optional_text(2, row).unwrap_or_default();
        let mut groups = regex.capture_locations();
        let (mut copied, mut from) = (0, 0);
        while from <= text.len()
            && let Some(found) = regex.captures_read_at(&mut groups, text, from)
        {
            out.push_str(&text[copied..found.start()]);
            let group_text = |group| groups.get(group).map_or("", |(start, end)| &text[start..end]);
            expand(replacement, regex, group_text, |piece| {
                out.push_str(piece);
                reserve(call.control, out.len() as u64)
            })?;
            copied = found.end();
            let next = text[copied..].chars().next().map_or(1, char::len_utf8);
            from = copied + if found.is_empty() { next } else { 0 };
        }
        out.push_str(&text[copied..]);
        Ok(())
    })
}

/// Emits the pieces of a replacement for one match.
fn expand<'a>(
    mut replacement: &'a str,
    regex: &Regex,
    group_text: impl Fn(usize) -> &'a str,
    mut emit: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    let illegal = |cause: &str| invalid(format!("Illegal replacement sequence: {cause}"));
    while let Some(special) = replacement.find(['$', '\\']) {
        emit(&replacement[..special])?;
        let rest = &replacement[special + 1..];
        let (piece, length) = if replacement[special..].starts_with('\\') {
            let escaped = rest.chars().next().ok_or_else(|| illegal("it ends with a backslash"))?;
            (&rest[..escaped.len_utf8()], escaped.len_utf8())
        } else {
            let (group, length) = group_reference(rest, regex)
                .ok_or_else(|| illegal(&format!("unknown group ${rest}")))?;
            (group_text(group), length)
        };
        emit(piece)?;
        replacement = &rest[length..];
    }
    emit(replacement)
}

/// The group that `{name}` or the longest run of digits that is a group's number refers to, and
/// the length of that reference.
fn group_reference(text: &str, regex: &Regex) -> Option<(usize, usize)> {
    if let Some((name, _)) = text.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        return Some((
            regex.capture_names().position(|known| known == Some(name))?,
            name.len() + 2,
        ));
    }
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let numbers = (1..=digits).map_while(|length| Some((text[..length].parse().ok()?, length)));
    numbers.take_while(|(group, _)| *group < regex.captures_len()).last()
}
