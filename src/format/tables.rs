//! The formats for people, which line up a page of rows: ALIGNED, VERTICAL and MARKDOWN.

use std::io::{self, Write};

use itertools::Itertools;
use prettytable::format::{Alignment, FormatBuilder, LinePosition, LineSeparator};
use prettytable::{Cell, Row, Table};
use unicode_width::UnicodeWidthStr;

use crate::backend::Header;
use crate::batch::Batch;
use crate::plan::{Column, Value};
use crate::units::format_bytes;

/// The rows that share one set of widths.
#[derive(Clone, Copy)]
pub struct Page<'a> {
    pub columns: &'a [Column],
    pub rows: &'a [Vec<String>],
    /// The rows on earlier pages.
    pub before: usize,
}

impl Page<'_> {
    pub fn cells(header: &Header, batch: &Batch, row: usize) -> Vec<String> {
        let cell =
            |(index, column): (usize, &Column)| match Value::from_array(&batch.columns[index], row)
            {
                Value::Integer(bytes) if header.sizes.contains(&index) => {
                    format_bytes(bytes as f64)
                }
                value => disarm(value.to_text(&column.ty)),
            };
        header.columns.iter().enumerate().map(cell).collect()
    }

    pub fn aligned_width(&self) -> usize {
        (0..self.columns.len()).map(|index| self.column_width(index) + 3).sum::<usize>() - 1
    }

    /// With `mark_breaks`, a line that its cell continues ends in `+`.
    pub fn write_aligned(&self, mark_breaks: bool, out: &mut dyn Write) -> io::Result<()> {
        // The right padding is part of each cell, to hold the mark. The border is there only to
        // make prettytable fill the last column, and is cut off below.
        let format = FormatBuilder::new()
            .column_separator('|')
            .right_border('|')
            .separator(LinePosition::Title, LineSeparator::new('-', '+', '+', '+'))
            .padding(1, 0);
        let widths = (0..self.columns.len()).map(|index| self.column_width(index)).collect_vec();
        let cell = |(index, text): (usize, &String)| {
            let lines = text.split('\n').collect_vec();
            let (last, continued) = lines.split_last().expect("text has a last line");
            let mark = if mark_breaks { '+' } else { ' ' };
            let continued =
                continued.iter().map(|line| format!("{}{mark}", pad(line, widths[index])));
            let text = continued.chain([format!("{last} ")]).join("\n");
            let is_number = self.columns[index].ty.is_numeric();
            Cell::new_align(&text, if is_number { Alignment::RIGHT } else { Alignment::LEFT })
        };
        let title = |column: &Column| {
            Cell::new_align(&format!("{} ", disarm(column.name.clone())), Alignment::CENTER)
        };
        let rows = self.rows.iter().map(|row| Row::new(row.iter().enumerate().map(cell).collect()));
        let mut table = Table::init(rows.collect());
        table.set_format(format.build());
        table.set_titles(Row::new(self.columns.iter().map(title).collect()));

        let title_lines =
            self.columns.iter().map(|c| c.name.split('\n').count()).max().unwrap_or(1);
        let repeated = if self.before == 0 { 0 } else { title_lines + 1 };
        let text = table.to_string();
        text.lines()
            .skip(repeated)
            .try_for_each(|line| writeln!(out, "{}", &line[..line.len() - 1]))
    }

    pub fn write_vertical(&self, out: &mut dyn Write) -> io::Result<()> {
        let names = self.columns.iter().map(|column| disarm(column.name.clone())).collect_vec();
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

pub fn widest<'a>(texts: impl IntoIterator<Item = &'a String>) -> usize {
    let lines = texts.into_iter().flat_map(|text| text.split('\n'));
    lines.map(UnicodeWidthStr::width).max().unwrap_or(0)
}

fn pad(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Shows the escape character, with which a value could give orders to the terminal.
fn disarm(text: String) -> String {
    if text.contains('\u{1b}') { text.replace('\u{1b}', "\u{241b}") } else { text }
}

fn escape_markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' => escaped.push_str("<br>"),
            c if "\\|`*_{}[]<>()#+!".contains(c) => escaped.extend(['\\', c]),
            c => escaped.push(c),
        }
    }
    escaped
}
