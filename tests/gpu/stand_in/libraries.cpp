// Stand-ins for cuBLAS and cuDNN, written from their manuals. Handles and enums are as C passes them.

#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "queue.h"

namespace {

using Number = std::complex<double>;

// `cudaDataType`.
enum Type { R_32F = 0, R_64F = 1, R_16F = 2, C_32F = 4, C_64F = 5, R_16BF = 14 };

size_t size_of(Type type) { return type == C_64F ? 16 : type == R_64F || type == C_32F ? 8 : type == R_32F ? 4 : 2; }

float rounded(float x, int dropped_bits) {
    uint32_t bits = __builtin_bit_cast(uint32_t, x);
    bits += (1 << (dropped_bits - 1)) - 1 + (bits >> dropped_bits & 1);
    return x != x ? x : __builtin_bit_cast(float, bits >> dropped_bits << dropped_bits);
}

Number get(const void* data, Type type, long at, bool is_tf32 = false) {
    switch (type) {
        case R_32F: return is_tf32 ? rounded(((float*)data)[at], 13) : ((float*)data)[at];
        case R_64F: return ((double*)data)[at];
        case R_16F: return double(((_Float16*)data)[at]);
        case C_32F: return ((std::complex<float>*)data)[at];
        case C_64F: return ((Number*)data)[at];
        default: return __builtin_bit_cast(float, uint32_t(((uint16_t*)data)[at]) << 16);
    }
}

// Stores `alpha * sum + beta * old`. With a `beta` of 0 the old value is not read.
void blend(void* data, Type type, long at, Number alpha, Number sum, Number beta) {
    Number x = alpha == 1.0 ? sum : alpha * sum;
    if (beta != 0.0) x += beta * get(data, type, at);
    switch (type) {
        case R_32F: ((float*)data)[at] = x.real(); break;
        case R_64F: ((double*)data)[at] = x.real(); break;
        case R_16F: ((_Float16*)data)[at] = float(x.real()); break;
        case C_32F: ((std::complex<float>*)data)[at] = x; break;
        case C_64F: ((Number*)data)[at] = x; break;
        default: ((uint16_t*)data)[at] = __builtin_bit_cast(uint32_t, rounded(x.real(), 16)) >> 16;
    }
}

// The type of `alpha` and `beta`.
Type scale_type(Type type) { return size_of(type) == 2 ? R_32F : type; }

bool is_valid(const void* data, Type type, long last) {
    return uintptr_t(data) % size_of(type) == 0 && is_on_device(data, (last + 1) * size_of(type));
}

struct Handle { void* stream = nullptr; bool has_workspace = false; int math = 0; };

}  // namespace

