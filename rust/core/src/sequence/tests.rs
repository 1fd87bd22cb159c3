use proptest::collection::vec;
use proptest::prelude::*;

use super::graph::NONE;
use super::*;
use crate::testing::seeded;

fn taught(max_states: u32, horizon: u32, sequences: &[Vec<Symbol>]) -> SequenceMemory {
    let mut memory = SequenceMemory::new(Config { max_states, horizon }).unwrap();
    sequences.iter().for_each(|sequence| memory.learn(sequence, &[]).unwrap());
    memory
}

fn sequences(length: usize) -> impl Strategy<Value = Vec<Vec<Symbol>>> {
    (2..6i64).prop_flat_map(move |symbols| vec(vec(0..symbols, 0..length), 1..8))
}

proptest! {
    #![proptest_config(seeded(200))]

    /// While it is young, a memory must hold what a search of everything it saw would find.
    #[test]
    fn counts_are_those_of_a_naive_search(sequences in sequences(12)) {
        let graph = taught(4096, 4096, &sequences).graph;
        let plain = |sequence: &Vec<Symbol>| sequence.windows(3).all(|w| w[0] != w[1] && w[0] != w[2]);
        for length in 0..=if sequences.iter().all(plain) { 3 } else { 1 } {
            let windows = || sequences.iter().flat_map(|sequence| sequence.windows(length + 1));
            for window in windows() {
                let state = window[..length].iter().fold(ROOT, |at, &s| graph.next(at, s));
                let edge = graph.find(state, window[length]).unwrap();
                let found = windows().filter(|&other| other == window).count();
                prop_assert_eq!(graph.edges[edge].count, found as f32);
            }
        }
    }

    #[test]
    fn links_stay_true_through_splitting_and_forgetting(
        sequences in sequences(300), cap in 8..200u32, horizon in 2..100u32,
    ) {
        let memory = taught(cap, horizon, &sequences);
        let (graph, restored) = (&memory.graph, SequenceMemory::restore(memory.store()).unwrap());
        prop_assert!(graph.states.len() <= cap);
        prop_assert_eq!(format!("{:?}", graph.edges), format!("{:?}", restored.graph.edges));
        prop_assert_eq!(format!("{:?}", graph.states), format!("{:?}", restored.graph.states));
        for edge in graph.edges.0.iter().filter(|edge| edge.to != NONE && edge.up != NONE) {
            let above = graph.edges[edge.up].to;
            prop_assert!(above == edge.to || above == graph.states[edge.to].parent);
        }
    }

    #[test]
    fn remembered_steps_give_the_surprise_of_fresh_ones(sequences in sequences(60)) {
        let mut memory = taught(100, 4096, &[]);
        for lesson in &sequences {
            memory.learn(lesson, &[]).unwrap();
            for sequence in &sequences {
                let fresh = memory.clone().run(sequence, &[], false).unwrap();
                prop_assert_eq!(memory.surprise(sequence).unwrap(), fresh);
            }
        }
    }

    #[test]
    fn hearing_learns_what_running_does(sequences in sequences(200)) {
        let (mut heard, mut run) = (taught(50, 100, &[]), taught(50, 100, &[]));
        for sequence in &sequences {
            heard.hear(sequence).unwrap();
            run.run(sequence, &[], true).unwrap();
        }
        prop_assert_eq!(format!("{:?}", heard.store()), format!("{:?}", run.store()));
    }

    #[test]
    fn one_symbol_has_the_probability_that_it_has_among_all(sequences in sequences(60)) {
        let graph = taught(100, 4096, &sequences).graph;
        prop_assume!(graph.edges.len() > 0);
        for state in 0..graph.states.len() {
            let expected = graph.expect([(state, 1.0)].into_iter());
            for (&symbol, &probability) in &expected {
                prop_assert!((f64::from(graph.follow(state, symbol).0) - probability).abs() < 1e-5);
            }
            let unknown = f64::from(graph.follow(state, -1).0 / prediction::UNKNOWN);
            prop_assert!((expected.values().sum::<f64>() + unknown - 1.0).abs() < 1e-4);
        }
    }
}

#[test]
fn batches_lose_no_count() {
    let symbols: Vec<Symbol> = (0..200_000i64).map(|step| step * step % 1013 % 3).collect();
    let graph = taught(100_000, 1 << 22, &[symbols]).graph;
    let pending: u32 = graph.edges.0.iter().map(|edge| edge.pending).sum();
    assert!(pending > 0);
    assert_eq!(graph.states[ROOT].total + pending as f32, 200_000.0);
}

#[test]
fn only_the_states_that_tell_are_kept() {
    let pair = [vec![0, 1, 2, 3, 4], vec![5, 1, 2, 3, 6]];
    let sequences: Vec<_> = pair.iter().cycle().take(40).cloned().collect();
    assert_eq!(split_states(&sequences, 100).unwrap()[38..], [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9]]);
    assert_eq!(
        split_states(&sequences, 0).unwrap()[38..],
        pair.map(|sequence| { Vec::from_iter(sequence.into_iter().map(|symbol| symbol as u32)) })
    );
}
