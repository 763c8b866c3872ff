// Kernels that slide a window. Each thread finds one element of the output, so none needs atomics.

// Images with three axes of space, of which the first may be padding.
struct Images {
    i64 first, extents[5], strides[5];

    template <class T> INLINE T at(i64 image, i64 channel, i64 z, i64 y, i64 x) const {
        return load<T>(first + image * strides[0] + channel * strides[1] + z * strides[2] + y * strides[3] + x * strides[4]);
    }
};

// The address of an output's element, and then its five indices.
using Pixels = Elements<6, 8>;

#define EACH_IN_BOX(low, high)                  \
    for (i64 z = low[0]; z < high[0]; z++)      \
        for (i64 y = low[1]; y < high[1]; y++)  \
            for (i64 x = low[2]; x < high[2]; x++)

// `Peaks` gives the row-major position of each window's peak, which `ToPeaks` reads second.
enum class Pool { Max, FromPeaks, Peaks, ToPeaks, Sum, Spread };

template <class T, Pool function> struct Pooling {
    using Number = Computed<T>;
    enum Divide { BY_ONE, BY_INSIDE, BY_PADDED };
    Pixels output;
    Images a, b;
    struct { i64 size, pad, extent; Divisor stride; } axes[3];
    i64 divide;

    INLINE i64 start(int axis, i64 window) const { return window * axes[axis].stride.value - axes[axis].pad; }
    INLINE i64 position(i64 z, i64 y, i64 x) const { return (z * axes[1].extent + y) * axes[2].extent + x; }

    INLINE Number divisor(i64 z, i64 y, i64 x) const {
        i64 window[] = {z, y, x}, count = 1;
        UNROLL for (int axis = 0; axis < 3; axis++) {
            i64 margin = divide == BY_PADDED ? axes[axis].pad : 0, low = start(axis, window[axis]);
            count *= greatest(0ll, least(low + axes[axis].size, axes[axis].extent + margin) - greatest(low, -margin));
        }
        return divide == BY_ONE || count == 0 ? 1 : count;
    }

    INLINE void of_window(const i64 (&own)[6]) const {
        i64 low[3], high[3], peak = -1;
        UNROLL for (int axis = 0; axis < 3; axis++) {
            low[axis] = greatest(0ll, start(axis, own[3 + axis]));
            high[axis] = least(axes[axis].extent, start(axis, own[3 + axis]) + axes[axis].size);
        }
        Number best = -infinity();
        f64 sum = 0;
        T found = {};
        EACH_IN_BOX(low, high) {
            Number value = cast<Number>(a.at<T>(own[1], own[2], z, y, x));
            if constexpr (function == Pool::Sum) {
                sum += value;
            } else if (peak < 0 || !(value <= best || has_nan(best))) {
                best = value, peak = position(z, y, x);
                if (function == Pool::FromPeaks) found = b.at<T>(own[1], own[2], z, y, x);
            }
        }
        if (function == Pool::Peaks) store(own[0], peak);
        else if (function == Pool::FromPeaks) store(own[0], found);
        else store(own[0], cast<T>(function == Pool::Sum ? Number(sum) / divisor(own[3], own[4], own[5]) : best));
    }

    INLINE void of_pixel(const i64 (&own)[6]) const {
        i64 low[3], high[3];
        UNROLL for (int axis = 0; axis < 3; axis++) {
            i64 last = own[3 + axis] + axes[axis].pad;
            low[axis] = greatest(0ll, last - axes[axis].size + axes[axis].stride.value);
            axes[axis].stride.split(low[axis]), axes[axis].stride.split(last);
            high[axis] = least(a.extents[2 + axis], last + 1);
        }
        Number sum = 0;
        EACH_IN_BOX(low, high) {
            Number value = cast<Number>(a.at<T>(own[1], own[2], z, y, x));
            if (function == Pool::Spread) sum += value / divisor(z, y, x);
            else if (b.at<i64>(own[1], own[2], z, y, x) == position(own[3], own[4], own[5])) sum += value;
        }
        store(own[0], cast<T>(sum));
    }

    INLINE void run() const {
        if (output.is_idle()) return;
        Places<6> own = output.own();
        if constexpr (function == Pool::ToPeaks || function == Pool::Spread) of_pixel(own.at);
        else of_window(own.at);
    }
};

enum class Factor { Responses, Images, Filters };

// A convolution straight from its definition, for what cuDNN declines.
template <class T, Factor unknown> struct Convolution {
    Pixels output;
    Images images, filters, responses;
    struct { i64 stride, dilation, pad; } axes[3];
    i64 groups;

    INLINE f64 value(const Images& of, i64 image, i64 channel, const i64* at) const {
        return cast<f64>(of.at<T>(image, channel, at[0], at[1], at[2]));
    }

    INLINE void run() const {
        if (output.is_idle()) return;
        Places<6> places = output.own();
        const i64 *own = places.at + 3, *box = (unknown == Factor::Filters ? responses : filters).extents + 2;
        i64 major = places.at[1], minor = places.at[2], origin[3] = {};
        i64 reads = filters.extents[1], writes = filters.extents[0] / groups;
        f64 sum = 0;
        EACH_IN_BOX(origin, box) {
            // The index along space in the factor that is neither the output nor the box.
            i64 step[] = {z, y, x}, third[3];
            bool exists = true;
            for (int axis = 0; axis < 3; axis++) {
                auto [stride, dilation, pad] = axes[axis];
                if (unknown == Factor::Images) {
                    i64 reach = own[axis] + pad - step[axis] * dilation;
                    third[axis] = reach / stride;
                    exists &= reach >= 0 && reach % stride == 0 && third[axis] < responses.extents[2 + axis];
                } else {
                    const i64 *place = unknown == Factor::Filters ? step : own, *tap = place == own ? step : own;
                    third[axis] = place[axis] * stride + tap[axis] * dilation - pad;
                    exists &= third[axis] >= 0 && third[axis] < images.extents[2 + axis];
                }
            }
            if (!exists) continue;
            if (unknown == Factor::Responses) {
                for (i64 k = 0; k < reads; k++) {
                    sum += value(images, major, minor / writes * reads + k, third) * value(filters, minor, k, step);
                }
            } else if (unknown == Factor::Images) {
                for (i64 j = minor / reads * writes, end = j + writes; j < end; j++) {
                    sum += value(responses, major, j, third) * value(filters, j, minor % reads, step);
                }
            } else {
                for (i64 i = 0; i < images.extents[0]; i++) {
                    sum += value(images, i, major / writes * reads + minor, third) * value(responses, i, major, step);
                }
            }
        }
        store(places.at[0], cast<T>(sum));
    }
};

// The operands are the output, the signal, the taps and the index along the last axis.
template <class T, int R> struct Correlate {
    using Sum = Either<is_float<T>, f64, u64>;
    Elements<4, R> elements;
    i64 signal_length, signal_stride, tap_count, tap_stride, lead;

    INLINE void run() const {
        if (elements.is_idle()) return;
        Places<4> places = elements.own();
        i64 start = places.at[3] - lead;
        Sum sum = 0;
        for (i64 k = greatest(0ll, -start), end = least(tap_count, signal_length - start); k < end; k++) {
            sum += Sum(load<T>(places.at[1] + (start + k) * signal_stride)) * Sum(load<T>(places.at[2] + k * tap_stride));
        }
        store(places.at[0], T(sum));
    }
};
