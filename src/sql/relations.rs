//! The names of the tables and views in a statement, found without looking any of them up.

use sqlparser::ast::Visit;

use super::walk::{SyntaxPart, any_part};
use super::{Query, TableContents, Write, parse_query, parser_for};
use crate::error::Result;

/// A name's parts, in lower case. It may be that of a WITH query.
type RelationName = Vec<String>;

impl Query {
    pub fn relations(&self) -> Result<Vec<RelationName>> {
        let Some(write) = &self.write else { return Ok(relations_of(self.tree()?)) };
        let read = match &**write {
            Write::Insert { query, .. } => relations_of(query),
            Write::Create(definition) => match &definition.contents {
                TableContents::Query { query, .. } => relations_of(query),
                TableContents::Columns(_) => Vec::new(),
            },
            Write::Change(change) => {
                [relations_of(&change.source), relations_of(&change.condition)].concat()
            }
        };
        Ok([read, vec![write.table().parts.clone()]].concat())
    }
}

/// Those in the text of a view's query.
pub fn relations_in(sql: &str) -> Result<Vec<RelationName>> {
    Ok(relations_of(&parse_query(&mut parser_for(sql)?)?))
}

fn relations_of(syntax: &impl Visit) -> Vec<RelationName> {
    let mut names = Vec::new();
    any_part(syntax, &mut |part| {
        if let SyntaxPart::Relation(name) = part {
            let parts = name.0.iter().filter_map(|it| Some(it.as_ident()?.value.to_lowercase()));
            names.push(parts.collect());
        }
        false
    });
    names
}
