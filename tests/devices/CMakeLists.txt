calotype_test(devices TENSORS
  SOURCES families_test.cpp stand_in_device.cpp stand_in_operations.cpp stand_in_test.cpp
  LIBRARIES calotype_families calotype_tiny_recipes calotype_train)
# Jobs get their device from start_compute(), which families_test.cpp wraps.
target_link_options(devices_tests PRIVATE LINKER:--wrap=_ZN8calotype13start_computeERNS_8SettingsESt10shared_ptrINS_5WorldEE)
