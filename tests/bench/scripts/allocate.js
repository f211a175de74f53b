// Allocates until it is ended, and writes a byte for each unit of work. Each tree lives for long
// enough to be copied out of a small young generation, and dies in a large one.
const fs = require("fs");
const tree = depth => depth === 0 ? null : { left: tree(depth - 1), right: tree(depth - 1) };
const recent = new Array(32).fill(null);
let total = 0;

for (let at = 0; ; fs.writeSync(1, "."))
	for (let i = 0; i < 200; i++) {
		recent[at = (at + 1) % recent.length] = tree(8);
		for (let j = 0; j < 600; j++) total = Math.imul(total ^ total >>> 13, 1664525) + 1 | 0;
	}
