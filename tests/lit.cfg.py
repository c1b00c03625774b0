"""lit runs every test: each file's RUN lines say how. Folders named Inputs hold no tests."""
import os
import subprocess
import sys

sys.dont_write_bytecode = True
sys.path.append(os.path.dirname(__file__))
import parts  # noqa: E402

config.name = "gantry"
config.test_format = parts.ShellTest(execute_external=True)
config.suffixes = [".test", ".hip", ".cu", ".cl", ".hlsl", ".ll"]
config.excludes = ["Inputs", "bench", "gpu-check"]
config.test_source_root = os.path.join(config.source_root, "tests")
config.test_exec_root = os.path.join(config.build_root, "tests", "output")

# `./dev` installs conda-forge's checkers here, one environment a folder.
config.tools_root = os.environ.get("GANTRY_TOOLS", os.path.expanduser("~/.cache/gantry-tools"))

# GANTRY_LLVM_PATH tests another clang. It is then also the one that Gantry is compared with.
config.clang_bindir = os.environ.get("GANTRY_LLVM_PATH") or config.llvm_bindir
config.environment["GANTRY_LLVM_PATH"] = config.clang_bindir
config.clang_major = int(subprocess.check_output(
    [os.path.join(config.clang_bindir, "clang"), "-dumpversion"], text=True).split(".")[0])
config.available_features.add(f"clang-{config.clang_major}")
config.available_features |= {f"since-clang-{major}" for major in range(config.clang_major + 1)}
# The SPIR-V generator reads the bitcode of no clang that is newer than its own LLVM.
if config.clang_major > int(subprocess.check_output(
        [os.path.join(config.llvm_bindir, "llvm-config"), "--version"], text=True).split(".")[0]):
    config.available_features.add("clang-newer-than-generator")
# Only an lld that is as new as clang reads its bitcode.
if os.path.exists(os.path.join(config.clang_bindir, "lld")):
    config.available_features.add("own-lld")
# GANTRY_VERIFY lists bitcode and objects with the tools beside clang.
if os.path.exists(os.path.join(config.clang_bindir, "opt")):
    config.available_features.add("own-tools")

config.environment["PATH"] = os.pathsep.join([
    os.path.join(config.build_root, "driver"),
    os.path.join(config.build_root, "plugins", "spirv-amd", "codegen"),
    config.clang_bindir,
    config.llvm_bindir,
    os.environ["PATH"],
])
config.environment["GANTRY_CACHE_DIR"] = os.path.join(config.build_root, "tests", "cache")
# A sanitizer's report must not pass for an error that a test expects.
if "sanitized" in config.available_features:
    config.environment["ASAN_OPTIONS"] = "abort_on_error=1"
    config.environment["UBSAN_OPTIONS"] = "abort_on_error=1:halt_on_error=1"
# A package build sets this, which would stop the clock for the tests of __TIME__.
config.environment.pop("SOURCE_DATE_EPOCH", None)
config.substitutions += [("%build", config.build_root), ("%source", config.source_root)]
