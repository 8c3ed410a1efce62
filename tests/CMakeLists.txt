find_library(CUWHY_CMOCKA cmocka REQUIRED)

# Each file in unit/ is one cmocka program.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source ${unit_tests})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE core report ${CUWHY_CMOCKA})
  add_test(NAME ${name} COMMAND ${name})
endforeach()
