file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(tl_views STATIC ${sources})
set_target_properties(tl_views PROPERTIES AUTOMOC ON)
# Svg is not called, but brings in the plugins that draw the icons.
target_link_libraries(tl_views PUBLIC tl_model Qt6::Widgets PRIVATE Qt6::Svg Qt6::PrintSupport QCustomPlotQt6::QCustomPlotQt6)
tl_strict(tl_views)
