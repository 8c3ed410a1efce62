# The device code that the instrumenter adds to every module, compiled to PTX and embedded.

set(support_source ${PROJECT_SOURCE_DIR}/src/gpu/instrument/support/judge.cu)
file(GLOB support_headers src/gpu/instrument/support/*.cuh)
set(support_ptx ${PROJECT_BINARY_DIR}/support.ptx)
add_custom_command(
  OUTPUT ${support_ptx}
  COMMAND ${CUWHY_NVCC} -ptx -rdc=true -arch=compute_75 -std=c++17 -I${PROJECT_SOURCE_DIR}/src ${support_source}
          -o ${support_ptx}
  DEPENDS ${support_source} ${support_headers} src/gpu/instrument/protocol.h
  VERBATIM)
set_source_files_properties(src/gpu/instrument/instrument.c PROPERTIES
  OBJECT_DEPENDS ${support_ptx} COMPILE_DEFINITIONS SUPPORT_PTX="${support_ptx}")
