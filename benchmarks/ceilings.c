// What the machine can do at most, measured with no part of arrax. ceilings.py builds and calls it.

#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <stdlib.h>
#include <time.h>

#if defined(__AVX512F__)
#include <immintrin.h>
enum { VECTOR_BYTES = 64, CHAINS = 24 };
#define MULTIPLY_ADD _mm512_fmadd_ps
#define STORE_UNCACHED(to, value) _mm512_stream_ps((float *)(to), value)
#elif defined(__FMA__)
#include <immintrin.h>
enum { VECTOR_BYTES = 32, CHAINS = 12 };
#define MULTIPLY_ADD _mm256_fmadd_ps
#define STORE_UNCACHED(to, value) _mm256_stream_ps((float *)(to), value)
#else
enum { VECTOR_BYTES = 16, CHAINS = 24 };
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#define STORE_UNCACHED(to, value) (*(to) = (value))
#endif

typedef float Vector __attribute__((vector_size(VECTOR_BYTES)));
enum { LINE = 64 / VECTOR_BYTES };

typedef struct Job {
    void (*run)(struct Job *);
    size_t count;  // Steps of arithmetic, or vectors of each array.
    const Vector *a, *b;
    Vector *out;
    size_t pieces, ahead;
    int uncached;
    Vector result;
    size_t *absent;  // The threads that have yet to start.
    double start, end;
} Job;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

// Left to itself, the system may keep two short-lived threads on one core.
static void pin(pthread_attr_t *attributes, size_t thread) {
#ifdef __linux__
    cpu_set_t allowed, chosen;
    sched_getaffinity(0, sizeof allowed, &allowed);
    size_t skipped = thread % CPU_COUNT(&allowed), core = 0;
    while (!CPU_ISSET(core, &allowed) || skipped--) core++;
    CPU_ZERO(&chosen);
    CPU_SET(core, &chosen);
    pthread_attr_setaffinity_np(attributes, sizeof chosen, &chosen);
#endif
}

static void *wait_and_run(void *argument) {
    Job *job = argument;
    __sync_fetch_and_sub(job->absent, 1);
    while (__atomic_load_n(job->absent, __ATOMIC_ACQUIRE)) sched_yield();
    job->start = now();
    job->run(job);
    job->end = now();
    return NULL;
}

// Gives each thread its own part of the arrays. The clock starts when all of them are running.
static double seconds_on(size_t threads, Job job) {
    Job jobs[threads];
    pthread_t ids[threads];
    size_t absent = threads;
    for (size_t i = 0; i < threads; i++) {
        jobs[i] = job;
        jobs[i].absent = &absent;
        jobs[i].a = job.a ? job.a + i * job.count : NULL;
        jobs[i].b = job.b ? job.b + i * job.count : NULL;
        jobs[i].out = job.out ? job.out + i * job.count : NULL;
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pin(&attributes, i);
        if (pthread_create(&ids[i], &attributes, wait_and_run, &jobs[i]) != 0) abort();
        pthread_attr_destroy(&attributes);
    }
    double start = 0, end = 0;
    for (size_t i = 0; i < threads; i++) {
        pthread_join(ids[i], NULL);
        if (i == 0 || jobs[i].start < start) start = jobs[i].start;
        if (jobs[i].end > end) end = jobs[i].end;
    }
    return end - start;
}

static void multiply_add(Job *job) {
    Vector sums[CHAINS], factor = job->result + 0.5f, term = job->result + 1.0f;
    for (int i = 0; i < CHAINS; i++) sums[i] = term * (float)i;
    for (size_t step = job->count; step--;) {
        for (int i = 0; i < CHAINS; i++) sums[i] = MULTIPLY_ADD(sums[i], factor, term);
    }
    for (int i = 0; i < CHAINS; i++) job->result += sums[i];
}

// Floating-point operations a second, in float32 with everything in registers.
double fma_rate(size_t threads, size_t steps) {
    double seconds = seconds_on(threads, (Job){.run = multiply_add, .count = steps});
    return 2.0 * threads * steps * CHAINS * (VECTOR_BYTES / sizeof(float)) / seconds;
}

// Goes through several pieces of the arrays side by side, two cache lines at a time.
static inline __attribute__((always_inline)) void stream(Job *job, int reads, int writes) {
    const Job own = *job;
    const size_t piece = own.count / own.pieces;
    // Some processors write lines of zeros faster than any others.
    const Vector filling = own.result + 2.0f;
    Vector sums[2 * LINE] = {0};
    for (size_t first = 0; first < piece; first += 2 * LINE) {
        for (size_t at = first; at < own.count; at += piece) {
            for (size_t i = 0; i < 2 * LINE; i++) {
                if (own.ahead && i % LINE == 0) {
                    if (reads > 0) __builtin_prefetch(own.a + at + i + own.ahead);
                    if (reads > 1) __builtin_prefetch(own.b + at + i + own.ahead);
                    if (writes && !own.uncached) __builtin_prefetch(own.out + at + i + own.ahead);
                }
                Vector value = reads > 0 ? own.a[at + i] : filling;
                if (reads > 1) value += own.b[at + i];
                if (!writes) sums[i] += value;
                else if (own.uncached) STORE_UNCACHED(own.out + at + i, value);
                else own.out[at + i] = value;
            }
        }
    }
    for (size_t i = 0; i < 2 * LINE; i++) job->result += sums[i];
    __sync_synchronize();
}

static void sum(Job *job) { stream(job, 1, 0); }
static void fill(Job *job) { stream(job, 0, 1); }
static void copy(Job *job) { stream(job, 1, 1); }
static void add(Job *job) { stream(job, 2, 1); }

// Bytes a second, read and written together, through the arrays that are not null. They start on a
// cache line. `ahead` is how many bytes ahead to prefetch, and `uncached` asks for streaming stores.
double stream_rate(size_t threads, const Vector *a, const Vector *b, Vector *out, size_t bytes,
                   size_t pieces, size_t ahead, int uncached) {
    size_t unit = 2 * LINE * pieces, count = bytes / VECTOR_BYTES / threads / unit * unit;
    Job job = {!out ? sum : !a ? fill : !b ? copy : add, count, a, b, out, pieces,
               ahead / VECTOR_BYTES, uncached};
    return (!!a + !!b + !!out) * (double)(count * VECTOR_BYTES * threads) / seconds_on(threads, job);
}
