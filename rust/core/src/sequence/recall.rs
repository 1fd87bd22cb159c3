//! Recall from a cue that may begin anywhere, be uncertain, or have symbols wrong or missing.
//!
//! The belief is a beam of readings of the cue, each of which has reached a state of its own.

use std::cmp::Reverse;

use super::graph::{EdgeId, Graph, ROOT, START, StateId};
use super::timing::Pace;
use super::{SequenceMemory, Symbol, check_durations};
use crate::{Result, ensure, interrupt};

/// The chance that a cue begins where its sequence does.
const FROM_THE_START: f64 = 0.9;
/// Suspicion blurs the prediction from a clean cue, so there is less of it than in recall.
const IN_PREDICTION: Slips = Slips { wrong: [0.05, 0.0005], leap: 1.0 };
const IN_RECALL: Slips = Slips { wrong: [0.2, 0.01], leap: 0.1 };
/// This many last symbols of a cue must agree with a context for it to correct those before them.
const WITNESSES: usize = 2;
/// A state that has done the same this often has a habit.
const HABIT: f32 = 16.0;
/// A symbol that was never learned is taken at its word only if all else is this much worse.
const STRANGER: f64 = 1e-3;
/// The most readings of a cue, and of the future.
const BEAM: [usize; 2] = [64, 512];
/// Among many symbols there are fewer, so that a step ahead weighs about this many ways on.
const MAX_BRANCHES: usize = 1 << 18;
/// A reading with less of the belief is dropped.
const NEGLIGIBLE: f64 = 1e-7;
/// A reading with less of the belief is not suspected of a further slip.
const UNLIKELY: f64 = 1e-2;
/// A slip may hide any of this many likeliest symbols.
const SUSPECTS: usize = 4;
/// A prediction takes all but this many last elements of its cue at their word.
const DOUBTED: usize = 256;
/// What comes before a reading of no elements.
const OPENING: usize = usize::MAX;
/// The most steps ahead that can be predicted, and the most symbols that can be recalled.
const MAX_AHEAD: usize = 1 << 24;

/// How far a cue is doubted.
#[derive(Debug, Clone, Copy)]
struct Slips {
    /// The chance that a symbol is wrong: if its context rules it out, and otherwise. A symbol
    /// missing before it is half as likely, and its being extra a quarter.
    wrong: [f64; 2],
    /// What is left of a reading that leaps from one learned sequence into another.
    leap: f64,
}

/// What has been observed of a sequence.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cue<'a> {
    /// A symbol for each element.
    pub symbols: &'a [Symbol],
    /// Soft evidence, which replaces the symbols at its positions. These ascend. Each has the
    /// likelihood of some symbols, or of none if nothing is known of the element.
    pub soft: &'a [(usize, Vec<(Symbol, f64)>)],
    /// How long the elements lasted. NaN, or a missing end, stands for unknown.
    pub durations: &'a [f64],
}

/// The sequence that a cue brings to mind.
#[derive(Debug, Clone, PartialEq)]
pub struct Recollection {
    /// What led up to the cue, the cue as it should have been, and what follows.
    pub symbols: Vec<Symbol>,
    /// How long each lasted when it was learned, or NaN.
    pub durations: Vec<f64>,
    /// Where the cue lies among the symbols.
    pub cue: std::ops::Range<usize>,
    /// How many times faster the cue was than what was learned.
    pub tempo: f64,
    /// The share of the belief that this reading of the cue has.
    pub confidence: f64,
}

#[derive(Debug, Clone, Copy)]
struct Reading {
    state: StateId,
    weight: f64,
    pace: Pace,
    /// The reading of one element less from which it came, and the symbols that it added.
    before: usize,
    added: [Option<Symbol>; 2],
}

impl Reading {
    fn at(state: StateId, weight: f64) -> Self {
        Self { state, weight, pace: Pace::default(), before: OPENING, added: [None; 2] }
    }

    fn has_begun(&self) -> bool {
        self.before != OPENING
    }
}

