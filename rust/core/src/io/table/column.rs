//! A column's cells: numbers are read, and each different text is kept once.

use std::ops::Range;

use hashbrown::HashMap;

use super::Dialect;
use super::numbers::{add_digits, number, short_number};

/// What a column mostly holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Numbers. Any other cell is text.
    Number,
    /// Dates and times. Cells that differ only in the seconds of an `h:mm:ss` share a text.
    Moment,
    /// The same, but the seconds follow the last colon.
    Stopwatch,
    /// Names.
    Text,
}

/// The cells of one column.
#[derive(Debug, Clone, Default)]
pub struct Column {
    /// Each row's number, or NaN. For a time, the microseconds by which it is later than its text.
    pub values: Vec<f64>,
    /// Each row's place in `texts`, or -1 for a number or an empty cell. Empty if `texts` is.
    pub codes: Vec<i32>,
    /// The different texts, in their order of appearance.
    pub texts: Vec<String>,
    /// The line on which each of them first appears.
    pub lines: Vec<u32>,
}

pub(super) struct Builder {
    kind: Kind,
    dialect: Dialect,
    column: Column,
    /// By a cell without its seconds: the code of its text, and the microseconds in that text.
    known: HashMap<Vec<u8>, (i32, f64)>,
    /// The same for the last text, and where it had seconds if it needs no quotes.
    last: (Vec<u8>, (i32, f64)),
    last_seconds: Option<usize>,
    scratch: Vec<u8>,
}

impl Builder {
    pub fn new(kind: Kind, dialect: Dialect, room: usize) -> Self {
        let (known, last, scratch) = Default::default();
        let column = Column { values: Vec::with_capacity(room), ..Column::default() };
        Self { kind, dialect, column, known, last, last_seconds: None, scratch }
    }

    /// The value and length of a short number, or a time like the last, that `text` starts with.
    ///
    /// The byte that may `end` its cell is no decimal mark.
    #[inline(always)]
    pub fn usual(&self, text: &[u8], end: u8) -> Option<(f64, usize)> {
        let decimal = self.dialect.decimal;
        if self.kind == Kind::Number {
            return short_number(text, if decimal == end { b'0' } else { decimal });
        }
        let (start, (key, (_, first))) = (self.last_seconds?, &self.last);
        let (microseconds, length) = seconds(text.strip_prefix(&key[..start])?, end)?;
        let ending = &key[start + 1..];
        let ends_alike = ending.is_empty() || text[start + length..].starts_with(ending);
        ends_alike.then_some((microseconds - first, start + length + ending.len()))
    }

    #[inline(always)]
    pub fn push_usual(&mut self, value: f64) {
        if self.kind == Kind::Number {
            self.column.values.push(value);
        } else {
            self.push_like_last(value);
        }
    }

    pub fn push(&mut self, cell: &[u8], line: u32) {
        let plain = match self.kind {
            _ if cell.is_empty() => Some(f64::NAN),
            Kind::Number => number(cell, self.dialect.decimal, &mut self.scratch),
            _ => None,
        };
        if let Some(value) = plain {
            return self.column.values.push(value);
        }
        let (key, found) = (&mut self.scratch, seconds_in(cell, self.kind));
        let (span, microseconds) = found.unwrap_or((cell.len()..cell.len(), 0.0));
        key.clear();
        key.extend_from_slice(&cell[..span.start]);
        // No cell has a zero byte, so a time never shares a key with another text.
        key.extend((!span.is_empty()).then_some(0));
        key.extend_from_slice(&cell[span.end..]);
        if *key != self.last.0 {
            let (column, separator) = (&mut self.column, self.dialect.separator);
            self.last.1 = *self.known.entry_ref(key.as_slice()).or_insert_with(|| {
                column.texts.push(String::from_utf8_lossy(cell).into_owned());
                column.lines.push(line);
                (column.texts.len() as i32 - 1, microseconds)
            });
            let is_bare = !key.iter().any(|byte| b"\"#\t\n".contains(byte) || *byte == separator);
            self.last_seconds = (!span.is_empty() && is_bare).then_some(span.start);
            std::mem::swap(key, &mut self.last.0);
        }
        self.push_like_last(microseconds - self.last.1.1);
    }

    #[inline(always)]
    fn push_like_last(&mut self, value: f64) {
        let Column { values, codes, .. } = &mut self.column;
        if codes.len() < values.len() {
            codes.resize(values.len(), -1);
        }
        codes.push(self.last.1.0);
        values.push(value);
    }

    pub fn finish(mut self, rows: usize) -> Column {
        self.column.values.truncate(rows);
        if !self.column.texts.is_empty() {
            self.column.codes.resize(rows, -1);
        }
        self.column
    }
}

/// Where a time has its seconds, and how many microseconds they are.
fn seconds_in(cell: &[u8], kind: Kind) -> Option<(Range<usize>, f64)> {
    let is_colon = |&byte: &u8| byte == b':';
    let colon = match kind {
        Kind::Moment => cell.iter().position(is_colon)? + 3,
        Kind::Stopwatch => cell.iter().rposition(is_colon)?,
        Kind::Number | Kind::Text => return None,
    };
    let (microseconds, length) = seconds(cell.get(colon..)?.strip_prefix(b":")?, b'\n')?;
    Some((colon + 1..colon + 1 + length, microseconds))
}

/// The seconds that `text` starts with, in whole microseconds, and their length.
#[inline(always)]
fn seconds(text: &[u8], separator: u8) -> Option<(f64, usize)> {
    const MICROSECONDS: [u64; 7] = [1_000_000, 100_000, 10_000, 1000, 100, 10, 1];
    let (mut units, mut places) = (0, 0);
    let mut end = add_digits(text, 0, &mut units);
    if end != 2 || units >= 60 {
        return None;
    }
    if let [mark @ (b'.' | b','), b'0'..=b'9', ..] = text[2..]
        && mark != separator
    {
        let kept = add_digits(&text[..text.len().min(9)], 3, &mut units);
        (places, end) = (kept - 3, add_digits(text, kept, &mut 0));
    }
    Some(((units * MICROSECONDS[places]) as u32 as f64, end))
}
