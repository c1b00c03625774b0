/* Splits a command line as nvcc does. */
#include "nvcc.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* Counted over all options files of a command, since one can name itself or another many times. */
#define FILE_LIMIT 100
#define BYTE_LIMIT ((size_t)16 << 20)

typedef struct {
    Command *command;
    const char *const *only;
    Setting **end; /* of the command's settings */
    size_t count;
    unsigned files_read;
    size_t bytes_read;
    bool failed;
} Parser;

/* Stands for an option that is not in the table, until it is known whether nvcc would forward it.
 */
static const NvccOption unknown = {"", "", FLAG, BY_NAME, NULL, NULL};

#define REFUSE(parser, ...)                                                                        \
    ((parser)->failed = true,                                                                      \
     (parser)->command->call->core->error((parser)->command->call, __VA_ARGS__))

static void parse_words(Parser *parser, const char *const *words);

/* `value` is set to what follows the option's name in the word, or to NULL if nothing does. */
static const NvccOption *find_option(const char *word, const char **value)
{
    size_t length = strcspn(word, "=");
    for (const NvccOption *option = nvcc_options; option->name; option++) {
        const char *name = word[1] == '-' ? option->name : option->short_name;
        if (strlen(name) == length && strncmp(word, name, length) == 0) {
            *value = word[length] ? word + length + 1 : NULL;
            return option;
        }
    }
    /* Only these take a value with no '=', as in -DNAME and -O3. */
    if (!strchr("DILOUlt", word[1]))
        return NULL;
    const NvccOption *option = find_option((char[]){'-', word[1], '\0'}, value);
    *value = word + 2;
    return option;
}

static bool is_allowed(const char *value, const char *allowed)
{
    size_t length = strlen(value);
    if (equal(allowed, "#"))
        return length && strspn(value, "0123456789") == length;
    for (; *allowed; allowed += strspn(allowed, " ")) {
        if (strcspn(allowed, " ") == length && strncmp(allowed, value, length) == 0)
            return true;
        allowed += strcspn(allowed, " ");
    }
    return false;
}

static void read_options_file(Parser *parser, const char *path)
{
    const gantry_call *call = parser->command->call;
    if (++parser->files_read > FILE_LIMIT) {
        REFUSE(parser, "more than %d options files at '%s'; does it name itself?", FILE_LIMIT,
               path);
        return;
    }
    size_t room = BYTE_LIMIT - parser->bytes_read;
    FILE *file = fopen(path, "re");
    char *text = file ? calloc(room + 2, 1) : NULL;
    size_t size = text ? fread(text, 1, room + 1, file) : 0;
    gantry_list *words = call->core->new_list(call);
    if (!text || ferror(file))
        REFUSE(parser, "cannot read options file '%s': %s", path, strerror(errno));
    else if (size > room)
        REFUSE(parser, "options files hold more than %zu MiB at '%s'", BYTE_LIMIT >> 20, path);
    else if (strlen(text) < size)
        REFUSE(parser, "%s: a NUL byte; save the file as UTF-8", path);
    else
        call->core->split(call, path, text + (starts_with(text, "\xEF\xBB\xBF") ? 3 : 0), words);
    free(text);
    if (file)
        fclose(file);
    parser->bytes_read += size;
    parse_words(parser, call->core->items(words));
}

static void add_setting(Parser *parser, const NvccOption *option, const char *spelling,
                        const char *value)
{
    const gantry_call *call = parser->command->call;
    if (option->allowed && !is_allowed(value, option->allowed)) {
        REFUSE(parser, "invalid value '%s' for '%s'; give %s%s", value, spelling,
               equal(option->allowed, "#") ? "a number" : "one of: ",
               equal(option->allowed, "#") ? "" : option->allowed);
    } else if (equal(option->name, "--options-file")) {
        read_options_file(parser, value);
    } else {
        const char *key = call->core->format(call, "nvptx setting %zu", parser->count++);
        Setting *setting = *parser->end = call->core->memory(call, key, sizeof *setting);
        *setting = (Setting){option, value, spelling, NULL};
        parser->end = &setting->next;
    }
}

/* A comma divides items unless it is between double quotes. A backslash makes the next character
 * a plain one. */
static const char *const *split_list(const gantry_call *call, const char *text, bool keep_quotes)
{
    gantry_list *items = call->core->new_list(call);
    char *item = malloc(strlen(text) + 1);
    for (bool quoted = false; item && *text; text += *text == ',') {
        size_t length = 0;
        for (; *text && (quoted || *text != ','); text++) {
            quoted ^= *text == '"';
            if (*text == '\\' && text[1])
                item[length++] = *++text;
            else if (*text != '"' || keep_quotes)
                item[length++] = *text;
        }
        if (length)
            call->core->add_format(items, "%.*s", (int)length, item);
    }
    free(item);
    return call->core->items(items);
}

