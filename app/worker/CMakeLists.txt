add_executable(calotype-worker
  check_command.cpp
  compare_command.cpp
  serve_command.cpp
  data_command.cpp
  doctor_command.cpp
  eval_command.cpp
  export_command.cpp
  main.cpp
  model_request.cpp
  sample_command.cpp
  train_command.cpp)
target_link_libraries(calotype-worker PRIVATE calotype_browse calotype_eval calotype_families calotype_media calotype_remote)
calotype_use_tensors(calotype-worker)
