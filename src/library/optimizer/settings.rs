//! The numbers that govern one parameter's updates.

use std::ops::Index;

use serde::{Deserialize, Serialize};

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
}

impl Setting {
    pub const ALL: [Self; 8] = [
        Self::Rate,
        Self::Lower,
        Self::Upper,
        Self::WeightDecay,
        Self::Momentum,
        Self::Beta1,
        Self::Beta2,
        Self::Epsilon,
    ];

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
        }
    }

    pub(super) fn check_applies(self, method: Method) -> Result<()> {
        let (applies, owners) = match self {
            Self::Momentum => (method == Method::Sgd, "SGD"),
            Self::Beta1 | Self::Beta2 | Self::Epsilon => (method != Method::Sgd, "Adam and AdamW"),
            Self::Rate | Self::Lower | Self::Upper | Self::WeightDecay => return Ok(()),
        };
        ensure!(applies, InvalidArgument, "{} is a setting of {owners} only", self.name());
        Ok(())
    }
}

/// A value for each of [`Setting::ALL`]. Snapshots hold it as it is.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Settings([f64; Setting::ALL.len()]);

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
            Setting::Lower => f64::NEG_INFINITY,
            Setting::Upper => f64::INFINITY,
            Setting::Beta1 => 0.9,
            Setting::Beta2 => 0.999,
            Setting::Epsilon => 1e-8,
        }))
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
            Setting::Lower => (value <= self[Setting::Upper], "at most the upper bound"),
            Setting::Upper => (value >= self[Setting::Lower], "at least the lower bound"),
        };
        ensure!(is_valid, InvalidArgument, "{} is {value}, and must be {rule}", setting.name());
        self.0[setting as usize] = value;
        Ok(self)
    }
}
