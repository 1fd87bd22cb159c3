//! Samples as WFDB and EDF files pack them: frames, in which each channel has a run of integers.

use crate::simd::{Backend, vectorised};
use crate::{Result, ensure};

/// How many values are unpacked before they are calibrated, while they are still in the cache.
const TILE: usize = 2048;

/// Signed little-endian integers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    /// Two in three bytes, of which the middle one has the high bits of both: WFDB's format 212.
    Twelve,
    /// Each in two bytes.
    Sixteen,
    /// Each in three bytes.
    TwentyFour,
}

/// Turns a channel's integers into physical values, rounding just as each format's library does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Calibration {
    /// `(integer + offset) / gain` in single precision. The lowest integer marks a gap.
    Wfdb,
    /// `(integer + offset) * gain` in double precision.
    Edf,
}

/// One of the channels to read.
#[derive(Debug, Clone, Copy)]
pub struct Channel {
    /// The place of its first integer in a frame.
    pub place: usize,
    /// See [`Calibration`].
    pub offset: f64,
    /// See [`Calibration`].
    pub gain: f64,
}

/// Where some channels lie in a file's frames, and what their integers mean.
#[derive(Debug, Clone)]
pub struct Frames {
    packing: Packing,
    calibration: Calibration,
    length: usize,
    run: usize,
    places: Vec<usize>,
    /// The offset and gain of each value in a tile, so that calibrating one is a flat loop.
    double: [Vec<f64>; 2],
    single: [Vec<f32>; 2],
}

impl Packing {
    /// The packing of integers with so many bits.
    pub fn of(bits: usize) -> Result<Self> {
        ensure!(matches!(bits, 12 | 16 | 24), "expected 12, 16 or 24 bits a sample, got {bits}");
        Ok([Self::Twelve, Self::Sixteen, Self::TwentyFour][bits / 8 - 1])
    }

    fn count(self, bytes: &[u8]) -> usize {
        match self {
            Self::Twelve => bytes.len() / 3 * 2,
            Self::Sixteen => bytes.len() / 2,
            Self::TwentyFour => bytes.len() / 3,
        }
    }

    fn lowest(self) -> f32 {
        match self {
            Self::Twelve => -2048.0,
            Self::Sixteen => -32_768.0,
            Self::TwentyFour => -8_388_608.0,
        }
    }

    /// The integers from `first` on, as many as fill `out`.
    #[inline(always)]
    fn unpack(self, bytes: &[u8], first: usize, out: &mut [f32]) {
        match self {
            Self::Twelve => {
                let triples = &bytes.as_chunks().0[first / 2..];
                let (odd, even) = out.split_at_mut((first % 2).min(out.len()));
                let (pairs, last) = even.as_chunks_mut::<2>();
                for (pair, &triple) in pairs.iter_mut().zip(&triples[odd.len()..]) {
                    *pair = twelves(triple);
                }
                if let [value] = last {
                    *value = twelves(triples[odd.len() + pairs.len()])[0];
                }
                if let [value] = odd {
                    *value = twelves(triples[0])[1];
                }
            }
            Self::Sixteen => {
                for (value, &pair) in out.iter_mut().zip(&bytes.as_chunks().0[first..]) {
                    *value = f32::from(i16::from_le_bytes(pair));
                }
            }
            Self::TwentyFour => {
                for (value, &[a, b, c]) in out.iter_mut().zip(&bytes.as_chunks().0[first..]) {
                    *value = (i32::from_le_bytes([0, a, b, c]) >> 8) as f32;
                }
            }
        }
    }
}

#[inline(always)]
fn twelves([first, both, second]: [u8; 3]) -> [f32; 2] {
    let (low, high) = (i16::from_le_bytes([first, both]), i16::from_le_bytes([0, both]));
    [f32::from(low << 4 >> 4), f32::from((high >> 4 & !0xff) | i16::from(second))]
}

