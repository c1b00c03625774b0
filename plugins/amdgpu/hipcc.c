/* hipcc's defaults, as a command line for clang. */
#include "amdgpu.h"

#include <stdlib.h>

static bool is_one_of(const char *text, const char *const *texts)
{
    while (*texts && !equal(text, *texts))
        texts++;
    return *texts;
}

static const char *guess_language(const char *path)
{
    const char *extension = strrchr(path, '.') ?: "";
    const char *as_hip = getenv("HIP_COMPILE_CXX_AS_HIP");
    if (equal(extension, ".c"))
        return "c";
    if (is_one_of(extension, GANTRY_NAMES(".cu", ".cuh", ".hip")))
        return "hip";
    if (is_one_of(extension, GANTRY_NAMES(".cpp", ".cxx", ".cc", ".C")))
        return as_hip && equal(as_hip, "0") ? "c++" : "hip";
    return NULL;
}

/* Gives whether there is HIP source. A guessed language holds for its one file. */
static bool add_user_words(const gantry_call *call, gantry_list *words)
{
    const char *given = NULL;
    bool any_hip = false;
    FOR_EACH_ARG (arg, call) {
        if (equal(arg->name, "-x"))
            given = equal(arg->value, "none") ? NULL : arg->value;
        const char *guessed = *arg->name || given ? NULL : guess_language(arg->value);
        call->core->add_all(words, guessed ? GANTRY_NAMES("-x", guessed, arg->value, "-x", "none")
                                           : arg->words);
        any_hip |= !*arg->name && equal(given ?: guessed ?: "", "hip");
    }
    return any_hip;
}

static void add_archs(const gantry_call *call, gantry_list *words)
{
    const gantry_services *core = call->core;
    const char *listed = getenv("HCC_AMDGPU_TARGET");
    if (has_arg(call, "--offload-arch="))
        return;
    if (listed && *listed) {
        core->add_format(words, "--offload-arch=%s", listed);
        return;
    }
    /* With no GPU, the toolchain's default serves. */
    gantry_list *found = core->new_list(call);
    if (core->probe(call, GANTRY_NAMES(core->program(call, "amdgpu-arch")), found))
        for (const char *const *arch = core->items(found); *arch; arch++)
            core->add_format(words, "--offload-arch=%s", *arch);
}

void hipcc_rewrite(const gantry_call *call, gantry_list *words, gantry_list *banner)
{
    const gantry_services *core = call->core;
    const char *compiler_folder = getenv("HIP_CLANG_PATH");
    if (compiler_folder && *compiler_folder)
        core->add_format(words, "--llvm-path=%s", compiler_folder);
    core->add(words, "--driver-mode=g++");
    if (!has_arg(call, "-O") && has_arg(call, ""))
        core->add(words, "-O3");
    bool any_hip = add_user_words(call, words);
    bool links = has_arg(call, "") &&
                 !core->last_arg(call, GANTRY_NAMES("-c", "-S", "-E", "-M", "-MM", "-fsyntax-only",
                                                    "--offload-device-only"));
    if (any_hip)
        add_archs(call, words);
    if (links)
        core->add(words, "--hip-link");
    if (has_arg(call, "") && (any_hip || !links))
        core->split(call, "HIPCC_COMPILE_FLAGS_APPEND", getenv("HIPCC_COMPILE_FLAGS_APPEND"),
                    words);
    if (links)
        core->split(call, "HIPCC_LINK_FLAGS_APPEND", getenv("HIPCC_LINK_FLAGS_APPEND"), words);

    if (has_arg(call, "--version"))
        core->add_format(banner, "HIP version: %s", rocm_find(call)->hip_version_text ?: "0.0.0");
    if (strtol(getenv("HIPCC_VERBOSE") ?: "0", NULL, 0) & 1)
        core->add_format(banner, "hipcc-cmd: gantry %s", join(call, " ", core->items(words)));
}
