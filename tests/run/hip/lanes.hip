// AMD's instructions that move values between lanes. Each row of a table is the lane that each of
// the 32 reads: 0 to 9, then a to v. A dot keeps the old value, and a dash gives 0.
// RUN: %hip %s -o %t
// RUN: %on_each_driver %t
// RUN: %lavapipe %t wide 2>&1 | FileCheck %s
// CHECK: error: kernel '{{.*}}broadcast_31{{.*}} [hipErrorNotSupported]
#include "Inputs/warps.h"

constexpr int THREADS = 64, OLD = -7, FIRST = 1000;

#define DPP(control, rows, banks, zero)                                                            \
    __builtin_amdgcn_update_dpp(OLD, value, control, rows, banks, zero)
#define SWIZZLE(pattern) __builtin_amdgcn_ds_swizzle(value, pattern)
#define PERMLANE(name, zero) __builtin_amdgcn_##name(OLD, value, 0x01234567, 0xffee9988, false, zero)
#define WIDE(move) [](long value) -> long { return move; }((long)value << 32 | 5) >> 32

#define WITH_ALL_LANES(row)                                                                        \
    row("32107654ba98fedcjihgnmlkrqpovuts", DPP(0x1b, 15, 15, false))                              \
    row("3456789abcdef...jklmnopqrstuv...", DPP(0x103, 15, 15, false))                             \
    row("..0123456789abcd..ghijklmnopqrst", DPP(0x112, 15, 15, false))                             \
    row("--0123456789abcd--ghijklmnopqrst", DPP(0x112, 15, 15, true))                              \
    row("................-ghi....nopq....", DPP(0x111, 2, 5, true))                                \
    row("def0123456789abctuvghijklmnopqrs", DPP(0x123, 15, 15, false))                             \
    row("123456789abcdefghijklmnopqrstuv.", DPP(0x130, 15, 15, false))                             \
    row("123456789abcdefghijklmnopqrstuv0", DPP(0x134, 15, 15, false))                             \
    row(".0123456789abcdefghijklmnopqrstu", DPP(0x138, 15, 15, false))                             \
    row("v0123456789abcdefghijklmnopqrstu", DPP(0x13c, 15, 15, false))                             \
    row("fedcba9876543210vutsrqponmlkjihg", DPP(0x140, 15, 15, false))                             \
    row("76543210fedcba98nmlkjihgvutsrqpo", DPP(0x141, 15, 15, false))                             \
    row("................ffffffffffffffff", DPP(0x142, 15, 15, false))                             \
    row("5555555555555555llllllllllllllll", DPP(0x155, 15, 15, false))                             \
    row("45670123cdef89abklmnghijstuvopqr", DPP(0x164, 15, 15, false))                             \
    row("-0123456789abcde-ghijklmnopqrstu", __builtin_amdgcn_update_dpp(0, value, 0x111, 15, 15, 0)) \
    row("1032547698badcfehgjilknmporqtsvu", __builtin_amdgcn_mov_dpp(value, 0xb1, 15, 15, false))  \
    row("1032547698badcfehgjilknmporqtsvu", WIDE(__builtin_amdgcn_mov_dpp(value, 0xb1, 15, 15, 0)))\
    row("70011223f8899aabngghhiijvooppqqr", __builtin_amdgcn_mov_dpp8(value, 032211007))           \
    row("70011223f8899aabngghhiijvooppqqr", WIDE(__builtin_amdgcn_mov_dpp8(value, 032211007)))     \
    row("765432108899eeffnmlkjihgooppuuvv", PERMLANE(permlane16, false))                           \
    row("nmlkjihgooppuuvv765432108899eeff", PERMLANE(permlanex16, false))                          \
    row("hijklmnopqrstuvg123456789abcdef0", __builtin_amdgcn_permlanex16_var(OLD, value, lane + 1, 0, 0)) \
    row("0123456789abcdefghijklmnopqrstuv", __builtin_amdgcn_permlane64(value))                    \
    row("ffffffffffffffffffffffffffffffff", SWIZZLE(0x1e0))                                        \
    row("ghijklmnopqrstuv0123456789abcdef", SWIZZLE(0x401f))                                       \
    row("32107654ba98fedcjihgnmlkrqpovuts", SWIZZLE(0x801b))                                       \
    row("123456789abcdefghijklmnopqrstuv0", SWIZZLE(0xc020))                                       \
    row("v0123456789abcdefghijklmnopqrstu", SWIZZLE(0xc420))                                       \
    row("0g8o4kcs2iaq6meu1h9p5ldt3jbr7nfv", SWIZZLE(0xe000))                                       \
    row("uv0123456789abcdefghijklmnopqrst", __builtin_amdgcn_ds_permute((lane + 2) * 4, value))    \
    row("13579bdfhjlnprtv----------------", __builtin_amdgcn_ds_permute(lane / 2 * 4, value))      \
    row("99999999999999999999999999999999", __builtin_amdgcn_readlane(value, 9))                   \
    row("0123.56789abcdefghijklmnopqrstuv", write_lane(OLD, 4, value))                             \
    row("0.2.............................", __builtin_amdgcn_inverse_ballot_w32(5) ? value : OLD)

