//! The formats for people, which line up a page of rows: ALIGNED, VERTICAL and MARKDOWN.

use std::io::{self, Write};

use itertools::Itertools;
use joinlab::frontend::{Column, pad, widest};
use prettytable::format::{Alignment, FormatBuilder, LinePosition, LineSeparator};
use prettytable::{Cell, Row, Table};
use unicode_width::UnicodeWidthStr;

/// The text that prettytable is given at a time. One wide cell pads every line of its page.
const DRAWN_BYTES: usize = 1 << 20;

/// The rows that share one set of widths.
#[derive(Clone, Copy)]
pub struct TablePage<'a> {
    pub columns: &'a [Column],
    pub rows: &'a [Vec<String>],
    /// The rows on earlier pages.
    pub before: usize,
    /// The spaces at the left of an aligned cell.
    pub padding: usize,
}

impl TablePage<'_> {
    pub fn aligned_width(&self) -> usize {
        (0..self.columns.len())
            .map(|index| self.column_width(index) + self.padding + 2)
            .sum::<usize>()
            - 1
    }

    /// With `mark_breaks`, a line that its cell continues ends in `+`.
    pub fn write_aligned(&self, mark_breaks: bool, out: &mut dyn Write) -> io::Result<()> {
        let widths = (0..self.columns.len()).map(|index| self.column_width(index)).collect_vec();
        let mark = if mark_breaks { '+' } else { ' ' };
        let lines = self.rows.iter().flat_map(|row| {
            let cells = row.iter().map(|cell| cell.split('\n').collect_vec()).collect_vec();
            let widths = &widths;
            (0..cells.iter().map(Vec::len).max().unwrap_or(1)).map(move |line| {
                let cell = |(index, lines): (usize, &Vec<&str>)| match lines.get(line) {
                    Some(text) if line + 1 < lines.len() => {
                        Cell::new(&format!("{}{mark}", pad(text, widths[index])))
                    }
                    text => self.cell(index, text.unwrap_or(&"")),
                };
                Row::new(cells.iter().enumerate().map(cell).collect())
            })
        });
        if self.before == 0 {
            let title =
                |column: &Column| Cell::new_align(&format!("{} ", column.name), Alignment::CENTER);
            draw(
                Some(Row::new(self.columns.iter().map(title).collect())),
                [],
                &widths,
                self.padding,
                out,
            )?;
        }
        let at_a_time = (DRAWN_BYTES / self.aligned_width()).max(1);
        (&lines.chunks(at_a_time))
            .into_iter()
            .try_for_each(|lines| draw(None, lines, &widths, self.padding, out))
    }

    /// The right padding is part of each cell, since a mark may stand in its place.
    fn cell(&self, index: usize, line: &str) -> Cell {
        let is_number = self.columns[index].ty.is_numeric();
        let alignment = if is_number { Alignment::RIGHT } else { Alignment::LEFT };
        Cell::new_align(&format!("{line} "), alignment)
    }

    pub fn write_vertical(&self, out: &mut dyn Write) -> io::Result<()> {
        let names = self.columns.iter().map(|column| column.name.clone()).collect_vec();
        let name_width = widest(&names);
        let value_width = widest(self.rows.iter().flatten());
        for (number, row) in (self.before + 1..).zip(self.rows) {
            let mut title = format!("-[ RECORD {number} ]");
            if title.len() <= name_width + 1 {
                title = format!("{title:-<0$}+", name_width + 1);
            }
            let fill = (name_width + 3 + value_width).saturating_sub(title.len());
            writeln!(out, "{title}{}", "-".repeat(fill))?;
            for (name, value) in names.iter().zip(row) {
                for (index, line) in value.split('\n').enumerate() {
                    let label = if index == 0 { name.as_str() } else { "" };
                    writeln!(out, "{} | {line}", pad(label, name_width))?;
                }
            }
        }
        Ok(())
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let names = self.columns.iter().map(|column| escape_markdown(&column.name)).collect_vec();
        let escape = |row: &Vec<String>| row.iter().map(|cell| escape_markdown(cell)).collect_vec();
        let rows = self.rows.iter().map(escape).collect_vec();
        let width = |index| widest(rows.iter().chain([&names]).map(|row| &row[index])).max(1);
        let layout = (0..names.len()).map(|i| (width(i), self.columns[i].ty.is_numeric()));
        let layout = layout.collect_vec();
        let line = |row: &[String]| {
            let cells =
                row.iter().zip(&layout).map(|(cell, &(width, is_number))| match is_number {
                    true => " ".repeat(width - cell.width()) + cell,
                    false => pad(cell, width),
                });
            format!("| {} |", cells.format(" | "))
        };
        if self.before == 0 {
            let rules = layout.iter().map(|&(width, is_number)| {
                format!(" {}{}", "-".repeat(width), if is_number { ':' } else { ' ' })
            });
            writeln!(out, "{}\n|{}|", line(&names), rules.format("|"))?;
        }
        rows.iter().try_for_each(|row| writeln!(out, "{}", line(row)))
    }

    fn column_width(&self, index: usize) -> usize {
        widest(self.rows.iter().map(|row| &row[index]).chain([&self.columns[index].name]))
    }
}

/// Draws some lines of a table at the widths of the whole page.
fn draw(
    titles: Option<Row>,
    lines: impl IntoIterator<Item = Row>,
    widths: &[usize],
    padding: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    // A last row of blanks gives prettytable the widths, and a right border makes it fill the last
    // column. Both are cut off below.
    let blanks = Row::new(widths.iter().map(|width| Cell::new(&" ".repeat(width + 1))).collect());
    let format = FormatBuilder::new()
        .column_separator('|')
        .right_border('|')
        .separator(LinePosition::Title, LineSeparator::new('-', '+', '+', '+'))
        .padding(padding, 0);
    let mut table = Table::init(lines.into_iter().chain([blanks]).collect());
    table.set_format(format.build());
    if let Some(titles) = titles {
        table.set_titles(titles);
    }
    let text = table.to_string();
    text.lines().dropping_back(1).try_for_each(|line| writeln!(out, "{}", &line[..line.len() - 1]))
}

fn escape_markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' => escaped.push_str("<br>"),
            c if "\\|`*_{}[]<>()#+!&~$".contains(c) => escaped.extend(['\\', c]),
            c => escaped.push(c),
        }
    }
    escaped
}
