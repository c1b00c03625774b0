/* Looking for files, and joining and splitting texts. */
#include "amdgpu.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define AFTER_BYTES 4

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

const char *newest_match(const gantry_call *call, const char *folder, const char *pattern)
{
    DIR *listing = folder ? opendir(folder) : NULL;
    if (!listing)
        return NULL;
    const char *newest = NULL;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fnmatch(pattern, entry->d_name, 0) == 0 &&
            (!newest || strverscmp(entry->d_name, newest) > 0))
            newest = call->core->format(call, "%s", entry->d_name);
    closedir(listing);
    return newest ? call->core->format(call, "%s/%s", folder, newest) : NULL;
}

/* Copies the few bytes that follow the text into `after`. */
static bool search_file(const char *path, const char *text, char after[static AFTER_BYTES])
{
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    char *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (data == MAP_FAILED)
        return false;
    const char *found = memmem(data, size, text, strlen(text));
    size_t start = found ? (size_t)(found - data) + strlen(text) : size;
    memcpy(after, data + start, size - start < AFTER_BYTES ? size - start : AFTER_BYTES);
    munmap(data, size);
    return found;
}

int number_in_file(const char *path, const char *text)
{
    char digits[AFTER_BYTES + 1] = "";
    search_file(path, text, digits);
    return (int)strtol(digits, NULL, 10);
}

/* Every target asks the same questions, so each answer is kept. */
bool file_mentions(const gantry_call *call, const char *folder, const char *name, const char *text)
{
    enum { UNKNOWN, NO, YES };
    const char *key = call->core->format(call, "amdgpu: %s in %s/%s", text, folder ?: "", name);
    int *answer = call->core->memory(call, key, sizeof *answer);
    if (*answer == UNKNOWN && folder)
        *answer = search_file(call->core->format(call, "%s/%s", folder, name), text,
                              (char[AFTER_BYTES]){0})
                      ? YES
                      : NO;
    return *answer == YES;
}

const char *program_prefix(const gantry_call *call, const char *program)
{
    char path[PATH_MAX];
    if (!program || !realpath(program, path))
        return NULL;
    for (int level = 0; level < 2 && strrchr(path, '/'); level++)
        *strrchr(path, '/') = '\0';
    return call->core->format(call, "%s", path);
}

bool is_one_of(const char *text, const char *const *texts)
{
    while (*texts && !equal(text, *texts))
        texts++;
    return *texts;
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
