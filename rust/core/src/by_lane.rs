//! Up to sixteen rows side by side, a lane each, so that code for one row serves them all at once.

use crate::simd::{Backend, Floats, LANES, Simd, vectorised};

/// `of` each of `count` things, a lane each. The lanes that are left over repeat the last.
#[inline(always)]
pub fn each<T>(count: usize, mut of: impl FnMut(usize) -> T) -> [T; LANES] {
    std::array::from_fn(|lane| of(lane.min(count - 1)))
}

/// Fills `columns` with the first values of `rows`.
pub fn load(rows: [&[f32]; LANES], columns: &mut [Floats]) {
    let (fours, rest) = columns.as_chunks_mut::<4>();
    let count = fours.len();
    vectorised!(Backend::current(), |s| {
        let mut parts: [&[[f32; 4]]; LANES] = [&[]; LANES];
        for lane in 0..LANES {
            parts[lane] = &rows[lane].as_chunks().0[..count];
        }
        for part in 0..count {
            let mut table = [&[0.0; 4]; LANES];
            for lane in 0..LANES {
                table[lane] = &parts[lane][part];
            }
            for (column, values) in fours[part].iter_mut().zip(s.columns(table)) {
                *column = s.floats(values);
            }
        }
    });
    for (column, index) in rest.iter_mut().zip(4 * count..) {
        *column = Floats(rows.map(|row| row[index]));
    }
}

/// Writes each lane of `columns` to a row of `rows`, which begin `stride` apart, while there are any.
pub fn store(columns: &[Floats], rows: &mut [f32], stride: usize) {
    let Some(last) = columns.len().checked_sub(LANES) else {
        for (lane, row) in rows.chunks_mut(stride).take(LANES).enumerate() {
            row.iter_mut().zip(columns).for_each(|(value, column)| *value = column[lane]);
        }
        return;
    };
    vectorised!(Backend::current(), |s| for first in (0..columns.len()).step_by(LANES) {
        let first = first.min(last);
        let square: &[Floats; LANES] = &columns[first..].as_chunks().0[0];
        for part in 0..LANES / 4 {
            let mut table = [&[0.0; 4]; LANES];
            for column in 0..LANES {
                table[column] = &square[column].as_chunks().0[part];
            }
            for (lane, values) in (4 * part..).zip(s.columns(table)) {
                let start = lane * stride + first;
                if let Some(row) = rows.get_mut(start..start + LANES) {
                    row.copy_from_slice(&s.floats(values).0);
                }
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_go_into_lanes_and_back() {
        for (count, length, width) in [(1, 3, 3), (5, 20, 7), (16, 16, 16), (13, 50, 41)] {
            let values: Vec<f32> = (0..count * length).map(|value| value as f32).collect();
            let mut columns = vec![Floats::default(); width];
            load(each(count, |row| &values[row * length..][..length]), &mut columns);
            let mut back = vec![-1.0; values.len()];
            store(&columns, &mut back, length);
            for (index, &value) in values.iter().enumerate() {
                let loaded = columns.get(index % length).map(|column| column[index / length]);
                assert_eq!(loaded, (index % length < width).then_some(value));
                assert_eq!(back[index], loaded.unwrap_or(-1.0));
            }
        }
    }
}
