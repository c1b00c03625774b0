/* Writes the driver's command for one of nvcc's. */
#include "nvcc.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const char *option;
    const char *words; /* for the driver */
    /* The output's name when -o gives none. A % stands for the source's name. */
    const char *output;
    DeviceOutput device_output;
    bool device_only;
    bool links; /* it takes objects */
} Phase;

/* Where a command names several phases, the first of this table counts. */
static const Phase phases[] = {
    {"--generate-dependencies", "-M", NULL, AS_FAT_BINARY, false, false},
    {"--generate-nonsystem-dependencies", "-MM", NULL, AS_FAT_BINARY, false, false},
    {"--preprocess", "-E", NULL, AS_FAT_BINARY, false, false},
    {"--ptx", "-S", "%.ptx", AS_PTX, true, false},
    {"--cubin", "-c", "%.cubin", AS_CUBIN, true, false},
    {"--fatbin", "-c --gpu-bundle-output", "%.fatbin", AS_FAT_BINARY, true, false},
    {"--compile", "-c", "%.o", AS_FAT_BINARY, false, false},
    {"--device-c", "-c", "%.o", AS_FAT_BINARY, false, false},
    {"--device-w", "-c", "%.o", AS_FAT_BINARY, false, false},
    {"--lib", "--emit-static-lib", "a.a", AS_FAT_BINARY, false, true},
    {"--device-link", "--cuda-device-link=only", "a_dlink.o", AS_FAT_BINARY, false, true},
    {"--link", "", "a.out", AS_FAT_BINARY, false, true},
};

typedef struct {
    Command command;
    const Phase *phase;
    bool has_cuda; /* among the sources */
    bool has_cxx;  /* CUDA or C++ */
    gantry_list *words;
} Translation;

static bool has(const Translation *translation, const char *name)
{
    return command_value(&translation->command, name);
}

static bool is_set_to(const Translation *translation, const char *name, const char *value)
{
    return equal(command_value(&translation->command, name) ?: "", value);
}

/* Adds the words of `text`, in which % stands for `value`, if the command has a use for them. */
static void add(const Translation *translation, Use use, const char *text, const char *value)
{
    const Command *command = &translation->command;
    const gantry_call *call = command->call;
    if (((use == DEVICE_CODE || use == CUDA_SOURCES) && !translation->has_cuda) ||
        (use == DEVICE_LINK && !translation->phase->links))
        return;
    for (; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        bool has_value = text[length - 1] == '%';
        const char *word =
            call->core->format(call, "%.*s%s", length - has_value, text, has_value ? value : "");
        text += length;
        if (use == DEVICE_CODE)
            call->core->add(translation->words, "-Xarch_device");
        if (use == HOST_CODE)
            host_add_word(command, word, translation->words);
        else
            call->core->add(translation->words, word);
    }
}

static void add_if(const Translation *translation, bool wanted, Use use, const char *text)
{
    if (wanted)
        add(translation, use, text, "");
}

/* Adds `text` once for each value of the option. */
static void add_each(const Translation *translation, const char *name, const char *text)
{
    FOR_EACH_SETTING (setting, &translation->command, name)
        add(translation, ALL_CODE, text, setting->value);
}

/* The options that the table translates by itself. */
static void add_table_options(const Translation *translation)
{
    const Command *command = &translation->command;
    for (const Setting *setting = command->settings; setting; setting = setting->next) {
        const NvccOption *option = setting->option;
        if (option->use < BY_NAME && (option->form != SINGLE ||
                                      setting == command_last(command, GANTRY_NAMES(option->name))))
            add(translation, option->use, option->text, setting->value);
    }
}

/* nvcc optimises device code unless -G is given, whatever -O says. */
static void add_device_optimisation(const Translation *translation)
{
    const char *fast_compile = command_value(&translation->command, "--Ofast-compile") ?: "0";
    bool debugs = has(translation, "--device-debug") && !has(translation, "--dopt");
    bool has_lines = has(translation, "--device-debug") || has(translation, "--generate-line-info");
    if (debugs) {
        add(translation, DEVICE_CODE, "-O0 -g", "");
        add(translation, CUDA_SOURCES, "-D__CUDACC_DEBUG__", "");
        add(translation, DEVICE_LINK, "-Xcuda-nvlink -g", "");
    } else if (!equal(fast_compile, "0")) {
        add(translation, DEVICE_CODE, "-O%", equal(fast_compile, "min") ? "2" : "1");
    } else {
        add_if(translation, translation->command.is_nvcc, DEVICE_CODE, "-O3");
    }
    add_if(translation, has_lines && !debugs, DEVICE_CODE, "-gline-directives-only");
}

