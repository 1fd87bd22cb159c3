//! The states and their transitions.
//!
//! A state stands for a context: the last few symbols. Its parent stands for a shorter ending of
//! that context, and the root for none. A transition that leads nowhere leaves the choice of the
//! next state to the same transition of the parent. This is a suffix automaton that grows only
//! where it is worth it.

use std::hash::BuildHasher;
use std::iter::successors;
use std::ops::{Index, IndexMut};

use hashbrown::{DefaultHashBuilder, HashTable};

use super::Symbol;
use super::timing::Timing;
use crate::{Error, Result, ensure};

/// A state's number.
pub(super) type StateId = u32;
/// A transition's number.
pub(super) type EdgeId = u32;

/// No state, or no transition.
pub(super) const NONE: u32 = u32::MAX;
/// The state that knows no context.
pub(super) const ROOT: StateId = 0;
/// The state before a sequence's first symbol.
pub(super) const START: StateId = 1;
/// The longest context.
pub(super) const MAX_ORDER: u32 = 1 << 24;
/// About this many transitions fit in the processor's cache.
const CACHED: u32 = 1 << 15;
/// The chance, before any evidence, that a state's clones know no more than it does.
const PRIOR_STOP: f32 = 0.3;

/// It fills one cache line.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub(super) struct State {
    /// The sum of its transitions' counts.
    pub total: f32,
    /// The counts that it keeps for surprises; see [`Self::spare_for`].
    pub spare: f32,
    /// How many transitions it has.
    pub degree: u32,
    /// The chance that its clones know no more than it does.
    pub stop: f32,
    /// The step at which it was last the current state.
    pub seen: u64,
    pub parent: StateId,
    /// The length of its longest context.
    pub order: u32,
    /// Its newest transition.
    pub newest: EdgeId,
    /// The transition that spells its longest context.
    pub entry: EdgeId,
    /// The transition that it took when it was last the current state.
    pub latest: EdgeId,
    /// The probability that it would take that transition as many times running as it has.
    pub streak: f32,
    /// How many sequences ended in it.
    pub ends: f32,
    /// How long the element that leads into it lasts.
    pub timing: Timing,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Edge {
    pub symbol: Symbol,
    pub from: StateId,
    pub to: StateId,
    /// The parent's transition on the same symbol.
    pub up: EdgeId,
    /// The next older transition of the same state.
    pub older: EdgeId,
    pub count: f32,
    /// How often it has been taken since it was last counted, and where it led then.
    pub pending: u32,
    pub led_to: StateId,
}

#[derive(Debug, Clone)]
pub(super) struct Table<T>(pub Vec<T>);

#[derive(Debug, Clone)]
pub(super) struct Graph {
    pub states: Table<State>,
    pub edges: Table<Edge>,
    index: HashTable<EdgeId>,
    hasher: DefaultHashBuilder,
}

impl State {
    pub fn new(parent: StateId, order: u32) -> Self {
        Self {
            total: 0.0,
            spare: Self::spare_for(parent, 0),
            degree: 0,
            stop: if parent == NONE { 0.0 } else { PRIOR_STOP },
            streak: 1.0,
            seen: 0,
            parent,
            order,
            newest: NONE,
            entry: NONE,
            latest: NONE,
            ends: 0.0,
            timing: Timing::default(),
        }
    }
}

impl Edge {
    pub fn new(from: StateId, symbol: Symbol) -> Self {
        Self { symbol, from, to: NONE, up: NONE, older: NONE, count: 0.0, pending: 0, led_to: NONE }
    }
}

impl Graph {
    pub fn new() -> Self {
        Self::unconnected(vec![State::new(NONE, 0), State::new(ROOT, 1)], 0)
    }

    fn unconnected(states: Vec<State>, room: usize) -> Self {
        Self {
            states: Table(states),
            edges: Table(Vec::with_capacity(room)),
            index: HashTable::with_capacity(room),
            hasher: DefaultHashBuilder::default(),
        }
    }

