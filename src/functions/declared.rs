//! The functions that Trino has, as signatures alone.
//!
//! Planning a call needs only its types, so a query can be explained even if joinlab cannot run it.
//! `trino_signatures.tsv` is Trino 481's SHOW FUNCTIONS, without table functions and descriptions.

use itertools::Itertools;

use super::registry::{Kind, Registry};
use super::shape::{self, Shape};
use crate::plan::Type;

pub fn register(registry: &mut Registry) {
    let rows = include_str!("trino_signatures.tsv").lines().map(|line| {
        let row: [&str; 5] = line.split('\t').collect_array().expect("a row has five fields");
        row
    });
    for (name, overloads) in &rows.chunk_by(|[name, ..]| *name) {
        // Trino does not list these traits, so each is given its cautious value.
        let function = registry.define(&[name], "").accepting_nulls().nullable();
        for [_, result, params, kind, deterministic] in overloads {
            let params = params.split(", ").filter(|param| !param.is_empty()).collect_vec();
            let mut variable = None;
            let shapes = params.iter().map(|param| parameter(param, &mut variable)).collect_vec();
            let kind = kind.parse::<Kind>().expect("the file has only kinds that we know");
            function.not_run(kind, &shapes, result_shape(result, &params, variable));
            if deterministic == "false" {
                function.nondeterministic();
            }
        }
    }
}

fn element_of(text: &str) -> Option<&str> {
    text.strip_prefix("array(")?.strip_suffix(')')
}

/// `T`, `e` or `K1`.
fn is_variable(text: &str) -> bool {
    text.trim_end_matches(|c: char| c.is_ascii_digit()).len() == 1
}

/// A type that has no variable in it, and that joinlab has.
fn exact_type(text: &str) -> Option<Type> {
    if let Some(element) = element_of(text) {
        return Some(Type::Array(exact_type(element)?.into()));
    }
    if let Some(length) = text.strip_prefix("varchar(").and_then(|rest| rest.strip_suffix(')')) {
        return Some(Type::Varchar(length.parse().ok()));
    }
    let plain = [
        Type::Boolean,
        Type::TinyInt,
        Type::SmallInt,
        Type::Integer,
        Type::BigInt,
        Type::Real,
        Type::Double,
        Type::VARCHAR,
        Type::Date,
        Type::Timestamp(3),
        Type::TimestampTz(3),
        Type::IntervalDay,
        Type::IntervalYear,
    ];
    plain.into_iter().find(|ty| ty.to_string() == text)
}

/// `shared` is the signature's first type variable. Any other stands for any type.
fn parameter(text: &'static str, shared: &mut Option<&'static str>) -> Shape {
    let mut is_shared = |name| is_variable(name) && *shared.get_or_insert(name) == name;
    match text {
        "varchar(x)" | "varchar(y)" | "varchar(z)" | "joniregexp" | "jsonpath" => Shape::Text,
        "decimal(p,s)" => Shape::Decimal,
        "timestamp(p)" | "timestamp(p) with time zone" => Shape::Timestamp,
        _ if is_shared(text) => Shape::Shared,
        _ if element_of(text).is_some_and(&mut is_shared) => Shape::SharedArray,
        _ if is_variable(text) || element_of(text).is_some_and(is_variable) => Shape::Any,
        _ => exact_type(text).map_or(Shape::Lacking(text), Shape::Exactly),
    }
}

fn result_shape(text: &'static str, params: &[&str], shared: Option<&str>) -> Shape {
    match text {
        "varchar(x)" if params.first() == Some(&text) => Shape::Text,
        "timestamp(p) with time zone" => shape::ZONED_TIMESTAMP,
        _ if shared == Some(text) => Shape::Shared,
        _ if shared.is_some() && shared == element_of(text) => Shape::SharedArray,
        _ => exact_type(text).map_or(Shape::Lacking(text), Shape::Exactly),
    }
}
