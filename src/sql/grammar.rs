//! The grammar of statements. `sqlparser` misreads several of Trino's, so all are read here.

use sqlparser::tokenizer::Token;

use super::cursor::StatementParser;
use super::{
    Argument, ExplainForm, ExplainFormat, Like, Listing, Name, Object, OnConflict, Statement,
    StatsSubject, Sweep, TableContents,
};
use crate::error::{ErrorKind, Result};

type Production = fn(&mut StatementParser<'_>) -> Result<Statement>;

/// Each statement other than a query, by the words that begin it.
const PRODUCTIONS: &[(&str, Production)] = &[
    ("ALTER", alter),
    ("ANALYZE", analyze),
    ("CALL", call),
    ("COMPARE", compare),
    ("CREATE", create),
    ("DESC", describe),
    ("DESCRIBE", describe),
    ("DROP", drop),
    ("EXPLAIN", explain),
    ("IMPORT", import),
    ("INSERT", insert),
    ("RESET", reset),
    ("SET", set),
    ("SHOW", show),
    ("USE", |cursor| Ok(Statement::Use(cursor.name()?))),
];

const QUERY_STARTS: &[&str] = &["SELECT", "TABLE", "VALUES", "WITH"];

const UNSUPPORTED: &[&str] = &[
    "COMMENT",
    "COMMIT",
    "DEALLOCATE",
    "DELETE",
    "DENY",
    "EXECUTE",
    "GRANT",
    "MERGE",
    "PREPARE",
    "REFRESH",
    "REVOKE",
    "ROLLBACK",
    "START TRANSACTION",
    "TRUNCATE",
    "UPDATE",
];

const UNSUPPORTED_OBJECTS: &[&str] = &["CATALOG", "FUNCTION", "MATERIALIZED VIEW", "ROLE"];

const OBJECTS: &[(&str, Object)] =
    &[("SCHEMA", Object::Schema), ("TABLE", Object::Table), ("VIEW", Object::View)];

/// Reads one statement, which has no final `;`.
pub fn parse_statement(text: &str) -> Result<Statement> {
    let mut cursor = StatementParser::new(text)?;
    cursor.refuse("", UNSUPPORTED)?;
    let statement = match PRODUCTIONS.iter().find(|(start, _)| cursor.accept(start)) {
        Some((_, production)) => production(&mut cursor)?,
        None if starts_query(&cursor) => Statement::Query(cursor.final_query()),
        None => {
            let starts = PRODUCTIONS.iter().map(|(start, _)| start).chain(QUERY_STARTS);
            let typed = cursor.token(0).to_string();
            return Err(cursor.mismatch("a statement").suggest(&typed, starts));
        }
    };
    cursor.end()?;
    Ok(statement)
}

fn starts_query(cursor: &StatementParser<'_>) -> bool {
    *cursor.token(0) == Token::LParen || QUERY_STARTS.iter().any(|word| cursor.is_keyword(0, word))
}

/// Fails where `statement`, which takes only a query, is followed by something else.
fn refuse_other_statements(cursor: &mut StatementParser<'_>, statement: &str) -> Result<()> {
    let starts = PRODUCTIONS.iter().map(|(start, _)| start).chain(UNSUPPORTED);
    match starts.into_iter().find(|start| cursor.is_keyword(0, start)) {
        Some(start) => Err(ErrorKind::NotSupported
            .because(format!("{statement} takes only a query, not {start}"))
            .at(cursor.position())),
        None => Ok(()),
    }
}

fn explain(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    let form = if cursor.accept("ANALYZE") {
        cursor.refuse("EXPLAIN ANALYZE ", &["VERBOSE"])?;
        ExplainForm::Analyze
    } else if cursor.accept("WHY") {
        ExplainForm::Why
    } else if *cursor.token(0) == Token::LParen
        && (cursor.is_keyword(1, "TYPE") || cursor.is_keyword(1, "FORMAT"))
    {
        cursor.parenthesized(explain_options)?
    } else {
        ExplainForm::Distributed(ExplainFormat::Text)
    };
    refuse_other_statements(cursor, "EXPLAIN")?;
    Ok(Statement::Explain { form, query: cursor.final_query() })
}

fn explain_options(cursor: &mut StatementParser<'_>) -> Result<ExplainForm> {
    const FORMATS: &[(&str, ExplainFormat)] = &[
        ("GRAPHVIZ", ExplainFormat::Graphviz),
        ("JSON", ExplainFormat::Json),
        ("TEXT", ExplainFormat::Text),
    ];
    type Form = fn(ExplainFormat) -> ExplainForm;
    const TYPES: &[(&str, Form)] = &[
        ("DISTRIBUTED", ExplainForm::Distributed),
        ("LOGICAL", ExplainForm::Logical),
        ("VALIDATE", |_| ExplainForm::Validate),
    ];
    // As in Trino, the first of a repeated option wins.
    let (mut form, mut format) = (None, None);
    loop {
        if cursor.one_of(&[("FORMAT", true), ("TYPE", false)])? {
            format.get_or_insert(cursor.one_of(FORMATS)?);
        } else {
            cursor.refuse("EXPLAIN with TYPE ", &["IO"])?;
            form.get_or_insert(cursor.one_of(TYPES)?);
        }
        if !cursor.parser.consume_token(&Token::Comma) {
            let form: Form = form.unwrap_or(ExplainForm::Distributed);
            return Ok(form(format.unwrap_or(ExplainFormat::Text)));
        }
    }
}

fn compare(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    let sweep = |cursor: &mut StatementParser<'_>| {
        let property = cursor.name()?;
        cursor.expect("IN")?;
        let values = cursor.parenthesized(|cursor| cursor.list(StatementParser::expression))?;
        Ok(Sweep { property, values })
    };
    let sweeps = *cursor.token(0) == Token::LParen
        && matches!(cursor.token(1), Token::Word(_))
        && !QUERY_STARTS.iter().any(|word| cursor.is_keyword(1, word));
    let sweep = sweeps.then(|| cursor.parenthesized(sweep)).transpose()?;
    refuse_other_statements(cursor, "COMPARE")?;
    Ok(Statement::Compare { sweep, query: cursor.final_query() })
}

