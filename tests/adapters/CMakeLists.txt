calotype_test(adapters PROGRAMS
  SOURCES dopsd_test.cpp klein_run.cpp lora_files_test.cpp lora_training_test.cpp refusals_test.cpp
          sampling_test.cpp whole_model_test.cpp
  LIBRARIES calotype_model_run)
