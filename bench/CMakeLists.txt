add_executable(bench-tail tail.c)
target_link_libraries(bench-tail risk formats host)

add_executable(work work.c)
target_link_libraries(work m pthread)
