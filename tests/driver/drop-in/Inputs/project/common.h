#pragma once
#include "tiny.h"
#ifdef __gfx1030__
#include "device_only.h"
#else
#define KERNEL usual
#endif
