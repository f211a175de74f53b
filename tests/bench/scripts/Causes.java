// Causes KIND: works in one known way until it is ended, and writes a byte for each unit of work.
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntConsumer;

public class Causes {
    record Node(Node left, Node right) {}

    static class Account {
        long balance, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15, p16;

        void deposit(long amount) {
            synchronized (this) {
                balance = compute(balance + amount, 20);
            }
        }
    }

    static volatile long sink;
    static Node kept;
    static long[] padding;

    static void tick() {
        System.out.write('.');
        System.out.flush();
    }

    static long compute(long x, int rounds) {
        for (int i = 0; i < rounds; i++)
            x = (x ^ x >>> 29) * 6364136223846793005L + 1;
        return x;
    }

    static void batch(IntConsumer step, int thread) {
        for (int i = 0; i < 200_000; i++)
            step.accept(thread);
    }

    static void inTwoThreads(IntConsumer step) {
        for (int i = 0; i < 2; i++) {
            int thread = i;
            new Thread(() -> {
                for (;; tick())
                    batch(step, thread);
            }).start();
        }
    }

    // One thread computes, and hands a result to the other every few milliseconds.
    static void handOver(boolean polls) throws InterruptedException {
        LinkedTransferQueue<Long> queue = new LinkedTransferQueue<>();
        new Thread(() -> {
            for (long x = 1;; queue.add(x))
                x = compute(x, 2_000_000);
        }).start();
        for (;; tick()) {
            while (polls && queue.isEmpty())
                Thread.onSpinWait();
            queue.take();
        }
    }

    static Node tree(int depth) {
        return depth == 0 ? null : new Node(tree(depth - 1), tree(depth - 1));
    }

    // 24 MiB stay alive and are never read, so only the collector cares how large the heap is.
    static void allocate() {
        kept = tree(20);
        Node[] recent = new Node[64];
        for (;; tick())
            for (int i = 0; i < 200; i++) {
                recent[i % recent.length] = tree(8);
                sink = compute(i, 1500);
            }
    }

    public static void main(String[] arguments) throws InterruptedException {
        AtomicLongArray slots = new AtomicLongArray(128);
        AtomicLong atomic = new AtomicLong();
        LongAdder adder = new LongAdder();
        Account[] accounts = new Account[2];
        // Both threads read the array, so the first account's lock must not be on its line.
        padding = new long[16];
        accounts[0] = new Account();
        accounts[1] = new Account();

        switch (arguments[0]) {
            // An array is aligned to only 8 bytes. Each thread uses every other slot of a run
            // of four, so some of them share a line wherever it starts.
            case "adjacent_slots" -> inTwoThreads(t -> {
                slots.incrementAndGet(32 + t);
                slots.incrementAndGet(34 + t);
            });
            case "distant_slots" -> inTwoThreads(t -> {
                slots.incrementAndGet(32 + 64 * t);
                slots.incrementAndGet(34 + 64 * t);
            });
            case "atomic_long" -> inTwoThreads(t -> atomic.incrementAndGet());
            case "long_adder" -> inTwoThreads(t -> adder.increment());
            case "one_monitor" -> inTwoThreads(t -> accounts[0].deposit(compute(sink + t, 60)));
            case "own_monitor" -> inTwoThreads(t -> accounts[t].deposit(compute(sink + t, 60)));
            case "poll_queue" -> handOver(true);
            case "wait_on_queue" -> handOver(false);
            case "allocate" -> allocate();
            default -> throw new IllegalArgumentException(arguments[0]);
        }
    }
}
