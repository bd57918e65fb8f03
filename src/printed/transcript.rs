//! Text that the Trino CLI has printed, as the statements in it and the cells of its other lines.
//!
//! All the CLI's formats come out alike: VERTICAL records become rows, and a CREATE TABLE loses
//! the quotes, bars and padding that it was printed in.

use std::iter::Peekable;

use itertools::Itertools;
use regex::Regex;

use super::description::invalid;
use crate::error::Result;
use crate::sql::{Lexeme, depth_of, lexemes};

/// The version of the files that `EXPORT TABLES` writes.
pub const EXPORT_VERSION: u32 = 1;

const DELIMITERS: [char; 4] = ['|', ',', '\t', ';'];

/// Each entry with the number of its line.
pub struct Transcript(pub(super) Vec<(usize, Entry)>);

pub(super) enum Entry {
    /// The text of a CREATE.
    Definition(String),
    /// A statement whose output follows.
    Subject(Subject),
    Cells {
        cells: Vec<String>,
        is_quoted: bool,
    },
    /// A blank line, a prompt or a count of rows, which ends a table.
    Break,
}

pub(super) struct Subject {
    /// Empty, for a statement that is about no table.
    pub table: Vec<String>,
    pub lists_partitions: bool,
}

struct Patterns {
    prompt: Regex,
    create: Regex,
    subject: Regex,
    footer: Regex,
    record: Regex,
    version: Regex,
}

impl Transcript {
    pub fn read(text: &str) -> Result<Self> {
        let pattern = |text: &str| Regex::new(text).expect("the pattern is valid");
        let patterns = Patterns {
            prompt: pattern(r"^\s*(?:[\w:.-]+>|->) ?"),
            create: pattern(
                r#"(?i)^[\s"|]*(?:create \w+\s*\|\s*)?(create\s+(?:or\s+replace\s+)?(table|view|catalog)\s+[^\s|].*)"#,
            ),
            subject: pattern(
                r#"(?i)^\s*(describe|desc|show\s+(?:columns\s+(?:from|in)|stats\s+for|create\s+\w+|partitions)|select\b.*\bfrom)\s+((?:\w+|"[^"]+")(?:\.(?:\w+|"[^"]+"))*)\s*(?:;|$|order\s)"#,
            ),
            footer: pattern(r"^\s*(?:\([\d,]+ rows?\)\s*$|Query \d{8}_|```)"),
            record: pattern(r"^-\[ RECORD (\d+) \]"),
            version: pattern(r"^-- joinlab tables, version (\d+)"),
        };
        // A terminal's log has the codes that coloured the prompt.
        let text = pattern(r"\x1b\[[0-9;?]*[A-Za-z]").replace_all(text, "").replace("\r\n", "\n");
        let lines = text.split(['\n', '\r']).map(|line| line.trim_start_matches('\u{feff}'));
        let mut lines = (1..).zip(lines).peekable();
        let mut entries = Vec::new();
        while let Some((number, line)) = lines.next() {
            entries.extend(patterns.entries(line, &mut lines)?.into_iter().map(|it| (number, it)));
        }
        Ok(Self(entries))
    }

    /// How deep its statements nest, which decides the stacks that are needed to read them.
    pub fn depth(&self) -> usize {
        let depths = self.0.iter().map(|(_, entry)| match entry {
            Entry::Definition(sql) => depth_of(sql),
            Entry::Cells { cells, .. } => {
                cells.get(1).map_or(0, |ty| ty.matches(['(', '<']).count())
            }
            Entry::Subject(_) | Entry::Break => 0,
        });
        depths.max().unwrap_or(0)
    }
}

