add_executable(bench-tail tail.c)
target_link_libraries(bench-tail risk formats host)
