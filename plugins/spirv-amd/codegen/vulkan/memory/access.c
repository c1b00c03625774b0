/* Loads and stores. locate() walks down an object's type to the member at an offset. If the member
 * is the access's size it is used whole; if it is a larger number, shifts reach the part; and
 * otherwise the access is split (a composite into members, a number into halves) and tried again.
 * An array of words therefore takes any access at all. Device memory takes any aligned type. */
#include "memory.h"

typedef enum { FOUND_WHOLE, FOUND_PART, FOUND_NOTHING, FOUND_OUTSIDE } Found;

/* A walk down a type. A trial only finds out whether there is a path: it builds no instructions,
 * and leaves the indices NULL. */
typedef struct {
    VulkanProgram *program;
    bool is_trial;
    Offset offset; /* From the start of path->type. */
    uint64_t alignment;
    uint64_t size;
    bool picks_lane; /* It indexes a vector by a variable. */
    Path *path;
} Walk;

LLVMTypeRef access_type(LLVMValueRef instruction)
{
    if (LLVMIsALoadInst(instruction))
        return LLVMTypeOf(instruction);
    return LLVMTypeOf(LLVMGetOperand(instruction, !LLVMIsAStoreInst(instruction)));
}

bool access_is_shared(const Place *place)
{
    const VulkanObject *object = place->object;
    return !object || object->storage == SpvStorageClassWorkgroup ||
           (object->resource && !vulkan_resource_is_read_only(object->resource));
}

/* The last byte that the access may touch, or G_MAXINT64. */
static int64_t last_byte(const Walk *walk, const Offset *offset)
{
    int64_t last = offset->constant + walk->size - 1;
    for (unsigned i = 0; i < offset->count; i++) {
        if (!offset->terms[i].limit)
            return G_MAXINT64;
        last += (offset->terms[i].limit - 1) * offset->terms[i].scale;
    }
    return last;
}

static void descend(Walk *walk, LLVMValueRef index, LLVMTypeRef member)
{
    walk->path->indices[walk->path->length++] = index;
    walk->path->type = member;
}

static bool enter_struct(Walk *walk)
{
    VulkanProgram *program = walk->program;
    LLVMTypeRef type = walk->path->type;
    if (walk->offset.constant < 0)
        return false;
    unsigned index = shape_member_at(program, type, walk->offset.constant);
    int64_t start = ir_offset(program, type, index);
    if (last_byte(walk, &walk->offset) >=
        start + (int64_t)ir_size(program, ir_member_type(type, index)))
        return false;
    walk->offset.constant -= start;
    walk->alignment = ir_alignment_at(walk->alignment, start);
    descend(walk, ir_i32(program, index), ir_member_type(type, index));
    return true;
}

/* The offset's terms do not tell the index, but an aligned access lies within one element. */
static bool enter_array_by_shifting(Walk *walk, LLVMTypeRef element, int64_t stride)
{
    VulkanProgram *program = walk->program;
    int64_t unit = MIN((int64_t)walk->alignment, stride);
    if (ir_is_aggregate(element) || walk->size > (uint64_t)unit)
        return false;
    LLVMValueRef index = NULL, rest = NULL;
    if (!walk->is_trial) {
        LLVMBuilderRef builder = program->builder;
        LLVMValueRef bytes = offset_value(program, &walk->offset, 1);
        index = LLVMBuildLShr(builder, bytes, ir_i32(program, g_bit_nth_lsf(stride, -1)), "");
        rest = LLVMBuildLShr(builder, bytes, ir_i32(program, g_bit_nth_lsf(unit, -1)), "");
        rest = LLVMBuildAnd(builder, rest, ir_i32(program, stride / unit - 1), "");
    }
    walk->offset = (Offset){.count = unit < stride, .terms = {{rest, unit, stride / unit}}};
    descend(walk, index, element);
    return true;
}

static bool enter_array(Walk *walk)
{
    LLVMTypeRef element = LLVMGetElementType(walk->path->type);
    int64_t stride = ir_size(walk->program, element);
    Offset index = {.constant = offset_floor_divide(walk->offset.constant, stride) * stride};
    Offset rest = {.constant = walk->offset.constant - index.constant};
    for (unsigned i = 0; i < walk->offset.count; i++) {
        Offset *part = walk->offset.terms[i].scale % stride ? &rest : &index;
        part->terms[part->count++] = walk->offset.terms[i];
    }
    walk->picks_lane |= walk->offset.count && !ir_is_aggregate(walk->path->type);
    if (last_byte(walk, &rest) >= stride)
        return rest.count && enter_array_by_shifting(walk, element, stride);
    walk->offset = rest;
    walk->alignment = ir_alignment_at(walk->alignment, stride);
    descend(walk, walk->is_trial ? NULL : offset_value(walk->program, &index, stride), element);
    return true;
}

