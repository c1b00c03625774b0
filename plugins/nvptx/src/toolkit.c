/* Finds the CUDA toolkit: where the user says, else around the ptxas on PATH, else where installers
 * and distributions put it. A folder is a toolkit if it has libdevice. */
#include "nvptx.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define OPENMP_RUNTIME "libomptarget-nvptx.bc"

static const char *const usual_roots[] = {"/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda", NULL};

static const char *existing(const gantry_call *call, const char *folder, const char *name)
{
    const char *path = call->core->format(call, "%s/%s", folder, name);
    return access(path, R_OK) == 0 ? path : NULL;
}

/* Follows links to ROOT/bin/program, and gives ROOT. */
static const char *root_of_program(const gantry_call *call, const char *program)
{
    char *real = realpath(program, NULL);
    const char *root = parent_of(call, parent_of(call, real ?: program));
    free(real);
    return root;
}

static const char *find_on_path(const gantry_call *call, const char *variable, const char *name)
{
    const char *found = NULL;
    for (const char *rest = getenv(variable) ?: ""; *rest && !found; rest += *rest == ':') {
        int length = (int)strcspn(rest, ":");
        if (length)
            found = existing(call, call->core->format(call, "%.*s", length, rest), name);
        rest += length;
    }
    return found;
}

static const char *const *candidates(const gantry_call *call, const char *given)
{
    const gantry_services *core = call->core;
    gantry_list *roots = core->new_list(call);
    if (given) {
        core->add(roots, given);
        return core->items(roots);
    }
    const char *ptxas = find_on_path(call, "PATH", "ptxas");
    if (ptxas && !core->value(call, "--cuda-path-ignore-env"))
        core->add(roots, root_of_program(call, ptxas));
    core->add_all(roots, usual_roots);
    return core->items(roots);
}

static int read_version(const char *header)
{
    static const char lead[] = "#define CUDA_VERSION ";
    FILE *file = header ? fopen(header, "re") : NULL;
    if (!file)
        return 0;
    char line[256];
    int version = 0;
    while (!version && fgets(line, sizeof line, file))
        if (strncmp(line, lead, strlen(lead)) == 0)
            version = (int)strtol(line + strlen(lead), NULL, 10);
    fclose(file);
    return version;
}

static void inspect(const gantry_call *call, const char *root, Toolkit *toolkit)
{
    toolkit->libdevice = existing(call, root, "nvvm/libdevice/libdevice.10.bc");
    if (!toolkit->libdevice)
        return;
    toolkit->root = root;
    toolkit->version = read_version(existing(call, root, "include/cuda.h"));
    const char *runtime = existing(call, root, "lib64/libcudart_static.a")
                              ?: existing(call, root, "lib/libcudart_static.a");
    toolkit->library_folder = runtime ? parent_of(call, runtime) : NULL;
}

const Toolkit *toolkit_find(const gantry_call *call)
{
    const gantry_services *core = call->core;
    const char *given = core->value(call, "--cuda-path=");
    if (!given && !core->value(call, "--cuda-path-ignore-env"))
        given = getenv("CUDA_PATH");
    given = given && *given ? given : NULL;
    Toolkit *toolkit =
        core->memory(call, core->format(call, "nvptx toolkit %s", given ?: ""), sizeof *toolkit);
    if (toolkit->places)
        return toolkit;
    for (const char *const *root = candidates(call, given); *root && !toolkit->root; root++) {
        toolkit->places =
            toolkit->places ? core->format(call, "%s, %s", toolkit->places, *root) : *root;
        inspect(call, *root, toolkit);
    }
    return toolkit;
}

bool toolkit_require(const gantry_call *call, const char *what, const char *otherwise)
{
    const Toolkit *toolkit = toolkit_find(call);
    if (!toolkit->root)
        call->core->error(call,
                          "cannot find the CUDA toolkit in %s, which is needed for %s; install it, "
                          "give its root with --cuda-path=, or %s",
                          toolkit->places, what, otherwise);
    return toolkit->root;
}