static const char *const *values_of(const gantry_call *call, Form form, const char *spelling,
                                    const char *text)
{
    gantry_list *values = call->core->new_list(call);
    if (form == LIST || form == PATHS)
        return split_list(call, text, form == LIST);
    /* nvcc writes the items into a command for the shell, which splits them again. */
    if (form == ARGUMENTS)
        call->core->split(call, spelling, join(call, " ", split_list(call, text, true)), values);
    else
        call->core->add(values, text);
    return call->core->items(values);
}

/* Parses the option that starts at `words`, and gives the number of words that it takes. */
static size_t parse_option(Parser *parser, const char *const *words)
{
    const gantry_call *call = parser->command->call;
    const char *value;
    const NvccOption *option = find_option(words[0], &value);
    if (!option) {
        add_setting(parser, &unknown, words[0], words[0]);
        return 1;
    }
    size_t length = value ? (size_t)(value - words[0]) - (value[-1] == '=') : strlen(words[0]);
    const char *spelling = call->core->format(call, "%.*s", (int)length, words[0]);
    bool takes_next = option->form != FLAG && !value;
    if (option->use == REFUSED)
        REFUSE(parser, "nvcc's option '%s' is not supported: %s", spelling, option->text);
    else if (option->form == FLAG && value)
        REFUSE(parser, "'%s' takes no value", spelling);
    else if (takes_next && !words[1])
        REFUSE(parser, "argument to '%s' is missing", spelling);
    if (parser->failed)
        return 1;
    value = takes_next ? words[1] : value ?: "";
    for (const char *const *item = values_of(call, option->form, spelling, value);
         *item && !parser->failed; item++)
        add_setting(parser, option, spelling, *item);
    return 1 + takes_next;
}

/* In a command for clang: whether the word starts one of the options that are taken from nvcc. */
static bool is_taken(const Parser *parser, const char *const *words)
{
    size_t length = strcspn(words[0], "=");
    /* Clang has a -G of its own, for small data, which a number follows. */
    if (equal(words[0], "-G") && words[1] && is_allowed(words[1], "#"))
        return false;
    /* Its -arch names a processor of Apple's, such as arm64. */
    if (equal(words[0], "-arch") && words[1] && !starts_with(words[1], "sm_") &&
        !archs_is_virtual(words[1]) &&
        !is_one_of(words[1], GANTRY_NAMES("all", "all-major", "native")))
        return false;
    for (const char *const *name = parser->only; *name; name++)
        if (strlen(*name) == length && strncmp(*name, words[0], length) == 0)
            return true;
    return false;
}

static void parse_words(Parser *parser, const char *const *words)
{
    const Command *command = parser->command;
    while (*words && !parser->failed) {
        if (parser->only ? is_taken(parser, words) : words[0][0] == '-' && words[0][1]) {
            words += parse_option(parser, words);
            continue;
        }
        /* What follows clang's -Xcuda-ptxas, say, is its value, whatever it looks like. */
        bool has_value = parser->only && starts_with(*words, "-X") && words[1];
        for (int count = 1 + has_value; count--; words++)
            if (**words)
                command->call->core->add(command->others, *words);
    }
}

static void forward_unknown_options(Parser *parser)
{
    const Command *command = parser->command;
    const char *unused;
    const NvccOption *forwarder = NULL;
    if (command_last(command,
                     GANTRY_NAMES("--forward-unknown-to-host-compiler", "--forward-unknown-opts")))
        forwarder = find_option("-Xcompiler", &unused);
    else if (command_value(command, "--forward-unknown-to-host-linker"))
        forwarder = find_option("-Xlinker", &unused);
    for (Setting *setting = command->settings; setting && !parser->failed;
         setting = setting->next) {
        if (setting->option == &unknown && forwarder)
            setting->option = forwarder;
        else if (setting->option == &unknown)
            REFUSE(parser,
                   "nvcc has no option '%s'; if it is the host compiler's, write '-Xcompiler %s'",
                   setting->value, setting->value);
    }
}

static void parse_variable(Parser *parser, const char *name)
{
    const gantry_call *call = parser->command->call;
    gantry_list *words = call->core->new_list(call);
    if (!parser->only)
        call->core->split(call, name, getenv(name), words);
    parse_words(parser, call->core->items(words));
}

bool command_parse(Command *command, const char *const *words, const char *const *only)
{
    Parser parser = {.command = command, .only = only, .end = &command->settings};
    command->others = command->call->core->new_list(command->call);
    parse_variable(&parser, "NVCC_PREPEND_FLAGS");
    parse_words(&parser, words);
    parse_variable(&parser, "NVCC_APPEND_FLAGS");
    forward_unknown_options(&parser);
    return !parser.failed;
}

const Setting *command_last(const Command *command, const char *const *names)
{
    const Setting *last = NULL;
    for (const Setting *setting = command->settings; setting; setting = setting->next)
        if (is_one_of(setting->option->name, names))
            last = setting;
    return last;
}

const char *command_value(const Command *command, const char *name)
{
    const Setting *setting = command_last(command, GANTRY_NAMES(name));
    return setting ? setting->value : NULL;
}
