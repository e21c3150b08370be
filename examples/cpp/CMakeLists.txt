cmake_minimum_required(VERSION 3.20)
project(print_query CXX)

find_package(Beacon REQUIRED)
add_executable(print_query print_query.cpp)
target_link_libraries(print_query PRIVATE Beacon::Beacon)
