package rimeid;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;

/** Owns a Rust value. It is freed only once nothing can reach it, so no call can meet freed memory. */
final class Handle {
    private static final Cleaner CLEANER = Cleaner.create();

    final long address;

    Handle(long address, LongConsumer free) {
        this.address = address;
        CLEANER.register(this, () -> free.accept(address));
    }

    <T> T get(LongFunction<T> call) {
        try {
            return call.apply(address);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    void run(LongConsumer call) {
        try {
            call.accept(address);
        } finally {
            Reference.reachabilityFence(this);
        }
    }
}
