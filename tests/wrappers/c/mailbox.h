#ifndef MAILBOX_H
#define MAILBOX_H

/* Without `publishes`, the letter races. */
void mailbox_send(int value, int publishes);
/* Returns -1 if there is no letter yet. */
int mailbox_receive(void);

#endif
