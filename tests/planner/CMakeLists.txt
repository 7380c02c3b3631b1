# The planner's source alone, with no library and no driver.
add_executable(planner_test planner_test.cpp ${PROJECT_SOURCE_DIR}/frames/planner.cpp)
target_link_libraries(planner_test PRIVATE cudart_lite_options Boost::headers GTest::gtest_main)
cudart_lite_add_test(planner_test SIMULATOR LABELS asan)
