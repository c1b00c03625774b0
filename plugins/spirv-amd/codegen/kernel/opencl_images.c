/* Images and samplers. Clang's type for an image holds the operands of OpTypeImage. */
#include "opencl.h"

enum {
    IMAGE_DIM,
    IMAGE_DEPTH,
    IMAGE_ARRAYED,
    IMAGE_MULTISAMPLED,
    IMAGE_SAMPLED,
    IMAGE_FORMAT,
    IMAGE_ACCESS,
    IMAGE_OPERANDS
};

/* CL_SNORM_INT8 and CL_R, where SPIR-V counts from 0. */
enum { FIRST_CHANNEL_TYPE = 0x10D0, FIRST_CHANNEL_ORDER = 0x10B0 };

SpvId opencl_image_type(Lowering *lowering, LLVMTypeRef type)
{
    Module *module = lowering->module;
    if (LLVMGetTargetExtTypeNumIntParams(type) != IMAGE_OPERANDS)
        return 0;
    uint32_t operands[1 + IMAGE_OPERANDS] = {module_type_void(module)};
    for (unsigned i = 0; i < IMAGE_OPERANDS; i++)
        operands[1 + i] = LLVMGetTargetExtTypeIntParam(type, i);
    module_capability(module, SpvCapabilityImageBasic);
    if (operands[1 + IMAGE_DIM] == SpvDim1D)
        module_capability(module, SpvCapabilitySampled1D);
    if (operands[1 + IMAGE_DIM] == SpvDimBuffer)
        module_capability(module, SpvCapabilitySampledBuffer);
    if (operands[1 + IMAGE_ACCESS] == SpvAccessQualifierReadWrite)
        module_capability(module, SpvCapabilityImageReadWrite);
    return module_type(module, SpvOpTypeImage, operands, G_N_ELEMENTS(operands));
}

static uint32_t image_property(const Call *call, unsigned property)
{
    return module_type_operand(
        call->module, lower_type_of(call->lowering, builtin_argument(call, 0)), 1 + property);
}

static SpvId literal_sampler(const Call *call)
{
    LLVMValueRef literal = builtin_argument(call, 0);
    if (!LLVMIsAConstantInt(literal))
        return diagnose(&call->lowering->diagnostics, call->instruction,
                        "a sampler must be a constant");
    uint32_t bits = LLVMConstIntGetZExtValue(literal);
    return module_constant(call->module, SpvOpConstantSampler, call->type,
                           OPERANDS(bits >> 1 & 7, bits & 1, bits >> 5 & 1));
}

/* Only an operand of SPIR-V 1.4 tells read_imageui from read_imagei. */
static uint32_t extension_mask(const Call *call)
{
    bool is_unsigned = g_str_has_suffix(call->signature->name, "ui");
    if (is_unsigned && !call->lowering->fixed_version)
        module_require_version(call->module, SPIRV_VERSION(1, 4));
    return is_unsigned && module_version(call->module) >= SPIRV_VERSION(1, 4)
               ? SpvImageOperandsZeroExtendMask
               : 0;
}

static SpvId sample_image(const Call *call)
{
    Lowering *lowering = call->lowering;
    Module *module = call->module;
    Value image = lower_value(lowering, builtin_argument(call, 0));
    SpvId sampled = lower_emit(lowering, SpvOpSampledImage,
                               module_type(module, SpvOpTypeSampledImage, &image.type, 1),
                               OPERANDS(image.id, builtin_operand(call, 1)));
    g_auto(Words) operands = {0};
    words_append(&operands, OPERANDS(sampled, builtin_operand(call, 2)));
    words_push(&operands, extension_mask(call) | (call->count == 5 ? SpvImageOperandsGradMask
                                                                   : SpvImageOperandsLodMask));
    builtin_push_operands(call, 3, &operands);
    /* OpenCL C pads the gradients of a volume to four lanes. */
    for (size_t i = 3; call->count == 5 && image_property(call, IMAGE_DIM) == SpvDim3D && i < 5;
         i++)
        operands.data[i] = lower_emit(lowering, SpvOpVectorShuffle,
                                      module_type_vector(module, module_type_float(module, 32), 3),
                                      OPERANDS(operands.data[i], operands.data[i], 0, 1, 2));
    if (call->count == 3)
        words_push(&operands, module_constant_bits(module, module_type_float(module, 32), 0));
    else
        module_capability(module, SpvCapabilityImageMipmap);

    if (ir_is_vector(call->result))
        return builtin_emit(call, SpvOpImageSampleExplicitLod, operands.data, operands.length);
    SpvId texel =
        lower_emit(lowering, SpvOpImageSampleExplicitLod, module_type_vector(module, call->type, 4),
                   operands.data, operands.length);
    return builtin_emit(call, SpvOpCompositeExtract, OPERANDS(texel, 0));
}