extern "C" {

enum { CUBLAS_INVALID_VALUE = 7, CUBLAS_EXECUTION_FAILED = 13, CUBLAS_NOT_SUPPORTED = 15 };
enum { OP_N = 0, OP_T = 1, COMPUTE_32F = 68, COMPUTE_64F = 70, COMPUTE_32F_FAST_TF32 = 77, DISALLOW_REDUCED_PRECISION_REDUCTION = 16 };

const char* cublasGetStatusString(int) { return "a wrong call"; }
int cublasCreate_v2(Handle** handle) { return *handle = new Handle, 0; }
int cublasSetMathMode(Handle* handle, int mode) { return handle->math = mode, 0; }
// Setting the stream puts the default workspace back.
int cublasSetStream_v2(Handle* handle, void* stream) { return handle->stream = stream, handle->has_workspace = false, 0; }

int cublasSetWorkspace_v2(Handle* handle, void* workspace, size_t bytes) {
    handle->has_workspace = uintptr_t(workspace) % 256 == 0 && is_on_device(workspace, bytes);
    return handle->has_workspace ? 0 : CUBLAS_INVALID_VALUE;
}

// C + i * step_c = alpha op(A + i * step_a) op(B + i * step_b) + beta (C + i * step_c), all by columns.
int cublasGemmStridedBatchedEx(Handle* handle, int op_a, int op_b, int m, int n, int k, const void* alpha, const void* a, Type type,
                               int lda, long long step_a, const void* b, Type type_b, int ldb, long long step_b, const void* beta,
                               void* c, Type type_c, int ldc, long long step_c, int count, int compute, int algorithm) {
    if (m < 1 || n < 1 || k < 1 || count < 1 || op_a & ~1 || op_b & ~1 || algorithm != -1) return CUBLAS_INVALID_VALUE;
    if (lda < (op_a == OP_N ? m : k) || ldb < (op_b == OP_N ? k : n) || ldc < m) return CUBLAS_INVALID_VALUE;
    bool is_tf32 = compute == COMPUTE_32F_FAST_TF32 && (type == R_32F || type == C_32F);
    if (type_b != type || type_c != type || (!is_tf32 && compute != (type == R_64F || type == C_64F ? COMPUTE_64F : COMPUTE_32F))) return CUBLAS_NOT_SUPPORTED;
    if (handle->math != DISALLOW_REDUCED_PRECISION_REDUCTION || !handle->has_workspace) return CUBLAS_NOT_SUPPORTED;

    auto in_a = [=](long batch, long i, long p) { return batch * step_a + (op_a == OP_N ? i + p * lda : p + i * lda); };
    auto in_b = [=](long batch, long p, long j) { return batch * step_b + (op_b == OP_N ? p + j * ldb : j + p * ldb); };
    auto in_c = [=](long batch, long i, long j) { return batch * step_c + i + j * ldc; };
    if (!is_valid(a, type, in_a(count - 1, m - 1, k - 1)) || !is_valid(b, type, in_b(count - 1, k - 1, n - 1))) return CUBLAS_EXECUTION_FAILED;
    if (!is_valid(c, type, in_c(count - 1, m - 1, n - 1)) || (count > 1 && step_c <= in_c(0, m - 1, n - 1))) return CUBLAS_EXECUTION_FAILED;

    auto work = [=, alpha = get(alpha, scale_type(type), 0), beta = get(beta, scale_type(type), 0)] {
        for (long at = 0; at < long(count) * m * n; at++) {
            long i = at % m, j = at / m % n, batch = at / m / n;
            Number sum = 0;
            for (long p = 0; p < k; p++) sum += get(a, type, in_a(batch, i, p), is_tf32) * get(b, type, in_b(batch, p, j), is_tf32);
            blend(c, type, in_c(batch, i, j), alpha, sum, beta);
        }
    };
    return enqueue(handle->stream, work) ? 0 : CUBLAS_EXECUTION_FAILED;
}

int cublasGemmEx(Handle* handle, int op_a, int op_b, int m, int n, int k, const void* alpha, const void* a, Type type, int lda, const void* b,
                 Type type_b, int ldb, const void* beta, void* c, Type type_c, int ldc, int compute, int algorithm) {
    return cublasGemmStridedBatchedEx(handle, op_a, op_b, m, n, k, alpha, a, type, lda, 0, b, type_b, ldb, 0, beta, c, type_c, ldc, 0, 1, compute, algorithm);
}

enum { CUDNN_BAD_PARAM = 2000, CUDNN_NOT_SUPPORTED = 3000, CUDNN_EXECUTION_FAILED = 5000 };
enum { NCHW = 0, NHWC = 1, CROSS_CORRELATION = 1, FMA_MATH = 3, DATA_FLOAT = 0, DATA_DOUBLE = 1, DATA_HALF = 2, DATA_BFLOAT16 = 9 };

struct Tensor { bool is_filter; Type type; std::vector<int> extents, strides; };
struct Sliding { std::vector<int> pads, strides, dilations; int mode, compute, groups = 1, math = 0; };
struct Candidate { int algorithm, status; float time; size_t memory; int is_deterministic, math, reserved[3]; };

// What the heuristics offer, the best first: one that fails, one that uses atomics, and one to take.
enum { FAILING = 4, ATOMIC = 0, USABLE = 1, WORKSPACE = 4096 };

const char* cudnnGetErrorString(int) { return "a wrong call"; }
int cudnnCreate(Handle** handle) { return *handle = new Handle, 0; }
int cudnnSetStream(Handle* handle, void* stream) { return handle->stream = stream, 0; }
int cudnnCreateTensorDescriptor(Tensor** tensor) { return *tensor = new Tensor{false}, 0; }
int cudnnCreateFilterDescriptor(Tensor** filter) { return *filter = new Tensor{true}, 0; }
int cudnnCreateConvolutionDescriptor(Sliding** sliding) { return *sliding = new Sliding, 0; }
int cudnnSetConvolutionGroupCount(Sliding* sliding, int groups) { return sliding->groups = groups, 0; }
int cudnnSetConvolutionMathType(Sliding* sliding, int math) { return sliding->math = math, 0; }

static int describe(Tensor* tensor, int type, int rank, const int* extents, const int* strides) {
    if (type != DATA_FLOAT && type != DATA_DOUBLE && type != DATA_HALF && type != DATA_BFLOAT16) return CUDNN_BAD_PARAM;
    for (int axis = 0; axis < rank; axis++) if (extents[axis] < 1 || strides[axis] < 1) return CUDNN_BAD_PARAM;
    *tensor = {tensor->is_filter, type == DATA_BFLOAT16 ? R_16BF : Type(type), {extents, extents + rank}, {strides, strides + rank}};
    return rank == 4 || rank == 5 ? 0 : CUDNN_BAD_PARAM;
}

int cudnnSetTensorNdDescriptor(Tensor* tensor, int type, int rank, const int* extents, const int* strides) {
    return tensor->is_filter ? CUDNN_BAD_PARAM : describe(tensor, type, rank, extents, strides);
}

// The extents are K, C, R, S in either format. NHWC stores them as KRSC.
int cudnnSetFilterNdDescriptor(Tensor* filter, int type, int format, int rank, const int* extents) {
    if (!filter->is_filter || (format != NCHW && format != NHWC)) return CUDNN_BAD_PARAM;
    std::vector<int> strides(rank, 1);
    int stride = format == NHWC ? extents[1] : 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        if (axis != 1 || format == NCHW) strides[axis] = stride, stride *= extents[axis];
    }
    return describe(filter, type, rank, extents, strides.data());
}

