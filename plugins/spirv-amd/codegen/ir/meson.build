codegen_sources += files(
  'compat.c',
  'diagnostics.c',
  'ir.c',
  'mangling.c',
  'map.c',
  'places.c',
  'reader.c',
  'unions.c',
  'wording.c',
)