fn set(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    cursor.refuse("SET ", &["PATH", "ROLE", "SESSION AUTHORIZATION", "TIME ZONE"])?;
    cursor.expect("SESSION")?;
    let property = cursor.name()?;
    if *cursor.token(0) == Token::Minus {
        return Err(cursor.mismatch("'='. A session property is spelt with '_', not '-'"));
    }
    cursor.expect_token(&Token::Eq)?;
    Ok(Statement::SetSession { property, value: Box::new(cursor.expression()?) })
}

fn reset(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    cursor.refuse("RESET ", &["SESSION AUTHORIZATION"])?;
    cursor.expect("SESSION")?;
    Ok(Statement::ResetSession(cursor.name()?))
}

fn describe(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    if matches!(cursor.token(1), Token::Word(_)) {
        cursor.refuse("DESCRIBE ", &["INPUT", "OUTPUT"])?;
    }
    Ok(Statement::Show { listing: Listing::Columns(cursor.name()?), like: None })
}

fn show(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    fn source(cursor: &mut StatementParser<'_>) -> Result<Option<Name>> {
        (cursor.accept("FROM") || cursor.accept("IN")).then(|| cursor.name()).transpose()
    }
    type Read = fn(&mut StatementParser<'_>) -> Result<Listing>;
    const LISTINGS: &[(&str, Option<Read>)] = &[
        ("CATALOGS", Some(|_| Ok(Listing::Catalogs))),
        ("COLUMNS", Some(|c| source(c)?.map(Listing::Columns).ok_or_else(|| c.mismatch("'FROM'")))),
        ("FUNCTIONS", Some(|_| Ok(Listing::Functions))),
        ("SCHEMAS", Some(|cursor| source(cursor).map(Listing::Schemas))),
        ("SESSION", Some(|_| Ok(Listing::Session))),
        ("STATS", None),
        ("TABLES", Some(|cursor| source(cursor).map(Listing::Tables))),
    ];
    cursor.refuse("SHOW ", &["CREATE", "CURRENT ROLES", "GRANTS", "ROLE GRANTS", "ROLES"])?;
    let Some(read) = cursor.one_of(LISTINGS)? else { return show_stats(cursor) };
    let listing = read(cursor)?;
    let like = cursor.accept("LIKE").then(|| -> Result<_> {
        let pattern = cursor.string()?;
        let escape = cursor.accept("ESCAPE").then(|| cursor.string()).transpose()?;
        Ok(Like { pattern, escape })
    });
    Ok(Statement::Show { listing, like: like.transpose()? })
}

fn show_stats(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    cursor.expect("FOR")?;
    Ok(Statement::ShowStats(match cursor.token(0) {
        Token::LParen => StatsSubject::Query(cursor.parenthesized(StatementParser::query)?),
        _ => StatsSubject::Table(cursor.name()?),
    }))
}

fn analyze(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    if cursor.is_keyword(0, "TABLE") || starts_query(cursor) {
        return Err(cursor.mismatch("the name of a table"));
    }
    Ok(Statement::Analyze { table: cursor.name()?, properties: with_properties(cursor)? })
}

fn with_properties(cursor: &mut StatementParser<'_>) -> Result<Vec<Argument>> {
    let property = |cursor: &mut StatementParser<'_>| {
        let name = Some(cursor.identifier()?);
        cursor.expect_token(&Token::Eq)?;
        Ok(Argument { name, value: cursor.expression()? })
    };
    if !cursor.accept("WITH") {
        return Ok(Vec::new());
    }
    cursor.parenthesized(|cursor| cursor.list(property))
}

fn call(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    let argument = |cursor: &mut StatementParser<'_>| {
        let name = (*cursor.token(1) == Token::RArrow).then(|| cursor.identifier()).transpose()?;
        if name.is_some() {
            cursor.expect_token(&Token::RArrow)?;
        }
        Ok(Argument { name, value: cursor.expression()? })
    };
    let procedure = cursor.name()?;
    let arguments = cursor.parenthesized(|cursor| match cursor.token(0) {
        Token::RParen => Ok(Vec::new()),
        _ => cursor.list(argument),
    })?;
    Ok(Statement::Call { procedure, arguments })
}

