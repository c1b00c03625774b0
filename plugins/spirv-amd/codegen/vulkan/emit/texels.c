/* Texel buffers. The memory stage sees one as an array of texels, so a path is the texel's index
 * and perhaps a lane. An image instruction moves a whole texel, so writing a lane reads the rest
 * first. */
#include "vulkan/stages.h"

static LLVMTypeRef texel_type(const VulkanObject *object)
{
    return LLVMGetElementType(object->type);
}

/* The one place with a signed type: it must match the format of the view that the host binds. */
static SpvId lane_type(VulkanProgram *program, const VulkanObject *object)
{
    LLVMTypeRef lane = ir_scalar(texel_type(object));
    if (ir_size(program, lane) != 4)
        return diagnose(program->diagnostics, NULL, "the texels of '%s' must have 32-bit lanes",
                        object->name);
    if (object->resource->is_signed && ir_int_width(lane))
        return module_type(program->lowering->module, SpvOpTypeInt, OPERANDS(32, true));
    return type_of_value(program->lowering, lane);
}

SpvId vulkan_image_type(VulkanProgram *program, const VulkanObject *object)
{
    Module *module = program->lowering->module;
    bool is_storage = object->resource->kind == VULKAN_STORAGE_TEXEL_BUFFER;
    SpvImageFormat format = is_storage ? object->resource->format : SpvImageFormatUnknown;
    module_capability(module, is_storage ? SpvCapabilityImageBuffer : SpvCapabilitySampledBuffer);
    if (is_storage && ir_lanes(texel_type(object)) == 2 && format != SpvImageFormatUnknown)
        module_capability(module, SpvCapabilityStorageImageExtendedFormats);
    return module_type(
        module, SpvOpTypeImage,
        OPERANDS(lane_type(program, object), SpvDimBuffer, 0, 0, 0, is_storage ? 2 : 1, format));
}

Value vulkan_texel_pointer(VulkanProgram *program, LLVMValueRef call, VulkanObject *object)
{
    Lowering *lowering = program->lowering;
    if (ir_int_width(texel_type(object)) != 32 || ir_is_vector(texel_type(object)))
        diagnose(program->diagnostics, call, "an atomic needs texels of one integer");
    SpvId type =
        module_type_pointer(lowering->module, SpvStorageClassImage, lane_type(program, object));
    return (Value){
        lower_emit(lowering, SpvOpImageTexelPointer, type,
                   OPERANDS(vulkan_object_id(program, object), lower_operand(lowering, call, 1),
                            module_constant_u32(lowering->module, 0))),
        type};
}

/* Four lanes, of the plain type. */
static Value read_texel(VulkanProgram *program, const VulkanObject *object, SpvId image,
                        SpvId index)
{
    Lowering *lowering = program->lowering;
    bool is_storage = object->resource->kind == VULKAN_STORAGE_TEXEL_BUFFER;
    if (is_storage && object->resource->format == SpvImageFormatUnknown)
        module_capability(lowering->module, SpvCapabilityStorageImageReadWithoutFormat);
    Value texel = {.type = module_type_vector(lowering->module, lane_type(program, object), 4)};
    texel.id = lower_emit(lowering, is_storage ? SpvOpImageRead : SpvOpImageFetch, texel.type,
                          OPERANDS(image, index));
    SpvId plain = type_of_value(lowering, LLVMVectorType(ir_scalar(texel_type(object)), 4));
    return (Value){lower_bitcast(lowering, texel, plain), plain};
}

static void load_texel(VulkanProgram *program, LLVMValueRef call, const VulkanAccess *access,
                       SpvId image)
{
    Lowering *lowering = program->lowering;
    SpvId texel = read_texel(program, access->object, image, lower_operand(lowering, call, 1)).id;
    unsigned lanes = ir_lanes(LLVMTypeOf(call));
    if (access->path_length > 1)
        lower_define(lowering, call, SpvOpVectorExtractDynamic,
                     OPERANDS(texel, lower_operand(lowering, call, 2)));
    else if (lanes == 1)
        lower_define(lowering, call, SpvOpCompositeExtract, OPERANDS(texel, 0));
    else
        lower_define(lowering, call, SpvOpVectorShuffle, (uint32_t[]){texel, texel, 0, 1, 2, 3},
                     2 + lanes);
}

static void store_texel(VulkanProgram *program, LLVMValueRef call, const VulkanAccess *access,
                        SpvId image)
{
    Lowering *lowering = program->lowering;
    const VulkanObject *object = access->object;
    SpvId index = lower_operand(lowering, call, 1),
          value = lower_operand(lowering, call, 1 + access->path_length);
    unsigned last = ir_lanes(texel_type(object)) - 1;
    Value texel = {.type =
                       type_of_value(lowering, LLVMVectorType(ir_scalar(texel_type(object)), 4))};
    if (access->path_length > 1)
        texel.id = lower_emit(lowering, SpvOpVectorInsertDynamic, texel.type,
                              OPERANDS(read_texel(program, object, image, index).id, value,
                                       lower_operand(lowering, call, 2)));
    else if (!last)
        texel.id = lower_emit(lowering, SpvOpCompositeConstruct, texel.type,
                              OPERANDS(value, value, value, value));
    else
        texel.id = lower_emit(lowering, SpvOpVectorShuffle, texel.type,
                              OPERANDS(value, value, 0, 1, MIN(last, 2), last));
    if (object->resource->format == SpvImageFormatUnknown)
        module_capability(lowering->module, SpvCapabilityStorageImageWriteWithoutFormat);
    SpvId stored = lower_bitcast(
        lowering, texel, module_type_vector(lowering->module, lane_type(program, object), 4));
    lower_emit_void(lowering, SpvOpImageWrite, OPERANDS(image, index, stored));
}

void vulkan_emit_texel_access(VulkanProgram *program, LLVMValueRef call, const VulkanAccess *access)
{
    Lowering *lowering = program->lowering;
    SpvId image = lower_emit(lowering, SpvOpLoad, vulkan_image_type(program, access->object),
                             OPERANDS(vulkan_object_id(program, access->object)));
    if (access->op == SpvOpLoad) {
        load_texel(program, call, access, image);
    } else if (access->op == SpvOpStore) {
        store_texel(program, call, access, image);
    } else {
        module_capability(lowering->module, SpvCapabilityImageQuery);
        lower_define(lowering, call, SpvOpImageQuerySize, &image, 1);
    }
}
