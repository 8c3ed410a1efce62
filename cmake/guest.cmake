# The guest: the libcuda.so.1 that is loaded into the user's program.

find_library(CUWHY_ZSTD libzstd.a REQUIRED)
find_library(CUWHY_LZ4 liblz4.a REQUIRED)

include(cmake/lanes.cmake)

# All but guest/, so that unit tests can link it without being taken over.
cuwhy_sources(core_sources image ptx check device cpu cpu/driver gpu gpu/instrument api/driver api/runtime)
add_library(core STATIC ${core_sources} ${lane_objects})
target_link_libraries(core PUBLIC common ${CUWHY_ZSTD} ${CUWHY_LZ4} m pthread dl)
