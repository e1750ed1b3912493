find_package(cereal REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tl_wire STATIC ${sources})
target_link_libraries(tl_wire PUBLIC tl_io PRIVATE cereal::cereal PkgConfig::codecs)
tl_strict(tl_wire)

# Two builds talk only if their engines have the same source. So nobody has to remember to raise a protocol number, and
# a corrected reader reaches the hosts that hold a copy of an earlier build.
set(patterns model/*.h model/*.cpp io/*.h io/*.cpp gpu/*.h gpu/*.cpp gpu/*.cu app/engine/*.h app/engine/*.cpp)
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB_RECURSE protocol_files CONFIGURE_DEPENDS ${patterns})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${protocol_files})
set(digest "")
foreach(file ${protocol_files})
    file(SHA256 ${file} part)
    string(SHA256 digest ${digest}${part})
endforeach()
string(SUBSTRING ${digest} 0 8 digest)
set_source_files_properties(greeting.cpp PROPERTIES COMPILE_DEFINITIONS TL_PROTOCOL_DIGEST="${digest}")
