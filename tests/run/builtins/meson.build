executable('vulkan-launch', launcher_command_line, dependencies: launcher)
executable('check-math', 'Inputs/check-math.c', dependencies: [launcher, cc.find_library('m')])

# A second generator, whose math comes from conda-forge's ROCm 6 in place of the system's.
rocm_6 = run_command(
  'sh',
  ['-c', 'echo "${GANTRY_TOOLS:-$HOME/.cache/gantry-tools}/rocm/lib/amdgcn/bitcode/ocml.bc"'],
  check: true,
).stdout().strip()
if fs.is_file(rocm_6)
  features += 'ocml-6'
  executable(
    'gantry-spirv-ocml-6',
    custom_target(
      input: [builtins_sources, custom_target(input: rocm_6, output: 'ocml.ll', command: adapt_ocml)],
      kwargs: builtins_recipe,
    ),
    link_whole: codegen,
    dependencies: codegen_dependencies,
    build_rpath: llvm_rpath,
  )
endif
