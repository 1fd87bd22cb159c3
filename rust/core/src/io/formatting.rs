//! Writing columns as rows of text.

use std::io::Write;

use crate::{Result, ensure};

/// One field of every row.
#[derive(Debug, Clone, Copy)]
pub enum Field<'a> {
    /// The same text in each.
    Fixed(&'a str),
    /// Numbers with so many decimal places, rounded as by `printf`. NaN is left out.
    Numbers(&'a [f64], u32),
    /// Each row's place in a list of words.
    Words(&'a [i64], &'a [String]),
}

/// So many `rows`, each made of the `fields` with nothing between them.
pub fn format_rows(rows: usize, fields: &[Field]) -> Result<Vec<u8>> {
    for field in fields {
        let fits = match *field {
            Field::Fixed(_) => true,
            Field::Numbers(values, places) => values.len() == rows && places <= 15,
            Field::Words(codes, words) => {
                let known = 0..words.len() as i64;
                codes.len() == rows && codes.iter().all(|code| known.contains(code))
            }
        };
        ensure!(fits, "expected {rows} numbers with up to 15 places, or as many of the words");
    }
    let mut text = Vec::with_capacity(4 * rows * fields.len());
    for row in 0..rows {
        for field in fields {
            match *field {
                Field::Fixed(fixed) => text.extend(fixed.bytes()),
                Field::Numbers(values, places) => push_number(&mut text, values[row], places),
                Field::Words(codes, words) => text.extend(words[codes[row] as usize].bytes()),
            }
        }
    }
    Ok(text)
}

fn push_number(text: &mut Vec<u8>, value: f64, places: u32) {
    if value.is_nan() {
        return;
    }
    let scaled = value.abs() * 10u64.pow(places) as f64;
    let mut units = (scaled + 0.5) as u64;
    // Scaling rounds too, so only the exact value can settle what looks like a tie.
    if scaled >= 1e15 || units as f64 == scaled + 0.5 {
        let places = places as usize;
        return write!(text, "{value:.places$}").expect("a vector takes any text");
    }
    if value.is_sign_negative() {
        text.push(b'-');
    }
    let (start, mut digits) = (text.len(), 0);
    while units > 0 || digits <= places {
        if digits == places && places > 0 {
            text.push(b'.');
        }
        text.push(b'0' + (units % 10) as u8);
        (units, digits) = (units / 10, digits + 1);
    }
    text[start..].reverse();
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn numbers_are_rounded_as_by_the_standard_library(
            counts in prop::collection::vec(-1_000_000..1_000_000, 50),
            unit in prop::sample::select(vec![1e-13, 1.0, 16.0, 360.0, 400.0, 2000.0, 1e9]),
            places in 0..5usize,
        ) {
            let values: Vec<f64> = counts.iter().map(|&count| f64::from(count) / unit).collect();
            let fields = [Field::Numbers(&values, places as u32), Field::Fixed("\n")];
            let expected: String = values.iter().map(|v| format!("{v:.places$}\n")).collect();
            prop_assert_eq!(format_rows(values.len(), &fields)?, expected.into_bytes());
        }
    }
}
