codegen_sources += files(
  'module.c',
  'words.c',
)
