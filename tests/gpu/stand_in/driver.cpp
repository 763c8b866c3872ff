// A stand-in for NVIDIA's driver, as unforgiving as its documentation allows.
//
// Work is put off until something waits for it. Memory of a GPU cannot be touched but by that work,
// and starts as rubbish. Blocks and warps run in changing orders, each warp as far ahead as it can.

#include <cuda.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "queue.h"

using Work = std::function<void()>;

struct CUctx_st { std::map<CUdeviceptr, size_t> memory; size_t used = 0; std::vector<CUstream> streams; };
struct CUgraph_st { std::vector<Work> work; };
struct CUgraphExec_st { CUcontext context; std::shared_ptr<CUgraph_st> graph; };
struct CUstream_st { CUcontext context; bool is_blocking; std::deque<Work> queue; size_t done = 0; CUgraph capture = nullptr; };
struct CUevent_st { CUstream stream = nullptr; size_t mark = 0; };
struct CUmod_st { CUcontext context; void* library; };
struct CUfunc_st { CUcontext context; void (*call)(void*); size_t parameter_bytes; };

namespace {

constexpr int GPUS = 2, WARP = 32, MOST_THREADS = 256;
constexpr size_t MEMORY = size_t(1) << 30, GUARD = 1 << 16, MOST_PARAMETER_BYTES = 32764;

std::recursive_mutex& everything = *new std::recursive_mutex;
auto* const contexts = new CUctx_st[GPUS];
auto& counts = *new std::map<std::string, long>;
thread_local std::vector<CUcontext> stack;
pid_t owner;

[[noreturn]] void die(const char* reason) {
    fprintf(stderr, "stand-in driver: %s\n", reason);
    abort();
}

// Threads as fibers. `setjmp` switches between them without a system call.
struct Fiber {
    void* resume[5];
    enum { READY, SHUFFLING, AT_BARRIER, DONE } state;
    unsigned offered, taken, bit;
} fibers[MOST_THREADS];
void* scheduler[5];
void (*kernel)(void*);
void* parameter;

[[gnu::noipa]] void jump(void** to) { __builtin_longjmp(to, 1); }
[[gnu::noipa]] void swap(void** from, void** to) { if (!__builtin_setjmp(from)) jump(to); }

}  // namespace

extern "C" { struct { unsigned x; } threadIdx, blockIdx, gridDim; }