impl Patterns {
    /// What begins at this line, which may take some of those after it.
    fn entries<'a>(
        &self,
        line: &'a str,
        rest: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>,
    ) -> Result<Vec<Entry>> {
        if let Some(found) = self.version.captures(line)
            && !found[1].parse().is_ok_and(|version: u32| version <= EXPORT_VERSION)
        {
            let version = &found[1];
            return invalid(format!(
                "The file is of version {version}, which needs a newer joinlab"
            ));
        }
        let typed = self.prompt.replace(line, "");
        Ok(if let Some(found) = self.create.captures(&typed) {
            let is_view = found[2].eq_ignore_ascii_case("view");
            vec![Entry::Definition(self.definition(&typed, &found[1], is_view, rest))]
        } else if let Some(found) = self.subject.captures(&typed) {
            let names = lexemes(&found[2]).map(|(_, part)| part).filter(|part| *part != ".");
            let mut table = names.map(|part| part.trim_matches('"').to_lowercase()).collect_vec();
            let (verb, last) = (found[1].to_lowercase(), table.pop().unwrap_or_default());
            let listed = last.strip_suffix("$partitions");
            let lists_partitions = listed.is_some() || verb.ends_with("partitions");
            table.push(listed.unwrap_or(&last).to_owned());
            if verb.starts_with("select") && !lists_partitions {
                table.clear();
            }
            vec![Entry::Subject(Subject { table, lists_partitions })]
        } else if typed != line || line.trim().is_empty() || self.footer.is_match(line) {
            vec![Entry::Break]
        } else if let Some(found) = self.record.captures(line) {
            let mut fields = Vec::new();
            while let Some((_, line)) =
                rest.next_if(|(_, it)| it.contains('|') && !self.create.is_match(it))
            {
                fields.extend(line.split_once('|').filter(|(name, _)| !name.trim().is_empty()));
            }
            let (names, values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
            let rows = (&found[1] == "1").then_some(names).into_iter().chain([values]);
            let cells = |row: Vec<&str>| row.iter().map(|cell| cell.trim().to_owned()).collect();
            rows.map(|row| Entry::Cells { cells: cells(row), is_quoted: false }).collect()
        } else if is_rule(line) {
            Vec::new()
        } else {
            vec![Entry::Cells { cells: cells_of(line), is_quoted: line.starts_with('"') }]
        })
    }

    /// The whole of a CREATE, whose first line is `line` and holds `start`.
    fn definition<'a>(
        &self,
        line: &str,
        start: &str,
        is_view: bool,
        rest: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>,
    ) -> String {
        let margin = &line[..line.len() - start.len()];
        let mut text = start.to_owned();
        if margin.contains('"') {
            while text.matches('"').count().is_multiple_of(2)
                && let Some((_, more)) = rest.next()
            {
                text = text + "\n" + more;
            }
            return text.rsplit_once('"').map_or(&text[..], |it| it.0).replace("\"\"", "\"");
        }
        if text.contains("<br>") {
            let text = text.trim_end().trim_end_matches('|').replace("<br>", "\n");
            return text.split("\\\\").map(|part| part.replace('\\', "")).join("\\");
        }
        if text.contains("(\\n") || text.contains("AS\\n") {
            return text.split("\\\\").map(|part| part.replace("\\n", "\n")).join("\\");
        }
        let unframed = |line: &'a str| match margin.contains('|') {
            true => line.split_once('|').map(|(_, text)| text.to_owned()),
            false => Some(self.prompt.replace(line, "").into_owned()),
        };
        loop {
            let (open, is_ended) = state_of(&text);
            let goes_on = |line: &&'a str| {
                let Some(more) = unframed(line).filter(|_| !is_ended) else { return false };
                let first = more.trim_start().split([' ', '(']).next().unwrap_or_default();
                let is_other = self.footer.is_match(line) || self.create.is_match(&more);
                // A view's query may have blank lines, and ends only where something else begins.
                let is_subject =
                    self.subject.is_match(&more) && !first.eq_ignore_ascii_case("select");
                let is_clause = ["WITH", "COMMENT"].iter().any(|it| it.eq_ignore_ascii_case(first));
                let is_bare = !text.contains('(') && first.is_empty() && more.contains('(');
                !is_other && !is_subject && (open > 0 || is_view || is_clause || is_bare)
            };
            match rest.next_if(|(_, line)| goes_on(line)).and_then(|(_, line)| unframed(line)) {
                Some(more) => text = text + "\n" + more.trim_end(),
                None => return text.trim_end().to_owned(),
            }
        }
    }
}

/// How many brackets are open, and whether a `;` has ended the statement.
fn state_of(sql: &str) -> (isize, bool) {
    let marks =
        lexemes(sql).filter(|(lexeme, _)| !matches!(lexeme, Lexeme::Word) && !lexeme.is_blank());
    marks.fold((0, false), |(open, _), (_, mark)| {
        (open + isize::from(mark == "(") - isize::from(mark == ")"), mark == ";")
    })
}

fn is_rule(line: &str) -> bool {
    (line.contains("--") || line.contains(":-")) && line.chars().all(|c| "-+|: ".contains(c))
        || line.starts_with("-- ")
}

/// The trimmed cells of a line in any of the CLI's tabular formats.
fn cells_of(line: &str) -> Vec<String> {
    let outside_quotes = line.split('"').step_by(2).flat_map(str::chars);
    // A comma inside `{day=1, hour=2}` or `decimal(12,2)` parts no cells.
    let delimiter = outside_quotes
        .scan(0, |open, c| {
            *open += i32::from("({".contains(c)) - i32::from(")}".contains(c));
            Some(if *open > 0 && c == ',' { ' ' } else { c })
        })
        .find(|c| DELIMITERS.contains(c));
    let cells: Vec<String> = match delimiter.unwrap_or(',') {
        '|' if !line.starts_with('"') => match line.trim_end().strip_prefix('|') {
            Some(markdown) => {
                let cells = markdown.strip_suffix('|').unwrap_or(markdown).split('|');
                cells.map(|cell| cell.replace('\\', "")).collect()
            }
            None => line.split('|').map(str::to_owned).collect(),
        },
        delimiter => {
            let mut format = csv::ReaderBuilder::new();
            let reader =
                format.has_headers(false).delimiter(delimiter as u8).from_reader(line.as_bytes());
            let record =
                reader.into_records().next().and_then(|record| record.ok()).unwrap_or_default();
            let is_open = |cell: &str| {
                cell.matches(['(', '{', '<']).count() > cell.matches([')', '}', '>']).count()
            };
            let rejoin =
                |a: String, b| match delimiter == ',' && !line.starts_with('"') && is_open(&a) {
                    true => Ok(format!("{a},{b}")),
                    false => Err((a, b)),
                };
            record.iter().map(str::to_owned).coalesce(rejoin).collect()
        }
    };
    cells.iter().map(|cell| cell.trim().to_owned()).collect()
}
