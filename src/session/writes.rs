//! The plan of a write, for EXPLAIN.

use super::Session;
use super::queries::BoundQuery;
use crate::binder::bind_change;
use crate::error::{ErrorKind, Result};
use crate::sql::Write;

impl Session {
    /// The query for the rows that the statement would write. Nothing is changed.
    pub(super) fn bind_write(&self, write: &Write) -> Result<BoundQuery> {
        let name = write.table();
        let target = |doing, action| {
            self.catalog
                .write_target(&self.table_name(name)?, doing, action)
                .map_err(|e| e.at(name.position))
        };
        self.control.notice(
            "This is the plan of the rows to be written. Above it Trino has a writer, to which one more \
             exchange brings them.",
        );
        match write {
            Write::Change(change) => {
                let table = target("Changing", "changes")?;
                Ok(BoundQuery { plan: bind_change(change, &table, self.binder())? })
            }
            Write::Insert { columns, query, .. } => {
                let table = target("Inserting into", "inserts")?;
                self.bind_rows_for(&table, columns.as_deref(), query)
            }
            Write::Create(definition) => self.bind_new_table(definition)?.1.ok_or_else(|| {
                ErrorKind::NotSupported
                    .because("CREATE TABLE without a query, or WITH NO DATA, has no plan")
            }),
        }
    }
}
