//! String functions. Positions and lengths count code points, from 1.

use arrow::array::ArrayRef;
use itertools::Itertools;

use super::arrays;
use crate::error::Result;
use crate::functions::call::{KernelCall, invalid, reserve};
use crate::functions::registry::Registry;
use crate::functions::shape::Shape::{self, Derived, Shared, SharedArray, Text};
use crate::functions::shape::{BIGINT, BOOLEAN, INTEGER, VARCHAR};
use crate::plan::{Type, Value};

/// Parts of the first argument.
pub const PARTS: Shape = Derived("array(varchar(x))", |args| Type::Array(args[0].clone().into()));

pub fn register(registry: &mut Registry) {
    registry
        .define(&["concat"], "Joins strings, or arrays and elements")
        .scalar(&[SharedArray], SharedArray, arrays::concat)
        .variadic()
        .scalar(&[SharedArray, Shared], SharedArray, arrays::concat)
        .scalar(&[Shared, SharedArray], SharedArray, arrays::concat)
        // Last, because Trino takes the bare NULL of `'a' || NULL` for an array.
        .scalar(&[VARCHAR], VARCHAR, concat)
        .variadic()
        .checked_by(two_or_more);
    registry
        .define(&["concat_ws"], "Joins the strings that are not NULL with a separator")
        .scalar(&[VARCHAR], VARCHAR, concat_with_separator)
        .variadic()
        .scalar(&[VARCHAR, Shape::array_of(Type::VARCHAR)], VARCHAR, concat_with_separator)
        .accepting_nulls()
        .checked_by(two_or_more);
    registry
        .define(&["length"], "The number of characters")
        .scalar(&[Text], BIGINT, |call| {
            let texts = call.text(0);
            call.numbers(|row| Ok(texts.at(row).chars().count() as i64))
        })
        .never_fails();
    registry
        .define(&["lower"], "Converts to lower case")
        .scalar(&[Text], Text, |call| map_chars(call, |c| c.to_lowercase().next().unwrap_or(c)))
        .never_fails();
    // A letter such as ß, whose capital is several letters, stays as it is.
    registry
        .define(&["upper"], "Converts to upper case")
        .scalar(&[Text], Text, |call| {
            map_chars(call, |c| c.to_uppercase().exactly_one().unwrap_or(c))
        })
        .never_fails();
    registry
        .define(
            &["substring", "substr"],
            "The part from a position on; negative counts from the end",
        )
        .scalar(&[Text, BIGINT, BIGINT], Text, |call| {
            let (starts, lengths) = (call.read::<i64>(1), call.integer_or(2, i64::MAX));
            call.substrings(|row, text| Ok(Some(substring(text, starts.at(row), lengths(row)))))
        })
        .optional(1)
        .never_fails();
    registry
        .define(&["strpos"], "Where a substring occurs, the first or the given time, or 0")
        .scalar(&[Text, Text, BIGINT], BIGINT, position)
        .optional(1);
    registry.define(&["starts_with"], "Whether a string begins with another").scalar(
        &[Text, Text],
        BOOLEAN,
        |call| {
            let (texts, prefixes) = (call.text(0), call.text(1));
            call.numbers(|row| Ok(texts.at(row).starts_with(prefixes.at(row))))
        },
    );
    let replaced = Derived("varchar(u)", |args| grown(args, |text, new| text + new * (text + 1)));
    registry
        .define(&["replace"], "Replaces or removes every occurrence of a substring")
        .scalar(&[Text, Text, Text], replaced, replace)
        .optional(1)
        .never_fails();
    registry
        .define(&["reverse"], "Reverses a string or an array")
        .scalar(&[Text], Text, |call| {
            call.strings(&mut |row, out| {
                out.extend(call.text(0).at(row).chars().rev());
                Ok(())
            })
        })
        .scalar(&[SharedArray], SharedArray, arrays::reverse)
        .never_fails();
    registry.define(&["lpad"], "Pads on the left, or cuts, to a length").scalar(
        &[Text, BIGINT, Text],
        VARCHAR,
        |call| pad(call, End::Left),
    );
    registry.define(&["rpad"], "Pads on the right, or cuts, to a length").scalar(
        &[Text, BIGINT, Text],
        VARCHAR,
        |call| pad(call, End::Right),
    );
    registry
        .define(&["trim"], "Removes whitespace, or the given characters, from both ends")
        .scalar(&[Text, Text], Text, |call| trim(call, &[End::Left, End::Right]))
        .optional(1)
        .never_fails();
    registry
        .define(&["ltrim"], "Removes whitespace, or the given characters, from the start")
        .scalar(&[Text, Text], Text, |call| trim(call, &[End::Left]))
        .optional(1)
        .never_fails();
    registry
        .define(&["rtrim"], "Removes whitespace, or the given characters, from the end")
        .scalar(&[Text, Text], Text, |call| trim(call, &[End::Right]))
        .optional(1)
        .never_fails();
    registry
        .define(&["split"], "Splits at a delimiter, into at most the given number of parts")
        .scalar(&[Text, Text, BIGINT], PARTS, split)
        .optional(1);
    registry
        .define(&["split_part"], "One of the parts between delimiters, or NULL")
        .scalar(&[Text, Text, BIGINT], Text, split_part)
        .nullable();
    registry.define(&["chr"], "The character with a code point").scalar(
        &[BIGINT],
        Shape::Exactly(Type::Varchar(Some(1))),
        character,
    );
    registry.define(&["codepoint"], "The code point of a character").scalar(
        &[Shape::Exactly(Type::Varchar(Some(1)))],
        INTEGER,
        |call| {
            call.numbers(|row| match call.text(0).at(row).chars().next() {
                Some(character) => Ok(i64::from(u32::from(character))),
                None => Err(invalid("Input string must be a single character string")),
            })
        },
    );
    registry
        .define(&["translate"], "Replaces characters by those at the same places in another string")
        .scalar(&[Text, Text, Text], VARCHAR, translate);
    registry
        .define(&["levenshtein_distance"], "The fewest edits that turn one string into another")
        .scalar(&[Text, Text], BIGINT, edit_distance);
    registry
        .define(&["hamming_distance"], "The number of places at which two strings differ")
        .scalar(&[Text, Text], BIGINT, |call| {
            call.numbers(|row| match strsim::hamming(call.text(0).at(row), call.text(1).at(row)) {
                Ok(places) => Ok(places as i64),
                Err(_) => Err(invalid("The strings must have the same length")),
            })
        });
    registry.define(&["to_base"], "An integer's digits in a radix").scalar(
        &[BIGINT, BIGINT],
        Shape::Exactly(Type::Varchar(Some(64))),
        to_base,
    );
    registry.define(&["from_base"], "The integer that has these digits in a radix").scalar(
        &[Text, BIGINT],
        BIGINT,
        |call| {
            call.numbers(|row| {
                let (digits, radix) = (call.text(0).at(row), radix(call, row)?);
                i64::from_str_radix(digits, radix)
                    .map_err(|_| invalid(format!("Not a valid base-{radix} number: {digits}")))
            })
        },
    );
}