static SpvId read_image(const Call *call)
{
    if (module_type_op(call->module, lower_type_of(call->lowering, builtin_argument(call, 1))) ==
        SpvOpTypeSampler)
        return sample_image(call);
    uint32_t mask = extension_mask(call) | (call->count > 2 ? SpvImageOperandsSampleMask : 0);
    const uint32_t operands[] = {builtin_operand(call, 0), builtin_operand(call, 1), mask,
                                 call->count > 2 ? builtin_operand(call, 2) : 0};
    return builtin_emit(call, SpvOpImageRead, operands, call->count > 2 ? 4 : mask ? 3 : 2);
}

static SpvId write_image(const Call *call)
{
    if (call->count > 3)
        return diagnose(&call->lowering->diagnostics, call->instruction,
                        "SPIR-V's validator accepts no write to a mipmap level");
    uint32_t mask = extension_mask(call);
    const uint32_t operands[] = {builtin_operand(call, 0), builtin_operand(call, 1),
                                 builtin_operand(call, 2), mask};
    return builtin_emit(call, SpvOpImageWrite, operands, mask ? 4 : 3);
}

/* The extent in each dimension, then the number of layers if it is an array. */
static SpvId query_size(const Call *call, uint32_t *count)
{
    Module *module = call->module;
    uint32_t dim = image_property(call, IMAGE_DIM);
    *count = (dim == SpvDim3D   ? 3
              : dim == SpvDim2D ? 2
                                : 1) +
             (image_property(call, IMAGE_ARRAYED) != 0);
    bool has_levels = dim != SpvDimBuffer && !image_property(call, IMAGE_MULTISAMPLED);
    const uint32_t operands[] = {builtin_operand(call, 0), module_constant_u32(module, 0)};
    return lower_emit(call->lowering, has_levels ? SpvOpImageQuerySizeLod : SpvOpImageQuerySize,
                      module_type_vector(module, module_type_int(module, 32), *count), operands,
                      has_levels ? 2 : 1);
}

/* The rule's op says which extent is wanted. 3 stands for the last one, which is an array's number
 * of layers. */
static SpvId image_extent(const Call *call)
{
    uint32_t count;
    Value extent = {query_size(call, &count), module_type_int(call->module, 32)};
    if (count > 1)
        extent.id = lower_emit(call->lowering, SpvOpCompositeExtract, extent.type,
                               OPERANDS(extent.id, MIN(call->rule->op, count - 1)));
    return kernel_resize(call->lowering, extent, call->type, false);
}

static SpvId image_dimensions(const Call *call)
{
    uint32_t count;
    SpvId size = query_size(call, &count);
    const uint32_t operands[] = {
        size,
        module_constant_null(
            call->module,
            module_type_vector(call->module, module_type_int(call->module, 32), count)),
        0,
        1,
        2,
        3};
    return builtin_emit(call, SpvOpVectorShuffle, operands,
                        image_property(call, IMAGE_DIM) == SpvDim3D ? 6 : 4);
}

static SpvId image_channels(const Call *call)
{
    uint32_t first =
        call->rule->op == SpvOpImageQueryFormat ? FIRST_CHANNEL_TYPE : FIRST_CHANNEL_ORDER;
    return builtin_emit(call, SpvOpIAdd,
                        OPERANDS(builtin_direct(call), module_constant_u32(call->module, first)));
}

const Rule opencl_image_builtins[] = {
    {"__translate_sampler_initializer", .emit = literal_sampler,
     .capability = SpvCapabilityLiteralSampler},
    {"read_image*", .emit = read_image},
    {"write_image*", .emit = write_image},
    {"get_image_width", .emit = image_extent, 0},
    {"get_image_height", .emit = image_extent, 1},
    {"get_image_depth", .emit = image_extent, 2},
    {"get_image_array_size", .emit = image_extent, 3},
    {"get_image_dim", .emit = image_dimensions},
    {"get_image_channel_data_type", .emit = image_channels, SpvOpImageQueryFormat},
    {"get_image_channel_order", .emit = image_channels, SpvOpImageQueryOrder},
    {"get_image_num_samples", .emit = builtin_direct, SpvOpImageQuerySamples},
    {"get_image_num_mip_levels", .emit = builtin_direct, SpvOpImageQueryLevels},
    {NULL},
};