static bool is_whole(const Walk *walk, const VulkanObject *object, LLVMTypeRef wanted)
{
    LLVMTypeRef type = walk->path->type;
    if (walk->offset.constant || walk->offset.count)
        return false;
    /* A resource's outermost type is decorated as a Block, so no value can have that type. */
    if (ir_is_aggregate(type) || ir_is_aggregate(wanted))
        return type == wanted && (walk->path->length || !object->resource);
    return ir_size(walk->program, type) == walk->size;
}

static Found walk_object(Walk *walk, const VulkanObject *object, LLVMTypeRef wanted)
{
    Path *path = walk->path;
    *path = (Path){.type = object->type};
    int64_t size = ir_size(walk->program, object->type), start = walk->offset.constant;
    if (!walk->offset.count && (start < 0 || (size && start >= size)))
        return FOUND_OUTSIDE;
    while (!is_whole(walk, object, wanted)) {
        if (!ir_is_composite(path->type)) {
            bool is_inside =
                walk->offset.constant >= 0 &&
                last_byte(walk, &walk->offset) < (int64_t)ir_size(walk->program, path->type);
            return is_inside && !ir_is_composite(wanted) ? FOUND_PART : FOUND_NOTHING;
        }
        /* No array above this vector has checked the bounds. */
        if (!path->length && !ir_is_aggregate(path->type) && last_byte(walk, &walk->offset) >= size)
            return FOUND_NOTHING;
        if (!(LLVMGetTypeKind(path->type) == LLVMStructTypeKind ? enter_struct(walk)
                                                                : enter_array(walk)))
            return FOUND_NOTHING;
    }
    return FOUND_WHOLE;
}

static Walk begin_walk(VulkanProgram *program, const Place *place, LLVMTypeRef type, Path *path)
{
    uint64_t proven = ir_alignment_at(16, place->offset.constant);
    for (unsigned i = 0; i < place->offset.count; i++)
        proven = ir_alignment_at(proven, place->offset.terms[i].scale);
    return (Walk){.program = program,
                  .offset = place->offset,
                  .alignment = MAX(proven, MIN(place->alignment, 16)),
                  .size = ir_store_size(program, type),
                  .path = path};
}

static LLVMValueRef device_address(VulkanProgram *program, const Place *place)
{
    if (!place->offset.constant)
        return place->address;
    return build_by(program->builder, place->address, LLVMAdd, place->offset.constant);
}

static Found locate_on_device(VulkanProgram *program, const Place *place, LLVMTypeRef type,
                              Path *path)
{
    uint64_t alignment = ir_is_aggregate(type) ? shape_layout_alignment(program, type, false)
                                               : ir_size(program, ir_scalar(type));
    if (!alignment || place->alignment < alignment)
        return FOUND_NOTHING;
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        type = ir_int_type(program, 64);
    *path = (Path){.indices = {device_address(program, place)}, .length = 1, .type = type};
    return FOUND_WHOLE;
}

static Found locate(VulkanProgram *program, const Place *place, LLVMTypeRef type, Path *path)
{
    if (!ir_size(program, type))
        return FOUND_OUTSIDE;
    if (!place->object)
        return locate_on_device(program, place, type, path);
    Walk walk = begin_walk(program, place, type, path);
    Found found = walk_object(&walk, place->object, type);
    if (found == FOUND_PART)
        path->shift =
            build_by(program->builder, offset_value(program, &walk.offset, 1), LLVMShl, 3);
    return found;
}

bool access_find_word(VulkanProgram *program, const Place *place, LLVMTypeRef type, Path *path)
{
    LLVMBuilderRef builder = program->builder;
    if (place->object || ir_size(program, type) >= 4)
        return locate(program, place, type, path) <= FOUND_PART;
    LLVMValueRef address = device_address(program, place);
    LLVMValueRef byte = build_by(builder, build_resize(builder, address, 32, false), LLVMAnd, 3);
    *path =
        (Path){.length = 1, .type = LLVMTypeOf(byte), .shift = build_by(builder, byte, LLVMShl, 3)};
    path->indices[0] = build_by(builder, address, LLVMAnd, -4);
    return true;
}

