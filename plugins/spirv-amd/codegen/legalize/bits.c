/* Bitcasts, loads and stores of types that SPIR-V lacks. All three regroup a run of bits: a load of
 * i48, for example, is a load of 32 bits and one of 16, joined. A queue does the regrouping. It
 * takes pieces of any width up to 64 bits, and gives the same bits out in pieces of other
 * widths. */
#include "legalize_private.h"

typedef struct {
    LLVMBuilderRef builder;
    GPtrArray *pieces;
    unsigned next;   /* The piece that is read next, */
    unsigned offset; /* and the bit within it. */
} BitQueue;

static BitQueue queue_new(LLVMBuilderRef builder)
{
    return (BitQueue){.builder = builder, .pieces = g_ptr_array_new()};
}

static void queue_clear(BitQueue *queue)
{
    g_ptr_array_unref(queue->pieces);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BitQueue, queue_clear)

static void queue_put(BitQueue *queue, LLVMValueRef value)
{
    unsigned width = ir_width(LLVMTypeOf(value));
    for (unsigned i = 0; i < ir_lanes(LLVMTypeOf(value)); i++) {
        LLVMValueRef lane = build_bits(queue->builder, legalize_lane(queue->builder, value, i));
        /* One undefined lane must not spread to the bits that it shares a piece with. */
        if (LLVMIsUndef(lane))
            lane = LLVMConstNull(LLVMTypeOf(lane));
        if (width <= 64) {
            g_ptr_array_add(queue->pieces, lane);
            continue;
        }
        Limbs limbs = limbs_split(queue->builder, lane, (width + 63) / 64, false);
        for (unsigned limb = 0; limb < limbs.count; limb++)
            g_ptr_array_add(queue->pieces, build_resize(queue->builder, limbs.limb[limb],
                                                        MIN(64, width - 64 * limb), false));
    }
}

/* The last piece taken may reach past the end, where the bits are zero. */
static LLVMValueRef queue_take_bits(BitQueue *queue, unsigned width)
{
    LLVMBuilderRef builder = queue->builder;
    LLVMValueRef result = NULL;
    for (unsigned filled = 0; filled < width && queue->next < queue->pieces->len;) {
        LLVMValueRef piece = queue->pieces->pdata[queue->next];
        unsigned piece_width = ir_int_width(LLVMTypeOf(piece));
        if (piece_width == width && filled == 0 && queue->offset == 0) {
            queue->next++;
            return piece;
        }
        if (queue->offset > 0) {
            piece = build_resize(builder, piece, type_container_width(piece_width), false);
            piece = build_by(builder, piece, LLVMLShr, queue->offset);
        }
        piece = build_resize(builder, piece, width > 32 ? 64 : 32, false);
        if (result)
            piece = build(builder, result, LLVMOr, build_by(builder, piece, LLVMShl, filled));
        result = piece;
        unsigned taken = MIN(piece_width - queue->offset, width - filled);
        filled += taken;
        queue->offset = (queue->offset + taken) % piece_width;
        queue->next += queue->offset == 0;
    }
    return build_resize(builder, result, width, false);
}

static LLVMValueRef queue_take(BitQueue *queue, LLVMTypeRef type)
{
    LLVMTypeRef scalar = ir_scalar(type);
    unsigned width = ir_width(scalar);
    LLVMValueRef result = LLVMGetPoison(type);
    for (unsigned i = 0; i < ir_lanes(type); i++) {
        LLVMValueRef lane;
        if (width <= 64) {
            lane = LLVMBuildBitCast(queue->builder, queue_take_bits(queue, width), scalar, "");
        } else {
            Limbs limbs = {.count = (width + 63) / 64};
            for (unsigned limb = 0; limb < limbs.count; limb++)
                limbs.limb[limb] = build_resize(
                    queue->builder, queue_take_bits(queue, MIN(64, width - 64 * limb)), 64, false);
            lane = limbs_join(queue->builder, &limbs, scalar);
        }
        result = legalize_set_lane(queue->builder, result, i, lane);
    }
    return result;
}

bool legalize_check_type(Legalizer *legalizer, LLVMTypeRef type)
{
    bool has_bits = ir_width(type) || ir_is_pointer(ir_scalar(type));
    return (has_bits || diagnose_type(legalizer->diagnostics, type, "does not exist in SPIR-V")) &&
           legalize_check_lanes(legalizer, type) && limbs_check_width(legalizer, type);
}

LLVMValueRef legalize_bitcast(Legalizer *legalizer, LLVMBuilderRef builder,
                              LLVMValueRef instruction)
{
    LLVMValueRef source = LLVMGetOperand(instruction, 0);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (LLVMTypeOf(source) == type)
        return source;
    if (ir_is_pointer(ir_scalar(type)))
        return legalize_set_lane(builder, LLVMGetPoison(type), 0,
                                 legalize_lane(builder, source, 0));
    if (!legalize_check_type(legalizer, LLVMTypeOf(source)) ||
        !legalize_check_type(legalizer, type))
        return NULL;
    g_auto(BitQueue) queue = queue_new(builder);
    queue_put(&queue, source);
    return queue_take(&queue, type);
}

