/* Launches the kernel of saxpy.cl with plain Vulkan. The reflection, which gantry --reflect wrote,
 * tells it which device features to enable and where each argument goes. To stay short, the program
 * exits at the first error and leaves its Vulkan objects to the end of the process. */
#include <err.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { GROUPS = 2, GROUP_SIZE = 4, COUNT = GROUPS * GROUP_SIZE, PUSH_CONSTANT_BYTES = 128 };

#define CHECK(function, ...) check(function(__VA_ARGS__), #function)

typedef struct {
    VkPhysicalDevice physical;
    VkDevice handle;
    uint32_t queue_family;
} Device;

/* An array that the host reaches through `values` and a kernel through `address`. */
typedef struct {
    float *values;
    VkDeviceAddress address;
} Array;

static void check(VkResult result, const char *function)
{
    if (result < VK_SUCCESS)
        errx(1, "%s failed with VkResult %d", function, result);
}

static int lists(json_t *reflection, const char *key, const char *name)
{
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(reflection, key), index, item)
        if (json_is_string(item) && strcmp(json_string_value(item), name) == 0)
            return 1;
    return 0;
}

/* Takes the first device, and its first family of queues that can compute. */
static Device choose_device(void)
{
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};
    VkInstance instance;
    CHECK(vkCreateInstance, &info, NULL, &instance);
    Device device = {0};
    uint32_t count = 1;
    CHECK(vkEnumeratePhysicalDevices, instance, &count, &device.physical);
    if (count == 0)
        errx(1, "there is no Vulkan device");

    VkQueueFamilyProperties families[16];
    count = sizeof families / sizeof *families;
    vkGetPhysicalDeviceQueueFamilyProperties(device.physical, &count, families);
    for (; device.queue_family < count; device.queue_family++)
        if (families[device.queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT)
            return device;
    errx(1, "the device has no compute queue");
}

/* "properties" names what the device must report. These are the ones that saxpy can need. */
static void check_properties(const Device *device, json_t *reflection)
{
    VkPhysicalDeviceFloatControlsProperties floats = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &floats};
    vkGetPhysicalDeviceProperties2(device->physical, &all);
    size_t met = 0;
#define COUNT_IF_MET(name) (met += lists(reflection, "properties", #name) && floats.name)
    COUNT_IF_MET(shaderSignedZeroInfNanPreserveFloat32);
    COUNT_IF_MET(shaderRoundingModeRTEFloat32);
    if (met != json_array_size(json_object_get(reflection, "properties")))
        errx(1, "the module needs a property that the device lacks or this example does not know");
}

/* "features" names what to enable. vkCreateDevice fails if the device lacks one of them. */
static void open_device(Device *device, json_t *reflection)
{
    VkPhysicalDeviceVulkan12Features v12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceFeatures core = {0};
    size_t enabled = 0;
#define ENABLE_IF_LISTED(group, name)                                                              \
    (enabled += (group).name = lists(reflection, "features", #name))
    ENABLE_IF_LISTED(core, shaderInt64);
    ENABLE_IF_LISTED(v12, bufferDeviceAddress);
    ENABLE_IF_LISTED(v12, vulkanMemoryModel);
    ENABLE_IF_LISTED(v12, vulkanMemoryModelDeviceScope);
    if (enabled != json_array_size(json_object_get(reflection, "features")))
        errx(1, "the module needs a feature that this example does not know");

    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = device->queue_family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &v12,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .pEnabledFeatures = &core};
    CHECK(vkCreateDevice, device->physical, &info, NULL, &device->handle);
}

/* A kernel's pointer is a buffer's device address, so the buffer needs no descriptor. */
static Array create_array(const Device *device)
{
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = COUNT * sizeof(float),
                               .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    VkBuffer buffer;
    CHECK(vkCreateBuffer, device->handle, &info, NULL, &buffer);
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device->handle, buffer, &needs);

    /* Vulkan promises every buffer a type of memory with these two flags. */
    VkMemoryPropertyFlags mappable =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkPhysicalDeviceMemoryProperties offered;
    vkGetPhysicalDeviceMemoryProperties(device->physical, &offered);
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) ||
           (offered.memoryTypes[type].propertyFlags & mappable) != mappable)
        type++;
    VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size,
                                       type};
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory, device->handle, &allocation, NULL, &memory);
    CHECK(vkBindBufferMemory, device->handle, buffer, memory, 0);

    VkBufferDeviceAddressInfo address = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL,
                                         buffer};
    Array array = {.address = vkGetBufferDeviceAddress(device->handle, &address)};
    CHECK(vkMapMemory, device->handle, memory, 0, VK_WHOLE_SIZE, 0, (void **)&array.values);
    return array;
}

