# The tests that span folders. shipping/ adds manual/ and wrappers/, which use its installation.
find_package(GTest CONFIG REQUIRED)

add_subdirectory(release)
add_subdirectory(shipping)
