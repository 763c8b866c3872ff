//! Random draws, defined so that every device can make the same ones in any order.
//!
//! All bits come from Philox4x32-10, which turns a 64-bit key and a 128-bit counter into a *block*
//! of 128 bits. From its low end, the counter holds an *index* of 48 bits, a *step* of 16 bits and
//! the 64-bit number of the [`Draw`].
//!
//! The *packed* distributions read the blocks at step 0 and indices 0, 1, .. as one string of
//! little-endian words as wide as the output's elements, and element `i` in row-major order takes
//! word `i`. In the others, element `i` reads the blocks at index `i` and steps 0, 1, .. as 64-bit
//! words, for as long as it needs.

/// Names the random bits of one kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Draw {
    /// The key of the generator.
    pub key: u64,
    /// How many draws the generator made before this one.
    pub number: u64,
}

/// What to draw. The inputs are its parameters, which are `float64` unless they count something,
/// and then `int64`. They broadcast to the output, which is row-major. Further inputs are ignored.
///
/// Each takes constant expected time for an element, whatever the parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    /// `float32` or `float64` in `[0, 1)`, from the high bits of a word. Packed.
    Uniform,
    /// As [`Self::Uniform`] with the last bit set, so never 0.
    OpenUniform,
    /// Standard normal `float32` or `float64`, two from two words by Box and Muller. Packed.
    Normal,
    /// Reads `[first, last]` and gives each number from one to the other with equal probability.
    /// All are `int64`, or all `uint64`. Packed, but a rejected word is followed by the element's
    /// own from step 1 on.
    Integer,
    /// Gives each of `count` numbers from `least` on with equal probability, wrapped to any integer
    /// dtype. Packed, from 32-bit words. A rejected word is followed as for [`Self::Integer`].
    SmallInteger {
        /// The first number.
        least: i64,
        /// How many there are: one at least.
        count: u32,
    },
    /// Reads `[shape]` and gives `float64`.
    Gamma {
        /// Whether to give the logarithm, which does not underflow for a small shape.
        log: bool,
    },
    /// Reads `[concentration]` and gives a `float64` angle around 0.
    VonMises,
    /// Reads `[mean]` and gives `int64`.
    Poisson,
    /// Reads `[trials, probability]` and gives `int64`.
    Binomial,
    /// Reads `[good, bad, taken]` and gives `int64`.
    Hypergeometric,
    /// Reads `[exponent]` and gives `int64`.
    Zipf,
    /// Reads `[trials, probability]` and shares out the trials along the last axis, as `int64`.
    /// The last element of a lane gets those that are left.
    Multinomial,
    /// Fills each `int64` lane along the last axis with the start of a shuffle of `0..population`,
    /// which is no shorter. Element `i` swaps with an [integer](Self::Integer) place from `i` on.
    Shuffle {
        /// How many numbers there are to choose from.
        population: usize,
    },
}
