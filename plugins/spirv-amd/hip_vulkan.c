/* --offload-arch=vulkan: HIP for any Vulkan device. The front end compiles as for amdgcnspirv, and
 * the program links our own runtime. */
#include "codegen/track_lines.h"
#include "toolchains.h"

#include <stdlib.h>
#include <unistd.h>

#define AMD_RUNTIME "libamdhip64.so"
#define RUNTIME "libgantry-hip.so"
#define RUNTIME_ADVICE                                                                             \
    "install Gantry's Vulkan runtime (Debian: gantry-vulkan-runtime; from source: "                \
    "-Dvulkan-runtime=enabled)"

static const gantry_toolchain *base(const gantry_call *call)
{
    return call->core->base(call, hip_vulkan_toolchain.name);
}

static void build(const gantry_call *call, const gantry_step *step)
{
    call->core->add(spirv_generate(call, step), "--target=spirv-unknown-vulkan1.3-compute");
}

static const gantry_tool generator = {sizeof generator, "SPIRV::Generator", build};

static const gantry_tool *select_tool(const gantry_call *call, gantry_phase phase)
{
    if (phase == GANTRY_PHASE_PACK)
        return call->core->bundler;
    return spirv_select_tool(call, phase, hip_vulkan_toolchain.name, &generator);
}

static void add_warp_size(const gantry_call *call, gantry_list *args)
{
    call->core->add_all(args,
                        GANTRY_NAMES("-U__AMDGCN_WAVEFRONT_SIZE", "-D__AMDGCN_WAVEFRONT_SIZE=32"));
}

/* Nothing would bring a kernel's counters to the host, so only the host's code is measured. */
static void drop_coverage(const gantry_call *call)
{
    static const char *const names[] = {
        "--coverage",         "-fprofile-arcs",     "-ftest-coverage", "-fprofile-instr-generate",
        "-fprofile-generate", "-fcoverage-mapping", "-fcoverage-mcdc",
    };
    for (const gantry_arg *const *at = call->args; *at; at++)
        for (size_t i = 0; i < sizeof names / sizeof *names; i++)
            if (strncmp((*at)->name, names[i], strlen(names[i])) == 0)
                call->core->drop_arg(call, *at);
}

static bool lists(const gantry_call *call, const char *list, const char *name)
{
    return strstr(call->core->format(call, ",%s,", list), call->core->format(call, ",%s,", name));
}

static bool asks_for_sanitizer(const gantry_call *call, const char *name)
{
    bool is_on = false;
    for (const gantry_arg *const *at = call->args; *at; at++) {
        if (strcmp((*at)->name, "-fsanitize=") == 0)
            is_on |= lists(call, (*at)->value, name);
        else if (strcmp((*at)->name, "-fno-sanitize=") == 0)
            is_on &= !lists(call, (*at)->value, name) && !lists(call, (*at)->value, "all");
    }
    return is_on && call->core->flag(call, "-fgpu-sanitize", "-fno-gpu-sanitize", true);
}

/* Clang's driver would ignore a sanitizer for this device, so its front end is told directly. That
 * only marks the functions to check, and the generator does the rest. */
static void add_sanitizers(const gantry_call *call, gantry_list *args)
{
    const gantry_services *core = call->core;
    for (const char *const *name = GANTRY_NAMES("address", "thread"); *name; name++) {
        if (!asks_for_sanitizer(call, *name))
            continue;
        /* With lifetimes, an early return shares its way out with the rest of its scope, and the
         * generator could not tell which lanes have left before a barrier. */
        core->add_all(args, GANTRY_NAMES("-Xclang", core->format(call, "-fsanitize=%s", *name),
                                         "-Xclang", "-disable-lifetime-markers", TRACK_LINES));
    }
    for (const gantry_arg *const *at = call->args; *at; at++)
        if (strcmp((*at)->name, "-fsanitize=") == 0)
            core->drop_arg(call, *at);
}

static void translate_args(const gantry_call *call, const char *language, gantry_list *args)
{
    spirv_add_hip_args(call, hip_vulkan_toolchain.name, args);
    gantry_call as_amd = *call;
    as_amd.arch = as_amd.processor = "amdgcnspirv";
    base(call)->translate_args(&as_amd, language, args);
    add_warp_size(call, args);
    call->core->add(args, KEEP_BLOCK_NAMES);
    drop_coverage(call);
    add_sanitizers(call, args);
}

static void host_args(const gantry_call *call, gantry_list *args)
{
    base(call)->host_args(call, args);
    add_warp_size(call, args);
    const char *headers = call->core->plugin_file(call, hip_vulkan_toolchain.name, "include");
    call->core->add_all(args,
                        GANTRY_NAMES("-idirafter", headers, "-include", "__gantry_hip_version.h"));
}

