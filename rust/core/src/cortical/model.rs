//! What every model can do: be built from settings, stored and resumed.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Sdr;
use crate::state::{Array, State};
use crate::{Result, ensure};

/// Something that is built from settings, and can be stored and resumed bit for bit.
pub trait Model: Sized {
    /// The settings.
    type Config: Serialize + DeserializeOwned;

    /// A model that has learned nothing. Fails on settings that are out of range.
    fn new(config: Self::Config) -> Result<Self>;

    /// The settings in force.
    fn config(&self) -> &Self::Config;

    /// Adds everything but the settings to `state`.
    fn write(&self, state: &mut State);

    /// Takes what [`Self::write`] added, and checks it. `self` comes straight from [`Self::new`].
    fn read(&mut self, state: &mut State) -> Result<()>;

    /// All that the model is.
    fn store(&self) -> State {
        let mut state = State::default();
        state.set("config", self.config());
        self.write(&mut state);
        state
    }

    /// The model that [`Self::store`] described.
    fn restore(mut state: State) -> Result<Self> {
        let mut model = Self::new(state.get("config")?)?;
        model.read(&mut state)?;
        Ok(model)
    }
}

impl State {
    /// Gives a setting that files from 0.1.0 lack the value that it had in that release.
    pub(super) fn backfill(&mut self, within: &str, name: &str, value: bool) {
        let settings = self.values.get_mut("config").and_then(|config| config.pointer_mut(within));
        if let Some(serde_json::Value::Object(settings)) = settings {
            settings.entry(name).or_insert(value.into());
        }
    }

    /// A count of steps, small enough to go on counting from.
    pub(super) fn get_count(&mut self, name: &str) -> Result<u64> {
        let count = self.get(name)?;
        ensure!(count <= i64::MAX as u64, "{name} is too large: {count}");
        Ok(count)
    }

    /// The array `name`, cut into rows of the given lengths.
    pub(super) fn rows<T>(&mut self, name: &str, lengths: &[u32]) -> Result<Vec<Vec<T>>>
    where
        Vec<T>: TryFrom<Array>,
    {
        let mut all = self.array_of(name, lengths.iter().map(|&n| n as usize).sum())?.into_iter();
        Ok(lengths.iter().map(|&n| all.by_ref().take(n as usize).collect()).collect())
    }

    pub(super) fn set_sdr(&mut self, name: &str, sdr: &Sdr) {
        self.set_array(name, sdr.active().to_vec());
    }

    /// Replaces `sdr` with the stored one, which has the same size.
    pub(super) fn read_sdr(&mut self, name: &str, sdr: &mut Sdr) -> Result<()> {
        *sdr = Sdr::new(sdr.size(), self.array(name)?)?;
        Ok(())
    }

    /// Adds a model whose settings follow from those of its owner.
    pub(super) fn set_part(&mut self, name: &str, model: &impl Model) {
        let mut part = Self::default();
        model.write(&mut part);
        self.nest(name, part);
    }
}
