//! How deep the engine may have to recurse for a statement, judged from its text alone.

use super::{Lexeme, lexemes};

/// The stack that each of these costs, in that of one plain word or sign.
const BRACKET: usize = 24;
const OPERATOR: usize = 3;
/// The parser recurses for each of a run of signs.
const PREFIX: usize = 7;
const QUERY: usize = 32;
/// An item of a FROM or SELECT list can add a join to the plan.
const CLAUSE_ITEM: usize = 8;

/// WITH RECURSIVE is planned as a copy of its query for each step.
const RECURSION_STEPS: usize = 10;

/// What lies inside one pair of brackets, or between CASE and END.
#[derive(Default)]
struct Enclosure {
    /// A query's parts are planned one on top of another, so their depths add up. The items of any
    /// other list, such as VALUES or IN, stand side by side.
    is_query: bool,
    current_item: usize,
    deepest_item: usize,
}

impl Enclosure {
    fn depth(&self) -> usize {
        self.deepest_item.max(self.current_item)
    }
}

/// An upper bound on the depth of the statement's syntax tree, plan and expressions together.
pub fn depth_of(text: &str) -> usize {
    let mut inner = Enclosure::default();
    let mut around = Vec::new();
    // Subqueries, windows and DISTINCT aggregates each add nodes to the plan, one above another,
    // even where they were written side by side.
    let (mut queries, mut copies) = (0, 1);
    for (_, piece) in lexemes(text).filter(|(lexeme, _)| *lexeme != Lexeme::Space) {
        let is = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(piece));
        if is(&["(", "[", "CASE"]) {
            around.push(std::mem::take(&mut inner));
        } else if is(&[")", "]", "END"]) {
            if let Some(mut outer) = around.pop() {
                outer.current_item += BRACKET + inner.depth();
                inner = outer;
            }
        } else if is(&[",", "WHEN"]) && !inner.is_query {
            inner = Enclosure { deepest_item: inner.depth(), ..Enclosure::default() };
        } else if is(&["SELECT", "WITH", "JOIN", "UNION", "INTERSECT", "EXCEPT"]) {
            inner.is_query = true;
            queries += QUERY;
        } else if is(&["VALUES", "TABLE", "OVER", "DISTINCT"]) {
            queries += QUERY;
        } else if is(&["RECURSIVE"]) {
            copies = RECURSION_STEPS;
        } else if is(&["+", "-", "NOT", "ARRAY"]) {
            inner.current_item += PREFIX;
        } else if is(&["*", "/", "%", "|"]) {
            inner.current_item += OPERATOR;
        } else {
            inner.current_item += if piece == "," { CLAUSE_ITEM } else { 1 };
        }
    }
    let unclosed: usize = around.iter().map(|outer| BRACKET + outer.depth()).sum();
    (inner.depth() + unclosed + queries) * copies
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_flat_and_a_long_chain_is_deep() {
        let rows = |count| format!("INSERT INTO t VALUES (-1, 'a'){}", ", (-1, 'a')".repeat(count));
        assert_eq!(depth_of(&rows(10_000)), depth_of(&rows(1)));
        assert!(depth_of(&format!("SELECT 1{}", " * 2".repeat(1_000))) > 1_000);
    }
}
