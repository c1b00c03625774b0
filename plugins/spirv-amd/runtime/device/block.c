/* Large pieces of memory that kernels can address. A CPU device reads any host memory, so there
 * they come from the system, free of the driver's limit on size. */
#include "device.h"

#include <sys/mman.h>
#include <unistd.h>

#define HOST_VISIBLE (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)

static int find_memory_type(const Device *device, uint32_t allowed, VkMemoryPropertyFlags flags)
{
    for (uint32_t i = 0; i < device->memory.memoryTypeCount; i++)
        if ((allowed >> i & 1) && (device->memory.memoryTypes[i].propertyFlags & flags) == flags)
            return (int)i;
    return -1;
}

/* Vulkan promises a type with the required flags for every buffer. */
static uint32_t choose_memory_type(const Device *device, uint32_t allowed, bool host_visible)
{
    VkMemoryPropertyFlags required = host_visible ? HOST_VISIBLE : 0;
    VkMemoryPropertyFlags preferred =
        host_visible ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    int type = find_memory_type(device, allowed, required | preferred);
    return type >= 0 ? type : find_memory_type(device, allowed, required);
}

static bool create_buffer(const Device *device, Block *block, bool host_visible, GError **error)
{
    bool has_address = device->features.v12.bufferDeviceAddress;
    VkBufferCreateInfo buffer_info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = block->size,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 (has_address ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0) |
                 device->needs->extra_buffer_usage,
    };
    if (!TRY_VULKAN(vkCreateBuffer, device->handle, &buffer_info, NULL, &block->buffer))
        return false;
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device->handle, block->buffer, &needs);
    VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo memory_info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .pNext = has_address ? &flags : NULL,
        .allocationSize = needs.size,
        .memoryTypeIndex = choose_memory_type(device, needs.memoryTypeBits, host_visible),
    };
    if (!TRY_VULKAN(vkAllocateMemory, device->handle, &memory_info, NULL, &block->memory) ||
        !TRY_VULKAN(vkBindBufferMemory, device->handle, block->buffer, block->memory, 0))
        return false;
    VkBufferDeviceAddressInfo address_info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                              .buffer = block->buffer};
    if (has_address)
        block->address = vkGetBufferDeviceAddress(device->handle, &address_info);
    return !host_visible || TRY_VULKAN(vkMapMemory, device->handle, block->memory, 0, VK_WHOLE_SIZE,
                                       0, (void **)&block->mapped);
}

bool block_new_buffer(const Device *device, size_t size, bool host_visible, Block **result,
                      GError **error)
{
    uint64_t limit = device_largest_buffer(device);
    if (size > limit) {
        g_set_error(error, DEVICE_ERROR, DEVICE_ERROR_NO_MEMORY,
                    "%s allocates at most %" G_GUINT64_FORMAT " bytes at a time",
                    device->properties.deviceName, limit);
        return false;
    }
    Block *block = g_new0(Block, 1);
    block->size = size;
    if (!create_buffer(device, block, host_visible, error))
        block_free(device, g_steal_pointer(&block));
    *result = block;
    return block;
}

bool block_new(const Device *device, size_t size, bool host_visible, Block **result, GError **error)
{
    if (!device->shares_addresses)
        return block_new_buffer(device, size, host_visible, result, error);
    char *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        g_set_error(error, DEVICE_ERROR, DEVICE_ERROR_NO_MEMORY,
                    "the system refused %zu bytes of memory", size);
        return false;
    }
    madvise(mapped, size, MADV_HUGEPAGE);
    *result = g_new(Block, 1);
    **result = (Block){.address = (uintptr_t)mapped, .mapped = mapped, .size = size};
    return true;
}

void block_free(const Device *device, Block *block)
{
    if (block->buffer) {
        vkDestroyBuffer(device->handle, block->buffer, NULL);
        vkFreeMemory(device->handle, block->memory, NULL);
    } else if (block->mapped) {
        munmap(block->mapped, block->size);
    }
    g_free(block);
}

bool block_host_has_page(const void *pointer)
{
    size_t into_page = (uintptr_t)pointer % sysconf(_SC_PAGESIZE);
    return msync((char *)pointer - into_page, 1, MS_ASYNC) == 0;
}
