#!/bin/sh
# Prints C source that holds the named text files, as include/stalltop/base/embedded.h declares them.
set -eu

echo '#include "stalltop/base/embedded.h"'
echo 'const struct embedded_file embedded_files[] = {'
for file in "$@"; do
	printf '{ "%s", ""\n' "$file"
	# A question mark is escaped because two in a row start a trigraph.
	LC_ALL=C sed -e 's/[\\"?]/\\&/g' -e 's/^/"/' -e 's/$/\\n"/' "$file"
	echo '},'
done
echo '{ 0 } };'
