/* The families are those of fillAMDGPUFeatureMap in LLVM's TargetParser.cpp. The twins are the rows
 * of AMDGPUSubTypeKV, the table that LLVM makes of GCNProcessors.td, which differ only in the name.
 * Both are the same in every release that ClangProfile.knows_families names, and
 * tests/driver/cache/family.test compares the code of each pair. */
#include "clang/processors.h"

#include <glib.h>
#include <string.h>

static const Processor processors[] = {
    {"gfx900", "gfx900", "gfx900", 0x2c},    {"gfx902", "gfx900", "gfx900", 0x2d},
    {"gfx904", "gfx900", NULL, 0x2e},        {"gfx909", "gfx900", "gfx900", 0x31},
    {"gfx90c", "gfx900", "gfx900", 0x32},    {"gfx1010", "gfx1010", NULL, 0x33},
    {"gfx1013", "gfx1010", NULL, 0x42},      {"gfx1011", "gfx1011", "gfx1011", 0x34},
    {"gfx1012", "gfx1011", "gfx1011", 0x35}, {"gfx1030", "gfx1030", "gfx1030", 0x36},
    {"gfx1031", "gfx1030", "gfx1030", 0x37}, {"gfx1032", "gfx1030", "gfx1030", 0x38},
    {"gfx1033", "gfx1030", "gfx1030", 0x39}, {"gfx1034", "gfx1030", "gfx1030", 0x3e},
    {"gfx1035", "gfx1030", "gfx1030", 0x3d}, {"gfx1036", "gfx1030", "gfx1030", 0x45},
    {"gfx1100", "gfx1100", NULL, 0x41},      {"gfx1101", "gfx1100", NULL, 0x46},
    {"gfx1102", "gfx1100", NULL, 0x47},      {"gfx1103", "gfx1100", NULL, 0x44},
    {"gfx1150", "gfx1100", "gfx1150", 0x43}, {"gfx1151", "gfx1100", NULL, 0x4a},
    {"gfx1152", "gfx1100", "gfx1150", 0x55}, {"gfx1153", "gfx1100", NULL, 0x58},
    {"gfx1200", "gfx1200", "gfx1200", 0x48}, {"gfx1201", "gfx1200", "gfx1200", 0x4e},
};

const Processor *processor_find(const char *arch)
{
    size_t length = strcspn(arch, ":");
    for (const Processor *each = processors; each < processors + G_N_ELEMENTS(processors); each++)
        if (strncmp(arch, each->name, length) == 0 && !each->name[length])
            return each;
    return NULL;
}
