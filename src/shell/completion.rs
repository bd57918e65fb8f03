//! What Tab offers: keywords, tables, columns, functions, properties and their values.

use itertools::Itertools;
use joinlab::frontend::{Declaration, Lexeme, function_names, lexemes};

use super::highlight::{is_keyword, keywords};

/// The words after which a table is named.
const BEFORE_TABLE: &[&str] =
    &["analyze", "desc", "describe", "for", "from", "into", "join", "table", "view"];

/// Gives the first column of a SHOW statement's result, or nothing if it fails. Asking in SQL
/// serves a real server as well as the simulation.
pub type NameLookup<'a> = &'a dyn Fn(&str) -> Vec<String>;

/// The length of the unfinished word that ends `before`, and what may stand in its place.
/// `before` and `after` are the statement's text on each side of the cursor.
pub fn complete(before: &str, after: &str, names: NameLookup<'_>) -> (usize, Vec<String>) {
    let mut words = words_of(before);
    let unfinished = match lexemes(before).last() {
        Some((Lexeme::Word | Lexeme::Unclosed, piece)) => piece,
        Some((Lexeme::Comment, _)) => return (0, Vec::new()),
        _ => "",
    };
    // A dotted name is one word here, and only its last part is completed.
    let is_mid_word = !unfinished.is_empty() || before.ends_with('.');
    let current = if is_mid_word { words.pop().unwrap_or_default() } else { String::new() };
    let qualifier = current.rsplit_once('.').map(|(qualifier, _)| qualifier);
    let statement = words.rsplit(|word| word == ";").next().unwrap_or_default();
    let statement = statement.iter().map(String::as_str).collect_vec();

    let candidates = match (statement.as_slice(), qualifier) {
        (["set" | "reset", "session"] | ["compare", "("], _) => names("SHOW SESSION"),
        (
            ["set", "session", property, "="] | ["compare", "(", property, "in", .., "(" | ","],
            _,
        ) if !statement.contains(&")") => values_of(property),
        (["call"], None) => vec!["system.".to_owned()],
        (["call"], Some(_)) => vec!["drop_stats(".to_owned(), "set_stats(".to_owned()],
        (["use"] | ["show", "tables" | "schemas", "from" | "in"], _) => {
            containers(qualifier, names)
        }
        ([.., last], _) if BEFORE_TABLE.contains(last) && statement != ["explain", "analyze"] => {
            let from = qualifier.map(|schema| format!(" FROM {schema}")).unwrap_or_default();
            [names(&format!("SHOW TABLES{from}")), containers(qualifier, names)].concat()
        }
        _ => {
            let mut candidates = columns(&words_of(&format!("{before}{after}")), qualifier, names);
            if qualifier.is_none() && (candidates.is_empty() || !unfinished.is_empty()) {
                let is_lower = unfinished.starts_with(char::is_lowercase);
                let cased =
                    |word: &str| if is_lower { word.to_lowercase() } else { word.to_owned() };
                candidates.extend(keywords().map(cased));
                if !statement.is_empty() && is_lower {
                    candidates.extend(function_names());
                }
            }
            candidates
        }
    };
    let typed = unfinished.to_lowercase();
    let fits = |candidate: &String| {
        let candidate = candidate.to_lowercase();
        candidate.starts_with(&typed) || candidate.trim_start_matches('\'').starts_with(&typed)
    };
    (unfinished.len(), candidates.into_iter().filter(fits).sorted().dedup().collect())
}

/// The text's words and signs in lower case, with each dotted name as one.
fn words_of(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = "";
    for (lexeme, piece) in lexemes(text) {
        match words.last_mut() {
            _ if lexeme.is_blank() => {}
            Some(name) if piece == "." || (previous == "." && lexeme == Lexeme::Word) => {
                name.push_str(&piece.to_lowercase());
            }
            _ => words.push(piece.to_lowercase()),
        }
        previous = piece;
    }
    words
}

fn values_of(property: &str) -> Vec<String> {
    let Ok(declared) = Declaration::named(property) else { return Vec::new() };
    let values = if declared.choices.is_empty() { &[declared.default] } else { declared.choices };
    let quote = if declared.ty.is_varchar() { "'" } else { "" };
    values.iter().map(|value| format!("{quote}{value}{quote}")).collect()
}

/// The catalogs and schemas that may follow the qualifier.
fn containers(qualifier: Option<&str>, names: NameLookup<'_>) -> Vec<String> {
    match qualifier {
        Some(catalog) => names(&format!("SHOW SCHEMAS FROM {catalog}")),
        None => [names("SHOW CATALOGS"), names("SHOW SCHEMAS")].concat(),
    }
}

/// The columns of the tables that the statement names, or of the one that `qualifier` stands for.
fn columns(words: &[String], qualifier: Option<&str>, names: NameLookup<'_>) -> Vec<String> {
    let mut in_from = false;
    let mut tables = Vec::new();
    for (index, (previous, table)) in words.iter().tuple_windows().enumerate() {
        if is_keyword(previous) && previous != "as" {
            in_from = BEFORE_TABLE.contains(&previous.as_str());
        }
        let is_table = in_from && (previous == "," || BEFORE_TABLE.contains(&previous.as_str()));
        let alias = words[index + 2..].iter().find(|word| *word != "as");
        let is_meant = |qualifier| {
            table.rsplit('.').next() == Some(qualifier) || alias.is_some_and(|a| a == qualifier)
        };
        if is_table && qualifier.is_none_or(is_meant) {
            tables.push(table);
        }
    }
    tables.into_iter().unique().flat_map(|table| names(&format!("DESCRIBE {table}"))).collect()
}

#[cfg(test)]
mod tests {
    use joinlab::Session;

    use super::*;

    /// What Tab offers at the `|`.
    fn offered(text: &str) -> String {
        let names = |sql: &str| match Session::new().execute(sql) {
            Ok(output) => output.rows().filter_map(|mut row| row.swap_remove(0)).collect(),
            Err(_) => Vec::new(),
        };
        let (before, after) = text.split_once('|').expect("the text has a cursor");
        complete(before, after, &names).1.join(" ")
    }

    #[test]
    fn keywords_take_the_case_that_was_typed() {
        assert_eq!(offered("SEL|"), "SELECT");
        assert_eq!(offered("explain wh|"), "when where why");
    }

    #[test]
    fn tables_follow_from_and_may_be_qualified() {
        assert_eq!(offered("SELECT * FROM par|"), "part partsupp");
        assert_eq!(offered("SELECT * FROM tpch.ti|"), "tiny");
        assert_eq!(offered("ANALYZE tpch.sf100.o|"), "orders");
    }

    #[test]
    fn columns_come_from_the_tables_on_either_side_of_the_cursor() {
        assert_eq!(offered("SELECT mkt| FROM orders, customer"), "mktsegment");
        assert_eq!(offered("SELECT r.| FROM nation n JOIN region AS r"), "comment name regionkey");
        assert_eq!(offered("SELECT 1 FROM orders o JOIN customer c ON o.cu|"), "custkey");
    }

    #[test]
    fn properties_and_their_values_are_offered() {
        assert_eq!(offered("SET SESSION join_d|"), "join_distribution_type");
        assert_eq!(
            offered("USE tpch.tiny; SET SESSION join_distribution_type = 'b|"),
            "'BROADCAST'"
        );
        assert_eq!(offered("SET SESSION join_distribution_type = p|"), "'PARTITIONED'");
        assert_eq!(offered("COMPARE (colocated_join IN (true, f|"), "false");
    }
}
