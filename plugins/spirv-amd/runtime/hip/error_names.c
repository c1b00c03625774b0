/* The name and the description of each error code. */
#include "runtime.h"

typedef struct {
    hipError_t code;
    const char *name;
    const char *text;
} ErrorRow;

#define ERROR_ROW(code, text) {code, #code, text}

static const ErrorRow error_rows[] = {
    ERROR_ROW(hipSuccess, "no error"),
    ERROR_ROW(hipErrorInvalidValue, "invalid argument"),
    ERROR_ROW(hipErrorOutOfMemory, "out of memory"),
    ERROR_ROW(hipErrorNotInitialized, "not initialized"),
    ERROR_ROW(hipErrorDeinitialized, "deinitialized"),
    ERROR_ROW(hipErrorProfilerDisabled, "profiler disabled"),
    ERROR_ROW(hipErrorProfilerNotInitialized, "profiler not initialized"),
    ERROR_ROW(hipErrorProfilerAlreadyStarted, "profiler already started"),
    ERROR_ROW(hipErrorProfilerAlreadyStopped, "profiler already stopped"),
    ERROR_ROW(hipErrorInvalidConfiguration, "invalid launch configuration"),
    ERROR_ROW(hipErrorInvalidPitchValue, "invalid pitch value"),
    ERROR_ROW(hipErrorInvalidSymbol, "invalid symbol"),
    ERROR_ROW(hipErrorInvalidDevicePointer, "invalid device pointer"),
    ERROR_ROW(hipErrorInvalidMemcpyDirection, "invalid memcpy direction"),
    ERROR_ROW(hipErrorInsufficientDriver, "insufficient driver"),
    ERROR_ROW(hipErrorMissingConfiguration, "missing configuration"),
    ERROR_ROW(hipErrorPriorLaunchFailure, "prior launch failure"),
    ERROR_ROW(hipErrorInvalidDeviceFunction, "invalid device function"),
    ERROR_ROW(hipErrorNoDevice, "no usable Vulkan device"),
    ERROR_ROW(hipErrorInvalidDevice, "invalid device ordinal"),
    ERROR_ROW(hipErrorInvalidImage, "invalid image"),
    ERROR_ROW(hipErrorInvalidContext, "invalid context"),
    ERROR_ROW(hipErrorContextAlreadyCurrent, "context already current"),
    ERROR_ROW(hipErrorMapFailed, "map failed"),
    ERROR_ROW(hipErrorUnmapFailed, "unmap failed"),
    ERROR_ROW(hipErrorArrayIsMapped, "array is mapped"),
    ERROR_ROW(hipErrorAlreadyMapped, "already mapped"),
    ERROR_ROW(hipErrorNoBinaryForGpu, "no kernel image for this device"),
    ERROR_ROW(hipErrorAlreadyAcquired, "already acquired"),
    ERROR_ROW(hipErrorNotMapped, "not mapped"),
    ERROR_ROW(hipErrorNotMappedAsArray, "not mapped as array"),
    ERROR_ROW(hipErrorNotMappedAsPointer, "not mapped as pointer"),
    ERROR_ROW(hipErrorECCNotCorrectable, "uncorrectable ECC error"),
    ERROR_ROW(hipErrorUnsupportedLimit, "unsupported limit"),
    ERROR_ROW(hipErrorContextAlreadyInUse, "context already in use"),
    ERROR_ROW(hipErrorPeerAccessUnsupported, "peer access unsupported"),
    ERROR_ROW(hipErrorInvalidKernelFile, "invalid kernel file"),
    ERROR_ROW(hipErrorInvalidGraphicsContext, "invalid graphics context"),
    ERROR_ROW(hipErrorInvalidSource, "invalid source"),
    ERROR_ROW(hipErrorFileNotFound, "file not found"),
    ERROR_ROW(hipErrorSharedObjectSymbolNotFound, "shared object symbol not found"),
    ERROR_ROW(hipErrorSharedObjectInitFailed, "shared object init failed"),
    ERROR_ROW(hipErrorOperatingSystem, "operating system call failed"),
    ERROR_ROW(hipErrorInvalidHandle, "invalid handle"),
    ERROR_ROW(hipErrorIllegalState, "illegal state"),
    ERROR_ROW(hipErrorNotFound, "not found"),
    ERROR_ROW(hipErrorNotReady, "device not ready"),
    ERROR_ROW(hipErrorIllegalAddress, "illegal address"),
    ERROR_ROW(hipErrorLaunchOutOfResources, "too many resources requested for launch"),
    ERROR_ROW(hipErrorLaunchTimeOut, "the driver stopped a kernel before its end"),
    ERROR_ROW(hipErrorPeerAccessAlreadyEnabled, "peer access already enabled"),
    ERROR_ROW(hipErrorPeerAccessNotEnabled, "peer access not enabled"),
    ERROR_ROW(hipErrorSetOnActiveProcess, "set on active process"),
    ERROR_ROW(hipErrorContextIsDestroyed, "context is destroyed"),
    ERROR_ROW(hipErrorAssert, "device-side assert triggered"),
    ERROR_ROW(hipErrorHostMemoryAlreadyRegistered, "host memory already registered"),
    ERROR_ROW(hipErrorHostMemoryNotRegistered, "host memory not registered"),
    ERROR_ROW(hipErrorLaunchFailure, "launch failure"),
    ERROR_ROW(hipErrorCooperativeLaunchTooLarge, "cooperative launch too large"),
    ERROR_ROW(hipErrorNotSupported, "operation not supported"),
    ERROR_ROW(hipErrorStreamCaptureUnsupported, "stream capture unsupported"),
    ERROR_ROW(hipErrorStreamCaptureInvalidated, "stream capture invalidated"),
    ERROR_ROW(hipErrorStreamCaptureMerge, "stream capture merge"),
    ERROR_ROW(hipErrorStreamCaptureUnmatched, "stream capture unmatched"),
    ERROR_ROW(hipErrorStreamCaptureUnjoined, "stream capture unjoined"),
    ERROR_ROW(hipErrorStreamCaptureIsolation, "stream capture isolation"),
    ERROR_ROW(hipErrorStreamCaptureImplicit, "stream capture implicit"),
    ERROR_ROW(hipErrorCapturedEvent, "captured event"),
    ERROR_ROW(hipErrorStreamCaptureWrongThread, "stream capture wrong thread"),
    ERROR_ROW(hipErrorGraphExecUpdateFailure, "graph exec update failure"),
    ERROR_ROW(hipErrorUnknown, "unknown error"),
    ERROR_ROW(hipErrorRuntimeMemory, "runtime memory error"),
    ERROR_ROW(hipErrorRuntimeOther, "runtime error"),
};

static const ErrorRow *find_error(hipError_t code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(error_rows); i++)
        if (error_rows[i].code == code)
            return &error_rows[i];
    return find_error(hipErrorUnknown);
}

const char *hipGetErrorName(hipError_t hip_error)
{
    return find_error(hip_error)->name;
}

const char *hipGetErrorString(hipError_t hipError)
{
    return find_error(hipError)->text;
}