    /// Checks the states and transitions, and works out the links between them.
    pub fn assemble(mut states: Vec<State>, edges: Vec<Edge>) -> Result<Self> {
        let is = |state: Option<&State>, parent, order| {
            state.is_some_and(|state| (state.parent, state.order) == (parent, order))
        };
        ensure!(is(states.first(), NONE, 0) && is(states.get(1), ROOT, 1), "there is no root");
        let under_its_parent = |state: &State| {
            let parent = states.get(state.parent as usize);
            parent.is_some_and(|parent| parent.order < state.order) && state.order <= MAX_ORDER
        };
        ensure!(states[1..].iter().all(under_its_parent), "a state has no proper parent");
        for state in &mut states {
            (state.degree, state.newest, state.entry) = (0, NONE, NONE);
        }
        let (known, mut graph) = (states.len() as u32, Self::unconnected(states, edges.len()));
        for edge in edges {
            let leads_on = (START + 1..known).contains(&edge.to);
            let led_on = edge.led_to < known || edge.led_to == NONE;
            ensure!(
                edge.from < known && led_on && (leads_on || edge.to == NONE),
                "a transition is astray"
            );
            ensure!(graph.find(edge.from, edge.symbol).is_none(), "a transition is there twice");
            let id = graph.add_edge(edge);
            graph.states[edge.from].degree += 1;
            if leads_on && graph.states[edge.to].order == graph.states[edge.from].order + 1 {
                graph.states[edge.to].entry = id;
            }
        }
        for id in 0..graph.edges.len() {
            let Edge { from, symbol, .. } = graph.edges[id];
            graph.edges[id].up = match graph.states[from].parent {
                NONE => NONE,
                parent => graph.find(parent, symbol).ok_or_else(|| {
                    Error::Invalid("a state has a transition that its parent lacks".into())
                })?,
            };
        }
        for state in &mut graph.states.0 {
            state.spare = State::spare_for(state.parent, state.degree);
        }
        Ok(graph)
    }

    #[inline]
    pub fn find(&self, from: StateId, symbol: Symbol) -> Option<EdgeId> {
        let same = |&id: &EdgeId| self.edges[id].from == from && self.edges[id].symbol == symbol;
        self.index.find(self.hasher.hash_one((from, symbol)), same).copied()
    }

    /// The transition on `symbol` of `state` or, failing that, of its nearest ancestor.
    #[inline]
    pub fn find_nearest(&self, state: StateId, symbol: Symbol) -> Option<EdgeId> {
        self.lineage(state).find_map(|state| self.find(state, symbol))
    }

    /// Where `symbol` leads from `state`.
    pub fn next(&self, state: StateId, symbol: Symbol) -> StateId {
        self.find_nearest(state, symbol).map_or(ROOT, |edge| self.destination(edge))
    }

    #[inline]
    pub fn destination(&self, edge: EdgeId) -> StateId {
        self.upwards(edge).map(|edge| self.edges[edge].to).find(|&to| to != NONE).unwrap_or(ROOT)
    }

    /// A state, its parent, and so on to the root.
    #[inline]
    pub fn lineage(&self, state: StateId) -> impl Iterator<Item = StateId> {
        successors(Some(state), |&state| some(self.states[state].parent))
    }

    /// A transition, and those of its state's ancestors on the same symbol.
    #[inline]
    pub fn upwards(&self, edge: EdgeId) -> impl Iterator<Item = EdgeId> {
        successors(Some(edge), |&edge| some(self.edges[edge].up))
    }

    /// A state's transitions, the newest first.
    pub fn transitions(&self, state: StateId) -> impl Iterator<Item = EdgeId> {
        successors(some(self.states[state].newest), |&edge| some(self.edges[edge].older))
    }

    /// The symbols that have always come before `state`, the latest first.
    pub fn context(&self, state: StateId) -> impl Iterator<Item = Symbol> {
        let entry = |state| some(self.states[state].entry).map(|edge| &self.edges[edge]);
        successors(entry(state), move |edge| entry(edge.from)).map(|edge| edge.symbol)
    }

    /// Changes a state and all its ancestors.
    pub fn update_lineage(&mut self, mut state: StateId, mut change: impl FnMut(&mut State)) {
        while state != NONE {
            change(&mut self.states[state]);
            state = self.states[state].parent;
        }
    }

