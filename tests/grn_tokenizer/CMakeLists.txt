calotype_test(grn_tokenizer TENSORS
  SOURCES method_test.cpp tokenizer_test.cpp
  LIBRARIES calotype_families
  LABELS gpu)
calotype_test(t5_prompts TENSORS SOURCES t5_prompts_test.cpp LIBRARIES calotype_learning)
calotype_test(grn_tokenizer_runs PROGRAMS SOURCES runs_test.cpp LIBRARIES calotype_media calotype_model_run)
