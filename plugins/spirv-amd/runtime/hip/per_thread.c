/* Under -fgpu-default-stream=per-thread, HIP's headers add "_spt" to the names of these calls. In
 * them the null stream stands for the calling thread's own. */
#include "runtime.h"

#define OWN(stream) ((stream) ?: hipStreamPerThread)

/* Each version's headers declare a different few of these, and only for C++. */
#define PER_THREAD(name, parameters, call)                                                         \
    RUNTIME_EXPORT hipError_t name##_spt parameters;                                               \
    hipError_t name##_spt parameters                                                               \
    {                                                                                              \
        return call;                                                                               \
    }

#define UNPACK(...) __VA_ARGS__

/* A transfer in both its forms: the one that takes a stream, and the one that waits. */
#define TRANSFER(name, parameters, ...)                                                            \
    PER_THREAD(name##Async, (UNPACK parameters, hipStream_t stream),                               \
               name##Async(__VA_ARGS__, OWN(stream)))                                              \
    PER_THREAD(name, parameters, name##Async(__VA_ARGS__, SYNCHRONOUS_PER_THREAD))

/* NOLINTBEGIN(readability-redundant-declaration) */
TRANSFER(hipMemcpy, (void *dst, const void *src, size_t sizeBytes, hipMemcpyKind kind), dst, src,
         sizeBytes, kind)
TRANSFER(hipMemcpy2D,
         (void *dst, size_t dpitch, const void *src, size_t spitch, size_t width, size_t height,
          hipMemcpyKind kind),
         dst, dpitch, src, spitch, width, height, kind)
TRANSFER(hipMemcpy3D, (const hipMemcpy3DParms *p), p)
TRANSFER(hipMemcpyToSymbol,
         (const void *symbol, const void *src, size_t sizeBytes, size_t offset, hipMemcpyKind kind),
         symbol, src, sizeBytes, offset, kind)
TRANSFER(hipMemcpyFromSymbol,
         (void *dst, const void *symbol, size_t sizeBytes, size_t offset, hipMemcpyKind kind), dst,
         symbol, sizeBytes, offset, kind)
TRANSFER(hipMemset, (void *dst, int value, size_t sizeBytes), dst, value, sizeBytes)
TRANSFER(hipMemset2D, (void *dst, size_t pitch, int value, size_t width, size_t height), dst, pitch,
         value, width, height)
TRANSFER(hipMemset3D, (hipPitchedPtr pitchedDevPtr, int value, hipExtent extent), pitchedDevPtr,
         value, extent)

PER_THREAD(hipStreamQuery, (hipStream_t stream), hipStreamQuery(OWN(stream)))
PER_THREAD(hipStreamSynchronize, (hipStream_t stream), hipStreamSynchronize(OWN(stream)))
PER_THREAD(hipStreamGetFlags, (hipStream_t stream, unsigned *flags),
           hipStreamGetFlags(OWN(stream), flags))
PER_THREAD(hipStreamGetPriority, (hipStream_t stream, int *priority),
           hipStreamGetPriority(OWN(stream), priority))
PER_THREAD(hipStreamWaitEvent, (hipStream_t stream, hipEvent_t event, unsigned flags),
           hipStreamWaitEvent(OWN(stream), event, flags))
PER_THREAD(hipStreamAddCallback,
           (hipStream_t stream, hipStreamCallback_t callback, void *userData, unsigned flags),
           hipStreamAddCallback(OWN(stream), callback, userData, flags))
PER_THREAD(hipLaunchHostFunc, (hipStream_t stream, hipHostFn_t fn, void *userData),
           hipLaunchHostFunc(OWN(stream), fn, userData))
PER_THREAD(hipEventRecord, (hipEvent_t event, hipStream_t stream),
           hipEventRecord(event, OWN(stream)))
PER_THREAD(hipLaunchKernel,
           (const void *function_address, dim3 numBlocks, dim3 dimBlocks, void **args,
            size_t sharedMemBytes, hipStream_t stream),
           hipLaunchKernel(function_address, numBlocks, dimBlocks, args, sharedMemBytes,
                           OWN(stream)))
PER_THREAD(hipGraphLaunch, (hipGraphExec_t graphExec, hipStream_t stream),
           hipGraphLaunch(graphExec, OWN(stream)))
PER_THREAD(hipStreamBeginCapture, (hipStream_t stream, hipStreamCaptureMode mode),
           hipStreamBeginCapture(OWN(stream), mode))
PER_THREAD(hipStreamEndCapture, (hipStream_t stream, hipGraph_t *pGraph),
           hipStreamEndCapture(OWN(stream), pGraph))
PER_THREAD(hipStreamIsCapturing, (hipStream_t stream, hipStreamCaptureStatus *pCaptureStatus),
           hipStreamIsCapturing(OWN(stream), pCaptureStatus))
/* NOLINTEND(readability-redundant-declaration) */