int cudnnSetConvolutionNdDescriptor(Sliding* sliding, int rank, const int* pads, const int* strides, const int* dilations, int mode, int compute) {
    *sliding = {{pads, pads + rank}, {strides, strides + rank}, {dilations, dilations + rank}, mode, compute, sliding->groups, sliding->math};
    return 0;
}

static int check(const Tensor* x, const Tensor* w, const Tensor* y, const Sliding* s) {
    size_t rank = s->pads.size() + 2;
    if (x->is_filter || !w->is_filter || y->is_filter) return CUDNN_BAD_PARAM;
    for (auto* tensor : {x, w, y}) if (tensor->extents.size() != rank || tensor->type != x->type) return CUDNN_BAD_PARAM;
    if (x->extents[0] != y->extents[0] || x->extents[1] != w->extents[1] * s->groups) return CUDNN_BAD_PARAM;
    if (y->extents[1] != w->extents[0] || w->extents[0] % s->groups) return CUDNN_BAD_PARAM;
    for (size_t axis = 2; axis < rank; axis++) {
        int span = (w->extents[axis] - 1) * s->dilations[axis - 2] + 1;
        if (y->extents[axis] != 1 + (x->extents[axis] + 2 * s->pads[axis - 2] - span) / s->strides[axis - 2]) return CUDNN_BAD_PARAM;
    }
    if (s->compute != (x->type == R_64F ? DATA_DOUBLE : DATA_FLOAT)) return CUDNN_BAD_PARAM;
    return getenv("STAND_IN_CUDNN_DECLINES") ? CUDNN_NOT_SUPPORTED : 0;
}

static int suggest(int status, int wanted, int* count, Candidate* candidates) {
    Candidate all[] = {{FAILING, CUDNN_NOT_SUPPORTED, 0, 0, 1}, {ATOMIC, status, 0, 0, 0}, {USABLE, status, 0, WORKSPACE, 1}};
    for (*count = 0; *count < std::min(wanted, 3); ++*count) candidates[*count] = all[*count];
    return status == CUDNN_NOT_SUPPORTED ? 0 : status;
}

// Calls `visit` with the offset of each element, and its indices.
static void each(const std::vector<int>& extents, const std::vector<int>& strides, const std::function<void(long, const int*)>& visit) {
    for (std::vector<int> index(extents.size());;) {
        long offset = 0;
        for (size_t axis = 0; axis < index.size(); axis++) offset += long(index[axis]) * strides[axis];
        visit(offset, index.data());
        int axis = index.size() - 1;
        while (axis >= 0 && ++index[axis] == extents[axis]) index[axis--] = 0;
        if (axis < 0) return;
    }
}

