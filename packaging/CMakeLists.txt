# What `cmake --install` puts where. The component `headless` is all that a server needs; `studio` adds to it.
# The folders' names are fixed, because the programs find each other and their recipes by relative paths.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME headless)
set(root ${PROJECT_SOURCE_DIR})

install(TARGETS calotype calotype-worker DESTINATION bin)

set(PRIVATE_LIBRARIES lib/calotype)
set_target_properties(calotype-worker PROPERTIES INSTALL_RPATH $ORIGIN/../${PRIVATE_LIBRARIES}/torch/lib)
configure_file(bundle_libtorch.cmake.in bundle_libtorch.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/bundle_libtorch.cmake)

# What `calotype host install` sends to another machine (kShipped in core/remote/install.cpp). As in the build
# tree, the recipes are a link into the sources, and that is how the sources are found.
install(FILES ${root}/CMakeLists.txt ${root}/CMakePresets.json ${root}/LICENSE DESTINATION share/calotype/source)
install(DIRECTORY ${root}/app ${root}/cmake ${root}/configs ${root}/core ${root}/scripts
        DESTINATION share/calotype/source USE_SOURCE_PERMISSIONS)
install(DIRECTORY ${root}/resources/compare DESTINATION share/calotype/source/resources)
file(CREATE_LINK source/configs ${CMAKE_CURRENT_BINARY_DIR}/configs SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/configs DESTINATION share/calotype)

install(FILES ${root}/README.md ${root}/LICENSE copyright DESTINATION share/doc/calotype)
install(DIRECTORY ${root}/docs DESTINATION share/doc/calotype)
foreach(compiled_in nlohmann-json3-dev libcli11-dev)
  install(FILES /usr/share/doc/${compiled_in}/copyright DESTINATION share/doc/calotype/third-party/${compiled_in} OPTIONAL)
endforeach()

install(FILES completion/calotype.bash DESTINATION share/bash-completion/completions RENAME calotype)
install(FILES completion/calotype.zsh DESTINATION share/zsh/site-functions RENAME _calotype)
install(FILES completion/calotype.fish DESTINATION share/fish/vendor_completions.d)

if(CALOTYPE_STUDIO)
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME studio)
  install(TARGETS calotype-studio DESTINATION bin)
  install(FILES ${root}/resources/calotype-studio.desktop DESTINATION share/applications)
  install(FILES ${root}/resources/icons/calotype.svg DESTINATION share/icons/hicolor/scalable/apps)
  install(FILES copyright DESTINATION share/doc/calotype-studio)
endif()
