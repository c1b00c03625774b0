/* The stages that rewrite the module, in order. What they leave is nearly SPIR-V already. These
 * run for every language, and the module's language adds its own stages between them. */
#include "legalize/legalize.h"
#include "stages.h"

static bool legalize(VulkanProgram *program)
{
    return legalize_all(&program->lowering->legalizer) &&
           vulkan_run_passes(program, "always-inline") &&
           vulkan_simplify(program, "mem2reg,unreachableblockelim,early-cse");
}

static const VulkanStage shared_stages[] = {
    {"mark-iterations", vulkan_mark_iterations},
    {"check-input", vulkan_check_input},
    {"dynamic-memory", vulkan_merge_dynamic_memory},
    {"inline", vulkan_inline},
    {"optimize", vulkan_optimize},
    {"settle-iterations", vulkan_settle_iterations},
    {"check-calls", vulkan_check_calls},
    {"variables", vulkan_place_variables},
    {"arguments", vulkan_pass_arguments},
    {"legalize", legalize},
    {"locks", vulkan_stretch_locks},
    {"fences", vulkan_widen_fences},
    {"memory", vulkan_lower_memory},
    {"frame-pointer", vulkan_force_frame_pointer},
    {"contract", vulkan_contract},
    {"precision", vulkan_ensure_precision},
    {"zeros", vulkan_hide_zeros},
    {"structure", vulkan_structure},
    {"idle-loads", vulkan_guard_idle_loads},
};

static GArray *list_stages(const VulkanLanguage *language)
{
    GArray *stages = g_array_new(FALSE, FALSE, sizeof(VulkanStage));
    for (size_t i = 0; i < G_N_ELEMENTS(shared_stages); i++) {
        g_array_append_val(stages, shared_stages[i]);
        for (const VulkanStage *own = language->stages; own->name; own++)
            if (own->after == shared_stages[i].run)
                g_array_append_val(stages, *own);
    }
    return stages;
}

static bool check_stage_name(VulkanProgram *program, const GArray *stages, const char *name)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned i = 0; i < stages->len; i++) {
        if (g_str_equal(name, g_array_index(stages, VulkanStage, i).name))
            return true;
        g_string_append_printf(names, ", %s", g_array_index(stages, VulkanStage, i).name);
    }
    return diagnose(program->diagnostics, NULL, UNKNOWN_STAGE_FORMAT, name, names->str + 2);
}

void vulkan_prepare(Lowering *lowering)
{
    VulkanProgram *program = lowering->state = vulkan_program_new(lowering);
    g_autoptr(GArray) stages = list_stages(vulkan_language_of(program->module));
    const char *print_after = lowering->options->print_after;
    if (print_after && !check_stage_name(program, stages, print_after))
        return;
    for (unsigned i = 0; i < stages->len; i++) {
        const VulkanStage *stage = &g_array_index(stages, VulkanStage, i);
        lowering->diagnostics.current = NULL;
        if (!stage->run(program) || diagnostics_failed(program->diagnostics))
            return;
        lowering->data_layout = LLVMGetModuleDataLayout(program->module);
        if (g_strcmp0(stage->name, print_after) == 0)
            LLVMDumpModule(program->module);
    }
}
