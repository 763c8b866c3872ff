//! Two-axis pieces of operands.

/// The extents of a piece of work. Loops run along its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tile {
    pub rows: usize,
    pub cols: usize,
}

impl Tile {
    #[inline(always)]
    pub(crate) fn row(cols: usize) -> Self {
        Self { rows: 1, cols }
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.rows * self.cols
    }

    #[inline(always)]
    pub(crate) fn transposed(self) -> Self {
        Self { rows: self.cols, cols: self.rows }
    }
}

/// The bytes from an element to the one in the next row, and to the one in the next column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Pitch {
    pub row: isize,
    pub col: isize,
}

impl Pitch {
    /// One row that repeats.
    #[inline(always)]
    pub(crate) fn row(col: isize) -> Self {
        Self { row: 0, col }
    }

    /// Rows of `cols` elements without gaps.
    #[inline(always)]
    pub(crate) fn dense(cols: usize, size: usize) -> Self {
        Self { row: (cols * size) as isize, col: size as isize }
    }

    #[inline(always)]
    pub(crate) fn transposed(self) -> Self {
        Self { row: self.col, col: self.row }
    }

    /// Whether each row of `cols` elements continues the one before, so that they form one run.
    #[inline(always)]
    pub(crate) fn is_flat(self, cols: usize) -> bool {
        self.row == self.col.wrapping_mul(cols as isize)
    }

    #[inline(always)]
    pub(crate) fn at(self, start: *mut u8) -> Plane {
        Plane { start, pitch: self }
    }
}

/// Where the elements of a tile lie.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plane {
    pub start: *mut u8,
    pub pitch: Pitch,
}

impl Plane {
    #[inline(always)]
    pub(crate) fn row(self, row: usize) -> *mut u8 {
        self.start.wrapping_offset(row as isize * self.pitch.row)
    }

    #[inline(always)]
    pub(crate) fn element<T>(self, row: usize, col: usize) -> *mut T {
        self.row(row).wrapping_offset(col as isize * self.pitch.col).cast()
    }

    /// The plane that starts at one of the elements.
    #[inline(always)]
    pub(crate) fn offset(self, row: usize, col: usize) -> Self {
        self.pitch.at(self.element(row, col))
    }

    #[inline(always)]
    pub(crate) fn transposed(self) -> Self {
        self.pitch.transposed().at(self.start)
    }
}
