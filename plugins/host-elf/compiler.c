/* Finds clang: where the user says, else in the places where distributions keep this version. */
#include "compiler.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAJOR GANTRY_LLVM_MAJOR

static const char *const versioned_folders[] = {
    "/usr/lib/llvm-" MAJOR "/bin",  /* Debian, Ubuntu */
    "/usr/lib64/llvm" MAJOR "/bin", /* Fedora */
    "/usr/lib/llvm/" MAJOR "/bin",  /* Gentoo */
    "/usr/lib/llvm" MAJOR "/bin",   /* Arch, Alpine */
};

/* A link called clang may well lead to Gantry itself. */
static const char *compiler_in(const gantry_call *call, const char *folder, size_t length,
                               const char *name)
{
    const char *path = call->core->format(call, "%.*s/%s", (int)length, folder, name);
    struct stat found, self;
    if (access(path, X_OK) != 0 || stat(path, &found) != 0 || !S_ISREG(found.st_mode))
        return NULL;
    bool is_self = stat("/proc/self/exe", &self) == 0 && self.st_dev == found.st_dev &&
                   self.st_ino == found.st_ino;
    return is_self ? NULL : path;
}

static const char *compiler_on_path(const gantry_call *call, const char *name)
{
    const char *found = NULL;
    for (const char *folder = getenv("PATH") ?: ""; *folder && !found; folder += *folder == ':') {
        size_t length = strcspn(folder, ":");
        if (*folder == '/')
            found = compiler_in(call, folder, length, name);
        folder += length;
    }
    return found;
}

const char *compiler_find(const gantry_call *call)
{
    const char *given = call->core->value(call, "--llvm-path=") ?: getenv("GANTRY_LLVM_PATH");
    const char *found = NULL;
    if (given && *given) {
        found = compiler_in(call, given, strlen(given), "clang")
                    ?: compiler_in(call, given, strlen(given), "bin/clang");
        if (!found)
            call->core->error(
                call, "there is no clang in '%s'; correct --llvm-path= or GANTRY_LLVM_PATH", given);
        return found;
    }
    for (size_t i = 0; !found && i < sizeof versioned_folders / sizeof *versioned_folders; i++)
        found = compiler_in(call, versioned_folders[i], strlen(versioned_folders[i]), "clang");
    return found ?: compiler_on_path(call, "clang-" MAJOR) ?: compiler_on_path(call, "clang");
}

void compiler_describe(const gantry_call *call, gantry_report report, gantry_list *lines)
{
    const gantry_services *core = call->core;
    const char *clang = report == GANTRY_REPORT_DOCTOR ? core->program(call, "clang") : NULL;
    if (!clang)
        return;
    gantry_list *answer = core->new_list(call);
    core->probe(call, GANTRY_NAMES(clang, "--version"), answer);
    const char *version = core->items(answer)[0] ?: "it does not run";
    core->add_format(lines, "compiler: %s (%s)", clang, version);
    if (!strstr(version, "version " MAJOR "."))
        core->add(lines, "missing: clang " MAJOR "; install it (Debian: clang-" MAJOR
                         "), or set GANTRY_LLVM_PATH");
}