/// The type of the first argument after replacements by the third, given the greatest length that
/// their lengths allow.
pub fn grown(args: &[Type], longest: fn(u128, u128) -> u128) -> Type {
    match args {
        [text, _] => text.clone(),
        [Type::Varchar(Some(text)), _, Type::Varchar(Some(new))] => {
            let length = longest((*text).into(), (*new).into());
            Type::Varchar((length < i32::MAX as u128).then_some(length as u32))
        }
        _ => Type::VARCHAR,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Left,
    Right,
}

fn two_or_more(args: &[Type]) -> Result<()> {
    match args {
        [Type::Varchar(_) | Type::Array(_) | Type::Unknown] => {
            Err(invalid("There must be two or more arguments"))
        }
        _ => Ok(()),
    }
}

fn concat(call: &KernelCall) -> Result<ArrayRef> {
    let args: Vec<_> = call.args.iter().map(|arg| arg.texts()).collect();
    call.strings(&mut |row, out| {
        let parts = || args.iter().map(|texts| texts.at(row));
        reserve(call.control, parts().map(|part| part.len() as u64).sum())?;
        out.extend(parts());
        Ok(())
    })
}

fn concat_with_separator(call: &KernelCall) -> Result<ArrayRef> {
    let strict = if call.types[1].is_varchar() { 1 } else { 2 };
    call.strict_in(strict).strings(&mut |row, out| {
        let args: Vec<_> = call.args[1..].iter().map(|arg| arg.value(row)).collect();
        let parts = args[0].as_list().unwrap_or(&args).iter().filter_map(Value::as_text);
        join(call, parts, call.text(0).at(row), out)
    })
}

/// Writes the parts with the separator between them, if there is room.
pub fn join<'a>(
    call: &KernelCall,
    parts: impl Iterator<Item = &'a str> + Clone,
    separator: &'a str,
    out: &mut String,
) -> Result<()> {
    reserve(call.control, parts.clone().map(|part| (part.len() + separator.len()) as u64).sum())?;
    out.extend(Itertools::intersperse(parts, separator));
    Ok(())
}

