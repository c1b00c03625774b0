"""AMD's real shader compiler, RADV, runs with no GPU. After a test of generated code has passed,
RADV compiles each Vulkan kernel that the test left among its temporary files."""
import glob
import os
import subprocess
from pathlib import Path

import lit.Test
import lit.TestRunner

import parts

FAMILIES = ["navi21", "vega10"]


def driver() -> str:
    return "".join(glob.glob("/usr/share/vulkan/icd.d/radeon_icd*.json")[:1])


def compiler(config) -> str:
    return os.path.join(config.build_root, "tests", "run", "radv", "compile-kernels")


def holds_kernels(path: Path) -> bool:
    if path.suffix == ".spv":
        return path.with_suffix(".json").exists()
    # An object's code is in the program that it is linked into.
    data = b"" if path.suffix == ".o" else path.read_bytes()
    return data.startswith((b"\x7fELF", b"__CLANG_OFFLOAD_BUNDLE__")) and b"gantry.hip" in data


def left_by(test) -> list[Path]:
    """The files under %t that are newer than the script which lit wrote for this run."""
    stem = Path(lit.TestRunner.getTempPaths(test)[1])
    script = stem.with_name(stem.name + ".script")
    tops = stem.parent.glob(stem.name + ".tmp*")
    return sorted(path for top in tops for path in [top, *top.glob("**/*")] if path.is_file()
                  and path.stat().st_mtime >= script.stat().st_mtime)


class ShellTest(parts.ShellTest):
    def execute(self, test, lit_config):
        result = super().execute(test, lit_config)
        if result.code != lit.Test.PASS or "radv" not in test.config.available_features:
            return result
        files = list(filter(holds_kernels, left_by(test)))
        for family in FAMILIES if files else []:
            environment = dict(test.config.environment, VK_ICD_FILENAMES=driver(),
                               RADV_FORCE_FAMILY=family, GANTRY_CACHE="0",
                               MESA_SHADER_CACHE_DISABLE="true")
            run = subprocess.run([compiler(test.config), *files], env=environment, text=True,
                                 capture_output=True)
            if run.returncode:
                last_lines = "\n".join(run.stderr.splitlines()[-20:])
                return lit.Test.Result(lit.Test.FAIL, f"RADV failed for {family}, with status "
                                       f"{run.returncode}:\n{last_lines}")
            result.output += run.stdout
        return result
