//! The sources that are active, both as a list and for looking up.

#[derive(Debug, Clone, Default)]
pub struct Activity {
    sources: Vec<u32>,
    /// A bit for each source up to the highest that has been active.
    words: Vec<u64>,
}

impl Activity {
    /// Replaces the active sources, which must rise.
    pub fn set(&mut self, active: impl Iterator<Item = u32>) {
        self.sources.drain(..).for_each(|source| self.words[source as usize / 64] = 0);
        self.sources.extend(active);
        let needed = self.sources.last().map_or(0, |&last| last as usize / 64 + 1);
        self.words.resize(needed.max(self.words.len()), 0);
        for run in self.sources.chunk_by(|a, b| a / 64 == b / 64) {
            self.words[run[0] as usize / 64] = run.iter().map(|source| 1u64 << (source % 64)).sum();
        }
    }

    pub fn sources(&self) -> &[u32] {
        &self.sources
    }

    pub fn contains(&self, source: u32) -> bool {
        self.words.get(source as usize / 64).is_some_and(|word| word >> (source % 64) & 1 == 1)
    }
}
