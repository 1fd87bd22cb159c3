//! The ways in which a call can fail.

/// Why a call gave no result.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// An argument or a stored model is unusable. The text says what was expected and what came.
    #[error("{0}")]
    Invalid(String),
    /// The caller asked for the work to stop; see [`crate::interrupt`].
    #[error("interrupted")]
    Interrupted,
}

/// The result of a call into this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
