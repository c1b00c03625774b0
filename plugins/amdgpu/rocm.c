/* Finds HIP and the device libraries, which need not come from the same place. If an option or a
 * variable names a place, only that place is searched. Otherwise the usual roots are tried in turn.
 */
#include "amdgpu.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const version_files[] = {"bin/.hipVersion", "share/hip/version"};

static const char *setting(const gantry_call *call, const char *option, const char *variable)
{
    const char *value = call->core->value(call, option) ?: getenv(variable);
    return value && *value ? value : NULL;
}

static void add_newest_in_opt(const gantry_call *call, gantry_list *roots)
{
    glob_t found;
    const char *newest = NULL;
    if (glob("/opt/rocm-[0-9]*", 0, NULL, &found) == 0)
        for (char **path = found.gl_pathv; *path; path++)
            if (!newest || strverscmp(*path, newest) > 0)
                newest = *path;
    if (newest)
        call->core->add(roots, newest);
    globfree(&found);
}

/* The folder above clang's bin. */
static const char *compiler_prefix(const gantry_call *call)
{
    char path[PATH_MAX];
    const char *clang = call->core->program(call, "clang");
    if (!clang || !realpath(clang, path))
        return "/usr";
    for (int level = 0; level < 2 && strrchr(path, '/'); level++)
        *strrchr(path, '/') = '\0';
    return call->core->format(call, "%s", path);
}

static const char *const *list_roots(const gantry_call *call, const char *prefix)
{
    const gantry_services *core = call->core;
    gantry_list *roots = core->new_list(call);
    const char *given = setting(call, "--rocm-path=", "ROCM_PATH");
    if (given) {
        core->add(roots, given);
        return core->items(roots);
    }
    /* ROCm's own clang is in ROOT/llvm or ROOT/lib/llvm. */
    for (const char *const *tail = GANTRY_NAMES("/lib/llvm", "/llvm", ""); prefix && *tail;
         tail++) {
        int length = (int)strlen(prefix) - (int)strlen(*tail);
        if (length > 0 && equal(prefix + length, *tail)) {
            core->add_format(roots, "%.*s", length, prefix);
            break;
        }
    }
    core->add(roots, "/opt/rocm");
    add_newest_in_opt(call, roots);
    core->add_all(roots, GANTRY_NAMES("/usr/local", "/usr"));
    return core->items(roots);
}

const char *rocm_find_compiler(const gantry_call *call)
{
    const char *const *roots = list_roots(call, NULL);
    return find_in(call, roots, "llvm/bin/clang") ?: find_in(call, roots, "lib/llvm/bin/clang");
}

static void add_library_folders(const gantry_call *call, const char *root, const char *tail,
                                gantry_list *folders)
{
    /* A direct compile has no host triple, so it uses the one that Gantry was built for. */
    const char *triple = call->model == GANTRY_MODEL_DIRECT ? MACHINE_TRIPLE : call->host_triple;
    int length = (int)strcspn(triple, "-");
    call->core->add_format(folders, "%s/lib%s", root, tail);
    call->core->add_format(folders, "%s/lib64%s", root, tail);
    call->core->add_format(folders, "%s/lib/%.*s-linux-gnu%s", root, length, triple, tail);
}

static bool read_version(const gantry_call *call, const char *path, Rocm *rocm)
{
    static const char *const keys[] = {
        "HIP_VERSION_MAJOR=", "HIP_VERSION_MINOR=", "HIP_VERSION_PATCH="};
    long numbers[COUNT(keys)] = {0};
    char line[256];
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    while (fgets(line, sizeof line, file))
        for (size_t i = 0; i < COUNT(keys); i++)
            if (strncmp(line, keys[i], strlen(keys[i])) == 0)
                numbers[i] = strtol(line + strlen(keys[i]), NULL, 10) % 1000000;
    fclose(file);
    rocm->hip_version = (int)HIP_VERSION(numbers[0], numbers[1]);
    rocm->hip_version_text =
        call->core->format(call, "%ld.%ld.%ld", numbers[0], numbers[1], numbers[2]);
    return true;
}