static void add_precision(const Translation *translation)
{
    const Command *command = &translation->command;
    bool fast = has(translation, "--use_fast_math");
    const char *precise = fast ? "false" : "true";
    /* Clang's headers call libdevice's functions by these names. Clang's own option redirects only
     * sinf, cosf, sincosf, logf and log2f. */
    add_if(translation, fast, DEVICE_CODE,
           "-fgpu-approx-transcendentals -D__nv_expf=__nv_fast_expf -D__nv_exp10f=__nv_fast_exp10f "
           "-D__nv_log10f=__nv_fast_log10f -D__nv_powf=__nv_fast_powf -D__nv_tanf=__nv_fast_tanf");
    if (equal(command_value(command, "--ftz") ?: fast ? "true" : "false", "true"))
        add(translation, CUDA_SOURCES, "-fgpu-flush-denormals-to-zero", "");
    /* 0 is div.approx and 1 is div.full, which nvcc chooses in the same cases. */
    if (equal(command_value(command, "--prec-div") ?: precise, "false"))
        add(translation, DEVICE_CODE, "-mllvm=-nvptx-prec-divf32=%", fast ? "0" : "1");
    /* In clang, libdevice's square roots are approximate by default. Before version 21, which can
     * change that, only sqrtf itself can be made exact. */
    if (equal(command_value(command, "--prec-sqrt") ?: precise, "false"))
        add(translation, DEVICE_CODE, "-mllvm=-nvptx-prec-sqrtf32=0", "");
    else if (translation->has_cuda && (command->is_nvcc || has(translation, "--prec-sqrt")))
        add(translation, DEVICE_CODE,
            command->call->core->compiler_major(command->call) >= 21
                ? "-mllvm=-nvvm-reflect-add=__CUDA_PREC_SQRT=1"
                : "-D__nv_sqrtf=__nv_fsqrt_rn",
            "");
    if (is_set_to(translation, "--fmad", "false")) {
        add(translation, DEVICE_CODE, "-ffp-contract=off", "");
        add(translation, CUDA_SOURCES, "-Xcuda-ptxas --fmad=false", "");
    }
}

static void add_messages(const Translation *translation)
{
    const Command *command = &translation->command;
    FOR_EACH_SETTING (kind, command, "--Werror") {
        if (equal(kind->value, "all-warnings")) {
            add(translation, ALL_CODE, "-Werror", "");
            add(translation, CUDA_SOURCES, "-Xcuda-ptxas --warning-as-error", "");
        } else if (equal(kind->value, "reorder") || equal(kind->value, "deprecated-declarations")) {
            add(translation, ALL_CODE, "-Werror=%", kind->value);
        }
    }
    add_if(translation, has(translation, "--disable-warnings"), ALL_CODE, "-w");
    add_if(translation, has(translation, "--disable-warnings"), CUDA_SOURCES, "-Xcuda-ptxas -w");
    add_if(translation, is_set_to(translation, "--brief-diagnostics", "true"), ALL_CODE,
           "-fno-caret-diagnostics -fno-show-column");
    add_if(translation, has(translation, "--resource-usage"), CUDA_SOURCES, "-Xcuda-ptxas -v");
    add_if(translation, has(translation, "--resource-usage"), DEVICE_LINK, "-Xcuda-nvlink -v");
}

/* Some options have an equivalent in clang for only some of their values. */
static void refuse_unmatched_values(const Command *command)
{
    const gantry_call *call = command->call;
    for (const char *const *name =
             GANTRY_NAMES("--static-global-template-stub", "--device-entity-has-hidden-visibility");
         *name; name++)
        if (equal(command_value(command, *name) ?: "", "true"))
            call->core->error(call,
                              "nvcc's option '%s=true' is not supported: clang gives kernels the "
                              "linkage and visibility of other functions; leave it out",
                              *name);
    FOR_EACH_SETTING (setting, command, "--cudafe-options")
        if (*setting->value == '-' && !starts_with(setting->value, "--diag_") &&
            !is_one_of(setting->value,
                       GANTRY_NAMES("--display_error_number", "--promote_warnings", "-w")))
            call->core->error(
                call,
                "nvcc's option '%s %s' is not supported: clang takes the place of that "
                "front end; leave it out",
                setting->spelling, setting->value);
}

