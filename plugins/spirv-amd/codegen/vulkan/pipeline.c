/* The stages that rewrite the module, in order. What they leave is nearly SPIR-V already. */
#include "languages/hip/hip.h"
#include "languages/hlsl/prepare.h"
#include "languages/opencl/builtins.h"
#include "legalize/legalize.h"
#include "stages.h"

static bool legalize(VulkanProgram *program)
{
    return legalize_module(program->lowering) &&
           vulkan_run_passes(program,
                             "always-inline,function(mem2reg,unreachableblockelim,early-cse)");
}

// clang-format off
static bool (*const stages[])(VulkanProgram *) = {
    vulkan_mark_iterations,
    hlsl_prepare,
    vulkan_check_input,
    hip_prepare,
    builtins_link,
    vulkan_merge_dynamic_memory,
    vulkan_inline,
    hip_order_accesses,
    vulkan_optimize,
    vulkan_settle_iterations,
    hip_lower,
    vulkan_check_calls,
    vulkan_place_variables,
    vulkan_pass_arguments,
    legalize,
    vulkan_stretch_locks,
    vulkan_check_loop_limit,
    vulkan_widen_fences,
    vulkan_lower_memory,
    hip_describe,
    vulkan_contract,
    vulkan_ensure_precision,
    vulkan_hide_zeros,
    vulkan_structure,
    vulkan_guard_idle_loads,
};
// clang-format on

void vulkan_prepare(Lowering *lowering)
{
    VulkanProgram *program = lowering->state = vulkan_program_new(lowering);
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++) {
        lowering->diagnostics.current = NULL;
        if (!stages[i](program) || diagnostics_failed(program->diagnostics))
            return;
        lowering->data_layout = LLVMGetModuleDataLayout(program->module);
    }
}
