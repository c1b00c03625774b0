/* HIP's many spellings of a copy and of a fill. Each comes down to one pitched transfer in a
 * stream; the forms without "Async" then wait for it. */
#include "sanitizers.h"

const Stream synchronous_streams[2];

uint32_t copy_repeat(uint32_t element, size_t size)
{
    return size == 1   ? (uint8_t)element * 0x01010101u
           : size == 2 ? (uint16_t)element * 0x00010001u
                       : element;
}

static hipError_t submit(Operation operation, hipStream_t stream)
{
    RUNTIME_ENTER(runtime);
    if (operation.direction == COPY_DEVICE_TO_DEVICE_NO_CU)
        operation.direction = hipMemcpyDeviceToDevice;
    if (stream != SYNCHRONOUS && stream != SYNCHRONOUS_PER_THREAD)
        return operation_submit(runtime, stream, operation);
    hipStream_t handle = stream == SYNCHRONOUS ? NULL : hipStreamPerThread;
    RETURN_IF_FAILED(stream_find(runtime, handle, &stream));
    RETURN_IF_FAILED(handle ? capture_refuse(&stream->place, hipErrorStreamCaptureUnsupported)
                            : capture_refuse_in_any_mode(runtime, hipErrorStreamCaptureImplicit));
    operation.blocks_caller = true;
    return operation_submit(runtime, handle, operation);
}

static hipError_t copy(Region to, Region from, hipExtent extent, hipMemcpyKind kind,
                       hipStream_t stream)
{
    return submit(
        (Operation){OPERATION_COPY, .to = to, .from = from, .extent = extent, .direction = kind},
        stream);
}

static hipError_t fill(Region to, uint32_t pattern, hipExtent extent, hipStream_t stream)
{
    return submit((Operation){OPERATION_FILL, .to = to, .extent = extent, .pattern = pattern},
                  stream);
}

static hipError_t fill_elements(void *pointer, uint32_t element, size_t count, size_t element_size,
                                hipStream_t stream)
{
    size_t size = 0;
    REQUIRE_VALUE(g_size_checked_mul(&size, count, element_size));
    return fill((Region){pointer, size, 0}, copy_repeat(element, element_size),
                make_hipExtent(size, 1, 1), stream);
}

static Region region_at(hipPitchedPtr pitched, hipPos position)
{
    size_t slice_pitch = pitched.pitch * pitched.ysize;
    size_t offset = position.z * slice_pitch + position.y * pitched.pitch + position.x;
    return (Region){pitched.ptr ? (char *)pitched.ptr + offset : NULL, pitched.pitch, slice_pitch};
}

static hipError_t locate_in_symbol(const void *symbol, size_t offset, size_t size, char **pointer)
{
    RUNTIME_ENTER(runtime);
    size_t symbol_size;
    RETURN_IF_FAILED(module_find_variable(runtime, symbol, pointer, &symbol_size));
    if (offset > symbol_size || size > symbol_size - offset) {
        reports_bad_symbol_copy(&runtime->heap, offset, size, symbol_size);
        return runtime_explain(hipErrorInvalidValue,
                               "a copy runs past the end of a variable of %zu bytes", symbol_size);
    }
    *pointer += offset;
    return hipSuccess;
}

hipError_t hipMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                            size_t height, hipMemcpyKind kind, hipStream_t stream)
{
    return copy((Region){dst, dpitch, 0}, (Region){(char *)src, spitch, 0},
                make_hipExtent(width, height, 1), kind, stream);
}

hipError_t hipMemcpy2D(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                       size_t height, hipMemcpyKind kind)
{
    return hipMemcpy2DAsync(dst, dpitch, src, spitch, width, height, kind, SYNCHRONOUS);
}

hipError_t hipMemcpyAsync(void *dst, const void *src, size_t sizeBytes, hipMemcpyKind kind,
                          hipStream_t stream)
{
    return hipMemcpy2DAsync(dst, sizeBytes, src, sizeBytes, sizeBytes, 1, kind, stream);
}

