// Evaluates a formula at each index. The operands are the formula's, and then the output.
template <class Formula, int V, int R> struct Map {
    static constexpr int N = Formula::OPERANDS + 1;
    Formula formula;
    i64 groups;
    Groups<V, N, R> space;

    INLINE void run(i64 block, Places<N> first) const {
        if (thread_number(block) >= groups) return;
        Group<V, N> group = space.locate(first, thread_number(block));
        group.write(N - 1, formula.over(group));
    }
};
