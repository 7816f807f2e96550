if(NOT TARGET calotype_toy) # unless a reader of the guide has made it one of the families
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/toy example)
endif()
calotype_test(toy TENSORS SOURCES guide_test.cpp LIBRARIES calotype_toy calotype_train)
