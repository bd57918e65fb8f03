//! How deep the engine may have to recurse for a statement, judged from its text alone.

use super::lexemes;

// The stack that each of these costs, where a plain word or sign costs 1.
const BRACKET: usize = 24;
const OPERATOR: usize = 3;
/// The parser recurses for each of a run of signs.
const PREFIX: usize = 7;
const QUERY: usize = 32;
/// A comma in FROM adds a join to the plan.
const JOINING_COMMA: usize = 8;

/// WITH RECURSIVE is planned as a copy of its query for each step.
const RECURSION_STEPS: usize = 10;

/// What lies inside one pair of brackets, or between CASE and END.
#[derive(Default)]
struct Enclosure {
    /// A query's clauses are planned one on top of another, so their depths add up.
    earlier_clauses: usize,
    /// So do those of the items in FROM and WITH. The items of any other list, such as SELECT,
    /// VALUES or IN, stand side by side, and only the deepest counts.
    items_add_up: bool,
    current_item: usize,
    deepest_item: usize,
}

impl Enclosure {
    fn depth(&self) -> usize {
        self.earlier_clauses + self.deepest_item.max(self.current_item)
    }

    fn begin_clause(&mut self, items_add_up: bool) {
        *self = Self { earlier_clauses: self.depth() + 1, items_add_up, ..Self::default() };
    }
}

/// An upper bound on the depth of the statement's syntax tree, plan and expressions together.
pub fn depth_of(text: &str) -> usize {
    let mut inner = Enclosure::default();
    let mut around = Vec::new();
    // Subqueries, windows and DISTINCT aggregates each add nodes to the plan, one above another,
    // even where they were written side by side.
    let (mut queries, mut copies) = (0, 1);
    let mut previous = "";
    for (_, piece) in lexemes(text).filter(|(lexeme, _)| !lexeme.is_blank()) {
        // After a dot, as in `t.end`, a keyword is only a name.
        let is_name = std::mem::replace(&mut previous, piece) == "." && piece.len() > 1;
        let is = |words: &[&str]| !is_name && words.iter().any(|it| it.eq_ignore_ascii_case(piece));
        if is(&["(", "[", "CASE"]) {
            around.push(std::mem::take(&mut inner));
        } else if is(&[")", "]", "END"]) {
            if let Some(mut outer) = around.pop() {
                outer.current_item += BRACKET + inner.depth();
                inner = outer;
            }
        } else if is(&[",", "WHEN"]) && !inner.items_add_up {
            inner.deepest_item = inner.deepest_item.max(std::mem::take(&mut inner.current_item));
        } else if is(&["SELECT", "VALUES", "WITH", "JOIN", "UNION", "INTERSECT", "EXCEPT"]) {
            inner.begin_clause(!is(&["SELECT", "VALUES"]));
            queries += QUERY;
        } else if is(&["FROM", "BY"]) {
            inner.begin_clause(is(&["FROM"]));
        } else if is(&["TABLE", "OVER", "DISTINCT"]) {
            queries += QUERY;
        } else if is(&["RECURSIVE"]) {
            copies = RECURSION_STEPS;
        } else if is(&["+", "-", "NOT", "ARRAY"]) {
            inner.current_item += PREFIX;
        } else if is(&["*", "/", "%", "|"]) {
            inner.current_item += OPERATOR;
        } else {
            inner.current_item += if piece == "," { JOINING_COMMA } else { 1 };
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
        let depth =
            |start: &str, more: &str, count| depth_of(&(start.to_owned() + &more.repeat(count)));
        for (start, item) in [
            ("INSERT INTO t VALUES (-1, 'a')", ", (-1, 'a')"),
            ("SELECT a", ", sum(t.b) AS c"),
            ("SELECT 1 FROM t GROUP BY a", ", b"),
        ] {
            assert_eq!(depth(start, item, 10_000), depth(start, item, 1), "{start}");
        }
        for (start, link) in [("SELECT 1", " * 2"), ("SELECT 1 FROM a", ", b")] {
            assert!(depth(start, link, 1_000) > 1_000, "{start}");
        }
    }
}