impl Frames {
    /// Frames of `length` integers, of which each of the `channels` has a `run`.
    pub fn new(
        packing: Packing,
        calibration: Calibration,
        length: usize,
        run: usize,
        channels: &[Channel],
    ) -> Result<Self> {
        let fits = |channel: &Channel| run <= length && channel.place <= length - run;
        ensure!(
            run > 0 && !channels.is_empty() && channels.iter().all(fits),
            "expected channels that lie within a frame of {length} samples"
        );
        let tile = || channels.iter().cycle().take(TILE.next_multiple_of(channels.len()));
        let double: [Vec<f64>; 2] =
            [tile().map(|c| c.offset).collect(), tile().map(|c| c.gain).collect()];
        let single = double.each_ref().map(|values| values.iter().map(|&v| v as f32).collect());
        let places = channels.iter().map(|channel| channel.place).collect();
        Ok(Self { packing, calibration, length, run, places, double, single })
    }

    /// The shape (samples, channels) of the whole frames in `bytes`.
    pub fn shape(&self, bytes: &[u8]) -> [usize; 2] {
        [self.packing.count(bytes) / self.length * self.run, self.places.len()]
    }

    /// Fills `out`, which has that shape, with physical values.
    pub fn decode(&self, bytes: &[u8], out: &mut [f32]) -> Result<()> {
        let [samples, width] = self.shape(bytes);
        ensure!(out.len() == samples * width, "expected room for {samples} by {width} values");
        vectorised!(Backend::current(), |_simd| self.fill(bytes, out));
        Ok(())
    }

    #[inline(always)]
    fn fill(&self, bytes: &[u8], out: &mut [f32]) {
        let width = self.places.len();
        let in_order = self.length == self.run * width
            && (self.run == 1 || width == 1)
            && self.places.iter().copied().eq(0..width);
        let (frame, mut unpacked) = (self.run * width, Vec::new());
        let frames = (TILE / frame).max(1);
        for (index, tile) in out.chunks_mut(frames * frame).enumerate() {
            let first = index * frames * self.length;
            if in_order {
                self.packing.unpack(bytes, first, tile);
            } else {
                self.interleave(bytes, first, tile, &mut unpacked);
            }
            for values in tile.chunks_mut(self.single[0].len()) {
                self.calibrate(values);
            }
        }
    }

    #[inline(always)]
    fn interleave(&self, bytes: &[u8], first: usize, out: &mut [f32], unpacked: &mut Vec<f32>) {
        let width = self.places.len();
        if self.run == 1 {
            unpacked.resize(out.len() / width * self.length, 0.0);
            self.packing.unpack(bytes, first, unpacked);
            for (column, &place) in self.places.iter().enumerate() {
                for (row, frame) in out.chunks_mut(width).zip(unpacked.chunks(self.length)) {
                    row[column] = frame[place];
                }
            }
            return;
        }
        unpacked.resize(self.run, 0.0);
        for (frame, rows) in out.chunks_exact_mut(self.run * width).enumerate() {
            for (column, &place) in self.places.iter().enumerate() {
                self.packing.unpack(bytes, first + frame * self.length + place, unpacked);
                for (row, &value) in rows.chunks_exact_mut(width).zip(&*unpacked) {
                    row[column] = value;
                }
            }
        }
    }

    #[inline(always)]
    fn calibrate(&self, values: &mut [f32]) {
        match self.calibration {
            Calibration::Wfdb => {
                let ([offsets, gains], gap) = (&self.single, self.packing.lowest());
                for ((value, offset), gain) in values.iter_mut().zip(offsets).zip(gains) {
                    let physical = (*value + offset) / gain;
                    *value = if *value == gap { f32::NAN } else { physical };
                }
            }
            Calibration::Edf => {
                let [offsets, gains] = &self.double;
                for ((value, offset), gain) in values.iter_mut().zip(offsets).zip(gains) {
                    *value = ((f64::from(*value) + offset) * gain) as f32;
                }
            }
        }
    }
}
