//! A step's comments as paragraphs in the student's language.

use itertools::Itertools;

use super::script::DIRECTIVES;
use crate::speech::{Language, Reader};
use crate::sql::directive;

/// The paragraphs before a statement. Lines are joined, except that a list item starts a new one.
///
/// `en:` or `ru:` marks the lines from there to the next mark or blank line. Unmarked lines are for
/// everyone, and so is a passage that has only the other language.
pub fn paragraphs(comments: &[Option<String>]) -> Vec<String> {
    let (language, mut paragraphs) = (Reader::current().language, Vec::new());
    for passage in comments.split(Option::is_none) {
        let lines = marked_lines(passage);
        let is_translated = lines.iter().any(|(mark, _)| *mark == Some(language));
        let shown = lines.into_iter().filter_map(|(mark, line)| {
            (!is_translated || mark.is_none_or(|mark| mark == language)).then_some(line)
        });
        let shown = shown.collect_vec();
        let parts = shown.split(|line| line.is_empty()).filter(|part| !part.is_empty());
        paragraphs.extend(parts.map(join_lines));
    }
    paragraphs
}

/// The paragraph in lines of at most `width`, with list items hanging.
pub fn wrap(paragraph: &str, width: usize) -> String {
    let fill = |line| {
        let indent = " ".repeat(item_marker(line).map_or(0, str::len));
        let options = textwrap::Options::new(width).subsequent_indent(&indent);
        textwrap::fill(line, options.word_splitter(textwrap::WordSplitter::NoHyphenation))
    };
    paragraph.lines().map(fill).join("\n")
}

fn marked_lines(passage: &[Option<String>]) -> Vec<(Option<Language>, &str)> {
    let mut mark = None;
    let mut lines = Vec::new();
    for comment in passage.iter().flatten() {
        let marks = [("en:", Language::En), ("ru:", Language::Ru)];
        let marked = marks.iter().find_map(|(tag, to)| Some((comment.strip_prefix(tag)?, *to)));
        if let Some((line, language)) = marked {
            mark = Some(language);
            lines.push((mark, line.trim_start()));
        } else if DIRECTIVES.iter().all(|name| directive(comment, name).is_none()) {
            lines.push((mark, comment));
        }
    }
    lines
}

fn join_lines(lines: &[&str]) -> String {
    let mut text = lines[0].to_owned();
    for line in &lines[1..] {
        text.push(if item_marker(line).is_some() { '\n' } else { ' ' });
        text.push_str(line);
    }
    text
}

/// The `- ` or `1. ` that starts a list item.
fn item_marker(line: &str) -> Option<&str> {
    let is_item = matches!(line.as_bytes(), [b'-', b' ', ..] | [b'1'..=b'9', b'.', b' ', ..]);
    line.split_inclusive(' ').next().filter(|_| is_item)
}
