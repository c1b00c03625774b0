# Decides which parts are built. A part left on `auto` is built if what it needs is installed.

rocm_path = run_command('sh', '-c', 'echo "${ROCM_PATH:-/opt/rocm}"', check: true).stdout().strip()

# The generator embeds ROCm's math library. Bitcode from a later LLVM than its own is passed over.
ocml_candidates = [get_option('ocml')]
if ocml_candidates == ['']
  ocml_candidates = run_command(
    find_program('spirv-amd/codegen/languages/opencl/list-ocml.sh'),
    [rocm_path, '/opt/rocm', '/usr', fs.parent(llvm_bindir)],
    check: true,
  ).stdout().strip().split('\n')
endif
ocml = ''
foreach path : llvm_major == 0 ? [] : ocml_candidates
  if ocml == '' and fs.is_file(path)
    reading = run_command(llvm_bindir / 'opt', '-disable-output', path, check: false)
    ocml = reading.returncode() == 0 ? path : ''
  endif
endforeach

spirv_amd = get_option('spirv-amd').require(
  llvm_major != 0,
  error_message: 'it needs LLVM 19 or later with its headers, tools and clang (Debian: clang-22, '
  + 'llvm-22-dev); -Dllvm-config=PATH says where that is',
).require(
  cc.has_header('spirv-tools/libspirv.h') and cc.has_header('spirv/unified1/spirv.h'),
  error_message: 'it needs SPIRV-Tools and SPIRV-Headers (Debian: spirv-tools, spirv-headers)',
).require(
  ocml != '',
  error_message: 'it needs an ocml.bc that LLVM @0@ can read (Debian: rocm-device-libs); '.format(llvm_major)
  + '-Docml=PATH says where that is',
)
if spirv_amd.allowed()
  summary({'LLVM': llvm_bindir, 'Math library': ocml}, section: 'SPIR-V generator')
endif

hlsl = spirv_amd.disabled() ? spirv_amd : get_option('hlsl').require(
  spirv_amd.allowed() and llvm_major == 22 and fs.exists(llvm_includedir / 'clang-c/Index.h'),
  error_message: 'it needs LLVM 22 and its libclang (Debian: llvm-22-dev, libclang-22-dev)',
)

# The runtime serves programs built with any version of HIP, so any version's headers can build it.
hip_header_args = []
has_hip_headers = cc.has_header('hip/hip_runtime_api.h')
foreach root : [rocm_path, '/opt/rocm']
  if not has_hip_headers and fs.is_file(root / 'include/hip/hip_runtime_api.h')
    hip_header_args = ['-idirafter', root / 'include']
    has_hip_headers = true
  endif
endforeach

vulkan_loader = dependency('vulkan', required: false)
vulkan_runtime = get_option('vulkan-runtime').require(
  spirv_amd.allowed(),
  error_message: 'it is a part of spirv-amd',
).require(
  vulkan_loader.found() and has_hip_headers,
  error_message: 'it needs the headers of Vulkan and HIP (Debian: libvulkan-dev, libamdhip64-dev)',
)

parts = {
  'compile-commands': jansson.found(),
  'host-elf': get_option('host-elf').allowed(),
  'amdgpu': get_option('amdgpu').allowed(),
  'nvptx': get_option('nvptx').allowed(),
  'spirv-amd': spirv_amd.allowed(),
  'hlsl': hlsl.allowed(),
  'vulkan-runtime': vulkan_runtime.allowed(),
}

foreach plugin : ['host-elf', 'amdgpu', 'nvptx', 'spirv-amd']
  if parts[plugin]
    # nvptx is also a project of its own.
    subdir(plugin == 'nvptx' ? 'nvptx/src' : plugin)
  else
    # The driver in the build tree would find what an earlier configuration left.
    run_command('rm', '-f', meson.current_build_dir() / plugin / plugin + '.ini', check: true)
  endif
endforeach
