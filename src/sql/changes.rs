//! The grammar of MERGE, UPDATE and DELETE, which only EXPLAIN takes.

use sqlparser::ast;
use sqlparser::tokenizer::Token;

use super::cursor::StatementParser;
use super::{Change, ChangeAction, Name};
use crate::error::Result;

pub(super) fn delete(cursor: &mut StatementParser<'_>) -> Result<Change> {
    cursor.expect("FROM")?;
    let table = cursor.name()?;
    filtered(cursor, table, ChangeAction::Delete)
}

pub(super) fn update(cursor: &mut StatementParser<'_>) -> Result<Change> {
    let (table, action) = (cursor.name()?, assignments(cursor)?);
    filtered(cursor, table, action)
}

pub(super) fn merge(cursor: &mut StatementParser<'_>) -> Result<Change> {
    cursor.expect("INTO")?;
    let table = cursor.name()?;
    let has_alias = cursor.accept("AS") || !cursor.is_keyword(0, "USING");
    let alias = has_alias.then(|| cursor.identifier()).transpose()?;
    cursor.expect("USING")?;
    let source = Some(cursor.parser.parse_table_and_joins()?);
    cursor.expect("ON")?;
    let (condition, mut cases) = (Some(cursor.expression()?), Vec::new());
    while cases.is_empty() || cursor.is_keyword(0, "WHEN") {
        let is_matched = cursor.one_of(&[("WHEN MATCHED", true), ("WHEN NOT MATCHED", false)])?;
        let condition = expression_after(cursor, "AND")?;
        cursor.expect("THEN")?;
        let action = if !is_matched {
            cursor.expect("INSERT")?;
            let columns = cursor.column_names()?;
            cursor.expect("VALUES")?;
            ChangeAction::Insert { columns, values: values(cursor)? }
        } else if cursor.one_of(&[("UPDATE", true), ("DELETE", false)])? {
            assignments(cursor)?
        } else {
            ChangeAction::Delete
        };
        cases.push((condition, action));
    }
    Ok(Change { table, alias, source, condition, cases })
}

/// The parser has put a second pair of parentheses round each row of VALUES.
fn values(cursor: &mut StatementParser<'_>) -> Result<Vec<ast::Expr>> {
    cursor.parenthesized(|row| row.parenthesized(|row| row.list(StatementParser::expression)))
}

fn assignments(cursor: &mut StatementParser<'_>) -> Result<ChangeAction> {
    cursor.expect("SET")?;
    let assignment = |cursor: &mut StatementParser<'_>| {
        let column = cursor.identifier()?;
        cursor.expect_token(&Token::Eq)?;
        Ok((column, cursor.expression()?))
    };
    cursor.list(assignment).map(ChangeAction::Update)
}

fn filtered(cursor: &mut StatementParser<'_>, table: Name, action: ChangeAction) -> Result<Change> {
    let condition = expression_after(cursor, "WHERE")?;
    Ok(Change { table, alias: None, source: None, condition, cases: vec![(None, action)] })
}

fn expression_after(cursor: &mut StatementParser<'_>, word: &str) -> Result<Option<ast::Expr>> {
    cursor.accept(word).then(|| cursor.expression()).transpose()
}
