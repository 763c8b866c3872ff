// From a thread's number to the addresses of its elements, and values between threads.

constexpr int THREAD_BITS = 8, THREADS = 1 << THREAD_BITS, WARP = 32;

INLINE i64 thread_number(i64 block) { return block * THREADS + threadIdx.x; }

// Divides numbers below 2^63 by a multiplication, after Granlund and Montgomery.
struct Divisor {
    i64 value;
    u64 magic, shift;

    // Leaves the quotient in `index`, and gives the remainder.
    INLINE i64 split(i64& index) const {
        i64 quotient = (__umul64hi(index, magic) + index) >> shift, rest = index - quotient * value;
        index = quotient;
        return rest;
    }
};

// An address in each of `N` operands, or else an index that is counted in the same way.
template <int N> struct Places {
    i64 at[N];

    INLINE void advance(const Places& strides, i64 steps) {
        UNROLL for (int i = 0; i < N; i++) at[i] += steps * strides.at[i];
    }
};

// Up to `R` axes of `N` operands, the fastest first.
template <int N, int R> struct Walk {
    i64 rank;
    struct { Divisor extent; Places<N> strides; } axes[R];

    INLINE Places<N> locate(Places<N> places, i64 index) const {
        UNROLL for (int axis = 0; axis < R; axis++) {
            if (axis >= rank) break;
            places.advance(axes[axis].strides, axis + 1 == rank ? index : axes[axis].extent.split(index));
        }
        return places;
    }
};

// A space with one thread for each element.
template <int N, int R> struct Elements {
    i64 count;
    Places<N> first;
    Walk<N, R> walk;

    INLINE bool is_idle() const { return thread_number(blockIdx.x) >= count; }
    INLINE Places<N> own() const { return walk.locate(first, thread_number(blockIdx.x)); }
};

// Up to `V` elements of one row. Where there are fewer, the first stands in for the others.
template <int V, int N> struct Group {
    Places<N> first, step;
    int count;
    bool is_packed;

    template <class T> INLINE Pack<T, V> read(int operand) const {
        using Raw = Pack<Stored<T>, V>;
        i64 address = first.at[operand], stride = step.at[operand];
        Raw raw;
        if (stride == 0) {
            Stored<T> repeated = load<Stored<T>>(address);
            UNROLL for (int j = 0; j < V; j++) raw.item[j] = repeated;
        } else if (is_packed) {
            raw = load<Raw>(address);
        } else {
            UNROLL for (int j = 0; j < V; j++) raw.item[j] = load<Stored<T>>(j < count ? address + j * stride : address);
        }
        Pack<T, V> values;
        UNROLL for (int j = 0; j < V; j++) values.item[j] = T(raw.item[j]);
        return values;
    }

    INLINE Pack<i64, V> indices(int operand) const {
        Pack<i64, V> values;
        UNROLL for (int j = 0; j < V; j++) values.item[j] = first.at[operand] + j * step.at[operand];
        return values;
    }

    template <class T> INLINE void write(int operand, Pack<T, V> values) const {
        if (is_packed) return store(first.at[operand], values);
        UNROLL for (int j = 0; j < V; j++) {
            if (j < count) store(first.at[operand] + j * step.at[operand], values.item[j]);
        }
    }
};

// A space whose rows are cut into groups. If the operands are packed a group's elements are
// neighbours; otherwise those of neighbouring groups are. Either way a warp reads whole lines.
template <int V, int N, int R> struct Groups {
    i64 length, is_packed;
    Divisor per_row;
    Places<N> lead, step;
    Walk<N, R> rows;

    INLINE Group<V, N> locate(Places<N> places, i64 index) const {
        i64 number = rows.rank ? per_row.split(index) : index;
        i64 column = is_packed ? number * V : number, gap = is_packed ? 1 : per_row.value;
        int count = 1;
        UNROLL for (int j = 1; j < V; j++) count += column + j * gap < length;
        places.advance(lead, number);
        return {rows.locate(places, index), step, count, is_packed && count == V};
    }
};

// The value of the thread whose number differs in one bit. The whole block must call it.
template <class T> INLINE T exchange(T value, int bit) {
    constexpr int WORDS = (sizeof(T) + 3) / 4;
    __shared__ u32 room[WORDS][THREADS];
    u32 words[WORDS] = {};
    memcpy(words, &value, sizeof(T));
    if (bit < WARP) {
        UNROLL for (int w = 0; w < WORDS; w++) words[w] = __shfl_xor_sync(~0u, words[w], bit);
    } else {
        UNROLL for (int w = 0; w < WORDS; w++) room[w][threadIdx.x] = words[w];
        __syncthreads();
        UNROLL for (int w = 0; w < WORDS; w++) words[w] = room[w][threadIdx.x ^ bit];
        __syncthreads();
    }
    return from_bytes<T>(words);
}
