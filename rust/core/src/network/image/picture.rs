//! Grey pictures, borrowed from the caller.

use crate::Rows;
use crate::simd::prefetch;

/// A picture of any size, in either polarity.
#[derive(Debug, Clone, Copy)]
pub enum Picture<'a> {
    /// Grey levels from 0 to 255.
    Bytes(Rows<'a, u8>),
    /// Grey levels on any scale.
    Floats(Rows<'a, f32>),
}

/// Evaluates `body` with `pixels` bound to the picture's rows, whichever their type.
macro_rules! with_pixels {
    ($picture:expr, |$pixels:ident| $body:expr) => {
        match $picture {
            $crate::network::Picture::Bytes($pixels) => $body,
            $crate::network::Picture::Floats($pixels) => $body,
        }
    };
}
pub(super) use with_pixels;

impl Picture<'_> {
    /// Asks for the start of the picture to be brought into the cache.
    pub(super) fn prefetch(self) {
        let bytes: &[u8] = with_pixels!(self, |pixels| bytemuck::cast_slice(pixels.values()));
        (0..bytes.len().min(1 << 14)).step_by(64).for_each(|index| prefetch(bytes, index));
    }

    /// Height and width.
    pub fn shape(self) -> [usize; 2] {
        with_pixels!(self, |pixels| [pixels.len(), pixels.width()])
    }
}
