// Reductions. A way to reduce is a state for some terms, so none needs an identity.

template <class T, class Function> struct Fold {
    T value;

    static INLINE Fold of(T term, i64) { return {term}; }
    INLINE Fold with(Fold other) const { return {Function::of(value, other.value)}; }
    INLINE T result() const { return value; }
};

template <class T, bool wants_greatest> struct Arg {
    T value;
    i64 position;

    static INLINE Arg of(T term, i64 position) { return {term, position}; }
    INLINE i64 result() const { return position; }

    INLINE Arg with(Arg other) const {
        bool is_nan = has_nan(value), is_tie = is_nan ? has_nan(other.value) : value == other.value;
        bool wins = is_nan || (wants_greatest ? other.value < value : value < other.value);
        return (is_tie ? position < other.position : wins) ? *this : other;
    }
};

// Chan's formula. A mean is a pivot plus a small offset, which loses nothing far from zero.
template <class T> struct Spread {
    using Real = RealPart<T>;
    T pivot, offset;
    Real count, squares;

    static INLINE Real square(T x) {
        if constexpr (is_complex<T>) return x.re * x.re + x.im * x.im;
        else return x * x;
    }

    static INLINE Spread of(T term, i64) { return {term, T{}, 1, square(term - term)}; }
    INLINE Real result() const { return squares; }

    INLINE Spread with(Spread other) const {
        T distance = (other.pivot - pivot) + (other.offset - offset);
        Real total = count + other.count, share = other.count / total;
        return {pivot, offset + distance * share, total, squares + other.squares + square(distance) * (count * share)};
    }
};

// Each output has a team of threads in each of some blocks, its parts. Several parts leave their
// states in memory, and another launch takes those for its terms.
//
// The operands are the formula's, the position among the reduced axes, and the output.
template <class Terms, class State, class Finish, int V, int R> struct Reduce {
    static constexpr int N = Terms::OPERANDS + 2;
    Terms terms;
    Finish finish;
    Walk<N, R> kept;
    Groups<V, N, R> reduced;
    i64 outputs, groups, team_bits, is_team_adjacent, parts;
    Divisor blocks_per_part;
    i64 earlier_states, later_states;

    INLINE State fold(const Group<V, N>& group) const {
        auto values = terms.over(group);
        Pack<i64, V> positions = group.indices(N - 2);
        State states[V];
        UNROLL for (int j = 0; j < V; j++) states[j] = State::of(values.item[j], positions.item[j]);
        UNROLL for (int width = 1; width < V; width *= 2) {
            UNROLL for (int j = 0; j + width < V; j += 2 * width) {
                if (j + width < group.count) states[j] = states[j].with(states[j + width]);
            }
        }
        return states[0];
    }

    INLINE void run(i64 block, Places<N> first) const {
        int team = 1 << team_bits, teams = THREADS >> team_bits, thread = threadIdx.x;
        int member = is_team_adjacent ? thread & (team - 1) : thread >> (THREAD_BITS - team_bits);
        i64 part = block, output = blocks_per_part.split(part) * teams;
        output += is_team_adjacent ? thread >> team_bits : thread & (teams - 1);

        State state = {};
        if (output < outputs) {
            first = kept.locate(first, output);
            // No output has more threads than groups.
            i64 own = part * team + member;
            for (i64 group = own; group < groups; group += parts * team) {
                State next = earlier_states ? pointer<State>(earlier_states)[group * outputs + output]
                                            : fold(reduced.locate(first, group));
                state = group == own ? next : state.with(next);
            }
        }
        for (int bit = 1; bit < team; bit *= 2) state = state.with(exchange(state, is_team_adjacent ? bit : bit * teams));
        if (output >= outputs || member != 0) return;
        if (parts > 1) pointer<State>(later_states)[part * outputs + output] = state;
        else store(first.at[N - 1], finish.of(state.result()));
    }
};
