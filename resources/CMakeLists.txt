# An object library, so that linking it is enough to register the resources.
add_library(tl_resources OBJECT resources.qrc)
set_target_properties(tl_resources PROPERTIES AUTORCC ON)
target_link_libraries(tl_resources PRIVATE Qt6::Core)

# The window looks for the sample pair where it is installed, beside the folder of the programs.
foreach(sample reference port)
    configure_file(samples/${sample}.safetensors ${PROJECT_BINARY_DIR}/share/tensorloupe/samples/${sample}.safetensors COPYONLY)
endforeach()
