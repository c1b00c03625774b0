/* The core starts at the image's first byte. No loader clears .bss, so it is part of the image. */
ENTRY(_start)
SECTIONS {
    . = load_address;
    .text : { KEEP(*(.text._start)) *(.text .text.*) }
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    .data : { *(.data .data.* .sdata .sdata.* .sbss .sbss.* .bss .bss.* COMMON) BYTE(0) }
}
ASSERT(_start == load_address, "_start must come first; put it in the section .text._start")
