//! Convolutions on cuDNN, by the first deterministic algorithm that its heuristics offer.

use std::{collections::HashMap, ffi::c_int};

use arrax_base::{
    DType, ErrorKind, Layout, Result, Shape,
    kernel::{Binary, Convolution, Expr, Factor, Sliding},
};
use smallvec::SmallVec;

use super::{copy, fill_with_zeros, fused, lies_as, window};
use crate::{
    Operand,
    api::{
        Handle, cublas,
        cudnn::{self, Candidate, Cudnn},
    },
    session::{Session, Temporary},
};

/// cuDNN's fast kernels need it, and its heuristics take it for granted.
const ALIGNMENT: u64 = 16;
/// An algorithm that wants more is passed over, since memory is seldom worth less than its speed.
const MOST_WORKSPACE_BYTES: usize = 1 << 30;
const MOST_CHOICES: usize = 4096;

type Ints = SmallVec<[c_int; 5]>;

pub(super) struct Dnn {
    handle: Handle,
    /// Of the images, the filters and the responses. Each call describes them afresh.
    descriptors: [Handle; 3],
    sliding: Handle,
    /// The usable algorithms, the best first, each with the bytes of its workspace.
    choices: HashMap<Problem, Vec<(c_int, usize)>>,
}

/// All that cuDNN is told.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Problem {
    /// The positions of the two inputs and the output among the images, filters and responses.
    roles: [usize; 3],
    layouts: [Layout; 3],
    has_channels_last: bool,
    /// The pads, the strides and the dilations.
    steps: [Ints; 3],
    groups: c_int,
    dtype: DType,
    math: c_int,
}

pub(super) fn run(
    session: &mut Session,
    convolution: Convolution,
    inputs: &[Operand],
    output: &Operand,
) -> Result<()> {
    let factors = match convolution.unknown {
        Factor::Responses => [&inputs[0], &inputs[1], output],
        Factor::Images => [output, &inputs[1], &inputs[0]],
        Factor::Filters => [&inputs[0], output, &inputs[1]],
    };
    if factors.iter().any(|factor| factor.layout.size() == 0) {
        fill_with_zeros(session, output)?;
    } else if !on_cudnn(session, convolution, factors)? {
        window::convolve(session, convolution, factors, output)?;
    }
    let Some(bias) = inputs.get(2) else { return Ok(()) };
    let (dtype, mut sum) = (output.dtype, Expr::default());
    let [value, offset] = [0, 1].map(|position| {
        let stored = sum.input(position, dtype);
        sum.cast(stored, dtype.computed())
    });
    let total = sum.binary(Binary::Add, value, offset);
    sum.cast(total, dtype);
    let spread =
        |layout| (2..output.layout.rank()).fold(layout, |it: Layout, _| it.insert_axis(1, 1, 0));
    fused::map(session, &sum, &[output.clone(), bias.view(spread)], output)
}

fn channels_last(shape: &[usize]) -> Layout {
    Layout::dense(Shape::from_slice(shape), [0].into_iter().chain(2..shape.len()).chain([1]))
}

