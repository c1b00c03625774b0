/* A module that names a mode for denormals runs only on devices that offer it. So Gantry names none
 * by default, and the host adds it once it knows the device. */
#include "denormals.h"

#include <spirv/unified1/spirv.h>

enum { HEADER_WORDS = 5 };

static gboolean lists_property(json_t *reflection, const char *pattern, unsigned width)
{
    g_autofree char *full = g_strdup_printf("%s%u", pattern, width);
    size_t index;
    json_t *name;
    json_array_foreach (json_object_get(reflection, "properties"), index, name)
        if (json_is_string(name) && g_pattern_match_simple(full, json_string_value(name)))
            return TRUE;
    return FALSE;
}

/* The sum of 64 and the widths that the device ties to it, or 0 if the mode cannot be set. */
static unsigned choose_widths(const Device *device, json_t *reflection)
{
    unsigned widths = device_tied_float_widths(device, 64);
    for (unsigned width = 16; width <= 64; width *= 2)
        if ((widths & width) &&
            (lists_property(reflection, "shaderDenorm*", width) ||
             device_missing_float_control(device, SpvExecutionModeDenormPreserve, width)))
            return 0;
    return lists_property(reflection, "shaderRounding*", 64) ? widths : 0;
}

void denormals_keep(GArray *words, const Device *device, json_t *reflection)
{
    unsigned widths = choose_widths(device, reflection);
    g_autoptr(GArray) modes = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint at = HEADER_WORDS; widths && at + 2 < words->len;) {
        const uint32_t *instruction = &g_array_index(words, uint32_t, at);
        SpvOp opcode = instruction[0] & SpvOpCodeMask;
        if (opcode == SpvOpExecutionMode) {
            const uint32_t capability[] = {2 << SpvWordCountShift | SpvOpCapability,
                                           SpvCapabilityDenormPreserve};
            g_array_insert_vals(words, at, modes->data, modes->len);
            g_array_insert_vals(words, HEADER_WORDS, capability, G_N_ELEMENTS(capability));
            return;
        }
        for (unsigned width = 16; opcode == SpvOpEntryPoint && width <= 64; width *= 2) {
            const uint32_t mode[] = {4 << SpvWordCountShift | SpvOpExecutionMode, instruction[2],
                                     SpvExecutionModeDenormPreserve, width};
            if (widths & width)
                g_array_append_vals(modes, mode, G_N_ELEMENTS(mode));
        }
        at += MAX(instruction[0] >> SpvWordCountShift, 1);
    }
}
