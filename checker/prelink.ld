/* All the checker's code in one section, so that it can tell its own from the user's. */
SECTIONS { fencepost_text : { *(.text .text.*) } }
