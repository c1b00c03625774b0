/* A reflection file names features and properties as Vulkan's structures do. Two tables turn the
 * names into offsets, so that the device is asked for the module's needs and for nothing else. */
#include "needs.h"

typedef struct {
    VkPhysicalDeviceProperties2 head;
    VkPhysicalDeviceSubgroupProperties subgroup;
    VkPhysicalDeviceFloatControlsProperties floats;
} Properties;

/* A need is met when the word at `offset` has one of `bits` set. */
typedef struct {
    const char *name;
    size_t offset;
    uint32_t bits;
} Need;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a member designator takes none. */
#define FEATURE(part, name) {#name, offsetof(Features, part.name), VK_TRUE}
#define ATOMICS(part, width, operation)                                                            \
    FEATURE(part, shaderBufferFloat##width##operation),                                            \
        FEATURE(part, shaderSharedFloat##width##operation)

static const Need feature_table[] = {
    FEATURE(head.features, shaderInt16),
    FEATURE(head.features, shaderInt64),
    FEATURE(head.features, shaderFloat64),
    FEATURE(head.features, shaderStorageImageExtendedFormats),
    FEATURE(head.features, shaderStorageImageReadWithoutFormat),
    FEATURE(head.features, shaderStorageImageWriteWithoutFormat),
    FEATURE(head.features, shaderUniformBufferArrayDynamicIndexing),
    FEATURE(head.features, shaderStorageBufferArrayDynamicIndexing),
    FEATURE(core11, storageBuffer16BitAccess),
    FEATURE(core11, uniformAndStorageBuffer16BitAccess),
    FEATURE(core11, storagePushConstant16),
    FEATURE(core11, variablePointersStorageBuffer),
    FEATURE(core11, variablePointers),
    FEATURE(core12, storageBuffer8BitAccess),
    FEATURE(core12, uniformAndStorageBuffer8BitAccess),
    FEATURE(core12, storagePushConstant8),
    FEATURE(core12, shaderBufferInt64Atomics),
    FEATURE(core12, shaderSharedInt64Atomics),
    FEATURE(core12, shaderFloat16),
    FEATURE(core12, shaderInt8),
    FEATURE(core12, scalarBlockLayout),
    FEATURE(core12, uniformBufferStandardLayout),
    FEATURE(core12, shaderSubgroupExtendedTypes),
    FEATURE(core12, subgroupBroadcastDynamicId),
    FEATURE(core12, bufferDeviceAddress),
    FEATURE(core12, vulkanMemoryModel),
    FEATURE(core12, vulkanMemoryModelDeviceScope),
    FEATURE(core13, maintenance4),
    FEATURE(core13, shaderZeroInitializeWorkgroupMemory),
    ATOMICS(atomic, 32, Atomics),
    ATOMICS(atomic, 32, AtomicAdd),
    ATOMICS(atomic, 64, Atomics),
    ATOMICS(atomic, 64, AtomicAdd),
    ATOMICS(atomic2, 32, AtomicMinMax),
    ATOMICS(atomic2, 64, AtomicMinMax),
    {0},
};

#define FLOAT_CONTROL(name) {#name, offsetof(Properties, floats.name), VK_TRUE}
#define FLOAT_CONTROLS(mode)                                                                       \
    FLOAT_CONTROL(shader##mode##Float16), FLOAT_CONTROL(shader##mode##Float32),                    \
        FLOAT_CONTROL(shader##mode##Float64)
#define SUBGROUP(bit) {#bit, offsetof(Properties, subgroup.supportedOperations), bit}

static const Need property_table[] = {
    FLOAT_CONTROLS(SignedZeroInfNanPreserve),
    FLOAT_CONTROLS(DenormPreserve),
    FLOAT_CONTROLS(DenormFlushToZero),
    FLOAT_CONTROLS(RoundingModeRTE),
    FLOAT_CONTROLS(RoundingModeRTZ),
    SUBGROUP(VK_SUBGROUP_FEATURE_BASIC_BIT),
    SUBGROUP(VK_SUBGROUP_FEATURE_VOTE_BIT),
    SUBGROUP(VK_SUBGROUP_FEATURE_ARITHMETIC_BIT),
    SUBGROUP(VK_SUBGROUP_FEATURE_BALLOT_BIT),
    SUBGROUP(VK_SUBGROUP_FEATURE_SHUFFLE_BIT),
    SUBGROUP(VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT),
    SUBGROUP(VK_SUBGROUP_FEATURE_CLUSTERED_BIT),
    SUBGROUP(VK_SUBGROUP_FEATURE_QUAD_BIT),
    {0},
};

static const Need *find_need(const Need *table, json_t *name)
{
    while (table->name && g_strcmp0(table->name, json_string_value(name)) != 0)
        table++;
    return table->name ? table : NULL;
}

static gboolean check_needs(const Need *table, json_t *names, void *offered, const char *device,
                            GError **error)
{
    size_t index;
    json_t *name;
    json_array_foreach (names, index, name) {
        const Need *need = find_need(table, name);
        if (!need)
            return FAIL(error, "the module needs '%s', which this launcher does not know",
                        json_string_value(name));
        if (!(G_STRUCT_MEMBER(uint32_t, offered, need->offset) & need->bits))
            return FAIL(error, "the module needs %s, which %s lacks", need->name, device);
    }
    return TRUE;
}

/* Links the structures that the named features live in. */
static void chain_features(Features *features, json_t *reflection)
{
    size_t last_offset = 0;
    size_t index;
    json_t *name;
    json_array_foreach (json_object_get(reflection, "features"), index, name) {
        const Need *need = find_need(feature_table, name);
        last_offset = MAX(last_offset, need ? need->offset : 0);
    }
    *features = (Features){
        .head = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &features->core11},
        .core11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
        .core11.pNext = &features->core12,
        .core12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .core13.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
        .atomic.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT,
        .atomic2.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT,
    };
    void **next = &features->core12.pNext;
    if (features_vulkan_version(reflection) >= VK_API_VERSION_1_3) {
        *next = &features->core13;
        next = &features->core13.pNext;
    }
    if (last_offset > offsetof(Features, atomic)) {
        *next = &features->atomic;
        features->extensions[features->extension_count++] = "VK_EXT_shader_atomic_float";
    }
    if (last_offset > offsetof(Features, atomic2)) {
        features->atomic.pNext = &features->atomic2;
        features->extensions[features->extension_count++] = "VK_EXT_shader_atomic_float2";
    }
}

uint32_t features_vulkan_version(json_t *reflection)
{
    const char *version = json_string_value(json_object_get(reflection, "vulkan"));
    return g_strcmp0(version, "1.2") == 0 ? VK_API_VERSION_1_2 : VK_API_VERSION_1_3;
}

gboolean features_choose(Features *wanted, VkPhysicalDevice physical, json_t *reflection,
                         GError **error)
{
    Properties properties = {
        .head.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
        .head.pNext = &properties.subgroup,
        .subgroup.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES,
        .subgroup.pNext = &properties.floats,
        .floats.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES,
    };
    vkGetPhysicalDeviceProperties2(physical, &properties.head);
    const char *device = properties.head.properties.deviceName;
    if (properties.head.properties.apiVersion < features_vulkan_version(reflection))
        return FAIL(error, "the module needs a later Vulkan version than %s has", device);

    Features offered;
    chain_features(&offered, reflection);
    vkGetPhysicalDeviceFeatures2(physical, &offered.head);
    json_t *features = json_object_get(reflection, "features");
    if (!check_needs(feature_table, features, &offered, device, error) ||
        !check_needs(property_table, json_object_get(reflection, "properties"), &properties, device,
                     error))
        return FALSE;

    chain_features(wanted, reflection);
    size_t index;
    json_t *name;
    json_array_foreach (features, index, name)
        G_STRUCT_MEMBER(VkBool32, wanted, find_need(feature_table, name)->offset) = VK_TRUE;
    return TRUE;
}
