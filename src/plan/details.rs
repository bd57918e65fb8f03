//! What CREATE TABLE says of a table beyond the names and types of its columns.

use std::collections::BTreeMap;

use super::{Type, Value};

#[derive(Clone, Debug, Default)]
pub struct TableDetails {
    pub comment: Option<String>,
    /// One for each column, or none at all.
    pub columns: Vec<ColumnDetails>,
    pub properties: TableProperties,
}

#[derive(Clone, Debug, Default)]
pub struct ColumnDetails {
    pub not_null: bool,
    pub comment: Option<String>,
    pub properties: TableProperties,
}

/// The entries of a `WITH (...)`.
pub type TableProperties = BTreeMap<String, (Value, Type)>;

impl TableDetails {
    pub fn column(&self, position: usize) -> ColumnDetails {
        self.columns.get(position).cloned().unwrap_or_default()
    }

    pub fn property(&self, name: &str) -> Option<&Value> {
        self.properties.get(name).map(|(value, _)| value)
    }

    /// The elements of a property that is an array of text.
    pub fn list(&self, name: &str) -> Vec<&str> {
        let elements = self.property(name).and_then(Value::as_list).unwrap_or_default();
        elements.iter().map(|element| element.as_text().unwrap_or("null")).collect()
    }

    pub fn set_list(&mut self, name: &str, elements: &[String]) {
        let elements = elements.iter().map(|element| Value::Text(element.as_str().into()));
        let list = (Value::List(elements.collect()), Type::Array(Type::VARCHAR.into()));
        self.properties.insert(name.to_owned(), list);
    }
}
