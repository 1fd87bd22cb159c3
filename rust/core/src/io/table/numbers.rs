//! Plain numbers in text, correctly rounded.

const POWERS: [f64; 19] = {
    let (mut powers, mut exponent) = ([1.0; 19], 1);
    while exponent < powers.len() {
        powers[exponent] = 10.0 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

/// The number that `text` starts with and its length, if it is short enough for one exact division.
#[inline(always)]
pub fn short_number(text: &[u8], decimal: u8) -> Option<(f64, usize)> {
    let negative = text.first() == Some(&b'-');
    let (start, mut units) = (usize::from(negative), 0);
    let mut end = add_digits(text, start, &mut units);
    let (whole, mut places) = (end - start, 0);
    if text.get(end) == Some(&decimal) {
        places = add_digits(text, end + 1, &mut units) - end - 1;
        end += places + 1;
    }
    let is_exact = (1..POWERS.len()).contains(&(whole + places)) && units <= 1 << 53;
    let sign = u64::from(negative) << 63;
    is_exact.then(|| (f64::from_bits((units as i64 as f64 / POWERS[places]).to_bits() | sign), end))
}

/// Appends the digits from `at` on to `units`, and returns where they end.
#[inline(always)]
pub fn add_digits(text: &[u8], mut at: usize, units: &mut u64) -> usize {
    while let Some(digit @ 0..=9) = text.get(at).map(|byte| byte.wrapping_sub(b'0')) {
        *units = units.wrapping_mul(10).wrapping_add(u64::from(digit));
        at += 1;
    }
    at
}

/// A whole cell's value, if it is a number with no other mark than `decimal`, `nan` or `inf`.
pub fn number(cell: &[u8], decimal: u8, scratch: &mut Vec<u8>) -> Option<f64> {
    let pointed = if decimal == b'.' {
        cell
    } else {
        scratch.clear();
        scratch.extend(cell.iter().map(|&byte| if byte == decimal { b'.' } else { byte }));
        (!cell.contains(&b'.')).then_some(scratch)?
    };
    str::from_utf8(pointed).ok()?.parse().ok()
}