impl Cue<'_> {
    fn check(&self) -> Result<()> {
        let (elements, given) = (self.symbols.len(), self.durations.len());
        ensure!(given <= elements, "expected at most {elements} durations, got {given}");
        for (_, likelihoods) in self.soft {
            let values = || likelihoods.iter().map(|&(_, likelihood)| likelihood);
            ensure!(
                values().all(|value| value.is_finite() && value >= 0.0),
                "soft evidence must be finite and not negative, got {:?}",
                Vec::from_iter(values())
            );
        }
        check_durations(self.durations)
    }

    /// The symbols that an element may be, with likelihoods of at most 1.
    fn evidence(&self, position: usize) -> Vec<(Symbol, f64)> {
        let Ok(found) = self.soft.binary_search_by_key(&position, |soft| soft.0) else {
            return vec![(self.symbols[position], 1.0)];
        };
        let possible = self.soft[found].1.iter().filter(|(_, likelihood)| *likelihood > 0.0);
        let most = possible.clone().fold(0.0, |most, &(_, likelihood)| likelihood.max(most));
        possible.map(|&(symbol, likelihood)| (symbol, likelihood / most)).collect()
    }
}

impl SequenceMemory {
    /// The probability of each known symbol `steps` after the cue or, without one, after the
    /// stream. The likeliest comes first.
    pub fn predict(&self, cue: Option<Cue>, steps: usize) -> Result<Vec<(Symbol, f64)>> {
        ensure!((1..=MAX_AHEAD).contains(&steps), "steps must be 1 to {MAX_AHEAD}, got {steps}");
        let mut belief = self.believe(cue)?;
        for _ in 1..steps {
            belief = self.graph.look_ahead(&belief, BEAM[1]);
            interrupt::check()?;
        }
        let expected = self.graph.expect(belief.iter().map(|r| (r.state, r.weight)));
        let total: f64 = expected.values().sum();
        let mut expected: Vec<_> = expected.into_iter().map(|(s, p)| (s, p / total)).collect();
        expected.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(expected)
    }

    /// How long the last element of the cue, or of the stream, will last at the tempo so far.
    pub fn time_to_next(&self, cue: Option<Cue>) -> Result<Option<f64>> {
        let best = self.believe(cue)?[0];
        Ok(self.graph.timing(best.state).map(|usual| best.pace.stretch(usual)))
    }

    /// Repairs the cue and completes it, with at most `limit` symbols on either side.
    pub fn recall(&self, cue: Cue, limit: usize) -> Result<Recollection> {
        ensure!(limit <= MAX_AHEAD, "limit must be at most {MAX_AHEAD}, got {limit}");
        cue.check()?;
        let (graph, mut belief, mut trail) = (&self.graph, opening(), Vec::new());
        for position in 0..cue.symbols.len() {
            belief = graph.read(&belief, cue, position, IN_RECALL)?;
            trail.push(Vec::from_iter(belief.iter().map(|r| (r.before, r.added))));
        }
        let (best, mut place, mut symbols) = (belief[0], 0, Vec::new());
        for readings in trail.iter().rev() {
            let (before, added) = readings[place];
            symbols.extend(added.into_iter().rev().flatten());
            place = before;
        }
        graph.mend(&mut symbols, best.state);
        symbols.reverse();

        let (repaired, mut state) = (symbols.len(), best.state);
        while let Some(edge) = graph.sequel(state).filter(|_| symbols.len() < repaired + limit) {
            symbols.push(graph.edges[edge].symbol);
            state = graph.destination(edge);
            interrupt::check()?;
        }
        let mut context = graph.context(state);
        let agrees = symbols.iter().rev().all(|&symbol| context.next() == Some(symbol));
        let mut lead_in: Vec<_> = context.take(if agrees { limit } else { 0 }).collect();
        lead_in.reverse();
        let cue = lead_in.len()..lead_in.len() + repaired;
        let symbols = [lead_in, symbols].concat();

        let mut state = START;
        let durations = symbols.iter().map(|&symbol| {
            state = graph.next(state, symbol);
            graph.timing(state).map_or(f64::NAN, |usual| Pace::default().stretch(usual))
        });
        let (durations, tempo) = (durations.collect(), (-best.pace.mean).exp());
        Ok(Recollection { symbols, durations, cue, tempo, confidence: best.weight })
    }

