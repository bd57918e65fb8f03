//! IMPORT TABLE and IMPORT TABLES.

use itertools::Itertools;

use super::Session;
use super::definitions::details_with;
use crate::backend::Sink;
use crate::binder::bind_constant;
use crate::catalog::{ImportedTable, Namespace};
use crate::connector::connectors;
use crate::error::{Error, ErrorKind, Result};
use crate::plan::{ColumnDetails, TableDetails, TableName, TableProperties};
use crate::printed::{SavedOutput, SavedTable, Transcript};
use crate::sql::{Argument, Name, ViewDefinition, decode_file};

impl Session {
    pub(super) fn import(
        &mut self,
        name: Option<&Name>,
        files: &[String],
        sink: &mut dyn Sink,
    ) -> Result<()> {
        let read = |file: &String| decode_file(file, self.control.host().read_file(file));
        let texts: Result<Vec<_>, _> = files.iter().map(read).collect();
        let texts = texts.map_err(|message| ErrorKind::GenericUserError.because(message))?;
        let notes = self.import_text(name, &texts.join("\n"))?;
        notes.iter().for_each(|note| sink.notice(note));
        Ok(())
    }

    /// Imports the named table, or all. If any of it fails, nothing is kept. Gives the notices.
    pub(super) fn import_text(&mut self, name: Option<&Name>, text: &str) -> Result<Vec<String>> {
        let transcript = Transcript::read(text)?;
        let before = (self.catalog.clone(), self.namespace.clone());
        let outcome = self.on_threads(transcript.depth(), |session| {
            let saved = SavedOutput::of(&transcript)?;
            match name {
                Some(name) => session.import_one(name, saved),
                None => session.import_all(saved),
            }
        });
        self.namespace = before.1;
        if outcome.is_err() {
            self.catalog = before.0;
        }
        outcome
    }

    fn import_one(&mut self, name: &Name, saved: SavedOutput) -> Result<Vec<String>> {
        let table = self.table_name(name)?;
        self.import_catalogs(saved.catalogs.iter().filter(|it| it.0 == table.catalog))?;
        self.import_table(&table, saved.into_table(&table)?).map_err(|e| e.at(name.position))
    }

    fn import_all(&mut self, saved: SavedOutput) -> Result<Vec<String>> {
        self.import_catalogs(&saved.catalogs)?;
        let (mut notes, mut names) = (Vec::new(), Vec::new());
        for table in saved.tables {
            let name = self.namespace.qualify(table.own_name()?)?;
            let is_own = self.catalog.connector(&name.catalog).is_ok_and(|it| !it.is_writable());
            if is_own && self.catalog.exists(&name) {
                notes.push(format!("{name} is not imported: joinlab has its own"));
                continue;
            }
            let about = |message: &str| format!("{name}: {message}");
            let imported = self.import_table(&name, table);
            let imported = imported.map_err(|e| Error { message: about(&e.message), ..e })?;
            notes.extend(imported.iter().map(|note| about(note)));
            names.push(name);
        }
        names.extend(self.import_views(saved.views)?);
        notes.push(format!("Imported: {}", names.iter().format(", ")));
        Ok(notes)
    }

    /// The tables of a connector that we lack are planned from their statistics alone.
    fn import_catalogs<'a>(
        &mut self,
        catalogs: impl IntoIterator<Item = &'a (String, String)>,
    ) -> Result<()> {
        catalogs.into_iter().try_for_each(|(name, connector)| {
            let is_known = connectors().iter().any(|known| known.name() == connector);
            self.catalog.create_catalog(name, if is_known { connector } else { "memory" }, true)
        })
    }

    fn import_table(&mut self, name: &TableName, saved: SavedTable) -> Result<Vec<String>> {
        // DDL that was run as it was pasted has left an empty table, which the figures are for.
        let declared = self.catalog.table(name).ok();
        let declared = declared.filter(|it| it.actual_rows() == Some(0) && !saved.has_columns());
        let description = saved.description(declared.as_ref().map(|it| &it.columns[..]))?;
        let details = match (&declared, &saved.definition) {
            (Some(table), _) => TableDetails::clone(&table.details),
            (_, Some(definition)) => details_with(definition, |it, _| Ok(self.values_of(it)))?,
            (None, None) => {
                let comments =
                    saved.comments().map(|comment| ColumnDetails { comment, ..Default::default() });
                let mut details =
                    TableDetails { columns: comments.collect(), ..Default::default() };
                if !saved.described_keys().is_empty() {
                    details.set_list("partitioned_by", &saved.described_keys());
                }
                details
            }
        };
        let (columns, statistics) = (description.columns, description.statistics);
        let table = ImportedTable { columns, details, statistics, partitions: saved.partitions };
        self.catalog.import(name, table, declared.is_some())?;
        Ok(description.notes)
    }

    /// Another release or connector has properties that we do not know, so none is checked. One
    /// that we cannot work out is no part of a layout, and is left out.
    fn values_of(&self, properties: &[Argument]) -> TableProperties {
        let value = |Argument { name, value }: &Argument| {
            Some((name.as_ref()?.dotted(), bind_constant(value, self.binder()).ok()?))
        };
        properties.iter().filter_map(value).collect()
    }

    /// A view may read one that comes later, so those that fail are tried again while any succeeds.
    fn import_views(&mut self, mut views: Vec<ViewDefinition>) -> Result<Vec<TableName>> {
        let (mut names, home) = (Vec::new(), self.namespace.clone());
        while !views.is_empty() {
            let (count, mut failure) = (names.len(), None);
            for view in std::mem::take(&mut views) {
                let name = home.qualify(&view.name.parts)?;
                self.namespace = Namespace::of(&name);
                self.catalog.create_catalog(&name.catalog, "hive", true)?;
                self.catalog.create_schema(&self.namespace, true)?;
                match self.create_view(&view) {
                    Ok(()) => names.push(name),
                    Err(error) => {
                        let message = format!("View {name}: {}", error.message);
                        failure = Some(error.kind.because(message));
                        views.push(view);
                    }
                }
            }
            if let Some(failure) = failure.filter(|_| names.len() == count) {
                return Err(failure);
            }
        }
        Ok(names)
    }
}
