# An object library, so that linking it is enough to register the resources.
add_library(tl_resources OBJECT resources.qrc)
set_target_properties(tl_resources PROPERTIES AUTORCC ON)
target_link_libraries(tl_resources PRIVATE Qt6::Core)
