/* What a Vulkan device must offer to run a module that declares a SPIR-V capability. The generator
 * lists these names in the reflection, in this order, and the runtime checks a device for them.
 * Each user defines its own ROW, so this file needs neither SPIR-V's headers nor Vulkan's. */
#pragma once

/* ROW(capability, the member of DeviceFeatures that holds the feature, feature) */
#define CAPABILITY_FEATURES(ROW)                                                                   \
    ROW(PhysicalStorageBufferAddresses, v12, bufferDeviceAddress)                                  \
    ROW(VulkanMemoryModel, v12, vulkanMemoryModel)                                                 \
    ROW(VulkanMemoryModelDeviceScope, v12, vulkanMemoryModelDeviceScope)                           \
    ROW(Int8, v12, shaderInt8)                                                                     \
    ROW(Int16, core.features, shaderInt16)                                                         \
    ROW(Int64, core.features, shaderInt64)                                                         \
    ROW(Float16, v12, shaderFloat16)                                                               \
    ROW(Float64, core.features, shaderFloat64)                                                     \
    ROW(StorageBuffer8BitAccess, v12, storageBuffer8BitAccess)                                     \
    ROW(StorageBuffer16BitAccess, v11, storageBuffer16BitAccess)                                   \
    ROW(UniformAndStorageBuffer8BitAccess, v12, uniformAndStorageBuffer8BitAccess)                 \
    ROW(UniformAndStorageBuffer16BitAccess, v11, uniformAndStorageBuffer16BitAccess)               \
    ROW(StoragePushConstant8, v12, storagePushConstant8)                                           \
    ROW(StoragePushConstant16, v11, storagePushConstant16)                                         \
    ROW(StorageImageExtendedFormats, core.features, shaderStorageImageExtendedFormats)             \
    ROW(StorageImageReadWithoutFormat, core.features, shaderStorageImageReadWithoutFormat)         \
    ROW(StorageImageWriteWithoutFormat, core.features, shaderStorageImageWriteWithoutFormat)       \
    ROW(ShaderClockKHR, clock, shaderSubgroupClock)

/* ROW(capability, the bit that subgroupSupportedOperations must have) */
#define CAPABILITY_SUBGROUP_OPERATIONS(ROW)                                                        \
    ROW(GroupNonUniform, VK_SUBGROUP_FEATURE_BASIC_BIT)                                            \
    ROW(GroupNonUniformVote, VK_SUBGROUP_FEATURE_VOTE_BIT)                                         \
    ROW(GroupNonUniformArithmetic, VK_SUBGROUP_FEATURE_ARITHMETIC_BIT)                             \
    ROW(GroupNonUniformBallot, VK_SUBGROUP_FEATURE_BALLOT_BIT)                                     \
    ROW(GroupNonUniformShuffle, VK_SUBGROUP_FEATURE_SHUFFLE_BIT)                                   \
    ROW(GroupNonUniformShuffleRelative, VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT)                  \
    ROW(GroupNonUniformClustered, VK_SUBGROUP_FEATURE_CLUSTERED_BIT)                               \
    ROW(GroupNonUniformQuad, VK_SUBGROUP_FEATURE_QUAD_BIT)
