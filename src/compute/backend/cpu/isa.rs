//! Instruction sets, chosen at run time, and the floating-point mode that kernels need.

/// Only [`Isa::available`] makes one, so the processor has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Baseline,
    Avx2,
    Avx512,
}

/// Code compiled for one instruction set, whose argument holds raw pointers.
pub type Routine<A> = unsafe fn(&A);

impl Isa {
    /// Those that this processor has, the best first.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let (avx2, avx512) = {
            macro_rules! has {
                ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
            }
            let avx2 = has!("avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt" "f16c");
            (avx2, avx2 && has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl"))
        };
        #[cfg(not(target_arch = "x86_64"))]
        let (avx2, avx512) = (false, false);
        [(Level::Avx512, avx512), (Level::Avx2, avx2), (Level::Baseline, true)]
            .into_iter()
            .filter_map(|(level, present)| present.then_some(Self(level)))
    }

    pub fn best(may_use_avx512: bool) -> Self {
        let mut allowed = Self::available().filter(|isa| may_use_avx512 || isa.0 != Level::Avx512);
        allowed.next().unwrap_or(Self(Level::Baseline))
    }

    pub fn level(self) -> Level {
        self.0
    }

    /// Runs `work`, which is vectorised for this set if it is `#[inline(always)]`.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        // SAFETY: the processor has this instruction set.
        unsafe {
            match self.0 {
                Level::Baseline => work(),
                Level::Avx2 => work.run_with_avx2(),
                Level::Avx512 => work.run_with_avx512(),
            }
        }
    }

    /// Compiles an `#[inline(always)]` closure that captures nothing for this set.
    pub fn routine<A, F: Fn(&A) + Copy>(self, _work: F) -> Routine<A> {
        match self.0 {
            Level::Baseline => F::for_baseline,
            Level::Avx2 => F::for_avx2,
            Level::Avx512 => F::for_avx512,
        }
    }

    /// As [`Self::routine`], for a closure that only one set can run. `LEVEL` must be this set's.
    pub fn routine_for<const LEVEL: u8, A, F: Fn(&A) + Copy>(self, _work: F) -> Routine<A> {
        assert_eq!(self.0 as u8, LEVEL);
        // The conditions are constant, so the closure is compiled for no other set.
        if const { LEVEL == Level::Avx512 as u8 } {
            F::for_avx512
        } else if const { LEVEL == Level::Avx2 as u8 } {
            F::for_avx2
        } else {
            F::for_baseline
        }
    }
}

/// The entry points are methods of the closures, so that the compiler builds each with the module
/// of its closure. As free functions they would all be built again after an edit to any one.
macro_rules! entry_points {
    ($($run:ident $routine:ident $($features:literal)?;)*) => {
        trait Work<R>: FnOnce() -> R + Sized {$(
            #[allow(dead_code)]
            $(#[cfg_attr(target_arch = "x86_64", target_feature(enable = $features))])?
            unsafe fn $run(self) -> R {
                self()
            }
        )*}

        trait RoutineWork<A>: Fn(&A) + Copy {$(
            $(#[cfg_attr(target_arch = "x86_64", target_feature(enable = $features))])?
            unsafe fn $routine(argument: &A) {
                const { assert!(size_of::<Self>() == 0) };
                // SAFETY: the closure has no bytes, and `Isa::routine` was given a copy of it.
                let work: Self = unsafe { std::mem::zeroed() };
                work(argument);
            }
        )*}
    };
}

entry_points! {
    run_with_baseline for_baseline;
    run_with_avx2 for_avx2 "avx2,fma,bmi1,bmi2,lzcnt,popcnt,f16c";
    run_with_avx512 for_avx512
        "avx2,fma,bmi1,bmi2,lzcnt,popcnt,f16c,avx512f,avx512bw,avx512cd,avx512dq,avx512vl";
}

impl<R, F: FnOnce() -> R> Work<R> for F {}
impl<A, F: Fn(&A) + Copy> RoutineWork<A> for F {}

/// How far ahead of its use a buffer is fetched.
pub const PREFETCH_BYTES: usize = 2048;
pub const CACHE_LINE: usize = 64;

/// Asks for memory that a stream will soon reach. The processor would stop at the page's end.
#[inline(always)]
pub fn prefetch_beyond(data: *const u8, bytes: usize) {
    for line in 0..bytes.div_ceil(CACHE_LINE) {
        prefetch(data.wrapping_add(PREFETCH_BYTES + line * CACHE_LINE));
    }
}

#[inline(always)]
pub fn prefetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: no address can make a prefetch fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

/// While it lives, the thread rounds to nearest, keeps subnormals and traps on nothing, whatever
/// the host has set.
pub struct IeeeMode {
    host: u64,
}

impl IeeeMode {
    pub fn enter() -> Self {
        let host = control::get();
        if host & !control::STATUS != control::DEFAULT {
            control::set(control::DEFAULT);
        }
        Self { host }
    }
}

impl Drop for IeeeMode {
    fn drop(&mut self) {
        if self.host & !control::STATUS != control::DEFAULT {
            control::set(self.host);
        }
    }
}

#[cfg(target_arch = "x86_64")]
pub mod control {
    use std::arch::asm;

    pub const DEFAULT: u64 = 0x1f80;
    pub const STATUS: u64 = 0x3f;

    pub fn get() -> u64 {
        let mut word = 0u32;
        // SAFETY: it writes four bytes to `word`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack)) };
        word.into()
    }

    pub fn set(word: u64) {
        // SAFETY: the word is the default or came from `get`, so no reserved bit is set.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
pub mod control {
    use std::arch::asm;

    pub const DEFAULT: u64 = 0;
    pub const STATUS: u64 = 0;

    pub fn get() -> u64 {
        let word;
        // SAFETY: any program may read this register.
        unsafe { asm!("mrs {}, fpcr", out(reg) word, options(nostack)) };
        word
    }

    pub fn set(word: u64) {
        // SAFETY: the word is the default or came from `get`, so no reserved bit is set.
        unsafe { asm!("msr fpcr, {}", in(reg) word, options(nostack)) };
    }
}