static uint64_t piece_count(LLVMTypeRef type)
{
    return ir_is_composite(type) ? ir_member_count(type) : 2;
}

/* Returns the piece's type, and moves the place to it. */
static LLVMTypeRef piece(VulkanProgram *program, LLVMTypeRef type, uint64_t index, Place *place)
{
    bool is_half = !ir_is_composite(type);
    uint64_t half = ir_size(program, type) / 2;
    uint64_t offset = is_half ? index * half : ir_offset(program, type, index);
    place->offset.constant += offset;
    place->alignment = ir_alignment_at(place->alignment, offset);
    return is_half ? ir_int_type(program, 8 * half) : ir_member_type(type, index);
}

static bool suits(VulkanProgram *program, const Place *place, LLVMTypeRef type, bool is_store,
                  bool is_half)
{
    Path path;
    Walk walk = begin_walk(program, place, type, &path);
    walk.is_trial = true;
    /* An array of numbers does not suit an access that would have to be cut into pieces smaller
     * than a word, at a variable offset. Another type will serve it better. */
    bool is_flat = LLVMGetTypeKind(place->object->type) == LLVMArrayTypeKind &&
                   !ir_is_aggregate(LLVMGetElementType(place->object->type));
    if (is_half && walk.size < 4 && place->offset.count && is_flat)
        return false;
    switch (walk.size ? walk_object(&walk, place->object, type) : FOUND_OUTSIDE) {
    case FOUND_WHOLE:
        return !walk.picks_lane || !is_store || !access_is_shared(place);
    case FOUND_PART:
        return !is_store;
    case FOUND_OUTSIDE:
        return true;
    case FOUND_NOTHING:
        break;
    }
    if (walk.size == 1 && !ir_is_composite(type))
        return false;
    for (uint64_t i = 0; i < piece_count(type); i++) {
        Place part = *place;
        LLVMTypeRef part_type = piece(program, type, i, &part);
        if (!suits(program, &part, part_type, is_store, !ir_is_composite(type)))
            return false;
    }
    return true;
}

bool access_suits_type(VulkanProgram *program, const Access *access)
{
    LLVMTypeRef type = access_type(access->instruction);
    if (!LLVMIsAtomic(access->instruction) || !access_is_shared(&access->place))
        return suits(program, &access->place, type, !LLVMIsALoadInst(access->instruction), false);
    Path path;
    Walk walk = begin_walk(program, &access->place, type, &path);
    walk.is_trial = true;
    return walk_object(&walk, access->place.object, type) == FOUND_WHOLE && walk.size >= 4 &&
           LLVMGetTypeKind(path.type) == LLVMIntegerTypeKind;
}

LLVMValueRef access_call(VulkanProgram *program, VulkanAccess access, const Path *path,
                         LLVMValueRef *values, unsigned count)
{
    GArray *accesses = program->internals->accesses;
    LLVMValueRef arguments[MAX_PATH_LENGTH + 3] = {ir_i32(program, accesses->len)};
    unsigned used = 1;
    for (unsigned i = 0; i < path->length; i++)
        arguments[used++] = path->indices[i];
    for (unsigned i = 0; i < count; i++)
        arguments[used++] = values[i];
    access.path_length = path->length;
    g_array_append_val(accesses, access);
    bool is_store = access.op == SpvOpStore || access.op == SpvOpAtomicStore;
    return ir_call(program, VULKAN_ACCESS,
                   is_store ? LLVMVoidTypeInContext(program->context) : path->type, arguments,
                   used);
}

static LLVMValueRef as_integer(VulkanProgram *program, LLVMValueRef value)
{
    return ir_reinterpret(program, value,
                          ir_int_type(program, 8 * ir_size(program, LLVMTypeOf(value))));
}

LLVMValueRef access_extract(VulkanProgram *program, const Path *path, LLVMValueRef whole,
                            LLVMTypeRef type)
{
    LLVMBuilderRef builder = program->builder;
    if (path->shift) {
        whole = as_integer(program, whole);
        LLVMValueRef shift = LLVMBuildIntCast2(builder, path->shift, LLVMTypeOf(whole), false, "");
        whole = build(builder, whole, LLVMLShr, shift);
        whole = build_resize(builder, whole, 8 * ir_size(program, type), false);
    }
    return ir_reinterpret(program, whole, type);
}

