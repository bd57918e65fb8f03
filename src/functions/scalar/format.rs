//! `format`, with the specifiers of Java's `Formatter`.

use std::sync::LazyLock;

use arrow::array::ArrayRef;
use itertools::Itertools;
use regex::{Captures, Regex};

use super::date_pattern;
use crate::error::{ErrorKind, Result};
use crate::functions::calendar::{self, MICROS_PER_DAY};
use crate::functions::call::{KernelCall, invalid, reserve};
use crate::functions::coercion::is_moment;
use crate::functions::digits::Digits;
use crate::functions::registry::Registry;
use crate::functions::shape::Shape::{Any, Text};
use crate::functions::shape::VARCHAR;
use crate::plan::{Type, Value, Zone};

pub const FORMAT: &str = "format";

pub fn register(registry: &mut Registry) {
    registry
        .define(&[FORMAT], "Prints values by a Java format string such as '%s: %,.2f'")
        .scalar(&[Text, Any], VARCHAR, format)
        .variadic()
        .accepting_nulls()
        .checked_by(check_arguments);
}

fn check_arguments(args: &[Type]) -> Result<()> {
    let (kind, message) = match (
        args,
        args.iter().find(|ty| ty.is_nested() || ty.is_time() || **ty == Type::Varbinary),
    ) {
        ([] | [_], _) => (
            ErrorKind::SyntaxError,
            "The 'format' function must have at least two arguments".into(),
        ),
        ([first, ..], _) if !first.is_varchar() => (
            ErrorKind::TypeMismatch,
            format!("Type of first argument to format() must be VARCHAR (actual: {first})"),
        ),
        (_, Some(ty)) => {
            (ErrorKind::NotSupported, format!("Type not supported for formatting: {ty}"))
        }
        _ => return Ok(()),
    };
    Err(kind.because(message))
}

fn format(call: &KernelCall) -> Result<ArrayRef> {
    let bad = |row, cause: &str| {
        invalid(format!("Invalid format string: {} ({cause})", call.text(0).at(row)))
    };
    let mut pattern = call.pattern(0..1, |row| {
        parse(call.text(0).at(row), call.args.len() - 1).map_err(|cause| bad(row, &cause))
    });
    call.strict_in(1).strings(&mut |row, out| {
        for piece in pattern.at(row)? {
            match piece {
                FormatPart::Literal(text) => out.push_str(text),
                FormatPart::Value(spec) => {
                    let longest = spec.width + spec.precision.unwrap_or(0);
                    reserve(call.control, (out.len() + 4 * longest) as u64)?;
                    let (value, ty) = (call.args[spec.arg].value(row), &call.types[spec.arg]);
                    let text = spec.print(&value, ty);
                    let mismatch = || bad(row, &format!("{} cannot print {ty}", spec.written));
                    out.push_str(&text.ok_or_else(mismatch)?);
                }
            }
        }
        Ok(())
    })
}

enum FormatPart {
    Literal(String),
    Value(Specifier),
}

struct Specifier {
    written: String,
    /// Counted from 1.
    arg: usize,
    flags: String,
    width: usize,
    precision: Option<usize>,
    /// In lower case.
    conversion: char,
    upper_case: bool,
    /// The letter after `%t`.
    time_field: Option<char>,
}

fn parse(pattern: &str, args: usize) -> Result<Vec<FormatPart>, String> {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| {
        let specifier =
            r"%(?:([0-9]{1,9})\$)?([-#+ 0,(<]*)([0-9]{1,9})?(?:\.([0-9]{1,9}))?([tT]?.?)";
        Regex::new(&format!("(?s)[^%]+|{specifier}")).expect("the pattern is valid")
    });
    let (mut next, mut previous) = (0, 0);
    let piece = |parts: Captures| {
        let number = |group| parts.get(group).and_then(|digits| digits.as_str().parse().ok());
        let mut letters = match parts.get(5).map(|letters| letters.as_str()) {
            None => return Ok(FormatPart::Literal(parts[0].to_owned())),
            Some("%") => return Ok(FormatPart::Literal("%".to_owned())),
            Some("n") => return Ok(FormatPart::Literal("\n".to_owned())),
            Some(letters) => letters.chars(),
        };
        previous = number(1).or(parts[2].contains('<').then_some(previous)).unwrap_or_else(|| {
            next += 1;
            next
        });
        let letter = letters.next().unwrap_or('%');
        let spec = Specifier {
            written: parts[0].to_owned(),
            arg: previous,
            flags: parts[2].to_owned(),
            width: number(3).unwrap_or(0),
            precision: number(4),
            conversion: letter.to_ascii_lowercase(),
            upper_case: letter.is_uppercase(),
            time_field: letters.next(),
        };
        if !(1..=args).contains(&spec.arg) {
            return Err(format!("no argument for {}", spec.written));
        }
        if !"sSbBcCdoxXeEfgGtT".contains(letter) || !spec.is_consistent() {
            return Err(format!("{} is not a valid specifier", spec.written));
        }
        Ok(FormatPart::Value(spec))
    };
    PIECE.captures_iter(pattern).map(piece).collect()
}

impl Specifier {
    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn is_consistent(&self) -> bool {
        let (flags, takes_precision) = match self.conversion {
            's' | 'b' => ("<-", true),
            'd' => ("<-+ 0,(", false),
            'o' | 'x' => ("<-#0", false),
            'e' => ("<-+ 0(", true),
            'f' | 'g' => ("<-+ 0,(", true),
            _ => ("<-", false),
        };
        let paddings = usize::from(self.has('-')) + usize::from(self.has('0'));
        self.flags.chars().all(|flag| flags.contains(flag))
            && (takes_precision || self.precision.is_none())
            && paddings <= usize::from(self.width > 0)
    }