hipError_t hipMemcpy(void *dst, const void *src, size_t sizeBytes, hipMemcpyKind kind)
{
    return hipMemcpyAsync(dst, src, sizeBytes, kind, SYNCHRONOUS);
}

hipError_t hipMemcpyWithStream(void *dst, const void *src, size_t sizeBytes, hipMemcpyKind kind,
                               hipStream_t stream)
{
    return submit((Operation){OPERATION_COPY, .blocks_caller = true, .to = {dst, sizeBytes, 0},
                              .from = {(char *)src, sizeBytes, 0},
                              .extent = make_hipExtent(sizeBytes, 1, 1), .direction = kind},
                  stream);
}

hipError_t copy_describe(const hipMemcpy3DParms *parameters, Operation *operation)
{
    REQUIRE_VALUE(parameters);
    REQUIRE(!parameters->srcArray && !parameters->dstArray, hipErrorNotSupported);
    *operation =
        (Operation){OPERATION_COPY, .to = region_at(parameters->dstPtr, parameters->dstPos),
                    .from = region_at(parameters->srcPtr, parameters->srcPos),
                    .extent = parameters->extent, .direction = parameters->kind};
    return hipSuccess;
}

hipError_t hipMemcpy3DAsync(const struct hipMemcpy3DParms *p, hipStream_t stream)
{
    Operation operation;
    RETURN_IF_FAILED(copy_describe(p, &operation));
    return submit(operation, stream);
}

hipError_t hipMemcpy3D(const struct hipMemcpy3DParms *p)
{
    return hipMemcpy3DAsync(p, SYNCHRONOUS);
}

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t dst, HostSource src, size_t sizeBytes,
                              hipStream_t stream)
{
    return hipMemcpyAsync(dst, src, sizeBytes, hipMemcpyHostToDevice, stream);
}

hipError_t hipMemcpyHtoD(hipDeviceptr_t dst, HostSource src, size_t sizeBytes)
{
    return hipMemcpyHtoDAsync(dst, src, sizeBytes, SYNCHRONOUS);
}

hipError_t hipMemcpyDtoHAsync(void *dst, hipDeviceptr_t src, size_t sizeBytes, hipStream_t stream)
{
    return hipMemcpyAsync(dst, src, sizeBytes, hipMemcpyDeviceToHost, stream);
}

hipError_t hipMemcpyDtoH(void *dst, hipDeviceptr_t src, size_t sizeBytes)
{
    return hipMemcpyDtoHAsync(dst, src, sizeBytes, SYNCHRONOUS);
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t dst, hipDeviceptr_t src, size_t sizeBytes,
                              hipStream_t stream)
{
    return hipMemcpyAsync(dst, src, sizeBytes, hipMemcpyDeviceToDevice, stream);
}

hipError_t hipMemcpyDtoD(hipDeviceptr_t dst, hipDeviceptr_t src, size_t sizeBytes)
{
    return hipMemcpyDtoDAsync(dst, src, sizeBytes, SYNCHRONOUS);
}

hipError_t hipMemcpyPeerAsync(void *dst, int dstDeviceId, const void *src, int srcDevice,
                              size_t sizeBytes, hipStream_t stream)
{
    REQUIRE_DEVICE(dstDeviceId | srcDevice);
    return hipMemcpyAsync(dst, src, sizeBytes, hipMemcpyDeviceToDevice, stream);
}

hipError_t hipMemcpyPeer(void *dst, int dstDeviceId, const void *src, int srcDevice,
                         size_t sizeBytes)
{
    return hipMemcpyPeerAsync(dst, dstDeviceId, src, srcDevice, sizeBytes, SYNCHRONOUS);
}

