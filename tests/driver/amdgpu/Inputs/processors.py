"""processors.py LIST: Gantry and clang agree on each listed processor's traits."""
import subprocess
import sys
from pathlib import Path

PROCESSORS = Path(sys.argv[1]).read_text().split()
NEWEST = ["-mcode-object-version=6"] if "gfx11-generic" in PROCESSORS else []
Path("a.hip").touch()
Path("libraries").mkdir()
for name in ["hip", "ocml", "ockl", "opencl",
             *(f"oclc_abi_version_{version}00" for version in "456"),
             *(f"oclc_isa_version_{processor[3:]}" for processor in PROCESSORS),
             *(f"oclc_{name}_{state}" for state in ("on", "off") for name in
               ("daz_opt", "unsafe_math", "finite_only", "correctly_rounded_sqrt",
                "wavefrontsize64"))]:
    Path(f"libraries/{name}.bc").touch()


def plan(driver: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([driver, "-###", "-nogpuinc", *NEWEST, "-S",
                           "--rocm-device-lib-path=libraries", *arguments],
                          capture_output=True, text=True, check=False)


def traits(driver: str) -> list[tuple[bool, bool]]:
    result = plan(driver, "--offload-device-only", "a.hip",
                  "--offload-arch=" + ",".join(PROCESSORS))
    return [("wavefrontsize64_on" in line, "f32=preserve-sign" in line)
            for line in result.stderr.splitlines() if "ocml.bc" in line]


Path("a.cl").touch()
ours = dict(zip(sorted(PROCESSORS), traits("gantry"), strict=True))
for processor in PROCESSORS:
    line = plan("clang", "--target=amdgcn-amd-amdhsa", f"-mcpu={processor}", "a.cl").stderr
    assert ours[processor] == ("wavefrontsize64_on" in line, "f32=preserve-sign" in line), processor