const char *toolkit_version_text(const gantry_call *call)
{
    int version = toolkit_find(call)->version;
    return version ? call->core->format(call, "%d.%d", version / 1000, version % 1000 / 10)
                   : "unknown";
}

const char *toolkit_cccl(const gantry_call *call)
{
    const char *root = toolkit_find(call)->root;
    return root ? existing(call, root, "include/cccl") : NULL;
}

const char *toolkit_link_stub(const gantry_call *call)
{
    const char *root = toolkit_find(call)->root ?: "";
    /* The second place is Debian's. */
    const char *stub = existing(call, root, "bin/crt/link.stub")
                           ?: existing(call, "/usr/lib/nvidia-cuda-toolkit", "bin/crt/link.stub");
    if (!stub && !call->only_prints)
        call->core->error(call,
                          "cannot find %s/bin/crt/link.stub, which a device link needs; install "
                          "the toolkit's nvcc package",
                          root);
    return stub;
}

const char *toolkit_program(const gantry_call *call, const char *name)
{
    const gantry_services *core = call->core;
    const char *root = toolkit_find(call)->root;
    const char *path = root ? existing(call, root, core->format(call, "bin/%s", name)) : NULL;
    if (path || call->only_prints)
        return path ?: name;
    /* Debian puts the toolkit's programs in /usr/bin, outside its root. */
    return toolkit_require(call, name, "stop at PTX with -S") ? core->program(call, name) : NULL;
}

static const char *clang_root(const gantry_call *call)
{
    return root_of_program(call, call->core->program(call, "clang") ?: "");
}

static const char *find_openmp_runtime(const gantry_call *call)
{
    const char *given = call->core->value(call, "--libomptarget-nvptx-bc-path=");
    if (given)
        return existing(call, given, OPENMP_RUNTIME) ?: access(given, R_OK) == 0 ? given : NULL;
    return find_on_path(call, "LIBRARY_PATH", OPENMP_RUNTIME)
               ?: existing(call, clang_root(call), "lib/nvptx64-nvidia-cuda/" OPENMP_RUNTIME)
                  ?: existing(call, clang_root(call), "lib/" OPENMP_RUNTIME);
}

const char *toolkit_openmp_runtime(const gantry_call *call)
{
    const gantry_services *core = call->core;
    const char *path = find_openmp_runtime(call);
    if (!path)
        core->error(call,
                    "cannot find " OPENMP_RUNTIME ", OpenMP's device runtime for NVIDIA GPUs, in "
                    "%s; install it, give it with --libomptarget-nvptx-bc-path=, or pass -nogpulib",
                    core->value(call, "--libomptarget-nvptx-bc-path=")
                        ?: core->format(call, "%s/lib or LIBRARY_PATH", clang_root(call)));
    return path;
}

void toolkit_describe(const gantry_call *call, gantry_report report, gantry_list *lines)
{
    const gantry_services *core = call->core;
    const Toolkit *toolkit = toolkit_find(call);
    const char *version = toolkit_version_text(call);
    if (report == GANTRY_REPORT_VERBOSE) {
        if (toolkit->root)
            core->add_format(lines, "Found CUDA installation: %s, version %s", toolkit->root,
                             version);
        return;
    }
    if (toolkit->root)
        core->add_format(lines, "CUDA %s: %s", version, toolkit->root);
    else
        core->add_format(
            lines, "missing: the CUDA toolkit, looked for in %s; install it, or set CUDA_PATH",
            toolkit->places);
    const char *runtime = find_openmp_runtime(call);
    if (runtime)
        core->add_format(lines, "OpenMP's device runtime: %s", runtime);
    else
        core->add(lines, "missing: " OPENMP_RUNTIME "; only OpenMP needs it, from LLVM's offload "
                         "runtimes");
    const char *const *gpus = archs_probe(call);
    core->add_format(lines, "GPUs: %s",
                     *gpus ? join(call, " ", gpus)
                           : "none, so name the archs with --offload-arch=");
}
