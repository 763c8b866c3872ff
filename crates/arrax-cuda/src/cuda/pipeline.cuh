// Launches of maps and reductions: one over the whole grid, or several over the rows of each block.

template <class Work> struct Whole {
    Work work;
    Places<Work::N> first;

    INLINE void run() const { work.run(blockIdx.x, first); }
};

// One block does what `rounds` of them would for a chunk of rows. Locals are its own.
template <class Work> struct Stage {
    Work work;
    i64 rounds;
    Places<Work::N> first, per_chunk, per_block;

    INLINE void run(i64 chunk) const {
        Places<Work::N> places = first;
        places.advance(per_chunk, chunk);
        places.advance(per_block, blockIdx.x);
        for (i64 round = 0; round < rounds; round++) work.run(round, places);
        __syncthreads();
    }
};

template <class First, class... Rest> struct Stages {
    Stage<First> first;
    Stages<Rest...> rest;

    INLINE void run(i64 chunk) const { first.run(chunk), rest.run(chunk); }
};

template <class Last> struct Stages<Last> : Stage<Last> {};

template <class... Works> struct Pipeline {
    i64 chunks;
    Stages<Works...> stages;

    INLINE void run() const {
        for (i64 chunk = blockIdx.x; chunk < chunks; chunk += gridDim.x) stages.run(chunk);
    }
};
