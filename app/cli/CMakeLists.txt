find_package(CLI11 REQUIRED)
add_executable(calotype
  command.cpp
  completion.cpp
  checkpoint_commands.cpp
  chosen_checkpoints.cpp
  compare_commands.cpp
  serve_commands.cpp
  curve_commands.cpp
  data_commands.cpp
  fetched_models.cpp
  host_commands.cpp
  inspect_command.cpp
  launch_flags.cpp
  main.cpp
  model_commands.cpp
  parser.cpp
  queue_commands.cpp
  remote_commands.cpp
  run_commands.cpp
  train_commands.cpp)
target_link_libraries(calotype PRIVATE calotype_catalog calotype_curves calotype_formats calotype_remote CLI11::CLI11)
# It only parses flags and prints, and CLI11 is slow to optimise.
target_compile_options(calotype PRIVATE -O0)
add_dependencies(calotype calotype-worker)
