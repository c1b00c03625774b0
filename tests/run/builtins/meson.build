launcher_dir = '../../../examples/vulkan-launch'
launcher_dependencies = [glib, dependency('jansson'), dependency('vulkan')]
launcher_sources = []
foreach name : ['denormals', 'device', 'dispatch', 'launch', 'needs', 'program']
  launcher_sources += launcher_dir / name + '.c'
endforeach

# Everything but the command line, for test programs that check many launches in one process.
launcher = declare_dependency(
  link_with: static_library('launcher', launcher_sources, dependencies: launcher_dependencies),
  include_directories: launcher_dir,
  dependencies: launcher_dependencies,
)

executable(
  'vulkan-launch',
  [launcher_dir / 'main.c', launcher_dir / 'values.c'],
  dependencies: launcher,
)

executable('check-math', 'Inputs/check-math.c', dependencies: [launcher, cc.find_library('m')])
