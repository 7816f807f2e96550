calotype_library(nn TENSORS
  SOURCES activations.cpp active_adapters.cpp attention.cpp block_runner.cpp chain.cpp chain_plan.cpp convolution.cpp
          embeddings.cpp fused_attention.cpp fused_linear.cpp fused_passes.cpp fusing.cpp kept_panels.cpp
          layers.cpp lora.cpp lora_reader.cpp lora_writer.cpp mismatch.cpp module.cpp native_names.cpp noise.cpp
          packed_weights.cpp packing.cpp products.cpp tensor_io.cpp threads.cpp torch_archive_writer.cpp updates.cpp
          weights.cpp
  PUBLIC calotype_formats
  PRIVATE calotype_kernels)