static void find_hip(const gantry_call *call, const char *const *roots, Rocm *rocm)
{
    const gantry_services *core = call->core;
    const char *given = core->value(call, "--hip-path=");
    /* As in clang, HIP_PATH gives way to --rocm-path=. */
    if (!given && !has_arg(call, "--rocm-path="))
        given = setting(call, "--hip-path=", "HIP_PATH");
    gantry_list *places = core->new_list(call);
    core->add_all(places, given ? GANTRY_NAMES(given) : roots);
    rocm->hip_places = core->items(places);
    for (const char *const *root = rocm->hip_places; *root && !rocm->hip_root; root++)
        for (size_t i = 0; i < COUNT(version_files) && !rocm->hip_root; i++)
            if (read_version(call, core->format(call, "%s/%s", *root, version_files[i]), rocm))
                rocm->hip_root = *root;
    if (!rocm->hip_root)
        return;
    const char *claimed = core->value(call, "--hip-version=");
    if (claimed) {
        const char *minor = strchr(claimed, '.') ?: ".";
        rocm->hip_version =
            (int)HIP_VERSION(strtol(claimed, NULL, 10) % 1000, strtol(minor + 1, NULL, 10) % 100);
        rocm->hip_version_text = claimed;
    }
    gantry_list *folders = core->new_list(call);
    add_library_folders(call, rocm->hip_root, "", folders);
    rocm->library_folder = first_with(call, core->items(folders), "libamdhip64.so");
}

static void add_given_bitcode_folders(const gantry_call *call, gantry_list *folders)
{
    FOR_EACH_ARG (arg, call)
        if (equal(arg->name, "--rocm-device-lib-path="))
            call->core->add(folders, arg->value);
    add_parts(call, getenv("HIP_DEVICE_LIB_PATH") ?: "", ":", folders);
}

static void add_usual_bitcode_folders(const gantry_call *call, const char *const *roots,
                                      const char *prefix, gantry_list *folders)
{
    const gantry_services *core = call->core;
    const char *resources =
        core->value(call, "-resource-dir=") ?: core->value(call, "-resource-dir");
    bool root_given = setting(call, "--rocm-path=", "ROCM_PATH");
    if (resources || !root_given)
        core->add_format(folders, "%s/lib/amdgcn/bitcode",
                         resources
                             ?: core->format(call, "%s/lib/clang/" GANTRY_LLVM_MAJOR, prefix));
    for (; *roots; roots++) {
        core->add_format(folders, "%s/amdgcn/bitcode", *roots);
        add_library_folders(call, *roots, "/amdgcn/bitcode", folders);
        core->add_format(folders, "%s/lib/llvm/amdgcn/bitcode", *roots);
        core->add_format(folders, "%s/lib/llvm/lib/clang/" GANTRY_LLVM_MAJOR "/lib/amdgcn/bitcode",
                         *roots);
    }
}

const Rocm *rocm_find(const gantry_call *call)
{
    const gantry_services *core = call->core;
    gantry_list *folders = core->new_list(call);
    add_given_bitcode_folders(call, folders);
    /* The result is kept under the options that decide it, since -Xarch_ can give each target
     * different ones. */
    const char *key =
        core->format(call, "amdgpu: %s|%s|%s", core->value(call, "--rocm-path=") ?: "",
                     core->value(call, "--hip-path=") ?: "", join(call, "|", core->items(folders)));
    Rocm *rocm = core->memory(call, key, sizeof *rocm);
    if (rocm->hip_places)
        return rocm;
    const char *prefix = compiler_prefix(call);
    const char *const *roots = list_roots(call, prefix);
    find_hip(call, roots, rocm);
    if (!*core->items(folders))
        add_usual_bitcode_folders(call, roots, prefix, folders);
    rocm->bitcode_places = core->items(folders);
    rocm->bitcode_folder = first_with(call, rocm->bitcode_places, "ocml.bc");
    return rocm;
}