static VkShaderModule load_module(const Device *device, const char *path)
{
    static uint32_t words[1 << 16];
    FILE *file = fopen(path, "rb");
    if (!file)
        err(1, "%s", path);
    VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = fread(words, 1, sizeof words, file),
                                     .pCode = words};
    const uint32_t spirv_magic = 0x07230203;
    if (!feof(file) || words[0] != spirv_magic)
        errx(1, "%s is not a SPIR-V module of under %zu bytes", path, sizeof words);
    fclose(file);
    VkShaderModule module;
    CHECK(vkCreateShaderModule, device->handle, &info, NULL, &module);
    return module;
}

/* Arguments of up to 128 bytes in all are push constants. */
static VkPipelineLayout create_layout(const Device *device)
{
    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, PUSH_CONSTANT_BYTES};
    VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .pushConstantRangeCount = 1,
                                       .pPushConstantRanges = &range};
    VkPipelineLayout layout;
    CHECK(vkCreatePipelineLayout, device->handle, &info, NULL, &layout);
    return layout;
}

/* Specialization constants 0 to 2 are the workgroup's size. Those left out stay 1. */
static VkPipeline create_pipeline(const Device *device, VkShaderModule module,
                                  VkPipelineLayout layout)
{
    uint32_t width = GROUP_SIZE;
    VkSpecializationMapEntry entry = {.constantID = 0, .size = sizeof width};
    VkSpecializationInfo constants = {1, &entry, sizeof width, &width};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = "saxpy",
                  .pSpecializationInfo = &constants},
        .layout = layout,
    };
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines, device->handle, VK_NULL_HANDLE, 1, &info, NULL, &pipeline);
    return pipeline;
}

/* Copies a value to the offset that the reflection gives for saxpy's argument of that name. */
static void set_argument(char *block, json_t *reflection, const char *name, const void *value,
                         size_t size)
{
    json_t *kernel = json_array_get(json_object_get(reflection, "entry_points"), 0), *argument;
    size_t index;
    json_array_foreach (json_object_get(kernel, "arguments"), index, argument) {
        const char *its_name = json_string_value(json_object_get(argument, "name"));
        size_t offset = json_integer_value(json_object_get(argument, "offset"));
        if (its_name && strcmp(its_name, name) == 0 && offset <= PUSH_CONSTANT_BYTES - size) {
            memcpy(block + offset, value, size);
            return;
        }
    }
    errx(1, "the kernel has no argument '%s' among its push constants", name);
}

/* Runs the kernel, and waits until the host can read what it wrote. */
static void dispatch(const Device *device, VkPipeline pipeline, VkPipelineLayout layout,
                     const char *block)
{
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = device->queue_family};
    VkCommandBufferAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandBufferCount = 1};
    CHECK(vkCreateCommandPool, device->handle, &pool, NULL, &allocation.commandPool);
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers, device->handle, &allocation, &commands);

    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer, commands, &begin);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, PUSH_CONSTANT_BYTES,
                       block);
    vkCmdDispatch(commands, GROUPS, 1, 1);
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_SHADER_WRITE_BIT,
                               VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                         0, 1, &barrier, 0, NULL, 0, NULL);
    CHECK(vkEndCommandBuffer, commands);

    VkQueue queue;
    vkGetDeviceQueue(device->handle, device->queue_family, 0, &queue);
    VkSubmitInfo work = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit, queue, 1, &work, VK_NULL_HANDLE);
    CHECK(vkQueueWaitIdle, queue);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(1, "give it two files: saxpy.spv saxpy.json");
    json_error_t problem;
    json_t *reflection = json_load_file(argv[2], 0, &problem);
    if (!reflection)
        errx(1, "%s: %s", argv[2], problem.text);
    if (json_integer_value(json_object_get(reflection, "version")) != 1)
        errx(1, "%s is not what --reflect writes, in version 1", argv[2]);

    Device device = choose_device();
    check_properties(&device, reflection);
    open_device(&device, reflection);

    float a = 2;
    Array x = create_array(&device), y = create_array(&device);
    for (int i = 0; i < COUNT; i++) {
        x.values[i] = (float)i;
        y.values[i] = 1;
    }
    char block[PUSH_CONSTANT_BYTES] = {0};
    set_argument(block, reflection, "a", &a, sizeof a);
    set_argument(block, reflection, "x", &x.address, sizeof x.address);
    set_argument(block, reflection, "y", &y.address, sizeof y.address);

    VkPipelineLayout layout = create_layout(&device);
    VkPipeline pipeline = create_pipeline(&device, load_module(&device, argv[1]), layout);
    dispatch(&device, pipeline, layout, block);

    printf("y =");
    for (int i = 0; i < COUNT; i++)
        printf(" %g", y.values[i]);
    printf("\n");
    return 0;
}
