//! Cutting delimited text into rows and cells.
//!
//! Lines end in `\n`. Cells may be quoted, and lose the white space around them and all that
//! follows a zero byte. A `#` starts a comment, unless it starts a spreadsheet's `#N/A`.

mod column;
mod numbers;

use column::Builder;
pub use column::{Column, Kind};

use crate::{Result, ensure};

/// Of a row that is wider than its table, at most so many further cells are kept.
pub const MOST_STRAY_CELLS: usize = 64;

/// How a table is written.
#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub separator: u8,
    /// The decimal mark.
    pub decimal: u8,
}

/// A row with more cells than its table has columns, and with digits in them or far too many.
#[derive(Debug, Clone)]
pub struct WideRow {
    /// Its line, counted from 0.
    pub line: u32,
    /// The number of its cells.
    pub count: usize,
    /// Its first cell, and then those beyond the last column.
    pub cells: Vec<String>,
}

/// The rows in some text. A line that starts with a comment is no row.
#[derive(Debug, Clone, Default)]
pub struct Table {
    /// The byte at which each row starts, and last that at which a further row would.
    pub starts: Vec<u32>,
    /// The line of each of those bytes, counted from 0.
    pub lines: Vec<u32>,
    /// The rows in which no column holds anything.
    pub empty: Vec<u32>,
    /// The columns that were asked for, from left to right.
    pub columns: Vec<Column>,
    /// See [`WideRow`].
    pub wide: Vec<WideRow>,
    /// Whether a last row was left out, because the text ends within its quotes.
    pub is_cut: bool,
}

/// Reads a table with a column for each of `kinds`, and keeps the columns that have one.
pub fn read(text: &[u8], dialect: Dialect, kinds: &[Option<Kind>]) -> Result<Table> {
    ensure!(text.len() <= i32::MAX as usize, "expected at most 2 GiB of text at a time");
    ensure!(text.last().is_none_or(|&last| last == b'\n'), "expected text that ends a line");
    ensure!(!kinds.is_empty(), "expected a table with a column");
    // The first lines tell about how many rows there are.
    let head = &text[..text.len().min(4096)];
    let room = (head.iter().filter(|&&byte| byte == b'\n').count() + 1) * (text.len() / 4096 + 1);
    let room = room.min(text.len() / kinds.len());
    let mut builders: Vec<_> =
        kinds.iter().map(|kind| kind.map(|kind| Builder::new(kind, dialect, room))).collect();
    let mut cursor = Cursor { text, dialect, at: 0, line: 0, unquoted: Vec::new() };
    let (starts, lines) = (Vec::with_capacity(room), Vec::with_capacity(room));
    let mut table = Table { starts, lines, ..Table::default() };
    while cursor.at < text.len() {
        let (start, line) = (cursor.at, cursor.line);
        if is_comment(&text[start..]) {
            cursor.skip_line();
        } else if cursor.row(&mut builders, &mut table).is_some() {
            table.starts.push(start as u32);
            table.lines.push(line);
        } else {
            (table.is_cut, cursor.at, cursor.line) = (true, start, line);
            break;
        }
    }
    let rows = table.starts.len();
    table.starts.push(cursor.at as u32);
    table.lines.push(cursor.line);
    table.columns = builders.into_iter().flatten().map(|builder| builder.finish(rows)).collect();
    Ok(table)
}

fn is_comment(text: &[u8]) -> bool {
    text[0] == b'#' && !text.starts_with(b"#N/A")
}

struct Cursor<'a> {
    text: &'a [u8],
    dialect: Dialect,
    at: usize,
    line: u32,
    unquoted: Vec<u8>,
}