static const char *runtime_folder(const gantry_call *call)
{
    return call->core->plugin_file(call, hip_vulkan_toolchain.name, "runtime");
}

static bool has_runtime(const gantry_call *call)
{
    return access(call->core->format(call, "%s/" RUNTIME, runtime_folder(call)), R_OK) == 0;
}

/* If another compiler made all the objects, the runtime learns their HIP version from the link. The
 * base toolchain gives it in its line for -v, "Found HIP installation: ROOT, version 6.2.41134". */
static void add_hip_version(const gantry_call *call, gantry_list *args)
{
    gantry_list *lines = call->core->new_list(call);
    base(call)->describe(call, GANTRY_REPORT_VERBOSE, lines);
    char *rest = strrchr(call->core->items(lines)[0] ?: "", ' ');
    if (!rest)
        return;
    long version = 0;
    for (const long *weight = (const long[]){10000000, 100000, 1, 0}; *weight && *rest; weight++)
        version += strtol(rest + 1, &rest, 10) * *weight;
    /* If the runtime were bound to a library's symbol, dlclose could never unload that library. */
    if (!call->core->value(call, "-shared"))
        call->core->add_format(args, "-Wl,--defsym=__gantry_hip_linked_version=%ld", version);
    else if (version >= 60000000)
        call->core->add(args, "-Wl,--wrap=hipPointerGetAttributes");
}

static bool is_amd_runtime(const char *path)
{
    const char *slash = strrchr(path, '/');
    return strncmp(slash ? slash + 1 : path, AMD_RUNTIME, strlen(AMD_RUNTIME)) == 0;
}

/* Build systems name AMD's runtime themselves, as CMake's hip::host does. It would come before ours
 * and take every call. */
static void drop_amd_runtime(const gantry_call *call)
{
    for (const gantry_arg *const *at = call->args; *at; at++) {
        const char *name = (*at)->name, *value = (*at)->value;
        if (strcmp(name, "-l") == 0
                ? strcmp(value, "amdhip64") == 0 || (*value == ':' && is_amd_runtime(value + 1))
                : !*name && is_amd_runtime(value))
            call->core->drop_arg(call, *at);
    }
}

static void link_args(const gantry_call *call, gantry_list *args)
{
    const char *folder = runtime_folder(call);
    if (!call->only_prints && !has_runtime(call))
        call->core->error(call, "cannot find %s/" RUNTIME "; " RUNTIME_ADVICE, folder);
    call->core->add_all(
        args, GANTRY_NAMES("-L", folder, "-Xlinker", "-rpath", "-Xlinker", folder, "-lgantry-hip"));
    add_hip_version(call, args);
    drop_amd_runtime(call);
}

/* The program shares no code with AMD's runtime, so hipcc's clang is only the second choice. */
static const char *find_compiler(const gantry_call *call)
{
    return spirv_find_compiler(call) ?: base(call)->find_compiler(call);
}

static void known_archs(const gantry_call *call, gantry_list *archs)
{
    call->core->add(archs, "vulkan");
}

/* Some builds name an AMD arch whatever their user asks for, and do so after the user's flags. So
 * --force-vulkan becomes the last word on archs. A build gives it to its plain C++ sources too. */
static void rewrite_words(const gantry_call *call, const char *const *given,
                          const char *const *only, gantry_list *words, gantry_list *lines)
{
    (void)lines;
    for (; *given; given++)
        if (strcmp(*given, only[0]) != 0)
            call->core->add(words, *given);
    call->core->add_all(words, GANTRY_NAMES("--start-no-unused-arguments", "--no-offload-arch=all",
                                            "--offload-arch=vulkan", "--end-no-unused-arguments"));
}

static void describe(const gantry_call *call, gantry_report report, gantry_list *lines)
{
    if (report == GANTRY_REPORT_VERBOSE) {
        base(call)->describe(call, report, lines);
        return;
    }
    if (has_runtime(call))
        call->core->add_format(lines, "runtime: %s/" RUNTIME, runtime_folder(call));
    else
        call->core->add(lines, "missing: " RUNTIME "; " RUNTIME_ADVICE);
}

const gantry_toolchain hip_vulkan_toolchain = {
    .size = sizeof(gantry_toolchain),
    .name = "hip-vulkan",
    .select_tool = select_tool,
    .translate_args = translate_args,
    .device_libs = spirv_no_device_libs,
    .lto_mode = spirv_lto_mode,
    .image_phase = spirv_image_phase,
    .bundle_id = spirv_bundle_id,
    .parse_arch = spirv_parse_arch,
    .known_archs = known_archs,
    .host_args = host_args,
    .link_args = link_args,
    .find_compiler = find_compiler,
    .describe = describe,
    .rewrite_words = rewrite_words,
};
