package rimeid;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.logging.Logger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class GeneratorTest {
    @TempDir
    Path store;

    private Generator.Builder onTheStore() {
        return Generator.builder().store(store.toString());
    }

    @Test
    void everyKindOfCallRisesAcrossFullTicks() {
        try (var ids = onTheStore()
                .layout("js53")
                .set("window", Duration.ofMillis(2500))
                .open()) {
            long[] all = Stream.of(
                            new long[] {ids.tryNextId(), ids.nextId(), Long.parseLong(ids.nextString())},
                            ids.take(5000),
                            ids.take(0),
                            ids.take(1))
                    .flatMapToLong(LongStream::of)
                    .toArray();
            assertEquals(5004, all.length);
            assertArrayEquals(LongStream.of(all).distinct().sorted().toArray(), all);
            Health health = ids.health();
            assertEquals(health.node().orElseThrow(), ids.decode(all[0]).node());
            assertTrue(health.ready()
                    && health.problem().isEmpty()
                    && health.leaseLeft().isPresent());
        }
    }

    @Test
    void nextIdAllocatesNothing() {
        var ids = Generator.open("node=1 layout=js53");
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        ids.nextId();
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int n = 0; n < 20_000; n++) {
            ids.nextId();
        }
        assertEquals(0, (threads.getCurrentThreadAllocatedBytes() - before) / 20_000);
    }

    @Test
    void aManualClockSetsTheTimeAndAStepBackIsATypedError() {
        var may = Instant.parse("2026-05-01T00:00:00Z");
        var clock = new ManualClock(may);
        var ids = Generator.builder().node(1).clock(clock).open();
        assertEquals(may, ids.decode(ids.take(4096)[4095]).time());
        var full = assertThrows(RimeidException.WouldWait.class, ids::tryNextId);
        assertEquals("sequence_used_up", full.name());
        assertEquals(Optional.of(Duration.ofMillis(1)), full.retryAfter());
        assertEquals(ids.decode(ids.nextId()).time(), clock.now());
        clock.advance(Duration.ofMinutes(-1));
        assertThrows(RimeidException.Clock.class, ids::nextId);
    }

    @Test
    void closeAndCollectionRaceWithCalls() {
        var seen = ConcurrentHashMap.<Long>newKeySet();
        for (int round = 0; round < 10; round++) {
            var ids = onTheStore().node(3).open();
            var callers = new ArrayList<CompletableFuture<Void>>();
            for (int n = 0; n < 4; n++) {
                Runnable calls = () -> assertThrows(RimeidException.Closed.class, () -> {
                    while (true) {
                        assertTrue(seen.add(ids.nextId())
                                && seen.add(Generator.open("node=4").nextId()));
                    }
                });
                callers.add(CompletableFuture.runAsync(calls, work -> new Thread(work).start()));
            }
            System.gc();
            for (int n = 0; n < 1000; n++) {
                assertTrue(seen.add(ids.nextId()));
            }
            ids.close();
            ids.close();
            callers.forEach(CompletableFuture::join);
            assertFalse(ids.health().ready());
            assertInstanceOf(
                    RimeidException.Closed.class, ids.health().problem().orElseThrow());
        }
    }

    @Test
    void twoClassLoadersShareANodeId() throws Exception {
        URL[] classes = {Generator.class.getProtectionDomain().getCodeSource().getLocation()};
        try (var loader = new URLClassLoader(classes, null);
                var ours = Generator.open("node=5")) {
            Class<?> other = loader.loadClass("rimeid.Generator");
            Object theirs = other.getMethod("open", String.class).invoke(null, "node=5");
            var nextId = other.getMethod("nextId");
            long last = 0;
            for (int n = 0; n < 20_000; n++) {
                long id = n % 2 == 0 ? ours.nextId() : (long) nextId.invoke(theirs);
                assertTrue(id > last);
                last = id;
            }
        }
    }

    @Test
    void aStoreWithAnotherFingerprintIsRefused(@TempDir Path other) {
        try (var ids = onTheStore().open()) {
            var settings = Generator.builder()
                    .store(other.toString())
                    .set("expect", ids.health().fingerprint().orElseThrow());
            assertThrows(RimeidException.WrongStore.class, settings::open);
        }
    }

    @Test
    void afterARestoreTheLeaseIsClaimedAfreshAndThatIsLogged() throws Exception {
        var messages = new LinkedBlockingQueue<String>();
        Logger logger = Logger.getLogger("rimeid");
        logger.setFilter(entry -> !messages.add(entry.getLevel() + " " + entry.getMessage()));
        try (var ids = onTheStore().open()) {
            long before = ids.decode(ids.nextId()).node();
            Ids.afterRestore();
            assertNotEquals(before, ids.decode(ids.nextId()).node());
            String message;
            do {
                message = messages.take();
            } while (!message.contains("event=node_changed"));
            assertTrue(message.startsWith("WARNING"), message);
        } finally {
            logger.setFilter(null);
        }
    }
}
