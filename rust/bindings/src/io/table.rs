//! Cutting delimited text into rows and cells.

use htmrs_core::io::table::{self, Dialect, Kind};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::call::detached;

type Array<'py, T> = Bound<'py, PyArray1<T>>;
/// Values, codes, texts and the lines of those.
type Column<'py> = (Array<'py, f64>, Array<'py, i32>, Vec<String>, Array<'py, u32>);

#[derive(IntoPyObject)]
pub struct Table<'py> {
    starts: Array<'py, u32>,
    lines: Array<'py, u32>,
    empty: Array<'py, u32>,
    columns: Vec<Column<'py>>,
    wide: Vec<(u32, usize, Vec<String>)>,
    is_cut: bool,
}

/// `kinds` has a letter for each column: n, m, s or t, or any other for one that is not wanted.
#[pyfunction]
pub fn read_table<'py>(
    py: Python<'py>,
    text: &[u8],
    separator: char,
    decimal: char,
    kinds: &str,
) -> PyResult<Table<'py>> {
    let kind = |letter| match letter {
        'n' => Some(Kind::Number),
        'm' => Some(Kind::Moment),
        's' => Some(Kind::Stopwatch),
        't' => Some(Kind::Text),
        _ => None,
    };
    let kinds: Vec<_> = kinds.chars().map(kind).collect();
    let dialect = Dialect { separator: separator as u8, decimal: decimal as u8 };
    let found = detached(py, || table::read(text, dialect, &kinds))?;
    let columns = found.columns.into_iter().map(|column| {
        let (values, codes) = (column.values.into_pyarray(py), column.codes.into_pyarray(py));
        (values, codes, column.texts, column.lines.into_pyarray(py))
    });
    Ok(Table {
        starts: found.starts.into_pyarray(py),
        lines: found.lines.into_pyarray(py),
        empty: found.empty.into_pyarray(py),
        columns: columns.collect(),
        wide: found.wide.into_iter().map(|row| (row.line, row.count, row.cells)).collect(),
        is_cut: found.is_cut,
    })
}
