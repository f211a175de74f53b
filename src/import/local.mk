# Readers of the files of other tools.
