/* Uses libmxnet.so through its header. The argument names the part to run. */
#include <mxnet.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define CHECK(condition)                                                                     \
    do {                                                                                     \
        if (!(condition)) {                                                                  \
            fprintf(stderr, "line %d failed; last error: %s\n", __LINE__, MXGetLastError()); \
            exit(1);                                                                         \
        }                                                                                    \
    } while (0)
#define OK(call) CHECK((call) == 0)
#define FAILS(call, words) CHECK((call) == -1 && strstr(MXGetLastError(), words))

enum { FLOAT32 = 0, INT64 = 6, CPU = 1, CSR = 2 };

static NDArrayHandle vector(int dtype, int64_t size, const void *data) {
    NDArrayHandle array;
    OK(MXNDArrayCreateEx64(&size, 1, CPU, -1, 0, dtype, &array));
    if (data) OK(MXNDArraySyncCopyFromCPU(array, data, size));
    return array;
}

static NDArrayHandle pair(float a, float b) { return vector(FLOAT32, 2, (float[]){a, b}); }

static bool holds(NDArrayHandle array, float a, float b) {
    float data[2];
    OK(MXNDArraySyncCopyToCPU(array, data, 2));
    return data[0] == a && data[1] == b;
}

static NDArrayHandle binary(const char *name, NDArrayHandle a, NDArrayHandle b, NDArrayHandle out) {
    OpHandle op;
    NDArrayHandle inputs[] = {a, b}, *outputs = out ? &out : NULL;
    const int *stypes;
    int count = 1;
    OK(NNGetOpHandle(name, &op));
    OK(MXImperativeInvokeEx(op, 2, inputs, &count, &outputs, 0, NULL, NULL, &stypes));
    return outputs[0];
}

static void errors(void) {
    NDArrayHandle x = pair(1, 2), y, *outputs = NULL;
    OpHandle op;
    const int *stypes;
    float data[3];
    int number;
    FAILS(MXGetVersion(NULL), "`out` is null");
    FAILS(NNGetOpHandle(NULL, &op), "`name` is null");
    FAILS(NNGetOpHandle("\xff", &op), "not UTF-8");
    FAILS(MXNDArrayCreateEx64(NULL, 1, CPU, 0, 0, FLOAT32, &y), "`shape` is null");
    FAILS(MXNDArrayCreateEx64(NULL, -1, CPU, 0, 0, FLOAT32, &y), "-1 items");
    FAILS(MXNDArrayCreateEx64((int64_t[]){-3}, 1, CPU, 0, 0, FLOAT32, &y), "(-3,)");
    FAILS(MXNDArrayCreateEx64((int64_t[]){1LL << 40, 1LL << 40}, 2, CPU, 0, 0, FLOAT32, &y),
          "1099511627776");
    FAILS(MXNDArrayCreateEx64(NULL, 0, CPU, 0, 0, 10, &y), "no dtype has the code 10");
    FAILS(MXNDArrayCreateEx64(NULL, 0, 9, 0, 0, FLOAT32, &y), "code 9");
    FAILS(MXNDArraySyncCopyToCPU(x, data, 3), "2 elements, not 3");
    FAILS(MXNDArraySyncCopyToCPU(x, NULL, 2), "null");
    FAILS(MXNDArraySyncCopyFromCPU(x, NULL, 2), "null");
    FAILS(MXNDArrayGetDType(NULL, &number), "not a live NDArrayHandle");
    FAILS(MXSymbolFree(x), "not a live SymbolHandle");
    FAILS(MXImperativeInvokeEx(x, 1, &x, &number, &outputs, 0, NULL, NULL, &stypes), "OpHandle");
    OK(NNGetOpHandle("sum", &op));
    const char *nothing = NULL;
    FAILS(MXImperativeInvokeEx(op, 1, &x, &number, &outputs, 1, &nothing, &nothing, &stypes),
          "null");
    CHECK(holds(x, 1, 2));
    OK(MXNDArrayFree(x));
    FAILS(MXNDArrayFree(x), "not a live");
    OK(MXNDArrayFree(NULL));
}

static NDArrayHandle total, one;

static void *add_many(void *own) {
    bool is_recording;
    OK(MXAutogradIsRecording(&is_recording));
    CHECK(!is_recording && !*MXGetLastError());
    for (int i = 0; i < 500; i++) {
        binary("_npi_add", total, one, total);
        OK(MXNDArrayFree(binary("_npi_multiply", total, own, NULL)));
    }
    OK(MXNDArrayFree(own));
    OK(MXAutogradSetIsRecording(1, &(int){0}));
    return pair(3, 4);
}

