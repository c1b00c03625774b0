/* SPIRV-Tools' C interface. Version 2023.1 defines a constant in its header, which C would export
 * from every file. The macro ends that declaration early and begins a static one. */
#ifndef GANTRY_CODEGEN_SPIRV_TOOLS_H
#define GANTRY_CODEGEN_SPIRV_TOOLS_H
#pragma GCC system_header

#define kDefaultMaxIdBound                                                                         \
    __attribute__((common)) spirv_unused;                                                          \
    static const uint32_t spirv_id_bound
#include <spirv-tools/libspirv.h>
#undef kDefaultMaxIdBound

#endif
