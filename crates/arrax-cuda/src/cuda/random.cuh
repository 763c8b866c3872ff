// Philox4x32-10, and the distributions that take one of its words for an element.

struct Draw {
    u64 key, number;

    INLINE Pack<u32, 4> block(u64 index, u64 step) const {
        u64 place = index | step << 48;
        u32 a = u32(place), b = u32(place >> 32), c = u32(number), d = u32(number >> 32);
        UNROLL for (u32 round = 0; round < 10; round++) {
            u64 first = u64(a) * 0xd2511f53u, second = u64(c) * 0xcd9e8d57u;
            a = u32(second >> 32) ^ b ^ (u32(key) + round * 0x9e3779b9u), b = u32(second);
            c = u32(first >> 32) ^ d ^ (u32(key >> 32) + round * 0xbb67ae85u), d = u32(first);
        }
        return {{a, b, c, d}};
    }

    INLINE u64 word(u64 index, u64 step, bool is_second) const {
        Pack<u64, 2> words = bit_cast<Pack<u64, 2>>(block(index, step));
        return is_second ? words.item[1] : words.item[0];
    }

    // Lemire's multiplication with rejection, from an element's first word. A count of 0 is 2^64.
    INLINE u64 below(u64 count, u64 index, u64 bits) const {
        for (u32 used = 2; bits * count < count && bits * count < -count % count; used++) {
            bits = word(index, used / 2 & 0xffff, used % 2);
        }
        return count ? __umul64hi(bits, count) : bits;
    }
};

// Each thread turns one block into floats.
template <class T, bool is_normal> struct RandomFloats {
    using Word = Unsigned<T>;
    static constexpr int V = 16 / sizeof(T), DIGITS = is<T, f32> ? 24 : 53;
    Draw draw;
    i64 output, count, is_open;

    static INLINE T unit(Word word, bool is_odd) {
        return T(word >> (8 * sizeof(T) - DIGITS) | is_odd) * (1 / T(1ull << DIGITS));
    }

    INLINE void run() const {
        i64 first = thread_number(blockIdx.x) * V, address = output + first * sizeof(T);
        if (first >= count) return;
        Pack<Word, V> words = bit_cast<Pack<Word, V>>(draw.block(first / V, 0));
        Pack<T, V> values;
        if constexpr (is_normal) {
            UNROLL for (int j = 0; j < V; j += 2) {
                T radius = sqrt(-2 * log((T(words.item[j]) + T(0.5)) * (1 / T(~Word(0))))), sine, cosine;
                if constexpr (is<T, f32>) sincospif(2 * unit(words.item[j + 1], true), &sine, &cosine);
                else sincospi(2 * unit(words.item[j + 1], true), &sine, &cosine);
                values.item[j] = radius * cosine, values.item[j + 1] = radius * sine;
            }
        } else {
            UNROLL for (int j = 0; j < V; j++) values.item[j] = unit(words.item[j], is_open);
        }
        Group<V, 1> group = {{address}, {sizeof(T)}, int(least<i64>(V, count - first)), first + V <= count && address % 16 == 0};
        group.write(0, values);
    }
};

// The operands are the output and the two bounds.
template <int R> struct RandomIntegers {
    Draw draw;
    Elements<3, R> elements;

    INLINE void run() const {
        if (elements.is_idle()) return;
        Places<3> places = elements.own();
        u64 index = thread_number(blockIdx.x), word = draw.word(index / 2, 0, index % 2);
        u64 low = load<u64>(places.at[1]), count = load<u64>(places.at[2]) - low + 1;
        store(places.at[0], low + draw.below(count, index, word));
    }
};

// Each thread turns one block into four integers.
template <class T> struct RandomSmallIntegers {
    Draw draw;
    i64 output, size;
    u64 low, count;

    INLINE void run() const {
        i64 first = thread_number(blockIdx.x) * 4;
        if (first >= size) return;
        Pack<u32, 4> words = draw.block(first / 4, 0);
        UNROLL for (int j = 0; j < 4; j++) {
            u64 product = words.item[j] * count;
            bool is_fair = u32(product) >= u32(-count) % u32(count);
            u64 offset = is_fair ? product >> 32 : draw.below(count, first + j, 0);
            if (first + j < size) store(output + (first + j) * sizeof(T), T(low + offset));
        }
    }
};
