//! The grammar of statements. `sqlparser` misreads several of Trino's, so all are read here.

use sqlparser::tokenizer::Token;

use super::changes::{delete, merge, update};
use super::cursor::StatementParser;
use super::definitions::{alter, create, drop, show_create};
use super::{
    Argument, Diagnosed, ExplainForm, ExplainFormat, Like, Listing, Name, Query, Statement,
    StatsSubject, Sweep, Write,
};
use crate::error::{ErrorKind, Result};

type Production = fn(&mut StatementParser<'_>) -> Result<Statement>;

/// Each statement other than a query, by the words that begin it.
const PRODUCTIONS: &[(&str, Production)] = &[
    ("ALTER", alter),
    ("ANALYZE", analyze),
    ("CALL", call),
    ("COMPARE", |cursor| {
        swept(cursor, "COMPARE").map(|(sweep, query)| Statement::Compare { sweep, query })
    }),
    ("CREATE", create),
    ("DESC", describe),
    ("DESCRIBE", describe),
    ("DIAGNOSE", diagnose),
    ("DROP", drop),
    ("EXPLAIN", explain),
    ("EXPORT", export),
    ("FORECAST", |cursor| {
        swept(cursor, "FORECAST").map(|(sweep, query)| Statement::Forecast { sweep, query })
    }),
    ("IMPORT", import),
    ("INSERT", insert),
    ("LOAD", load),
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

/// Reads one statement, which has no final `;`.
pub fn parse_statement(text: &str) -> Result<Statement> {
    if let Some(subject) = Diagnosed::with_bare_id(text) {
        return Ok(Statement::Diagnose { subject, as_json: false });
    }
    let mut cursor = StatementParser::new(text)?;
    cursor.refuse("", UNSUPPORTED)?;
    let statement = match PRODUCTIONS.iter().find(|(start, _)| cursor.accept(start)) {
        Some((_, production)) => production(&mut cursor)?,
        None if starts_query(&cursor) => Statement::Query(cursor.root_query()?),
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
        if cursor.accept("VERBOSE") { ExplainForm::AnalyzeVerbose } else { ExplainForm::Analyze }
    } else if cursor.accept("WHY") {
        if is_json(cursor)? { ExplainForm::WhyAsJson } else { ExplainForm::Why }
    } else if *cursor.token(0) == Token::LParen
        && (cursor.is_keyword(1, "TYPE") || cursor.is_keyword(1, "FORMAT"))
    {
        cursor.parenthesized(explain_options)?
    } else {
        ExplainForm::Distributed(ExplainFormat::Text)
    };
    if matches!(form, ExplainForm::Analyze | ExplainForm::AnalyzeVerbose) {
        refuse_other_statements(cursor, "EXPLAIN ANALYZE")?;
    }
    Ok(Statement::Explain { form, query: planned(cursor, "EXPLAIN")? })
}

/// What follows a statement that only plans: a query, or a write.
fn planned(cursor: &mut StatementParser<'_>, statement: &str) -> Result<Query> {
    let (text, position) = (cursor.rest(), cursor.position());
    let refusal = |what: &str| ErrorKind::NotSupported.because(what).at(position);
    let write = if cursor.accept("INSERT") {
        cursor.expect("INTO")?;
        Write::Insert {
            table: cursor.name()?,
            columns: cursor.column_names()?,
            query: cursor.query()?,
        }
    } else if cursor.accept("CREATE") {
        let Statement::CreateTable(definition) = create(cursor)? else {
            return Err(refusal(&format!("{statement} takes no CREATE but CREATE TABLE AS")));
        };
        Write::Create(definition)
    } else if cursor.accept("MERGE") {
        Write::Change(merge(cursor)?.into())
    } else if cursor.accept("UPDATE") {
        Write::Change(update(cursor)?.into())
    } else if cursor.accept("DELETE") {
        Write::Change(delete(cursor)?.into())
    } else {
        refuse_other_statements(cursor, statement)?;
        return cursor.root_query();
    };
    let tree = Err(refusal("Only a query can stand here, not a write"));
    Ok(Query { text, tree, session: Vec::new(), write: Some(Box::new(write)) })
}

/// Reads `(FORMAT TEXT)` or `(FORMAT JSON)`, if it is there.
fn is_json(cursor: &mut StatementParser<'_>) -> Result<bool> {
    if *cursor.token(0) != Token::LParen || !cursor.is_keyword(1, "FORMAT") {
        return Ok(false);
    }
    cursor.parenthesized(|cursor| {
        cursor.expect("FORMAT")?;
        cursor.one_of(&[("JSON", true), ("TEXT", false)])
    })
}

fn diagnose(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    let as_json = is_json(cursor)?;
    Ok(Statement::Diagnose { subject: Diagnosed::File(cursor.string()?), as_json })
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
        ("IO", |_| ExplainForm::Io),
        ("LOGICAL", ExplainForm::Logical),
        ("VALIDATE", |_| ExplainForm::Validate),
    ];
    // As in Trino, the first of a repeated option wins.
    let (mut form, mut format) = (None, None);
    loop {
        if cursor.one_of(&[("FORMAT", true), ("TYPE", false)])? {
            format.get_or_insert(cursor.one_of(FORMATS)?);
        } else {
            form.get_or_insert(cursor.one_of(TYPES)?);
        }
        if !cursor.parser.consume_token(&Token::Comma) {
            let form: Form = form.unwrap_or(ExplainForm::Distributed);
            return Ok(form(format.unwrap_or(ExplainFormat::Text)));
        }
    }
}

/// What follows COMPARE or FORECAST.
fn swept(cursor: &mut StatementParser<'_>, statement: &str) -> Result<(Option<Sweep>, Query)> {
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
    if statement == "COMPARE" {
        refuse_other_statements(cursor, statement)?;
    }
    Ok((sweep, planned(cursor, statement)?))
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
    if cursor.accept("CREATE") {
        return show_create(cursor);
    }
    cursor.refuse("SHOW ", &["CURRENT ROLES", "GRANTS", "ROLE GRANTS", "ROLES"])?;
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
    Ok(Statement::Analyze { table: cursor.name()?, properties: cursor.with_properties()? })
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

fn insert(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    cursor.expect("INTO")?;
    let (table, columns) = (cursor.name()?, cursor.column_names()?);
    Ok(Statement::Insert { table, columns, query: cursor.final_query() })
}

fn import(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    let is_one = cursor.one_of(&[("TABLE", true), ("TABLES", false)])?;
    let table = is_one.then(|| cursor.name()).transpose()?;
    cursor.expect("FROM")?;
    Ok(Statement::Import { table, files: cursor.list(StatementParser::string)? })
}

fn export(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    cursor.expect("TABLES")?;
    cursor.expect("TO")?;
    let file = cursor.string()?;
    cursor.expect("FOR")?;
    Ok(Statement::Export { file, query: planned(cursor, "EXPORT TABLES")? })
}

fn load(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    cursor.expect("TABLE")?;
    let table = cursor.name()?;
    cursor.expect("FROM")?;
    Ok(Statement::Load { table, path: cursor.string()?, options: cursor.with_properties()? })
}
