/* libmxnet.so: the part of MXNet's C interface that the Deep Java Library uses, on arrax.
 *
 * Errors    A function returns 0, or -1 with a message for MXGetLastError.
 * Pointers  One must be null or point to what its type and its count say. Null is an error, unless
 *           the list is empty or the function allows it. Strings are UTF-8.
 * Buffers   Lists and strings that a function gives belong to the library, and last until the same
 *           thread calls that function again.
 * Handles   Each array, symbol, cached operator and store that is handed out must be freed once. Any
 *           thread may use or free a handle. One that is stale or of another kind is an error.
 * Dtypes    0 float32, 1 float64, 2 float16, 3 uint8, 4 int32, 5 int8, 6 int64, 7 bool, 8 complex64,
 *           11 bfloat16, 12 uint64, 13 uint32, 14 uint16, 15 int16.
 * Storage   0 dense, 1 row_sparse, 2 CSR.
 * Devices   1 CPU, 2 GPU, 3 pinned CPU. The CPU's number may be -1.
 */
#ifndef ARRAX_MXNET_H
#define ARRAX_MXNET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void *NDArrayHandle;
typedef void *OpHandle;
typedef void *SymbolHandle;
typedef void *CachedOpHandle;
typedef void *KVStoreHandle;

typedef void MXKVStoreUpdater(int key, NDArrayHandle gradient, NDArrayHandle weight, void *context);
typedef void MXKVStoreStrUpdater(
    const char *key, NDArrayHandle gradient, NDArrayHandle weight, void *context);

struct LibFeature {
    const char *name;
    bool enabled;
};

/* Gives the message of this thread's last failure, which lasts until its next one. */
const char *MXGetLastError(void);

/* What follows is generated. */

/* Gives 10901, for MXNet 1.9.1. */
int MXGetVersion(int *out);

/* Lists the features of this build. `ARRAX` tells it from MXNet's own library. */
int MXLibInfoFeatures(const struct LibFeature **features, size_t *size);

/* Lets classic operators give arrays without axes: 2 on all threads, 1 on this one, 0 not. */
int MXSetIsNumpyShape(int is_np_shape, int *previous);

/* Gives the mode that `MXSetIsNumpyShape` set. */
int MXIsNumpyShape(int *current);

/* Seeds the generator that all devices share. */
int MXRandomSeed(int seed);

/* Gives 0: this library offers no GPU. */
int MXGetGPUCount(int *out);

/* Fails, since there is no GPU. */
int MXGetGPUMemoryInformation64(int device, uint64_t *free, uint64_t *total);

/* Fails: plug-ins that were built against MXNet's C++ cannot be loaded. */
int MXLoadLib(const char *path, uint32_t verbose);

/* Makes an array of zeros. */
int MXNDArrayCreateEx64(const int64_t *shape, int ndim, int dev_type, int dev_id, int delay_alloc,
    int dtype, NDArrayHandle *out);

/* Makes a sparse array of zeros. Its index arrays are int64, and take their sizes from what
 * `MXNDArraySyncCopyFromNDArray` is given. */
int MXNDArrayCreateSparseEx64(int storage_type, const int64_t *shape, int ndim, int dev_type,
    int dev_id, int delay_alloc, int dtype, uint32_t num_aux, const int *aux_type,
    const int *aux_ndims, const int64_t *aux_shape, NDArrayHandle *out);

/* Sets a part of a sparse array: -1 is the values, and from 0 come the row pointers and the
 * columns of CSR, or the rows of row_sparse. The array cannot be used until it has had every
 * part. To a dense array it copies that part of `source`. */
int MXNDArraySyncCopyFromNDArray(NDArrayHandle target, NDArrayHandle source, int part);

/* Sets all `size` elements, from row-major memory. */
int MXNDArraySyncCopyFromCPU(NDArrayHandle handle, const void *data, size_t size);

/* Copies all `size` elements to row-major memory. */
int MXNDArraySyncCopyToCPU(NDArrayHandle handle, void *data, size_t size);

/* Gives the rank and the extents. */
int MXNDArrayGetShapeEx64(NDArrayHandle handle, int *ndim, const int64_t **shape);

/* Gives the code of the dtype. */
int MXNDArrayGetDType(NDArrayHandle handle, int *dtype);

/* Gives the code and the number of the device. */
int MXNDArrayGetContext(NDArrayHandle handle, int *dev_type, int *dev_id);

