//! The statements that a session runs. Queries, expressions and types inside them are `sqlparser`'s.

use sqlparser::ast;

use super::{Diagnosed, bare};
use crate::error::{Position, Result};

pub enum Statement {
    Query(Query),
    Explain {
        form: ExplainForm,
        query: Query,
    },
    Compare {
        sweep: Option<Sweep>,
        query: Query,
    },
    Forecast {
        sweep: Option<Sweep>,
        query: Query,
    },
    Diagnose {
        subject: Diagnosed,
        as_json: bool,
    },
    SetSession {
        property: Name,
        value: Box<ast::Expr>,
    },
    ResetSession(Name),
    Use(Name),
    Show {
        listing: Listing,
        like: Option<Like>,
    },
    ShowStats(StatsSubject),
    Analyze {
        table: Name,
        properties: Vec<Argument>,
    },
    Call {
        procedure: Name,
        arguments: Vec<Argument>,
    },
    ShowCreate {
        object: Object,
        name: Name,
    },
    CreateCatalog {
        name: Name,
        if_not_exists: bool,
        connector: Name,
        properties: Vec<Argument>,
    },
    CreateSchema {
        name: Name,
        if_not_exists: bool,
        properties: Vec<Argument>,
    },
    CreateTable(TableDefinition),
    CreateView(ViewDefinition),
    Drop {
        object: Object,
        name: Name,
        if_exists: bool,
        cascade: bool,
    },
    Rename {
        object: Object,
        name: Name,
        if_exists: bool,
        to: Name,
    },
    Insert {
        table: Name,
        columns: Option<Vec<Name>>,
        query: Query,
    },
    /// `LOAD TABLE name FROM 'path' WITH (...)`: the rows of CSV or Parquet.
    Load {
        table: Name,
        path: String,
        options: Vec<Argument>,
    },
    /// `IMPORT TABLE name FROM 'file', ...`: a table made from what Trino has printed of it.
    /// `IMPORT TABLES` has no name, and makes all that the files describe.
    Import {
        table: Option<Name>,
        files: Vec<String>,
    },
    /// `EXPORT TABLES TO 'file' FOR query`: saves a server's tables for IMPORT TABLES.
    Export {
        file: String,
        query: Query,
    },
}

impl Statement {
    /// The properties that WITH SESSION sets for this statement alone.
    pub fn take_settings(&mut self) -> Vec<Argument> {
        match self {
            Self::Query(query)
            | Self::Explain { query, .. }
            | Self::Compare { query, .. }
            | Self::Forecast { query, .. } => std::mem::take(&mut query.session),
            _ => Vec::new(),
        }
    }
}

/// The query that ends a statement.
pub struct Query {
    pub text: String,
    /// A failure is kept for later, since a real server may know syntax that we do not.
    pub(super) tree: Result<Box<ast::Query>>,
    /// The properties of WITH SESSION.
    pub session: Vec<Argument>,
    /// What stands in the query's place, where EXPLAIN is given a write.
    pub write: Option<Box<Write>>,
}

pub enum Write {
    Insert { table: Name, columns: Option<Vec<Name>>, query: Box<ast::Query> },
    Create(TableDefinition),
    Change(Box<Change>),
}

impl Write {
    pub fn table(&self) -> &Name {
        match self {
            Self::Insert { table, .. } => table,
            Self::Change(change) => &change.table,
            Self::Create(definition) => &definition.name,
        }
    }
}

/// MERGE. An UPDATE or a DELETE is one with no source, and a single case.
pub struct Change {
    pub table: Name,
    pub alias: Option<Name>,
    pub source: Option<ast::TableWithJoins>,
    /// After ON or WHERE.
    pub condition: Option<ast::Expr>,
    /// Each with its own condition, if it has one.
    pub cases: Vec<(Option<ast::Expr>, ChangeAction)>,
}

pub enum ChangeAction {
    Update(Vec<(Name, ast::Expr)>),
    Delete,
    /// For the rows of the source that match none of the table.
    Insert {
        columns: Option<Vec<Name>>,
        values: Vec<ast::Expr>,
    },
}

impl Query {
    pub fn tree(&self) -> Result<&ast::Query> {
        self.tree.as_deref().map_err(Clone::clone)
    }
}

/// A dotted name, in lower case.
#[derive(Clone, Debug)]
pub struct Name {
    pub parts: Vec<String>,
    pub position: Position,
}

impl Name {
    pub fn dotted(&self) -> String {
        self.parts.join(".")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExplainForm {
    Distributed(ExplainFormat),
    Logical(ExplainFormat),
    Validate,
    Io,
    Analyze,
    AnalyzeVerbose,
    Why,
    WhyAsJson,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExplainFormat {
    Text,
    Json,
    Graphviz,
}

/// The values that COMPARE or FORECAST tries for one session property.
pub struct Sweep {
    pub property: Name,
    pub values: Vec<ast::Expr>,
}

pub enum Listing {
    Catalogs,
    Schemas(Option<Name>),
    Tables(Option<Name>),
    Columns(Name),
    Functions,
    Session,
}

pub struct Like {
    pub pattern: String,
    pub escape: Option<String>,
}

pub enum StatsSubject {
    Table(Name),
    Query(Box<ast::Query>),
}

/// A procedure's argument, or an entry of `WITH (...)`.
pub struct Argument {
    pub name: Option<Name>,
    pub value: ast::Expr,
}

/// What CREATE TABLE does when the name is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnConflict {
    Fail,
    Skip,
    Replace,
}

pub struct TableDefinition {
    pub name: Name,
    pub on_conflict: OnConflict,
    pub contents: TableContents,
    pub comment: Option<String>,
    pub properties: Vec<Argument>,
}

pub struct ColumnDefinition {
    pub name: Name,
    pub ty: ast::DataType,
    pub not_null: bool,
    pub comment: Option<String>,
    pub properties: Vec<Argument>,
}

pub struct ViewDefinition {
    pub name: Name,
    pub or_replace: bool,
    pub comment: Option<String>,
    pub runs_as_invoker: bool,
    pub query: Query,
}

pub enum TableContents {
    Columns(Vec<ColumnDefinition>),
    Query { aliases: Option<Vec<Name>>, query: Box<ast::Query>, with_data: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Object {
    Catalog,
    Schema,
    Table,
    View,
}

impl TableDefinition {
    /// The strings of a property that is written as `ARRAY['a', 'b']`, in lower case.
    pub fn written_list(&self, property: &str) -> Vec<String> {
        let is_named =
            |it: &&Argument| it.name.as_ref().is_some_and(|name| name.parts == [property]);
        let Some(ast::Expr::Array(array)) =
            self.properties.iter().find(is_named).map(|it| bare(&it.value))
        else {
            return Vec::new();
        };
        let text = |element| match bare(element) {
            ast::Expr::Value(literal) => Some(literal.value.clone().into_string()?.to_lowercase()),
            _ => None,
        };
        array.elem.iter().filter_map(text).collect()
    }
}
