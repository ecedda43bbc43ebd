package bench;

import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import rimeid.Generator;

/** The harness's protocol: {@code Protocol NAME TASK ARGUMENTS...}. See docs/harness.md. */
public final class Protocol implements AutoCloseable {
    private static final long PID = ProcessHandle.current().pid();

    private final Generator leased;
    private final LongSupplier ids;

    private Protocol(String name) {
        boolean isLeased = name.equals("rimeid, leased");
        leased = isLeased
                ? Generator.builder().store(System.getenv("BENCH_STORE")).open()
                : null;
        ids = isLeased ? leased::nextId : Contenders.open(name, Integer.parseInt(System.getenv("BENCH_NODE")));
    }

    public static void main(String[] args) {
        switch (args[1]) {
            case "paced" -> warm(args[0]).paced(args[2], Long.parseLong(args[3]), Integer.parseInt(args[4]));
            case "bursts" -> warm(args[0])
                    .bursts(Long.parseLong(args[2]), Integer.parseInt(args[3]), Integer.parseInt(args[4]));
            case "flood" -> warm(args[0]).flood(Long.parseLong(args[2]), Integer.parseInt(args[3]));
            case "issue", "rebuild" -> onDuty(args[0], args[1].equals("issue"));
            default -> throw new IllegalArgumentException("no task is named " + args[1]);
        }
    }

    @Override
    public void close() {
        if (leased != null) {
            leased.close();
        }
    }

    private static Protocol warm(String name) {
        var protocol = new Protocol(name);
        long[] out = new long[16];
        for (int n = 0; n < 30_000; n++) {
            protocol.timed(out, 0, 1 + n % out.length);
        }
        return protocol;
    }

    /** Puts IDs in {@code out} from {@code from} up to {@code to}, and gives the time that it took. */
    private long timed(long[] out, int from, int to) {
        long start = System.nanoTime();
        for (int n = from; n < to; n++) {
            out[n] = ids.getAsLong();
        }
        return System.nanoTime() - start;
    }

    private void paced(String between, long gap, int count) {
        byte[] memory = new byte[between.equals("work") ? 4 << 20 : 0];
        long[][] lines = new long[count][2];
        for (long[] line : lines) {
            long due = System.nanoTime()
                    + (long) (gap * ThreadLocalRandom.current().nextDouble(0.9, 1.1));
            while (System.nanoTime() < due) {
                if (between.equals("asleep")) {
                    LockSupport.parkNanos(due - System.nanoTime());
                } else if (memory.length > 0) {
                    for (int n = 0; n < memory.length; n += 64) {
                        memory[n]++;
                    }
                    memory[1] = (byte) System.currentTimeMillis();
                }
            }
            line[0] = timed(line, 1, 2);
        }
        print(lines);
    }

    private void bursts(long pause, int size, int count) {
        long[][] lines = new long[count][1 + size];
        for (long[] line : lines) {
            LockSupport.parkNanos(pause);
            line[0] = timed(line, 1, line.length);
        }
        print(lines);
    }

    private void flood(long nanos, int most) {
        long[] line = new long[2 + most + 256];
        int end = 2;
        long cpu = cpu();
        long start = System.nanoTime();
        for (; System.nanoTime() - start < nanos && end - 2 < most; end += 256) {
            timed(line, end, end + 256);
        }
        line[0] = System.nanoTime() - start;
        line[1] = cpu() - cpu;
        print(Arrays.copyOf(line, end));
    }

    private static void onDuty(String name, boolean keeps) {
        Contenders.load(name);
        while (true) {
            print(new long[] {PID});
            try (var protocol = new Protocol(name)) {
                protocol.draw();
                while (keeps) {
                    LockSupport.parkNanos(1_000_000);
                    protocol.draw();
                }
            } catch (RuntimeException failed) {
                LockSupport.parkNanos(1_000_000);
            }
        }
    }

    private void draw() {
        long[] line = new long[21];
        line[0] = PID;
        int end = 1;
        try {
            for (; end < line.length; end++) {
                line[end] = ids.getAsLong();
            }
        } catch (RuntimeException failed) {
            // The line ends early.
        }
        print(Arrays.copyOf(line, end));
    }

    private static long cpu() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }

    private static void print(long[]... lines) {
        for (long[] line : lines) {
            System.out.writeBytes(Arrays.stream(line)
                    .mapToObj(Long::toString)
                    .collect(Collectors.joining(" ", "", "\n"))
                    .getBytes());
        }
    }
}
