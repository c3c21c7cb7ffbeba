//! What a dispatch tells its shader. The shader names the numbers that it wants while it is being
//! emitted, and each dispatch writes just those into its uniform buffer.

use hashbrown::HashMap;

use super::super::memory::Region;
use crate::dtype::DType;
use crate::error::{Result, ensure};

pub const MAX_ARGUMENT_BYTES: u32 = 256 << 10;
/// Where [`Source::SealAddress`] lies in every shader's arguments.
pub const SEAL_ARGUMENT: u64 = 8;

/// A u32 that the host knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Param(u32),
    /// Indexes the sizes of the pass.
    Size(u32),
    /// The elements in a binding.
    Length(u32),
    /// Of a binding.
    Pitch(u32),
    /// Of a binding.
    LastCopy(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Number(Number),
    /// With `Logarithm`, divides by the number without a division.
    Reciprocal(Number),
    /// To base 2, rounded up.
    Logarithm(Number),
    /// Zero, which the driver's compiler cannot know.
    Zero,
    FirstGroup,
    /// The work groups of the pass.
    Groups,
    /// Rounds a count of lanes down to those that go four at a time: none, unless every binding is
    /// aligned for it.
    QuadMask,
    WideParam(u32),
    /// Of a binding.
    Address(u32),
    /// Of the arguments themselves, for those beyond the uniform buffer's range.
    OwnAddress,
    FaultAddress,
    StopAddress,
    /// Of the word that shows that a batch ran. It is 0 until the stream knows which dispatch is
    /// the batch's last, and writes it there.
    SealAddress,
}

impl Source {
    pub fn dtype(self) -> DType {
        match self {
            Self::Number(_) | Self::Reciprocal(_) | Self::Logarithm(_) => DType::U32,
            Self::Zero | Self::FirstGroup | Self::Groups | Self::QuadMask => DType::U32,
            Self::WideParam(_) | Self::Address(_) | Self::SealAddress => DType::U64,
            Self::OwnAddress | Self::FaultAddress | Self::StopAddress => DType::U64,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub region: &'a Region,
    pub len: u32,
    /// The elements between copies of a scatter's target; 0 if there is only the one.
    pub pitch: u32,
    /// One less than a power of two.
    pub last_copy: u32,
    pub writes: bool,
}

impl<'a> Binding<'a> {
    /// For a command that does not count elements.
    pub fn bytes(region: &'a Region, writes: bool) -> Self {
        Self { region, len: 0, pitch: 0, last_copy: 0, writes }
    }
}

pub struct Inputs<'a> {
    pub bindings: &'a [Binding<'a>],
    pub params: &'a [u64],
    pub sizes: &'a [usize],
    pub first_group: u32,
    pub groups: u32,
    pub own_address: u64,
    pub fault_address: u64,
    pub stop_address: u64,
}

impl Inputs<'_> {
    fn number(&self, number: Number) -> u64 {
        match number {
            Number::Param(index) => self.params[index as usize] & u64::from(u32::MAX),
            Number::Size(index) => self.sizes[index as usize] as u64,
            Number::Pitch(index) => self.bindings[index as usize].pitch.into(),
            Number::LastCopy(index) => self.bindings[index as usize].last_copy.into(),
            Number::Length(index) => self.bindings[index as usize].len.into(),
        }
    }

    pub fn value(&self, source: Source) -> u64 {
        match source {
            Source::Number(number) => self.number(number),
            // Granlund and Montgomery's multiplier, less its leading bit.
            Source::Reciprocal(number) => {
                let divisor = self.number(number).max(1);
                ((divisor.next_power_of_two() - divisor) << 32) / divisor + 1
            }
            Source::Logarithm(number) => self.number(number).next_power_of_two().ilog2().into(),
            Source::Zero | Source::SealAddress => 0,
            Source::FirstGroup => self.first_group.into(),
            Source::Groups => self.groups.into(),
            Source::QuadMask => {
                let is_aligned = |it: &Binding<'_>| it.region.address().is_multiple_of(16);
                if self.bindings.iter().all(is_aligned) { (!3_u32).into() } else { 0 }
            }
            Source::WideParam(index) => self.params[index as usize],
            Source::Address(index) => self.bindings[index as usize].region.address(),
            Source::OwnAddress => self.own_address,
            Source::FaultAddress => self.fault_address,
            Source::StopAddress => self.stop_address,
        }
    }
}

pub struct Arguments {
    /// Each source with its offset, in ascending order.
    members: Vec<(Source, u32)>,
    offsets: HashMap<Source, u32>,
    /// In a shader that several kernels share, the first member of each but the first.
    parts: Vec<usize>,
    pub bytes: u32,
}

impl Default for Arguments {
    fn default() -> Self {
        let mut arguments =
            Self { members: Vec::new(), offsets: HashMap::new(), parts: Vec::new(), bytes: 0 };
        arguments.place(Source::OwnAddress);
        assert_eq!(u64::from(arguments.place(Source::SealAddress)), SEAL_ARGUMENT);
        arguments
    }
}

impl Arguments {
    /// Gives the source's offset.
    pub fn place(&mut self, source: Source) -> u32 {
        *self.offsets.entry(source).or_insert_with(|| {
            let size = source.dtype().size() as u32;
            let offset = self.bytes.next_multiple_of(size);
            self.bytes = offset + size;
            self.members.push((source, offset));
            offset
        })
    }

    /// What is placed from now on belongs to another kernel, with a pass of its own.
    pub fn begin_part(&mut self) {
        self.parts.push(self.members.len());
        self.offsets.retain(|source, _| matches!(source, Source::OwnAddress | Source::SealAddress));
    }

    pub fn of_part(&self, number: usize) -> &[(Source, u32)] {
        let start = number.checked_sub(1).map_or(0, |before| self.parts[before]);
        &self.members[start..self.parts.get(number).copied().unwrap_or(self.members.len())]
    }

    pub fn check_size(&self) -> Result<()> {
        ensure!(
            self.bytes <= MAX_ARGUMENT_BYTES,
            Limit,
            "a kernel has {} bytes of scalars and arrays, and Vulkan takes {MAX_ARGUMENT_BYTES}; \
             make its loop or branch bodies smaller",
            self.bytes
        );
        Ok(())
    }

    pub fn write(&self, inputs: &Inputs<'_>, out: &mut [u8]) {
        for &(source, offset) in &self.members {
            let (value, out) = (inputs.value(source), &mut out[offset as usize..]);
            match source.dtype() {
                DType::U64 => out[..8].copy_from_slice(&value.to_le_bytes()),
                _ => out[..4].copy_from_slice(&(value as u32).to_le_bytes()),
            }
        }
    }
}