    /// The transition of `state` on `symbol`. It and its ancestors get one where they have none.
    #[inline]
    pub fn connect(&mut self, state: StateId, symbol: Symbol) -> EdgeId {
        // Most steps go the way that they went last time, which spares a search in a large table.
        let latest = self.states[state].latest;
        let again = |edge: &Edge| edge.from == state && edge.symbol == symbol;
        if self.edges.len() > CACHED && self.edges.0.get(latest as usize).is_some_and(again) {
            return latest;
        }
        self.find(state, symbol).unwrap_or_else(|| {
            let first = self.add_edge(Edge::new(state, symbol));
            let mut last = first;
            while let Some(parent) = some(self.states[self.edges[last].from].parent) {
                let found = self.find(parent, symbol);
                let up = found.unwrap_or_else(|| self.add_edge(Edge::new(parent, symbol)));
                self.edges[last].up = up;
                if found.is_some() {
                    break;
                }
                last = up;
            }
            first
        })
    }

    /// Gives `edge` a clone of `original` to itself, which has yet to count anything.
    pub fn clone_for(&mut self, edge: EdgeId, original: StateId) -> StateId {
        let order = self.states[self.edges[edge].from].order.max(self.states[original].order) + 1;
        let clone = self.states.push(State::new(original, order));
        self.redirect(edge, NONE, clone);
        clone
    }

    /// The state that `edge` leads to, split first if it has only known a longer context.
    ///
    /// The old state keeps that context and all that it learned there. A copy of it becomes its
    /// parent, and serves what the two contexts have in common.
    #[inline]
    pub fn enter(&mut self, edge: EdgeId) -> StateId {
        let Edge { from, to, .. } = self.edges[edge];
        let (old, order) = (&self.states[to], self.states[from].order + 1);
        if old.order <= order || self.states[old.parent].order >= order {
            return to;
        }
        let State { total, degree, ends, timing, parent, .. } = *old;
        let spare = State::spare_for(parent, degree);
        let copy = State { total, spare, degree, ends, timing, ..State::new(parent, order) };
        let copy = self.states.push(copy);
        (self.states[to].parent, self.states[to].spare) = (copy, State::spare_for(copy, degree));
        let mut next = self.states[to].newest;
        while next != NONE {
            let original = self.edges[next];
            self.edges[next].up =
                self.add_edge(Edge { from: copy, pending: 0, led_to: NONE, ..original });
            next = original.older;
        }
        self.redirect(edge, to, copy);
        copy
    }

    /// Leads `edge`, and those above it that also led to `old`, to `new`.
    fn redirect(&mut self, mut edge: EdgeId, old: StateId, new: StateId) {
        self.states[new].entry = edge;
        while edge != NONE && self.edges[edge].to == old {
            self.edges[edge].to = new;
            edge = self.edges[edge].up;
        }
    }

    fn add_edge(&mut self, edge: Edge) -> EdgeId {
        let Self { states, edges, index, hasher } = self;
        let id = edges.push(Edge { older: states[edge.from].newest, ..edge });
        states[edge.from].newest = id;
        let hash = |&id: &EdgeId| hasher.hash_one((edges[id].from, edges[id].symbol));
        index.insert_unique(hash(&id), id, hash);
        id
    }

    /// The timing of the element that led into `state`, in the longest context that has one.
    pub fn timing(&self, state: StateId) -> Option<Timing> {
        self.lineage(state).map(|id| self.states[id].timing).find(|timing| timing.count > 0.0)
    }

    /// Learns how long the element that led into `state` lasted.
    pub fn learn_duration(&mut self, state: StateId, duration: f64) {
        if state != ROOT {
            let log_duration = duration.ln() as f32;
            self.update_lineage(state, |state| state.timing.add(log_duration));
        }
    }
}

/// `id`, unless it is [`NONE`].
#[inline]
pub(super) fn some(id: u32) -> Option<u32> {
    (id != NONE).then_some(id)
}

impl<T> Table<T> {
    pub fn len(&self) -> u32 {
        self.0.len() as u32
    }

    fn push(&mut self, row: T) -> u32 {
        self.0.push(row);
        self.len() - 1
    }
}

impl<T> Index<u32> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: u32) -> &T {
        &self.0[id as usize]
    }
}

impl<T> IndexMut<u32> for Table<T> {
    #[inline]
    fn index_mut(&mut self, id: u32) -> &mut T {
        &mut self.0[id as usize]
    }
}
