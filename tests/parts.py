"""Skips the tests that need a part which this build leaves out."""
import lit.formats
import lit.Test

# What the tests under a path need. The longest path that matches counts.
NEEDS = {
    "": "host-elf amdgpu nvptx spirv-amd vulkan-runtime vulkan-launcher",
    "driver/amdgpu/": "host-elf amdgpu",
    "driver/cache/": "host-elf amdgpu",
    "driver/core/": "host-elf amdgpu",
    "driver/core/plain.test": "host-elf",
    "driver/cuda/": "host-elf amdgpu nvptx",
    "driver/drop-in/": "host-elf amdgpu",
    "driver/drop-in/save-temps-spirv.test": "host-elf amdgpu spirv-amd",
    "driver/kit/": "host-elf",
    "driver/openmp/": "host-elf amdgpu nvptx",
    "fuzz/": "host-elf amdgpu",
    "run/builtins/": "host-elf spirv-amd vulkan-launcher",
    "run/hip/": "host-elf amdgpu spirv-amd vulkan-runtime",
    "run/hlsl/": "host-elf spirv-amd vulkan-launcher",
    "run/kernel/": "host-elf spirv-amd",
    "run/kernel/error-lines.test": "host-elf amdgpu spirv-amd vulkan-runtime",
    "run/kernel/toolchain.hip": "host-elf amdgpu spirv-amd",
    "run/loose/": "host-elf spirv-amd vulkan-launcher",
    "run/vulkan/": "host-elf spirv-amd vulkan-launcher",
    "unit/": "",
}


class ShellTest(lit.formats.ShTest):
    def execute(self, test, lit_config):
        path = "/".join(test.path_in_suite)
        needs = NEEDS[max(filter(path.startswith, NEEDS), key=len)].split()
        missing = [part for part in needs if part not in test.config.available_features]
        if missing:
            return lit.Test.Result(lit.Test.UNSUPPORTED, "This build lacks " + ", ".join(missing))
        return super().execute(test, lit_config)
