# Everything but the command line, for test programs that check many launches in one process.
launcher = declare_dependency(
  link_with: static_library(
    'launcher',
    ['denormals.c', 'dispatch.c', 'host.c', 'launch.c', 'program.c'],
    dependencies: [vulkan_device, jansson],
  ),
  include_directories: '.',
  dependencies: [vulkan_device, jansson],
)
launcher_command_line = files('main.c', 'values.c')

executable('example', '../../examples/vulkan-launch/main.c', dependencies: [vulkan_loader, jansson])
