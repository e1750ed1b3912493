# Part of the main build, and a project of its own that needs nothing.
cmake_minimum_required(VERSION 3.22)
project(TensorloupeRecorder LANGUAGES CXX)
include(GNUInstallDirs)
find_package(Threads REQUIRED)

add_library(tensorloupe_recorder INTERFACE)
add_library(tensorloupe::recorder ALIAS tensorloupe_recorder)
set_target_properties(tensorloupe_recorder PROPERTIES EXPORT_NAME recorder)
target_compile_features(tensorloupe_recorder INTERFACE cxx_std_17)
target_include_directories(tensorloupe_recorder INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(tensorloupe_recorder INTERFACE ${CMAKE_THREAD_LIBS_INIT})

install(DIRECTORY include/ TYPE INCLUDE COMPONENT recorder)
install(TARGETS tensorloupe_recorder EXPORT recorder)
install(EXPORT recorder NAMESPACE tensorloupe:: FILE tensorloupe-config.cmake
        DESTINATION ${CMAKE_INSTALL_DATADIR}/cmake/tensorloupe COMPONENT recorder)
