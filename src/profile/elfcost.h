/* Whether the allowance covers what libelf and libdw would load. They believe what a file claims.
 */
#ifndef STALLTOP_PROFILE_ELFCOST_H
#define STALLTOP_PROFILE_ELFCOST_H

#include <elfutils/libdw.h>
#include <stdbool.h>

bool elfcost_allows_begin(int fd);			  /* Before elf_begin(). */
bool elfcost_allows_names(Elf *elf);			  /* Before anything else is read. */
bool elfcost_allows_dwarf(Elf *elf);			  /* Before dwarf_begin_elf(). */
bool elfcost_allows_lines(Dwarf *dwarf, Dwarf_Die *unit); /* Before a unit's first line. */

#endif
