/* --check-plugin: what its two halves share. */
#ifndef GANTRY_DRIVER_CHECK_H
#define GANTRY_DRIVER_CHECK_H

#include "driver.h"

#include <stdio.h>

/* It lives in memory that is shared with the processes which run the plugin's code. */
typedef struct {
    Driver driver; /* as if the plugin were installed, before all others */
    const Manifest *manifest;
    FILE *report;
    unsigned errors;
    unsigned warnings;
    const char *toolchain; /* that is being checked, or NULL */
    char activity[256];    /* what the plugin's code is doing; "" when all is done */
} Check;

/* check_plugin.c */
/* The driver would refuse this, or go wrong with it. */
void check_error(Check *check, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* This is unwise, or cannot be checked on this machine. */
void check_warning(Check *check, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Names what comes next, in case it never returns. */
void check_begin(Check *check, const char *format, ...) G_GNUC_PRINTF(2, 3);
Targets *check_start_planning(Check *check, Words words);

/* check_slots.c */
void check_slots(Check *check, const ToolchainEntry *entry);

#endif
