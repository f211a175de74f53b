# See shapes.py.
use strict;
use integer;

my ($shape, $count) = @ARGV;
my ($batch, $at, $total, @list, %map) = (50000, 0, 0);

sub after { ($_[0] * 1664525 + 1013904223) % $count }

for my $i (0 .. $count - 1) {
	if ($shape eq 'map') { $map{$i * 7919} = $i }
	elsif ($shape eq 'records') { $map{"key$i"} = [$i, $i + 1] }
	else { $list[$i] = after($i) }
}
$| = 1;
while (<STDIN>) {
	if ($shape eq 'chase') { $at = $list[$at] for 1 .. $batch }
	elsif ($shape eq 'map') { $at = after($map{$at * 7919}) for 1 .. $batch }
	elsif ($shape eq 'records') { $at = after($map{"key$at"}[0]) for 1 .. $batch }
	elsif ($shape eq 'scan') {
		$total = ($total + $list[$at = ($at + 1) % $count]) % 1009 for 1 .. $batch;
	} else {
		for (1 .. $batch / 50) {
			$at = $list[$at];
			$total = ($total * 31 + $_) % 1009 for 1 .. 100;
		}
	}
	print "$at\n";
}
