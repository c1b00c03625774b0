/* What nvcc gives its host compiler. Here clang compiles the host's code too.
 *
 * nvcc runs that compiler's preprocessor on the device's code as well, but lets it generate only
 * the host's. So -Xcompiler -DNAME must reach both sides, and -Xcompiler -ffast-math only one. */
#include "nvcc.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>

/* Options that start with these reach both sides. */
static const char *const shared_prefixes[] = {
    /* The preprocessor's, and those that say where headers are. */
    "-D",
    "-U",
    "-I",
    "-i",
    "-M",
    "-nostd",
    "--sysroot",
    "--gcc-",
    "-stdlib=",
    "-pthread",
    "-fopenmp",
    "-ffile-prefix-map=",
    "-fmacro-prefix-map=",
    /* Messages, and options for the driver or the linker. */
    "-W",
    "-w",
    "-v",
    "-pedantic",
    "-fdiagnostics-",
    "-fsyntax-only",
    "-X",
    "-save-temps",
    "--version",
    "-dump",
    "-print-",
    /* Those that decide what the source means, on which the two sides must agree. */
    "-std=",
    "-fexceptions",
    "-fno-exceptions",
    "-frtti",
    "-fno-rtti",
    "-fsigned-char",
    "-funsigned-char",
    "-fshort-",
    "-fpack-struct",
    "-fpermissive",
    "-fms-",
    "-fchar8_t",
    "-fno-char8_t",
    "-fconstexpr-",
    "-ftemplate-",
    "-fbracket-depth",
    "-fno-operator-names",
    "-fcoroutines",
    "-faligned-new",
    "-fsized-deallocation",
    /* Clang keeps these from the device's code by itself, but needs them to parse the host's. */
    "-m",
    NULL,
};

void host_add_word(const Command *command, const char *word, gantry_list *words)
{
    if (command->offloads)
        command->call->core->add(words, "-Xarch_host");
    command->call->core->add(words, word);
}

static bool is_shared(const char *word)
{
    for (const char *const *prefix = shared_prefixes; *prefix; prefix++)
        if (starts_with(word, *prefix))
            return true;
    return false;
}

void host_add_compiler_options(const Command *command, gantry_list *words)
{
    const gantry_services *core = command->call->core;
    gantry_list *list = core->new_list(command->call);
    FOR_EACH_SETTING (setting, command, "--compiler-options")
        core->add(list, setting->value);
    for (const char *const *word = core->items(list); *word; word++) {
        /* -Xarch_host takes one word, so an option whose value is the next word goes to both. */
        bool has_value = word[1] && (*word[1] != '-' || starts_with(*word, "-X"));
        if (has_value || **word != '-' || is_shared(*word))
            core->add(words, *word);
        else
            host_add_word(command, *word, words);
        if (has_value)
            core->add(words, *++word);
    }
}

const char *host_compiler(const Command *command)
{
    const char *given = command_value(command, "--compiler-bindir");
    if (!given && command->is_nvcc)
        given = getenv("NVCC_CCBIN");
    if (!given || !*given)
        return NULL;
    struct stat status;
    bool is_folder = stat(given, &status) == 0 && S_ISDIR(status.st_mode);
    return is_folder ? command->call->core->format(command->call, "%s/g++", given) : given;
}

void host_add_toolchain(const Command *command, gantry_list *words)
{
    const gantry_call *call = command->call;
    const gantry_services *core = call->core;
    const char *compiler = host_compiler(command);
    gantry_list *answer = core->new_list(call);
    if (!compiler)
        return;
    if (!core->probe(call, GANTRY_NAMES(compiler, "-print-file-name=crtbegin.o"), answer)) {
        core->error(call, "cannot run the host compiler '%s'; correct -ccbin or NVCC_CCBIN",
                    compiler);
        return;
    }
    /* GCC keeps that file in lib/gcc/TRIPLE/VERSION. A compiler with no GCC has nothing to add. */
    const char *file = core->items(answer)[0] ?: "";
    if (*file != '/')
        return;
    const char *folder = parent_of(call, file);
    const char *triple = strrchr(parent_of(call, folder), '/');
    core->add_format(words, "--gcc-install-dir=%s", folder);
    struct utsname machine;
    if (triple && strstr(triple, "-linux") && uname(&machine) == 0 &&
        !starts_with(triple + 1, machine.machine))
        core->add_format(words, "--target=%s", triple + 1);
}
