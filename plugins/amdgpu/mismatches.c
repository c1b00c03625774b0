/* Where clang and an older ROCm disagree, and what mends each case. A row applies only if the
 * installed files need it and the chosen clang does not already do it, so a ROCm with its own clang
 * gets few or none. */
#include "amdgpu.h"

#include <stdlib.h>

#define OLDEST_CODE_OBJECT 4
#define GENERIC_CODE_OBJECT 6 /* the first with generic processors, such as gfx11-generic */

typedef enum {
    DEFINE_WAVEFRONT_SIZE,
    INCLUDE_HEADER,
    INCLUDE_FOR_SANITIZER,
    PUT_FOLDER_FIRST,
    LINK_LIBRARY,
    SUPPLY_CMAKE_PACKAGE
} Remedy;

typedef struct Mismatch Mismatch;

struct Mismatch {
    const char *file;    /* under HIP's root, or, ending in .bc, among the device libraries */
    const char *mention; /* in that file; NULL if the trouble is that the file is missing */
    Remedy remedy;
    const char *subject;
    /* Says whether the remedy is needless after all; may be NULL. */
    bool (*unless)(const gantry_call *call, const Mismatch *row);
};

/* Clang 22 removed the macro, and earlier ones predefine it only for a GPU. */
static bool clang_defines_it(const gantry_call *call, const Mismatch *row)
{
    return call->core->compiler_major(call) < 22 &&
           (!*call->processor || is_gpu_name(call->processor)) &&
           compiler_defines(call, row->mention);
}

static bool clang_declares_it(const gantry_call *call, const Mismatch *row)
{
    return file_mentions(call, compiler_resource_folder(call),
                         "include/__clang_hip_libdevice_declares.h", row->mention);
}

static bool has_maybe_undef(const gantry_call *call, const Mismatch *row)
{
    return file_mentions(call, rocm_find(call)->hip_root, row->file, "maybe_undef");
}

#define DETAIL "include/hip/amd_detail/"

static const Mismatch mismatches[] = {
    {DETAIL "amd_warp_functions.h", "__AMDGCN_WAVEFRONT_SIZE", DEFINE_WAVEFRONT_SIZE,
     "__AMDGCN_WAVEFRONT_SIZE", clang_defines_it},
    {DETAIL "amd_hip_fp16.h", "__llvm_amdgcn_rcp_f16", INCLUDE_HEADER, "__gantry_half_reciprocal.h",
     clang_declares_it},
    {DETAIL "amd_hip_fp16.h", "__ocml_floor_2f16", INCLUDE_HEADER, "__gantry_math_declarations.h",
     clang_declares_it},
    {DETAIL "amd_hip_atomic.h", "llvm.amdgcn.atomic.inc", INCLUDE_HEADER, "__gantry_atomic_wrap.h",
     NULL},
    {DETAIL "amd_warp_functions.h", "__shfl", PUT_FOLDER_FIRST, "shuffles", has_maybe_undef},
    {DETAIL "amd_device_functions.h", "__atomic_work_item_fence", LINK_LIBRARY, "hip", NULL},
    {"ocml.bc", "__oclc_daz_opt", LINK_LIBRARY, "oclc_daz_opt", NULL},
    {"asanrtl.bc", "preserve_asan_functions", INCLUDE_FOR_SANITIZER, "__gantry_keep_sanitizer.h",
     NULL},
    {"lib/cmake/hip-lang/hip-lang-config.cmake", NULL, SUPPLY_CMAKE_PACKAGE, "hip-lang", NULL},
};

static bool applies(const gantry_call *call, const Mismatch *mismatch)
{
    const Rocm *rocm = rocm_find(call);
    bool is_bitcode = strstr(mismatch->file, ".bc");
    const char *folder = is_bitcode ? rocm->bitcode_folder : rocm->hip_root;
    if (!folder || (!is_bitcode && call->model != GANTRY_MODEL_HIP))
        return false;
    if (!mismatch->mention)
        return !file_in(call, folder, mismatch->file);
    return file_mentions(call, folder, mismatch->file, mismatch->mention) &&
           !(mismatch->unless && mismatch->unless(call, mismatch));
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

static bool rocm_takes(const gantry_call *call, int version)
{
    const Rocm *rocm = rocm_find(call);
    int first_runtime = version >= 6 ? HIP_VERSION(6, 3) : HIP_VERSION(5, 6);
    if (rocm->hip_root && rocm->hip_version < first_runtime)
        return false;
    return !call->core->flag(call, "--offloadlib", "-nogpulib", true) ||
           file_in(call, rocm->bitcode_folder,
                   call->core->format(call, "oclc_abi_version_%d00.bc", version)) ||
           !newest_match(call, rocm->bitcode_folder, "oclc_abi_version_*");
}

/* With an older ROCm clang's default does not matter, which saves the time of asking for it. */
static bool clang_may_choose(const gantry_call *call)
{
    return rocm_takes(call, LOWEST_DEFAULT_CODE_OBJECT + 1);
}

int code_object_version(const gantry_call *call)
{
    const char *given = call->core->value(call, "-mcode-object-version=");
    if (given &&
        (strlen(given) != 1 || *given < '0' + OLDEST_CODE_OBJECT ||
         !compiler_accepts(call, call->core->format(call, "-mcode-object-version=%s", given))))
        call->core->error(
            call,
            "invalid value '%s' in -mcode-object-version=; use %d or a later one that %s knows",
            given, OLDEST_CODE_OBJECT, call->core->compiler_name(call));
    if (given)
        return (int)strtol(given, NULL, 10);
    if (strstr(call->processor, "generic"))
        return GENERIC_CODE_OBJECT;
    int version =
        clang_may_choose(call) ? compiler_code_object_version(call) : LOWEST_DEFAULT_CODE_OBJECT;
    while (version > OLDEST_CODE_OBJECT && !rocm_takes(call, version))
        version--;
    return version;
}

bool code_object_needs_option(const gantry_call *call)
{
    return !has_arg(call, "-mcode-object-version=") &&
           (!clang_may_choose(call) ||
            code_object_version(call) != compiler_code_object_version(call));
}
