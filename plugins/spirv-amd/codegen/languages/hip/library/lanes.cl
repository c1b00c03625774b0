/* AMD's instructions that move values between the lanes of a warp, as its ISA manuals define them
 * for a wave of 32. Each works out which lane to read, and shuffles. The controls are constants, so
 * little of this is left in a kernel. */
#include "library.h"

enum { QUAD = 4, HALF_ROW = 8, ROW = 16, NO_LANE = -1 };

/* The values of dpp_ctrl. Those from ROW_SHIFT_LEFT to ROW_ROTATE_RIGHT, and the last two, have an
 * operand in their low four bits. All below the first permute each quad. */
enum {
    DPP_ROW_SHIFT_LEFT = 0x100,
    DPP_ROW_SHIFT_RIGHT = 0x110,
    DPP_ROW_ROTATE_RIGHT = 0x120,
    DPP_WAVE_SHIFT_LEFT = 0x130,
    DPP_WAVE_ROTATE_LEFT = 0x134,
    DPP_WAVE_SHIFT_RIGHT = 0x138,
    DPP_WAVE_ROTATE_RIGHT = 0x13c,
    DPP_ROW_MIRROR = 0x140,
    DPP_ROW_HALF_MIRROR = 0x141,
    DPP_ROW_BROADCAST_15 = 0x142,
    DPP_ROW_BROADCAST_31 = 0x143,
    DPP_ROW_SHARE = 0x150,
    DPP_ROW_XOR = 0x160,
};

/* The least pattern of each mode of ds_swizzle. Those below the first hold three masks. */
enum { SWIZZLE_QUADS = 0x8000, SWIZZLE_ROTATE = 0xc000, SWIZZLE_FFT = 0xe000 };

static uint lane_in_quad(uint lane, uint pattern)
{
    return lane & -QUAD | pattern >> lane % QUAD * 2 & 3;
}

static uint dpp_source(uint lane, uint control)
{
    uint operand = control % ROW, column = lane % ROW, row = lane - column;
    if (control < DPP_ROW_SHIFT_LEFT)
        return lane_in_quad(lane, control);
    switch (control - operand) {
    case DPP_ROW_SHIFT_LEFT:
        return column + operand < ROW ? lane + operand : NO_LANE;
    case DPP_ROW_SHIFT_RIGHT:
        return column >= operand ? lane - operand : NO_LANE;
    case DPP_ROW_ROTATE_RIGHT:
        return row + (column - operand) % ROW;
    case DPP_ROW_SHARE:
        return row + operand;
    case DPP_ROW_XOR:
        return lane ^ operand;
    }
    switch (control) {
    case DPP_WAVE_SHIFT_LEFT:
        return lane + 1;
    case DPP_WAVE_ROTATE_LEFT:
        return (lane + 1) % WARP_SIZE;
    case DPP_WAVE_SHIFT_RIGHT:
        return lane - 1;
    case DPP_WAVE_ROTATE_RIGHT:
        return (lane - 1) % WARP_SIZE;
    case DPP_ROW_MIRROR:
        return lane ^ ROW - 1;
    case DPP_ROW_HALF_MIRROR:
        return lane ^ HALF_ROW - 1;
    case DPP_ROW_BROADCAST_15:
        return row - 1;
    case DPP_ROW_BROADCAST_31: /* It writes only to lanes past 31, so the code expects 64. */
        hip_raise(HIP_FAULT_WIDE_WARP);
    }
    return NO_LANE;
}

/* If there is no such lane, or it is not taking part, the result is 0 or else `old`. */
static uint read_or_keep(uint old, uint value, uint source, bool gives_zero)
{
    uint moved = hip_sync_shuffle(value, source % WARP_SIZE);
    if (gives_zero)
        return source < WARP_SIZE ? moved : 0;
    uint active = hip_sync_ballot(1);
    return source < WARP_SIZE & active >> source % WARP_SIZE ? moved : old;
}

/* The masks have a bit for each row, and for each quad of a row, that is written. */
uint hip_amdgcn_update_dpp_i32(uint old, uint value, uint control, uint row_mask, uint bank_mask,
                               bool gives_zero)
{
    uint lane = hip_ockl_lane_u32();
    uint moved = read_or_keep(old, value, dpp_source(lane, control), gives_zero);
    return row_mask >> lane / ROW & bank_mask >> lane % ROW / QUAD & 1 ? moved : old;
}

ulong hip_amdgcn_update_dpp_i64(ulong old, ulong value, uint control, uint row_mask, uint bank_mask,
                                bool gives_zero)
{
    uint low = hip_amdgcn_update_dpp_i32(old, value, control, row_mask, bank_mask, gives_zero);
    ulong high =
        hip_amdgcn_update_dpp_i32(old >> 32, value >> 32, control, row_mask, bank_mask, gives_zero);
    return high << 32 | low;
}

