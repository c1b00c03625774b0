#include "args/options.h"

#include <string.h>

#define STEER (OPTION_DRIVER | OPTION_PIPELINE | OPTION_NEUTRAL)
#define STEER_OFFLOAD (STEER | OPTION_OFFLOAD)
#define OWN (STEER | OPTION_OURS)
#define SHAPE (OPTION_PIPELINE | OPTION_OFFLOAD)
#define SIDE (OPTION_SIDE_OUTPUT | OPTION_NEUTRAL)
#define FRONT_END (OPTION_FRONT_END | OPTION_PIPELINE | SIDE)
#define LINK (OPTION_LINK_ONLY | OPTION_NEUTRAL)
#define ALIAS(name, form, usual) {name, form, 0, usual, NULL}

/* clang-format off */
static const Option core_options[] = {
    {"-c", FORM_FLAG, STEER, NULL, "Compile and assemble, but do not link"},
    {"-S", FORM_FLAG, STEER, NULL, "Compile only, to assembly"},
    {"-E", FORM_FLAG, STEER, NULL, "Preprocess only"},
    {"-emit-llvm", FORM_FLAG, STEER, NULL, "With -c or -S, write LLVM IR"},
    {"-fsyntax-only", FORM_FLAG, STEER, NULL, "Check the source and write nothing"},
    {"-o", FORM_JOINED_OR_SEPARATE, STEER, NULL, "Write the output to this file; - is standard output"},
    {"-x", FORM_JOINED_OR_SEPARATE, STEER, NULL, "Take the inputs that follow as this language"},
    {"--target=", FORM_JOINED, OPTION_DRIVER | OPTION_PIPELINE, NULL, "The host's triple, or a device's for a compile with no host code"},
    {"--offload-arch=", FORM_JOINED, STEER_OFFLOAD, NULL, "Devices to compile for, with commas between; native finds this machine's"},
    {"--no-offload-arch=", FORM_JOINED, STEER_OFFLOAD, NULL, "Take devices off that list; all empties it"},
    {"--offload-device-only", FORM_FLAG, STEER_OFFLOAD, NULL, "Compile for the devices only"},
    {"--offload-host-only", FORM_FLAG, STEER_OFFLOAD, NULL, "Compile for the host only"},
    {"--offload-host-device", FORM_FLAG, STEER_OFFLOAD, NULL, NULL},
    {"--gpu-bundle-output", FORM_FLAG, STEER_OFFLOAD, NULL, "Bundle the outputs of a device-only compile"},
    {"--no-gpu-bundle-output", FORM_FLAG, STEER_OFFLOAD, NULL, "Write one file for each device"},
    {"--offload-compress", FORM_FLAG, STEER_OFFLOAD, NULL, "Compress the fat binary"},
    {"--no-offload-compress", FORM_FLAG, STEER_OFFLOAD, NULL, NULL},
    {"--offload-compression-level=", FORM_JOINED, STEER_OFFLOAD, NULL, NULL},
    {"--offload-new-driver", FORM_FLAG, STEER_OFFLOAD, NULL, NULL},
    {"--no-offload-new-driver", FORM_FLAG, STEER_OFFLOAD, NULL, NULL},
    {"-fgpu-rdc", FORM_FLAG, SHAPE, NULL, "Relocatable device code: link the devices' code across files"},
    {"-fno-gpu-rdc", FORM_FLAG, SHAPE, NULL, NULL},
    {"-fhip-emit-relocatable", FORM_FLAG, STEER_OFFLOAD, NULL, NULL},
    {"-fno-hip-emit-relocatable", FORM_FLAG, STEER_OFFLOAD, NULL, NULL},
    {"-foffload-lto=", FORM_JOINED, SHAPE | OPTION_DRIVER, NULL, "Link-time optimisation of device code: full, thin or none"},
    {"-foffload-lto", FORM_FLAG, SHAPE | OPTION_DRIVER, NULL, NULL},
    {"-fno-offload-lto", FORM_FLAG, SHAPE | OPTION_DRIVER, NULL, NULL},
    {"--hip-link", FORM_FLAG, STEER_OFFLOAD, NULL, "Link objects as a HIP program"},
    {"--emit-static-lib", FORM_FLAG, STEER, NULL, "Link the device code, and write a static library"},
    {"-cuid=", FORM_JOINED, STEER_OFFLOAD, NULL, "The compilation unit's ID"},
    {"-fuse-cuid=", FORM_JOINED, STEER_OFFLOAD, NULL, NULL},
    {"-Xarch_", FORM_JOINED_AND_SEPARATE, OPTION_PIPELINE, NULL, "Give the next argument only to host, device, a triple's arch or a processor"},
    {"-Xoffload-linker", FORM_JOINED_AND_SEPARATE, LINK | OPTION_OFFLOAD, NULL, "Give the next argument to the devices' linkers"},
    {"-Xoffload-compiler", FORM_JOINED_AND_SEPARATE, LINK | OPTION_OFFLOAD, NULL, NULL},
    {"-Xopenmp-target", FORM_JOINED_AND_SEPARATE, OPTION_PIPELINE, NULL, "Give the next argument to OpenMP's devices, or with =TRIPLE to one kind"},
    {"-fopenmp-targets=", FORM_JOINED, STEER_OFFLOAD, NULL, "The triples that OpenMP offloads to, with commas between"},
    {"--offload-link", FORM_FLAG, OPTION_PIPELINE | LINK, NULL, "Link the device code that objects hold in packages"},
    {"-save-temps", FORM_FLAG, STEER, NULL, "Keep each phase's output; =obj keeps it beside the output"},
    {"-save-temps=", FORM_JOINED, STEER, NULL, NULL},

    {"--analyze", FORM_FLAG, FRONT_END, NULL, NULL},
    {"-emit-ast", FORM_FLAG, FRONT_END, NULL, NULL},
    {"-emit-cir", FORM_FLAG, FRONT_END, NULL, NULL},

    {"-M", FORM_FLAG, STEER, NULL, NULL},
    {"-MM", FORM_FLAG, STEER, NULL, NULL},
    {"-MD", FORM_FLAG, STEER, NULL, "Write a make rule with the headers of every pass"},
    {"-MMD", FORM_FLAG, STEER, NULL, NULL},
    {"-MP", FORM_FLAG, STEER, NULL, NULL},
    {"-MG", FORM_FLAG, STEER, NULL, NULL},
    {"-MF", FORM_JOINED_OR_SEPARATE, STEER, NULL, NULL},
    {"-MT", FORM_JOINED_OR_SEPARATE, STEER, NULL, NULL},
    {"-MQ", FORM_JOINED_OR_SEPARATE, STEER, NULL, NULL},
    {"-Wp,-MD,", FORM_JOINED, STEER, NULL, NULL},
    {"-Wp,-MMD,", FORM_JOINED, STEER, NULL, NULL},

    {"--offload-jobs=", FORM_JOINED, OWN, NULL, "Most jobs at once (default: make's jobserver, else the usable cores)"},
    {"--explain", FORM_FLAG, OWN, NULL, "Print each job's time, and why it ran"},
    {"--trace=", FORM_JOINED, OWN, NULL, "Write the same to a file, as a Chrome trace"},
    {"--cache-stats", FORM_FLAG, OWN, NULL, "Print the cache's place, size and hits"},
    {"--cache-clear", FORM_FLAG, OWN, NULL, "Empty the cache"},
    {"--plugin-dir=", FORM_JOINED, OWN, NULL, "Look for plugins here first"},
    {"--list-plugins", FORM_FLAG, OWN, NULL, "Print the plugins that are installed"},
    {"--list-archs", FORM_FLAG, OWN, NULL, "Print the archs that they know"},
    {"--check-plugin", FORM_SEPARATE, OWN, NULL, "Check the plugin that has this manifest, and say what is wrong"},
    {"--doctor", FORM_FLAG, OWN, NULL, "Print what was found, and the fix for what is missing"},
    {"-v", FORM_FLAG, STEER & ~OPTION_PIPELINE, NULL, "Print each command as it runs"},
    {"-###", FORM_FLAG, STEER, NULL, "Print the commands and run none"},
    {"-ccc-print-phases", FORM_FLAG, STEER, NULL, "Print the phase graph"},
    {"-ccc-print-bindings", FORM_FLAG, STEER, NULL, "Print the tool of each phase"},
    {"--help", FORM_FLAG, STEER, NULL, "Print this"},
    {"--version", FORM_FLAG, STEER, NULL, "Print clang's version and Gantry's"},
    {"-working-directory", FORM_SEPARATE, OWN, NULL, NULL},
    {"-working-directory=", FORM_JOINED, OWN, NULL, NULL},
    {"--driver-mode=", FORM_JOINED, OPTION_PIPELINE | OPTION_NEUTRAL, NULL, NULL},

    {"-print-", FORM_JOINED, OPTION_QUERY, NULL, NULL},
    {"--print-", FORM_JOINED, OPTION_QUERY, NULL, NULL},
    {"--print-file-name", FORM_SEPARATE, OPTION_QUERY, NULL, NULL},
    {"--print-prog-name", FORM_SEPARATE, OPTION_QUERY, NULL, NULL},
    {"-dumpmachine", FORM_FLAG, OPTION_QUERY, NULL, NULL},
    {"-dumpversion", FORM_FLAG, OPTION_QUERY, NULL, NULL},
    {"--help-hidden", FORM_FLAG, OPTION_QUERY, NULL, NULL},

    {"-l", FORM_JOINED_OR_SEPARATE, LINK, NULL, NULL},
    {"-L", FORM_JOINED_OR_SEPARATE, LINK, NULL, NULL},
    {"-Wl,", FORM_JOINED, LINK, NULL, NULL},
    {"-Xlinker", FORM_SEPARATE, LINK, NULL, NULL},
    {"-fuse-ld=", FORM_JOINED, LINK, NULL, NULL},
    {"-I", FORM_JOINED_OR_SEPARATE, 0, NULL, NULL},
    {"-D", FORM_JOINED_OR_SEPARATE, 0, NULL, NULL},
    {"-U", FORM_JOINED_OR_SEPARATE, 0, NULL, NULL},
    {"-O", FORM_JOINED, 0, NULL, NULL},
    {"-Wp,", FORM_JOINED, 0, NULL, NULL},
    {"-Wa,", FORM_JOINED, 0, NULL, NULL},
    {"-W", FORM_JOINED, OPTION_NEUTRAL, NULL, NULL},
    {"-w", FORM_FLAG, OPTION_NEUTRAL, NULL, NULL},
    /* Not values of -o. */
    {"-objc", FORM_JOINED, 0, NULL, NULL},
    {"-object", FORM_FLAG, 0, NULL, NULL},
    {"-object-file-name=", FORM_JOINED, 0, NULL, NULL},

    {"-fcolor-diagnostics", FORM_FLAG, OPTION_NEUTRAL, NULL, NULL},
    {"-fno-color-diagnostics", FORM_FLAG, OPTION_NEUTRAL, NULL, NULL},
    {"-fdiagnostics-color=", FORM_JOINED, OPTION_NEUTRAL, NULL, NULL},

    {"-fcf-protection", FORM_JOINED, OPTION_HOST_ONLY, NULL, NULL},
    {"-fstack-protector", FORM_JOINED, OPTION_HOST_ONLY, NULL, NULL},
    {"-fstack-clash-protection", FORM_FLAG, OPTION_HOST_ONLY, NULL, NULL},
    {"-fzero-call-used-regs=", FORM_JOINED, OPTION_HOST_ONLY, NULL, NULL},
    {"-mbranch-protection=", FORM_JOINED, OPTION_HOST_ONLY, NULL, NULL},
    {"-mtls-dialect=", FORM_JOINED, OPTION_HOST_ONLY, NULL, NULL},
    {"-flto", FORM_FLAG, OPTION_HOST_ONLY, NULL, NULL},
    {"-flto=", FORM_JOINED, OPTION_HOST_ONLY, NULL, NULL},
    {"-fno-lto", FORM_FLAG, OPTION_HOST_ONLY, NULL, NULL},

    {"-ftime-trace", FORM_FLAG, SIDE, NULL, NULL},
    {"-ftime-trace=", FORM_JOINED, SIDE, NULL, NULL},
    {"-ftime-report", FORM_JOINED, SIDE, NULL, NULL},
    {"-gsplit-dwarf", FORM_JOINED, SIDE, NULL, NULL},
    {"--coverage", FORM_FLAG, SIDE, NULL, NULL},
    {"-ftest-coverage", FORM_FLAG, SIDE, NULL, NULL},
    {"-fprofile-arcs", FORM_FLAG, SIDE, NULL, NULL},
    {"-fsave-optimization-record", FORM_JOINED, SIDE, NULL, NULL},
    {"-foptimization-record-", FORM_JOINED, SIDE, NULL, NULL},
    {"-fstack-usage", FORM_FLAG, SIDE, NULL, NULL},
    {"-fproc-stat-report", FORM_JOINED, SIDE, NULL, NULL},
    {"-save-stats", FORM_JOINED, SIDE, NULL, NULL},
    {"-serialize-diagnostics", FORM_SEPARATE, SIDE, NULL, NULL},
    {"-MJ", FORM_JOINED_OR_SEPARATE, SIDE, NULL, NULL},

    ALIAS("--check-plugin=", FORM_JOINED, "--check-plugin"),
    ALIAS("--output", FORM_SEPARATE, "-o"),
    ALIAS("--output=", FORM_JOINED, "-o"),
    ALIAS("--language", FORM_SEPARATE, "-x"),
    ALIAS("--language=", FORM_JOINED, "-x"),
    ALIAS("--compile", FORM_FLAG, "-c"),
    ALIAS("--assemble", FORM_FLAG, "-S"),
    ALIAS("--preprocess", FORM_FLAG, "-E"),
    ALIAS("--verbose", FORM_FLAG, "-v"),
    ALIAS("-help", FORM_FLAG, "--help"),
    ALIAS("-target", FORM_SEPARATE, "--target="),
    ALIAS("--dependencies", FORM_FLAG, "-M"),
    ALIAS("--user-dependencies", FORM_FLAG, "-MM"),
    ALIAS("--write-dependencies", FORM_FLAG, "-MD"),
    ALIAS("--write-user-dependencies", FORM_FLAG, "-MMD"),
    ALIAS("--save-temps", FORM_FLAG, "-save-temps"),
    ALIAS("--save-temps=", FORM_JOINED, "-save-temps="),
    ALIAS("--offload-targets=", FORM_JOINED, "-fopenmp-targets="),
    ALIAS("--cuda-gpu-arch=", FORM_JOINED, "--offload-arch="),
    ALIAS("--no-cuda-gpu-arch=", FORM_JOINED, "--no-offload-arch="),
    ALIAS("--cuda-device-only", FORM_FLAG, "--offload-device-only"),
    ALIAS("--cuda-host-only", FORM_FLAG, "--offload-host-only"),
    ALIAS("--cuda-compile-host-device", FORM_FLAG, "--offload-host-device"),
    ALIAS("-fcuda-rdc", FORM_FLAG, "-fgpu-rdc"),
    ALIAS("-fno-cuda-rdc", FORM_FLAG, "-fno-gpu-rdc"),
    ALIAS("-fcuda-flush-denormals-to-zero", FORM_FLAG, "-fgpu-flush-denormals-to-zero"),
    ALIAS("-fno-cuda-flush-denormals-to-zero", FORM_FLAG, "-fno-gpu-flush-denormals-to-zero"),
    ALIAS("-nocudalib", FORM_FLAG, "-nogpulib"),
    ALIAS("--no-offloadlib", FORM_FLAG, "-nogpulib"),
    ALIAS("-nocudainc", FORM_FLAG, "-nogpuinc"),
    ALIAS("--no-offload-inc", FORM_FLAG, "-nogpuinc"),
    ALIAS("-parallel-jobs=", FORM_JOINED, "--offload-jobs="),
    ALIAS("-coverage", FORM_FLAG, "--coverage"),
    ALIAS("--serialize-diagnostics", FORM_SEPARATE, "-serialize-diagnostics"),
    ALIAS("--library-directory", FORM_SEPARATE, "-L"),
    ALIAS("--library-directory=", FORM_JOINED, "-L"),
    ALIAS("--include", FORM_SEPARATE, "-include"),
    ALIAS("--include=", FORM_JOINED, "-include"),
    ALIAS("-fdiagnostics-color", FORM_FLAG, "-fcolor-diagnostics"),
    ALIAS("-fno-diagnostics-color", FORM_FLAG, "-fno-color-diagnostics"),

    {"-sectobjectsymbols", FORM_TWO_VALUES, 0, NULL, NULL},
    {"-segaddr", FORM_TWO_VALUES, 0, NULL, NULL},
    {"-sectalign", FORM_THREE_VALUES, 0, NULL, NULL},
    {"-sectcreate", FORM_THREE_VALUES, 0, NULL, NULL},
    {"-sectorder", FORM_THREE_VALUES, 0, NULL, NULL},
    {"-segcreate", FORM_THREE_VALUES, 0, NULL, NULL},
    {"-segprot", FORM_THREE_VALUES, 0, NULL, NULL},
};

