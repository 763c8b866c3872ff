//! Arrays with random layouts, and a way to run kernels on them.

use arrax_base::{Complex64, DType, Layout, Scalar, Shape, kernel::Kernel};
use arrax_cpu::Operand;
use proptest::{
    prelude::RngExt,
    test_runner::{RngAlgorithm, TestRng},
};

/// A seeded source of test cases.
pub struct Random(TestRng);

impl Random {
    pub fn new(seed: u64) -> Self {
        let seed = [seed + 1, 0x9e37_79b9_7f4a_7c15, 2, 3].map(u64::to_le_bytes);
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, seed.as_flattened()))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.random_range(0..limit)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// A shape of `min_rank` to 4 axes, now and then large enough to cross tiles and threads.
    pub fn shape(&mut self, min_rank: usize) -> Shape {
        let budget = if self.one_in(12) { 150_000 } else { 4_000 };
        loop {
            let rank = min_rank + self.below(5 - min_rank);
            let extent = |_| {
                let limit = self.pick(&[1, 4, 4, 20, 80, 700, budget]);
                1 + self.below(limit)
            };
            let shape: Shape = (0..rank).map(extent).collect();
            if shape.iter().fold(1, |len: usize, &n| len.saturating_mul(n)) <= budget {
                return shape;
            }
        }
    }

    /// A shape that broadcasts to `shape`.
    pub fn narrower(&mut self, shape: &[usize]) -> Shape {
        if self.one_in(2) {
            return shape.into();
        }
        let dropped = if self.one_in(3) { self.below(shape.len() + 1) } else { 0 };
        shape[dropped..].iter().map(|&extent| if self.one_in(3) { 1 } else { extent }).collect()
    }

    /// A layout that may be transposed, reversed, stepped and padded.
    pub fn layout(&mut self, shape: &[usize]) -> Layout {
        if self.one_in(3) {
            return Layout::contiguous(shape.into());
        }
        let mut order: Vec<_> = (0..shape.len()).collect();
        if self.one_in(2) {
            (0..shape.len()).for_each(|axis| order.swap(axis, self.below(axis + 1)));
        }
        let gap = |_| (self.pick(&[0, 0, 0, 1]), self.pick(&[1, 1, 1, 1, 1, 1, 2, 3]));
        let gaps: Vec<_> = shape.iter().map(gap).collect();
        let whole = shape.iter().zip(&gaps).map(|(extent, (start, step))| start + extent * step);
        let mut layout = Layout::dense(whole.collect(), order.into_iter());
        for (axis, &(start, step)) in gaps.iter().enumerate() {
            layout = layout.narrow(axis, start, shape[axis], step as isize);
            if self.one_in(5) {
                layout = layout.flip(axis);
            }
        }
        layout
    }

    /// An array whose elements are still to be written.
    pub fn output(&mut self, shape: &[usize], dtype: DType) -> Array {
        Array::new(self.layout(shape), dtype)
    }

    /// An array of whole numbers below `limit`, on which most arithmetic is exact.
    pub fn array(&mut self, shape: &[usize], dtype: DType, limit: usize) -> Array {
        let mut array = self.output(shape, dtype);
        array.fill(|| {
            let bits = self.below(limit * limit);
            Complex64::new(
                (bits % limit) as f64,
                (bits / limit) as f64 * f64::from(dtype.is_complex()),
            )
        });
        array
    }
}

#[derive(Clone)]
pub struct Array {
    memory: Vec<u128>,
    pub dtype: DType,
    pub layout: Layout,
}

impl Array {
    /// What memory holds before it is written.
    const UNWRITTEN: u8 = 0x5b;

    pub fn new(layout: Layout, dtype: DType) -> Self {
        let units = (layout.span().end * dtype.size()).div_ceil(16) + 8;
        Self { memory: vec![u128::from_ne_bytes([Self::UNWRITTEN; 16]); units], dtype, layout }
    }

    /// Sets the elements in row-major order.
    pub fn fill<T: Into<Scalar>>(&mut self, mut next: impl FnMut() -> T) {
        let (bytes, size) = (bytemuck::cast_slice_mut(&mut self.memory), self.dtype.size());
        for position in self.layout.positions() {
            let element = next().into().to_bytes(self.dtype);
            bytes[position * size..][..size].copy_from_slice(&element[..size]);
        }
    }

    /// The elements in row-major order, once broadcast to `shape`.
    pub fn values_in(&self, shape: &[usize]) -> Vec<Complex64> {
        let bytes: &[u8] = bytemuck::cast_slice(&self.memory);
        let value = |at| Scalar::from_bytes(&bytes[at * self.dtype.size()..], self.dtype);
        let layout = self.layout.broadcast_to(shape).unwrap();
        layout.positions().map(|position| value(position).to_complex()).collect()
    }

    pub fn values(&self) -> Vec<Complex64> {
        self.values_in(self.layout.shape())
    }

    fn operand(&self) -> Operand<'_> {
        let data = self.memory.as_ptr().cast_mut().cast();
        Operand { data, dtype: self.dtype, layout: &self.layout }
    }

    /// Runs a kernel into this array, and checks that the gaps between its elements are untouched.
    /// An input that is absent is the array itself.
    pub fn run(&mut self, kernel: Kernel<'_>, inputs: &[Option<&Self>]) {
        let data = self.memory.as_mut_ptr().cast();
        let output = Operand { data, dtype: self.dtype, layout: &self.layout };
        let inputs: Vec<_> =
            inputs.iter().map(|input| input.map_or(output, Self::operand)).collect();
        // SAFETY: every array owns the memory of its layout, and the tests keep kernels' contracts.
        unsafe { arrax_cpu::run(kernel, &inputs, &[output]) }.unwrap();

        let mut gaps: Vec<u8> = bytemuck::cast_slice(&self.memory).to_vec();
        let size = self.dtype.size();
        self.layout.positions().for_each(|at| gaps[at * size..][..size].fill(Self::UNWRITTEN));
        assert!(gaps == vec![Self::UNWRITTEN; gaps.len()], "wrote outside {:?}", self.layout);
    }

    /// Checks the elements to a relative tolerance. NaN matches NaN.
    pub fn assert_near(&self, expected: &[Complex64], tolerance: f64, seed: u64) {
        let values = self.values();
        assert_eq!(values.len(), expected.len());
        for (index, (&got, &want)) in values.iter().zip(expected).enumerate() {
            let near = got == want || (got - want).norm() <= tolerance * want.norm();
            assert!(
                near || (got.is_nan() && want.is_nan()),
                "seed {seed}: element {index} of {} {:?} is {got}, not {want}",
                self.dtype,
                self.layout
            );
        }
    }
}

/// A value after it is stored as `dtype`.
pub fn rounded(value: impl Into<Scalar>, dtype: DType) -> Complex64 {
    Scalar::from_bytes(&value.into().to_bytes(dtype), dtype).to_complex()
}

/// For each result of a reduction from `shape` to `kept`, the row-major numbers of its terms.
pub fn lanes(shape: &[usize], kept: &[usize]) -> Vec<Vec<usize>> {
    let results = Layout::contiguous(kept.into());
    let mut lanes = vec![Vec::new(); results.size()];
    for (term, lane) in results.broadcast_to(shape).unwrap().positions().enumerate() {
        lanes[lane].push(term);
    }
    lanes
}

/// The row-major numbers of the elements of each lane along `axis`.
pub fn lanes_along(shape: &[usize], axis: usize) -> Vec<Vec<usize>> {
    let mut kept = shape.to_vec();
    kept[axis] = 1;
    lanes(shape, &kept)
}
