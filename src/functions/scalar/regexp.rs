//! Regular expressions, written as for Java.

use arrow::array::ArrayRef;
use regex::{Captures, Match, Regex};

use super::arrays::reserve_elements;
use super::strings::{PARTS, grown};
use crate::error::{ErrorKind, Result};
use crate::functions::call::{KernelCall, Pattern, invalid, reserve};
use crate::functions::registry::Registry;
use crate::functions::shape::Shape::{Derived, Text};
use crate::functions::shape::{BIGINT, BOOLEAN, INTEGER};
use crate::plan::{Type, Value};

/// The type of a compiled pattern in Trino.
const COMPILED: &str = "JoniRegExp";

pub fn register(registry: &mut Registry) {
    registry
        .define(&["regexp_like"], "Whether a pattern occurs in a string")
        .scalar(&[Text, Text], BOOLEAN, |call| {
            let (texts, mut regex) = (call.text(0), pattern(call));
            call.numbers(|row| Ok(regex.at(row)?.is_match(texts.at_reading_ahead(row))))
        })
        .with_pattern(COMPILED);
    registry
        .define(&["regexp_count"], "The number of matches of a pattern")
        .scalar(&[Text, Text], BIGINT, |call| {
            let (texts, mut regex) = (call.text(0), pattern(call));
            call.numbers(|row| Ok(matches(regex.at(row)?, texts.at(row)).count() as i64))
        })
        .with_pattern(COMPILED);
    registry
        .define(&["regexp_extract_all"], "Every match of a pattern, or one group of each")
        .scalar(&[Text, Text, BIGINT], PARTS, extract_all)
        .optional(1)
        .with_pattern(COMPILED);
    registry
        .define(&["regexp_split"], "Splits at every match of a pattern")
        .scalar(&[Text, Text], PARTS, split)
        .with_pattern(COMPILED);
    registry
        .define(&["regexp_extract"], "The first match of a pattern, or one of its groups")
        .scalar(&[Text, Text, BIGINT], Text, extract)
        .optional(1)
        .with_pattern(COMPILED)
        .nullable();
    let replaced = Derived("varchar(z)", |args| {
        grown(args, |text, new| text + (text * new / 2).max(new) * (text + 1))
    });
    registry
        .define(&["regexp_replace"], "Replaces or removes every match; $1 stands for a group")
        .scalar(&[Text, Text, Text], replaced, replace)
        .optional(1)
        .spelt(
            "varchar, varchar(x), function(array(varchar),varchar)",
            "varchar",
            replace_by_lambda,
        )
        .with_pattern(COMPILED);
    registry
        .define(&["regexp_position"], "Where a match begins, from a start and by its number, or -1")
        .scalar(&[Text, Text, BIGINT, BIGINT], INTEGER, position)
        .optional(2)
        .with_pattern(COMPILED);
}

fn pattern<'a>(call: &KernelCall<'a>) -> Pattern<'a, Regex, impl Fn(usize) -> Result<Regex>> {
    let patterns = call.text(1);
    call.pattern(1..2, move |row| compile(patterns.at(row)))
}

