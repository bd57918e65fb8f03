//! The `hive` and `iceberg` connectors, as far as a plan can tell.
//!
//! Both keep a table as *files*, each within one partition and each with statistics that were
//! gathered as it was written. A filter drops the files that it rules out, and the estimate is made
//! from those that are left. There is no metastore and no file format: a file is some Arrow batches.

mod buckets;
mod estimate;
mod files;
mod guess;
mod layout;
mod partitions;
mod properties;
mod prune;
mod summary;
mod table;
mod theta;
mod transform;

use std::sync::Arc;

pub use partitions::SavedPartitions;
pub use properties::LAYOUT_PROPERTIES;
use table::WarehouseTable;

use super::Connector;
use crate::error::{ErrorKind, Result};
use crate::plan::{Column, RowType, Table, TableDetails, TableName, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Warehouse {
    Hive,
    Iceberg,
}

impl Connector for Warehouse {
    fn name(&self) -> &'static str {
        self.into()
    }

    fn is_writable(&self) -> bool {
        true
    }

    fn table_properties(&self) -> Vec<(&'static str, Type)> {
        properties::of_tables(*self)
    }

    fn column_properties(&self) -> Vec<(&'static str, Type)> {
        properties::of_columns(*self)
    }

    fn new_table(
        &self,
        name: &TableName,
        columns: Vec<Column>,
        mut details: TableDetails,
    ) -> Result<Table> {
        let required = columns.iter().zip(&details.columns).find(|(_, column)| column.not_null);
        if let (Self::Hive, Some((column, _))) = (self, required) {
            return Err(ErrorKind::NotSupported.because(format!(
                "Catalog '{}' does not support non-null column for column name '{}'",
                name.catalog, column.name
            )));
        }
        properties::complete(*self, &mut details)?;
        let stored = |column: Column| Ok(Column { ty: self.stored_type(&column.ty)?, ..column });
        let columns: Vec<_> = columns.into_iter().map(stored).collect::<Result<_>>()?;
        let handle = Arc::new(WarehouseTable::new(*self, &columns, &details)?);
        Ok(Table { details: details.into(), ..Table::new(name.clone(), columns, handle) })
    }
}

impl Warehouse {
    /// A table in Hive's layout that was written from outside Trino, which knows nothing of it until
    /// ANALYZE.
    pub fn external_table(
        name: &TableName,
        columns: Vec<Column>,
        details: TableDetails,
    ) -> Result<Table> {
        let handle = Arc::new(WarehouseTable::new(Self::Hive, &columns, &details)?.external());
        Ok(Table { details: details.into(), ..Table::new(name.clone(), columns, handle) })
    }

    /// A table that stands for one on a real cluster, and has no rows.
    pub fn imported_table(
        self,
        name: &TableName,
        columns: Vec<Column>,
        details: TableDetails,
        partitions: Option<&SavedPartitions>,
    ) -> Result<Table> {
        let handle = Arc::new(WarehouseTable::new(self, &columns, &details)?.imported(partitions)?);
        Ok(Table { details: details.into(), ..Table::new(name.clone(), columns, handle) })
    }

    /// The connector that these properties belong to, if they tell.
    pub fn of_properties(details: &TableDetails) -> Option<Self> {
        let knows_all = |warehouse: &Self| {
            let known = warehouse.table_properties();
            details.properties.keys().filter(|it| known.iter().any(|(name, _)| name == it)).count()
        };
        match knows_all(&Self::Hive).cmp(&knows_all(&Self::Iceberg)) {
            std::cmp::Ordering::Greater => Some(Self::Hive),
            std::cmp::Ordering::Less => Some(Self::Iceberg),
            std::cmp::Ordering::Equal => None,
        }
    }

    /// Iceberg has fewer types than Trino, and takes the nearest.
    fn stored_type(self, ty: &Type) -> Result<Type> {
        Ok(match (self, ty) {
            (_, Type::Array(element)) => Type::Array(self.stored_type(element)?.into()),
            (_, Type::Map(entry)) => Type::Map(self.stored_type(entry)?.into()),
            (_, Type::Row(row)) => {
                let field = |(name, ty): (Option<&str>, _)| {
                    Ok((name.map(str::to_owned), self.stored_type(ty)?))
                };
                Type::Row(RowType::named(row.fields().map(field).collect::<Result<Vec<_>>>()?))
            }
            (Self::Iceberg, Type::TinyInt | Type::SmallInt) => Type::Integer,
            (Self::Iceberg, Type::Varchar(_) | Type::Char(_)) => Type::VARCHAR,
            (Self::Iceberg, Type::Time(_)) => Type::Time(6),
            (Self::Iceberg, Type::Timestamp(_)) => Type::Timestamp(6),
            (Self::Iceberg, Type::TimestampTz(_)) => Type::TimestampTz(6),
            (
                _,
                Type::IntervalDay
                | Type::IntervalYear
                | Type::Json
                | Type::TimeTz(_)
                | Type::Opaque(_),
            )
            | (Self::Hive, Type::TimestampTz(_) | Type::Time(_) | Type::Uuid) => {
                let message = format!("Type not supported for {}: {ty}", self.name());
                return Err(ErrorKind::NotSupported.because(message));
            }
            _ => ty.clone(),
        })
    }
}
