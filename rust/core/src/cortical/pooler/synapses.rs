//! The synapses from inputs to columns, laid out twice: for learning and for counting overlaps.

use std::array;

use crate::cortical::ROUNDING;
use crate::cortical::lanes::{LANE_MASKS, set_lanes};
use crate::cortical::paged::Paged;

/// How many neighbouring inputs share a [`Block`].
pub const BLOCK: usize = 32;
/// How many columns have their overlaps counted together: one cache line of bits.
const BAND: usize = 512;

type Band = [u64; BAND / 64];

/// One column's synapses from a run of inputs. Learning is the same sum on every lane.
#[derive(Debug, Clone)]
struct Block {
    /// NaN where there is no synapse: it stays NaN under learning and is never connected.
    permanences: [f32; BLOCK],
    index: u32,
    connected: u32,
}

/// The synapses that one column may use.
#[derive(Debug, Clone, Default)]
pub struct Pool(Vec<Block>);

impl Pool {
    /// A pool of the given inputs, which must rise, and their permanences.
    pub fn new(synapses: &[(u32, f32)]) -> Self {
        let blocks =
            synapses.chunk_by(|a, b| a.0 / BLOCK as u32 == b.0 / BLOCK as u32).map(|run| {
                let mut permanences = [f32::NAN; BLOCK];
                for &(input, permanence) in run {
                    permanences[input as usize % BLOCK] = permanence;
                }
                Block { permanences, index: run[0].0 / BLOCK as u32, connected: 0 }
            });
        let mut blocks = Vec::from_iter(blocks);
        blocks.shrink_to_fit();
        Self(blocks)
    }

    /// Each synapse's input and permanence.
    pub fn synapses(&self) -> impl Iterator<Item = (u32, f32)> {
        let lanes = self.0.iter().flat_map(|b| (b.index * BLOCK as u32..).zip(b.permanences));
        lanes.filter(|(_, permanence)| !permanence.is_nan())
    }

    pub fn permanence(&self, input: u32) -> Option<f32> {
        let place =
            self.0.binary_search_by_key(&(input / BLOCK as u32), |block| block.index).ok()?;
        Some(self.0[place].permanences[input as usize % BLOCK]).filter(|p| !p.is_nan())
    }

    pub fn connected_inputs(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(Block::connected_inputs)
    }

    pub fn connected_count(&self) -> u32 {
        self.0.iter().map(|block| block.connected.count_ones()).sum()
    }
}

impl Block {
    fn connected_inputs(&self) -> impl Iterator<Item = usize> {
        set_lanes(self.connected).map(|lane| self.index as usize * BLOCK + lane)
    }

    /// Adds `changes`, and returns the lanes that crossed the threshold.
    #[inline(always)]
    fn adapt(&mut self, changes: &[f32; BLOCK], threshold: f32) -> u32 {
        const LANE_BITS: [u32; BLOCK] = {
            let (mut bits, mut lane) = ([1; BLOCK], 0);
            while lane < BLOCK {
                bits[lane] <<= lane;
                lane += 1;
            }
            bits
        };
        let mut connected = 0;
        for ((permanence, change), bit) in self.permanences.iter_mut().zip(changes).zip(LANE_BITS) {
            *permanence = (*permanence + change).clamp(0.0, 1.0);
            connected |= bit & u32::from(*permanence >= threshold).wrapping_neg();
        }
        std::mem::replace(&mut self.connected, connected) ^ connected
    }
}

#[derive(Debug, Clone)]
pub struct Synapses {
    pools: Vec<Pool>,
    /// For each band of columns and each input, a bit for each column that is connected to it.
    connected: Paged<Band>,
    inputs: usize,
    threshold: f32,
    /// Room for the inputs of one column whose synapses have just crossed the threshold.
    crossed: Vec<u32>,
}

impl Synapses {
    /// Columns with no synapses yet.
    pub fn new(inputs: usize, columns: usize, connected_permanence: f32) -> Self {
        Self {
            pools: vec![Pool::default(); columns],
            connected: Paged::default(),
            inputs,
            threshold: connected_permanence - ROUNDING,
            crossed: Vec::new(),
        }
    }

