/* Turns -arch, -code and -gencode into the driver's archs.
 *
 * nvcc compiles to PTX for a virtual arch such as compute_80. The PTX is either embedded as it is,
 * or assembled for a real arch such as sm_86. The driver calls these three cases compute_80, sm_80
 * and sm_86:compute_80. Where both of the first two are wanted, one compile serves them. */
#include "nvcc.h"

/* Archs are kept without their prefix here: "90a" for sm_90a and compute_90a. */
typedef struct {
    const Command *command;
    gantry_list *ptx;    /* the virtual archs whose PTX is embedded */
    gantry_list *cubins; /* the driver's names for the real archs */
} Request;

const char *const *gencode_supported(const gantry_call *call)
{
    gantry_list *known = call->core->new_list(call), *supported = call->core->new_list(call);
    archs_list(call, known);
    for (const char *const *arch = call->core->items(known); *arch; arch++)
        if (!archs_has_suffix(*arch) && !archs_toolkit_problem(call, *arch))
            call->core->add(supported, *arch);
    return call->core->items(supported);
}

/* One code for one virtual arch, as in arch=compute_80,code=sm_86. */
static void add_code(Request *request, const char *arch, const char *code)
{
    const gantry_call *call = request->command->call;
    const gantry_services *core = call->core;
    if (starts_with(arch, "lto_") || starts_with(code, "lto_"))
        core->error(call,
                    "nvcc's '%s' is not supported: clang cannot write NVIDIA's IR for link-time "
                    "optimisation; build without it",
                    starts_with(arch, "lto_") ? arch : code);
    else if (!archs_is_virtual(arch))
        core->error(
            call, "with a code, the arch must be a virtual one such as compute_80, not '%s'", arch);
    else if (equal(arch, code))
        add_once(call, request->ptx, archs_id(arch));
    else if (!starts_with(code, "sm_") || archs_number(code) < archs_number(arch))
        core->error(call,
                    "code '%s' cannot be made from arch '%s'; use %s itself, or sm_%d or later",
                    code, arch, arch, archs_number(arch));
    else if (equal(archs_id(arch), archs_id(code)))
        add_once(call, request->cubins, code);
    else
        add_once(call, request->cubins, core->format(call, "%s:%s", code, arch));
}

static const char *virtual_of(const gantry_call *call, const char *arch)
{
    return call->core->format(call, "compute_%s", archs_id(arch));
}

/* -arch=all and -arch=all-major embed PTX for the first arch of the newest major version. */
static void add_all(Request *request, bool only_major)
{
    const gantry_call *call = request->command->call;
    const char *const *archs = gencode_supported(call), *newest_major = *archs;
    for (const char *const *arch = archs; *arch; arch++) {
        bool is_major = archs_number(*arch) % 10 == 0;
        newest_major = is_major ? *arch : newest_major;
        if (is_major || !only_major || arch == archs)
            add_code(request, virtual_of(call, *arch), *arch);
    }
    if (newest_major)
        add_code(request, virtual_of(call, newest_major), virtual_of(call, newest_major));
}

/* -arch with no -code. */
static void add_shorthand(Request *request, const char *arch, DeviceOutput output)
{
    const gantry_call *call = request->command->call;
    if (equal(arch, "all") || equal(arch, "all-major")) {
        add_all(request, equal(arch, "all-major"));
    } else if (equal(arch, "native")) {
        const char *const *found = archs_probe(call);
        if (!*found)
            add_shorthand(request, DEFAULT_ARCH, output);
        for (; *found; found++)
            add_code(request, virtual_of(call, *found), *found);
    } else if (starts_with(arch, "sm_")) {
        add_code(request, virtual_of(call, arch), arch);
        add_code(request, virtual_of(call, arch), virtual_of(call, arch));
        /* The PTX of sm_90a serves no later GPU, so nvcc adds that of sm_90. */
        if (archs_has_suffix(arch) && output == AS_FAT_BINARY)
            add_once(call, request->ptx, call->core->format(call, "%d", archs_number(arch)));
    } else if (archs_is_virtual(arch) || starts_with(arch, "lto_")) {
        add_code(request, arch, arch);
    } else {
        call->core->error(
            call,
            "invalid value '%s' for '-arch'; give sm_NN, compute_NN, native, all or all-major",
            arch);
    }
}

