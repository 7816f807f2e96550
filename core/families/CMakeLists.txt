# The registry: a family is a folder here and a word on this line.
set(CALOTYPE_FAMILIES nit flux2 wan sana grn)

add_subdirectory(shared)
set(FAMILY_CALLS "")
foreach(family IN LISTS CALOTYPE_FAMILIES)
  add_subdirectory(${family})
  string(APPEND FAMILY_CALLS " ACTION(${family})")
endforeach()
configure_file(family_list.h.in ${PROJECT_BINARY_DIR}/generated/core/families/family_list.h)

list(TRANSFORM CALOTYPE_FAMILIES REPLACE "(.+)" "calotype_\\1_spec" OUTPUT_VARIABLE specs)
calotype_library(catalog SOURCES catalog.cpp PUBLIC calotype_config calotype_run PRIVATE calotype_hub ${specs})
list(TRANSFORM CALOTYPE_FAMILIES PREPEND calotype_ OUTPUT_VARIABLE implementations)
calotype_library(families TENSORS SOURCES registry.cpp PUBLIC calotype_catalog calotype_learning ${implementations})
