prometheusdir = $(pkgdatadir)/prometheus
dist_prometheus_DATA = \
	contrib/prometheus/stalltop.rules.yml \
	contrib/prometheus/stalltop-prometheus.service
