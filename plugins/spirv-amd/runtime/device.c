/* Chooses and opens the Vulkan device, with every shader feature that it has. A real GPU comes
 * before a CPU driver, unless GANTRY_VULKAN_DEVICE gives an index or a part of a name. */
#include "runtime.h"

#include <spirv/unified1/spirv.h>
#include <unistd.h>

#define MAX_LISTED 64
#define RECONVERGENCE_FEATURES_TYPE ((VkStructureType)1000434000)

/* NOLINTBEGIN(bugprone-macro-parentheses): a member's name takes none. */
#define FEATURE(capability, group, member)                                                         \
    {SpvCapability##capability, #member, offsetof(DeviceFeatures, group.member)}
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct {
    SpvCapability capability;
    const char *name;
    size_t offset;
} capability_features[] = {
    FEATURE(Float64, core.features, shaderFloat64),
    FEATURE(Int16, core.features, shaderInt16),
    FEATURE(StorageBuffer16BitAccess, v11, storageBuffer16BitAccess),
    FEATURE(UniformAndStorageBuffer16BitAccess, v11, uniformAndStorageBuffer16BitAccess),
    FEATURE(StoragePushConstant16, v11, storagePushConstant16),
    FEATURE(Float16, v12, shaderFloat16),
    FEATURE(Int8, v12, shaderInt8),
    FEATURE(StorageBuffer8BitAccess, v12, storageBuffer8BitAccess),
    FEATURE(UniformAndStorageBuffer8BitAccess, v12, uniformAndStorageBuffer8BitAccess),
    FEATURE(StoragePushConstant8, v12, storagePushConstant8),
    FEATURE(Int64Atomics, v12, shaderBufferInt64Atomics),
    FEATURE(VulkanMemoryModel, v12, vulkanMemoryModel),
    FEATURE(VulkanMemoryModelDeviceScope, v12, vulkanMemoryModelDeviceScope),
    FEATURE(AtomicFloat32AddEXT, atomic_float, shaderBufferFloat32AtomicAdd),
    FEATURE(AtomicFloat64AddEXT, atomic_float, shaderBufferFloat64AtomicAdd),
    FEATURE(AtomicFloat32MinMaxEXT, atomic_float2, shaderBufferFloat32AtomicMinMax),
    FEATURE(AtomicFloat64MinMaxEXT, atomic_float2, shaderBufferFloat64AtomicMinMax),
    FEATURE(ShaderClockKHR, clock, shaderSubgroupClock),
};

#define SUBGROUP(capability, bit)                                                                  \
    {SpvCapabilityGroupNonUniform##capability, "VK_SUBGROUP_FEATURE_" #bit "_BIT",                 \
     VK_SUBGROUP_FEATURE_##bit##_BIT}

static const struct {
    SpvCapability capability;
    const char *name;
    VkSubgroupFeatureFlags bit;
} subgroup_operations[] = {
    SUBGROUP(Vote, VOTE),
    SUBGROUP(Arithmetic, ARITHMETIC),
    SUBGROUP(Ballot, BALLOT),
    SUBGROUP(Shuffle, SHUFFLE),
    SUBGROUP(ShuffleRelative, SHUFFLE_RELATIVE),
    SUBGROUP(Clustered, CLUSTERED),
    SUBGROUP(Quad, QUAD),
};

#define FLOAT_CONTROL(mode, width)                                                                 \
    {SpvExecutionMode##mode, width, "shader" #mode "Float" #width,                                 \
     offsetof(VkPhysicalDeviceVulkan12Properties, shader##mode##Float##width)}
#define FLOAT_CONTROLS(mode)                                                                       \
    FLOAT_CONTROL(mode, 16), FLOAT_CONTROL(mode, 32), FLOAT_CONTROL(mode, 64)

static const struct {
    SpvExecutionMode mode;
    uint32_t width;
    const char *name;
    size_t offset;
} float_controls[] = {
    FLOAT_CONTROLS(SignedZeroInfNanPreserve), FLOAT_CONTROLS(RoundingModeRTE),
    FLOAT_CONTROLS(RoundingModeRTZ),          FLOAT_CONTROLS(DenormPreserve),
    FLOAT_CONTROLS(DenormFlushToZero),
};

static const struct {
    const char *name;
    VkStructureType type;
    size_t offset;
} optional_extensions[] = {
    {VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT,
     offsetof(DeviceFeatures, atomic_float)},
    {VK_EXT_SHADER_ATOMIC_FLOAT_2_EXTENSION_NAME,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT,
     offsetof(DeviceFeatures, atomic_float2)},
    {VK_KHR_SHADER_CLOCK_EXTENSION_NAME,
     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR, offsetof(DeviceFeatures, clock)},
    {"VK_KHR_shader_maximal_reconvergence", RECONVERGENCE_FEATURES_TYPE,
     offsetof(DeviceFeatures, reconvergence)},
};

static const int type_ranks[] = {
    [VK_PHYSICAL_DEVICE_TYPE_CPU] = 1,          [VK_PHYSICAL_DEVICE_TYPE_OTHER] = 2,
    [VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU] = 3,  [VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU] = 4,
    [VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU] = 5,
};

static void query_properties(Device *device)
{
    device->v13.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES;
    device->v12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES;
    device->v12.pNext = &device->v13;
    device->v11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES;
    device->v11.pNext = &device->v12;
    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &device->v11};
    vkGetPhysicalDeviceProperties2(device->physical, &properties);
    vkGetPhysicalDeviceMemoryProperties(device->physical, &device->memory);
}

static void chain_features(DeviceFeatures *features, void *link, VkStructureType type)
{
    *(VkBaseOutStructure *)link = (VkBaseOutStructure){type, features->core.pNext};
    features->core.pNext = link;
}

/* Returns the names of the extensions whose features are in the chain. */
static GPtrArray *query_features(VkPhysicalDevice physical, DeviceFeatures *features)
{
    *features = (DeviceFeatures){.core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    chain_features(features, &features->v11, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
    chain_features(features, &features->v12, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    chain_features(features, &features->v13, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);

    uint32_t count = 0;
    vkEnumerateDeviceExtensionProperties(physical, NULL, &count, NULL);
    g_autofree VkExtensionProperties *offered = g_new0(VkExtensionProperties, count);
    vkEnumerateDeviceExtensionProperties(physical, NULL, &count, offered);
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(optional_extensions); i++) {
        for (uint32_t j = 0; j < count; j++) {
            if (!g_str_equal(offered[j].extensionName, optional_extensions[i].name))
                continue;
            g_ptr_array_add(names, (char *)optional_extensions[i].name);
            chain_features(features, (char *)features + optional_extensions[i].offset,
                           optional_extensions[i].type);
        }
    }
    vkGetPhysicalDeviceFeatures2(physical, &features->core);
    /* Bounds checks cost time, and do not cover device addresses. */
    features->core.features.robustBufferAccess = VK_FALSE;
    return names;
}

/* A family that does not draw comes first: work on the graphics queue holds up the desktop, and a
 * timeout there resets it. */
static bool find_queue_family(Device *device)
{
    VkQueueFamilyProperties families[MAX_LISTED];
    uint32_t count = MAX_LISTED;
    vkGetPhysicalDeviceQueueFamilyProperties(device->physical, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        bool draws = families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT;
        if (!(families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) || !families[i].timestampValidBits ||
            (draws && device->timestamp_bits))
            continue;
        device->queue_family = i;
        device->timestamp_bits = families[i].timestampValidBits;
        if (!draws)
            break;
    }
    return device->timestamp_bits;
}

/* Returns what the device lacks to run any HIP program, or NULL. */
static const char *examine(Device *device)
{
    vkGetPhysicalDeviceProperties(device->physical, &device->properties);
    if (device->properties.apiVersion < VK_API_VERSION_1_3)
        return "Vulkan 1.3";
    g_ptr_array_unref(query_features(device->physical, &device->features));
    if (!device->features.core.features.shaderInt64)
        return "shaderInt64";
    return find_queue_family(device) ? NULL : "a compute queue with timestamps";
}

static bool is_wanted(const char *wanted, uint32_t index, const char *name)
{
    guint64 number;
    if (g_ascii_string_to_unsigned(wanted, 10, 0, MAX_LISTED, &number, NULL))
        return number == index;
    return strcasestr(name, wanted);
}

static hipError_t choose(Device *device)
{
    VkPhysicalDevice listed[MAX_LISTED];
    uint32_t count = MAX_LISTED;
    if (!device->instance || vkEnumeratePhysicalDevices(device->instance, &count, listed) < 0)
        count = 0;
    const char *wanted = g_getenv("GANTRY_VULKAN_DEVICE") ?: "";
    g_autoptr(GString) seen = g_string_new(NULL);
    int best_rank = 0;
    for (uint32_t i = 0; i < count; i++) {
        Device candidate = {.instance = device->instance, .physical = listed[i]};
        const char *lack = examine(&candidate);
        const char *name = candidate.properties.deviceName;
        g_string_append_printf(seen, "; device %u is '%s'", i, name);
        if (lack)
            g_string_append_printf(seen, ", which lacks %s", lack);
        int rank = type_ranks[candidate.properties.deviceType];
        if (!lack && is_wanted(wanted, i, name) && rank > best_rank) {
            best_rank = rank;
            *device = candidate;
        }
    }
    if (best_rank)
        return hipSuccess;
    if (*wanted && count)
        return runtime_explain(hipErrorNoDevice, "GANTRY_VULKAN_DEVICE=%s names no usable device%s",
                               wanted, seen->str);
    return runtime_explain(hipErrorNoDevice,
                           "no usable Vulkan device%s; install your GPU's Vulkan driver, or Mesa's "
                           "lavapipe to run on the CPU (apt install mesa-vulkan-drivers)",
                           seen->str);
}

static hipError_t create_logical_device(Device *device)
{
    g_autoptr(GPtrArray) extensions = query_features(device->physical, &device->features);
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &device->features.core,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos =
            &(VkDeviceQueueCreateInfo){
                .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                .queueFamilyIndex = device->queue_family,
                .queueCount = 1,
                .pQueuePriorities = &(float){1},
            },
        .enabledExtensionCount = extensions->len,
        .ppEnabledExtensionNames = (const char *const *)extensions->pdata,
    };
    return runtime_check_vulkan(vkCreateDevice(device->physical, &info, NULL, &device->handle));
}

static hipError_t probe_addresses(Device *device)
{
    if (!device_is_cpu(device) || g_strcmp0(g_getenv("GANTRY_VULKAN_DISCRETE"), "1") == 0)
        return hipSuccess;
    Block *probe;
    RETURN_IF_FAILED(block_new_buffer(device, 1, true, &probe));
    device->shares_addresses = probe->address == (uintptr_t)probe->mapped;
    block_free(device, probe);
    return hipSuccess;
}

hipError_t device_open(Device *device)
{
    VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &(VkApplicationInfo){.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                                 .pEngineName = "Gantry",
                                                 .apiVersion = VK_API_VERSION_1_3},
    };
    if (vkCreateInstance(&info, NULL, &device->instance) != VK_SUCCESS)
        device->instance = VK_NULL_HANDLE;
    RETURN_IF_FAILED(choose(device));
    query_properties(device);
    RETURN_IF_FAILED(create_logical_device(device));
    return probe_addresses(device);
}

hipError_t device_reopen(Device *device)
{
    vkDestroyDevice(device->handle, NULL);
    return create_logical_device(device);
}

bool device_is_cpu(const Device *device)
{
    return device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

const char *device_missing_feature(const Device *device, uint32_t capability)
{
    for (size_t i = 0; i < G_N_ELEMENTS(capability_features); i++)
        if (capability_features[i].capability == capability &&
            !G_STRUCT_MEMBER(VkBool32, &device->features, capability_features[i].offset))
            return capability_features[i].name;
    for (size_t i = 0; i < G_N_ELEMENTS(subgroup_operations); i++)
        if (subgroup_operations[i].capability == capability &&
            !(device->v11.subgroupSupportedOperations & subgroup_operations[i].bit))
            return subgroup_operations[i].name;
    return NULL;
}

const char *device_missing_float_control(const Device *device, uint32_t mode, uint32_t width)
{
    for (size_t i = 0; i < G_N_ELEMENTS(float_controls); i++)
        if (float_controls[i].mode == mode && float_controls[i].width == width &&
            !G_STRUCT_MEMBER(VkBool32, &device->v12, float_controls[i].offset))
            return float_controls[i].name;
    return NULL;
}

bool device_reconverges(const Device *device)
{
    return device->features.reconvergence.shaderMaximalReconvergence;
}

/* The oldest version that was seen to run long loops to their end. */
bool device_may_cut_loops(const Device *device)
{
    return device->v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE &&
           device->properties.driverVersion < VK_MAKE_API_VERSION(0, 26, 2, 0);
}

size_t device_memory_size(const Device *device)
{
    if (device->shares_addresses)
        return (size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    size_t size = 0;
    for (uint32_t i = 0; i < device->memory.memoryHeapCount; i++)
        if (device->memory.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
            size = MAX(size, device->memory.memoryHeaps[i].size);
    return size;
}

size_t device_largest_buffer(const Device *device)
{
    return MIN(device->v11.maxMemoryAllocationSize, device->v13.maxBufferSize);
}
