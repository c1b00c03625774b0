/* Finds HIP and the device libraries, which need not come from the same place. If an option or a
 * variable names a place, only that place is searched. Otherwise the usual roots are tried in turn.
 */
#include "amdgpu.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char *const version_files[] = {"bin/.hipVersion", "share/hip/version"};

static const char *setting(const gantry_call *call, const char *option, const char *variable)
{
    const char *value = call->core->value(call, option) ?: getenv(variable);
    return value && *value ? value : NULL;
}

const char *rocm_given_root(const gantry_call *call)
{
    return setting(call, "--rocm-path=", "ROCM_PATH");
}

/* A link called hipcc may lead to Gantry, or to ccache. */
bool is_real_hipcc(const char *path)
{
    char real[PATH_MAX];
    return path && realpath(path, real) && starts_with(strrchr(real, '/'), "/hipcc");
}

static const char *root_of_hipcc_on_path(const gantry_call *call)
{
    gantry_list *folders = call->core->new_list(call);
    add_parts(call, getenv("PATH") ?: "", ":", folders);
    for (const char *const *folder = call->core->items(folders); *folder; folder++) {
        const char *hipcc = file_in(call, *folder, "hipcc");
        if (is_real_hipcc(hipcc))
            return program_prefix(call, hipcc);
    }
    return NULL;
}

void rocm_add_usual_roots(const gantry_call *call, gantry_list *roots)
{
    call->core->add_all(roots, GANTRY_NAMES(root_of_hipcc_on_path(call)));
    call->core->add_all(roots,
                        GANTRY_NAMES("/opt/rocm", newest_match(call, "/opt", "rocm-[0-9]*")));
    call->core->add_all(roots, GANTRY_NAMES("/usr/local", "/usr"));
}

static const char *const *list_roots(const gantry_call *call)
{
    const gantry_services *core = call->core;
    gantry_list *roots = core->new_list(call);
    if (rocm_given_root(call)) {
        core->add(roots, rocm_given_root(call));
        return core->items(roots);
    }
    /* ROCm's own clang is in ROOT/llvm or ROOT/lib/llvm. */
    const char *prefix = program_prefix(call, core->program(call, "clang")) ?: "";
    for (const char *const *tail = GANTRY_NAMES("/lib/llvm", "/llvm", ""); *tail; tail++) {
        int length = (int)strlen(prefix) - (int)strlen(*tail);
        if (length > 0 && equal(prefix + length, *tail)) {
            core->add_format(roots, "%.*s", length, prefix);
            break;
        }
    }
    rocm_add_usual_roots(call, roots);
    return core->items(roots);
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
    FOR_EACH_NAMED (arg, call, "--rocm-device-lib-path=")
        call->core->add(folders, arg->value);
    add_parts(call, getenv("HIP_DEVICE_LIB_PATH") ?: "", ":", folders);
}

static void add_usual_bitcode_folders(const gantry_call *call, const char *const *roots,
                                      gantry_list *folders)
{
    const gantry_services *core = call->core;
    const char *resources =
        core->value(call, "-resource-dir=") ?: core->value(call, "-resource-dir");
    if (!resources && !rocm_given_root(call))
        resources = compiler_resource_folder(call);
    if (resources)
        core->add_format(folders, "%s/lib/amdgcn/bitcode", resources);
    for (; *roots; roots++) {
        core->add_format(folders, "%s/amdgcn/bitcode", *roots);
        add_library_folders(call, *roots, "/amdgcn/bitcode", folders);
        core->add_format(folders, "%s/lib/llvm/amdgcn/bitcode", *roots);
        /* This is the resource folder of ROCm's own clang, which need not be the one in use. */
        const char *own =
            newest_match(call, core->format(call, "%s/lib/llvm/lib/clang", *roots), "[0-9]*");
        if (own)
            core->add_format(folders, "%s/lib/amdgcn/bitcode", own);
    }
}

const Rocm *rocm_find(const gantry_call *call)
{
    const gantry_services *core = call->core;
    /* The result is kept under the options that decide it, since -Xarch_ can give each target
     * different ones. */
    const char *key = "amdgpu: ROCm";
    FOR_EACH_NAMED (arg, call, "--rocm-path=", "--hip-path=", "--rocm-device-lib-path=")
        key = core->format(call, "%s %s%s", key, arg->name, arg->value);
    Rocm *rocm = core->memory(call, key, sizeof *rocm);
    if (rocm->hip_places)
        return rocm;
    const char *const *roots = list_roots(call);
    find_hip(call, roots, rocm);
    gantry_list *folders = core->new_list(call);
    add_given_bitcode_folders(call, folders);
    if (!*core->items(folders))
        add_usual_bitcode_folders(call, roots, folders);
    rocm->bitcode_places = core->items(folders);
    rocm->bitcode_folder = first_with(call, rocm->bitcode_places, "ocml.bc");
    return rocm;
}

static bool is_same_file(const char *left, const char *right)
{
    struct stat first, second;
    return stat(left, &first) == 0 && stat(right, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Clang searches HIP's folder last, so a HIP in the system's own folders would be compiled in its
 * place. -cxx-isystem comes before those, and still after the user's -I and -isystem. */
void rocm_add_include_args(const gantry_call *call, gantry_list *args)
{
    const gantry_services *core = call->core;
    const char *root = rocm_find(call)->hip_root, *name = "include/hip/hip_version.h";
    core->add_format(args, "--hip-path=%s", root);
    const char *sysroot = core->value(call, "--sysroot=") ?: core->value(call, "--sysroot") ?: "";
    const char *system = core->format(call, "%s/usr", sysroot);
    const char *first =
        find_in(call, GANTRY_NAMES(core->format(call, "%s/local", system), system), name);
    if (!first || has_arg(call, "-nogpuinc") ||
        is_same_file(first, core->format(call, "%s/%s", root, name)))
        return;
    /* /usr/include must stay behind the C++ library's headers, which wrap those of C. */
    if (is_same_file(root, system))
        core->error(call,
                    "the HIP headers in %s/local/include hide those of the chosen ROCm, %s; choose "
                    "%s/local, or remove them",
                    system, root, system);
    core->add_all(args, GANTRY_NAMES("-cxx-isystem", core->format(call, "%s/include", root)));
}

void rocm_check_platform(const gantry_call *call)
{
    const char *platform = getenv("HIP_PLATFORM");
    if (platform && *platform && !equal(platform, "amd") && !equal(platform, "hcc"))
        call->core->error(call,
                          "HIP_PLATFORM is '%s', and Gantry compiles HIP only with AMD's headers; "
                          "set it to 'amd' or unset it, or use that platform's own hipcc",
                          platform);
}
