//! Models as plain data: named settings and named arrays, whatever their layout in memory.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Error, Result, ensure};

/// Reads settings from JSON. An error names the setting at fault.
pub fn parse<T: DeserializeOwned>(settings: Value) -> Result<T> {
    serde_path_to_error::deserialize(settings).map_err(|error| Error::Invalid(error.to_string()))
}

macro_rules! arrays {
    ($($variant:ident($element:ty)),+) => {
        /// A stored array.
        #[derive(Debug, Clone, PartialEq)]
        pub enum Array {
            $(#[doc = concat!("Of `", stringify!($element), "`.")] $variant(Vec<$element>)),+
        }
        $(
            impl From<Vec<$element>> for Array {
                fn from(values: Vec<$element>) -> Self {
                    Self::$variant(values)
                }
            }
            impl TryFrom<Array> for Vec<$element> {
                type Error = ();
                fn try_from(array: Array) -> std::result::Result<Self, ()> {
                    if let Array::$variant(values) = array { Ok(values) } else { Err(()) }
                }
            }
        )+
    };
}
arrays!(U8(u8), U32(u32), U64(u64), F32(f32), F64(f64));

/// A stored model. The entries of a part have its name and a dot before their own.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct State {
    /// Settings and counters.
    pub values: Map<String, Value>,
    /// What was learned.
    pub arrays: BTreeMap<String, Array>,
}

impl State {
    pub(crate) fn set(&mut self, name: &str, value: impl Serialize) {
        self.values.insert(name.into(), serde_json::json!(value));
    }

    pub(crate) fn get<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        parse(self.values.remove(name).unwrap_or_default())
            .map_err(|error| Error::Invalid(format!("{name}: {error}")))
    }

    pub(crate) fn set_array<T>(&mut self, name: &str, values: impl IntoIterator<Item = T>)
    where
        Vec<T>: Into<Array>,
    {
        self.arrays.insert(name.into(), Vec::from_iter(values).into());
    }

    pub(crate) fn array<T>(&mut self, name: &str) -> Result<Vec<T>>
    where
        Vec<T>: TryFrom<Array>,
    {
        let array = self.arrays.remove(name).and_then(|array| array.try_into().ok());
        array.ok_or_else(|| Error::Invalid(format!("{name} is missing or has the wrong type")))
    }

    pub(crate) fn array_of<T>(&mut self, name: &str, length: usize) -> Result<Vec<T>>
    where
        Vec<T>: TryFrom<Array>,
    {
        let array = self.array(name)?;
        ensure!(array.len() == length, "{name} must have {length} entries, got {}", array.len());
        Ok(array)
    }

    /// Like [`Self::array_of`], for floats that must not be NaN or infinite.
    pub(crate) fn finite<T: Copy + Into<f64>>(
        &mut self,
        name: &str,
        length: usize,
    ) -> Result<Vec<T>>
    where
        Vec<T>: TryFrom<Array>,
    {
        let array = self.array_of(name, length)?;
        ensure!(
            array.iter().all(|&value| value.into().is_finite()),
            "{name} holds NaN or infinity"
        );
        Ok(array)
    }

    /// Adds `part` under `name`.
    pub(crate) fn nest(&mut self, name: &str, part: Self) {
        self.values.extend(part.values.into_iter().map(|(key, v)| (format!("{name}.{key}"), v)));
        self.arrays.extend(part.arrays.into_iter().map(|(key, a)| (format!("{name}.{key}"), a)));
    }

    /// Takes out what [`Self::nest`] added.
    pub(crate) fn part(&mut self, name: &str) -> Self {
        let prefix = format!("{name}.");
        let in_part = |key: &String| Some(key.strip_prefix(&prefix)?.to_owned());
        let values =
            self.values.iter().filter_map(|(key, value)| Some((in_part(key)?, value.clone())));
        let values = values.collect();
        let keys: Vec<_> =
            self.arrays.range(prefix.clone()..).map_while(|(key, _)| in_part(key)).collect();
        let arrays = keys.into_iter().filter_map(|key| {
            let array = self.arrays.remove(&format!("{prefix}{key}"))?;
            Some((key, array))
        });
        Self { values, arrays: arrays.collect() }
    }
}
