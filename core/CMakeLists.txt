# In dependency order: a folder may use only those above it.
add_subdirectory(base)
add_subdirectory(config)
add_subdirectory(formats)
add_subdirectory(media)
add_subdirectory(run)
add_subdirectory(nn)
add_subdirectory(encoders)
add_subdirectory(families)
