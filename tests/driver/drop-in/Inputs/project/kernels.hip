#include "common.h"
extern "C" __global__ void KERNEL() {}
int answer() { return 0; }
