/* HIP's API as the runtime implements it: the installed headers, which may be of any version
 * from 5.2 to 7, and all that a program may bring from the headers of another version. */
#pragma once

#include <hip/hip_runtime_api.h>

#define RUNTIME_EXPORT __attribute__((visibility("default")))

/* Exports a function under a second name. */
#define RUNTIME_ALIAS(name, function)                                                              \
    RUNTIME_EXPORT __typeof__(function)(name) __attribute__((alias(#function)))

#define HIP_RELEASE(major, minor) ((major) * 10000000 + (minor) * 100000)

/* From HIP 6 on, these names are macros for the names that end in R0600. */
#undef hipGetDeviceProperties
#undef hipChooseDevice
/* NOLINTBEGIN(readability-redundant-declaration): each is new to some version's headers. */
RUNTIME_EXPORT hipError_t hipGetDeviceProperties(hipDeviceProp_t *prop, int deviceId);
RUNTIME_EXPORT hipError_t hipGetDevicePropertiesR0600(hipDeviceProp_t *prop, int deviceId);
RUNTIME_EXPORT hipError_t hipChooseDevice(int *device, const hipDeviceProp_t *prop);

/* What HIP 5.2 lacks. */
RUNTIME_EXPORT hipError_t hipDeviceSetLimit(enum hipLimit_t limit, size_t value);
RUNTIME_EXPORT hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t *device);
RUNTIME_EXPORT hipError_t hipGraphDebugDotPrint(hipGraph_t graph, const char *path,
                                                unsigned int flags);
/* NOLINTEND(readability-redundant-declaration) */
#define STREAM_LEGACY ((hipStream_t)1)
#define COPY_DEVICE_TO_DEVICE_NO_CU 1024
#define LIMIT_STACK_SIZE 0
#define ATTRIBUTE_VIRTUAL_MEMORY_SUPPORTED (hipDeviceAttributeMemoryPoolsSupported + 1)
#define ATTRIBUTE_HOST_REGISTER_SUPPORTED (hipDeviceAttributeMemoryPoolsSupported + 2)
#define ATTRIBUTE_WALL_CLOCK_RATE (hipDeviceAttributeFineGrainSupport + 1)

/* HIP 7 made the source of hipMemcpyHtoD const. */
#if HIP_VERSION_MAJOR >= 7
typedef const void *HostSource;
#else
typedef void *HostSource;
#endif
