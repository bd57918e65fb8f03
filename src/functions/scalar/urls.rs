//! The parts of a URL, as Java's URI finds them. Text that is no URI has none.

use std::sync::LazyLock;

use arrow::array::ArrayRef;
use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};

use crate::error::Result;
use crate::functions::call::{Kernel, KernelCall, invalid};
use crate::functions::registry::Registry;
use crate::functions::shape::BIGINT;
use crate::functions::shape::Shape::{Derived, Text};
use crate::plan::{Type, Value};

/// What no URI has.
static FAULT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"[\s\p{Cc}"<>\\^`{|}]|%(?:[^[:xdigit:]]|.[^[:xdigit:]]|.?$)|#.*#|^:"#)
        .expect("it is valid")
});

/// An authority that is no host and port, such as one with `_`, leaves both unknown.
static PARTS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) ^ (?: (?<protocol> [[:alpha:]] [[:alnum:]+.-]* ) : )?
        (?: // (?: (?: [^/?\#@]* @ )? (?<host> [[:alnum:].-]+ | \[ [[:xdigit:]:.]+ \] ) (?: : (?<port> [0-9]* ) )?
                 | [^/?\#]* ) (?<path> / [^?\#]* )?
          | (?<bare> [^?\#]* ) )
        (?: \? (?<query> [^\#]* ) )? (?: \# (?<fragment> .* ) )? $";
    Regex::new(pattern).expect("it is valid")
});

pub fn register(registry: &mut Registry) {
    let mut part = |names, description, kernel: Kernel| {
        registry.define(names, description).scalar(&[Text], Text, kernel).nullable();
    };
    part(&["url_extract_protocol"], "A URL's scheme", |call| extract(call, &["protocol"]));
    part(&["url_extract_host"], "A URL's host", |call| extract(call, &["host"]));
    part(&["url_extract_path"], "A URL's path", |call| extract(call, &["path", "bare"]));
    part(&["url_extract_query"], "A URL's query", |call| extract(call, &["query"]));
    part(&["url_extract_fragment"], "A URL's fragment", |call| extract(call, &["fragment"]));
    registry
        .define(&["url_extract_port"], "A URL's port")
        .scalar(&[Text], BIGINT, |call| {
            of_url(call, |_, url| url.name("port")?.as_str().parse().ok().map(Value::Integer))
        })
        .nullable();
    registry
        .define(&["url_extract_parameter"], "The first value of a parameter in a URL's query")
        .scalar(&[Text, Text], Text, |call| {
            of_url(call, |row, url| {
                let mut pairs = form_urlencoded::parse(url.name("query")?.as_str().as_bytes());
                Some(Value::Text(pairs.find(|(name, _)| name == call.text(1).at(row))?.1.into()))
            })
        })
        .nullable();
    // A character has up to four bytes, and each becomes three.
    let encoded = Derived("varchar(y)", |args| match args[0] {
        Type::Varchar(Some(length)) => {
            Type::Varchar(length.checked_mul(12).filter(|it| *it < i32::MAX as u32))
        }
        _ => Type::VARCHAR,
    });
    registry.define(&["url_encode"], "Escapes text for a URL's query").scalar(
        &[Text],
        encoded,
        |call| {
            call.strings(&mut |row, out| {
                out.extend(form_urlencoded::byte_serialize(call.text(0).at(row).as_bytes()));
                Ok(())
            })
        },
    );
    registry.define(&["url_decode"], "Undoes url_encode").scalar(&[Text], Text, |call| {
        call.strings(&mut |row, out| {
            let text = call.text(0).at(row).replace('+', " ");
            let is_escape =
                |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
            if !text.split('%').skip(1).all(is_escape) {
                return Err(invalid("Two hexadecimal digits must follow each %"));
            }
            out.push_str(&percent_decode_str(&text).decode_utf8_lossy());
            Ok(())
        })
    });
}

fn of_url(call: &KernelCall, read: impl Fn(usize, Captures) -> Option<Value>) -> Result<ArrayRef> {
    call.values(&mut |row| {
        let url = Some(call.text(0).at(row)).filter(|url| !FAULT.is_match(url));
        Ok(url.and_then(|url| read(row, PARTS.captures(url)?)).unwrap_or(Value::Null))
    })
}

fn extract(call: &KernelCall, names: &[&str]) -> Result<ArrayRef> {
    of_url(call, |_, url| {
        // What follows `mailto:` and its like has no parts.
        let is_opaque = url.name("protocol").is_some()
            && url.name("bare").is_some_and(|rest| !rest.as_str().starts_with('/'));
        let is_hidden = is_opaque && matches!(names[0], "path" | "query");
        let part = names.iter().find_map(|name| url.name(name)).filter(|_| !is_hidden);
        Some(Value::Text(
            percent_decode_str(part.map_or("", |it| it.as_str())).decode_utf8_lossy().into(),
        ))
    })
}
