# The planning sources alone, with no library and no driver.
add_executable(planner_test planner_test.cpp fork_join_test.cpp pace_test.cpp ${PROJECT_SOURCE_DIR}/frames/planner.cpp
  ${PROJECT_SOURCE_DIR}/frames/fork_join.cpp ${PROJECT_SOURCE_DIR}/frames/pace.cpp)
target_link_libraries(planner_test PRIVATE cudart_lite_options Boost::headers GTest::gtest_main)
cudart_lite_add_test(planner_test SIMULATOR LABELS asan)
