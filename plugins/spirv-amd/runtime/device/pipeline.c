/* Has the driver compile an entry point into a compute pipeline. */
#include "device.h"

VkResult pipeline_create(const Device *device, const PipelineSource *source, VkPipeline *pipeline)
{
    size_t count = source->constant_count;
    g_autofree VkSpecializationMapEntry *entries = g_new(VkSpecializationMapEntry, count);
    for (size_t i = 0; i < count; i++)
        entries[i] = (VkSpecializationMapEntry){source->constants[i].id,
                                                i * sizeof(Constant) + offsetof(Constant, value),
                                                sizeof(uint32_t)};
    VkSpecializationInfo specialization = {count, entries, count * sizeof(Constant),
                                           source->constants};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup_size = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = source->subgroup_size};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = source->shader,
                  .pName = source->entry_point,
                  .pSpecializationInfo = &specialization},
        .layout = source->layout,
    };
    if (source->subgroup_size) {
        info.stage.pNext = &subgroup_size;
        info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    }
    return vkCreateComputePipelines(device->handle, source->cache, 1, &info, NULL, pipeline);
}