/// Says whether cuDNN could do it.
fn on_cudnn(
    session: &mut Session,
    convolution: Convolution,
    factors: [&Operand; 3],
) -> Result<bool> {
    let (dtype, space) = (factors[0].dtype, factors[0].layout.rank() - 2);
    if factors.iter().any(|factor| c_int::try_from(factor.layout.size()).is_err()) {
        return Ok(false);
    }
    // cuDNN knows two and three axes of space.
    let lift = |layout: Layout| if space == 1 { layout.insert_axis(2, 1, 0) } else { layout };
    let factors = factors.map(|factor| factor.view(lift));
    let still = (space == 1).then_some(Sliding { stride: 1, dilation: 1, pad: 0 });
    let axes = || still.iter().chain(&convolution.axes[..space]);
    let steps = [|own: &Sliding| own.pad, |own: &Sliding| own.stride, |own: &Sliding| own.dilation];

    let prefers_channels_last = |images: &Operand| {
        !images.layout.is_contiguous() && lies_as(images, &channels_last(images.shape()))
    };
    let has_channels_last = space < 3
        && dtype != DType::Float64
        && [&factors[0], &factors[2]].into_iter().any(prefers_channels_last);
    let layout = if has_channels_last { channels_last } else { super::row_major };
    let problem = Problem {
        roles: match convolution.unknown {
            Factor::Responses => [0, 1, 2],
            Factor::Images => [1, 2, 0],
            Factor::Filters => [0, 2, 1],
        },
        layouts: factors.each_ref().map(|factor| layout(factor.shape())),
        has_channels_last,
        steps: steps.map(|step| axes().map(|axis| step(axis) as c_int).collect()),
        groups: convolution.groups as c_int,
        dtype,
        math: match dtype {
            DType::Float32 if !crate::allows_tf32() => cudnn::FMA_MATH,
            DType::Float32 | DType::Float64 => cudnn::DEFAULT_MATH,
            _ => cudnn::TENSOR_OP_MATH,
        },
    };

    let api = cudnn::get()?;
    let mut dnn = session.libraries.dnn.take().map_or_else(|| Dnn::new(api, session), Ok)?;
    let outcome = dnn.run(api, session, &problem, &factors);
    session.libraries.dnn = Some(dnn);
    outcome
}

impl Dnn {
    fn new(api: &Cudnn, session: &Session) -> Result<Self> {
        let [mut handle, mut images, mut filters, mut responses, mut sliding] = [Handle::NULL; 5];
        // SAFETY: the context is current, and the pointers are to live variables.
        unsafe {
            session.with_room(|| api.check((api.cudnnCreate)(&raw mut handle)))?;
            api.check((api.cudnnCreateTensorDescriptor)(&raw mut images))?;
            api.check((api.cudnnCreateFilterDescriptor)(&raw mut filters))?;
            api.check((api.cudnnCreateTensorDescriptor)(&raw mut responses))?;
            api.check((api.cudnnCreateConvolutionDescriptor)(&raw mut sliding))?;
        }
        let descriptors = [images, filters, responses];
        Ok(Self { handle, descriptors, sliding, choices: HashMap::new() })
    }

    /// Gives the first status that is not success.
    fn describe(&self, api: &Cudnn, problem: &Problem) -> Option<c_int> {
        let (data_type, rank) =
            (cudnn::data_type(problem.dtype), problem.layouts[0].rank() as c_int);
        let extents =
            |at: usize| problem.layouts[at].axes().map(|it| it.0 as c_int).collect::<Ints>();
        let strides =
            |at: usize| problem.layouts[at].axes().map(|it| it.1 as c_int).collect::<Ints>();
        let [pads, steps, dilations] = problem.steps.each_ref().map(|list| list.as_ptr());
        let (format, sum_type) =
            (problem.has_channels_last.into(), cudnn::data_type(problem.dtype.computed()));
        // SAFETY: the descriptors exist, and each list has an entry for each axis that it describes.
        let statuses = unsafe {
            let tensor = |at: usize| {
                let (extents, strides) = (extents(at), strides(at));
                let own = self.descriptors[at];
                (api.cudnnSetTensorNdDescriptor)(
                    own,
                    data_type,
                    rank,
                    extents.as_ptr(),
                    strides.as_ptr(),
                )
            };
            let (filters, mode) = (self.descriptors[1], cudnn::CROSS_CORRELATION);
            [
                tensor(0),
                (api.cudnnSetFilterNdDescriptor)(
                    filters,
                    data_type,
                    format,
                    rank,
                    extents(1).as_ptr(),
                ),
                tensor(2),
                (api.cudnnSetConvolutionNdDescriptor)(
                    self.sliding,
                    rank - 2,
                    pads,
                    steps,
                    dilations,
                    mode,
                    sum_type,
                ),
                (api.cudnnSetConvolutionGroupCount)(self.sliding, problem.groups),
                (api.cudnnSetConvolutionMathType)(self.sliding, problem.math),
            ]
        };
        statuses.into_iter().find(|&status| status != 0)
    }

