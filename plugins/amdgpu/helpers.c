/* Looking for files, and joining and splitting texts. */
#include "amdgpu.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

const char *file_in(const gantry_call *call, const char *folder, const char *name)
{
    const char *path = folder ? call->core->format(call, "%s/%s", folder, name) : NULL;
    return path && access(path, F_OK) == 0 ? path : NULL;
}

const char *first_with(const gantry_call *call, const char *const *folders, const char *name)
{
    while (*folders && !file_in(call, *folders, name))
        folders++;
    return *folders;
}

const char *find_in(const gantry_call *call, const char *const *folders, const char *name)
{
    return file_in(call, first_with(call, folders, name), name);
}

static bool search_file(const char *path, const char *text)
{
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (data == MAP_FAILED)
        return false;
    bool found = memmem(data, size, text, strlen(text));
    munmap(data, size);
    return found;
}

/* Every target asks the same questions, so each answer is kept. */
bool file_mentions(const gantry_call *call, const char *path, const char *text)
{
    enum { UNKNOWN, NO, YES };
    const char *key = call->core->format(call, "amdgpu: %s in %s", text, path);
    int *answer = call->core->memory(call, key, sizeof *answer);
    if (*answer == UNKNOWN)
        *answer = search_file(path, text) ? YES : NO;
    return *answer == YES;
}

const char *join(const gantry_call *call, const char *separator, const char *const *texts)
{
    const char *joined = *texts ?: "";
    for (; texts[0] && texts[1]; texts++)
        joined = call->core->format(call, "%s%s%s", joined, separator, texts[1]);
    return joined;
}

void add_parts(const gantry_call *call, const char *text, const char *separator, gantry_list *list)
{
    while (*(text += strspn(text, separator))) {
        int length = (int)strcspn(text, separator);
        call->core->add_format(list, "%.*s", length, text);
        text += length;
    }
}
