# A user's project. test-install copies it out of the checkout, and adds first.c from docs/c.md.

cmake_minimum_required(VERSION 3.16)
project(consumer C CXX)
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)

find_package(tuff 999 QUIET)
if(tuff_FOUND)
  message(FATAL_ERROR "tuff ${tuff_VERSION} was accepted for a later major version")
endif()
find_package(tuff 0.1 REQUIRED)

foreach(kind tuff static)
  add_executable(c_${kind} first.c)
  add_executable(cxx_${kind} first.cpp)
  target_link_libraries(c_${kind} tuff::${kind})
  target_link_libraries(cxx_${kind} tuff::${kind})
endforeach()