fn create(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    let or_replace = cursor.accept("OR REPLACE");
    cursor.refuse("CREATE ", UNSUPPORTED_OBJECTS)?;
    let object = cursor.one_of(&OBJECTS[usize::from(or_replace)..])?;
    let if_not_exists = object != Object::View && !or_replace && cursor.accept("IF NOT EXISTS");
    if cursor.is_keyword(0, "IF") && cursor.is_keyword(1, "NOT") {
        return Err(cursor.mismatch("a name. IF NOT EXISTS goes with neither VIEW nor OR REPLACE"));
    }
    let name = cursor.name()?;
    match object {
        Object::Schema => {
            cursor.refuse("CREATE SCHEMA ... ", &["AUTHORIZATION", "WITH"])?;
            Ok(Statement::CreateSchema { name, if_not_exists })
        }
        Object::View => {
            cursor.refuse("CREATE VIEW ... ", &["COMMENT", "SECURITY"])?;
            cursor.expect("AS")?;
            Ok(Statement::CreateView { name, or_replace, query: cursor.final_query() })
        }
        Object::Table => {
            let on_conflict = match (or_replace, if_not_exists) {
                (true, _) => OnConflict::Replace,
                (_, true) => OnConflict::Skip,
                _ => OnConflict::Fail,
            };
            Ok(Statement::CreateTable { name, on_conflict, contents: table_contents(cursor)? })
        }
    }
}

fn table_contents(cursor: &mut StatementParser<'_>) -> Result<TableContents> {
    let column = |cursor: &mut StatementParser<'_>| {
        cursor.refuse("CREATE TABLE ... ", &["LIKE"])?;
        let column = (cursor.identifier()?, cursor.parser.parse_data_type()?);
        cursor.refuse("A column with ", &["COMMENT", "NOT NULL", "WITH"])?;
        Ok(column)
    };
    let aliases = column_names(cursor)?;
    if aliases.is_none() && *cursor.token(0) == Token::LParen {
        let columns = cursor.parenthesized(|cursor| cursor.list(column))?;
        refuse_table_options(cursor)?;
        return Ok(TableContents::Columns(columns));
    }
    refuse_table_options(cursor)?;
    cursor.expect("AS")?;
    let query = cursor.query()?;
    let with_data = cursor.accept("WITH DATA") || !cursor.accept("WITH NO DATA");
    Ok(TableContents::Query { aliases, query, with_data })
}

fn refuse_table_options(cursor: &mut StatementParser<'_>) -> Result<()> {
    cursor.refuse("A table with a ", &["COMMENT"])?;
    match with_properties(cursor)?.into_iter().find_map(|property| property.name) {
        Some(name) => Err(ErrorKind::InvalidTableProperty
            .because(format!("Catalog 'memory' table property '{}' does not exist", name.dotted()))
            .at(name.position)),
        None => Ok(()),
    }
}

/// A list of names in parentheses, as against a query or column definitions in them.
fn column_names(cursor: &mut StatementParser<'_>) -> Result<Option<Vec<Name>>> {
    let tokens = (cursor.token(0), cursor.token(2));
    matches!(tokens, (Token::LParen, Token::Comma | Token::RParen))
        .then(|| cursor.parenthesized(|cursor| cursor.list(StatementParser::identifier)))
        .transpose()
}

fn drop(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    cursor.refuse("DROP ", UNSUPPORTED_OBJECTS)?;
    let object = cursor.one_of(OBJECTS)?;
    let if_exists = cursor.accept("IF EXISTS");
    let name = cursor.name()?;
    let cascade =
        object == Object::Schema && !cursor.accept("RESTRICT") && cursor.accept("CASCADE");
    Ok(Statement::Drop { object, name, if_exists, cascade })
}

fn alter(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    cursor.refuse("ALTER ", &["MATERIALIZED VIEW", "SCHEMA"])?;
    let object = cursor.one_of(&OBJECTS[1..])?;
    let if_exists = object == Object::Table && cursor.accept("IF EXISTS");
    let name = cursor.name()?;
    let changes = ["ADD", "ALTER", "DROP", "EXECUTE", "RENAME COLUMN", "SET"];
    cursor.refuse(&format!("ALTER {object} ... "), &changes)?;
    cursor.expect("RENAME TO")?;
    Ok(Statement::Rename { object, name, if_exists, to: cursor.name()? })
}

fn insert(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    cursor.expect("INTO")?;
    let (table, columns) = (cursor.name()?, column_names(cursor)?);
    Ok(Statement::Insert { table, columns, query: cursor.final_query() })
}

fn import(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    cursor.expect("TABLE")?;
    let table = cursor.name()?;
    cursor.expect("FROM")?;
    Ok(Statement::Import { table, files: cursor.list(StatementParser::string)? })
}