    /// The readings of a cue, or the one of the stream. The likeliest comes first.
    fn believe(&self, cue: Option<Cue>) -> Result<Vec<Reading>> {
        let Some(cue) = cue else {
            let reading = Reading::at(self.stream.state, 1.0);
            return Ok(vec![Reading { pace: self.stream.pace, ..reading }]);
        };
        cue.check()?;
        let first_soft = cue.soft.first().map_or(usize::MAX, |soft| soft.0);
        let trusted = cue.symbols.len().saturating_sub(DOUBTED).min(first_soft);
        let mut belief = opening();
        if trusted > 0 {
            let state = cue.symbols[..trusted].iter().fold(START, |at, &s| self.graph.next(at, s));
            belief = vec![Reading::at(state, 1.0)];
        }
        for position in trusted..cue.symbols.len() {
            belief = self.graph.read(&belief, cue, position, IN_PREDICTION)?;
        }
        Ok(belief)
    }
}

impl Graph {
    /// The belief after one more element of a cue.
    fn read(
        &self,
        belief: &[Reading],
        cue: Cue,
        position: usize,
        slips: Slips,
    ) -> Result<Vec<Reading>> {
        interrupt::check()?;
        let evidence = cue.evidence(position);
        let mut readings = match evidence.is_empty() {
            true => self.look_ahead(belief, BEAM[0]),
            false => self.explain(belief, &evidence, slips),
        };
        if let Some(&duration) = cue.durations.get(position).filter(|d| !d.is_nan()) {
            for reading in &mut readings {
                let usual = reading.added[1].and_then(|_| self.timing(reading.state));
                reading.weight *= reading.pace.observe(usual, duration);
            }
        }
        Ok(narrowed(readings, BEAM[0]))
    }

    /// Every way in which the evidence may have come about, by a slip or not.
    fn explain(
        &self,
        belief: &[Reading],
        evidence: &[(Symbol, f64)],
        slips: Slips,
    ) -> Vec<Reading> {
        let by_chance: f64 = (evidence.iter())
            .map(|&(symbol, likelihood)| likelihood * f64::from(self.follow(ROOT, symbol).0))
            .sum();
        let mut readings = Vec::new();
        for (before, reading) in belief.iter().enumerate() {
            let mut add = |state, chance: f64, added| {
                let weight = reading.weight * chance;
                readings.push(Reading { state, weight, before, added, ..*reading });
            };
            let mut ways = vec![(reading.state, 1.0, None)];
            if reading.weight > UNLIKELY {
                let wrong = slips.wrong[usize::from(!self.rules_out(reading.state, evidence))];
                add(reading.state, wrong / 4.0 * by_chance, [None; 2]);
                for hidden in self.suspects(reading.state) {
                    let (probability, state) = self.follow(reading.state, hidden);
                    add(state, wrong * by_chance * f64::from(probability), [None, Some(hidden)]);
                    // What is missing before a cue's first symbol is no slip.
                    let missed = (state, wrong / 2.0 * f64::from(probability), Some(hidden));
                    ways.extend(reading.has_begun().then_some(missed));
                }
            }
            for (state, chance, missed) in ways {
                for &(symbol, likelihood) in evidence {
                    let (probability, next) = self.follow(state, symbol);
                    let leaps = reading.has_begun() && self.find(state, symbol).is_none();
                    let chance = chance * if leaps { slips.leap } else { 1.0 };
                    let chance = if next == ROOT { STRANGER * chance } else { chance };
                    add(next, chance * likelihood * f64::from(probability), [missed, Some(symbol)]);
                }
            }
        }
        readings
    }

    /// Mends a slip near the start of a cue, which came too early to be noticed, by what has always
    /// led up to the `state` in which the cue ended. The symbols are the latest first.
    fn mend(&self, symbols: &mut Vec<Symbol>, state: StateId) {
        let context = Vec::from_iter(self.context(state).take(symbols.len() + 1));
        let agreed =
            symbols.iter().zip(&context).take_while(|(heard, usual)| heard == usual).count();
        let (heard, usual) = (&symbols[agreed..], &context[agreed..]);
        if agreed < WITNESSES || heard.is_empty() || usual.is_empty() {
            return;
        }
        // A symbol is wrong, missing or extra.
        let fits = |&(out, put): &(usize, usize)| usual[put..].starts_with(&heard[out..]);
        if let Some((out, put)) = [(1, 1), (0, 1), (1, 0)].into_iter().find(fits) {
            symbols.splice(agreed..agreed + out, usual[..put].iter().copied());
        }
    }

