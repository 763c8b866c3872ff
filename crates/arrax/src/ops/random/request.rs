//! What all samplers share: their trailing arguments, their checks and their one primitive.

use arrax_base::{
    Shape, Tuple,
    kernel::{Distribution, Draw, Kernel},
    layout::broadcast_into,
};
use smallvec::SmallVec;

use super::Generator;
use crate::{
    Array, DType, Device, Error, Ints, Operand, Result, Scalar,
    array::Meta,
    autodiff::{
        Batch, Pullback, Tangents, batch,
        level::{self, Kind},
    },
    dispatch::{self, Outputs, Primitive},
    ensure, error,
    ops::{
        deliver,
        elementwise::{Formula, Term},
    },
    table::{FromValue, Value},
};

/// The shape to draw, or `()` for the one that the parameters broadcast to.
#[derive(Clone, Debug, Default)]
pub struct Size(pub Option<Ints>);

impl<T: Into<Ints>> From<T> for Size {
    fn from(extents: T) -> Self {
        Self(Some(extents.into()))
    }
}

impl From<()> for Size {
    fn from((): ()) -> Self {
        Self(None)
    }
}

impl FromValue<'_> for Size {
    fn from_value(value: &mut Value) -> Result<Self> {
        FromValue::from_value(value).map(Self)
    }

    fn hint() -> String {
        <Option<Ints> as FromValue>::hint()
    }
}

impl Size {
    /// The shape, which parameters of these shapes must broadcast to.
    pub(super) fn resolve<'s>(
        &self,
        shapes: impl IntoIterator<Item = &'s [usize]>,
    ) -> Result<Shape> {
        let mut common = Shape::new();
        shapes.into_iter().try_for_each(|shape| broadcast_into(&mut common, shape))?;
        let Some(size) = &self.0 else { return Ok(common) };
        let shape = size.to_shape()?;
        let mut joint = shape.clone();
        ensure!(
            broadcast_into(&mut joint, &common).is_ok() && joint == shape,
            Value,
            "parameters of shape {} do not broadcast to the size {}",
            Tuple(&common),
            Tuple(&shape)
        );
        Ok(shape)
    }
}

/// The interval that a parameter must lie in. As in NumPy, a NaN mostly passes and gives NaN.
#[derive(Clone, Copy)]
pub(super) struct Domain(pub &'static str, pub fn(f64) -> bool);

pub(super) const REAL: Domain = Domain("", |_| true);
pub(super) const NON_NEGATIVE: Domain = Domain("at least 0", |x| x >= 0.0 || x.is_nan());
pub(super) const POSITIVE: Domain = Domain("above 0", |x| x > 0.0 || x.is_nan());
pub(super) const PROBABILITY: Domain = Domain("from 0 to 1", |x| (0.0..=1.0).contains(&x));
pub(super) const COUNT: Domain = Domain("at least 0", |x| x >= 0.0);

impl Domain {
    pub fn check(self, name: &'static str, parameter: &Operand<'_>) -> Result<()> {
        let (Self(description, allows), dtype) = (self, parameter.dtype());
        ensure!(!dtype.is_complex(), Type, "`{name}` must be real, not {dtype}");
        let check = move |x: f64| {
            ensure!(allows(x), Value, "`{name}` must be {description}, not {}", Scalar::Float(x));
            Ok(())
        };
        match parameter {
            Operand::Scalar(value) => check(value.to_f64()),
            Operand::Array(_) if description.is_empty() => Ok(()),
            Operand::Array(array) => check_extremes(array, move |value| check(value.to_f64())),
        }
    }

    /// Checks the first of two parameters less the second.
    pub fn check_difference(self, name: &'static str, pair: [&Operand<'_>; 2]) -> Result<()> {
        if let [Operand::Scalar(a), Operand::Scalar(b)] = pair {
            return self.check(name, &(a.to_f64() - b.to_f64()).into());
        }
        let formula = Formula::default();
        let [a, b] = pair.map(|operand| formula.operand(operand, DType::Float64));
        self.check(name, &formula.evaluate(a? - b?)?.into())
    }
}