/* Loads `type`, or stores `value` if there is one, at an offset within the original access. */
static LLVMValueRef access_part(LLVMBuilderRef builder, LLVMValueRef whole, uint64_t offset,
                                LLVMTypeRef type, LLVMValueRef value)
{
    LLVMContextRef context = LLVMGetTypeContext(type);
    LLVMValueRef address = LLVMGetOperand(whole, value ? 1 : 0);
    LLVMValueRef index = ir_int(LLVMInt64TypeInContext(context), offset);
    if (offset > 0)
        address =
            LLVMBuildInBoundsGEP2(builder, LLVMInt8TypeInContext(context), address, &index, 1, "");
    LLVMValueRef part = value ? LLVMBuildStore(builder, value, address)
                              : LLVMBuildLoad2(builder, type, address, "");
    uint64_t aligned = offset | LLVMGetAlignment(whole);
    LLVMSetAlignment(part, aligned & -aligned);
    LLVMSetVolatile(part, LLVMGetVolatile(whole));
    return part;
}

static LLVMValueRef access_members(Legalizer *legalizer, LLVMBuilderRef builder, LLVMValueRef whole,
                                   LLVMTypeRef type, LLVMValueRef value)
{
    if (ir_member_count(type) > MAX_SPLIT_MEMBERS) {
        diagnose_type(legalizer->diagnostics, type, "is too large to copy member by member");
        return NULL;
    }
    LLVMValueRef result = LLVMGetPoison(type);
    for (unsigned i = 0; i < ir_member_count(type); i++) {
        LLVMTypeRef member = ir_member_type(type, i);
        uint64_t offset = ir_member_offset(LLVMGetModuleDataLayout(legalizer->ir), type, i);
        if (value)
            access_part(builder, whole, offset, member,
                        LLVMBuildExtractValue(builder, value, i, ""));
        else
            result = LLVMBuildInsertValue(builder, result,
                                          access_part(builder, whole, offset, member, NULL), i, "");
    }
    return result;
}

/* A vector whose lanes are storable goes in groups of four, two or one. */
static LLVMValueRef access_lanes(Legalizer *legalizer, LLVMBuilderRef builder, LLVMValueRef whole,
                                 LLVMTypeRef type, LLVMValueRef value)
{
    LLVMTypeRef scalar = ir_scalar(type);
    LLVMValueRef result = LLVMGetPoison(type);
    for (unsigned first = 0, count; first < ir_lanes(type); first += count) {
        unsigned left = ir_lanes(type) - first;
        count = ir_is_pointer(scalar) || left == 1 ? 1 : left < 4 ? 2 : 4;
        LLVMTypeRef group_type = count == 1 ? scalar : LLVMVectorType(scalar, count);
        LLVMValueRef group = value ? LLVMGetPoison(group_type) : NULL;
        for (unsigned i = 0; value && i < count; i++)
            group = legalize_set_lane(builder, group, i, legalize_lane(builder, value, first + i));
        group = access_part(builder, whole,
                            ir_member_offset(LLVMGetModuleDataLayout(legalizer->ir), type, first),
                            group_type, group);
        for (unsigned i = 0; !value && i < count; i++)
            result =
                legalize_set_lane(builder, result, first + i, legalize_lane(builder, group, i));
    }
    return result;
}

static LLVMValueRef access_bits(Legalizer *legalizer, LLVMBuilderRef builder, LLVMValueRef whole,
                                LLVMTypeRef type, LLVMValueRef value)
{
    g_auto(BitQueue) queue = queue_new(builder);
    if (value)
        queue_put(&queue, value);
    uint64_t size = LLVMStoreSizeOfType(LLVMGetModuleDataLayout(legalizer->ir), type);
    for (uint64_t offset = 0, bytes = 8; offset < size; offset += bytes) {
        while (bytes > size - offset)
            bytes /= 2;
        LLVMTypeRef piece = LLVMIntTypeInContext(legalizer->context, 8 * bytes);
        if (value)
            access_part(builder, whole, offset, piece, queue_take(&queue, piece));
        else
            queue_put(&queue, access_part(builder, whole, offset, piece, NULL));
    }
    return value ? NULL : queue_take(&queue, type);
}

static LLVMValueRef split_access(Legalizer *legalizer, LLVMBuilderRef builder, LLVMValueRef whole,
                                 LLVMTypeRef type, LLVMValueRef value)
{
    if (ir_is_aggregate(type))
        return access_members(legalizer, builder, whole, type, value);
    if (!legalize_check_type(legalizer, type))
        return NULL;
    if (type_is_storable(legalizer, ir_scalar(type)))
        return access_lanes(legalizer, builder, whole, type, value);
    return access_bits(legalizer, builder, whole, type, value);
}

LLVMValueRef legalize_load(Legalizer *legalizer, LLVMBuilderRef builder, LLVMValueRef instruction)
{
    return split_access(legalizer, builder, instruction, LLVMTypeOf(instruction), NULL);
}

LLVMValueRef legalize_store(Legalizer *legalizer, LLVMBuilderRef builder, LLVMValueRef instruction)
{
    LLVMValueRef value = LLVMGetOperand(instruction, 0);
    return split_access(legalizer, builder, instruction, LLVMTypeOf(value), value);
}
