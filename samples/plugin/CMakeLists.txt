add_library(physics_plugin MODULE physics.cu)
target_link_libraries(physics_plugin PRIVATE cudart_lite_options)
cudart_lite_replace_runtime(physics_plugin)

add_executable(plugin_host host.c)
target_link_libraries(plugin_host PRIVATE cudart_lite_options ${CMAKE_DL_LIBS})
add_dependencies(plugin_host physics_plugin)
cudart_lite_add_test(plugin_host COMMAND plugin_host $<TARGET_FILE:physics_plugin>)
