/* What this process may use of the machine, within its control group's limits. */
#ifndef GANTRY_PROCESS_MACHINE_H
#define GANTRY_PROCESS_MACHINE_H

#include <stdint.h>

unsigned machine_cores(void);
uint64_t machine_free_memory(void);

#endif