fn map_chars(call: &KernelCall, f: impl Fn(char) -> char) -> Result<ArrayRef> {
    let texts = call.text(0);
    call.strings(&mut |row, out| {
        out.extend(texts.at(row).chars().map(&f));
        Ok(())
    })
}

/// The first `count` characters and the rest.
fn split_after(text: &str, count: usize) -> (&str, &str) {
    let bytes = count.min(text.len());
    if text.as_bytes()[..bytes].is_ascii() {
        return text.split_at(bytes);
    }
    text.split_at(text.char_indices().nth(count).map_or(text.len(), |(end, _)| end))
}

fn substring(text: &str, start: i64, length: i64) -> &str {
    let skipped = if start < 0 { text.chars().count() as i64 + start } else { start - 1 };
    if skipped < 0 || length <= 0 {
        return "";
    }
    split_after(split_after(text, skipped as usize).1, length as usize).0
}

/// Occurrences may overlap. A negative instance counts from the end.
fn position(call: &KernelCall) -> Result<ArrayRef> {
    let (texts, needles, instances) = (call.text(0), call.text(1), call.integer_or(2, 1));
    call.numbers(|row| {
        let (text, needle) = (texts.at(row), needles.at(row));
        let mut starts =
            text.char_indices().map(|(at, _)| at).filter(|at| text[*at..].starts_with(needle));
        let found = match instances(row) {
            0 => return Err(invalid("'instance' must be a positive or negative number.")),
            _ if needle.is_empty() => Some(0),
            1 => text.find(needle),
            instance @ 2.. => starts.nth(instance as usize - 1),
            instance => starts.nth_back(instance.unsigned_abs() as usize - 1),
        };
        Ok(found.map_or(0, |at| text[..at].chars().count() as i64 + 1))
    })
}

fn replace(call: &KernelCall) -> Result<ArrayRef> {
    call.strings(&mut |row, out| {
        let parts = call.text(0).at(row).split(call.text(1).at(row));
        join(call, parts, call.optional_text(2, row).unwrap_or_default(), out)
    })
}

fn pad(call: &KernelCall, end: End) -> Result<ArrayRef> {
    let (texts, lengths, paddings) = (call.text(0), call.read::<i64>(1), call.text(2));
    call.strings(&mut |row, out| {
        let (length, padding) = (lengths.at(row), paddings.at(row));
        if !(0..=i32::MAX.into()).contains(&length) {
            return Err(invalid(format!("Target length must be in the range [0..{}]", i32::MAX)));
        }
        if padding.is_empty() {
            return Err(invalid("Padding string must not be empty"));
        }
        let (text, _) = split_after(texts.at(row), length as usize);
        let (missing, period) = (length as usize - text.chars().count(), padding.chars().count());
        // The padding is built, copied into the row, and copied into the column.
        reserve(call.control, 3 * (missing.div_ceil(period) * padding.len()) as u64)?;
        let fill = padding.repeat(missing / period) + split_after(padding, missing % period).0;
        out.extend(if end == End::Left { [&fill, text] } else { [text, &fill] });
        Ok(())
    })
}

/// Java's whitespace has the separator controls, and not the spaces that forbid a line break.
fn is_java_whitespace(c: char) -> bool {
    let excluded = matches!(c, '\u{85}' | '\u{a0}' | '\u{2007}' | '\u{202f}');
    matches!(c, '\u{1c}'..='\u{1f}') || (c.is_whitespace() && !excluded)
}