fn compile(pattern: &str) -> Result<Regex> {
    Regex::new(&translate(pattern)?).map_err(|error| {
        let report = error.to_string();
        let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
        invalid(format!("Regular expression '{pattern}': {cause}"))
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
            '\\' if class_depth == 0 && rest.starts_with(|c| matches!(c, '1'..='9' | 'k')) => {
                return unsupported("backreferences");
            }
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
            '(' if ["?=", "?!", "?<=", "?<!"].iter().any(|start| rest.starts_with(start)) => {
                return unsupported("lookahead and lookbehind");
            }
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

/// Unlike the crate's own iterators, Java matches the empty string right after a match.
fn matches<'a>(regex: &Regex, text: &'a str) -> impl Iterator<Item = Captures<'a>> {
    std::iter::successors(regex.captures(text), move |last| {
        regex.captures_at(text, after(text, last.get_match())?)
    })
}

/// Where the search goes on.
fn after(text: &str, last: Match<'_>) -> Option<usize> {
    let skipped = if last.is_empty() { text[last.end()..].chars().next()?.len_utf8() } else { 0 };
    Some(last.end() + skipped)
}

fn checked_group(regex: &Regex, group: i64) -> Result<usize> {
    let count = regex.captures_len() as i64 - 1;
    match group {
        ..0 => Err(invalid("Group cannot be negative")),
        _ if group > count => {
            Err(invalid(format!("Pattern has {count} groups. Cannot access group {group}")))
        }
        _ => Ok(group as usize),
    }
}

fn extract(call: &KernelCall) -> Result<ArrayRef> {
    let (mut regex, groups) = (pattern(call), call.integer_or(2, 0));
    call.substrings(|row, text| {
        let regex = regex.at(row)?;
        let found = match checked_group(regex, groups(row))? {
            0 => regex.find(text),
            group => regex.captures(text).and_then(|groups| groups.get(group)),
        };
        Ok(found.map(|found| found.as_str()))
    })
}

fn extract_all(call: &KernelCall) -> Result<ArrayRef> {
    let (texts, mut regex, groups) = (call.text(0), pattern(call), call.integer_or(2, 0));
    call.values(&mut |row| {
        let (text, regex) = (texts.at(row), regex.at(row)?);
        let group = checked_group(regex, groups(row))?;
        reserve_elements(call, regex.find_iter(text).count())?;
        let found = matches(regex, text).map(|groups| groups.get(group));
        let values = found.map(|it| it.map_or(Value::Null, |it| Value::Text(it.as_str().into())));
        Ok(Value::List(values.collect()))
    })
}

fn split(call: &KernelCall) -> Result<ArrayRef> {
    let (texts, mut regex) = (call.text(0), pattern(call));
    call.values(&mut |row| {
        let (text, regex) = (texts.at(row), regex.at(row)?);
        reserve_elements(call, regex.find_iter(text).count())?;
        let (mut parts, mut start) = (Vec::new(), 0);
        for found in matches(regex, text).map(|groups| groups.get_match()) {
            parts.push(Value::Text(text[start..found.start()].into()));
            start = found.end();
        }
        parts.push(Value::Text(text[start..].into()));
        Ok(Value::List(parts.into()))
    })
}

fn replace(call: &KernelCall) -> Result<ArrayRef> {
    let (texts, mut regex) = (call.text(0), pattern(call));
    call.strings(&mut |row, out| {
        let (text, regex) = (texts.at(row), regex.at(row)?);
        let replacement = call.optional_text(2, row).unwrap_or_default();
        let mut copied = 0;
        for groups in matches(regex, text) {
            out.push_str(&text[copied..groups.get_match().start()]);
            let group_text = |group| groups.get(group).map_or("", |found| found.as_str());
            expand(replacement, regex, group_text, |piece| {
                out.push_str(piece);
                reserve(call.control, out.len() as u64)
            })?;
            copied = groups.get_match().end();
        }
        out.push_str(&text[copied..]);
        Ok(())
    })
}

/// The lambda is given the groups of a match. If it answers NULL, so does the function.
fn replace_by_lambda(call: &KernelCall) -> Result<ArrayRef> {
    let (texts, mut regex) = (call.text(0), pattern(call));
    let groups_type = Type::Array(Type::VARCHAR.into());
    call.values(&mut |row| {
        let (text, mut out, mut copied) = (texts.at(row), String::new(), 0);
        for groups in matches(regex.at(row)?, text) {
            let parts = groups.iter().skip(1);
            let parts =
                parts.map(|it| it.map_or(Value::Null, |it| Value::Text(it.as_str().into())));
            let argument = Value::to_array(&[Value::List(parts.collect())], &groups_type);
            let Value::Text(new) = Value::from_array(&call.lambdas[0](&[row], vec![argument])?, 0)
            else {
                return Ok(Value::Null);
            };
            out.extend([&text[copied..groups.get_match().start()], &new]);
            reserve(call.control, out.len() as u64)?;
            copied = groups.get_match().end();
        }
        Ok(Value::Text((out + &text[copied..]).into()))
    })
}

fn position(call: &KernelCall) -> Result<ArrayRef> {
    let (mut regex, starts, numbers) =
        (pattern(call), call.integer_or(2, 1), call.integer_or(3, 1));
    call.numbers(|row| {
        let (text, regex) = (call.text(0).at(row), regex.at(row)?);
        let [Ok(skipped), Ok(earlier)] =
            [starts(row), numbers(row)].map(|it| usize::try_from(it.saturating_sub(1)))
        else {
            return Err(invalid("The start and the occurrence must be at least 1"));
        };
        let mut places = text.char_indices().map(|(at, _)| at).chain([text.len()]);
        let first = places.nth(skipped).and_then(|from| regex.find_at(text, from));
        let mut all = std::iter::successors(first, |last| regex.find_at(text, after(text, *last)?));
        Ok(all.nth(earlier).map_or(-1, |found| text[..found.start()].chars().count() as i64 + 1))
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