// Only the lanes that are no multiple of 4 take part.
#define WITH_SOME_LANES(row)                                                                       \
    row("..12..56..9a..de..hi..lm..pq..tu", DPP(0x111, 15, 15, false))                             \
    row(".-12.-56.-9a.-de.-hi.-lm.-pq.-tu", DPP(0x111, 15, 15, true))                              \
    row(".65..21...99.eff.ml..ih...pp.uvv", PERMLANE(permlane16, false))                           \
    row(".65-.21-.-99.eff.ml-.ih-.-pp.uvv", PERMLANE(permlane16, true))                            \
    row(".-12.-56.-9a.-de.-hi.-lm.-pq.-tu", __builtin_amdgcn_ds_permute((lane + 1) * 4, value))    \
    row(".111.111.111.111.111.111.111.111", __builtin_amdgcn_readfirstlane(value))

__device__ int write_lane(int value, int lane, int old) __asm("llvm.amdgcn.writelane.i32");

#define RUN_ROW(sources, move) *out = (move), out += THREADS;
#define LIST_ROW(sources, move) {sources, #move},

__global__ void with_all_lanes(int *out)
{
    int value = FIRST + threadIdx.x, lane = threadIdx.x % 32;
    out += threadIdx.x;
    WITH_ALL_LANES(RUN_ROW)
}

__global__ void with_some_lanes(int *out)
{
    int value = FIRST + threadIdx.x, lane = threadIdx.x % 32;
    out += threadIdx.x;
    if (lane % 4) {
        WITH_SOME_LANES(RUN_ROW)
    }
}

__global__ void broadcast_31(int *out)
{
    int value = threadIdx.x;
    *out = DPP(0x143, 15, 15, false);
}

struct Row {
    const char *sources, *move;
};

static void check(void (*kernel)(int *), std::initializer_list<Row> rows)
{
    int *out = mapped_array<int>(rows.size() * THREADS);
    std::fill_n(out, rows.size() * THREADS, OLD);
    kernel<<<1, THREADS>>>(out);
    FINISH();
    for (Row row : rows) {
        for (int id = 0; id < THREADS; id++, out++) {
            char source[] = {row.sources[id % 32], 0};
            int expected = *source == '.'   ? OLD
                           : *source == '-' ? 0
                                            : FIRST + id / 32 * 32 + strtol(source, nullptr, 32);
            if (*out != expected)
                printf("%s, in thread %d:\n", row.move, id);
            EXPECT_EQUAL(*out, expected);
        }
    }
}

int main(int argc, char **)
{
    if (argc > 1) {
        broadcast_31<<<1, 32>>>(mapped_array<int>(1));
        return hipDeviceSynchronize() != hipErrorNotSupported;
    }
    check(with_all_lanes, {WITH_ALL_LANES(LIST_ROW)});
    check(with_some_lanes, {WITH_SOME_LANES(LIST_ROW)});
}
