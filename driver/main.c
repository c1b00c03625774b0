#include "driver.h"
#include "formats/builtins.h"

#include <fcntl.h>
#include <signal.h>

/* If a standard stream were closed, the next file that is opened would get its descriptor. */
static void open_standard_streams(void)
{
    for (int stream = 0; stream < 3; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

static bool run(Driver *driver, Words argv, GError **error)
{
    Arena *arena = driver->arena;
    if (argv[1] && g_str_has_prefix(argv[1], BUILTIN_PREFIX))
        return builtin_run(arena, argv + 1, error);
    if (!(driver->self = arena_take(arena, g_file_read_link("/proc/self/exe", error))))
        return false;
    driver->own_folder = arena_take(
        arena, g_canonicalize_filename(GANTRY_PLUGINS_FROM_BIN, path_folder(arena, driver->self)));
    bool succeeded;
    if (!command_line_read(driver, argv, error))
        return false;
    if (driver->is_answered)
        return true;
    return report_if_asked(driver, &succeeded, error) ? succeeded : build_run(driver, error);
}

int main(int argc, char **argv)
{
    open_standard_streams();
    g_autoptr(GError) error = NULL;
    /* The arena lasts until the exit, since freeing a large plan would only cost time. */
    static Driver driver;
    driver.arena = arena_new();
    bool succeeded = argc > 0 && run(&driver, (Words)argv, &error);
    queries_finish(driver.queries);
    if (error)
        message_print(driver.colour, "error", error->message);
    /* The caller should see the signal that it sent. */
    if (driver.signal)
        raise(driver.signal);
    return succeeded ? 0 : 1;
}
