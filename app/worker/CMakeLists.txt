add_executable(calotype-worker
  check_command.cpp
  check_forecast.cpp
  compare_command.cpp
  compare_drawing.cpp
  compare_plan.cpp
  serve_command.cpp
  serve_protocol.cpp
  step_pictures.cpp
  data_command.cpp
  doctor_command.cpp
  eval_command.cpp
  export_command.cpp
  main.cpp
  model_request.cpp
  sample_command.cpp
  sample_request.cpp
  train_command.cpp)
target_link_libraries(calotype-worker PRIVATE calotype_browse calotype_compare_page calotype_compare_weights calotype_eval
                                              calotype_families calotype_media calotype_remote)
calotype_use_tensors(calotype-worker)
