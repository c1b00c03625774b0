/* Constants as the bytes that they are in memory, and back. */
#ifndef GANTRY_CODEGEN_VULKAN_CONSTANTS_H
#define GANTRY_CODEGEN_VULKAN_CONSTANTS_H

#include "vulkan/vulkan.h"

/* The 64-bit word at `offset` holds a distance from the address of `target`. */
typedef struct {
    uint64_t offset;
    LLVMValueRef target;
} VulkanRelocation;

/* Writes the constant at image + offset, where all is zero so far. Without `relocations`, a
 * constant that holds an address is an error. */
bool vulkan_constant_bytes(VulkanProgram *program, LLVMValueRef constant, uint8_t *image,
                           uint64_t offset, GArray *relocations);
/* The type holds only numbers. */
LLVMValueRef vulkan_constant_from_bytes(VulkanProgram *program, LLVMTypeRef type,
                                        const uint8_t *bytes);
bool vulkan_bytes_are_zero(const uint8_t *bytes, uint64_t size);

#endif
