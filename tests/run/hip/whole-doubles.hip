// Doubles are rounded to whole numbers rightly, also under fast math. Lavapipe 22.3's own
// instructions for that are wrong unless the processor has AVX-512, so it is told that it has not.
// RUN: export GALLIUM_OVERRIDE_CPU_CAPS=avx
// RUN: %hip %s -o %t && %on_each_driver %t
// RUN: %hip -ffast-math %s -o %t && %on_each_driver %t
#include "Inputs/check.h"

#include <cmath>

struct Case {
    double x, truncated, nearest, rounded;
};

__global__ void round_each(Case *cases)
{
    Case &own = cases[threadIdx.x];
    own = {own.x, trunc(own.x), rint(own.x), round(own.x)};
}

int main()
{
    const Case expected[] = {
        {0.49999999999999994, 0, 0, 0},
        {0.5, 0, 0, 1},
        {1.5, 1, 2, 2},
        {-2.5, -2, -2, -3},
        {16777217.25, 16777217, 16777217, 16777217},
        {-274877939711.5, -274877939711, -274877939712, -274877939712},
        {0x1p52 - 0.5, 0x1p52 - 1, 0x1p52, 0x1p52},
        {0x1p52 + 1, 0x1p52 + 1, 0x1p52 + 1, 0x1p52 + 1},
        {-1e300, -1e300, -1e300, -1e300},
    };
    const int count = sizeof expected / sizeof *expected;
    Case *cases = mapped_array<Case>(count);
    for (int i = 0; i < count; i++)
        cases[i] = {expected[i].x};
    round_each<<<1, count>>>(cases);
    FINISH();
    for (int i = 0; i < count; i++) {
        EXPECT_EQUAL(cases[i].truncated, expected[i].truncated);
        EXPECT_EQUAL(cases[i].nearest, expected[i].nearest);
        EXPECT_EQUAL(cases[i].rounded, expected[i].rounded);
    }
}