    /// For the problem that has just been described.
    fn algorithms(&self, api: &Cudnn, roles: [usize; 3]) -> Result<Vec<(c_int, usize)>> {
        let (suggest, measure) = match roles[2] {
            0 => (
                api.cudnnGetConvolutionBackwardDataAlgorithm_v7,
                api.cudnnGetConvolutionBackwardDataWorkspaceSize,
            ),
            1 => (
                api.cudnnGetConvolutionBackwardFilterAlgorithm_v7,
                api.cudnnGetConvolutionBackwardFilterWorkspaceSize,
            ),
            _ => (
                api.cudnnGetConvolutionForwardAlgorithm_v7,
                api.cudnnGetConvolutionForwardWorkspaceSize,
            ),
        };
        let (handle, sliding) = (self.handle, self.sliding);
        let [a, b, c] = roles.map(|at| self.descriptors[at]);
        let (mut candidates, mut count) = ([Candidate::default(); 16], 0);
        let (room, list) = (candidates.len() as c_int, candidates.as_mut_ptr());
        // SAFETY: there is room for as many as are asked for.
        let status = unsafe { suggest(handle, a, b, sliding, c, room, &raw mut count, list) };
        if cudnn::is_declined(status) {
            return Ok(Vec::new());
        }
        api.check(status)?;
        let usable = |candidate: &Candidate| {
            let mut bytes = 0;
            let is_usable = (candidate.status, candidate.determinism) == (0, cudnn::DETERMINISTIC)
                // SAFETY: the pointer is to a live integer.
                && unsafe { measure(handle, a, b, sliding, c, candidate.algorithm, &raw mut bytes) } == 0;
            (is_usable && bytes <= MOST_WORKSPACE_BYTES).then_some((candidate.algorithm, bytes))
        };
        Ok(candidates.iter().take(count as usize).filter_map(usable).collect())
    }

    fn run(
        &mut self,
        api: &Cudnn,
        session: &mut Session,
        problem: &Problem,
        factors: &[Operand; 3],
    ) -> Result<bool> {
        // SAFETY: the stream is never destroyed.
        api.check(unsafe { (api.cudnnSetStream)(self.handle, session.stream) })?;
        match self.describe(api, problem) {
            Some(status) if cudnn::is_declined(status) => return Ok(false),
            status => api.check(status.unwrap_or(0))?,
        }
        if !self.choices.contains_key(problem) {
            if self.choices.len() == MOST_CHOICES {
                self.choices.clear();
            }
            self.choices.insert(problem.clone(), self.algorithms(api, problem.roles)?);
        }

        let [first, second, output] = problem.roles;
        let mut arranged = |at: usize| -> Result<Temporary> {
            let (own, layout) = (&factors[at], &problem.layouts[at]);
            if lies_as(own, layout) && own.first().is_multiple_of(ALIGNMENT) {
                return Ok(own.clone().into());
            }
            let temporary = session.temporary(layout.clone(), own.dtype)?;
            if at != output {
                copy(session, own, &temporary)?;
            }
            Ok(temporary)
        };
        let (a, b, c) = (arranged(first)?, arranged(second)?, arranged(output)?);
        let convolve = [
            api.cudnnConvolutionBackwardData,
            api.cudnnConvolutionBackwardFilter,
            api.cudnnConvolutionForward,
        ][output];
        let [one, zero] = [true, false].map(|is_one| cublas::factor(is_one, problem.dtype));
        let (handle, sliding, of) = (self.handle, self.sliding, self.descriptors);
        for &(algorithm, bytes) in &self.choices[problem] {
            let workspace = match session.scratch(bytes) {
                Err(fault) if fault.kind() == ErrorKind::Memory && !session.is_capturing() => {
                    continue;
                }
                workspace => workspace?,
            };
            // SAFETY: the operands are as they were described, and the workspace as large as is said.
            #[rustfmt::skip]
            let status = unsafe {
                convolve(
                    handle, one, of[first], a.first(), of[second], b.first(), sliding,
                    algorithm, workspace.address(), bytes, zero, of[output], c.first(),
                )
            };
            if !cudnn::is_declined(status) {
                api.check(status)?;
                if c.first() != factors[output].first() {
                    copy(session, &c, &factors[output])?;
                }
                return Ok(true);
            }
        }
        Ok(false)
    }
}
