//! A borrowed batch of signals of any lengths.

use crate::{Result, ensure};

/// Signals that each lie somewhere in one array, with their channels one after another.
#[derive(Debug, Clone, Copy)]
pub struct Examples<'a> {
    values: &'a [f32],
    spans: &'a [[u64; 2]],
    channels: usize,
}

impl<'a> Examples<'a> {
    /// `spans` has each signal's first index in `values`, and its number of samples.
    pub fn new(values: &'a [f32], spans: &'a [[u64; 2]], channels: usize) -> Result<Self> {
        let fits = |&[start, samples]: &[u64; 2]| {
            let end = samples.saturating_mul(channels as u64).saturating_add(start);
            start < end && end <= values.len() as u64
        };
        ensure!(spans.iter().all(fits), "a signal is empty, or lies outside its array");
        Ok(Self { values, spans, channels })
    }

    /// The number of signals.
    pub fn count(&self) -> usize {
        self.spans.len()
    }

    pub(super) fn check_channels(&self, mut wanted: impl Iterator<Item = usize>) -> Result<()> {
        let channels = self.channels;
        ensure!(wanted.all(|channel| channel < channels), "expected more than {channels} channels");
        Ok(())
    }

    pub(super) fn trace(&self, example: usize, channel: usize) -> &'a [f32] {
        let [start, samples] = self.spans[example].map(|number| number as usize);
        &self.values[start + channel * samples..][..samples]
    }
}