    /// None if the conversion does not take the type.
    fn print(&self, value: &Value, ty: &Type) -> Option<String> {
        let cut = |text: &str| text.chars().take(self.precision.unwrap_or(usize::MAX)).collect();
        let radix = |prefix, digits: String| {
            self.pad_number(if self.has('#') { prefix } else { "" }, &digits, "")
        };
        let text: String = match (self.conversion, value) {
            ('b', _) => cut(&value.as_boolean().unwrap_or(!value.is_null()).to_string()),
            (_, Value::Null) => cut("null"),
            ('s', _) => cut(&java_text(value, ty)?),
            ('d', Value::Integer(number)) if ty.is_integer() => {
                self.signed(*number < 0, &self.grouped(&number.unsigned_abs().to_string()))
            }
            ('o', Value::Integer(number)) if ty.is_integer() => radix("0", format!("{number:o}")),
            ('x', Value::Integer(number)) if ty.is_integer() => radix("0x", format!("{number:x}")),
            ('e' | 'f' | 'g', Value::Float(number)) => match Digits::of_float(number) {
                Some(digits) => self.fractional(digits),
                None => value.to_text(ty),
            },
            ('e' | 'f' | 'g', Value::Decimal(_)) => {
                self.fractional(Digits::parse(&value.to_text(ty))?)
            }
            ('t', _) => print_moment(value, ty, time_pattern(self.time_field?, ty)?)?,
            _ => return None,
        };
        let text = if self.upper_case { text.to_uppercase() } else { text };
        let spaces = " ".repeat(self.width.saturating_sub(text.chars().count()));
        Some(if self.has('-') { text + &spaces } else { spaces + &text })
    }

    fn fractional(&self, digits: Digits) -> String {
        let (negative, precision) = (digits.negative, self.precision.unwrap_or(6) as i64);
        let join = |(whole, fraction): (String, String)| {
            let point = if fraction.is_empty() { "" } else { "." };
            format!("{}{point}{fraction}", self.grouped(&whole))
        };
        let significant = if self.conversion == 'g' { precision.max(1) } else { precision + 1 };
        let rounded = digits.clone().round_to_significant(significant);
        let exponent = rounded.exponent();
        let magnitude = match self.conversion {
            'f' => join(digits.round(precision).fixed(precision)),
            'g' if (-4..significant).contains(&exponent) => {
                join(rounded.fixed(significant - exponent - 1))
            }
            _ => format!("{}e{exponent:+03}", join(rounded.scientific(significant - 1))),
        };
        self.signed(negative, &magnitude)
    }

    fn grouped(&self, digits: &str) -> String {
        if !self.has(',') {
            return digits.to_owned();
        }
        digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
    }

    fn signed(&self, negative: bool, magnitude: &str) -> String {
        let (before, after) = match negative {
            true if self.has('(') => ("(", ")"),
            true => ("-", ""),
            false if self.has('+') => ("+", ""),
            false if self.has(' ') => (" ", ""),
            false => ("", ""),
        };
        self.pad_number(before, magnitude, after)
    }

    fn pad_number(&self, before: &str, digits: &str, after: &str) -> String {
        let width = if self.has('0') { self.width } else { 0 };
        let zeros = "0".repeat(width.saturating_sub(before.len() + digits.len() + after.len()));
        [before, &zeros, digits, after].concat()
    }
}

/// What `toString` gives for the object that Trino hands to the formatter.
fn java_text(value: &Value, ty: &Type) -> Option<String> {
    let (Some(instant), Type::Timestamp(_) | Type::TimestampTz(_)) = (value.as_integer(), ty)
    else {
        return Some(value.to_text(ty));
    };
    let (zone, local) = (value.zone(), value.zone().local(instant));
    let pattern = if local % 60_000_000 == 0 { "%Y-%m-%dT%H:%M" } else { "%Y-%m-%dT%H:%M:%S%.f" };
    let mut text = calendar::civil(local).ok()?.format(pattern).to_string();
    if matches!(ty, Type::TimestampTz(_)) {
        text += &zone.offset_text(instant).replace("+00:00", "Z");
        text.extend((zone.is_region() || zone == Zone::UTC).then(|| format!("[{zone}]")));
    }
    Some(text)
}

/// The Joda pattern for the letter after `%t`, if the type has those fields.
fn time_pattern(letter: char, ty: &Type) -> Option<&'static str> {
    let pattern = match letter {
        'Y' => "yyyy",
        'y' => "yy",
        'C' => "CC",
        'm' => "MM",
        'B' => "MMMM",
        'b' | 'h' => "MMM",
        'd' => "dd",
        'e' => "d",
        'j' => "DDD",
        'A' => "EEEE",
        'a' => "EEE",
        'F' => "yyyy-MM-dd",
        'D' => "MM/dd/yy",
        _ if *ty == Type::Date => return None,
        'H' => "HH",
        'k' => "H",
        'I' => "hh",
        'l' => "h",
        'M' => "mm",
        'S' => "ss",
        'L' => "SSS",
        'R' => "HH:mm",
        'T' => "HH:mm:ss",
        'r' => "hh:mm:ss a",
        _ => return None,
    };
    is_moment(ty).then_some(pattern)
}

fn print_moment(value: &Value, ty: &Type, pattern: &str) -> Option<String> {
    let moment = value.as_integer()? * if *ty == Type::Date { MICROS_PER_DAY } else { 1 };
    let mut text = String::new();
    date_pattern::print(&date_pattern::joda(pattern).ok()?, moment, value.zone(), &mut text)
        .ok()?;
    Some(text)
}
