/* Fits a module's SPIR-V to the device as it is loaded. What the code needs and the device lacks is
 * refused by name. What only some devices offer is asked for here, so that one program runs on them
 * all: a mode for denormals, maximal reconvergence, and the clock that does not wrap. */
#include "runtime.h"

#include <spirv/unified1/spirv.h>

/* Newer than the oldest SPIR-V headers that Gantry builds with. */
#define MODE_MAXIMALLY_RECONVERGES 6023
#define RECONVERGENCE_EXTENSION "SPV_KHR_maximal_reconvergence"

#define HEADER_BOUND 3
#define NO_MODE 0

#define EMIT(words, opcode, ...)                                                                   \
    emit(words, opcode, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

/* What one walk over the code finds. */
typedef struct {
    unsigned float_widths; /* as a sum, such as 32 | 64 */
    uint32_t word_type;
    uint32_t long_type;
    GHashTable *shared_longs; /* pointers to 64-bit integers in shared memory, and their types */
    bool reads_clock;
} Survey;

static bool has_id(GHashTable *ids, uint32_t id)
{
    return g_hash_table_contains(ids, GUINT_TO_POINTER(id));
}

static const char *survey_instruction(Survey *survey, const Device *device, const uint32_t *at)
{
    /* Zeroes stand in for the operands that a damaged instruction lacks. */
    uint32_t operands[3] = {0};
    memcpy(operands, at + 1, MIN(sizeof operands, (image_length(at) - 1) * sizeof *at));
    SpvOp opcode = *at & SpvOpCodeMask;
    switch (opcode) {
    case SpvOpCapability:
        if (operands[0] == SpvCapabilityInt64Atomics &&
            !device->features.v12.shaderBufferInt64Atomics)
            return "shaderBufferInt64Atomics";
        return device_missing_feature(device, operands[0]);
    case SpvOpExecutionMode:
        return device_missing_float_control(device, operands[1], operands[2]);
    case SpvOpTypeFloat:
        survey->float_widths |= operands[1];
        return NULL;
    case SpvOpTypeInt:
        if (operands[1] == 32 && !operands[2])
            survey->word_type = operands[0];
        if (operands[1] == 64 && !operands[2])
            survey->long_type = operands[0];
        return NULL;
    case SpvOpTypePointer:
        if (operands[1] == SpvStorageClassWorkgroup && operands[2] == survey->long_type)
            g_hash_table_add(survey->shared_longs, GUINT_TO_POINTER(operands[0]));
        return NULL;
    case SpvOpVariable:
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
        if (has_id(survey->shared_longs, operands[0]))
            g_hash_table_add(survey->shared_longs, GUINT_TO_POINTER(operands[1]));
        return NULL;
    case SpvOpReadClockKHR:
        survey->reads_clock = true;
        return NULL;
    default:
        if (opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor &&
            has_id(survey->shared_longs, operands[opcode == SpvOpAtomicStore ? 0 : 2]) &&
            !device->features.v12.shaderSharedInt64Atomics)
            return "shaderSharedInt64Atomics";
        return NULL;
    }
}

static void emit(GArray *words, SpvOp opcode, const void *operands, size_t bytes)
{
    guint start = words->len, length = 1 + align_up(bytes, sizeof(uint32_t)) / sizeof(uint32_t);
    g_array_set_size(words, start + length);
    g_array_index(words, uint32_t, start) = length << SpvWordCountShift | opcode;
    memcpy(&g_array_index(words, uint32_t, start + 1), operands, bytes);
}

/* A kernel's flags may allow denormals to be flushed, but never demand it. So widths that must
 * share a mode keep their denormals unless all of them may flush. */
static uint32_t denormal_mode(const Device *device, const Kernel *kernel, unsigned widths)
{
    unsigned flushed = (kernel->flags & HIP_KERNEL_FLUSHES_FLOAT ? 32 : 0) |
                       (kernel->flags & HIP_KERNEL_FLUSHES_HALF_AND_DOUBLE ? 16 | 64 : 0);
    uint32_t mode =
        widths & ~flushed ? SpvExecutionModeDenormPreserve : SpvExecutionModeDenormFlushToZero;
    for (unsigned width = 16; width <= 64; width *= 2)
        if ((widths & width) && device_missing_float_control(device, mode, width))
            return NO_MODE;
    return mode;
}

typedef struct {
    GArray *modes;
    bool preserves;
    bool flushes;
} Modes;

static void choose_modes(Modes *chosen, const Device *device, const Module *module,
                         unsigned float_widths, const uint32_t *entry_point)
{
    g_autofree char *name = image_string(entry_point, 3);
    const Kernel *kernel = g_hash_table_lookup(module->kernels, name);
    if (!kernel)
        return;
    if (device_reconverges(device))
        EMIT(chosen->modes, SpvOpExecutionMode, entry_point[2], MODE_MAXIMALLY_RECONVERGES);
    for (unsigned width = 16; width <= 64; width *= 2) {
        uint32_t mode =
            denormal_mode(device, kernel, device_tied_float_widths(device, width) & float_widths);
        if (!(float_widths & width) || mode == NO_MODE)
            continue;
        EMIT(chosen->modes, SpvOpExecutionMode, entry_point[2], mode, width);
        chosen->preserves |= mode == SpvExecutionModeDenormPreserve;
        chosen->flushes |= mode == SpvExecutionModeDenormFlushToZero;
    }
}

static GBytes *rewrite(const Device *device, const Module *module, const Survey *survey)
{
    GBytes *code = module->code;
    g_autoptr(GArray) modes = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    Modes chosen = {.modes = modes};
    for (const uint32_t *at = NULL; (at = image_next_of(code, at, SpvOpEntryPoint));)
        choose_modes(&chosen, device, module, survey->float_widths, at);

    GArray *words = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    g_array_append_vals(words, g_bytes_get_data(code, NULL), IMAGE_HEADER_WORDS);
    if (chosen.preserves)
        EMIT(words, SpvOpCapability, SpvCapabilityDenormPreserve);
    if (chosen.flushes)
        EMIT(words, SpvOpCapability, SpvCapabilityDenormFlushToZero);
    /* A subgroup's clock has as few as 20 bits. */
    uint32_t device_scope = survey->reads_clock && device->features.clock.shaderDeviceClock
                                ? g_array_index(words, uint32_t, HEADER_BOUND)++
                                : 0;
    bool has_functions = false;
    SpvOp previous = SpvOpNop;
    for (const uint32_t *at = NULL; (at = image_next(code, at)); previous = *at & SpvOpCodeMask) {
        SpvOp opcode = *at & SpvOpCodeMask;
        if (previous == SpvOpCapability && opcode != previous && device_reconverges(device))
            emit(words, SpvOpExtension, RECONVERGENCE_EXTENSION, sizeof RECONVERGENCE_EXTENSION);
        if (previous == SpvOpEntryPoint && opcode != previous)
            g_array_append_vals(words, modes->data, modes->len);
        if (opcode == SpvOpFunction && !has_functions && device_scope)
            EMIT(words, SpvOpConstant, survey->word_type, device_scope, SpvScopeDevice);
        has_functions |= opcode == SpvOpFunction;
        g_array_append_vals(words, at, image_length(at));
        if (opcode == SpvOpReadClockKHR && device_scope)
            g_array_index(words, uint32_t, words->len - 1) = device_scope;
    }
    gsize size = words->len * sizeof(uint32_t);
    return g_bytes_new_take(g_array_free(words, FALSE), size);
}

hipError_t shader_create(const Device *device, const Kernel *kernel)
{
    Module *module = kernel->module;
    g_autoptr(GHashTable) shared_longs = g_hash_table_new(NULL, NULL);
    Survey survey = {.shared_longs = shared_longs};
    for (const uint32_t *at = NULL; (at = image_next(module->code, at));) {
        const char *missing = survey_instruction(&survey, device, at);
        if (missing)
            return runtime_explain(hipErrorNotSupported,
                                   "the file of kernel '%s' needs the Vulkan feature %s, which %s "
                                   "lacks",
                                   kernel->name, missing, device->properties.deviceName);
    }
    g_autoptr(GBytes) code = rewrite(device, module, &survey);
    VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
    info.pCode = g_bytes_get_data(code, &info.codeSize);
    return runtime_check_vulkan(vkCreateShaderModule(device->handle, &info, NULL, &module->shader));
}
