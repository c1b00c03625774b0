/* The plugin's toolchains, and the slots that they share. */
#ifndef GANTRY_SPIRV_TOOLCHAINS_H
#define GANTRY_SPIRV_TOOLCHAINS_H

#include <gantry/plugin.h>

#include <stdbool.h>
#include <string.h>

/* The names of blocks tell the Vulkan flavour where the text of a loop ends. */
#define KEEP_BLOCK_NAMES "-fno-discard-value-names"

extern const gantry_toolchain amd_toolchain;
extern const gantry_toolchain hip_vulkan_toolchain;
extern const gantry_toolchain opencl_toolchain;
extern const gantry_toolchain vulkan_toolchain;

/* The clang of the LLVM that the generator was built with, if it is installed. The newest clang
 * may write IR that the generator cannot read. */
const char *spirv_find_compiler(const gantry_call *call);
/* Reports an error unless the chosen clang has one of these major versions. */
void spirv_require_clang(const gantry_call *call, const char *purpose, int oldest, int newest);

/* Starts gantry-spirv on the step's inputs, which llvm-link joins first if there are several.
 * Gives the command, for a flavour's own arguments. */
gantry_list *spirv_generate(const gantry_call *call, const gantry_step *step);
/* Adds the arguments for clang that both of HIP's toolchains need. Call it before the base
 * toolchain's slot, so that the header which it includes comes first. */
void spirv_add_hip_args(const gantry_call *call, const char *toolchain, gantry_list *args);
/* Gives `generator` for the back end and the link, no tool for assembling, and the base toolchain's
 * tool for every other phase. */
const gantry_tool *spirv_select_tool(const gantry_call *call, gantry_phase phase,
                                     const char *toolchain, const gantry_tool *generator);
/* The generator of the Kernel flavours: ours, or llvm-spirv under -no-use-spirv-backend. */
extern const gantry_tool spirv_kernel_generator;

gantry_phase spirv_image_phase(const gantry_call *call);
gantry_lto spirv_lto_mode(const gantry_call *call, const gantry_lto *asked);
void spirv_no_device_libs(const gantry_call *call, const char *language, gantry_list *internal,
                          gantry_list *whole);
/* For a toolchain with one arch, which its `known_archs` gives. */
const char *spirv_parse_arch(const gantry_call *call, const char *text);
const char *spirv_bundle_id(const gantry_call *call);

#endif
