/* Small functions on texts and arguments that the plugin's files share. */
#include "nvptx.h"

#include <stdio.h>
#include <stdlib.h>

bool is_one_of(const char *text, const char *const *texts)
{
    for (; *texts; texts++)
        if (equal(text, *texts))
            return true;
    return false;
}

const char *join(const gantry_call *call, const char *separator, const char *const *texts)
{
    char *buffer = NULL;
    size_t size;
    FILE *stream = open_memstream(&buffer, &size);
    for (const char *const *text = texts; stream && *text; text++)
        fprintf(stream, "%s%s", text == texts ? "" : separator, *text);
    if (!stream || fclose(stream) != 0)
        call->core->error(call, "out of memory");
    const char *joined = call->core->format(call, "%s", buffer ?: "");
    free(buffer);
    return joined;
}

const char *extension_of(const char *path)
{
    const char *name = strrchr(path, '/') ?: path;
    /* A shared library's name may go on with a version, as in libm.so.6. */
    return strstr(name, ".so.") ? ".so" : strrchr(name, '.') ?: "";
}

const char *parent_of(const gantry_call *call, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? call->core->format(call, "%.*s", (int)(slash - path), path) : ".";
}

void add_once(const gantry_call *call, gantry_list *list, const char *text)
{
    if (!is_one_of(text, call->core->items(list)))
        call->core->add(list, text);
}

void add_values(const gantry_call *call, const char *name, gantry_list *list)
{
    for (const gantry_arg *const *arg = call->args; *arg; arg++)
        if (is_named(*arg, name))
            call->core->add(list, (*arg)->value);
}

bool uses_new_driver(const gantry_call *call)
{
    return call->core->flag(call, "--offload-new-driver", "--no-offload-new-driver",
                            call->core->compiler_major(call) >= 20);
}

bool leaves_packages(const gantry_call *call)
{
    return call->relocatable && uses_new_driver(call);
}
