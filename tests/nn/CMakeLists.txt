calotype_test(nn TENSORS
  SOURCES attention_test.cpp block_runner_test.cpp chain_test.cpp collectives_test.cpp fused_test.cpp
          kept_panels_test.cpp mismatch_test.cpp noise_test.cpp products_test.cpp threads_test.cpp
          torch_archive_writer_test.cpp updates_test.cpp weights_test.cpp
  LIBRARIES calotype_parallel
  LABELS gpu)
