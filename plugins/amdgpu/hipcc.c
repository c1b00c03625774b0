/* gantry-hipcc: rewrites a command line for hipcc into one for clang, with hipcc's defaults. */
#include "amdgpu.h"

#include <stdlib.h>

/* hipcc's own options, each with clang's spelling, to which the value is appended. An empty
 * spelling drops the option. */
static const char *const own_options[][2] = {
    {"--amdhsa-code-object-version=", "-mcode-object-version="},
    {"-use_fast_math", "-DHIP_FAST_MATH"},
    {"-use-sharedlib", ""},
    {"--hipcc-func-supp", ""},
    {"--hipcc-no-func-supp", ""},
    {"--short-version", ""},
};

typedef struct {
    bool any_hip;
    bool any_plain; /* C or C++ */
    bool links;
} Inputs;

static const char *guess_language(const gantry_call *call, const char *path)
{
    const char *extension = strrchr(path, '.') ?: "";
    bool as_cxx =
        equal(getenv("HIP_COMPILE_CXX_AS_HIP") ?: "", "0") || has_arg(call, "-fopenmp-targets=");
    if (equal(extension, ".c"))
        return "c";
    if (is_one_of(extension, GANTRY_NAMES(".cu", ".cuh", ".hip")))
        return "hip";
    if (is_one_of(extension, GANTRY_NAMES(".cpp", ".cxx", ".cc", ".C")))
        return as_cxx ? "c++" : "hip";
    return "none";
}

/* Returns the language of an input, or NULL for an option. Call it for each argument in order: it
 * keeps the value of the last -x in `given`. */
static const char *language_of(const gantry_call *call, const gantry_arg *arg, const char **given)
{
    if (equal(arg->name, "-x"))
        *given = arg->value;
    if (*arg->name)
        return NULL;
    return equal(*given, "none") ? guess_language(call, arg->value) : *given;
}

static Inputs read_inputs(const gantry_call *call)
{
    Inputs inputs = {.links = has_arg(call, "") &&
                              !call->core->last_arg(
                                  call, GANTRY_NAMES("-c", "-S", "-E", "-M", "-MM", "-fsyntax-only",
                                                     "--analyze", "--offload-device-only"))};
    const char *given = "none";
    FOR_EACH_ARG (arg, call) {
        const char *language = language_of(call, arg, &given) ?: "";
        inputs.any_hip |= equal(language, "hip");
        inputs.any_plain |= equal(language, "c") || equal(language, "c++");
    }
    return inputs;
}

static void add_option(const gantry_call *call, const gantry_arg *arg, gantry_list *words)
{
    for (size_t i = 0; i < COUNT(own_options); i++) {
        if (equal(arg->name, own_options[i][0])) {
            call->core->add_format(words, "%s%s", own_options[i][1], arg->value);
            return;
        }
    }
    call->core->add_all(words, arg->words);
}

/* Copies the user's arguments, and puts -x before each input whose language differs from that of
 * the one before. So the "-x hip" for main.cpp does not apply to a later libdev.a. */
static void add_user_words(const gantry_call *call, bool with_archs, gantry_list *words)
{
    const char *given = "none", *in_force = "none";
    FOR_EACH_ARG (arg, call) {
        const char *language = language_of(call, arg, &given);
        if (language && !equal(language, in_force))
            call->core->add_all(words, GANTRY_NAMES("-x", in_force = language));
        if (!equal(arg->name, "-x") && (with_archs || !equal(arg->name, "--offload-arch=")))
            add_option(call, arg, words);
    }
}

/* The variable also counts for a link of objects, since it decides whose runtime they get. */
static void add_archs(const gantry_call *call, Inputs inputs, gantry_list *words)
{
    const gantry_services *core = call->core;
    const char *listed = getenv("HCC_AMDGPU_TARGET");
    if (has_arg(call, "--offload-arch=") || !(inputs.any_hip || inputs.links))
        return;
    if (listed && *listed) {
        core->add_format(words, "--offload-arch=%s", listed);
        return;
    }
    if (!inputs.any_hip)
        return;
    /* If there is no GPU, nothing is added and the toolchain's default arch is used. */
    for (const char *const *arch = target_id_probe(call); *arch; arch++)
        core->add_format(words, "--offload-arch=%s", *arch);
}

/* C and C++ sources may include HIP's headers, and most Makefiles give them the same flags as HIP
 * sources. */
static void add_plain_words(const gantry_call *call, gantry_list *words)
{
    const char *root = rocm_find(call)->hip_root;
    /* -isystem would move the system's own folder ahead of the C++ library's. */
    if (root && !equal(root, "/usr"))
        call->core->add_all(words,
                            GANTRY_NAMES("-isystem", call->core->format(call, "%s/include", root)));
    call->core->add(words, "-Qunused-arguments");
}

static void add_banner(const gantry_call *call, gantry_list *words, gantry_list *banner)
{
    const gantry_services *core = call->core;
    bool only_version = has_arg(call, "--short-version");
    if (only_version || has_arg(call, "--version"))
        core->add_format(banner, "%s%s", only_version ? "" : "HIP version: ",
                         rocm_find(call)->hip_version_text ?: "0.0.0");
    /* --short-version prints the banner alone, so the rest is a command that does nothing. */
    if (only_version)
        core->add_all(words, GANTRY_NAMES("-fsyntax-only", "-x", "c", "/dev/null"));
    if (strtol(getenv("HIPCC_VERBOSE") ?: "0", NULL, 0) & 1)
        core->add_format(banner, "hipcc-cmd: gantry %s", join(call, " ", core->items(words)));
}

void hipcc_rewrite(const gantry_call *call, gantry_list *words, gantry_list *banner)
{
    const gantry_services *core = call->core;
    Inputs inputs = read_inputs(call);
    rocm_check_platform(call);
    core->add(words, "--driver-mode=g++");
    if (!has_arg(call, "-O") && has_arg(call, ""))
        core->add(words, "-O3");
    if (inputs.any_plain)
        add_plain_words(call, words);
    add_user_words(call, !inputs.any_plain || inputs.any_hip || inputs.links, words);
    add_archs(call, inputs, words);
    if (inputs.links)
        core->add(words, "--hip-link");
    if (inputs.any_hip || inputs.any_plain)
        core->split(call, "HIPCC_COMPILE_FLAGS_APPEND", getenv("HIPCC_COMPILE_FLAGS_APPEND"),
                    words);
    if (inputs.links)
        core->split(call, "HIPCC_LINK_FLAGS_APPEND", getenv("HIPCC_LINK_FLAGS_APPEND"), words);
    add_banner(call, words, banner);
}