/* The rest of clang's options whose value is the next word. */
static const char *const separate_options[] = {
    "--CLASSPATH", "--analyzer-output", "--assert", "--bootclasspath", "--classpath", "--config",
    "--define-macro", "--dyld-prefix", "--encoding", "--extdirs", "--for-linker", "--force-link",
    "--imacros", "--include-directory", "--include-directory-after", "--include-prefix",
    "--include-with-prefix", "--include-with-prefix-after", "--include-with-prefix-before",
    "--mhwdiv", "--no-system-header-prefix", "--output-class-directory", "--param", "--prefix",
    "--resource", "--rtlib", "--specs", "--std", "--stdlib", "--sysroot", "--system-header-prefix",
    "--undefine-macro", "--vfsoverlay", "-A", "-B", "-F", "-G", "-T", "-V", "-Xanalyzer",
    "-Xassembler", "-Xclang", "-Xclangas", "-Xcuda-fatbinary", "-Xcuda-ptxas",
    "-Xmicrosoft-visualc-tools-root", "-Xmicrosoft-visualc-tools-version",
    "-Xmicrosoft-windows-sdk-root", "-Xmicrosoft-windows-sdk-version",
    "-Xmicrosoft-windows-sys-root", "-Xpreprocessor", "-Zlinker-input", "-alias_list",
    "-allowable_client", "-arch", "-arch_only", "-b", "-bundle_loader", "-ccc-gcc-name",
    "-ccc-install-dir", "-client_name", "-compatibility_version", "-current_version",
    "-cxx-isystem", "-darwin-target-variant", "-darwin-target-variant-triple", "-dependency-dot",
    "-dependency-file", "-dsym-dir", "-dumpdir", "-dylib_file", "-dylinker_install_name", "-e",
    "-exported_symbols_list", "-fdebug-compilation-dir", "-fexperimental-openacc-macro-override",
    "-filelist", "-fmodule-implementation-of", "-fmodules-user-build-path", "-fnew-alignment",
    "-force_load", "-framework", "-ftrapv-handler", "-gen-cdb-fragment-path", "-hlsl-entry",
    "-iapinotes-modules", "-idirafter", "-iframework", "-iframeworkwithsysroot", "-imacros",
    "-image_base", "-imultilib", "-include", "-include-pch", "-init", "-install_name",
    "-interface-stub-version=", "-iprefix", "-iquote", "-isysroot", "-isystem", "-isystem-after",
    "-ivfsoverlay", "-iwithprefix", "-iwithprefixbefore", "-iwithsysroot", "-lazy_framework",
    "-lazy_library", "-meabi", "-mllvm", "-mmlir", "-module-dependency-dir", "-mthread-model",
    "-multiply_defined", "-multiply_defined_unused", "-object-file-name", "-pagezero_size",
    "-read_only_relocs", "-reexport_framework", "-reexport_library", "-resource-dir", "-rpath",
    "-seg1addr", "-seg_addr_table", "-seg_addr_table_filename", "-segs_read_only_addr",
    "-segs_read_write_addr", "-specs", "-stdlib++-isystem", "-sub_library", "-sub_umbrella", "-u",
    "-umbrella", "-undefined", "-unexported_symbols_list", "-validator-version", "-vfsoverlay",
    "-weak_framework", "-weak_library", "-weak_reference_mismatches", "-z",
};
/* clang-format on */