static bool is_relocatable(const Command *command)
{
    const Setting *last = command_last(
        command, GANTRY_NAMES("--relocatable-device-code", "--device-c", "--device-w"));
    return last && (equal(last->value, "true") || equal(last->option->name, "--device-c"));
}

/* What the options mean under either name, nvcc's or clang's. */
static void add_options(const Translation *translation)
{
    const Command *command = &translation->command;
    const char *threads = command_value(command, "--threads");
    refuse_unmatched_values(command);
    host_add_toolchain(command, translation->words);
    host_add_compiler_options(command, translation->words);
    add_table_options(translation);
    add_device_optimisation(translation);
    add_precision(translation);
    add_messages(translation);
    /* Clang's driver passes this option to the front end only for HIP. */
    add_if(translation, is_set_to(translation, "--default-stream", "per-thread"), CUDA_SOURCES,
           "-Xclang -fgpu-default-stream=per-thread");
    if (threads && strspn(threads, "0") < strlen(threads))
        add(translation, ALL_CODE, "--offload-jobs=%", threads);
    if (!command->offloads)
        return;
    gencode_add_words(command, translation->phase->device_output, translation->words);
    if (is_relocatable(command)) {
        add(translation, ALL_CODE, "-fgpu-rdc", "");
        add(translation, CUDA_SOURCES, "-D__CUDACC_RDC__", "");
        /* With these, nvlink can also assemble an object's PTX for a later GPU. */
        add_if(translation, command->is_nvcc, CUDA_SOURCES,
               "-Xcuda-fatbinary --device-c -Xcuda-fatbinary --cmdline=--compile-only");
    }
}

/* The language of an input as -x spells it, or "none" for what goes to the linker. */
static const char *language_of(const Command *command, const char *path)
{
    const char *extension = extension_of(path), *given = command_value(command, "--x");
    if (is_one_of(extension, GANTRY_NAMES(".o", ".obj", ".a", ".lib", ".so", ".res")))
        return "none";
    if (given)
        return equal(given, "cu") ? "cuda" : given;
    if (is_one_of(extension, GANTRY_NAMES(".cc", ".cpp", ".cxx")))
        return "c++";
    if (equal(extension, ".cu") || equal(extension, ".c"))
        return extension[2] ? "cuda" : "c";
    if (equal(extension, ".i") || equal(extension, ".ii"))
        return extension[2] ? "c++-cpp-output" : "cpp-output";
    return NULL;
}

/* A unit's ID leaves out the working folder. So a recursive make that compiles a kernel.cu in two
 * folders would give both the same ID, and they could not be linked together. Clang ignores the
 * option that is added here, but it changes the ID. */
static void add_folder_to_unit_id(const Translation *translation)
{
    char *folder = getcwd(NULL, 0);
    unsigned long long hash = 0;
    for (const char *c = folder ?: ""; *c; c++)
        hash = hash * 1099511628211ULL + (unsigned char)*c;
    free(folder);
    translation->command.call->core->add_format(translation->words, "-frandom-seed=%llu", hash);
}

static void add_inputs(const Translation *translation)
{
    const Command *command = &translation->command;
    const gantry_call *call = command->call;
    const char *const *path = call->core->items(command->others);
    if (!*path)
        call->core->error(call, "no input files");
    for (; *path; path++) {
        const char *language = language_of(command, *path);
        if (language)
            call->core->add_all(translation->words, GANTRY_NAMES("-x", language, *path));
        else if (is_one_of(extension_of(*path), GANTRY_NAMES(".ptx", ".cubin", ".fatbin", ".gpu")))
            call->core->error(call,
                              "'%s' is not supported as an input: give it to ptxas, nvlink or "
                              "fatbinary, or compile its source",
                              *path);
        else
            call->core->error(call, "cannot tell what '%s' holds; give its language with -x",
                              *path);
    }
}