/* It leaves the lanes that it does not write undefined. */
uint hip_amdgcn_mov_dpp_i32(uint value, uint control, uint row_mask, uint bank_mask, bool unused)
{
    return hip_amdgcn_update_dpp_i32(0, value, control, row_mask, bank_mask, true);
}

/* The selector has three bits for each of eight lanes. */
uint hip_amdgcn_mov_dpp8_i32(uint value, uint selector)
{
    uint lane = hip_ockl_lane_u32();
    return hip_sync_shuffle(value, lane & -HALF_ROW | selector >> lane % HALF_ROW * 3 & 7);
}

ulong hip_amdgcn_mov_dpp8_i64(ulong value, uint selector)
{
    uint low = hip_amdgcn_mov_dpp8_i32(value, selector);
    return (ulong)hip_amdgcn_mov_dpp8_i32(value >> 32, selector) << 32 | low;
}

/* permlane16 reads a column of the lane's own row, and permlanex16 one of the other row. The column
 * is the lane's own operand, or its four bits of a selector that all lanes share. A lane that is
 * not taking part has no value here, so fetching it all the same gives 0. */
#define DEFINE_PERMLANE(name, row_change)                                                          \
    uint hip_amdgcn_##name##_var(uint old, uint value, uint column, bool fetches_inactive,         \
                                 bool gives_zero)                                                  \
    {                                                                                              \
        uint row = hip_ockl_lane_u32() & -ROW ^ row_change;                                        \
        return read_or_keep(old, value, row + column % ROW, fetches_inactive | gives_zero);        \
    }                                                                                              \
    uint hip_amdgcn_##name##_i32(uint old, uint value, uint low, uint high, bool fetches_inactive, \
                                 bool gives_zero)                                                  \
    {                                                                                              \
        uint lane = hip_ockl_lane_u32();                                                           \
        uint column = (lane & HALF_ROW ? high : low) >> lane % HALF_ROW * 4;                       \
        return hip_amdgcn_##name##_var(old, value, column, fetches_inactive, gives_zero);          \
    }
DEFINE_PERMLANE(permlane16, 0)
DEFINE_PERMLANE(permlanex16, ROW)

/* It swaps the halves of a wave of 64, and does nothing in one of 32. */
uint hip_amdgcn_permlane64_i32(uint value)
{
    return value;
}

static uint swizzle_source(uint lane, uint pattern)
{
    uint mask = pattern & 31, distance = pattern >> 5 & 31;
    if (pattern >= SWIZZLE_FFT)
        return __builtin_bitreverse32(lane) >> 27 >> __builtin_popcount(mask) | lane & mask;
    if (pattern >= SWIZZLE_ROTATE)
        return lane & mask | (pattern >> 10 & 1 ? lane - distance : lane + distance) & ~mask;
    if (pattern >= SWIZZLE_QUADS)
        return lane_in_quad(lane, pattern);
    return (lane & mask | pattern >> 5) ^ pattern >> 10;
}

uint hip_amdgcn_ds_swizzle(uint value, uint pattern)
{
    return hip_sync_shuffle(value, swizzle_source(hip_ockl_lane_u32(), pattern & 0xffff) % WARP_SIZE);
}

uint hip_amdgcn_ds_bpermute(uint address, uint value)
{
    return hip_sync_shuffle(value, address / sizeof value % WARP_SIZE);
}

/* Each lane sends its value. Of several senders to one lane the highest wins, and a lane with none
 * gets 0. A lane finds its senders by a ballot on each bit of the destinations. */
uint hip_amdgcn_ds_permute(uint address, uint value)
{
    uint lane = hip_ockl_lane_u32(), destination = address / sizeof value % WARP_SIZE;
    uint senders = hip_sync_ballot(1);
#pragma unroll
    for (uint bit = 1; bit < HIP_WARP_SIZE; bit *= 2) {
        uint have_bit = hip_sync_ballot((destination & bit) != 0);
        senders &= lane & bit ? have_bit : ~have_bit;
    }
    uint sent = hip_sync_shuffle(value, 31 - __builtin_clz(senders | 1));
    return senders ? sent : 0;
}

uint hip_amdgcn_readlane_i32(uint value, uint lane)
{
    return hip_sync_shuffle(value, lane % WARP_SIZE);
}

uint hip_amdgcn_readfirstlane_i32(uint value)
{
    return hip_sync_shuffle(value, __builtin_ctz(hip_sync_ballot(1)));
}

uint hip_amdgcn_writelane_i32(uint value, uint lane, uint old)
{
    return hip_ockl_lane_u32() == lane % WARP_SIZE ? value : old;
}

bool hip_amdgcn_inverse_ballot_i32(uint mask)
{
    return mask >> hip_ockl_lane_u32() & 1;
}

bool hip_amdgcn_inverse_ballot_i64(ulong mask)
{
    return hip_amdgcn_inverse_ballot_i32(mask);
}
