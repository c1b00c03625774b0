/* Where clang and an older ROCm disagree, and what mends each case. Every row is decided by what
 * the installed files say, so a current ROCm gets none of them. */
#include "amdgpu.h"

#include <stdlib.h>

#define NEWEST_CODE_OBJECT 6

typedef enum {
    DEFINE_WAVEFRONT_SIZE,
    INCLUDE_HEADER,
    INCLUDE_FOR_SANITIZER,
    PUT_FOLDER_FIRST,
    LINK_LIBRARY,
    SUPPLY_CMAKE_PACKAGE
} Remedy;

typedef struct {
    const char *file;    /* under HIP's root, or, ending in .bc, among the device libraries */
    const char *mention; /* in that file; NULL if the trouble is that the file is missing */
    Remedy remedy;
    const char *subject;
    const char *unless; /* a mention that shows the file to be mended already; may be NULL */
} Mismatch;

#define DETAIL "include/hip/amd_detail/"

static const Mismatch mismatches[] = {
    {DETAIL "amd_warp_functions.h", "__AMDGCN_WAVEFRONT_SIZE", DEFINE_WAVEFRONT_SIZE,
     "__AMDGCN_WAVEFRONT_SIZE", NULL},
    {DETAIL "amd_hip_fp16.h", "__llvm_amdgcn_rcp_f16", INCLUDE_HEADER, "__gantry_half_reciprocal.h",
     NULL},
    {DETAIL "amd_hip_atomic.h", "llvm.amdgcn.atomic.inc", INCLUDE_HEADER, "__gantry_atomic_wrap.h",
     NULL},
    {DETAIL "amd_warp_functions.h", "__shfl", PUT_FOLDER_FIRST, "shuffles", "maybe_undef"},
    {DETAIL "amd_device_functions.h", "__atomic_work_item_fence", LINK_LIBRARY, "hip", NULL},
    {"ocml.bc", "__oclc_daz_opt", LINK_LIBRARY, "oclc_daz_opt", NULL},
    {"asanrtl.bc", "preserve_asan_functions", INCLUDE_FOR_SANITIZER, "__gantry_keep_sanitizer.h",
     NULL},
    {"lib/cmake/hip-lang/hip-lang-config.cmake", NULL, SUPPLY_CMAKE_PACKAGE, "hip-lang", NULL},
};

/* The first HIP runtime that loads each version of code objects. */
static const int first_runtime[] = {[5] = HIP_VERSION(5, 6), [6] = HIP_VERSION(6, 3)};

static bool applies(const gantry_call *call, const Mismatch *mismatch)
{
    const Rocm *rocm = rocm_find(call);
    bool is_bitcode = strstr(mismatch->file, ".bc");
    const char *folder = is_bitcode ? rocm->bitcode_folder : rocm->hip_root;
    if (!folder || (!is_bitcode && call->model != GANTRY_MODEL_HIP))
        return false;
    const char *path = file_in(call, folder, mismatch->file);
    if (!mismatch->mention)
        return !path;
    return path && file_mentions(call, path, mismatch->mention) &&
           !(mismatch->unless && file_mentions(call, path, mismatch->unless));
}

void mismatches_add_args(const gantry_call *call, int wavefront_size, gantry_list *args)
{
    const gantry_services *core = call->core;
    bool with_headers = !has_arg(call, "-nogpuinc");
    const char *headers = core->plugin_file(call, "amdgpu", "include");
    for (const Mismatch *row = mismatches; row < mismatches + COUNT(mismatches); row++) {
        bool includes = (row->remedy == INCLUDE_HEADER && with_headers) ||
                        (row->remedy == INCLUDE_FOR_SANITIZER && sanitizes_addresses(call));
        if (row->remedy == DEFINE_WAVEFRONT_SIZE && with_headers && applies(call, row))
            core->add_format(args, "-D%s=%d", row->subject, wavefront_size);
        else if (includes && applies(call, row))
            core->add_all(args, GANTRY_NAMES("-idirafter", headers, "-include", row->subject));
        else if (row->remedy == PUT_FOLDER_FIRST && with_headers && applies(call, row))
            core->add_all(args, GANTRY_NAMES("-idirafter", headers, "-isystem",
                                             core->format(call, "%s/%s", headers, row->subject)));
    }
}

bool mismatches_need(const gantry_call *call, const char *name)
{
    for (const Mismatch *row = mismatches; row < mismatches + COUNT(mismatches); row++)
        if (equal(row->subject, name))
            return applies(call, row);
    return false;
}

void mismatches_describe(const gantry_call *call, gantry_list *lines)
{
    static const char *const verbs[] = {"defines",
                                        "includes",
                                        "includes, under ASan,",
                                        "mends the headers'",
                                        "links",
                                        "gives CMake the package"};
    for (const Mismatch *row = mismatches; row < mismatches + COUNT(mismatches); row++)
        if (applies(call, row))
            call->core->add_format(lines, "for this ROCm, Gantry %s %s", verbs[row->remedy],
                                   row->subject);
}

int code_object_version(const gantry_call *call)
{
    const char *given = call->core->value(call, "-mcode-object-version=");
    if (given && (strlen(given) != 1 || *given < '4' || *given > '0' + NEWEST_CODE_OBJECT))
        call->core->error(call, "invalid value '%s' in -mcode-object-version=; use 4 to %d", given,
                          NEWEST_CODE_OBJECT);
    if (given)
        return (int)strtol(given, NULL, 10);
    /* Generic processors exist only from version 6 on. */
    if (strstr(call->processor, "generic"))
        return NEWEST_CODE_OBJECT;
    const Rocm *rocm = rocm_find(call);
    const char *folder =
        call->core->flag(call, "--offloadlib", "-nogpulib", true) ? rocm->bitcode_folder : NULL;
    int version = NEWEST_CODE_OBJECT;
    while (version > 4 &&
           ((rocm->hip_root && rocm->hip_version < first_runtime[version]) ||
            (folder && !file_in(call, folder,
                                call->core->format(call, "oclc_abi_version_%d00.bc", version)))))
        version--;
    return version;
}