fn trim(call: &KernelCall, ends: &[End]) -> Result<ArrayRef> {
    call.substrings(|row, text| {
        let unwanted = call.optional_text(1, row);
        let is_unwanted = |c| unwanted.map_or_else(|| is_java_whitespace(c), |set| set.contains(c));
        Ok(Some(ends.iter().fold(text, |text, end| match end {
            End::Left => text.trim_start_matches(is_unwanted),
            End::Right => text.trim_end_matches(is_unwanted),
        })))
    })
}

fn split(call: &KernelCall) -> Result<ArrayRef> {
    let limits = call.integer_or(2, i64::MAX);
    call.values(&mut |row| match (call.text(0).at(row), call.text(1).at(row), limits(row)) {
        (_, _, ..=0) => Err(invalid("Limit must be positive")),
        (_, "", _) => Err(invalid("The delimiter may not be the empty string")),
        (text, delimiter, limit) => {
            let parts = text.splitn(limit as usize, delimiter);
            arrays::reserve_elements(call, parts.clone().count())?;
            Ok(Value::List(parts.map(|part| Value::Text(part.into())).collect()))
        }
    })
}

fn split_part(call: &KernelCall) -> Result<ArrayRef> {
    let (delimiters, numbers) = (call.text(1), call.read::<i64>(2));
    call.substrings(|row, text| match (delimiters.at(row), numbers.at(row)) {
        (_, ..=0) => Err(invalid("Index must be greater than zero")),
        ("", number) => Ok(Some(substring(text, number, 1)).filter(|part| !part.is_empty())),
        (delimiter, number) => Ok(text.split(delimiter).nth(number as usize - 1)),
    })
}

fn character(call: &KernelCall) -> Result<ArrayRef> {
    let codes = call.read::<i64>(0);
    call.strings(&mut |row, out| {
        let code = codes.at(row);
        let character = u32::try_from(code).ok().and_then(char::from_u32);
        out.push(
            character.ok_or_else(|| invalid(format!("Not a valid Unicode code point: {code}")))?,
        );
        Ok(())
    })
}

fn translate(call: &KernelCall) -> Result<ArrayRef> {
    call.strings(&mut |row, out| {
        let [text, from, to] = [0, 1, 2].map(|arg| call.text(arg).at(row));
        out.extend(text.chars().filter_map(|c| match from.chars().position(|it| it == c) {
            Some(place) => to.chars().nth(place),
            None => Some(c),
        }));
        Ok(())
    })
}

fn edit_distance(call: &KernelCall) -> Result<ArrayRef> {
    /// Trino's limit, since the time grows with the product of the lengths.
    const MOST_STEPS: u64 = 1_000_000;
    call.numbers(|row| {
        call.control.check()?;
        let texts = [0, 1].map(|arg| call.text(arg).at(row));
        let [a, b] = texts.map(|text| text.chars().count() as u64);
        if a.max(b) * a.min(b).saturating_sub(1) > MOST_STEPS {
            return Err(invalid("The combined inputs for Levenshtein distance are too large"));
        }
        Ok(strsim::levenshtein(texts[0], texts[1]) as i64)
    })
}

fn radix(call: &KernelCall, row: usize) -> Result<u32> {
    match call.args[1].value(row) {
        Value::Integer(radix @ 2..=36) => Ok(radix as u32),
        _ => Err(invalid("Radix must be between 2 and 36")),
    }
}

fn to_base(call: &KernelCall) -> Result<ArrayRef> {
    let numbers = call.read::<i64>(0);
    call.strings(&mut |row, out| {
        let (number, radix) = (numbers.at(row), u64::from(radix(call, row)?));
        let rests = std::iter::successors(Some(number.unsigned_abs()), |it| {
            (*it >= radix).then(|| it / radix)
        });
        let digits = rests.filter_map(|rest| char::from_digit((rest % radix) as u32, 36));
        out.extend(digits.chain((number < 0).then_some('-')).collect_vec().into_iter().rev());
        Ok(())
    })
}