static void threads(void) {
    pthread_t workers[4];
    total = pair(0, 0), one = pair(1, 2);
    OK(MXAutogradSetIsRecording(1, &(int){0}));
    FAILS(MXGetVersion(NULL), "null");
    for (int i = 0; i < 4; i++) OK(pthread_create(&workers[i], NULL, add_many, pair(i, i)));
    for (int i = 0; i < 4; i++) {
        NDArrayHandle left;
        OK(pthread_join(workers[i], &left));
        CHECK(holds(left, 3, 4));
        OK(MXNDArrayFree(left));
    }
    CHECK(holds(total, 2000, 4000));
}

static NDArrayHandle variable(NDArrayHandle x, NDArrayHandle gradient, uint32_t request) {
    OK(MXAutogradMarkVariables(1, &x, &request, &gradient));
    OK(MXNDArrayFree(gradient));
    return x;
}

static long peak_megabytes(void) {
    struct rusage usage;
    OK(getrusage(RUSAGE_SELF, &usage));
    return usage.ru_maxrss >> 10;
}

/* Each round touches over 10 MB, and leaves a graph unused. */
static void memory(void) {
    long settled = 0;
    OK(MXAutogradSetIsRecording(1, &(int){0}));
    for (int round = 0; round < 40; round++) {
        NDArrayHandle x =
            variable(vector(FLOAT32, 1 << 20, NULL), vector(FLOAT32, 1 << 20, NULL), 1);
        NDArrayHandle y = binary("_npi_multiply", x, x, NULL),
                      z = binary("_npi_multiply", y, x, NULL);
        if (round % 2) OK(MXAutogradBackward(1, &z, NULL, 0));
        OK(MXNDArrayFree(x) || MXNDArrayFree(y) || MXNDArrayFree(z));
        if (round == 4) settled = peak_megabytes();
    }
    CHECK(peak_megabytes() - settled < 16);
}

static void gradients(void) {
    NDArrayHandle x = variable(pair(2, 3), pair(0, 0), 3), seed = pair(1, 10), gradient, *found;
    OK(MXAutogradSetIsRecording(1, &(int){0}));
    NDArrayHandle square = binary("_npi_multiply", x, x, NULL);
    NDArrayHandle cube = binary("_npi_multiply", square, x, NULL);
    OK(MXAutogradSetIsRecording(0, &(int){0}));
    OK(MXNDArrayFree(square));
    OK(MXAutogradBackward(1, &cube, &(NDArrayHandle){NULL}, 1));
    OK(MXAutogradBackward(1, &cube, &seed, 1));
    OK(MXNDArrayGetGrad(x, &gradient));
    CHECK(holds(gradient, 24, 297));
    binary("_npi_subtract", gradient, gradient, gradient);
    OK(MXAutogradBackwardEx(1, &cube, NULL, 1, &x, 1, 1, 1, &found, NULL));
    CHECK(holds(found[0], 12, 27));
    OK(MXAutogradBackward(1, found, NULL, 0));
    CHECK(holds(gradient, 12, 18));
    OK(MXNDArrayGetGrad(seed, &gradient));
    CHECK(!gradient);
    FAILS(MXAutogradBackward(1, &seed, NULL, 0), "not recorded");
}

static void sparse(void) {
    NDArrayHandle x, values = vector(FLOAT32, 1, (float[]){7});
    NDArrayHandle starts = vector(INT64, 2, (int64_t[]){0, 1});
    int64_t shape[] = {1, 2};
    OK(MXNDArrayCreateSparseEx64(CSR, shape, 2, CPU, 0, 0, FLOAT32, 2, (int[]){INT64, INT64}, NULL,
                                 NULL, &x));
    OK(MXNDArraySyncCopyFromNDArray(x, values, -1) || MXNDArraySyncCopyFromNDArray(x, starts, 0));
    FAILS(MXNDArraySyncCopyToCPU(x, (float[2]){0}, 2), "only some of its parts");
    FAILS(MXNDArraySyncCopyFromNDArray(x, vector(INT64, 1, (int64_t[]){2}), 1), "2");
    CHECK(holds(x, 0, 0));
    OK(MXNDArraySyncCopyFromNDArray(x, values, -1) || MXNDArraySyncCopyFromNDArray(x, starts, 0));
    OK(MXNDArraySyncCopyFromNDArray(x, vector(INT64, 1, (int64_t[]){1}), 1));
    CHECK(holds(x, 0, 7));
}