/* The value is arch=ARCH,code=CODE, or has a list of codes in brackets or double quotes. */
static void add_gencode(Request *request, const Setting *setting)
{
    const gantry_call *call = request->command->call;
    const char *arch = NULL, *key = "";
    gantry_list *codes = call->core->new_list(call);
    bool is_valid = true;
    for (const char *at = setting->value; *(at += strspn(at, ",[]\"' "));) {
        int length = (int)strcspn(at, ",[]\"' =");
        const char *word = call->core->format(call, "%.*s", length, at);
        if (at[length] == '=')
            key = word;
        else if (equal(key, "code"))
            call->core->add(codes, word);
        else if (equal(key, "arch") && !arch)
            arch = word;
        else
            is_valid = false;
        at += length + (at[length] == '=');
    }
    const char *const *code = call->core->items(codes);
    if (!is_valid || !arch || !*code)
        call->core->error(call,
                          "invalid value '%s' for '%s'; write it as arch=compute_80,code=sm_80",
                          setting->value, setting->spelling);
    for (; is_valid && arch && *code; code++)
        add_code(request, arch, *code);
}

static void read_request(Request *request, DeviceOutput output)
{
    const Command *command = request->command;
    const char *arch = command_value(command, "--gpu-architecture");
    bool has_code = command_value(command, "--gpu-code");
    if (has_code && !arch)
        command->call->core->error(command->call,
                                   "-code needs -arch, as in -arch=compute_80 -code=sm_80");
    else if (has_code)
        FOR_EACH_SETTING (code, command, "--gpu-code")
            add_code(request, arch, code->value);
    if (!arch && !command_value(command, "--generate-code") && command->is_nvcc)
        arch = DEFAULT_ARCH;
    if (arch && !has_code)
        add_shorthand(request, arch, output);
    FOR_EACH_SETTING (gencode, command, "--generate-code")
        add_gencode(request, gencode);
}

/* -ptx and -cubin write one file for each source, so they can serve only one arch. */
static const char *single_arch(const Request *request, DeviceOutput output)
{
    const gantry_call *call = request->command->call;
    const gantry_services *core = call->core;
    const char *const *cubins = core->items(request->cubins);
    gantry_list *list = core->new_list(call);
    for (const char *const *cubin = cubins; *cubin; cubin++)
        add_once(call, list, virtual_of(call, archs_compiled(call, *cubin)));
    for (const char *const *ptx = core->items(request->ptx); *ptx; ptx++)
        add_once(call, list, virtual_of(call, *ptx));
    const char *const *virtuals = core->items(list);
    if (output == AS_CUBIN && !(cubins[0] && !cubins[1] && !virtuals[1]))
        core->error(call, "-cubin needs exactly one real arch, as in -arch=sm_80");
    else if (output == AS_PTX && virtuals[0] && virtuals[1])
        core->error(call, "-ptx needs exactly one arch, but has %s", join(call, ", ", virtuals));
    return (output == AS_CUBIN ? cubins[0] : virtuals[0]) ?: "";
}

void gencode_add_words(const Command *command, DeviceOutput output, gantry_list *words)
{
    const gantry_call *call = command->call;
    const gantry_services *core = call->core;
    Request request = {command, core->new_list(call), core->new_list(call)};
    read_request(&request, output);
    const char *const *cubins = core->items(request.cubins);
    gantry_list *archs = core->new_list(call);
    if (output == AS_FAT_BINARY)
        core->add_all(archs, cubins);
    else
        core->add(archs, single_arch(&request, output));
    if (command->is_nvcc)
        core->add(words, "--no-cuda-include-ptx=all");
    for (const char *const *ptx = core->items(request.ptx); *ptx && output == AS_FAT_BINARY;
         ptx++) {
        if (is_one_of(core->format(call, "sm_%s", *ptx), cubins))
            core->add_format(words, "--cuda-include-ptx=sm_%s", *ptx);
        else
            core->add(archs, virtual_of(call, *ptx));
    }
    for (const char *const *arch = core->items(archs); *arch; arch++)
        core->add_format(words, "--offload-arch=%s", *arch);
    /* Not every clang defines this macro. */
    if (command->is_nvcc)
        core->add_all(words, GANTRY_NAMES("-U__CUDA_ARCH_LIST__",
                                          core->format(call, "-D__CUDA_ARCH_LIST__=%s",
                                                       archs_macro(call, core->items(archs)))));
}
