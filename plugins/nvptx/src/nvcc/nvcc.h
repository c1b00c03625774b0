/* gantry-nvcc: turns a command line for nvcc into one for the driver.
 *
 * options.c has the table of nvcc's options, and parse.c splits a command by it. translate.c writes
 * the driver's command, with the help of gencode.c for the archs and host.c for what nvcc would
 * give its host compiler. reports.c prints what build systems ask nvcc about itself. */
#ifndef GANTRY_NVPTX_NVCC_H
#define GANTRY_NVPTX_NVCC_H

#include "../nvptx.h"

/* How an option takes its value. Any value may follow an '=' or be the next word. */
typedef enum {
    FLAG,      /* it has none */
    SINGLE,    /* only the last one counts */
    EACH,      /* every one counts */
    LIST,      /* commas divide it into items */
    PATHS,     /* a list whose items lose their double quotes */
    ARGUMENTS, /* a list for another program, which spaces divide further */
} Form;

/* What becomes of an option. */
typedef enum {
    /* The row's `text` has the driver's words, with % for the value. They are meant for: */
    ALL_CODE,
    HOST_CODE,
    DEVICE_CODE,
    CUDA_SOURCES,
    DEVICE_LINK,
    /* The others: */
    BY_NAME, /* code that asks for the option by its name translates it */
    NO_NEED, /* it changes nothing in what clang makes */
    REFUSED, /* `text` says why */
} Use;

typedef struct {
    const char *name;       /* --generate-code */
    const char *short_name; /* -gencode */
    Form form;
    Use use;
    const char *text;
    const char *allowed; /* the values, with spaces between; "#" for a number; NULL for any */
} NvccOption;

/* Ends in a row with no name. */
extern const NvccOption nvcc_options[];

/* An option with one value, or with one item of its list. */
typedef struct Setting {
    const NvccOption *option;
    const char *value;
    const char *spelling; /* for messages */
    struct Setting *next;
} Setting;

typedef struct {
    const gantry_call *call;
    /* False when the program stands in for clang, and takes only a few of nvcc's options. */
    bool is_nvcc;
    Setting *settings; /* in the order given */
    /* nvcc's input files. For clang, all words that are not nvcc's options. */
    gantry_list *others;
    /* Whether the driver will compile CUDA or link, rather than hand the command to clang. */
    bool offloads;
} Command;

/* parse.c */
/* `only` lists the spellings to take, or is NULL for all. Gives false after an error. */
bool command_parse(Command *command, const char *const *words, const char *const *only);
/* The last setting that has one of these long names, or NULL. */
const Setting *command_last(const Command *command, const char *const *names);
/* The last value of the option with this long name: "" for a flag, NULL if it is not given. */
const char *command_value(const Command *command, const char *name);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_SETTING(setting, command, long_name)                                              \
    for (const Setting *setting = (command)->settings; setting; setting = setting->next)           \
        if (equal(setting->option->name, long_name))
/* NOLINTEND(bugprone-macro-parentheses) */

/* gencode.c */
/* What the command makes of the device code. */
typedef enum { AS_FAT_BINARY, AS_CUBIN, AS_PTX } DeviceOutput;
void gencode_add_words(const Command *command, DeviceOutput output, gantry_list *words);
/* The archs that both the toolkit and clang know, without those that end in a letter. */
const char *const *gencode_supported(const gantry_call *call);

/* host.c */
/* Adds an option that is to change only the host's code. */
void host_add_word(const Command *command, const char *word, gantry_list *words);
/* Adds what -Xcompiler gives. */
void host_add_compiler_options(const Command *command, gantry_list *words);
/* The program that -ccbin names, or NULL. */
const char *host_compiler(const Command *command);
/* Makes clang use that compiler's C++ library and target. */
void host_add_toolchain(const Command *command, gantry_list *words);

/* reports.c */
/* If the command only asks for a report, adds its lines and gives true. */
bool reports_answer(const Command *command, gantry_list *lines);
/* The lines that start with "#$" under -v. */
void reports_add_settings(const Command *command, gantry_list *lines);

/* translate.c */
/* Adds the options that find and name the CUDA libraries of a link. */
void translate_add_library_folders(const gantry_call *call, gantry_list *words);
void translate_add_runtime(const Command *command, gantry_list *words);

#endif
