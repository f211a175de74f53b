# A formula can use only what is defined before it.
embedded_files += data/quantities.ini data/columns.ini
embedded_files += data/columns-topdown.ini data/columns-misses.ini
embedded_files += data/gauges.ini data/estimates.ini data/causes.ini data/phrases.ini
# A row gets the first three tips that apply, in the order of these files.
embedded_files += data/limits.ini data/stalls.ini data/verdicts.ini data/screens.ini \
	data/kernel.ini data/gc.ini data/contention.ini data/diagnosis.ini data/advice-stalls.ini \
	data/advice.ini data/caveats.ini data/breakdown.ini data/reserved.ini
embedded_files += data/programs.ini data/settings.ini

# The first CPU that matches is used, so the catch-alls come last.
embedded_files += \
	data/cpus/common.ini \
	data/cpus/intel.ini \
	data/cpus/intel-big.ini \
	data/cpus/intel-cycles.ini \
	data/cpus/intel-slots.ini \
	data/cpus/intel-mixed.ini \
	data/cpus/haswell.ini \
	data/cpus/broadwell.ini \
	data/cpus/skylake.ini \
	data/cpus/cascadelake.ini \
	data/cpus/icelake.ini \
	data/cpus/goldencove.ini \
	data/cpus/redwoodcove.ini \
	data/cpus/lioncove.ini \
	data/cpus/cougarcove.ini \
	data/cpus/coyotecove.ini \
	data/cpus/panthercove.ini \
	data/cpus/gracemont.ini \
	data/cpus/crestmont.ini \
	data/cpus/skymont.ini \
	data/cpus/darkmont.ini \
	data/cpus/arcticwolf.ini \
	data/cpus/zen2.ini \
	data/cpus/zen3.ini \
	data/cpus/zen4.ini \
	data/cpus/zen5.ini \
	data/cpus/zen6.ini \
	data/cpus/cortex-a72.ini \
	data/cpus/neoverse-n1.ini \
	data/cpus/neoverse-v1.ini \
	data/cpus/neoverse-n2.ini \
	data/cpus/neoverse-v2.ini \
	data/cpus/neoverse-n3.ini \
	data/cpus/neoverse-v3.ini \
	data/cpus/ampereone.ini \
	data/cpus/ampereonex.ini \
	data/cpus/apple-m1.ini \
	data/cpus/unknown.ini \
	data/cpus/intel-topdown.ini \
	data/cpus/zen-topdown.ini \
	data/cpus/zen.ini \
	data/cpus/pmuv3-slots.ini \
	data/cpus/pmuv3.ini \
	data/cpus/generic.ini
