calotype_library(nn TENSORS
  SOURCES attention.cpp block_runner.cpp embeddings.cpp layers.cpp module.cpp packing.cpp tensor_io.cpp weights.cpp
          active_adapters.cpp convolution.cpp lora.cpp lora_reader.cpp lora_writer.cpp native_names.cpp
  PUBLIC calotype_formats)
