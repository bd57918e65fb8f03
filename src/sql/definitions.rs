//! The grammar of CREATE, ALTER, DROP and SHOW CREATE.

use sqlparser::tokenizer::Token;

use super::cursor::StatementParser;
use super::{
    ColumnDefinition, Object, OnConflict, Statement, TableContents, TableDefinition, ViewDefinition,
};
use crate::error::Result;

const UNSUPPORTED_OBJECTS: &[&str] = &["BRANCH", "FUNCTION", "MATERIALIZED VIEW", "ROLE"];

/// Those that can be replaced and renamed come last.
const OBJECTS: &[(&str, Object)] = &[
    ("CATALOG", Object::Catalog),
    ("SCHEMA", Object::Schema),
    ("TABLE", Object::Table),
    ("VIEW", Object::View),
];
const RELATIONS: &[(&str, Object)] = OBJECTS.split_at(2).1;

pub(super) fn create(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    let or_replace = cursor.accept("OR REPLACE");
    cursor.refuse("CREATE ", UNSUPPORTED_OBJECTS)?;
    let object = cursor.one_of(if or_replace { RELATIONS } else { OBJECTS })?;
    let if_not_exists = object != Object::View && !or_replace && cursor.accept("IF NOT EXISTS");
    if cursor.is_keyword(0, "IF") && cursor.is_keyword(1, "NOT") {
        return Err(cursor.mismatch("a name. IF NOT EXISTS goes with neither VIEW nor OR REPLACE"));
    }
    let name = if object == Object::Catalog { cursor.identifier()? } else { cursor.name()? };
    Ok(match object {
        Object::Catalog => {
            cursor.expect("USING")?;
            let connector = cursor.identifier()?;
            cursor.refuse("CREATE CATALOG ... ", &["AUTHORIZATION", "COMMENT"])?;
            let properties = cursor.with_properties()?;
            Statement::CreateCatalog { name, if_not_exists, connector, properties }
        }
        Object::Schema => {
            cursor.refuse("CREATE SCHEMA ... ", &["AUTHORIZATION"])?;
            Statement::CreateSchema { name, if_not_exists, properties: cursor.with_properties()? }
        }
        Object::View => {
            let comment = comment(cursor)?;
            let runs_as_invoker = cursor.accept("SECURITY")
                && cursor.one_of(&[("DEFINER", false), ("INVOKER", true)])?;
            cursor.refuse("CREATE VIEW ... ", &["WITH"])?;
            cursor.expect("AS")?;
            let query = cursor.final_query();
            Statement::CreateView(ViewDefinition {
                name,
                or_replace,
                comment,
                runs_as_invoker,
                query,
            })
        }
        Object::Table => {
            let on_conflict = match (or_replace, if_not_exists) {
                (true, _) => OnConflict::Replace,
                (_, true) => OnConflict::Skip,
                _ => OnConflict::Fail,
            };
            let aliases = cursor.column_names()?;
            let columns = (aliases.is_none() && *cursor.token(0) == Token::LParen)
                .then(|| cursor.parenthesized(|cursor| cursor.list(column)))
                .transpose()?;
            let (comment, properties) = (comment(cursor)?, cursor.with_properties()?);
            let contents = match columns {
                Some(columns) => TableContents::Columns(columns),
                None => {
                    cursor.expect("AS")?;
                    let query = cursor.query()?;
                    let with_data = cursor.accept("WITH DATA") || !cursor.accept("WITH NO DATA");
                    TableContents::Query { aliases, query, with_data }
                }
            };
            Statement::CreateTable(TableDefinition {
                name,
                on_conflict,
                contents,
                comment,
                properties,
            })
        }
    })
}

fn column(cursor: &mut StatementParser<'_>) -> Result<ColumnDefinition> {
    cursor.refuse("CREATE TABLE ... ", &["LIKE"])?;
    let (name, ty) = (cursor.identifier()?, cursor.parser.parse_data_type()?);
    cursor.refuse("A column with a ", &["DEFAULT"])?;
    let (not_null, comment) = (cursor.accept("NOT NULL"), comment(cursor)?);
    Ok(ColumnDefinition { name, ty, not_null, comment, properties: cursor.with_properties()? })
}

fn comment(cursor: &mut StatementParser<'_>) -> Result<Option<String>> {
    cursor.accept("COMMENT").then(|| cursor.string()).transpose()
}

pub(super) fn drop(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    cursor.refuse("DROP ", UNSUPPORTED_OBJECTS)?;
    let object = cursor.one_of(OBJECTS)?;
    let if_exists = cursor.accept("IF EXISTS");
    let name = cursor.name()?;
    let cascade =
        object == Object::Schema && !cursor.accept("RESTRICT") && cursor.accept("CASCADE");
    Ok(Statement::Drop { object, name, if_exists, cascade })
}

pub(super) fn alter(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    cursor.refuse("ALTER ", &["BRANCH", "MATERIALIZED VIEW", "SCHEMA"])?;
    let object = cursor.one_of(RELATIONS)?;
    let if_exists = object == Object::Table && cursor.accept("IF EXISTS");
    let name = cursor.name()?;
    let changes = ["ADD", "ALTER", "DROP", "EXECUTE", "REFRESH", "RENAME COLUMN", "SET"];
    cursor.refuse(&format!("ALTER {object} ... "), &changes)?;
    cursor.expect("RENAME TO")?;
    Ok(Statement::Rename { object, name, if_exists, to: cursor.name()? })
}

pub(super) fn show_create(cursor: &mut StatementParser<'_>) -> Result<Statement> {
    cursor.refuse("SHOW CREATE ", &["FUNCTION", "MATERIALIZED VIEW"])?;
    Ok(Statement::ShowCreate { object: cursor.one_of(&OBJECTS[1..])?, name: cursor.name()? })
}