/* The macros and the folders that nvcc gives every source. */
static void add_environment(const Translation *translation)
{
    const gantry_call *call = translation->command.call;
    const gantry_services *core = call->core;
    gantry_list *words = translation->words;
    const char *headers = core->plugin_file(call, "nvptx", "include/nvcc");
    const Toolkit *toolkit = toolkit_find(call);
    int major = toolkit->version / 1000, minor = toolkit->version % 1000 / 10;
    core->add_all(words, GANTRY_NAMES("-D__NVCC__", "-D__CUDACC_VER_BUILD__=0"));
    core->add_format(words, "-D__CUDACC_VER_MAJOR__=%d", major);
    core->add_format(words, "-D__CUDACC_VER_MINOR__=%d", minor);
    core->add_format(words, "-D__CUDA_API_VER_MAJOR__=%d", major);
    core->add_format(words, "-D__CUDA_API_VER_MINOR__=%d", minor);
    core->add_format(words, "-I%s", headers);
    add(translation, CUDA_SOURCES, "-include %", core->format(call, "%s/__gantry_nvcc.h", headers));
    add(translation, ALL_CODE, "-isystem %", core->format(call, "%s/include", toolkit->root));
}

static void add_output(const Translation *translation)
{
    const Command *command = &translation->command;
    const gantry_call *call = command->call;
    const Phase *phase = translation->phase;
    const char *output = command_value(command, "--output-file");
    const char *folder = command_value(command, "--output-directory");
    const char *prefix = folder ? call->core->format(call, "%s/", folder) : "";
    if (output)
        add(translation, ALL_CODE, "-o %", output);
    else if (phase->links)
        add(translation, ALL_CODE, "-o %", call->core->format(call, "%s%s", prefix, phase->output));
    if ((!output && !phase->links) || !phase->output)
        add(translation, ALL_CODE, "--output-pattern=%",
            call->core->format(call, "%s%s", prefix, phase->output ?: "%.o"));
    if (has(translation, "--keep") || has(translation, "--save-temps"))
        add(translation, ALL_CODE, "-save-temps --save-temps-dir=%",
            command_value(command, "--keep-dir") ?: ".");
}

void translate_add_library_folders(const gantry_call *call, gantry_list *words)
{
    const Toolkit *toolkit = toolkit_find(call);
    const char *folder =
        toolkit->library_folder ?: call->core->format(call, "%s/lib64", toolkit->root);
    call->core->add_format(words, "-L%s/stubs", folder);
    call->core->add_format(words, "-L%s", folder);
}

void translate_add_runtime(const Command *command, gantry_list *words)
{
    const gantry_services *core = command->call->core;
    const char *runtime = command_value(command, "--cudart") ?: "static";
    if (!equal(command_value(command, "--cudadevrt") ?: "", "none"))
        core->add(words, "-lcudadevrt");
    if (equal(runtime, "static"))
        core->add_all(words, GANTRY_NAMES("-lcudart_static", "-lrt", "-lpthread", "-ldl"));
    else if (equal(runtime, "shared"))
        core->add(words, "-lcudart");
}

/* As in nvcc, the objects come before the libraries, and the order of libraries does not matter. */
static void add_link(const Translation *translation)
{
    const Command *command = &translation->command;
    bool is_program = equal(translation->phase->option, "--link");
    if (is_program
            ? !has(translation, "--no-device-link")
            : equal(translation->phase->option, "--lib") && has(translation, "--device-link"))
        add(translation, ALL_CODE, "--cuda-device-link=also", "");
    add_if(translation, has(translation, "--shared"), ALL_CODE, "-shared");
    add(translation, ALL_CODE, "--cudart=none -Wl,--start-group", "");
    add_inputs(translation);
    add_each(translation, "--linker-options", "-Xlinker %");
    add_each(translation, "--library-path", "-L%");
    add_each(translation, "--library", "-l%");
    translate_add_library_folders(command->call, translation->words);
    translate_add_runtime(command, translation->words);
    add(translation, ALL_CODE, "-Wl,--end-group", "");
}

