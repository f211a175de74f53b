# See shapes.py.
function after(i) { return (i * 1664525 + 1013904223) % count }

BEGIN {
	shape = ARGV[1]; count = ARGV[2] + 0; ARGC = 1
	batch = 50000; at = 0
	for (i = 0; i < count; i++)
		if (shape == "map") data[i * 127] = i
		else if (shape == "records") data["key" i] = i " " i + 1
		else data[i] = after(i)
}
shape == "chase" { for (i = 0; i < batch; i++) at = data[at] }
shape == "map" { for (i = 0; i < batch; i++) at = after(data[at * 127]) }
shape == "records" { for (i = 0; i < batch; i++) at = after(data["key" at] + 0) }
shape == "scan" {
	for (i = 0; i < batch; i++) total = (total + data[at = (at + 1) % count]) % 1009
}
shape == "work" {
	for (i = 0; i < batch / 50; i++) {
		at = data[at]
		for (step = 0; step < 100; step++) total = (total * 31 + step) % 1009
	}
}
{ print at }
