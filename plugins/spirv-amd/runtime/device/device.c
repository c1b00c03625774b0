/* Chooses and opens the Vulkan device. A real GPU comes before a CPU driver, unless
 * GANTRY_VULKAN_DEVICE gives an index or a part of a name. */
#include "device.h"

#include <unistd.h>

#define MAX_LISTED 64

static const int type_ranks[] = {
    [VK_PHYSICAL_DEVICE_TYPE_CPU] = 1,          [VK_PHYSICAL_DEVICE_TYPE_OTHER] = 2,
    [VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU] = 3,  [VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU] = 4,
    [VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU] = 5,
};

bool device_check(VkResult result, const char *function, GError **error)
{
    if (result < VK_SUCCESS)
        g_set_error(error, VULKAN_ERROR, result, "%s failed with VkResult %d", function, result);
    return result >= VK_SUCCESS;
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

/* Returns the first need that the device does not meet, or NULL. */
static const char *examine(Device *device)
{
    uint32_t version = device->needs->vulkan_version;
    vkGetPhysicalDeviceProperties(device->physical, &device->properties);
    if (device->properties.apiVersion < version)
        return version < VK_API_VERSION_1_3 ? "Vulkan 1.2" : "Vulkan 1.3";
    device_query(device);
    for (const char *const *name = device->needs->names; *name; name++)
        if (!device_has(device, *name))
            return *name;
    return find_queue_family(device) ? NULL : "a compute queue with timestamps";
}

static bool is_wanted(const char *wanted, uint32_t index, const char *name)
{
    guint64 number;
    if (g_ascii_string_to_unsigned(wanted, 10, 0, MAX_LISTED, &number, NULL))
        return number == index;
    return strcasestr(name, wanted);
}

static bool choose(Device *device, GError **error)
{
    VkPhysicalDevice listed[MAX_LISTED];
    uint32_t count = MAX_LISTED;
    if (!device->instance || vkEnumeratePhysicalDevices(device->instance, &count, listed) < 0)
        count = 0;
    const char *wanted = g_getenv("GANTRY_VULKAN_DEVICE") ?: "";
    g_autoptr(GString) seen = g_string_new(NULL);
    int best_rank = 0;
    for (uint32_t i = 0; i < count; i++) {
        Device candidate = {
            .needs = device->needs, .instance = device->instance, .physical = listed[i]};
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
        return true;
    if (*wanted && count)
        g_set_error(error, DEVICE_ERROR, DEVICE_ERROR_NO_DEVICE,
                    "GANTRY_VULKAN_DEVICE=%s names no usable device%s", wanted, seen->str);
    else
        g_set_error(error, DEVICE_ERROR, DEVICE_ERROR_NO_DEVICE,
                    "no usable Vulkan device%s; install your GPU's Vulkan driver, or Mesa's "
                    "lavapipe to run on the CPU (apt install mesa-vulkan-drivers)",
                    seen->str);
    return false;
}

static bool create_logical_device(Device *device, GError **error)
{
    g_autoptr(GPtrArray) extensions = device_select_features(device);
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
    return TRY_VULKAN(vkCreateDevice, device->physical, &info, NULL, &device->handle);
}

/* Finds out whether a buffer's device address is the address at which the host maps it. */
static bool probe_addresses(Device *device, GError **error)
{
    if (!device_is_cpu(device) || g_strcmp0(g_getenv("GANTRY_VULKAN_DISCRETE"), "1") == 0)
        return true;
    Block *probe;
    if (!block_new_buffer(device, 1, true, &probe, error))
        return false;
    device->shares_addresses = probe->address == (uintptr_t)probe->mapped;
    block_free(device, probe);
    return true;
}

VkResult device_create_instance(Device *device, const DeviceNeeds *needs, bool validate)
{
    VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &(VkApplicationInfo){.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                                 .pEngineName = "Gantry",
                                                 .apiVersion = needs->vulkan_version},
        .enabledLayerCount = validate,
        .ppEnabledLayerNames = (const char *[]){"VK_LAYER_KHRONOS_validation"},
        .enabledExtensionCount = validate,
        .ppEnabledExtensionNames = (const char *[]){VK_EXT_DEBUG_UTILS_EXTENSION_NAME},
    };
    VkInstance instance;
    VkResult result = vkCreateInstance(&info, NULL, &instance);
    *device =
        (Device){.needs = needs, .instance = result == VK_SUCCESS ? instance : VK_NULL_HANDLE};
    return result;
}

bool device_open(Device *device, GError **error)
{
    return choose(device, error) && create_logical_device(device, error) &&
           probe_addresses(device, error);
}

bool device_reopen(Device *device, GError **error)
{
    vkDestroyDevice(device->handle, NULL);
    return create_logical_device(device, error);
}

bool device_is_cpu(const Device *device)
{
    return device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

bool device_is_lavapipe(const Device *device)
{
    return device->v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
}

/* Mesa 26.2 is the oldest version that was seen to run long loops to their end. */
bool device_may_cut_loops(const Device *device)
{
    return device_is_lavapipe(device) &&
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
    /* Vulkan 1.2 states no limit for buffers. */
    return MIN(device->v11.maxMemoryAllocationSize, device->v13.maxBufferSize ?: UINT64_MAX);
}
