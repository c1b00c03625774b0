/* What each thread keeps for the bodies of the hip_sync calls. It starts as zeroes. This file
 * compiles as C and as OpenCL C. */
#pragma once

#include "../../../../common/abi.h"

/* Set in the number of the block that a thread wants, while its warp is parked. */
#define HIP_PARKED 0x80000000u

typedef struct {
    uint32_t turn;    /* The row of sums to use next. */
    uint32_t borrows; /* Whether the sums are instead one row in the kernel's own variable, */
    uint32_t saved;   /* and what was there. */

    uint32_t status; /* A WarpStatus. */
    uint32_t site;   /* The block at which the warp is parked. */
    uint32_t vote;   /* What the thread has brought to a counting barrier, */
    uint32_t tally;  /* and the sum that it takes away. */

    uint32_t repeating_loops; /* A bit for each polling loop around it, the outermost lowest. */
    uint32_t has_progressed;
    uint32_t has_repeated;
    uint32_t is_mid_iteration; /* Of a loop that repeated itself last time, and may not again. */
    uint32_t reported_epoch;
} HipThreadState;
