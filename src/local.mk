# Every C file under src/ is built, so a new file or folder needs no entry here. The exceptions
# are the files that depend on an optional library, and those that stand in for them.

# $(call find_files,FOLDER,PATTERN) lists files at any depth, relative to the top of the tree.
find_files = $(sort $(shell cd $(srcdir) && find $(1) -name '$(2)'))

not_in_library = src/main.c src/collect/bpf/%

if HAVE_LIBPROC2
not_in_library += src/proc/procps3.c
else
not_in_library += src/proc/procps4.c
endif

if HAVE_BPF
not_in_library += src/collect/bpf_engine_absent.c
bpf_object = src/collect/bpf/object.o
else
not_in_library += src/collect/bpf_engine.c
endif

if HAVE_ZYDIS
not_in_library += src/estimate/observer_absent.c
else
not_in_library += src/estimate/x86/%
endif

if HAVE_LIBDW
not_in_library += src/symbols/elf_symbols_absent.c
else
not_in_library += src/symbols/elf_symbols.c
endif

if HAVE_EXPAT
not_in_library += src/compat/tiptop/rc/xml_absent.c
else
not_in_library += src/compat/tiptop/rc/xml.c
endif

library_sources := $(filter-out $(not_in_library),$(call find_files,src,*.c))
library_objects = $(library_sources:.c=.o)

# Everything but main() is in this library, so that the unit tests can link it.
noinst_LIBRARIES = libstalltop.a
libstalltop_a_SOURCES =
nodist_libstalltop_a_SOURCES = commands.c embedded.c
libstalltop_a_LIBADD = $(library_objects) $(bpf_object)
libstalltop_a_DEPENDENCIES = $(libstalltop_a_LIBADD)

bin_PROGRAMS = stalltop
stalltop_SOURCES = src/main.c

# Each folder of src/cmd/ defines NAME_command. The live table is listed first, and main() runs
# `complete` by itself. Adding or removing a folder changes the time of src/cmd.
command_sources = $(filter src/cmd/%,$(library_sources))
command_folders = $(sort $(foreach file,$(command_sources),$(word 3,$(subst /, ,$(file)))))
command_names = top $(filter-out top complete,$(command_folders))

commands.c: $(addprefix $(srcdir)/,src/cmd $(command_sources)) Makefile
	$(AM_V_GEN){ echo '#include "stalltop/cmd/commands.h"'; \
		printf 'extern const struct command %s_command;\n' $(command_names); \
		echo 'const struct command *const all_commands[] = {'; \
		printf '\t&%s_command,\n' $(command_names); \
		printf '\tNULL\n};\n'; } >$@.tmp && mv $@.tmp $@

compile_object = $(MKDIR_P) $(@D) && $(COMPILE) -MMD -MP -c -o $@ $<

$(library_objects): %.o: %.c config.h
	$(AM_V_CC)$(compile_object)

-include $(library_objects:.o=.d)

charge.bpf.o: $(call find_files,src/collect/bpf,*.[ch])
	$(AM_V_GEN)$(CLANG) -target bpf -O2 -g -Wall -Wextra -I$(srcdir)/include $(BPF_CFLAGS) \
		-idirafter '$(ASM_INCLUDE)' -c $(srcdir)/src/collect/bpf/charge.bpf.c -o $@

src/collect/bpf/object.o: src/collect/bpf/object.S charge.bpf.o
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(CC) $(HARDENING_CFLAGS) $(CFLAGS) -c -o $@ $<

embedded_files += src/cmd/doctor/verify/expectations.ini src/compat/tiptop/screens.ini
CLEANFILES += commands.c charge.bpf.o $(libstalltop_a_LIBADD) $(library_objects:.o=.d)
EXTRA_DIST += $(call find_files,src include,*.[chS])
