loose_driver = shared_module(
  'loose-device',
  ['driver.c', 'loosen.c'],
  dependencies: [glib, vulkan_loader.partial_dependency(compile_args: true), dl],
)

configure_file(
  input: 'loose_icd.json.in',
  output: 'loose_icd.json',
  configuration: {'LIBRARY': loose_driver.full_path()},
)
