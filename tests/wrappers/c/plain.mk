CFLAGS = -O3 -flto -std=c89 -pedantic -Wall -Wextra -Werror -fPIC -fsanitize=thread
LDFLAGS = -s -Wl,--gc-sections,--as-needed -fsanitize=thread

all: with_archive with_shared printed.h written.h status.txt

libmailbox.a: mailbox.o
	$(AR) rcs $@ $^
libmailbox.so: mailbox.o
	$(CC) $(LDFLAGS) -shared -Wl,-z,defs -Wl,--no-undefined -o $@ $^
with_archive: test.o libmailbox.a
	$(CC) $(LDFLAGS) -o $@ $^
with_shared: test.o libmailbox.so
	$(CC) $(LDFLAGS) -o $@ test.o -L. -lmailbox -Wl,-rpath,$(CURDIR)

printed.h: generate
	./generate >$@ 2>&1
written.h: generate
	./generate $@
status.txt:
	echo 'int main(void) { return 42; }' | $(CC) -x c - -o status
	./status; echo $$? >$@
