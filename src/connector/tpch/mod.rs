//! The `tpch` connector: read-only, streamed from the generator, with the oddities of Trino's.

mod generator;
mod statistics;
mod table;

use std::sync::Arc;

pub(super) use generator::Generator;
use joinlab_datagen::Scale;

use super::Connector;
use crate::error::{ErrorKind, Result};
use crate::plan::{Table, TableName};

/// The schemas that are listed. Any other `sf<number>` exists too.
const LISTED_SCHEMAS: [&str; 9] =
    ["sf1", "sf100", "sf1000", "sf10000", "sf100000", "sf300", "sf3000", "sf30000", "tiny"];

pub struct Tpch;

impl Connector for Tpch {
    fn name(&self) -> &'static str {
        "tpch"
    }

    fn schemas(&self) -> Vec<String> {
        LISTED_SCHEMAS.map(str::to_owned).to_vec()
    }

    fn has_schema(&self, schema: &str) -> Result<bool> {
        let Some(factor) = scale_factor(schema) else { return Ok(false) };
        Scale::new(factor).map(|_| true).ok_or_else(|| {
            let (least, greatest) = Scale::RANGE.into_inner();
            ErrorKind::SchemaNotFound.because(format!(
                "Schema '{schema}' does not exist. Scales go from {least} to {greatest}"
            ))
        })
    }

    fn keeps_statistics(&self) -> bool {
        false
    }

    fn tables(&self, _: &str) -> Vec<String> {
        joinlab_datagen::Table::ALL.map(|table| table.name().to_owned()).to_vec()
    }

    fn table(&self, name: &TableName) -> Result<Option<Table>> {
        let table = joinlab_datagen::Table::ALL.into_iter().find(|it| it.name() == name.table);
        let scale = scale_factor(&name.schema).and_then(Scale::new);
        let generator = table.zip(scale).map(|(table, scale)| Generator { table, scale });
        Ok(generator.map(|it| Table::new(name.clone(), it.columns(), Arc::new(it))))
    }
}

fn scale_factor(schema: &str) -> Option<f64> {
    if schema == "tiny" { Some(0.01) } else { schema.strip_prefix("sf")?.parse().ok() }
}