namespace {

void pause_as(decltype(Fiber::state) state) {
    fibers[threadIdx.x].state = state;
    swap(fibers[threadIdx.x].resume, scheduler);
}

void live() {
    for (;;) pause_as(Fiber::DONE), kernel(parameter);
}

[[gnu::noipa]] void start_fiber() {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {malloc(1 << 18), 0, 1 << 18};
    makecontext(&context, live, 0);
    if (!__builtin_setjmp(scheduler)) setcontext(&context);
}

// Runs a warp until each of its threads has ended or is at a barrier.
void run_warp(Fiber* warp, bool is_backward) {
    for (;;) {
        int shuffling = 0;
        for (int turn = 0; turn < WARP; turn++) {
            Fiber* fiber = warp + (is_backward ? WARP - 1 - turn : turn);
            threadIdx.x = fiber - fibers;
            if (fiber->state == Fiber::READY) swap(scheduler, fiber->resume);
            shuffling += fiber->state == Fiber::SHUFFLING;
        }
        if (shuffling == 0) return;
        if (shuffling != WARP) die("only a part of a warp came to a shuffle");
        for (int lane = 0; lane < WARP; lane++) warp[lane].taken = warp[lane ^ warp[lane].bit].offered, warp[lane].state = Fiber::READY;
    }
}

void run_block(int threads, bool is_backward) {
    for (int waiting = threads; waiting;) {
        for (int thread = 0; thread < threads; thread++) fibers[thread].state = Fiber::READY;
        for (int first = 0; first < threads; first += WARP) run_warp(fibers + (is_backward ? threads - WARP - first : first), is_backward);
        waiting = 0;
        for (int thread = 0; thread < threads; thread++) waiting += fibers[thread].state == Fiber::AT_BARRIER;
        if (waiting && waiting != threads) die("only a part of a block came to a barrier");
    }
}

void protect(CUcontext context, int access) {
    for (auto [start, size] : context->memory) mprotect((void*)start, size, access);
}

void advance(CUstream stream, size_t mark) {
    while (stream->done < mark) {
        Work work = std::move(stream->queue.front());
        stream->queue.pop_front(), stream->done++;
        work();
    }
}

void drain(CUstream stream) {
    if (stream->queue.empty()) return;
    protect(stream->context, PROT_READ | PROT_WRITE);
    advance(stream, stream->done + stream->queue.size());
    protect(stream->context, PROT_NONE);
}

bool holds(CUcontext context, CUdeviceptr first, size_t bytes) {
    auto after = context->memory.upper_bound(first);
    return after != context->memory.begin() && (--after, first + bytes <= after->first + after->second);
}

CUresult queued(CUstream stream, Work work) { return enqueue(stream, std::move(work)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE; }

}  // namespace

#define STARTED                                                         \
    if (!owner) return CUDA_ERROR_NOT_INITIALIZED;                      \
    if (owner != getpid()) die("a forked process called the driver");   \
    std::lock_guard guard(everything);                                  \
    counts[__func__]++
#define IN_CONTEXT \
    STARTED;       \
    if (stack.empty()) return CUDA_ERROR_INVALID_CONTEXT
#define REQUIRE(condition) if (!(condition)) return CUDA_ERROR_INVALID_VALUE


bool is_on_device(const void* first, size_t bytes) {
    std::lock_guard guard(everything);
    return !stack.empty() && holds(stack.back(), CUdeviceptr(first), bytes);
}

bool enqueue(void* handle, Work work) {
    std::lock_guard guard(everything);
    auto stream = CUstream(handle);
    if (!stream || stack.empty() || stream->context != stack.back()) return false;
    if (stream->capture) stream->capture->work.push_back(std::move(work));
    else stream->queue.push_back(std::move(work));
    return true;
}

extern "C" {

// How often a function of the driver has been called.
long stand_in_calls(const char* function) {
    std::lock_guard guard(everything);
    return counts[function];
}

void __syncthreads() { pause_as(Fiber::AT_BARRIER); }

unsigned __shfl_xor_sync(unsigned mask, unsigned value, int bit) {
    if (mask != ~0u || bit < 0 || bit >= WARP) die("a shuffle is not within a whole warp");
    Fiber& own = fibers[threadIdx.x];
    own.offered = value, own.bit = bit;
    pause_as(Fiber::SHUFFLING);
    return own.taken;
}

float cvt_f32_f16(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
unsigned short cvt_rn_f16_f32(float x) { return __builtin_bit_cast(unsigned short, _Float16(x)); }

double erfinv(double y) {
    long double size = std::fabs(y), x = 0;
    if (!(size < 1)) return size == 1 ? y * INFINITY : NAN;
    // Newton's steps rise to the root, since the function is concave.
    for (int step = 0; step < 60; step++) x += (size < 0.5 ? size - erfl(x) : erfcl(x) - (1 - size)) * expl(x * x) / M_2_SQRTPIl;
    return std::copysign(x, y);
}

CUresult cuInit(unsigned flags) {
    std::lock_guard guard(everything);
    REQUIRE(flags == 0);
    if (owner) return CUDA_SUCCESS;
    // Kernels find what `device.h` declares in this library.
    dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
    for (threadIdx.x = 0; threadIdx.x < MOST_THREADS; threadIdx.x++) start_fiber();
    owner = getpid();
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
    *text = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : error == CUDA_ERROR_INVALID_IMAGE ? "device kernel image is invalid" : "a wrong call";
    return CUDA_SUCCESS;
}

// The real NVRTC asks any driver that it finds for its private functions, and does without.
CUresult cuGetExportTable(const void** table, const CUuuid*) { return *table = nullptr, CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuDriverGetVersion(int* version) { return *version = CUDA_VERSION, CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int* count) { STARTED; return *count = GPUS, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice* device, int number) { STARTED; REQUIRE(number >= 0 && number < GPUS); return *device = number, CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) { STARTED; return *context = contexts + device, CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext context) { STARTED; return stack.push_back(context), CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext* context) { IN_CONTEXT; return *context = stack.back(), stack.pop_back(), CUDA_SUCCESS; }
CUresult cuCtxGetCurrent(CUcontext* context) { STARTED; return *context = stack.empty() ? nullptr : stack.back(), CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
    STARTED;
    REQUIRE(attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR || attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    return *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0, CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
    IN_CONTEXT;
    for (CUstream stream : stack.back()->streams) {
        if (stream->capture) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
        drain(stream);
    }
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t* free, size_t* total) { IN_CONTEXT; return *free = MEMORY - stack.back()->used, *total = MEMORY, CUDA_SUCCESS; }

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
    IN_CONTEXT;
    REQUIRE(bytes > 0);
    if (bytes > MEMORY - stack.back()->used) return CUDA_ERROR_OUT_OF_MEMORY;
    char* start = (char*)mmap(nullptr, bytes + 2 * GUARD, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(start + GUARD, 0xfd, std::min<size_t>(bytes, 1 << 19));
    mprotect(start, bytes + 2 * GUARD, PROT_NONE);
    stack.back()->memory[*address = CUdeviceptr(start + GUARD)] = bytes, stack.back()->used += bytes;
    return CUDA_SUCCESS;
}

// Work that is still queued may use the memory, and will then fault.
CUresult cuMemFree(CUdeviceptr address) {
    IN_CONTEXT;
    auto allocation = stack.back()->memory.extract(address);
    REQUIRE(allocation);
    munmap((char*)address - GUARD, allocation.mapped() + 2 * GUARD), stack.back()->used -= allocation.mapped();
    return CUDA_SUCCESS;
}

static auto& pinned = *new std::map<void*, size_t>;

CUresult cuMemHostAlloc(void** address, size_t bytes, unsigned flags) {
    IN_CONTEXT;
    REQUIRE(flags == CU_MEMHOSTALLOC_PORTABLE);
    if (bytes > MEMORY) return CUDA_ERROR_OUT_OF_MEMORY;
    pinned[*address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)] = bytes;
    memset(*address, 0xfd, bytes), madvise(*address, bytes, MADV_DONTFORK);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void* address) { IN_CONTEXT; return munmap(address, pinned.extract(address).mapped()), CUDA_SUCCESS; }

CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char byte, size_t bytes, CUstream stream) {
    IN_CONTEXT;
    REQUIRE(holds(stack.back(), target, bytes));
    return queued(stream, [=] { memset((void*)target, byte, bytes); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr target, const void* source, size_t bytes, CUstream stream) {
    IN_CONTEXT;
    REQUIRE(holds(stack.back(), target, bytes));
    return queued(stream, [=] { memcpy((void*)target, source, bytes); });
}

CUresult cuMemcpyDtoHAsync(void* target, CUdeviceptr source, size_t bytes, CUstream stream) {
    IN_CONTEXT;
    REQUIRE(holds(stack.back(), source, bytes));
    return queued(stream, [=] { memcpy(target, (void*)source, bytes); });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr target, CUcontext to, CUdeviceptr source, CUcontext from, size_t bytes, CUstream stream) {
    IN_CONTEXT;
    REQUIRE(to == stack.back() && to != from && holds(to, target, bytes) && holds(from, source, bytes));
    return queued(stream, [=] { protect(from, PROT_READ), memcpy((void*)target, (void*)source, bytes), protect(from, PROT_NONE); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
    IN_CONTEXT;
    REQUIRE(flags == CU_STREAM_DEFAULT || flags == CU_STREAM_NON_BLOCKING);
    return stack.back()->streams.push_back(*stream = new CUstream_st{stack.back(), flags == CU_STREAM_DEFAULT}), CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    IN_CONTEXT;
    return stream->capture ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : (drain(stream), CUDA_SUCCESS);
}

CUresult cuEventCreate(CUevent* event, unsigned flags) { IN_CONTEXT; REQUIRE(flags == CU_EVENT_DISABLE_TIMING); return *event = new CUevent_st, CUDA_SUCCESS; }
CUresult cuEventRecord(CUevent event, CUstream stream) { IN_CONTEXT; return *event = {stream, stream->done + stream->queue.size()}, CUDA_SUCCESS; }

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    IN_CONTEXT;
    REQUIRE(flags == 0 && event->stream);
    if (stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) return CUDA_SUCCESS;
    return queued(stream, [recorded = *event] { advance(recorded.stream, recorded.mark); });
}

// The stand-in for NVRTC gives the path of a shared library for machine code.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    IN_CONTEXT;
    if (*(const char*)image != '/') return CUDA_ERROR_INVALID_IMAGE;
    void* library = dlopen((const char*)image, RTLD_NOW);
    if (!library) die(dlerror());
    return *module = new CUmod_st{stack.back(), library}, CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    IN_CONTEXT;
    if (!dlsym(module->library, name)) return CUDA_ERROR_NOT_FOUND;
    auto call = (void (*)(void*))dlsym(module->library, "stand_in_call");
    return *function = new CUfunc_st{module->context, call, *(size_t*)dlsym(module->library, "stand_in_parameter_bytes")}, CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads, unsigned block_y,
                        unsigned block_z, unsigned shared_bytes, CUstream stream, void** parameters, void** extra) {
    IN_CONTEXT;
    if (function->context != stack.back()) return CUDA_ERROR_INVALID_HANDLE;
    REQUIRE(blocks > 0 && blocks < 1u << 31 && threads == MOST_THREADS && function->parameter_bytes <= MOST_PARAMETER_BYTES);
    REQUIRE(grid_y * grid_z * block_y * block_z == 1 && shared_bytes == 0 && !extra);
    std::string bytes((char*)parameters[0], function->parameter_bytes);
    return queued(stream, [=, is_backward = counts[__func__] % 2]() mutable {
        kernel = function->call, parameter = bytes.data(), gridDim.x = blocks;
        for (unsigned turn = 0; turn < blocks; turn++) {
            blockIdx.x = is_backward ? blocks - 1 - turn : turn;
            run_block(threads, (turn + is_backward) % 2);
        }
    });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    IN_CONTEXT;
    REQUIRE(!stream->capture && !stream->is_blocking && mode == CU_STREAM_CAPTURE_MODE_RELAXED);
    return stream->capture = new CUgraph_st, CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) { IN_CONTEXT; REQUIRE(stream->capture); return *graph = stream->capture, stream->capture = nullptr, CUDA_SUCCESS; }
CUresult cuGraphDestroy(CUgraph graph) { IN_CONTEXT; return delete graph, CUDA_SUCCESS; }
CUresult cuGraphExecDestroy(CUgraphExec executable) { IN_CONTEXT; return delete executable, CUDA_SUCCESS; }

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
    IN_CONTEXT;
    REQUIRE(flags == 0);
    return *executable = new CUgraphExec_st{stack.back(), std::make_shared<CUgraph_st>(*graph)}, CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
    IN_CONTEXT;
    REQUIRE(executable->context == stream->context);
    return queued(stream, [graph = executable->graph] { for (Work& work : graph->work) work(); });
}

}
