// See shapes.py.
const shape = process.argv[2], count = Number(process.argv[3]), batch = 200000;
const after = i => (Math.imul(i, 1664525) + 1013904223) & (count - 1);
const list = [], map = new Map();
let total = 0, position = 0;

for (let i = 0; i < count; i++) {
	if (shape === "map") map.set(i * 127, i);
	else if (shape === "records") map.set("key" + i, [i, i + 1]);
	else list.push(after(i));
}

const shapes = {
	chase(at) {
		for (let i = 0; i < batch * 2; i++) at = list[at];
		return at;
	},
	map(at) {
		for (let i = 0; i < batch; i++) at = after(map.get(at * 127));
		return at;
	},
	records(at) {
		for (let i = 0; i < batch / 4; i++) at = after(map.get("key" + at)[0]);
		return at;
	},
	scan(at) {
		for (let i = 0; i < batch * 8; i++)
			total = (total + list[at = (at + 1) & (count - 1)]) % 1009;
		return at;
	},
	work(at) {
		for (let i = 0; i < batch / 50; i++) {
			at = list[at];
			for (let step = 0; step < 100; step++) total = (total * 31 + step) % 1009;
		}
		return at;
	},
};

require("readline").createInterface({ input: process.stdin })
	.on("line", () => console.log(position = shapes[shape](position)));
