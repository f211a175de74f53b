"""shapes.py SHAPE COUNT: does a batch of work for each line of input. The other scripts match."""
import sys

BATCH = 50000


def main(shape, count):
    def after(i):
        return (i * 1664525 + 1013904223) % count

    if shape == "map":
        data = {i * 7919: i for i in range(count)}
    elif shape == "records":
        data = {f"key{i}": [i, i + 1] for i in range(count)}
    else:
        data = [after(i) for i in range(count)]
    at = total = 0
    for _ in sys.stdin:
        if shape == "chase":
            for _ in range(BATCH):
                at = data[at]
        elif shape == "map":
            for _ in range(BATCH):
                at = after(data[at * 7919])
        elif shape == "records":
            for _ in range(BATCH):
                at = after(data[f"key{at}"][0])
        elif shape == "scan":
            for _ in range(BATCH):
                at = (at + 1) % count
                total = (total + data[at]) % 1009
        else:
            for _ in range(BATCH // 50):
                at = data[at]
                for step in range(100):
                    total = (total * 31 + step) % 1009
        print(at, flush=True)


main(sys.argv[1], int(sys.argv[2]))