/* Gives the code of the storage type. */
int MXNDArrayGetStorageType(NDArrayHandle handle, int *storage_type);

/* Waits until the array has been written. */
int MXNDArrayWaitToRead(NDArrayHandle handle);

/* Waits until the array has been read and written. */
int MXNDArrayWaitToWrite(NDArrayHandle handle);

/* Waits for all work. */
int MXNDArrayWaitAll(void);

/* Frees the handle, and the memory unless another handle or a recorded graph needs it. */
int MXNDArrayFree(NDArrayHandle handle);

/* Reads a file of MXNet's, `.npy`, `.npz` or safetensors. A list has no names. */
int MXNDArrayLoad(const char *path, uint32_t *count, NDArrayHandle **handles, uint32_t *name_count,
    const char ***names);

/* Lists the operators' names. One such as `_random_gamma`, which without its prefix would be
 * another operator's, is left out, though `NNGetOpHandle` knows it. */
int MXListAllOpNames(uint32_t *count, const char ***names);

/* Finds an operator. Its handle is never freed. */
int NNGetOpHandle(const char *name, OpHandle *out);

/* Gives an operator's name, and the names and kinds of its inputs and parameters. The
 * descriptions are empty. */
int MXSymbolGetAtomicSymbolInfo(OpHandle handle, const char **name, const char **description,
    uint32_t *num_args, const char ***arg_names, const char ***arg_type_infos,
    const char ***arg_descriptions, const char **key_var_num_args, const char **return_type);

/* Calls an operator. If `*outputs` is null it gets new arrays, which share no memory with the
 * inputs. Otherwise the results are written to its `*num_outputs` arrays. */
int MXImperativeInvokeEx(OpHandle handle, int num_inputs, const NDArrayHandle *inputs,
    int *num_outputs, NDArrayHandle **outputs, int num_params, const char *const *keys,
    const char *const *values, const int **stypes);

/* Starts or stops recording on this thread. */
int MXAutogradSetIsRecording(int is_recording, int *previous);

/* Sets this thread's training mode, which dropout and batch normalisation go by. */
int MXAutogradSetIsTraining(int is_training, int *previous);

/* Says whether this thread is recording. */
int MXAutogradIsRecording(bool *current);

/* Says whether this thread is in training mode. */
int MXAutogradIsTraining(bool *current);

/* Gives each variable an array for its gradient, which it keeps alive. A request is 0 for no
 * gradient, 1 to overwrite it and 3 to add to it. */
int MXAutogradMarkVariables(uint32_t count, const NDArrayHandle *variables,
    const uint32_t *requests, const NDArrayHandle *gradients);

/* Stores the gradients of recorded arrays in their variables. `seeds`, or any of them, may be
 * null for ones. */
int MXAutogradBackward(uint32_t count, const NDArrayHandle *heads, const NDArrayHandle *seeds,
    int retain_graph);

/* As `MXAutogradBackward`, but if variables are listed it hands over their gradients instead.
 * With `create_graph` those can be differentiated again. */
int MXAutogradBackwardEx(uint32_t count, const NDArrayHandle *heads, const NDArrayHandle *seeds,
    uint32_t num_variables, const NDArrayHandle *variables, int retain_graph, int create_graph,
    int is_train, NDArrayHandle **gradients, int **stypes);

/* Gives a new handle to a variable's own gradient, or null if it has none. */
int MXNDArrayGetGrad(NDArrayHandle handle, NDArrayHandle *out);

/* Gives a new handle to the same memory, through which no gradient flows. */
int MXNDArrayDetach(NDArrayHandle handle, NDArrayHandle *out);

/* Fails: a recording holds kernels, not MXNet's operators. */
int MXAutogradGetSymbol(NDArrayHandle handle, SymbolHandle *out);

/* Reads a `-symbol.json` file. */
int MXSymbolCreateFromFile(const char *path, SymbolHandle *out);

/* Reads the text of such a file. */
int MXSymbolCreateFromJSON(const char *json, SymbolHandle *out);

/* Gives the text of such a file. */
int MXSymbolSaveToJSON(SymbolHandle handle, const char **json);

/* Frees the handle. */
int MXSymbolFree(SymbolHandle handle);

/* Lists variables: for option 0 all, in the order that a cached operator takes them; for 1 the
 * arguments; for 2 the auxiliary states. */
int NNSymbolListInputNames(SymbolHandle handle, int option, uint32_t *count, const char ***names);

