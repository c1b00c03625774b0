/* The host's toolchain. Clang compiles, and clang's driver links, since it knows the system's
 * start files and libraries. */
#include <gantry/plugin.h>

#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void build_link(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    gantry_list *command = core->command(call, core->program(call, "clang"));
    if (core->value(call, "--target="))
        core->add_format(command, "--target=%s", call->triple);
    if (core->add_link_args(call, step, command))
        core->add(command, "--driver-mode=g++");
    if (core->value(call, "-v"))
        core->add(command, "-v");
    core->add_all(command, GANTRY_NAMES("-Qunused-arguments", "-o", step->output->path));
}

static void build_archive(const gantry_call *call, const gantry_step *step)
{
    const gantry_services *core = call->core;
    gantry_list *command = core->command(call, core->program(call, "llvm-ar"));
    /* Unlike "r", "q" keeps two members of one name. With "L", an input that is a library adds its
     * members rather than itself. */
    core->add_all(command, GANTRY_NAMES("qcsDL", step->output->path));
    for (const gantry_file *const *input = step->inputs; *input; input++)
        if ((*input)->path)
            core->add(command, (*input)->path);
}

static const gantry_tool linker = {sizeof linker, "GNU::Linker", build_link};
static const gantry_tool archiver = {sizeof archiver, "GNU::StaticLibTool", build_archive};

static const gantry_tool *select_tool(const gantry_call *call, gantry_phase phase)
{
    if (phase == GANTRY_PHASE_LINK)
        return &linker;
    return phase == GANTRY_PHASE_ARCHIVE ? &archiver : call->core->clang;
}

/* When OpenMP offloads to the host's processor, the system's linker links the device code. It may
 * be unable to read bitcode, so packages hold objects. */
static gantry_type linkable_type(const gantry_call *call)
{
    (void)call;
    return GANTRY_TYPE_OBJECT;
}

/* A link called clang may well lead to Gantry itself. */
static bool is_compiler(const char *path)
{
    struct stat found, self;
    return access(path, X_OK) == 0 && stat(path, &found) == 0 && S_ISREG(found.st_mode) &&
           (stat("/proc/self/exe", &self) != 0 || self.st_dev != found.st_dev ||
            self.st_ino != found.st_ino);
}

/* Where the user names no clang, the driver chooses one. */
static const char *find_compiler(const gantry_call *call)
{
    const char *folder = call->core->value(call, "--llvm-path=") ?: getenv("GANTRY_LLVM_PATH");
    if (!folder || !*folder)
        return NULL;
    for (const char *const *name = GANTRY_NAMES("clang", "bin/clang"); *name; name++) {
        const char *path = call->core->format(call, "%s/%s", folder, *name);
        if (is_compiler(path))
            return path;
    }
    call->core->error(call, "there is no clang in '%s'; correct --llvm-path= or GANTRY_LLVM_PATH",
                      folder);
    return NULL;
}

static const gantry_toolchain host_elf = {
    .size = sizeof host_elf,
    .name = "host-elf",
    .select_tool = select_tool,
    .linkable_type = linkable_type,
    .find_compiler = find_compiler,
};

const gantry_plugin gantry_plugin_entry = {
    sizeof gantry_plugin_entry,
    GANTRY_ABI_MAJOR,
    GANTRY_ABI_MINOR,
    (const gantry_toolchain *const[]){&host_elf, NULL},
};
