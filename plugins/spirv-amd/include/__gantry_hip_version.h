/* Tells Gantry's Vulkan runtime which version of HIP's headers this object is compiled with. The
 * values of hipMemoryType differ between versions, and the name of the call that returns them does
 * not. */
#pragma once
#pragma clang system_header

#if __has_include(<hip/hip_version.h>)
#include <hip/hip_version.h>

/* It is weak, since an object with no kernel may be linked without the runtime. */
extern "C" __attribute__((weak, visibility("default"))) void __gantry_hip_note_version(int version);

__attribute__((constructor(101))) static void __gantry_hip_tell_version()
{
    if (__gantry_hip_note_version)
        __gantry_hip_note_version(HIP_VERSION);
}

/* #pragma redefine_extname would keep all later headers from being precompiled. */
#if HIP_VERSION_MAJOR >= 6
#define hipPointerGetAttributes __gantry_pointer_attributes_6_0
#elif HIP_VERSION_MINOR >= 3
#define hipPointerGetAttributes __gantry_pointer_attributes_5_3
#else
#define hipPointerGetAttributes __gantry_pointer_attributes_5_2
#endif
#endif
