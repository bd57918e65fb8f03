//! A server's types and JSON values as ours. What we have no type for is shown as text.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use joinlab::frontend::{Column, Type, Value, parse_type, parse_value};
use serde::Deserialize;
use serde_json::Value as Json;

#[derive(Clone, Deserialize)]
pub struct RemoteColumn {
    pub name: String,
    #[serde(rename = "type")]
    type_name: String,
    #[serde(default, rename = "typeSignature")]
    signature: Json,
}

impl RemoteColumn {
    pub fn to_column(&self) -> Column {
        let ty = parse_type(&self.type_name).map_or(Type::VARCHAR, |ty| printed_as(&ty));
        Column { name: self.name.clone(), ty }
    }

    pub fn text(&self, json: &Json) -> Option<String> {
        (!json.is_null()).then(|| to_text(json, &self.signature))
    }

    /// `None` if the JSON is no value of `ty`, which is the type of [`Self::to_column`].
    pub fn decode(&self, json: &Json, ty: &Type) -> Option<Value> {
        decode(json, ty, &self.signature)
    }
}

/// Only numbers, booleans and arrays print differently from the text that the server sends.
fn printed_as(ty: &Type) -> Type {
    match ty {
        Type::Array(element) => Type::Array(Arc::new(printed_as(element))),
        _ if ty.is_numeric() || *ty == Type::Boolean => ty.clone(),
        _ => Type::VARCHAR,
    }
}

fn decode(json: &Json, ty: &Type, signature: &Json) -> Option<Value> {
    match (json, ty) {
        (Json::Null, _) => Some(Value::Null),
        (_, Type::Varchar(_)) => Some(Value::Text(to_text(json, signature).into())),
        (Json::Bool(value), Type::Boolean) => Some(Value::Boolean(*value)),
        (Json::Number(number), Type::BigInt) => number.as_i64().map(Value::Integer),
        (Json::Number(number), Type::Double) => number.as_f64().map(Value::Float),
        (Json::Number(number), _) if ty.is_numeric() => parse_value(&number.to_string(), ty).ok(),
        (Json::String(text), _) if ty.is_numeric() => parse_value(text, ty).ok(),
        (Json::Array(items), Type::Array(element)) => {
            let items = items.iter().map(|item| decode(item, element, argument(signature, 0)));
            items.collect::<Option<_>>().map(Value::List)
        }
        _ => None,
    }
}

/// As the Trino CLI prints a value of the type with this signature.
fn to_text(json: &Json, signature: &Json) -> String {
    match (json, signature["rawType"].as_str().unwrap_or_default()) {
        (Json::Null, _) => "NULL".to_owned(),
        (Json::String(text), "varbinary") => match BASE64_STANDARD.decode(text) {
            Ok(bytes) => bytes.iter().map(|byte| format!("{byte:02x}")).join(" "),
            Err(_) => text.clone(),
        },
        (Json::String(text), _) => text.clone(),
        (Json::Number(number), "double" | "real") => {
            number.as_f64().map_or(Value::Null, Value::Float).to_text(&Type::Double)
        }
        (Json::Array(values), "row") => {
            let field = |(index, value)| {
                let field = argument(signature, index);
                let text = to_text(value, field.get("typeSignature").unwrap_or(field));
                match field["fieldName"]["name"].as_str() {
                    Some(name) => format!("{name}={text}"),
                    None => text,
                }
            };
            format!("{{{}}}", values.iter().enumerate().map(field).format(", "))
        }
        (Json::Array(items), _) => {
            let items = items.iter().map(|item| to_text(item, argument(signature, 0)));
            format!("[{}]", items.format(", "))
        }
        (Json::Object(entries), "map") => {
            let entry = |(key, value): (&String, _)| {
                let key = to_text(&key.as_str().into(), argument(signature, 0));
                format!("{key}={}", to_text(value, argument(signature, 1)))
            };
            format!("{{{}}}", entries.iter().map(entry).format(", "))
        }
        (other, _) => other.to_string(),
    }
}

fn argument(signature: &Json, index: usize) -> &Json {
    &signature["arguments"][index]["value"]
}
