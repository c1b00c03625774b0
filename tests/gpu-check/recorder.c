/* Preloaded into every process of the run tests while they are packed. A program that uses Vulkan
 * first has its command line recorded, by the script that GANTRY_RECORDER names. */
#include <dlfcn.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

__attribute__((constructor)) static void record(int argc, char **argv, char **environment)
{
    char *script = getenv("GANTRY_RECORDER");
    if (!script || !dlsym(RTLD_DEFAULT, "vkCreateInstance"))
        return;
    char *command[argc + 3];
    command[0] = "python3";
    command[1] = script;
    memcpy(command + 2, argv, (argc + 1) * sizeof *argv);
    pid_t child;
    int status;
    if (posix_spawnp(&child, command[0], NULL, NULL, command, environment) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
        abort();
}
