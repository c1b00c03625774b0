# Decides which parts are built. A part left on `auto` is built if what it needs is installed.

# The generator embeds ROCm's math library.
ocml = get_option('ocml')
foreach folder : ['/usr/lib' / host_machine.cpu() + '-linux-gnu', '/usr/lib64', '/opt/rocm']
  if ocml == '' and fs.is_file(folder / 'amdgcn/bitcode/ocml.bc')
    ocml = folder / 'amdgcn/bitcode/ocml.bc'
  endif
endforeach

spirv_amd = get_option('spirv-amd').require(
  llvm_config.found() and fs.exists(llvm_bindir / 'clang'),
  error_message: 'it needs clang and LLVM @0@ (Debian: clang-@0@, llvm-@0@-dev)'.format(llvm_major),
).require(
  fs.exists(llvm_bindir / '../include/clang-c/Index.h'),
  error_message: 'it needs the headers of libclang (Debian: libclang-@0@-dev)'.format(llvm_major),
).require(
  cc.has_header('spirv-tools/libspirv.h') and cc.has_header('spirv/unified1/spirv.h'),
  error_message: 'it needs SPIRV-Tools and SPIRV-Headers (Debian: spirv-tools, spirv-headers)',
).require(
  ocml != '',
  error_message: 'it needs ocml.bc (Debian: rocm-device-libs); -Docml=PATH says where that is',
)

vulkan_loader = dependency('vulkan', required: false)
vulkan_runtime = get_option('vulkan-runtime').require(
  spirv_amd.allowed(),
  error_message: 'it is a part of spirv-amd',
).require(
  vulkan_loader.found() and cc.has_header('hip/hip_runtime_api.h'),
  error_message: 'it needs the headers of Vulkan and HIP (Debian: libvulkan-dev, libamdhip64-dev)',
)

parts = {
  'host-elf': get_option('host-elf').allowed(),
  'amdgpu': get_option('amdgpu').allowed(),
  'nvptx': get_option('nvptx').allowed(),
  'spirv-amd': spirv_amd.allowed(),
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