    pub fn pools(&self) -> &[Pool] {
        &self.pools
    }

    pub fn replace(&mut self, column: usize, fresh: Pool) {
        self.crossed.resize(self.crossed.len().max(fresh.0.len() * BLOCK), 0);
        let old = std::mem::replace(&mut self.pools[column], fresh);
        flip(&mut self.connected, self.inputs, column, old.connected_inputs());
        self.raise(column, 0.0);
    }

    /// Adds `amount` to all of a column's permanences.
    pub fn raise(&mut self, column: usize, amount: f32) {
        let changes = [amount; BLOCK];
        self.adapt(column, |_| &changes);
    }

    /// Adds to a column's permanences the changes for each block of inputs.
    #[inline(always)]
    pub fn adapt<'a>(&mut self, column: usize, changes: impl Fn(usize) -> &'a [f32; BLOCK]) {
        // Few lanes of a block cross, but how few is unpredictable. Writing down this many every
        // time, and then overwriting the excess, costs less than the missed branches would.
        const USUAL: usize = 4;
        let (crossed, threshold, mut found) = (&mut self.crossed[..], self.threshold, 0);
        for block in &mut self.pools[column].0 {
            let mut lanes = block.adapt(changes(block.index as usize), threshold);
            let (first, count) = (block.index * BLOCK as u32, lanes.count_ones() as usize);
            let mut note = |slot: &mut u32| {
                *slot = first + lanes.trailing_zeros();
                lanes &= lanes.wrapping_sub(1);
            };
            let slots = &mut crossed[found..][..BLOCK];
            slots[..USUAL].iter_mut().for_each(&mut note);
            if count > USUAL {
                slots[USUAL..count].iter_mut().for_each(note);
            }
            found += count;
        }
        let inputs = crossed[..found].iter().map(|&input| input as usize);
        flip(&mut self.connected, self.inputs, column, inputs);
    }

    /// For each column, how many of the `active` inputs it is connected to, up to 65,535.
    ///
    /// The counters are bit-sliced: plane `p` holds bit `p` of a whole band's counts, so adding an
    /// input to 512 counters is a few logical operations on each plane.
    pub fn overlaps(&self, active: &[u32]) -> Vec<u16> {
        let bit_length = |n: usize| (usize::BITS - n.leading_zeros()) as usize;
        let mut overlaps = vec![0; self.pools.len().next_multiple_of(BAND)];
        let mut planes = vec![Band::default(); bit_length(active.len())];
        for (band, counts) in overlaps.chunks_mut(BAND).enumerate() {
            planes.fill(Band::default());
            for (added, &input) in active.iter().enumerate() {
                let connected = self.connected.get(band * self.inputs + input as usize);
                let mut carry = *connected.unwrap_or(&[0; _]);
                for plane in &mut planes[..bit_length(added + 1)] {
                    let sum = array::from_fn(|word| plane[word] ^ carry[word]);
                    carry = array::from_fn(|word| plane[word] & carry[word]);
                    *plane = sum;
                }
            }
            for (power, plane) in planes.iter().enumerate() {
                let worth = 1u16.checked_shl(power as u32).unwrap_or(u16::MAX);
                let bytes = plane.iter().flat_map(|word| word.to_le_bytes());
                for (counts, byte) in counts.as_chunks_mut::<8>().0.iter_mut().zip(bytes) {
                    let masks = &LANE_MASKS[usize::from(byte)];
                    *counts = array::from_fn(|lane| counts[lane] | masks[lane] & worth);
                }
            }
        }
        overlaps.truncate(self.pools.len());
        overlaps
    }
}

/// Connects or disconnects each of a column's `changed` inputs.
#[inline(always)]
fn flip(
    connected: &mut Paged<Band>,
    inputs: usize,
    column: usize,
    changed: impl Iterator<Item = usize>,
) {
    let (first, word) = (column / BAND * inputs, column % BAND / 64);
    changed.for_each(|input| connected.entry(first + input)[word] ^= 1 << (column % 64));
}
