//! The synapses from inputs to columns, laid out twice: for learning and for counting overlaps.

use std::array;

use crate::cortical::ROUNDING;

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
        self.0.iter().flat_map(|block| block.inputs(block.connected))
    }

    pub fn connected_count(&self) -> u32 {
        self.0.iter().map(|block| block.connected.count_ones()).sum()
    }
}

impl Block {
    /// The inputs of the lanes that are set in `lanes`.
    fn inputs(&self, mut lanes: u32) -> impl Iterator<Item = usize> + use<> {
        let first = self.index as usize * BLOCK;
        (0..lanes.count_ones()).map(move |_| {
            let lane = lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            first + lane
        })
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
    connected: Vec<Band>,
    inputs: usize,
    threshold: f32,
}

impl Synapses {
    /// Columns with no synapses yet.
    pub fn new(inputs: usize, columns: usize, connected_permanence: f32) -> Self {
        Self {
            pools: vec![Pool::default(); columns],
            connected: vec![Band::default(); columns.div_ceil(BAND) * inputs],
            inputs,
            threshold: connected_permanence - ROUNDING,
        }
    }

    pub fn pools(&self) -> &[Pool] {
        &self.pools
    }

    /// A column's pool, and a function that connects or disconnects one of its inputs.
    #[inline(always)]
    fn column(&mut self, column: usize) -> (&mut Pool, impl FnMut(usize)) {
        let bands = &mut self.connected[column / BAND * self.inputs..][..self.inputs];
        let flip = move |input: usize| bands[input][column % BAND / 64] ^= 1 << (column % 64);
        (&mut self.pools[column], flip)
    }

    pub fn replace(&mut self, column: usize, fresh: Pool) {
        let (pool, flip) = self.column(column);
        std::mem::replace(pool, fresh).connected_inputs().for_each(flip);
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
        let threshold = self.threshold;
        let (pool, mut flip) = self.column(column);
        for block in &mut pool.0 {
            let crossed = block.adapt(changes(block.index as usize), threshold);
            block.inputs(crossed).for_each(&mut flip);
        }
    }

    /// For each column, how many of the `active` inputs it is connected to, up to 65,535.
    ///
    /// The counters are bit-sliced: plane `p` holds bit `p` of a whole band's counts, so adding an
    /// input to 512 counters is a few logical operations on each plane.
    pub fn overlaps(&self, active: &[u32]) -> Vec<u16> {
        let bit_length = |n: usize| (usize::BITS - n.leading_zeros()) as usize;
        let mut overlaps = vec![0; self.pools.len().next_multiple_of(BAND)];
        let mut planes = vec![Band::default(); bit_length(active.len())];
        for (bands, counts) in self.connected.chunks(self.inputs).zip(overlaps.chunks_mut(BAND)) {
            planes.fill(Band::default());
            for (added, &input) in active.iter().enumerate() {
                let mut carry = bands[input as usize];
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

/// Each byte with its bits spread over eight lanes, as all ones or all zeros.
static LANE_MASKS: [[u16; 8]; 256] = {
    let (mut masks, mut i) = ([[0; 8]; 256], 0);
    while i < 256 * 8 {
        masks[i / 8][i % 8] = (((i / 8) >> (i % 8)) as u16 & 1).wrapping_neg();
        i += 1;
    }
    masks
};
