//! The properties that each connector's CREATE TABLE takes. Only those of the layout and `format`
//! change a plan; the rest are kept for SHOW CREATE TABLE.

use super::Warehouse;
use crate::error::{ErrorKind, Result};
use crate::plan::{TableDetails, Type, Value};

/// Those that say how Hive lays out a table's rows.
pub const LAYOUT_PROPERTIES: [&str; 5] =
    ["bucket_count", "bucketed_by", "bucketing_version", "partitioned_by", "sorted_by"];

const HIVE_FORMATS: &str =
    "ORC PARQUET AVRO RCBINARY RCTEXT SEQUENCEFILE JSON OPENX_JSON TEXTFILE CSV REGEX ESRI";
const ICEBERG_FORMATS: &str = "ORC PARQUET AVRO";

fn texts() -> Type {
    Type::Array(Type::VARCHAR.into())
}

fn typed<const N: usize>(names: [(Type, &'static str); N]) -> Vec<(&'static str, Type)> {
    let each = names
        .into_iter()
        .flat_map(|(ty, names)| names.split_whitespace().map(move |name| (name, ty.clone())));
    each.collect()
}

pub fn of_tables(warehouse: Warehouse) -> Vec<(&'static str, Type)> {
    match warehouse {
        Warehouse::Hive => typed([
            (
                Type::VARCHAR,
                "avro_schema_literal avro_schema_url csv_escape csv_quote csv_separator
                 external_location format null_format partition_projection_location_template regex
                 textfile_field_separator textfile_field_separator_escape",
            ),
            (
                texts(),
                "bucketed_by orc_bloom_filter_columns parquet_bloom_filter_columns partitioned_by
                 sorted_by",
            ),
            (
                Type::Integer,
                "bucket_count bucketing_version skip_footer_line_count skip_header_line_count",
            ),
            (
                Type::Boolean,
                "auto_purge partition_projection_enabled partition_projection_ignore
                 regex_case_insensitive transactional",
            ),
            (Type::Double, "orc_bloom_filter_fpp"),
        ]),
        Warehouse::Iceberg => typed([
            (Type::VARCHAR, "compression_codec data_location format location"),
            (
                texts(),
                "orc_bloom_filter_columns parquet_bloom_filter_columns partitioning sorted_by",
            ),
            (Type::Integer, "format_version max_commit_retry max_previous_versions"),
            (Type::Boolean, "delete_after_commit_enabled object_store_layout_enabled"),
            (Type::Double, "orc_bloom_filter_fpp"),
        ]),
    }
}

pub fn of_columns(warehouse: Warehouse) -> Vec<(&'static str, Type)> {
    match warehouse {
        Warehouse::Hive => typed([
            (
                Type::VARCHAR,
                "partition_projection_format partition_projection_interval_unit
                 partition_projection_type",
            ),
            (texts(), "partition_projection_range partition_projection_values"),
            (Type::Integer, "partition_projection_digits partition_projection_interval"),
        ]),
        Warehouse::Iceberg => Vec::new(),
    }
}

/// Adds the defaults that SHOW CREATE TABLE prints.
pub fn complete(warehouse: Warehouse, details: &mut TableDetails) -> Result<()> {
    let (formats, default) = match warehouse {
        Warehouse::Hive => (HIVE_FORMATS, "ORC"),
        Warehouse::Iceberg => (ICEBERG_FORMATS, "PARQUET"),
    };
    let format = details.property("format").and_then(Value::as_text).unwrap_or(default);
    let format = format.to_uppercase();
    if !formats.split(' ').any(|known| known == format) {
        return Err(ErrorKind::InvalidTableProperty.because(format!(
            "Unable to set table property 'format' to '{format}'. Valid values: {}",
            formats.replace(' ', ", ")
        )));
    }
    details.properties.insert("format".to_owned(), (Value::Text(format.into()), Type::VARCHAR));
    let mut unless_set = |name: &str, value, ty| {
        details.properties.entry(name.to_owned()).or_insert((value, ty));
    };
    match warehouse {
        Warehouse::Iceberg => unless_set("format_version", Value::Integer(2), Type::Integer),
        Warehouse::Hive => {
            if !details.list("bucketed_by").is_empty() {
                let version = (Value::Integer(1), Type::Integer);
                details.properties.entry("bucketing_version".to_owned()).or_insert(version);
                let unsorted = (Value::List([].into()), texts());
                details.properties.entry("sorted_by".to_owned()).or_insert(unsorted);
            }
        }
    }
    Ok(())
}
