// Gathers, scatters and masks.

// Turns the `K` indices of each pick into an offset, and tells the host about faults and disorder.
template <int K, int R> struct Locate {
    Elements<K, R> picks;
    Places<K> extents, strides;
    i64 offsets, has_stray, is_unordered;

    INLINE i64 offset_of(i64 pick) const {
        Places<K> places = picks.walk.locate(picks.first, pick);
        i64 offset = 0;
        UNROLL for (int k = 0; k < K; k++) {
            i64 index = load<i64>(places.at[k]);
            if (index < 0) index += extents.at[k];
            if (u64(index) < u64(extents.at[k])) offset += index * strides.at[k];
            else store<u32>(has_stray, 1);
        }
        return offset;
    }

    INLINE void run() const {
        i64 pick = thread_number(blockIdx.x);
        if (picks.is_idle()) return;
        i64 offset = offset_of(pick);
        pointer<i64>(offsets)[pick] = offset;
        if (is_unordered && pick > 0 && offset_of(pick - 1) >= offset && !load<u32>(is_unordered)) {
            store<u32>(is_unordered, 1);
        }
    }
};

// The operands are the output, the source and the offsets.
template <int R> struct Gather {
    Elements<3, R> elements;
    i64 width;

    INLINE void run() const {
        if (elements.is_idle()) return;
        Places<3> places = elements.own();
        i64 to = places.at[0], from = places.at[1] + load<i64>(places.at[2]);
        switch (width) {
            case 1: return store(to, load<u8>(from));
            case 2: return store(to, load<u16>(from));
            case 4: return store(to, load<u32>(from));
            case 8: return store(to, load<u64>(from));
            default: return store(to, load<Pack<u64, 2>>(from));
        }
    }
};

struct Replace {};
struct AddAtomically {};

// Takes the picks in an order that keeps those of one element together, and in turn. One thread
// makes all the updates of an element. The operands are the output, the values and the turn.
template <class T, class Function, int R> struct Scatter {
    Elements<3, R> elements;
    Walk<1, R> values;
    i64 picks, offsets, order;

    INLINE i64 pick_at(i64 turn) const { return order ? pointer<i64>(order)[turn] : turn; }
    INLINE i64 offset_at(i64 turn) const { return pointer<i64>(offsets)[pick_at(turn)]; }
    INLINE T value_at(i64 first, i64 turn) const { return load<T>(values.locate({first}, pick_at(turn)).at[0]); }

    // The first later turn of another element.
    INLINE i64 end_of_run(i64 turn, i64 offset) const {
        i64 step = 1;
        for (; turn + step < picks && offset_at(turn + step) == offset; step *= 2) turn += step;
        while (step /= 2) {
            if (turn + step < picks && offset_at(turn + step) == offset) turn += step;
        }
        return turn + 1;
    }

    INLINE void run() const {
        if (elements.is_idle()) return;
        Places<3> places = elements.own();
        i64 turn = places.at[2], offset = offset_at(turn), target = places.at[0] + offset;
        if constexpr (is<Function, AddAtomically>) {
            atomicAdd(pointer<T>(target), value_at(places.at[1], turn));
        } else if constexpr (is<Function, Replace>) {
            if (turn + 1 == picks || offset_at(turn + 1) != offset) store(target, value_at(places.at[1], turn));
        } else if (turn == 0 || offset_at(turn - 1) != offset) {
            T element = load<T>(target);
            i64 end = end_of_run(turn, offset);
            _Pragma("unroll 4") for (; turn < end; turn++) {
                element = cast<T>(Function::of(cast<Computed<T>>(element), cast<Computed<T>>(value_at(places.at[1], turn))));
            }
            store(target, element);
        }
    }
};

// Lists the indices of a mask's true elements, given the running count of those.
template <int R> struct Nonzero {
    i64 size, counts, rank, output, per_axis, per_element;
    Divisor extents[R];

    INLINE void run() const {
        i64 position = thread_number(blockIdx.x);
        if (position >= size) return;
        i64 earlier = position ? pointer<i64>(counts)[position - 1] : 0;
        if (pointer<i64>(counts)[position] == earlier) return;
        for (i64 axis = rank - 1; axis >= 0; axis--) {
            store(output + axis * per_axis + earlier * per_element, extents[axis].split(position));
        }
    }
};
