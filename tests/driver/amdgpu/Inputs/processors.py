"""processors.py LIST: Gantry and clang agree on each listed processor's traits."""
import re
import subprocess
import sys
from pathlib import Path

PROCESSORS = Path(sys.argv[1]).read_text().split()
Path("a.hip").touch()
Path("libraries").mkdir()
for name in ["ocml", "ockl", "opencl", "oclc_abi_version_600",
             *(f"oclc_isa_version_{processor[3:]}" for processor in PROCESSORS),
             *(f"oclc_{name}_{state}" for state in ("on", "off") for name in
               ("unsafe_math", "finite_only", "correctly_rounded_sqrt", "wavefrontsize64"))]:
    Path(f"libraries/{name}.bc").touch()


def plan(driver: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([driver, "-###", "-nogpuinc", "-mcode-object-version=6", "-S",
                           "--rocm-device-lib-path=libraries", *arguments],
                          capture_output=True, text=True, check=False)


def traits(driver: str) -> list[tuple[bool, bool]]:
    result = plan(driver, "--offload-device-only", "a.hip",
                  "--offload-arch=" + ",".join(PROCESSORS))
    return [("wavefrontsize64_on" in line, "f32=preserve-sign" in line)
            for line in result.stderr.splitlines() if "ocml.bc" in line]


def accepts(arch: str) -> bool:
    return not plan("gantry", "--offload-device-only", "a.hip", f"--offload-arch={arch}").returncode


Path("a.cl").touch()
ours = dict(zip(sorted(PROCESSORS), traits("gantry"), strict=True))
for processor in PROCESSORS:
    line = plan("clang", "--target=amdgcn-amd-amdhsa", f"-mcpu={processor}", "a.cl").stderr
    assert ours[processor] == ("wavefrontsize64_on" in line, "f32=preserve-sign" in line), processor
    for feature in ("xnack", "sramecc"):
        arch = f"{processor}:{feature}+"
        refused = re.search("invalid target ID", plan(
            "clang", "--target=amdgcn-amd-amdhsa", f"-mcpu={arch}", "a.cl").stderr)
        assert accepts(arch) == (not refused), arch
