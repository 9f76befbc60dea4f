/* All the checker's code in one section, so that it can tell its own from the user's. It is at
   address 0 because localise.cmake takes the addresses that nm prints for offsets into it. */
SECTIONS { fencepost_text 0 : { *(.text .text.*) } }
