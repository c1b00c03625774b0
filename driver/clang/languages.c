#include "clang/languages.h"

#include "support/files.h"

#define SOURCE GANTRY_TYPE_SOURCE
#define PREPROCESSED GANTRY_TYPE_PREPROCESSED
#define HOST GANTRY_MODEL_HOST

static const Language linker_input = {"object", " o ", GANTRY_TYPE_OBJECT, HOST, NULL};

static const Language languages[] = {
    {"hip", " hip ", SOURCE, GANTRY_MODEL_HIP, "hip-cpp-output"},
    {"hip-cpp-output", " hipi ", PREPROCESSED, GANTRY_MODEL_HIP, NULL},
    {"cuda", " cu ", SOURCE, GANTRY_MODEL_CUDA, "cuda-cpp-output"},
    {"cuda-cpp-output", " cui ", PREPROCESSED, GANTRY_MODEL_CUDA, NULL},
    {"c", " c ", SOURCE, HOST, "cpp-output"},
    {"cpp-output", " i ", PREPROCESSED, HOST, NULL},
    {"c++", " cpp cc cxx C CC cp c++ C++ CPP CXX ", SOURCE, HOST, "c++-cpp-output"},
    {"c++-cpp-output", " ii ", PREPROCESSED, HOST, NULL},
    {"c-header", " h ", SOURCE, HOST, "c-header-cpp-output"},
    {"c++-header", " hpp hh hxx H ", SOURCE, HOST, "c++-header-cpp-output"},
    {"c++-module", " cppm ccm cxxm ", SOURCE, HOST, "c++-module-cpp-output"},
    {"objective-c", " m ", SOURCE, HOST, "objective-c-cpp-output"},
    {"objective-c++", " mm M ", SOURCE, HOST, "objective-c++-cpp-output"},
    {"cl", " cl ", SOURCE, HOST, "cpp-output"},
    {"clcpp", " clcpp ", SOURCE, HOST, "c++-cpp-output"},
    {"hlsl", " hlsl ", SOURCE, HOST, "c++-cpp-output"},
    {"ir", " bc ll ", GANTRY_TYPE_BITCODE, HOST, NULL},
    {"assembler", " s asm ", GANTRY_TYPE_ASSEMBLY, HOST, NULL},
    {"assembler-with-cpp", " S ", GANTRY_TYPE_ASSEMBLY, HOST, "assembler"},
};

const Language *language_named(Arena *arena, const char *name)
{
    if (g_str_equal(name, "cu"))
        name = "cuda";
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
        if (g_str_equal(languages[i].name, name))
            return &languages[i];
    Language *other = ARENA_NEW(arena, Language);
    *other = (Language){name, " i ", SOURCE, HOST, "cpp-output"};
    return other;
}

const Language *language_of_file(const char *path)
{
    g_autofree char *key = g_strconcat(" ", path_extension(path), " ", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
        if (strstr(languages[i].extensions, key))
            return &languages[i];
    return &linker_input;
}

const char *language_extension(Arena *arena, const Language *language)
{
    const char *first = language->extensions + 1;
    return arena_copy_length(arena, first, strcspn(first, " "));
}
