/* The calls whose answer depends on the version of HIP's headers that the program was built with,
 * although their names do not.
 *
 * An object that Gantry compiles for Vulkan calls hipPointerGetAttributes under a name that tells
 * its version; see include/__gantry_hip_version.h. For objects from other compilers, the version is
 * that of the program as a whole. */
#include "runtime.h"

/* Gantry 0.1.0 recorded no version. */
#define UNRECORDED_VERSION (HIP_RELEASE(5, 2) + 21153)

#define INVALID_DEVICE (-2)
#define NO_TYPE (-1)

/* NOLINTBEGIN(bugprone-reserved-identifier): these must not clash with a program's names. */
/* Each object that Gantry compiles calls this from a constructor. */
RUNTIME_EXPORT void __gantry_hip_note_version(int version);
/* When Gantry links a program, it sets this address to the version of the HIP that it found. */
RUNTIME_EXPORT extern const char __gantry_hip_linked_version[] __attribute__((weak));
RUNTIME_EXPORT __typeof__(hipPointerGetAttributes) __gantry_pointer_attributes_5_2,
    __gantry_pointer_attributes_5_3, __gantry_pointer_attributes_6_0;
/* NOLINTEND(bugprone-reserved-identifier) */

/* The values of hipMemoryType in one version. */
typedef struct {
    int host;
    int device;
    int managed;
    int unregistered; /* NO_TYPE if asking about such memory is an error */
} MemoryTypes;

static _Atomic int compiled_version;

void __gantry_hip_note_version(int version)
{
    compiled_version = compiled_version ?: version;
}

static int program_version(void)
{
    return compiled_version ?: (int)(uintptr_t)__gantry_hip_linked_version ?: UNRECORDED_VERSION;
}

static hipError_t describe_pointer(hipPointerAttribute_t *attributes, const void *pointer,
                                   MemoryTypes types)
{
    RUNTIME_ENTER(runtime);
    const Allocation *allocation = heap_find(&runtime->heap, pointer);
    REQUIRE_VALUE(attributes && pointer && (allocation || types.unregistered != NO_TYPE));
    int type = types.unregistered;
    *attributes = (hipPointerAttribute_t){.device = allocation ? 0 : INVALID_DEVICE};
    if (allocation) {
        bool on_device = allocation->kind == MEMORY_DEVICE;
        attributes->devicePointer = (void *)pointer;
        attributes->hostPointer = on_device ? NULL : (void *)pointer;
        attributes->isManaged = allocation->kind == MEMORY_MANAGED;
        attributes->allocationFlags = allocation->flags;
        type = on_device ? types.device : attributes->isManaged ? types.managed : types.host;
    }
    /* The type is the first member, which has different names in different versions. */
    memcpy(attributes, &type, sizeof type);
    return hipSuccess;
}

hipError_t __gantry_pointer_attributes_5_2(hipPointerAttribute_t *attributes, const void *ptr)
{
    return describe_pointer(attributes, ptr, (MemoryTypes){0, 1, 0, NO_TYPE});
}

hipError_t __gantry_pointer_attributes_5_3(hipPointerAttribute_t *attributes, const void *ptr)
{
    return describe_pointer(attributes, ptr, (MemoryTypes){0, 1, 4, NO_TYPE});
}

hipError_t __gantry_pointer_attributes_6_0(hipPointerAttribute_t *attributes, const void *ptr)
{
    return describe_pointer(attributes, ptr, (MemoryTypes){1, 2, 3, 0});
}

/* The link of a shared library for HIP 6 or later redirects its calls to this name. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
RUNTIME_ALIAS(__wrap_hipPointerGetAttributes, __gantry_pointer_attributes_6_0);

hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *ptr)
{
    int version = program_version();
    return version >= HIP_RELEASE(6, 0)   ? __gantry_pointer_attributes_6_0(attributes, ptr)
           : version >= HIP_RELEASE(5, 3) ? __gantry_pointer_attributes_5_3(attributes, ptr)
                                          : __gantry_pointer_attributes_5_2(attributes, ptr);
}

hipError_t hipRuntimeGetVersion(int *runtimeVersion)
{
    REQUIRE_VALUE(runtimeVersion);
    *runtimeVersion = program_version();
    return hipSuccess;
}

hipError_t hipDriverGetVersion(int *driverVersion)
{
    return hipRuntimeGetVersion(driverVersion);
}
