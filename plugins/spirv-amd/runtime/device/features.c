/* What a device offers, and which of its features are enabled. One table tells where in a Device
 * each feature or property is found, by its name in Vulkan or by what needs it in SPIR-V. */
#include "../../common/capabilities.h"
#include "device.h"

#include <spirv/unified1/spirv.h>

#define RECONVERGENCE_FEATURES_TYPE ((VkStructureType)1000434000)

/* The device has it if the 32-bit word at `offset` in Device has `bit` set. */
typedef struct {
    const char *name;
    size_t offset;
    uint32_t bit;
    uint32_t capability; /* the SPIR-V capability that needs it, or NONE */
    uint32_t mode;       /* the execution mode that needs it for floats of `width` bits, or NONE */
    uint32_t width;
} Offer;

#define NONE UINT32_MAX

/* NOLINTBEGIN(bugprone-macro-parentheses): a member's name takes none. */
#define FEATURE(capability, group, name)                                                           \
    {#name, offsetof(Device, features.group.name), VK_TRUE, capability, NONE, 0},
/* NOLINTEND(bugprone-macro-parentheses) */
#define CAPABILITY_FEATURE(capability, group, name) FEATURE(SpvCapability##capability, group, name)
#define SUBGROUP_OPERATION(capability, bit)                                                        \
    {                                                                                              \
        #bit, offsetof(Device, v11.subgroupSupportedOperations),                                   \
        bit,  SpvCapability##capability,                                                           \
        NONE, 0},
#define FLOAT_CONTROL(mode, width)                                                                 \
    {"shader" #mode "Float" #width,                                                                \
     offsetof(Device, v12.shader##mode##Float##width),                                             \
     VK_TRUE,                                                                                      \
     NONE,                                                                                         \
     SpvExecutionMode##mode,                                                                       \
     width},
#define FLOAT_CONTROLS(mode) FLOAT_CONTROL(mode, 16) FLOAT_CONTROL(mode, 32) FLOAT_CONTROL(mode, 64)

/* clang-format off */
static const Offer offers[] = {
    CAPABILITY_FEATURES(CAPABILITY_FEATURE)
    CAPABILITY_SUBGROUP_OPERATIONS(SUBGROUP_OPERATION)
    /* A module needs these for the operands that an instruction has, which no capability tells. */
    FEATURE(NONE, v12, shaderBufferInt64Atomics)
    FEATURE(NONE, v12, shaderSharedInt64Atomics)
    FEATURE(NONE, v12, shaderSubgroupExtendedTypes)
    FLOAT_CONTROLS(SignedZeroInfNanPreserve)
    FLOAT_CONTROLS(RoundingModeRTE)
    FLOAT_CONTROLS(RoundingModeRTZ)
    FLOAT_CONTROLS(DenormPreserve)
    FLOAT_CONTROLS(DenormFlushToZero)
};
/* clang-format on */

typedef struct {
    const char *name;
    VkStructureType type;
    size_t offset; /* in Device, of the structure that holds its features */
    size_t size;
} Extension;

static const Extension optional_extensions[] = {
    {VK_KHR_SHADER_CLOCK_EXTENSION_NAME,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR, offsetof(Device, features.clock),
     sizeof(VkPhysicalDeviceShaderClockFeaturesKHR)},
    {"VK_KHR_shader_maximal_reconvergence", RECONVERGENCE_FEATURES_TYPE,
     offsetof(Device, features.reconvergence), sizeof(ReconvergenceFeatures)},
};

static bool is_offered(const Device *device, const Offer *offer)
{
    return G_STRUCT_MEMBER(uint32_t, device, offer->offset) & offer->bit;
}

/* Whether the device's user named the offer, and it lies in this range of Device's bytes. */
static bool is_needed_within(const Device *device, const Offer *offer, size_t offset, size_t size)
{
    return offer->offset >= offset && offer->offset < offset + size &&
           g_strv_contains(device->needs->names, offer->name);
}

static bool wants_extension(const Device *device, const Extension *extension)
{
    for (size_t i = 0; i < G_N_ELEMENTS(offers); i++)
        if (is_needed_within(device, &offers[i], extension->offset, extension->size))
            return true;
    return device->needs->enables_all_features;
}

static void chain(DeviceFeatures *features, void *link, VkStructureType type)
{
    *(VkBaseOutStructure *)link = (VkBaseOutStructure){type, features->core.pNext};
    features->core.pNext = link;
}

/* Clears the device's features, and links the structures that it knows and its user wants. Returns
 * the names of the extensions among them. */
static GPtrArray *chain_features(Device *device)
{
    DeviceFeatures *features = &device->features;
    *features = (DeviceFeatures){.core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    chain(features, &features->v11, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
    chain(features, &features->v12, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    if (device->needs->vulkan_version >= VK_API_VERSION_1_3)
        chain(features, &features->v13, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);

    uint32_t count = 0;
    vkEnumerateDeviceExtensionProperties(device->physical, NULL, &count, NULL);
    g_autofree VkExtensionProperties *offered = g_new0(VkExtensionProperties, count);
    vkEnumerateDeviceExtensionProperties(device->physical, NULL, &count, offered);
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(optional_extensions); i++) {
        const Extension *extension = &optional_extensions[i];
        for (uint32_t j = 0; j < count; j++) {
            if (!g_str_equal(offered[j].extensionName, extension->name) ||
                !wants_extension(device, extension))
                continue;
            g_ptr_array_add(names, (char *)extension->name);
            chain(features, G_STRUCT_MEMBER_P(device, extension->offset), extension->type);
        }
    }
    return names;
}

void device_query(Device *device)
{
    device->v13.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES;
    device->v12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES;
    device->v12.pNext = device->needs->vulkan_version >= VK_API_VERSION_1_3 ? &device->v13 : NULL;
    device->v11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES;
    device->v11.pNext = &device->v12;
    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &device->v11};
    vkGetPhysicalDeviceProperties2(device->physical, &properties);
    /* A Device may be copied, so it keeps no pointers between its properties. */
    device->v11.pNext = device->v12.pNext = NULL;
    vkGetPhysicalDeviceMemoryProperties(device->physical, &device->memory);
    g_ptr_array_unref(chain_features(device));
    vkGetPhysicalDeviceFeatures2(device->physical, &device->features.core);
}

GPtrArray *device_select_features(Device *device)
{
    GPtrArray *extensions = chain_features(device);
    if (device->needs->enables_all_features)
        vkGetPhysicalDeviceFeatures2(device->physical, &device->features.core);
    for (size_t i = 0; i < G_N_ELEMENTS(offers); i++)
        if (is_needed_within(device, &offers[i], offsetof(Device, features),
                             sizeof(DeviceFeatures)))
            G_STRUCT_MEMBER(VkBool32, device, offers[i].offset) = VK_TRUE;
    /* Bounds checks cost time, and do not cover device addresses. */
    device->features.core.features.robustBufferAccess = VK_FALSE;
    return extensions;
}

bool device_has(const Device *device, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(offers); i++)
        if (g_str_equal(offers[i].name, name))
            return is_offered(device, &offers[i]);
    return false;
}

const char *device_missing_feature(const Device *device, uint32_t capability)
{
    for (size_t i = 0; i < G_N_ELEMENTS(offers); i++)
        if (offers[i].capability == capability && !is_offered(device, &offers[i]))
            return offers[i].name;
    return NULL;
}

const char *device_missing_float_control(const Device *device, uint32_t mode, uint32_t width)
{
    for (size_t i = 0; i < G_N_ELEMENTS(offers); i++)
        if (offers[i].mode == mode && offers[i].width == width && !is_offered(device, &offers[i]))
            return offers[i].name;
    return NULL;
}

bool device_reconverges(const Device *device)
{
    return device->features.reconvergence.shaderMaximalReconvergence;
}

unsigned device_tied_float_widths(const Device *device, unsigned width)
{
    switch (device->v12.denormBehaviorIndependence) {
    case VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL:
        return width;
    case VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY:
        return width == 32 ? 32 : 16 | 64;
    default:
        return 16 | 32 | 64;
    }
}
