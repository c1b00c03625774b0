/* An older asanrtl.bc keeps its functions only if something refers to this one, which clang no
 * longer does. The sanitizer adds its calls after the optimiser would have dropped them. */
#pragma once

#if defined __HIP_DEVICE_COMPILE__ && __has_feature(address_sanitizer)
extern "C" __attribute__((device)) void __amdgpu_device_library_preserve_asan_functions();

static __attribute__((device, used, no_sanitize("address"))) void (*const __gantry_sanitizer)() =
    __amdgpu_device_library_preserve_asan_functions;
#endif
