//! The query at the end of an EXPLAIN WHY or a COMPARE, and the server's plan for it.

use joinlab::frontend::{JsonPlan, Position, Query, Result, lexemes};

use super::client::Client;

pub struct RemoteQuery {
    pub query: Query,
    /// With blanks for the words before it, so that the server's errors point at the right place.
    pub text: String,
}

impl RemoteQuery {
    /// Refuses anything but a query, even where our parser cannot read it: COMPARE runs it.
    pub fn new(statement: &str, query: Query) -> Result<Self> {
        let first = lexemes(&query.text).find(|(lexeme, _)| !lexeme.is_blank());
        let first = first.map(|(_, word)| word.to_uppercase()).unwrap_or_default();
        if !["SELECT", "WITH", "VALUES", "TABLE", "("].contains(&first.as_str()) {
            query.tree()?;
        }
        let before = statement.strip_suffix(&query.text).unwrap_or_default();
        Ok(Self { text: before.replace(|c| c != '\n', " ") + &query.text, query })
    }
}

impl Client {
    pub fn plan(&mut self, query: &str) -> Result<JsonPlan> {
        let json = self.column(&format!("EXPLAIN (FORMAT JSON)\n{query}")).map_err(|error| {
            let on_its_line = |at: Position| Position { line: at.line.max(2) - 1, ..at };
            let position = error.position().map(on_its_line);
            error.moved_to(position)
        })?;
        JsonPlan::parse(&json.concat())
    }
}
