-- See shapes.py.
local shape, count = arg[1], tonumber(arg[2])
local batch, at, total, data = 200000, 0, 0, {}

local function after(i) return (i * 1664525 + 1013904223) % count end

for i = 0, count - 1 do
	if shape == "map" then data[i * 7919] = i
	elseif shape == "records" then data["key" .. i] = { i, i + 1 }
	else data[i] = after(i) end
end
for _ in io.lines() do
	if shape == "chase" then
		for _ = 1, batch do at = data[at] end
	elseif shape == "map" then
		for _ = 1, batch do at = after(data[at * 7919]) end
	elseif shape == "records" then
		for _ = 1, batch / 4 do at = after(data["key" .. at][1]) end
	elseif shape == "scan" then
		for _ = 1, batch * 4 do
			at = (at + 1) % count
			total = (total + data[at]) % 1009
		end
	else
		for _ = 1, batch / 50 do
			at = data[at]
			for step = 1, 100 do total = (total * 31 + step) % 1009 end
		end
	end
	print(at)
	io.stdout:flush()
end
