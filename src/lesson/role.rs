//! What a statement means to a lesson, and how a lesson asks questions of its own.

use crate::backend::Collected;
use crate::control::Control;
use crate::error::Result;
use crate::sql::{ExplainForm, Object, Statement, depth_of, parse_statement};

/// Runs statements without showing them. They are SQL, so a real server answers for itself.
#[derive(Clone, Copy)]
pub struct Asker<'a> {
    pub control: &'a Control,
    pub ask: &'a dyn Fn(&str) -> Result<Collected>,
}

pub enum Role {
    /// With the properties that its WITH SESSION sets.
    Query { text: String, properties: Vec<String> },
    /// An EXPLAIN of this query.
    Plan { text: String, has_run: bool },
    /// A COMPARE or a FORECAST of this query.
    Comparison(String),
    /// It shows something else, and changes nothing.
    Look,
    /// SET SESSION or RESET SESSION of this property.
    Setting(String),
    /// It changes statistics, a view or the current schema, and no table's rows.
    Tuning,
    /// It makes, fills or drops a table, a schema or a catalog.
    Writing,
    /// It reads or writes a file.
    Filing { changes_tables: bool },
}

impl Role {
    pub fn of(sql: &str, control: &Control) -> Result<Self> {
        control.run(depth_of(sql), || {
            Ok(match parse_statement(sql)? {
                Statement::Query(query) => {
                    let names = query.session.iter().flat_map(|it| &it.name);
                    Self::Query {
                        properties: names.map(|it| it.dotted()).collect(),
                        text: query.text,
                    }
                }
                Statement::Explain { form, query } => {
                    let has_run =
                        matches!(form, ExplainForm::Analyze | ExplainForm::AnalyzeVerbose);
                    Self::Plan { text: query.text, has_run }
                }
                Statement::Compare { query, .. } | Statement::Forecast { query, .. } => {
                    Self::Comparison(query.text)
                }
                Statement::Show { .. } | Statement::ShowStats(_) | Statement::ShowCreate { .. } => {
                    Self::Look
                }
                Statement::SetSession { property, .. } | Statement::ResetSession(property) => {
                    Self::Setting(property.dotted())
                }
                Statement::Use(_)
                | Statement::Analyze { .. }
                | Statement::Call { .. }
                | Statement::CreateView(_)
                | Statement::Drop { object: Object::View, .. } => Self::Tuning,
                Statement::CreateCatalog { .. }
                | Statement::CreateSchema { .. }
                | Statement::CreateTable(_)
                | Statement::Drop { .. }
                | Statement::Rename { .. }
                | Statement::Insert { .. } => Self::Writing,
                Statement::Load { .. } | Statement::Import { .. } => {
                    Self::Filing { changes_tables: true }
                }
                Statement::Diagnose { .. } | Statement::Export { .. } => {
                    Self::Filing { changes_tables: false }
                }
            })
        })
    }

    /// Whether later statements may depend on it.
    pub fn changes_session(&self) -> bool {
        match self {
            Self::Query { .. } | Self::Plan { .. } | Self::Comparison(_) | Self::Look => false,
            Self::Setting(_) | Self::Tuning | Self::Writing => true,
            Self::Filing { changes_tables } => *changes_tables,
        }
    }
}
