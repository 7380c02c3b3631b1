# What the tests in ../library and ../guest link. They find the images as ../support/NAME.
set(architecture -arch=${CUDART_LITE_IMAGE_ARCHITECTURE})
cudart_lite_add_image(revision10.fatbin physics.cu -fatbin ${architecture} -DREVISION=10)
cudart_lite_add_image(revision20.ptx physics.cu -ptx ${architecture} -DREVISION=20)
cudart_lite_add_image(revision30.cubin physics.cu -cubin ${architecture} -DREVISION=30)
cudart_lite_add_image(compressed.fatbin physics.cu -fatbin ${architecture} -DREVISION=40 -Xfatbin=-compress-all)
cudart_lite_add_image(changed_parameters.ptx physics.cu -ptx ${architecture} -DREVISION=50 -DCHANGE_PARAMETERS)
add_custom_target(test_images
  DEPENDS revision10.fatbin revision20.ptx revision30.cubin compressed.fatbin changed_parameters.ptx)

add_library(test_support OBJECT physics.cu kernels.cu)
target_link_libraries(test_support PUBLIC cudart_lite_options GTest::gtest ${CMAKE_DL_LIBS})
target_compile_options(test_support INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
add_dependencies(test_support test_images)
