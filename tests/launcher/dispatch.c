/* Makes the Vulkan objects of one dispatch, submits it and destroys them. A program that launches
 * a kernel often would keep the pipeline. */
#include "dispatch.h"

enum { MOST_SETS = 32 };

typedef struct {
    uint32_t set_count;
    VkDescriptorSetLayout set_layouts[MOST_SETS];
    VkDescriptorSet sets[MOST_SETS];
    VkDescriptorPool descriptor_pool;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    VkCommandPool command_pool;
} Objects;

static gboolean create_set_layout(const Device *device, const GArray *descriptors, uint32_t set,
                                  VkDescriptorSetLayout *layout, GError **error)
{
    g_autofree VkDescriptorSetLayoutBinding *bindings =
        g_new(VkDescriptorSetLayoutBinding, descriptors->len);
    VkDescriptorSetLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .pBindings = bindings};
    for (guint index = 0; index < descriptors->len; index++) {
        const Descriptor *descriptor = &g_array_index(descriptors, Descriptor, index);
        if (descriptor->set == set && descriptor->element == 0)
            bindings[info.bindingCount++] = (VkDescriptorSetLayoutBinding){
                descriptor->binding, descriptor->type, descriptor->count,
                VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    }
    return TRY_VULKAN(vkCreateDescriptorSetLayout, device->handle, &info, NULL, layout);
}

static gboolean create_sets(const Device *device, const GArray *descriptors, Objects *objects,
                            GError **error)
{
    if (descriptors->len == 0)
        return TRUE;
    g_autofree VkDescriptorPoolSize *sizes = g_new(VkDescriptorPoolSize, descriptors->len);
    for (guint index = 0; index < descriptors->len; index++) {
        const Descriptor *descriptor = &g_array_index(descriptors, Descriptor, index);
        if (descriptor->set >= MIN(MOST_SETS, device->properties.limits.maxBoundDescriptorSets))
            return FAIL(error, "the device cannot bind descriptor set %u", descriptor->set);
        objects->set_count = MAX(objects->set_count, descriptor->set + 1);
        sizes[index] = (VkDescriptorPoolSize){descriptor->type, 1};
    }
    for (uint32_t set = 0; set < objects->set_count; set++)
        if (!create_set_layout(device, descriptors, set, &objects->set_layouts[set], error))
            return FALSE;

    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = objects->set_count,
                                       .poolSizeCount = descriptors->len,
                                       .pPoolSizes = sizes};
    if (!TRY_VULKAN(vkCreateDescriptorPool, device->handle, &pool, NULL, &objects->descriptor_pool))
        return FALSE;
    VkDescriptorSetAllocateInfo sets = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = objects->descriptor_pool,
                                        .descriptorSetCount = objects->set_count,
                                        .pSetLayouts = objects->set_layouts};
    if (!TRY_VULKAN(vkAllocateDescriptorSets, device->handle, &sets, objects->sets))
        return FALSE;

    for (guint index = 0; index < descriptors->len; index++) {
        const Descriptor *descriptor = &g_array_index(descriptors, Descriptor, index);
        VkWriteDescriptorSet write = {
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = objects->sets[descriptor->set],
            .dstBinding = descriptor->binding,
            .dstArrayElement = descriptor->element,
            .descriptorCount = 1,
            .descriptorType = descriptor->type,
            .pBufferInfo =
                &(VkDescriptorBufferInfo){descriptor->buffer->block->buffer, 0, VK_WHOLE_SIZE},
            .pTexelBufferView = &descriptor->buffer->view,
        };
        vkUpdateDescriptorSets(device->handle, 1, &write, 0, NULL);
    }
    return TRUE;
}

static gboolean create_pipeline(const Device *device, const Dispatch *dispatch, Objects *objects,
                                GError **error)
{
    VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = objects->set_count,
        .pSetLayouts = objects->set_layouts,
        .pushConstantRangeCount = dispatch->push_constants->len > 0,
        .pPushConstantRanges =
            &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, dispatch->push_constants->len},
    };
    if (!TRY_VULKAN(vkCreatePipelineLayout, device->handle, &layout, NULL, &objects->layout))
        return FALSE;

    PipelineSource source = {.shader = dispatch->module,
                             .entry_point = dispatch->entry,
                             .layout = objects->layout,
                             .constants = (const Constant *)dispatch->constants->data,
                             .constant_count = dispatch->constants->len};
    return TRY_VULKAN(pipeline_create, device, &source, &objects->pipeline);
}

static void record(VkCommandBuffer commands, const Dispatch *dispatch, const Objects *objects)
{
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, objects->pipeline);
    if (objects->set_count)
        vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, objects->layout, 0,
                                objects->set_count, objects->sets, 0, NULL);
    if (dispatch->push_constants->len)
        vkCmdPushConstants(commands, objects->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                           dispatch->push_constants->len, dispatch->push_constants->data);
    vkCmdDispatch(commands, dispatch->groups[0], dispatch->groups[1], dispatch->groups[2]);
    VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                         0, 1, &barrier, 0, NULL, 0, NULL);
}

static gboolean submit(const Device *device, Dispatch *dispatch, Objects *objects, GError **error)
{
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = device->queue_family};
    if (!TRY_VULKAN(vkCreateCommandPool, device->handle, &pool, NULL, &objects->command_pool))
        return FALSE;
    VkCommandBuffer commands;
    VkCommandBufferAllocateInfo allocation = {.sType =
                                                  VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = objects->command_pool,
                                              .commandBufferCount = 1};
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    if (!TRY_VULKAN(vkAllocateCommandBuffers, device->handle, &allocation, &commands) ||
        !TRY_VULKAN(vkBeginCommandBuffer, commands, &begin))
        return FALSE;
    record(commands, dispatch, objects);
    VkSubmitInfo work = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &commands};
    if (!TRY_VULKAN(vkEndCommandBuffer, commands))
        return FALSE;
    VkQueue queue;
    vkGetDeviceQueue(device->handle, device->queue_family, 0, &queue);
    dispatch->seconds = G_MAXDOUBLE;
    for (uint32_t turn = 0; turn < MAX(dispatch->repeats, 1); turn++) {
        gint64 start = g_get_monotonic_time();
        if (!TRY_VULKAN(vkQueueSubmit, queue, 1, &work, VK_NULL_HANDLE) ||
            !TRY_VULKAN(vkQueueWaitIdle, queue))
            return FALSE;
        double seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
        dispatch->seconds = MIN(dispatch->seconds, seconds);
    }
    return TRUE;
}

gboolean dispatch_run(const Device *device, Dispatch *dispatch, GError **error)
{
    Objects objects = {0};
    gboolean ran = create_sets(device, dispatch->descriptors, &objects, error) &&
                   create_pipeline(device, dispatch, &objects, error) &&
                   submit(device, dispatch, &objects, error);
    vkDestroyCommandPool(device->handle, objects.command_pool, NULL);
    vkDestroyPipeline(device->handle, objects.pipeline, NULL);
    vkDestroyPipelineLayout(device->handle, objects.layout, NULL);
    vkDestroyDescriptorPool(device->handle, objects.descriptor_pool, NULL);
    for (uint32_t set = 0; set < objects.set_count; set++)
        vkDestroyDescriptorSetLayout(device->handle, objects.set_layouts[set], NULL);
    return ran;
}
