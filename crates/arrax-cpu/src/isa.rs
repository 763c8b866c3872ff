//! Chooses the instruction set once, and builds hot loops for each one.

use std::sync::LazyLock;

use fearless_simd::Level;

/// The instruction sets that loops are built for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Isa {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Baseline(fearless_simd::Sse2),
    #[cfg(target_arch = "aarch64")]
    Baseline(fearless_simd::Neon),
}

impl Isa {
    /// The instruction sets of this processor, the widest first.
    pub(crate) fn available() -> Vec<Self> {
        let level = Level::new();
        #[cfg(target_arch = "x86_64")]
        let all = [
            level.as_avx512().map(Self::Avx512),
            level.as_avx2().map(Self::Avx2),
            level.as_sse2().map(Self::Baseline),
        ];
        #[cfg(target_arch = "aarch64")]
        let all = [level.as_neon().map(Self::Baseline)];
        all.into_iter().flatten().collect()
    }

    /// The widest instruction set, or the one that `ARRAX_ISA` names if the processor has it.
    #[inline]
    pub(crate) fn current() -> Self {
        static CURRENT: LazyLock<Isa> = LazyLock::new(|| {
            let (available, cap) = (Isa::available(), std::env::var("ARRAX_ISA"));
            let named = available.iter().find(|isa| cap.as_deref() == Ok(isa.name()));
            *named.unwrap_or(&available[0])
        });
        #[cfg(test)]
        if let Some(isa) = FORCED.get() {
            return isa;
        }
        *CURRENT
    }

    fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            Self::Baseline(_) => "baseline",
        }
    }
}

/// The instruction set in use: `avx512`, `avx2` or `baseline` (SSE2 or NEON).
pub fn instruction_set() -> &'static str {
    Isa::current().name()
}

/// Evaluates an expression compiled for the current instruction set, with its token in scope.
///
/// Whatever the expression calls must be `#[inline(always)]`, or it is built for the baseline.
///
/// With `move` in front, the expression takes copies of the variables that it uses. A loop that
/// writes through raw pointers needs that, or it reads them again after every write.
macro_rules! vectorized {
    (move $simd:pat => $body:expr) => {
        vectorized!(@each [move] $simd => $body)
    };
    ($simd:pat => $body:expr) => {
        vectorized!(@each [] $simd => $body)
    };
    (@each $capture:tt $simd:pat => $body:expr) => {
        match $crate::isa::Isa::current() {
            #[cfg(target_arch = "x86_64")]
            $crate::isa::Isa::Avx512(token) => vectorized!(@with token $capture $simd => $body),
            #[cfg(target_arch = "x86_64")]
            $crate::isa::Isa::Avx2(token) => vectorized!(@with token $capture $simd => $body),
            $crate::isa::Isa::Baseline(token) => vectorized!(@with token $capture $simd => $body),
        }
    };
    (@with $token:ident [$($capture:tt)?] $simd:pat => $body:expr) => {{
        let $simd = $token;
        fearless_simd::Simd::vectorize($token, #[inline(always)] $($capture)? || $body)
    }};
}
pub(crate) use vectorized;

#[cfg(test)]
thread_local!(static FORCED: std::cell::Cell<Option<Isa>> = const { std::cell::Cell::new(None) });

/// Runs a test once on each instruction set. The choice holds for the calling thread only.
#[cfg(test)]
pub(crate) fn on_each_isa(mut test: impl FnMut()) {
    for isa in Isa::available() {
        FORCED.set(Some(isa));
        test();
    }
    FORCED.set(None);
}