hipError_t hipMemcpyToSymbolAsync(const void *symbol, const void *src, size_t sizeBytes,
                                  size_t offset, hipMemcpyKind kind, hipStream_t stream)
{
    char *pointer;
    RETURN_IF_FAILED(locate_in_symbol(symbol, offset, sizeBytes, &pointer));
    return hipMemcpyAsync(pointer, src, sizeBytes, kind, stream);
}

hipError_t hipMemcpyToSymbol(const void *symbol, const void *src, size_t sizeBytes, size_t offset,
                             hipMemcpyKind kind)
{
    return hipMemcpyToSymbolAsync(symbol, src, sizeBytes, offset, kind, SYNCHRONOUS);
}

hipError_t hipMemcpyFromSymbolAsync(void *dst, const void *symbol, size_t sizeBytes, size_t offset,
                                    hipMemcpyKind kind, hipStream_t stream)
{
    char *pointer;
    RETURN_IF_FAILED(locate_in_symbol(symbol, offset, sizeBytes, &pointer));
    return hipMemcpyAsync(dst, pointer, sizeBytes, kind, stream);
}

hipError_t hipMemcpyFromSymbol(void *dst, const void *symbol, size_t sizeBytes, size_t offset,
                               hipMemcpyKind kind)
{
    return hipMemcpyFromSymbolAsync(dst, symbol, sizeBytes, offset, kind, SYNCHRONOUS);
}

hipError_t hipMemsetAsync(void *dst, int value, size_t sizeBytes, hipStream_t stream)
{
    return fill_elements(dst, value, sizeBytes, 1, stream);
}

hipError_t hipMemset(void *dst, int value, size_t sizeBytes)
{
    return hipMemsetAsync(dst, value, sizeBytes, SYNCHRONOUS);
}

hipError_t hipMemsetD8Async(hipDeviceptr_t dest, unsigned char value, size_t count,
                            hipStream_t stream)
{
    return hipMemsetAsync(dest, value, count, stream);
}

hipError_t hipMemsetD8(hipDeviceptr_t dest, unsigned char value, size_t count)
{
    return hipMemsetD8Async(dest, value, count, SYNCHRONOUS);
}

hipError_t hipMemsetD16Async(hipDeviceptr_t dest, unsigned short value, size_t count,
                             hipStream_t stream)
{
    return fill_elements(dest, value, count, sizeof value, stream);
}

hipError_t hipMemsetD16(hipDeviceptr_t dest, unsigned short value, size_t count)
{
    return hipMemsetD16Async(dest, value, count, SYNCHRONOUS);
}

hipError_t hipMemsetD32Async(hipDeviceptr_t dst, int value, size_t count, hipStream_t stream)
{
    return fill_elements(dst, value, count, sizeof value, stream);
}

hipError_t hipMemsetD32(hipDeviceptr_t dest, int value, size_t count)
{
    return hipMemsetD32Async(dest, value, count, SYNCHRONOUS);
}

hipError_t hipMemset3DAsync(hipPitchedPtr pitchedDevPtr, int value, hipExtent extent,
                            hipStream_t stream)
{
    return fill(region_at(pitchedDevPtr, (hipPos){0}), copy_repeat(value, 1), extent, stream);
}

hipError_t hipMemset3D(hipPitchedPtr pitchedDevPtr, int value, hipExtent extent)
{
    return hipMemset3DAsync(pitchedDevPtr, value, extent, SYNCHRONOUS);
}

hipError_t hipMemset2DAsync(void *dst, size_t pitch, int value, size_t width, size_t height,
                            hipStream_t stream)
{
    return hipMemset3DAsync(make_hipPitchedPtr(dst, pitch, width, height), value,
                            make_hipExtent(width, height, 1), stream);
}

hipError_t hipMemset2D(void *dst, size_t pitch, int value, size_t width, size_t height)
{
    return hipMemset2DAsync(dst, pitch, value, width, height, SYNCHRONOUS);
}
