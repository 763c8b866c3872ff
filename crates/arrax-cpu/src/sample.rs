//! Seeded arrays with odd layouts, for testing the kernels that move and order elements.

use arrax_base::{DType, Layout, Result, Scalar, Shape, kernel::Kernel};

use crate::Operand;

/// The SplitMix64 generator.
pub(crate) struct Rng(pub(crate) u64);

impl Rng {
    pub(crate) fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.bits() as usize % bound
    }

    pub(crate) fn flip(&mut self) -> bool {
        self.below(2) == 0
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub(crate) fn shape(&mut self, ranks: std::ops::Range<usize>, extents: &[usize]) -> Vec<usize> {
        (0..ranks.start + self.below(ranks.len())).map(|_| self.pick(extents)).collect()
    }

    /// Row-major half the time, and else with its axes shuffled, spaced out and reversed.
    fn layout(&mut self, shape: &[usize]) -> Layout {
        if self.flip() {
            return Layout::contiguous(Shape::from_slice(shape));
        }
        let mut order: Vec<_> = (0..shape.len()).collect();
        (1..order.len()).for_each(|axis| order.swap(axis, self.below(axis + 1)));
        let steps: Vec<_> = shape.iter().map(|_| self.pick(&[1, 1, 2])).collect();
        let spaced = shape.iter().zip(&steps).map(|(extent, step)| extent * step).collect();
        (0..shape.len()).fold(Layout::dense(spaced, order.into_iter()), |layout, axis| {
            let layout = layout.narrow(axis, 0, shape[axis], steps[axis] as isize);
            if self.below(3) == 0 { layout.flip(axis) } else { layout }
        })
    }
}

/// The bytes of an element, padded with zeros.
pub(crate) type Item = u128;

pub(crate) fn item(value: impl Into<Scalar>, dtype: DType) -> Item {
    Item::from_le_bytes(value.into().to_bytes(dtype))
}

pub(crate) fn scalar(item: Item, dtype: DType) -> Scalar {
    Scalar::from_bytes(&item.to_le_bytes(), dtype)
}

/// An array whose storage has [`Sample::GAP`] wherever it has no element.
pub(crate) struct Sample {
    storage: Vec<u128>,
    dtype: DType,
    layout: Layout,
}

impl Sample {
    const GAP: u8 = 0xa5;

    /// Lays out row-major items. Any that are missing are left as gaps are.
    pub(crate) fn new(rng: &mut Rng, dtype: DType, shape: &[usize], items: &[Item]) -> Self {
        let (layout, width) = (rng.layout(shape), dtype.size());
        let mut storage =
            vec![u128::from_ne_bytes([Self::GAP; 16]); layout.span().end * width / 16 + 8];
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut storage);
        for (position, item) in layout.positions().zip(items) {
            bytes[position * width..][..width].copy_from_slice(&item.to_le_bytes()[..width]);
        }
        Self { storage, dtype, layout }
    }

    fn operand(&mut self) -> Operand<'_> {
        Operand { data: self.storage.as_mut_ptr().cast(), dtype: self.dtype, layout: &self.layout }
    }

    /// Runs a kernel with this array for its output.
    pub(crate) fn run(&mut self, kernel: Kernel<'_>, inputs: &mut [Self]) -> Result<()> {
        let inputs: Vec<_> = inputs.iter_mut().map(Self::operand).collect();
        // SAFETY: each sample owns its elements, and the tests keep to the kernel's contract.
        unsafe { crate::run(kernel, &inputs, &[self.operand()]) }
    }

    /// The elements in row-major order. Panics if anything else has been written.
    pub(crate) fn into_items(mut self) -> Vec<Item> {
        let (bytes, width): (&mut [u8], _) =
            (bytemuck::cast_slice_mut(&mut self.storage), self.dtype.size());
        let take = |position: usize| {
            let mut item = [0; 16];
            item[..width].fill(Self::GAP);
            item[..width].swap_with_slice(&mut bytes[position * width..][..width]);
            Item::from_le_bytes(item)
        };
        let items = self.layout.positions().map(take).collect();
        assert!(bytes.iter().all(|&byte| byte == Self::GAP), "a write missed the output");
        items
    }

    /// The elements of a new output of a kernel.
    pub(crate) fn output(
        rng: &mut Rng,
        kernel: Kernel<'_>,
        inputs: &mut [Self],
        dtype: DType,
        shape: &[usize],
    ) -> Result<Vec<Item>> {
        let mut out = Self::new(rng, dtype, shape, &[]);
        out.run(kernel, inputs)?;
        Ok(out.into_items())
    }
}

/// Items with random bits.
pub(crate) fn noise(rng: &mut Rng, dtype: DType, len: usize) -> Vec<Item> {
    let mut draw = || Item::from(rng.bits()) << 64 | Item::from(rng.bits());
    (0..len).map(|_| draw() >> (128 - 8 * dtype.size())).collect()
}

/// The row-major position in `from` of each element of its broadcast to `to`.
pub(crate) fn broadcast(from: &[usize], to: &[usize]) -> Vec<usize> {
    Layout::contiguous(Shape::from_slice(from)).broadcast_to(to).unwrap().positions().collect()
}
