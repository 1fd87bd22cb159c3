//! A trained level: a grid of nodes, and its upward pass.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::fields::{Fields, Scene};
use super::pooling::Pooling;
use super::sheet::{Extent, Sheet};
use crate::node::{MAX_GROUPS, Memory, Node, Rule};
use crate::simd::{Floats, LANES, Simd, reset};
use crate::state::State;
use crate::{Result, ensure};

/// The most floats in a level's output.
const MAX_OUTPUT: usize = 1 << 24;

/// The arrangement of a level's nodes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// The rows and columns of the level below that a node sees.
    pub field: [usize; 2],
    /// How far apart nodes are.
    pub stride: [usize; 2],
    /// Whether one node serves every place, or each place has its own.
    pub shared: bool,
    /// How many nodes apart the cells of pooled beliefs are.
    pub pool: [usize; 2],
    /// How coincidences' likelihoods become beliefs in groups.
    pub rule: Rule,
}

#[derive(Debug, Clone)]
pub(super) struct Level {
    pub layout: Layout,
    pub fields: Fields,
    pub pooling: Pooling,
    pub nodes: Arc<[Node]>,
}

/// Memory that a level's pass reuses.
#[derive(Default)]
pub(super) struct Workspace {
    pub scene: Scene,
    pub patterns: Vec<Floats>,
    pub likelihoods: Vec<Floats>,
    pub beliefs: Vec<Floats>,
}

impl Layout {
    pub(super) fn fields(&self, input: Extent) -> Result<Fields> {
        ensure!(!self.pool.contains(&0), "pool must be at least 1, got {:?}", self.pool);
        ensure!(
            self.shared || self.pool == [1, 1],
            "separate nodes have groups of their own, which cannot be pooled; use shared=True or pool=1"
        );
        Fields::new(input, self.field, self.stride)
    }

    /// The number of nodes that learn.
    pub(super) fn nodes(&self, fields: &Fields) -> usize {
        if self.shared { 1 } else { fields.places() }
    }
}

impl Level {
    pub fn new(layout: Layout, input: Extent, memories: Vec<Memory>) -> Result<Self> {
        let fields = layout.fields(input)?;
        let last_group = memories.iter().flat_map(|memory| &memory.groups).max();
        // A sheet with one channel would be taken for ink.
        let groups = last_group.map_or(0, |&group| group as usize + 1).clamp(2, MAX_GROUPS);
        let node = |memory| Node::new(memory, fields.node_input(), groups, layout.rule);
        let nodes = memories.into_iter().map(node).collect::<Result<_>>()?;
        Self::assemble(layout, fields, groups, nodes)
    }

    /// The same nodes under another amount of pooling.
    pub fn pooled(&self, pool: [usize; 2]) -> Result<Self> {
        let layout = Layout { pool, ..self.layout };
        Self::assemble(
            layout,
            layout.fields(self.fields.input)?,
            self.output().channels,
            self.nodes.clone(),
        )
    }

    fn assemble(layout: Layout, fields: Fields, groups: usize, nodes: Arc<[Node]>) -> Result<Self> {
        let pooling = Pooling::new(fields.grid, layout.pool, groups);
        let size = pooling.output.cells() * pooling.output.depth();
        ensure!(
            size <= MAX_OUTPUT,
            "a level may give {MAX_OUTPUT} beliefs, and this one gives {size}"
        );
        Ok(Self { layout, fields, pooling, nodes })
    }

    pub fn output(&self) -> Extent {
        self.pooling.output
    }

    /// How many active places one node can take at a time.
    pub fn places_at_once(&self) -> usize {
        if self.layout.shared { LANES } else { 1 }
    }

    /// The node that serves `place`.
    #[inline(always)]
    pub fn node_at(&self, place: usize) -> &Node {
        &self.nodes[if self.layout.shared { 0 } else { place }]
    }

    /// Writes the pooled beliefs that `input` gives rise to.
    #[inline(always)]
    pub fn infer<S: Simd>(&self, s: S, input: &Sheet, work: &mut Workspace, output: &mut Sheet) {
        self.fields.open(s, input, &mut work.scene);
        output.blank(self.output());
        reset(&mut work.beliefs, self.output().depth());
        for active in work.scene.active.chunks(self.places_at_once()) {
            self.fields.gather(s, &work.scene, active, &mut work.patterns);
            let node = self.node_at(self.fields.place(active[0]));
            node.believe(
                s,
                &mut work.patterns,
                active.len(),
                &mut work.likelihoods,
                &mut work.beliefs[..self.output().channels],
            );
            let mut strengths = Floats::default();
            strengths.iter_mut().zip(active).for_each(|(strength, node)| *strength = node.strength);
            for (vector, groups) in work.beliefs.as_chunks::<LANES>().0.iter().enumerate() {
                let mut square = *groups;
                for beliefs in &mut square {
                    *beliefs = s.floats(s.mul(s.load(beliefs), s.load(&strengths)));
                }
                s.transpose(bytemuck::cast_mut(&mut square));
                for (node, beliefs) in active.iter().zip(&square) {
                    self.pooling.add(s, [node.row, node.column], vector, beliefs, output);
                }
            }
        }
    }

    pub fn store(&self) -> State {
        let mut state = State::default();
        state.set("layout", self.layout);
        for (index, node) in self.nodes.iter().enumerate() {
            state.nest(&format!("node{index}"), node.memory.store());
        }
        state
    }

    pub fn restore(mut state: State, input: Extent) -> Result<Self> {
        let layout: Layout = state.get("layout")?;
        let fields = layout.fields(input)?;
        let (width, pixels) = (fields.width(), fields.appearance_pixels());
        let memory = |index| Memory::restore(state.part(&format!("node{index}")), width, pixels);
        Self::new(layout, input, (0..layout.nodes(&fields)).map(memory).collect::<Result<_>>()?)
    }
}
