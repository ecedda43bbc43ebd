package bench;

import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.CompilerControl;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** The time of a call in a burst that fits in a tick. A longer run would time only the layout's limit. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SampleTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(1)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 3, time = 1)
public class Calls {
    private static final int BURST = 1000;

    /** The floor is an empty call, which shows the time and the allocation that are JMH's own. */
    @Param({"floor", "rimeid", "rimeid, coarse", "MyBatis-Plus", "Hutool", "tsid-creator", "CosId"})
    public String contender;

    private LongSupplier ids;

    /** Each thread spins until the next millisecond, so that the bursts of two threads begin together. */
    @State(Scope.Thread)
    public static class FreshTick {
        @Setup(Level.Invocation)
        public void await() {
            long now = System.currentTimeMillis();
            while (System.currentTimeMillis() == now) {
                Thread.onSpinWait();
            }
        }
    }

    @Setup
    public void open() {
        ids = Contenders.open(contender, 7);
    }

    @Benchmark
    @OperationsPerInvocation(BURST)
    public long nextId(FreshTick tick) {
        long sum = 0;
        for (int n = 0; n < BURST; n++) {
            sum += call();
        }
        return sum;
    }

    /** Inlined, neighboring calls would share one acquisition of a peer's lock, which separate requests cannot. */
    @CompilerControl(CompilerControl.Mode.DONT_INLINE)
    private long call() {
        return ids.getAsLong();
    }
}
