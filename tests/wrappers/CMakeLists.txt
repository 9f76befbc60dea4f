# Programs with their own main, built with the installed wrappers and with fencepost::instrumented.

installation_test(wrappers.flags.gcc flags gcc g++)
installation_test(wrappers.flags.clang flags clang clang++)
installation_test(wrappers.main main)
installation_test(wrappers.make make)
installation_test(wrappers.autoconf autoconf)
installation_test(wrappers.meson meson)
installation_test(wrappers.cmake cmake)
installation_test(wrappers.googletest googletest)
