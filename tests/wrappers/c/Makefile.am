lib_LTLIBRARIES = libmailbox.la
libmailbox_la_SOURCES = mailbox.c
libmailbox_la_LDFLAGS = -no-undefined
check_PROGRAMS = test
test_LDADD = libmailbox.la
TESTS = test
