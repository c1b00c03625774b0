/* Where clang and an older ROCm disagree, and what mends each case. Every row is decided by what
 * the installed files say, so a current ROCm gets none of them. */
#include "amdgpu.h"

#include <stdlib.h>

#define NEWEST_CODE_OBJECT 6

typedef enum { DEFINE_WAVEFRONT_SIZE, INCLUDE_HEADER, LINK_LIBRARY } Remedy;

typedef struct {
    const char
        *file; /* under HIP's include folder, or, ending in .bc, among the device libraries */
    const char *mention;
    Remedy remedy;
    const char *subject;
} Mismatch;

static const Mismatch mismatches[] = {
    {"hip/amd_detail/amd_warp_functions.h", "__AMDGCN_WAVEFRONT_SIZE", DEFINE_WAVEFRONT_SIZE,
     "__AMDGCN_WAVEFRONT_SIZE"},
    {"hip/amd_detail/amd_hip_fp16.h", "__llvm_amdgcn_rcp_f16", INCLUDE_HEADER,
     "__gantry_half_reciprocal.h"},
    {"hip/amd_detail/amd_hip_atomic.h", "llvm.amdgcn.atomic.inc", INCLUDE_HEADER,
     "__gantry_atomic_wrap.h"},
    {"hip/amd_detail/amd_device_functions.h", "__atomic_work_item_fence", LINK_LIBRARY, "hip"},
    {"ocml.bc", "__oclc_daz_opt", LINK_LIBRARY, "oclc_daz_opt"},
};

/* The first HIP runtime that loads each version of code objects. */
static const int first_runtime[] = {[5] = HIP_VERSION(5, 3), [6] = HIP_VERSION(6, 3)};

static bool applies(const gantry_call *call, const Mismatch *mismatch)
{
    const Rocm *rocm = rocm_find(call);
    bool is_bitcode = strstr(mismatch->file, ".bc");
    const char *folder = is_bitcode ? rocm->bitcode_folder : rocm->hip_root;
    if (!folder || (!is_bitcode && call->model != GANTRY_MODEL_HIP))
        return false;
    const char *path =
        call->core->format(call, "%s/%s%s", folder, is_bitcode ? "" : "include/", mismatch->file);
    return file_mentions(call, path, mismatch->mention);
}

void mismatches_add_args(const gantry_call *call, int wavefront_size, gantry_list *args)
{
    const gantry_services *core = call->core;
    for (const Mismatch *row = mismatches; row < mismatches + COUNT(mismatches); row++) {
        if (row->remedy == DEFINE_WAVEFRONT_SIZE && applies(call, row) &&
            !has_arg(call, "-nogpuinc"))
            core->add_format(args, "-D%s=%d", row->subject, wavefront_size);
        else if (row->remedy == INCLUDE_HEADER && applies(call, row) && !has_arg(call, "-nogpuinc"))
            core->add_all(args,
                          GANTRY_NAMES("-idirafter", core->plugin_file(call, "amdgpu", "include"),
                                       "-include", row->subject));
    }
}

bool mismatches_need_library(const gantry_call *call, const char *name)
{
    for (const Mismatch *row = mismatches; row < mismatches + COUNT(mismatches); row++)
        if (row->remedy == LINK_LIBRARY && equal(row->subject, name))
            return applies(call, row);
    return false;
}

void mismatches_describe(const gantry_call *call, gantry_list *lines)
{
    static const char *const verbs[] = {"defines", "includes", "links"};
    for (const Mismatch *row = mismatches; row < mismatches + COUNT(mismatches); row++)
        if (applies(call, row))
            call->core->add_format(lines, "for this ROCm, Gantry %s %s", verbs[row->remedy],
                                   row->subject);
}

int code_object_version(const gantry_call *call)
{
    const char *given = call->core->value(call, "-mcode-object-version=");
    if (given)
        return (int)strtol(given, NULL, 10);
    /* Generic processors came with the newest. */
    if (strstr(call->processor, "generic"))
        return NEWEST_CODE_OBJECT;
    const Rocm *rocm = rocm_find(call);
    const char *folder = has_arg(call, "-nogpulib") ? NULL : rocm->bitcode_folder;
    int version = NEWEST_CODE_OBJECT;
    while (version > 4 &&
           ((rocm->hip_root && rocm->hip_version < first_runtime[version]) ||
            (folder && !find_in(call, GANTRY_NAMES(folder),
                                call->core->format(call, "oclc_abi_version_%d00.bc", version)))))
        version--;
    return version;
}
