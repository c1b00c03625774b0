#ifndef GANTRY_HOST_ELF_COMPILER_H
#define GANTRY_HOST_ELF_COMPILER_H

#include <gantry/plugin.h>

const char *compiler_find(const gantry_call *call);
void compiler_describe(const gantry_call *call, gantry_report report, gantry_list *lines);

#endif