static void translate_for_nvcc(Translation *translation)
{
    Command *command = &translation->command;
    const gantry_call *call = command->call;
    for (const Phase *phase = translation->phase; phase-- > phases;)
        if (has(translation, phase->option))
            translation->phase = phase;
    const Phase *phase = translation->phase;
    bool has_relative_path = false;
    for (const char *const *path = call->core->items(command->others); *path; path++) {
        const char *language = language_of(command, *path) ?: "";
        has_relative_path |= equal(language, "cuda") && **path != '/';
        translation->has_cuda |= equal(language, "cuda");
        translation->has_cxx |= equal(language, "cuda") || starts_with(language, "c++");
        if (phase->device_only && !equal(language, "cuda"))
            call->core->error(call,
                              "'%s' is not CUDA, so '%s' cannot make device code of it; add -x cu, "
                              "or leave it out",
                              *path, phase->option);
    }
    command->offloads = translation->has_cuda || phase->links;

    add(translation, ALL_CODE, phase->words, "");
    add_if(translation, phase->device_only, CUDA_SOURCES, "--offload-device-only");
    /* The text of one pass alone would let ccache miss an edit that only another pass sees. */
    add_if(translation, equal(phase->option, "--preprocess"), CUDA_SOURCES, "--gpu-bundle-output");
    /* Objects then have the form that nvcc's have, and link with those. */
    add_if(translation, command->offloads, ALL_CODE, "--no-offload-new-driver");
    add_environment(translation);
    if (translation->has_cxx && has(translation, "--std"))
        add(translation, ALL_CODE, "-std=%", command_value(command, "--std"));
    add_options(translation);
    if (has_relative_path && is_relocatable(command))
        add_folder_to_unit_id(translation);
    if (toolkit_cccl(call))
        add(translation, ALL_CODE, "-isystem %", toolkit_cccl(call));
    /* Sources hold nvcc's pragmas, and builds pass GCC's warnings. */
    add(translation, ALL_CODE,
        "-Wno-unknown-pragmas -Wno-unknown-warning-option -Qunused-arguments", "");
    add_output(translation);
    (phase->links ? add_link : add_inputs)(translation);
}

/* A command for clang keeps its words. It has no use for nvcc's options unless it compiles CUDA or
 * only links. */
static bool translate_for_clang(Translation *translation)
{
    Command *command = &translation->command;
    const gantry_call *call = command->call;
    const char *const *others = call->core->items(command->others);
    bool compiles = false;
    for (const char *const *word = others; *word; word++) {
        const char *language = equal(*word, "-x")         ? word[1] ?: ""
                               : starts_with(*word, "-x") ? *word + 2
                                                          : "";
        const char *extension = **word == '-' ? "" : extension_of(*word);
        if (equal(language, "hip") || equal(*word, "--hip-link"))
            return false;
        translation->has_cuda |=
            equal(language, "cuda") || equal(language, "cu") || equal(extension, ".cu");
        compiles |=
            (*language && !equal(language, "none")) ||
            is_one_of(*word, GANTRY_NAMES("-c", "-S", "-E", "-M", "-MM", "-fsyntax-only")) ||
            is_one_of(extension,
                      GANTRY_NAMES(".c", ".cc", ".cpp", ".cxx", ".C", ".hip", ".cl", ".hlsl"));
    }
    if (compiles && !translation->has_cuda)
        return false;
    /* Before clang 20, only this option makes the link join the objects' device code. */
    add_if(translation, is_relocatable(command), ALL_CODE, "--offload-new-driver");
    call->core->add_all(translation->words, others);
    command->offloads = true;
    add_options(translation);
    if (has(translation, "--cudart"))
        add(translation, ALL_CODE, "--cudart=%", command_value(command, "--cudart"));
    return true;
}

void nvcc_rewrite(const gantry_call *call, const char *const *given, const char *const *only,
                  gantry_list *words, gantry_list *lines)
{
    Translation translation = {
        {.call = call, .is_nvcc = !only}, &phases[COUNT(phases) - 1], .words = words};
    const Command *command = &translation.command;
    if (!command_parse(&translation.command, given, only))
        return;
    if (only) {
        if (!translate_for_clang(&translation))
            call->core->add_all(words, given);
    } else if (!reports_answer(command, lines) &&
               toolkit_require(call, "gantry-nvcc", "set CUDA_PATH")) {
        if (has(&translation, "--verbose") || has(&translation, "--dryrun"))
            reports_add_settings(command, lines);
        translate_for_nvcc(&translation);
    }
}
