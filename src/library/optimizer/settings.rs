//! The numbers that govern one parameter's updates.

use std::ops::Index;

use super::Method;
use crate::error::{Result, ensure};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    Rate,
    Lower,
    Upper,
    WeightDecay,
    Momentum,
    Beta1,
    Beta2,
    Epsilon,
    Uniform,
    Sparse,
}

/// The settings that are switches. Unlike the others, they decide which operations a step records.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Variant {
    /// All elements are scaled by the largest mean square.
    pub is_uniform: bool,
    /// A row whose gradient is zero stays as it is, with its moments.
    pub is_sparse: bool,
}

impl Setting {
    pub const ALL: [Self; 10] = [
        Self::Rate,
        Self::Lower,
        Self::Upper,
        Self::WeightDecay,
        Self::Momentum,
        Self::Beta1,
        Self::Beta2,
        Self::Epsilon,
        Self::Uniform,
        Self::Sparse,
    ];
    pub const SWITCHES: [Self; 2] = [Self::Uniform, Self::Sparse];

    fn name(self) -> &'static str {
        match self {
            Self::Rate => "the rate",
            Self::Lower => "the lower bound",
            Self::Upper => "the upper bound",
            Self::WeightDecay => "the weight decay",
            Self::Momentum => "the momentum",
            Self::Beta1 => "beta1",
            Self::Beta2 => "beta2",
            Self::Epsilon => "epsilon",
            Self::Uniform => "uniform",
            Self::Sparse => "sparse",
        }
    }

    pub(super) fn check_applies(self, method: Method) -> Result<()> {
        let (applies, owners) = match self {
            Self::Momentum => (!method.corrects_bias(), "SGD and RMSProp"),
            Self::Beta1 => (method.corrects_bias(), "Adam and AdamW"),
            Self::Beta2 | Self::Epsilon | Self::Uniform => {
                (method != Method::Sgd, "Adam, AdamW and RMSProp")
            }
            Self::Rate | Self::Lower | Self::Upper | Self::WeightDecay | Self::Sparse => {
                return Ok(());
            }
        };
        ensure!(applies, InvalidArgument, "{} is a setting of {owners} only", self.name());
        Ok(())
    }
}

/// A value for each of [`Setting::ALL`].
#[derive(Clone, Copy)]
pub struct Settings(pub(super) [f64; Setting::ALL.len()]);

impl Index<Setting> for Settings {
    type Output = f64;

    fn index(&self, setting: Setting) -> &f64 {
        &self.0[setting as usize]
    }
}

impl Settings {
    pub(super) fn new(method: Method) -> Self {
        Self(Setting::ALL.map(|setting| match setting {
            Setting::WeightDecay if method == Method::AdamW => 0.01,
            Setting::Rate | Setting::WeightDecay | Setting::Momentum => 0.0,
            Setting::Uniform | Setting::Sparse => 0.0,
            Setting::Lower => f64::NEG_INFINITY,
            Setting::Upper => f64::INFINITY,
            Setting::Beta1 => 0.9,
            Setting::Beta2 if method == Method::RmsProp => 0.99,
            Setting::Beta2 => 0.999,
            Setting::Epsilon => 1e-8,
        }))
    }

    pub(super) fn variant(&self) -> Variant {
        let [is_uniform, is_sparse] = Setting::SWITCHES.map(|switch| self[switch] != 0.0);
        Variant { is_uniform, is_sparse }
    }

    pub(super) fn with(mut self, method: Method, setting: Setting, value: f64) -> Result<Self> {
        setting.check_applies(method)?;
        let (is_valid, rule) = match setting {
            Setting::Rate | Setting::WeightDecay | Setting::Epsilon => {
                ((0.0..f64::INFINITY).contains(&value), "finite and not negative")
            }
            Setting::Momentum | Setting::Beta1 | Setting::Beta2 => {
                ((0.0..1.0).contains(&value), "at least 0 and below 1")
            }
            Setting::Uniform | Setting::Sparse => (value == 0.0 || value == 1.0, "0 or 1"),
            Setting::Lower => (value <= self[Setting::Upper], "at most the upper bound"),
            Setting::Upper => (value >= self[Setting::Lower], "at least the lower bound"),
        };
        ensure!(is_valid, InvalidArgument, "{} is {value}, and must be {rule}", setting.name());
        self.0[setting as usize] = value;
        Ok(self)
    }
}