// The operands are x, w and y, of which the `unknown` is found from the other two.
static int convolve(Handle* handle, int unknown, std::vector<Tensor> tensors, std::vector<const void*> data, Sliding s, int algorithm,
                    void* workspace, size_t workspace_bytes, const void* alpha, const void* beta) {
    if (int status = check(&tensors[0], &tensors[1], &tensors[2], &s)) return status;
    if (algorithm != USABLE || workspace_bytes < WORKSPACE || !is_on_device(workspace, workspace_bytes)) return CUDNN_BAD_PARAM;
    Type type = tensors[0].type;
    std::vector<long> lasts(3);
    for (int at = 0; at < 3; at++) {
        each(tensors[at].extents, tensors[at].strides, [&](long offset, const int*) { lasts[at] = std::max(lasts[at], offset); });
        if (!is_valid(data[at], type, lasts[at]) || uintptr_t(data[at]) % 16) return CUDNN_EXECUTION_FAILED;
    }
    auto work = [=, alpha = get(alpha, scale_type(type), 0), beta = get(beta, scale_type(type), 0)] {
        const Tensor &x = tensors[0], &w = tensors[1], &y = tensors[2], &output = tensors[unknown];
        std::vector<double> sums(lasts[unknown] + 1);
        std::vector<int> one_filter = w.extents;
        one_filter[0] = 1;
        each(y.extents, y.strides, [&](long in_y, const int* place) {
            each(one_filter, w.strides, [&](long in_w, const int* tap) {
                long channel = place[1] / (w.extents[0] / s.groups) * w.extents[1] + tap[1];
                long at[] = {place[0] * long(x.strides[0]) + channel * x.strides[1], in_w + place[1] * long(w.strides[0]), in_y};
                for (size_t axis = 2; axis < x.extents.size(); axis++) {
                    int own = s.mode == CROSS_CORRELATION ? tap[axis] : w.extents[axis] - 1 - tap[axis];
                    long index = long(place[axis]) * s.strides[axis - 2] + own * s.dilations[axis - 2] - s.pads[axis - 2];
                    if (index < 0 || index >= x.extents[axis]) return;
                    at[0] += index * x.strides[axis];
                }
                // Any math but FMA's permits TF32.
                auto factor = [&](int step) { return get(data[(unknown + step) % 3], type, at[(unknown + step) % 3], s.math != FMA_MATH).real(); };
                sums[at[unknown]] += factor(1) * factor(2);
            });
        });
        each(output.extents, output.strides, [&](long at, const int*) { blend((void*)data[unknown], type, at, alpha, sums[at], beta); });
    };
    return enqueue(handle->stream, work) ? 0 : CUDNN_EXECUTION_FAILED;
}

// A direction takes its two inputs, the convolution, and its output.
#define DIRECTION(Name, first, second, output, unknown)                                                                            \
    int cudnnGetConvolution##Name##Algorithm_v7(Handle*, Tensor* first, Tensor* second, Sliding* s, Tensor* output, int wanted,    \
                                                int* count, Candidate* candidates) {                                               \
        return suggest(check(x, w, y, s), wanted, count, candidates);                                                              \
    }                                                                                                                              \
    int cudnnGetConvolution##Name##WorkspaceSize(Handle*, Tensor* first, Tensor* second, Sliding* s, Tensor* output, int,          \
                                                 size_t* bytes) {                                                                  \
        return *bytes = WORKSPACE, check(x, w, y, s);                                                                              \
    }                                                                                                                              \
    int cudnnConvolution##Name(Handle* handle, const void* alpha, Tensor* first, const void* first##_data, Tensor* second,         \
                               const void* second##_data, Sliding* s, int algorithm, void* workspace, size_t bytes,                \
                               const void* beta, Tensor* output, void* output##_data) {                                            \
        return convolve(handle, unknown, {*x, *w, *y}, {x_data, w_data, y_data}, *s, algorithm, workspace, bytes, alpha, beta);    \
    }

DIRECTION(Forward, x, w, y, 2)
DIRECTION(BackwardData, w, y, x, 0)
DIRECTION(BackwardFilter, x, y, w, 1)

}