/* Lists the variables that no operator changes. */
int MXSymbolListArguments(SymbolHandle handle, uint32_t *count, const char ***names);

/* Lists the variables that operators change in training. */
int MXSymbolListAuxiliaryStates(SymbolHandle handle, uint32_t *count, const char ***names);

/* Lists the outputs. */
int MXSymbolListOutputs(SymbolHandle handle, uint32_t *count, const char ***names);

/* Gives the graph with every variable and every result as an output. */
int MXSymbolGetInternals(SymbolHandle handle, SymbolHandle *out);

/* Gives the part of the graph that computes one output. */
int MXSymbolGetOutput(SymbolHandle handle, uint32_t index, SymbolHandle *out);

/* Finds the shapes of the arguments, the outputs and the auxiliary states from those of the
 * variables in `keys`. An unknown one has rank -1, and each group's extents lie back to back.
 *
 * `bounds` has 0 and then where each shape ends in `extents`. If its numbers do not rise
 * strictly they are taken as ranks instead, which is what the Deep Java Library sends. */
int MXSymbolInferShapeEx64(SymbolHandle handle, uint32_t count, const char *const *keys,
    const int64_t *bounds, const int64_t *extents, size_t *arg_count, const int **arg_ndims,
    const int64_t ***arg_shapes, size_t *out_count, const int **out_ndims,
    const int64_t ***out_shapes, size_t *aux_count, const int **aux_ndims,
    const int64_t ***aux_shapes, int *complete);

/* Gives the same graph, with no new weights: there is no backend to partition it for. */
int MXOptimizeForBackend(SymbolHandle handle, const char *backend, int dev_type, SymbolHandle *out,
    uint32_t num_args, const NDArrayHandle *args, uint32_t num_aux, const NDArrayHandle *aux,
    uint32_t num_options, const char *const *keys, const char *const *values, int *new_arg_count,
    void *new_args, void *new_arg_names, int *new_aux_count, void *new_aux, void *new_aux_names);

/* Makes a graph callable. The flags are hints, and change no result. */
int MXCreateCachedOpEx(SymbolHandle handle, int num_flags, const char *const *keys,
    const char *const *values, CachedOpHandle *out);

/* Runs a graph, on any number of threads at once. Results leave as from
 * `MXImperativeInvokeEx`. */
int MXInvokeCachedOpEx(CachedOpHandle handle, int num_inputs, const NDArrayHandle *inputs,
    int *num_outputs, NDArrayHandle **outputs, const int **stypes);

/* Frees the handle. */
int MXFreeCachedOp(CachedOpHandle handle);

/* Makes a store for one process, of the kind `local` or `device`. */
int MXKVStoreCreate(const char *kind, KVStoreHandle *out);

/* Frees a store and its weights. */
int MXKVStoreFree(KVStoreHandle handle);

/* Keeps a copy of the first array that is listed for each key, which must be new. */
int MXKVStoreInitEx(KVStoreHandle handle, uint32_t count, const char *const *keys,
    const NDArrayHandle *values);

/* Sets the callback for keys that are numbers. */
int MXKVStoreSetUpdater(KVStoreHandle handle, MXKVStoreUpdater *updater, void *context);

/* Sets the callbacks, of which the second is preferred. One gets a key, a gradient, the stored
 * weight to change and `context`. It may call the library, and must free both handles. */
int MXKVStoreSetUpdaterEx(KVStoreHandle handle, MXKVStoreUpdater *updater,
    MXKVStoreStrUpdater *str_updater, void *context);

/* Sums the arrays of each key, and gives the sum to the callback. Without one it is stored. */
int MXKVStorePushEx(KVStoreHandle handle, uint32_t count, const char *const *keys,
    const NDArrayHandle *values, int priority);

/* Copies each key's weight to an array. */
int MXKVStorePullEx(KVStoreHandle handle, uint32_t count, const char *const *keys,
    const NDArrayHandle *outputs, int priority);

/* As `MXKVStorePullEx`, for keys that spell numbers. */
int MXKVStorePull(KVStoreHandle handle, uint32_t count, const int *keys,
    const NDArrayHandle *outputs, int priority);

/* Pushes, and then pulls. */
int MXKVStorePushPullEx(KVStoreHandle handle, uint32_t count, const char *const *keys,
    uint32_t num_outputs, const char *const *output_keys, const NDArrayHandle *values,
    const NDArrayHandle *outputs, int priority);

#ifdef __cplusplus
}
#endif

#endif
