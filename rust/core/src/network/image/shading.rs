//! Removing the uneven light of a scan, which can be stronger than its thin lines.

use super::sheet::Sheet;

/// Subtracts from a sheet of ink whatever is broader than a quarter of it both ways.
///
/// That part is the sheet's morphological opening, which follows slopes and shadows exactly.
pub(super) fn remove_shading(sheet: &mut Sheet) {
    let (rows, columns) = (sheet.extent.rows, sheet.extent.columns);
    let mut shade = sheet.values().to_vec();
    for extreme in [f32::min, f32::max] {
        for (length, step) in [(rows, columns), (columns, 1)] {
            let around = |pixel: usize| {
                let (at, reach) = (pixel / step % length, length / 8);
                let run = at.saturating_sub(reach)..length.min(at + reach + 1);
                run.map(|other| shade[pixel - at * step + other * step]).fold(shade[pixel], extreme)
            };
            shade = (0..shade.len()).map(around).collect();
        }
    }
    sheet.values_mut().iter_mut().zip(shade).for_each(|(ink, shade)| *ink -= shade);
}
