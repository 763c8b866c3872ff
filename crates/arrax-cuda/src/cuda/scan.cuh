// Running folds. A team of adjacent threads takes one part of one lane, a tile at a time, and a
// team of one goes strictly in order. Lanes of several parts take two launches: the first finds the
// parts' totals, and the second starts each part from the scan of those.
template <class In, class Out, class Function, int R> struct Scan {
    using T = Computed<Out>;
    static constexpr int ITEMS = 4;
    Places<2> first, strides;
    Walk<2, R> walk;
    Divisor lanes;
    i64 length, team_bits, parts, part_length, totals, finds_totals;

    INLINE void run() const {
        int team = 1 << team_bits, member = threadIdx.x & (team - 1);
        i64 part = thread_number(blockIdx.x) >> team_bits, lane = lanes.split(part);
        i64 start = part * part_length, end = part < parts ? least(length, start + part_length) : 0;
        i64 total = totals + (lane * parts + part) * sizeof(T);
        Places<2> places = walk.locate(first, lane);

        bool has_carry = !finds_totals && part > 0 && part < parts;
        T carry = has_carry ? load<T>(total - sizeof(T)) : T{};
        for (i64 tile = 0; tile < part_length; tile += team * ITEMS) {
            i64 own = start + tile + member * ITEMS;
            // What lies past the end reaches only results that are not stored.
            T items[ITEMS] = {};
            UNROLL for (int j = 0; j < ITEMS; j++) {
                if (own + j < end) items[j] = cast<T>(cast<Out>(load<In>(places.at[0] + (own + j) * strides.at[0])));
            }
            if (has_carry && member == 0) items[0] = Function::of(carry, items[0]);
            UNROLL for (int j = 1; j < ITEMS; j++) items[j] = Function::of(items[j - 1], items[j]);

            T before = {};
            carry = items[ITEMS - 1], has_carry = true;
            for (int bit = 1; bit < team; bit *= 2) {
                T other = exchange(carry, bit);
                if (member & bit) before = member & (bit - 1) ? Function::of(other, before) : other;
                carry = member & bit ? Function::of(other, carry) : Function::of(carry, other);
            }
            UNROLL for (int j = 0; j < ITEMS; j++) {
                if (finds_totals || own + j >= end) break;
                T result = member ? Function::of(before, items[j]) : items[j];
                store(places.at[1] + (own + j) * strides.at[1], cast<Out>(result));
            }
        }
        if (finds_totals && part < parts && member == 0) store(total, carry);
    }
};
