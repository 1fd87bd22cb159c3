//! Plain numbers in text.

/// The powers of ten that are exact.
const POWERS: [f64; 23] = {
    let (mut powers, mut exponent) = ([1.0; 23], 1);
    while exponent < powers.len() {
        powers[exponent] = 10.0 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};
const MOST_DIGITS: usize = u64::MAX.ilog10() as usize;

/// The number that `text` starts with and its length, if it has up to 19 digits and a usual size.
///
/// A fraction of over 15 digits is rounded twice, so its last bit may be off. Nothing is read
/// from the last bytes of a text.
#[inline(always)]
pub fn short_number(text: &[u8], decimal: u8) -> Option<(f64, usize)> {
    // Within a fixed length, no index needs a check.
    let text: &[u8; 64] = text.first_chunk()?;
    let negative = text[0] == b'-';
    let (start, mut units) = (usize::from(negative), 0);
    let mut end = add_each_digit(&text[..24], start, &mut units);
    let (whole, mut places) = (end - start, 0);
    if text[end] == decimal {
        places = add_digits(&text[..56], end + 1, &mut units) - end - 1;
        end += places + 1;
    }
    if !(1..=MOST_DIGITS).contains(&(whole + places)) {
        let leading = text[start..end].iter().take_while(|byte| !matches!(byte, b'1'..=b'9'));
        let zeros = leading.filter(|&&byte| byte == b'0').count();
        (zeros > 0 && whole.max(whole + places - zeros) <= MOST_DIGITS).then_some(())?;
    }
    if let [b'e' | b'E', sign @ (b'+' | b'-'), tens @ b'0'..=b'9', ones @ b'0'..=b'9', ..] =
        text[end..]
    {
        let exponent = usize::from(10 * (tens - b'0') + (ones - b'0'));
        places = if sign == b'-' { places + exponent } else { places.checked_sub(exponent)? };
        end += 4;
    }
    let size = units as f64 / POWERS.get(places)?;
    Some((f64::from_bits(size.to_bits() | u64::from(negative) << 63), end))
}

/// Appends the digits from `at` on to `units`, and returns where they end.
#[inline(always)]
pub fn add_digits(text: &[u8], mut at: usize, units: &mut u64) -> usize {
    while let Some(eight) = text[at.min(text.len())..].first_chunk().and_then(eight_digits) {
        *units = units.wrapping_mul(100_000_000).wrapping_add(eight);
        at += 8;
    }
    add_each_digit(text, at, units)
}

#[inline(always)]
fn add_each_digit(text: &[u8], mut at: usize, units: &mut u64) -> usize {
    while let Some(digit @ 0..=9) = text.get(at).map(|byte| byte.wrapping_sub(b'0')) {
        *units = units.wrapping_mul(10).wrapping_add(u64::from(digit));
        at += 1;
    }
    at
}

/// Their value, by joining neighbours within one word: into pairs, fours, and all eight.
#[inline(always)]
fn eight_digits(bytes: &[u8; 8]) -> Option<u64> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let digits = u64::from_le_bytes(*bytes) ^ (0x30 * EACH);
    ((digits | digits.wrapping_add(6 * EACH)) & (0xf0 * EACH) == 0).then(|| {
        let pairs = (10 * digits + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (100 * pairs + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff
    })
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
