use std::borrow::Cow;

use parking_lot::RwLock;

use crate::table::keywords;

/// How arrays are printed. The defaults are NumPy's.
///
/// ```
/// # use arrax::{PrintOptions, prelude::*};
/// let options = PrintOptions { precision: 2, ..Default::default() };
/// assert_eq!(options.printer().str(&array![0.125, 2.0])?, "[0.12 2.  ]");
/// # Ok::<(), arrax::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PrintOptions {
    /// Digits after the point, as [`floatmode`](Self::floatmode) uses them.
    pub precision: u16,
    /// An array with more elements than this is summarised.
    pub threshold: usize,
    /// The items that a summary shows at each end of an axis.
    pub edgeitems: usize,
    /// The characters in a line.
    pub linewidth: usize,
    /// Keeps small numbers from switching an array to scientific notation.
    pub suppress: bool,
    /// The word for NaN.
    pub nanstr: Cow<'static, str>,
    /// The word for infinity.
    pub infstr: Cow<'static, str>,
    /// What stands before a positive number.
    pub sign: PositiveSign,
    /// How many digits floats get.
    pub floatmode: FloatMode,
    /// An older NumPy to print like.
    pub legacy: Option<Legacy>,
}

keywords! {
    /// What stands before a positive number.
    pub enum PositiveSign {
        /// Nothing.
        Omitted = "-",
        /// A plus.
        Plus = "+",
        /// A space.
        Space = " ",
    }
}

keywords! {
    /// How many digits floats get after the point.
    pub enum FloatMode {
        /// Always the precision.
        Fixed = "fixed",
        /// As many as tell the number from its neighbours.
        Unique = "unique",
        /// As `Unique`, but no more than the precision.
        MaxPrec = "maxprec",
        /// For all elements, as many as `MaxPrec` gives any.
        MaxPrecEqual = "maxprec_equal",
    }
}

keywords! {
    /// An older NumPy. Each also has the habits of those after it.
    pub enum Legacy {
        /// For numbers, the same as 1.25.
        V1_21 = "1.21",
        /// Scalars do not show their type.
        V1_25 = "1.25",
        /// For numbers, the same as 2.2.
        V2_1 = "2.1",
        /// Summaries do not show their shape, and every float takes an exponent where `float64` does.
        V2_2 = "2.2",
    }
}

impl PrintOptions {
    const DEFAULT: Self = Self {
        precision: 8,
        threshold: 1000,
        edgeitems: 3,
        linewidth: 75,
        suppress: false,
        nanstr: Cow::Borrowed("nan"),
        infstr: Cow::Borrowed("inf"),
        sign: PositiveSign::Omitted,
        floatmode: FloatMode::MaxPrec,
        legacy: None,
    };

    pub(super) fn imitates(&self, version: Legacy) -> bool {
        self.legacy.is_some_and(|legacy| legacy as u8 <= version as u8)
    }
}

impl Default for PrintOptions {
    fn default() -> Self {
        Self::DEFAULT
    }
}

static CURRENT: RwLock<PrintOptions> = RwLock::new(PrintOptions::DEFAULT);

/// The options with which `Debug` and `Display` print arrays.
pub fn get_printoptions() -> PrintOptions {
    CURRENT.read().clone()
}

/// Sets the options with which `Debug` and `Display` print arrays, on every thread.
pub fn set_printoptions(options: PrintOptions) {
    *CURRENT.write() = options;
}