/// Checks the least and the greatest value of an array, or each one if a NaN hides those.
pub(super) fn check_extremes(
    array: &Array,
    check: impl Fn(Scalar) -> Result<()> + Send + Sync + 'static,
) -> Result<()> {
    array.check_values(move |values| {
        if values.size() == 0 {
            return Ok(());
        }
        let least = values.min(..)?.to_scalar()?;
        if least.to_f64().is_nan() {
            return values.to_vec()?.into_iter().map(Scalar::Float).try_for_each(&check);
        }
        check(least).and(check(values.max(..)?.to_scalar()?))
    })
}

/// An array that is to be drawn.
pub(super) struct Request<'a> {
    pub shape: Shape,
    pub dtype: DType,
    pub device: Device,
    pub generator: Option<&'a Generator>,
}

impl<'a> Request<'a> {
    /// Settles the shape and the device, from `out` or the parameters where they are not given.
    pub fn new(
        parameters: &[&Operand<'_>],
        size: Size,
        dtype: DType,
        out: Option<&Array>,
        device: Option<Device>,
        generator: Option<&'a Generator>,
    ) -> Result<Self> {
        let size = Size(size.0.or_else(|| Some(out?.shape().into())));
        let shape = size.resolve(parameters.iter().map(|parameter| parameter.shape()))?;
        let model = out.or_else(|| parameters.iter().find_map(|parameter| parameter.array()));
        let device = device.or(model.map(Array::device)).unwrap_or_default();
        Ok(Self { shape, dtype, device, generator })
    }

    /// Runs one kernel. Under `vmap` each member of the batch gets draws of its own.
    pub fn sample(
        &self,
        distribution: Distribution,
        dtype: DType,
        parameters: &[&Array],
    ) -> Result<Array> {
        let meta = Meta::new(&self.shape, dtype, self.device)?;
        let draw = match self.device {
            Device::Meta => Draw { key: 0, number: 0 },
            _ => self.generator.unwrap_or_else(|| Generator::global()).advance()?,
        };
        let marker = batch_marker(self.device)?;
        let inputs: SmallVec<[_; 4]> = parameters.iter().copied().chain(&marker).collect();
        Sample { distribution, draw, meta }.apply(&inputs)
    }

    /// A parameter as a kernel takes it.
    pub fn input(&self, parameter: &Operand<'_>, dtype: DType) -> Result<Array> {
        parameter.to_array(dtype, self.device)?.to_device(self.device)
    }

    /// Draws from a distribution of one real parameter.
    pub fn sample_at(
        &self,
        distribution: Distribution,
        dtype: DType,
        parameter: &Operand<'_>,
    ) -> Result<Array> {
        self.sample(distribution, dtype, &[&self.input(parameter, DType::Float64)?])
    }

    /// Draws from a distribution without parameters, in the precision that the result needs.
    pub fn noise(&self, distribution: Distribution) -> Result<Array> {
        let dtype = if self.dtype.is_float() { self.dtype.computed() } else { DType::Float64 };
        self.sample(distribution, dtype, &[])
    }

    pub fn normal(&self) -> Result<Array> {
        self.noise(Distribution::Normal)
    }

    /// Uniform numbers that are neither 0 nor 1.
    pub fn unit(&self) -> Result<Array> {
        self.noise(Distribution::OpenUniform)
    }

    pub fn gamma(&self, shape: &Operand<'_>) -> Result<Array> {
        self.sample_at(Distribution::Gamma { log: false }, DType::Float64, shape)
    }

    pub fn log_gamma(&self, shape: &Operand<'_>) -> Result<Array> {
        self.sample_at(Distribution::Gamma { log: true }, DType::Float64, shape)
    }

    /// A formula of new draws and other operands, in the dtype of the draws and if possible in
    /// their memory. Derivatives reach the operands through it.
    pub fn shaped<const N: usize>(
        &self,
        draws: Array,
        operands: [&Operand<'_>; N],
        body: impl for<'e> FnOnce(Term<'e>, [Term<'e>; N]) -> Term<'e>,
    ) -> Result<Array> {
        let mut placed = SmallVec::<[Operand<'_>; 3]>::new();
        for operand in operands {
            let array = operand.array().map(|array| array.to_device(self.device)).transpose()?;
            placed.push(array.map_or_else(|| operand.into(), Operand::from));
        }
        let mut involved: SmallVec<[_; 4]> = placed.iter().filter_map(Operand::array).collect();
        involved.push(&draws);
        let formula = Formula::default();
        let drawn = formula.input(&draws);
        let mut terms = [drawn; N];
        for (term, operand) in terms.iter_mut().zip(&placed) {
            *term = formula.operand(operand, draws.dtype())?;
        }
        let result = body(drawn, terms);
        if dispatch::is_transformed(&involved) {
            return formula.evaluate(result);
        }
        formula.evaluate_into(result, &draws)?;
        Ok(draws.clone())
    }

    /// Converts draws to the dtype that was asked for, which must hold them.
    pub fn finish(&self, draws: Array, out: Option<&Array>) -> Result<Array> {
        if draws.dtype() == self.dtype {
            return deliver(draws, out);
        }
        let dtype = self.dtype;
        if dtype.is_integer() {
            check_extremes(&draws, move |count| Scalar::Int(count.to_i128()).check_fits(dtype))?;
        }
        deliver(draws.cast(self.dtype)?, out)
    }
}

/// The dtype of draws that are by nature of dtype `natural`. Counts may be floats too.
pub(super) fn result_dtype(natural: DType, asked: Option<DType>) -> Result<DType> {
    let dtype = asked.unwrap_or(natural);
    let is_allowed = dtype.is_float() || natural.is_integer() && dtype.is_integer();
    ensure!(is_allowed, Type, "these numbers cannot be drawn as {dtype}");
    Ok(dtype)
}

/// Defines samplers from the domains of their parameters and a body that draws for a [`Request`].
macro_rules! samplers {
    ($natural:ident: $(
        $(#[doc = $doc:literal])+
        fn $name:ident($request:ident $(, $parameter:ident: $domain:ident $(= $default:literal)?)*)
        $body:block
    )+) => {$(
        $(#[doc = $doc])+
        #[op]
        pub fn $name(
            $($(#[default($default)])? $parameter: Operand<'_>,)*
            #[default] size: Size,
            #[option] dtype: Option<DType>,
            #[option] out: Option<&Array>,
            #[option] device: Option<Device>,
            #[option] generator: Option<&Generator>,
        ) -> Result<Array> {
            $($domain.check(stringify!($parameter), &$parameter)?;)*
            let dtype = result_dtype(DType::$natural, dtype.or(out.map(Array::dtype)))?;
            let $request = Request::new(&[$(&$parameter),*], size, dtype, out, device, generator)?;
            let draws: Result<Array> = $body;
            $request.finish(draws?, out)
        }
    )+};
}
pub(super) use samplers;

/// An array that differs from member to member of every running `vmap`, if there is one. As an
/// input it makes each of them batch a draw whose parameters the members share.
fn batch_marker(device: Device) -> Result<Option<Array>> {
    let size = |level: level::Level| match level.kind() {
        Kind::Batch { size } => Some((level, size)),
        _ => None,
    };
    let batches: Vec<_> = level::active().into_iter().filter_map(size).collect();
    if batches.is_empty() {
        return Ok(None);
    }
    let shape: Shape = batches.iter().map(|&(_, size)| size).collect();
    let members = Array::zeroed(Meta::new(&shape, DType::Bool, device)?)?;
    batches.iter().try_fold(members, |members, (level, _)| batch::wrap(level, members)).map(Some)
}

struct Sample {
    distribution: Distribution,
    draw: Draw,
    meta: Meta,
}

fn not_differentiable() -> Error {
    error!(
        Runtime,
        "a draw has no derivative in a shape or a concentration; detach that parameter first"
    )
}

impl Primitive for Sample {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        inputs.iter().try_for_each(|x| x.layout().check_broadcasts_to(self.meta.shape()))?;
        Ok([self.meta.clone()].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        Kernel::Random(self.distribution, self.draw)
    }

    fn pullback(&self, _: &[bool]) -> Pullback {
        Pullback::joint(|_| Err(not_differentiable()))
    }

    fn pushforward(&self, _: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        Err(not_differentiable())
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        let Meta { dtype, device, .. } = self.meta;
        let meta = Meta::new(&batch.shape(self.meta.shape()), dtype, device)?;
        let inputs = batch.all_aligned(self.meta.shape().len());
        Ok([Self { meta, ..*self }.apply(&inputs.iter().collect::<Vec<_>>())?].into())
    }
}