impl Cursor<'_> {
    /// Takes a row. Like `cell`, it gives nothing if a quote is never closed.
    #[inline(always)]
    fn row(&mut self, builders: &mut [Option<Builder>], table: &mut Table) -> Option<()> {
        let (start, line) = (self.at, self.line);
        let (mut goes_on, mut is_empty) = (true, true);
        for builder in builders.iter_mut() {
            if goes_on
                && let Some(builder) = builder
                && let Some(more) = self.usual_cell(builder)
            {
                (goes_on, is_empty) = (more, false);
                continue;
            }
            let cell;
            (cell, goes_on) = if goes_on { self.cell()? } else { (&[][..], false) };
            is_empty &= cell.is_empty();
            if let Some(builder) = builder {
                builder.push(cell, line);
            }
        }
        if goes_on {
            table.wide.extend(self.rest_of_row(start, line, builders.len())?);
        }
        if is_empty {
            table.empty.push(table.starts.len() as u32);
        }
        Some(())
    }

    fn rest_of_row(&mut self, start: usize, line: u32, width: usize) -> Option<Option<WideRow>> {
        let (mut goes_on, mut count, mut has_digits) = (true, width, false);
        while goes_on {
            let cell;
            (cell, goes_on) = self.cell()?;
            (count, has_digits) = (count + 1, has_digits || cell.iter().any(u8::is_ascii_digit));
        }
        if !has_digits && count <= width + MOST_STRAY_CELLS {
            return Some(None);
        }
        let mut again = Cursor { at: start, unquoted: Vec::new(), ..*self };
        let mut cells = Vec::new();
        for place in 0..count.min(width + MOST_STRAY_CELLS) {
            let cell = again.cell()?.0;
            if place == 0 || place >= width {
                cells.push(String::from_utf8_lossy(cell).into_owned());
            }
        }
        Some(Some(WideRow { line, count, cells }))
    }

    /// Takes a cell if it is a short number or a time like the last, and tells whether more follow.
    #[inline(always)]
    fn usual_cell(&mut self, builder: &mut Builder) -> Option<bool> {
        if self.text[self.at] <= b' ' {
            self.skip_spaces();
        }
        let (text, separator) = (self.text, self.dialect.separator);
        let (value, end) = if text[self.at] == b'"' {
            let (value, length) = builder.usual(&text[self.at + 1..], b'"')?;
            (text[self.at + 1 + length] == b'"').then_some((value, self.at + length + 2))?
        } else {
            let (value, length) = builder.usual(&text[self.at..], separator)?;
            (value, self.at + length)
        };
        let next = text[end];
        if next != separator && next != b'\n' {
            return None;
        }
        builder.push_usual(value);
        if next == b' ' {
            return Some(self.end_cell(end));
        }
        (self.at, self.line) = (end + 1, self.line + u32::from(next == b'\n'));
        Some(next != b'\n')
    }

    /// Takes any cell, and tells whether its row goes on.
    fn cell(&mut self) -> Option<(&[u8], bool)> {
        self.skip_spaces();
        let (text, separator) = (self.text, self.dialect.separator);
        let is_quoted = text[self.at] == b'"';
        if is_quoted {
            self.unquote()?;
        }
        let tab = if separator == b' ' { b'\t' } else { separator };
        let (start, mut end, mut has_zero) = (self.at, self.at, is_quoted);
        while text[end] != separator
            && (text[end] > b'#' || !(text[end] == b'\n' || text[end] == tab))
            && !is_comment(&text[end..])
        {
            has_zero |= text[end] == 0;
            end += 1;
        }
        let goes_on = self.end_cell(end);
        let mut cell = &text[start..end];
        if is_quoted {
            self.unquoted.extend_from_slice(cell);
            cell = &self.unquoted;
        }
        if has_zero {
            cell = cell.split(|&byte| byte == 0).next()?;
        }
        Some((cell.trim_ascii(), goes_on))
    }

    fn unquote(&mut self) -> Option<()> {
        self.unquoted.clear();
        loop {
            self.at += 1;
            let byte = *self.text.get(self.at)?;
            if byte == b'"' {
                self.at += 1;
                if self.text[self.at] != b'"' {
                    return Some(());
                }
            }
            self.line += u32::from(byte == b'\n');
            self.unquoted.push(byte);
        }
    }

    /// Moves past the byte that ends a cell, and tells whether its row goes on.
    #[inline(always)]
    fn end_cell(&mut self, end: usize) -> bool {
        self.at = end;
        let is_spaced = self.dialect.separator == b' ';
        if is_spaced {
            self.skip_spaces();
        }
        let goes_on = self.text[self.at] != b'\n' && !is_comment(&self.text[self.at..]);
        if goes_on {
            self.at += usize::from(!is_spaced);
        } else {
            self.skip_line();
        }
        goes_on
    }

    #[inline(always)]
    fn skip_spaces(&mut self) {
        let tab = if self.dialect.separator == b' ' { b'\t' } else { b' ' };
        while self.text[self.at] == b' ' || self.text[self.at] == tab {
            self.at += 1;
        }
    }

    #[inline(always)]
    fn skip_line(&mut self) {
        while self.text[self.at] != b'\n' {
            self.at += 1;
        }
        (self.at, self.line) = (self.at + 1, self.line + 1);
    }
}

#[cfg(test)]
mod tests;
