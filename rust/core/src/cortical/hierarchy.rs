//! Regions joined in a tree.

use super::{Region, Sdr};
use crate::{Result, ensure};

/// A region over the hierarchies below it. One with nothing below it reads a sensor.
///
/// The regions hold all that is learned, so this only borrows them.
#[derive(Debug)]
pub struct Hierarchy<'a> {
    /// Reads its children's active columns, side by side.
    pub top: &'a mut Region,
    /// The hierarchies below.
    pub children: Vec<Hierarchy<'a>>,
    /// Whether the top's columns go back down to its children.
    pub feedback: bool,
}

impl Hierarchy<'_> {
    /// The size of each sensor's input, from left to right.
    pub fn input_sizes(&self) -> Vec<u32> {
        match &self.children[..] {
            [] => vec![self.top.pooler().input_size()],
            children => children.iter().flat_map(Self::input_sizes).collect(),
        }
    }

    /// Takes one input for each sensor. Returns each region's anomaly score, children first.
    pub fn step(&mut self, inputs: &[&Sdr], learn: bool) -> Result<Vec<f64>> {
        let sizes = Vec::from_iter(inputs.iter().map(|input| input.size()));
        let expected = self.input_sizes();
        ensure!(sizes == expected, "expected inputs of {expected:?} bits, got {sizes:?}");
        let mut anomalies = Vec::new();
        self.ascend(&mut &*inputs, learn, &mut anomalies)?;
        Ok(anomalies)
    }

    fn ascend(
        &mut self,
        inputs: &mut &[&Sdr],
        learn: bool,
        anomalies: &mut Vec<f64>,
    ) -> Result<()> {
        for child in &mut self.children {
            child.ascend(inputs, learn, anomalies)?;
        }
        let input = if self.children.is_empty() {
            Sdr::concatenate(inputs.split_off_first().copied())?
        } else {
            Sdr::concatenate(self.children.iter().map(|child| child.top.active_columns()))?
        };
        anomalies.push(self.top.step(&input, learn)?);
        if self.feedback {
            self.children.iter_mut().try_for_each(|child| child.top.take_feedback(self.top))?;
        }
        Ok(())
    }
}
