//! The functions that Trino has, as signatures alone.
//!
//! Planning a call needs only its types, so a query can be explained even if joinlab cannot run it.
//! `trino_signatures.tsv` is Trino 481's SHOW FUNCTIONS, without table functions and descriptions.

use itertools::Itertools;

use super::registry::{Kind, Registry};
use super::shape::{Shape, VARCHAR, WITH_ZONE};
use crate::plan::Type;

pub fn register(registry: &mut Registry) {
    let rows = include_str!("trino_signatures.tsv").lines().map(|line| {
        let row: [&str; 5] = line.split('\t').collect_array().expect("a row has five fields");
        row
    });
    // The SQL/JSON functions are syntax to Trino, which does not list them.
    for (name, result) in [
        ("json_exists", "boolean"),
        ("json_value", "varchar"),
        ("json_query", "varchar"),
        ("json_object", "varchar"),
        ("json_array", "varchar"),
    ] {
        let function = registry.define(&[name], "").accepting_nulls().nullable();
        function.not_run(Kind::Scalar, &[Shape::Any], Shape::read(result)).optional(1).variadic();
    }
    registry.define(&["current_path"], "").not_run(Kind::Scalar, &[], VARCHAR);
    declare(registry, rows);
}

/// `rows` are sorted by name. Table functions are passed over.
pub fn declare(registry: &mut Registry, rows: impl Iterator<Item = [&'static str; 5]>) {
    let rows = rows.filter_map(|row| Some((row, row[3].parse::<Kind>().ok()?)));
    for (name, overloads) in &rows.chunk_by(|([name, ..], _)| *name) {
        // Trino does not list these traits, so each is given its cautious value.
        let function = registry.define(&[name], "").accepting_nulls().nullable();
        for ([_, result, params, _, deterministic], kind) in overloads {
            if let ("qdigest(v)", "qdigest(v)") = (params, result) {
                for digest in ["qdigest(bigint)", "qdigest(real)", "qdigest(double)"] {
                    function.not_run(kind, &[Shape::read(digest)], Shape::read(digest));
                }
                continue;
            }
            function.not_run(kind, &Shape::read_list(params), result_shape(result, params));
            if deterministic == "false" {
                function.nondeterministic();
            }
        }
    }
}

/// SHOW FUNCTIONS does not say how a length follows from those of the arguments.
fn result_shape(text: &'static str, params: &str) -> Shape {
    match text {
        "varchar(x)" if params.starts_with(text) || params.starts_with("char(x)") => Shape::Text,
        "char(u)" => Shape::Derived(text, |args| match args {
            [Type::Char(a), Type::Char(b)] => Type::Char(a + b),
            _ => Type::VARCHAR,
        }),
        // Nanoseconds take as many bytes as microseconds, which is all that a plan can tell.
        "timestamp(9) with time zone" => Shape::Exactly(Type::TimestampTz(6)),
        "timestamp(p) with time zone" | "time(p) with time zone" => WITH_ZONE,
        _ => match Shape::read(text) {
            Shape::Text => VARCHAR,
            shape => shape,
        },
    }
}
