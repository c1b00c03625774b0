#include "toolchains.h"

const gantry_plugin gantry_plugin_entry = {
    sizeof gantry_plugin_entry,
    GANTRY_ABI_MAJOR,
    GANTRY_ABI_MINOR,
    (const gantry_toolchain *const[]){&amd_toolchain, &hip_vulkan_toolchain, &opencl_toolchain,
                                      &vulkan_toolchain, NULL},
};