struct OptionTable {
    GPtrArray *all;
    GHashTable *by_name;
    GPtrArray *prefixes; /* options that a longer word can start with */
};

void option_table_add(OptionTable *table, const Option *option)
{
    if (g_hash_table_contains(table->by_name, option->name))
        return;
    g_hash_table_insert(table->by_name, (void *)option->name, (void *)option);
    g_ptr_array_add(table->all, (void *)option);
    if (option->form == FORM_JOINED || option->form == FORM_JOINED_OR_SEPARATE ||
        option->form == FORM_JOINED_AND_SEPARATE)
        g_ptr_array_add(table->prefixes, (void *)option);
}

OptionTable *option_table_new(Arena *arena)
{
    OptionTable *table = ARENA_NEW(arena, OptionTable);
    *table = (OptionTable){arena_list(arena), arena_table(arena), arena_list(arena)};
    for (size_t i = 0; i < G_N_ELEMENTS(core_options); i++)
        option_table_add(table, &core_options[i]);
    Option *separate = arena_take(arena, g_new0(Option, G_N_ELEMENTS(separate_options)));
    for (size_t i = 0; i < G_N_ELEMENTS(separate_options); i++) {
        separate[i] = (Option){.name = separate_options[i], .form = FORM_SEPARATE};
        option_table_add(table, &separate[i]);
    }
    return table;
}

const Option *option_table_find(const OptionTable *table, const char *name)
{
    return g_hash_table_lookup(table->by_name, name);
}

const Option *option_table_match(const OptionTable *table, const char *word)
{
    const Option *best = option_table_find(table, word);
    if (best)
        return best;
    FOR_EACH (const Option, option, table->prefixes)
        if (option->name[1] == word[1] && g_str_has_prefix(word, option->name) &&
            (!best || strlen(option->name) > strlen(best->name)))
            best = option;
    return best;
}

const GPtrArray *option_table_all(const OptionTable *table)
{
    return table->all;
}
