//! The one error type. Its variants are the causes that the ABI numbers.

pub type Result<T> = std::result::Result<T, Error>;

/// A failure, with a message that names the cause and, where there is one, the cure.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub cause: Cause,
    pub message: Box<str>,
}

impl Error {
    /// The same error, with the name of what it concerns in front, such as "input 2".
    pub fn about(self, subject: impl std::fmt::Display) -> Self {
        Self { message: format!("{subject}: {self}").into(), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    InvalidHandle,
    /// An operand is 0, which stands for the failure of the call that should have made it.
    ZeroHandle,
    InvalidArgument,
    Type,
    Shape,
    Index,
    /// The call is not allowed now, as when a body is open.
    State,
    Derivative,
    Unsupported,
    OutOfMemory,
    Device,
    Limit,
    Format,
    Callback,
    Cancelled,
    NotANumber,
    Internal,
}

/// Makes an [`Error`]: `error!(Shape, "{a} and {b} do not broadcast")`.
#[macro_export]
macro_rules! error_macro {
    ($cause:ident, $($message:tt)+) => {
        $crate::error::Error {
            cause: $crate::error::Cause::$cause,
            message: format!($($message)+).into(),
        }
    };
}

/// Returns an [`Error`].
#[macro_export]
macro_rules! bail_macro {
    ($($error:tt)+) => {
        return Err($crate::error::error!($($error)+))
    };
}

/// Returns an [`Error`] unless the condition holds.
#[macro_export]
macro_rules! ensure_macro {
    ($condition:expr, $($error:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::error::bail!($($error)+);
        }
    };
}

// An exported macro lands in the crate's root, where `error` already names this module.
pub use {bail_macro as bail, ensure_macro as ensure, error_macro as error};
