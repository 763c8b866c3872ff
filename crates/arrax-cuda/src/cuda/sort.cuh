// Sorting and searching, on keys that order every dtype with NaN last.

struct KeyPair {
    u64 major, minor;

    INLINE bool operator<(KeyPair other) const { return major != other.major ? major < other.major : minor < other.minor; }
    INLINE KeyPair operator~() const { return {~major, ~minor}; }
};

template <class T> INLINE Unsigned<T> real_key(T x) {
    using Key = Unsigned<T>;
    constexpr Key TOP = Key(1) << (8 * sizeof(Key) - 1);
    if constexpr (is_float<T>) {
        Key bits = x == 0 ? 0 : bit_cast<Key>(x);
        return x != x ? ~Key(1) : bits & TOP ? ~bits : bits | TOP;
    } else {
        return is_signed<T> ? Key(x) ^ TOP : Key(x);
    }
}

template <class T> INLINE auto key_of(T x) {
    if constexpr (is_complex<T>) {
        u64 re = real_key(f64(x.re)), im = real_key(f64(x.im));
        return has_nan(x.re) ? KeyPair{re + 1, im} : has_nan(x.im) ? KeyPair{im, re} : KeyPair{re, im};
    } else {
        return real_key(cast<Computed<T>>(x));
    }
}

// A merge sort of keys with their positions, so it is stable. Only the first `kept` of each run are
// merged. The operands are the input and the output.
template <class T, class Position, int R> struct Sort {
    using Key = decltype(key_of(T{}));
    struct Item {
        Key key;
        Position position;

        INLINE bool operator<(const Item& other) const { return key < other.key || (!(other.key < key) && position < other.position); }
    };
    static constexpr int TILE = 1024;
    enum Phase { TILES, MERGE, DELIVER };

    Places<2> first, strides;
    Walk<2, R> walk;
    i64 lanes;
    Divisor length, kept, runs_per_lane;
    i64 is_descending, gives_positions, phase, run_bits, from, to;

    // A bitonic network sorts each run in a tile. Padding sorts after everything.
    INLINE void sort_tile() const {
        __shared__ Item items[TILE];
        int width = 1 << run_bits;
        i64 places[TILE / THREADS];
        UNROLL for (int turn = 0; turn < TILE / THREADS; turn++) {
            int slot = turn * THREADS + threadIdx.x;
            i64 lane = (i64(blockIdx.x) * TILE + slot) >> run_bits;
            i64 position = (runs_per_lane.split(lane) << run_bits) + (slot & (width - 1));
            bool is_real = lane < lanes && position < length.value;
            Key key = ~Key{};
            if (is_real) {
                key = key_of(load<T>(walk.locate(first, lane).at[0] + position * strides.at[0]));
                if (is_descending) key = ~key;
            }
            items[slot] = {key, Position(position)};
            places[turn] = is_real ? lane * length.value + position : -1;
        }
        for (int span = 2; span <= width; span *= 2) {
            for (int gap = span / 2; gap > 0; gap /= 2) {
                __syncthreads();
                for (int pair = threadIdx.x; pair < TILE / 2; pair += THREADS) {
                    // The first round of a span compares mirror images, so that all runs rise.
                    int low = 2 * pair - (pair & (gap - 1)), high = low ^ (2 * gap == span ? span - 1 : gap);
                    Item a = items[low], b = items[high];
                    if (b < a) items[low] = b, items[high] = a;
                }
            }
        }
        __syncthreads();
        UNROLL for (int turn = 0; turn < TILE / THREADS; turn++) {
            if (places[turn] >= 0) pointer<Item>(to)[places[turn]] = items[turn * THREADS + threadIdx.x];
        }
    }

    // Each item finds how many of the neighbouring run come before it.
    INLINE void merge() const {
        i64 lane = thread_number(blockIdx.x), position = length.split(lane), width = 1ll << run_bits;
        i64 rank = position & (width - 1), neighbour = (position - rank) ^ width;
        if (lane >= lanes || rank >= kept.value) return;
        const Item* items = pointer<Item>(from) + lane * length.value;
        Item item = items[position];
        i64 low = 0, high = least(least(width, kept.value), length.value - neighbour);
        while (low < high) {
            i64 middle = (low + high) / 2;
            if (items[neighbour + middle] < item) low = middle + 1;
            else high = middle;
        }
        if (rank + low < kept.value) pointer<Item>(to)[lane * length.value + (neighbour & ~width) + rank + low] = item;
    }

    INLINE void deliver() const {
        i64 lane = thread_number(blockIdx.x), rank = kept.split(lane);
        if (lane >= lanes) return;
        Places<2> places = walk.locate(first, lane);
        i64 position = pointer<Item>(from)[lane * length.value + rank].position, target = places.at[1] + rank * strides.at[1];
        if (gives_positions) store(target, position);
        else store(target, load<T>(places.at[0] + position * strides.at[0]));
    }

    INLINE void run() const { phase == TILES ? sort_tile() : phase == MERGE ? merge() : deliver(); }
};

// The operands are the output and the values.
template <class T, int R> struct SearchSorted {
    Elements<2, R> elements;
    i64 sorted, stride, length, is_right;

    INLINE void run() const {
        if (elements.is_idle()) return;
        Places<2> places = elements.own();
        auto key = key_of(load<T>(places.at[1]));
        i64 low = 0, high = length;
        while (low < high) {
            i64 middle = (low + high) / 2;
            auto other = key_of(load<T>(sorted + middle * stride));
            if (is_right ? !(key < other) : other < key) low = middle + 1;
            else high = middle;
        }
        store(places.at[0], low);
    }
};
