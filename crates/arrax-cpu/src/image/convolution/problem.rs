//! A convolution, and the smaller ones that it falls into.

use arrax_base::DType;

use crate::image::{
    block::{Block, part},
    volume::Volume,
};

/// Along one axis, place `p` reads the image at `origin + p * stride + tap * dilation`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Walk {
    pub origin: isize,
    pub stride: usize,
    pub dilation: usize,
    pub taps: usize,
}

/// The positions of an image that are a stride apart, and the taps that meet them.
pub(super) struct Phase {
    pub first: usize,
    pub count: usize,
    pub last_tap: usize,
    pub tap_step: isize,
    /// Where the positions read the responses, by the taps from the last to the first.
    pub walk: Walk,
}

impl Walk {
    /// Each place reads its own position.
    pub const POINT: Self = Self { origin: 0, stride: 1, dilation: 1, taps: 1 };

    /// Every so many taps read the same positions, this many places further on.
    pub fn period(&self) -> (usize, usize) {
        let (mut divisor, mut rest) = (self.stride, self.dilation);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        (self.stride / divisor, self.dilation / divisor)
    }

    /// The phases of an image of `extent` that any tap meets.
    pub fn phases(self, extent: usize) -> impl Iterator<Item = Phase> {
        let ((period, shift), stride) = (self.period(), self.stride as isize);
        (0..period.min(self.taps)).filter_map(move |first_tap| {
            let taps = (self.taps - first_tap).div_ceil(period);
            let last_tap = first_tap + (taps - 1) * period;
            let reach = self.origin + (last_tap * self.dilation) as isize;
            let first = reach.rem_euclid(stride) as usize;
            (first < extent).then(|| Phase {
                first,
                count: (extent - first).div_ceil(self.stride),
                last_tap,
                tap_step: period as isize,
                walk: Self { origin: -reach.div_euclid(stride), stride: 1, dilation: shift, taps },
            })
        })
    }
}

/// The operands of a convolution, none of them empty. The images are zero beyond their extents.
///
/// It is *valid* when its memory is aligned and alive, nothing else touches the operand that is
/// sought, and the rest are initialised.
#[derive(Clone, Copy, Debug)]
pub(super) struct Problem {
    pub images: Volume,
    /// Those of the first group: a *row* for each channel of its responses.
    pub filters: Volume,
    /// The bytes from the filters of one group to those of the next.
    pub group_step: isize,
    pub groups: usize,
    pub responses: Volume,
    /// A number in the working dtype for each channel of the responses, if those are sought.
    pub bias: *const u8,
    pub walks: [Walk; 3],
    /// Whether a result may be found from more than its own terms.
    pub allows_shortcuts: bool,
}

// SAFETY: a problem only describes memory. Every access through it is unsafe by itself.
unsafe impl Sync for Problem {}

/// The size of a piece of the filters. One with several groups has the whole of each.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub groups: usize,
    pub rows: usize,
    pub channels: usize,
}

impl Problem {
    /// The dtype that sums are taken in.
    pub fn dtype(&self) -> DType {
        self.images.dtype.computed()
    }

    /// The channels of the responses in each group.
    pub fn rows(&self) -> usize {
        self.filters.shape[0]
    }

    /// The channels of the images in each group.
    pub fn channels(&self) -> usize {
        self.filters.shape[1]
    }

    pub fn taps(&self) -> usize {
        self.walks.iter().map(|walk| walk.taps).product()
    }

    /// Whether the terms of each filter are one row-major run in the working dtype.
    pub fn has_dense_filters(&self) -> bool {
        self.filters.dtype == self.dtype() && self.filters.is_dense_from(1)
    }

    /// Whether each place reads its own position of the images, and no other.
    pub fn is_pointwise(&self) -> bool {
        let is_point = |walk: &Walk| (walk.taps, walk.stride, walk.origin) == (1, 1, 0);
        self.walks.iter().all(is_point) && self.images.extents() == self.responses.extents()
    }

    /// A pointwise problem with one axis of space, if the steps allow, so that it cuts anywhere.
    pub fn flattened(&self) -> Self {
        match [self.images, self.responses].map(|volume| volume.merged(&[2, 3, 4])) {
            [Some(images), Some(responses)] if self.is_pointwise() => {
                Self { images, responses, ..*self }
            }
            _ => *self,
        }
    }

    /// The responses in each channel.
    pub fn places(&self) -> usize {
        self.responses.extents().iter().product()
    }

    /// A rough count of the cycles that one thread takes.
    pub fn cycles(&self) -> f64 {
        let for_each_place = (self.channels() * self.taps()) as f64 / 16.0 + 1.0;
        (self.places() * self.groups * self.rows()) as f64 * for_each_place
    }

    /// The filters of one group.
    pub fn filters_of(&self, group: usize) -> Volume {
        let start = self.filters.start.wrapping_offset(group as isize * self.group_step);
        Volume { start, ..self.filters }
    }

    /// The filters of every group, if those follow each other as the rows of one do.
    pub fn all_filters(&self) -> Volume {
        let mut all = self.filters;
        all.shape[0] *= self.groups;
        debug_assert!(self.groups == 1 || self.group_step == all.steps[0] * self.rows() as isize);
        all
    }

    pub fn count_of(&self, size: Piece) -> usize {
        self.groups.div_ceil(size.groups)
            * self.rows().div_ceil(size.rows)
            * self.channels().div_ceil(size.channels)
    }

    /// What concerns the `index`th piece of the filters.
    pub fn piece(&self, size: Piece, index: usize) -> Self {
        let across = self.channels().div_ceil(size.channels);
        let down = self.rows().div_ceil(size.rows);
        let channels = part(self.channels(), size.channels, index % across);
        let rows = part(self.rows(), size.rows, index / across % down);
        let groups = part(self.groups, size.groups, index / across / down);
        let last = groups.end - 1;
        let first_row = groups.start * self.rows() + rows.start;
        let first_channel = groups.start * self.channels() + channels.start;
        Self {
            images: self.images.channels(first_channel..last * self.channels() + channels.end),
            responses: self.responses.channels(first_row..last * self.rows() + rows.end),
            filters: self.filters_of(groups.start).narrow(0, rows).channels(channels),
            groups: groups.len(),
            bias: self.bias.wrapping_add(first_row * self.dtype().size()),
            ..*self
        }
    }

    /// What concerns a block of the responses.
    pub fn block(mut self, block: &Block) -> Self {
        self.responses = self.responses.block(block);
        self.images = self.images.narrow(0, block[0].clone());
        for (walk, range) in self.walks.iter_mut().zip(&block[1..]) {
            walk.origin += (range.start * walk.stride) as isize;
        }
        self
    }
}