    /// Whether the evidence has never followed the last symbol, or breaks a long habit of `state`.
    fn rules_out(&self, state: StateId, evidence: &[(Symbol, f64)]) -> bool {
        let habit = self.states[state].degree == 1 && self.states[state].total >= HABIT;
        evidence.iter().all(|&(symbol, _)| {
            let known_in = self.find_nearest(state, symbol).map(|edge| self.edges[edge].from);
            known_in.is_none_or(|id| id != state && (id == ROOT || habit))
        })
    }

    /// The belief after an element of which nothing is known.
    fn look_ahead(&self, belief: &[Reading], beam: usize) -> Vec<Reading> {
        let (mut readings, symbols) = (Vec::new(), self.states[ROOT].degree.max(1) as usize);
        let beam = beam.min(MAX_BRANCHES / symbols).max(16);
        for (before, reading) in belief.iter().enumerate() {
            let expected = self.expect([(reading.state, reading.weight)].into_iter());
            let total: f64 = expected.values().sum();
            for (symbol, share) in expected {
                let weight = reading.weight * share / total;
                if weight > NEGLIGIBLE {
                    let (state, added) = (self.next(reading.state, symbol), [None, Some(symbol)]);
                    readings.push(Reading { state, weight, before, added, ..*reading });
                }
            }
        }
        if readings.is_empty() {
            readings.push(Reading { before: 0, ..Reading::at(ROOT, 1.0) });
        }
        narrowed(readings, beam)
    }

    /// The commonest symbols after the longest context of `state` that anything has followed.
    fn suspects(&self, state: StateId) -> impl Iterator<Item = Symbol> {
        let informed = self.lineage(state).find(|&id| self.states[id].degree > 0);
        let mut edges: Vec<_> = self.transitions(informed.unwrap_or(ROOT)).collect();
        if edges.len() > SUSPECTS {
            edges.select_nth_unstable_by_key(SUSPECTS, |&edge| Reverse(self.rank(edge)));
        }
        edges.into_iter().take(SUSPECTS).map(|edge| self.edges[edge].symbol)
    }

    /// What has most often come after `state`, unless that is the end of the sequence.
    fn sequel(&self, state: StateId) -> Option<EdgeId> {
        let informed = |&id: &StateId| self.states[id].degree > 0 || self.states[id].ends > 0.0;
        let state = self.lineage(state).find(informed).filter(|&id| id != ROOT)?;
        let commonest = self.transitions(state).max_by_key(|&edge| self.rank(edge))?;
        (self.edges[commonest].count >= self.states[state].ends).then_some(commonest)
    }

    /// Orders transitions by count, and then by age. Positive floats sort as their bits do.
    fn rank(&self, edge: EdgeId) -> (u32, Reverse<EdgeId>) {
        (self.edges[edge].count.to_bits(), Reverse(edge))
    }
}

/// The belief before a cue's first element.
fn opening() -> Vec<Reading> {
    vec![Reading::at(START, FROM_THE_START), Reading::at(ROOT, 1.0 - FROM_THE_START)]
}

/// The likeliest `beam` readings, with weights that sum to 1. Those that reached the same state
/// become one, with the past of the likeliest.
fn narrowed(mut readings: Vec<Reading>, beam: usize) -> Vec<Reading> {
    readings.sort_by(|a, b| a.state.cmp(&b.state).then(b.weight.total_cmp(&a.weight)));
    readings.dedup_by(|other, kept| {
        let same = other.state == kept.state;
        kept.weight += if same { other.weight } else { 0.0 };
        same
    });
    readings.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let least = NEGLIGIBLE * readings[0].weight;
    readings.truncate(beam.min(readings.partition_point(|reading| reading.weight >= least)));
    let total: f64 = readings.iter().map(|reading| reading.weight).sum();
    readings.iter_mut().for_each(|reading| reading.weight /= total);
    readings
}