static void descend(const char *key, NDArrayHandle gradient, NDArrayHandle weight, void *store) {
    OK(MXKVStorePullEx(store, 1, &key, &(NDArrayHandle){pair(0, 0)}, 0));
    binary("_npi_subtract", weight, gradient, weight);
    OK(MXNDArrayFree(gradient) || MXNDArrayFree(weight));
}

static void store(void) {
    KVStoreHandle store;
    const char *keys[] = {"7", "7"};
    NDArrayHandle weight = pair(10, 20), out = pair(0, 0), gradients[] = {pair(1, 2), pair(3, 4)};
    FAILS(MXKVStoreCreate("dist_sync", &store), "dist_sync");
    OK(MXKVStoreCreate("device", &store));
    FAILS(MXKVStorePushEx(store, 1, keys, gradients, 0), "no key `7`");
    OK(MXKVStoreInitEx(store, 1, keys, &weight));
    OK(MXKVStoreSetUpdaterEx(store, NULL, descend, store));
    OK(MXKVStorePushPullEx(store, 2, keys, 1, keys, gradients, &out, 0));
    CHECK(holds(out, 6, 14) && holds(weight, 10, 20));
    OK(MXKVStorePull(store, 1, (int[]){7}, &weight, 0));
    CHECK(holds(weight, 6, 14));
    OK(MXKVStoreFree(store));
}

static const char *GRAPH =
    "{\"heads\": [[3, 0]], \"nodes\": ["
    "{\"op\": \"null\", \"name\": \"x\", \"inputs\": []},"
    "{\"op\": \"null\", \"name\": \"w\", \"inputs\": []},"
    "{\"op\": \"broadcast_mul\", \"name\": \"scaled\", \"inputs\": [[0, 0], [1, 0]]},"
    "{\"op\": \"relu\", \"name\": \"last\", \"inputs\": [[2, 0]]}]}";

static void *call_graph(void *op) {
    for (int i = 0; i < 50; i++) {
        NDArrayHandle inputs[] = {pair(i, -1), pair(2, 3)}, *outputs = NULL;
        OK(MXInvokeCachedOpEx(op, 2, inputs, &(int){0}, &outputs, &(const int *){NULL}));
        CHECK(holds(outputs[0], 2 * i, 0));
    }
    return NULL;
}

static void check_inference(SymbolHandle symbol, const int64_t *bounds) {
    size_t counts[3];
    const int *ranks[3];
    const int64_t **shapes[3];
    int complete;
    OK(MXSymbolInferShapeEx64(symbol, 2, (const char *[]){"x", "w"}, bounds, (int64_t[]){4, 1, 5},
                              &counts[0], &ranks[0], &shapes[0], &counts[1], &ranks[1], &shapes[1],
                              &counts[2], &ranks[2], &shapes[2], &complete));
    CHECK(complete && counts[0] == 2 && shapes[0][0][2] == 5 && counts[2] == 0);
    CHECK(ranks[1][0] == 2 && shapes[1][0][0] == 4 && shapes[1][0][1] == 5);
}

static void graphs(void) {
    SymbolHandle first, symbol, internals;
    CachedOpHandle op;
    pthread_t worker;
    const char *json, **names;
    uint32_t count;
    FAILS(MXSymbolCreateFromJSON("{", &first), "");
    OK(MXSymbolCreateFromJSON(GRAPH, &first) || MXSymbolSaveToJSON(first, &json));
    OK(MXSymbolCreateFromJSON(json, &symbol));
    OK(MXSymbolGetInternals(symbol, &internals) || MXSymbolListOutputs(internals, &count, &names));
    CHECK(count == 4 && !strcmp(names[2], "scaled_output"));
    FAILS(MXSymbolGetOutput(internals, 4, &first), "4");
    check_inference(symbol, (int64_t[]){0, 2, 3});
    check_inference(symbol, (int64_t[]){0, 2, 1});
    OK(MXCreateCachedOpEx(symbol, 0, NULL, NULL, &op) || MXSymbolFree(symbol));
    OK(pthread_create(&worker, NULL, call_graph, op));
    call_graph(op);
    OK(pthread_join(worker, NULL) || MXFreeCachedOp(op));
}

int main(int count, char **arguments) {
#define PART(name) \
    if (count == 2 && !strcmp(arguments[1], #name)) return name(), 0;
    PART(errors)
    PART(threads)
    PART(memory)
    PART(gradients)
    PART(sparse)
    PART(store)
    PART(graphs)
    return 2;
}
