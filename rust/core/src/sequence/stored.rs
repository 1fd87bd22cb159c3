//! A sequence memory as plain data. The links between states are worked out again on loading.

use super::graph::{Edge, Graph, NONE, State};
use super::learning::MAX_BATCH;
use super::timing::Timing;
use super::{SequenceMemory, Stream};
use crate::state::State as Stored;
use crate::{Result, ensure};

/// No count, and no square of a duration's logarithm, comes near this.
const LARGEST: f32 = 1e12;

impl SequenceMemory {
    /// All that the memory is.
    pub fn store(&self) -> Stored {
        let (mut stored, Graph { states, edges, .. }) = (Stored::default(), &self.graph);
        let (states, edges) = (|| states.0.iter(), || edges.0.iter());
        stored.set("config", self.config);
        stored.set("stream", self.stream);
        stored.set("steps", self.steps);
        stored.set("last_forgot", self.last_forgot);
        stored.set_array("parents", states().map(|state| state.parent));
        stored.set_array("orders", states().map(|state| state.order));
        stored.set_array("latest", states().map(|state| state.latest));
        stored.set_array("seen", states().map(|state| state.seen));
        stored.set_array("totals", states().flat_map(|state| [state.total, state.ends]));
        stored.set_array("weights", states().flat_map(|state| [state.stop, state.streak]));
        let timing = |Timing { count, mean, variance }| [count, mean, variance];
        stored.set_array("timings", states().flat_map(|state| timing(state.timing)));
        stored.set_array("symbols", edges().map(|edge| edge.symbol.cast_unsigned()));
        stored.set_array(
            "links",
            edges().flat_map(|edge| [edge.from, edge.to, edge.led_to, edge.pending]),
        );
        stored.set_array("counts", edges().map(|edge| edge.count));

        stored
    }

    /// The memory that [`Self::store`] described.
    pub fn restore(mut stored: Stored) -> Result<Self> {
        let mut memory = Self::new(stored.get("config")?)?;
        let (steps, last_forgot): (u64, u64) = (stored.get("steps")?, stored.get("last_forgot")?);
        ensure!(last_forgot <= steps && steps < 1 << 63, "the count of steps is impossible");
        let (states, stream) = (states(&mut stored, steps)?, stored.get::<Stream>("stream")?);
        ensure!(states.len() <= memory.config.max_states as usize, "there are too many states");
        ensure!(
            (stream.state as usize) < states.len()
                && stream.pace.mean.abs() <= LARGEST.into()
                && (0.0..=LARGEST.into()).contains(&stream.pace.variance),
            "the stream is in an impossible state"
        );
        memory.graph = Graph::assemble(states, edges(&mut stored)?)?;
        for (id, state) in (0..).zip(&memory.graph.states.0) {
            let counts = memory.graph.transitions(id).map(|edge| memory.graph.edges[edge].count);
            let sum: f64 = counts.map(f64::from).sum();
            let slack = 1.0 + 0.01 * f64::from(memory.config.horizon);
            ensure!(
                (sum - f64::from(state.total)).abs() <= slack,
                "a total is not its counts' sum"
            );
        }
        Ok(Self { steps, last_forgot, stream, ..memory })
    }
}

fn states(stored: &mut Stored, steps: u64) -> Result<Vec<State>> {
    let parents: Vec<u32> = stored.array("parents")?;
    let count = parents.len();
    let orders: Vec<u32> = stored.array_of("orders", count)?;
    let latest: Vec<u32> = stored.array_of("latest", count)?;
    let seen: Vec<u64> = stored.array_of("seen", count)?;
    let totals: Vec<f32> = stored.finite("totals", 2 * count)?;
    let weights: Vec<f32> = stored.finite("weights", 2 * count)?;
    let timings: Vec<f32> = stored.finite("timings", 3 * count)?;
    let state = |id: usize| {
        let ([total, ends], [stop, streak]) = (totals.as_chunks().0[id], weights.as_chunks().0[id]);
        let [count, mean, variance] = timings.as_chunks().0[id];
        let sizes = [total, ends, count, mean.abs(), variance];
        ensure!(
            sizes.iter().all(|size| (0.0..=LARGEST).contains(size))
                && (0.0..1.0).contains(&stop)
                && (0.0..=1.0).contains(&streak)
                && (parents[id] != NONE || stop == 0.0)
                && seen[id] <= steps,
            "state {id} holds an impossible number"
        );
        let (timing, blank) =
            (Timing { count, mean, variance }, State::new(parents[id], orders[id]));
        Ok(State { total, ends, stop, streak, timing, seen: seen[id], latest: latest[id], ..blank })
    };
    (0..count).map(state).collect()
}

fn edges(stored: &mut Stored) -> Result<Vec<Edge>> {
    let symbols: Vec<u64> = stored.array("symbols")?;
    let links: Vec<u32> = stored.array_of("links", 4 * symbols.len())?;
    let counts: Vec<f32> = stored.finite("counts", symbols.len())?;
    ensure!(counts.iter().all(|&count| count > 0.0), "a transition was never taken");
    ensure!(links.chunks(4).all(|link| link[3] < MAX_BATCH), "a batch of counts is too large");
    let edge = |id: usize| {
        let ([from, to, led_to, pending], count) = (links.as_chunks().0[id], counts[id]);
        Edge { to, count, pending, led_to, ..Edge::new(from, symbols[id].cast_signed()) }
    };
    Ok((0..symbols.len()).map(edge).collect())
}