/* A number of the path's type that has the part's bits in their place, and zeroes elsewhere. */
static LLVMValueRef position(VulkanProgram *program, const Path *path, LLVMValueRef part)
{
    LLVMBuilderRef builder = program->builder;
    unsigned width = 8 * ir_size(program, path->type);
    part = build_resize(builder, as_integer(program, part), width, false);
    return build(builder, part, LLVMShl, build_resize(builder, path->shift, width, false));
}

static LLVMValueRef other_bits(VulkanProgram *program, const Path *path, LLVMValueRef part)
{
    LLVMValueRef ones =
        LLVMConstAllOnes(ir_int_type(program, 8 * ir_size(program, LLVMTypeOf(part))));
    return LLVMBuildNot(program->builder, position(program, path, ones), "");
}

LLVMValueRef access_insert(VulkanProgram *program, const Path *path, LLVMValueRef whole,
                           LLVMValueRef part)
{
    if (path->shift) {
        whole = as_integer(program, whole);
        whole = LLVMBuildAnd(program->builder, whole, other_bits(program, path, part), "");
        part = LLVMBuildOr(program->builder, whole, position(program, path, part), "");
    }
    return ir_reinterpret(program, part, path->type);
}

static VulkanAccess plain_access(const Place *place, SpvOp op)
{
    return (VulkanAccess){.op = op,
                          .object = place->object,
                          .alignment = place->alignment,
                          .is_volatile = place->is_volatile,
                          .scope = SpvScopeQueueFamily}; /* See quirks/fences.c. */
}

static Path half_path(VulkanProgram *program, LLVMTypeRef type, uint64_t index)
{
    return (Path){.type = type, .shift = ir_i32(program, index * 4 * ir_size(program, type))};
}

LLVMValueRef access_load(VulkanProgram *program, const Place *place, LLVMTypeRef type)
{
    Path path;
    Found found = locate(program, place, type, &path);
    if (found == FOUND_OUTSIDE)
        return LLVMConstNull(type);
    if (found != FOUND_NOTHING)
        return access_extract(program, &path,
                              access_call(program, plain_access(place, SpvOpLoad), &path, NULL, 0),
                              type);
    LLVMValueRef result = LLVMConstNull(type);
    for (uint64_t i = 0; i < piece_count(type); i++) {
        Place part = *place;
        LLVMValueRef value = access_load(program, &part, piece(program, type, i, &part));
        if (ir_is_aggregate(type)) {
            result = LLVMBuildInsertValue(program->builder, result, value, i, "");
        } else if (ir_is_vector(type)) {
            result =
                LLVMBuildInsertElement(program->builder, result, value, ir_i32(program, i), "");
        } else {
            path = half_path(program, type, i);
            result = access_insert(program, &path, result, value);
        }
    }
    return result;
}

/* Other threads may be writing the rest of the word. */
static void store_shared_part(VulkanProgram *program, const Place *place, const Path *path,
                              LLVMValueRef value)
{
    LLVMValueRef ones = position(program, path, value);
    LLVMValueRef kept = LLVMBuildOr(program->builder, other_bits(program, path, value), ones, "");
    access_call(program, plain_access(place, SpvOpAtomicAnd), path, &kept, 1);
    access_call(program, plain_access(place, SpvOpAtomicOr), path, &ones, 1);
}

void access_store(VulkanProgram *program, const Place *place, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    Path path;
    Found found = LLVMIsUndef(value) ? FOUND_OUTSIDE : locate(program, place, type, &path);
    if (found == FOUND_PART && access_is_shared(place)) {
        store_shared_part(program, place, &path, value);
    } else if (found == FOUND_PART || found == FOUND_WHOLE) {
        LLVMValueRef whole =
            path.shift ? access_call(program, plain_access(place, SpvOpLoad), &path, NULL, 0)
                       : NULL;
        whole = access_insert(program, &path, whole, value);
        access_call(program, plain_access(place, SpvOpStore), &path, &whole, 1);
    }
    for (uint64_t i = 0; found == FOUND_NOTHING && i < piece_count(type); i++) {
        Place part = *place;
        LLVMTypeRef part_type = piece(program, type, i, &part);
        if (ir_is_aggregate(type)) {
            access_store(program, &part, LLVMBuildExtractValue(program->builder, value, i, ""));
        } else if (ir_is_vector(type)) {
            access_store(program, &part,
                         LLVMBuildExtractElement(program->builder, value, ir_i32(program, i), ""));
        } else {
            path = half_path(program, type, i);
            access_store(program, &part, access_extract(program, &path, value, part_type));
        }
    }
}
