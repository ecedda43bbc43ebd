package rimeid;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import rimeid.RimeidException.InvalidValue;
import rimeid.RimeidException.Setting;

/** The vectors are those of the library's own tests. */
class ValuesTest {
    private static final String OLD = "000102030405060708090a0b0c0d0e0f";
    private static final String NEW = "F0E1D2C3B4A5968778695A4B3C2D1E0F";
    /** The UUIDv7 of RFC 9562's appendix. */
    private static final UUID EXAMPLE = UUID.fromString("017f22e2-79b0-7cc3-98c4-dc0c0c07398f");

    private static final Instant TIME = Instant.parse("2022-02-22T19:22:22Z");

    @Test
    void discordsExampleIsDecodedAndLiesInTheRangeOfItsMillisecond() {
        long id = 175928847299117063L;
        Layout layout = Layout.of("discord");
        Parts parts = layout.decode(id);
        assertEquals(Instant.parse("2016-04-30T11:18:25.796Z"), parts.time());
        assertEquals(
                List.of(32L, 7L, 1L),
                List.of(parts.node(), parts.sequence(), parts.fields().get("worker")));
        assertEquals(layout, Layout.of(layout.toString()));
        long start = id >> 22 << 22;
        assertEquals(
                new Range<>(start, start + (1 << 22)),
                layout.range(parts.time(), parts.time().plusMillis(1)));
        assertEquals(new Range<>(0L, Long.MAX_VALUE), Layout.fromEnv().range(Instant.MIN, Instant.MAX));
    }

    @Test
    void theTextFormsAreFixed() {
        Map.of(
                        0L, List.of("0", "0000000000000000", "0000000000000", "00000000000"),
                        61L, List.of("61", "000000000000003d", "000000000001X", "0000000000z"),
                        -1L, List.of("18446744073709551615", "ffffffffffffffff", "FZZZZZZZZZZZZ", "LygHa16AHYF"))
                .forEach((id, texts) -> {
                    for (Encoding encoding : Encoding.values()) {
                        assertEquals(texts.get(encoding.ordinal()), encoding.encode(id));
                        assertEquals(id, encoding.decode(texts.get(encoding.ordinal())));
                    }
                });
        assertEquals("order_0000000000d8k", Ids.toPrefixed(13587, "order"));
        assertEquals(13587, Ids.fromPrefixed("order_0000000000d8k", "order"));
        assertEquals("user_01fwhe4ydgfk1shh6w1g60eecf", Ids.toTypeId(EXAMPLE, "user"));
        assertEquals(EXAMPLE, Ids.fromTypeId("user_01fwhe4ydgfk1shh6w1g60eecf", "user"));
    }

    @Test
    void thePublishedVectorsOfMaskingHold() throws Exception {
        String page = Files.readString(Path.of("../../../docs/masked.md"));
        var rows = page.substring(page.lastIndexOf("|---|\n") + 6)
                .split("\n\n")[0]
                .lines()
                .toList();
        assertTrue(rows.size() >= 7);
        for (String row : rows) {
            String[] cells = row.replaceAll("[ `]", "").split("\\|");
            long id = Long.parseUnsignedLong(cells[3]);
            assertEquals(cells[4], new Keys(cells[1]).mask(id, cells[2]));
            assertEquals(id, new Keys(NEW + "," + OLD).unmask(new Keys(OLD).mask(id, cells[2]), cells[2]));
            assertEquals(id, new Keys(cells[1]).unmask(cells[4], cells[2]));
        }
    }

    @Test
    void uuidsAndUlidsRiseAndCarryTheirTime() {
        List<String> uuids =
                Stream.generate(Ids::uuid7).limit(10_000).map(UUID::toString).toList();
        List<String> ulids = Stream.generate(Ids::ulid).limit(10_000).toList();
        assertEquals(uuids, uuids.stream().distinct().sorted().toList());
        assertEquals(ulids, ulids.stream().distinct().sorted().toList());
        for (Instant time : List.of(Ids.uuid7Time(Ids.uuid7()), Ids.ulidTime(Ids.ulid()))) {
            assertEquals(0, Duration.between(time, Instant.now()).toHours());
        }
        assertEquals(List.of(TIME, TIME), List.of(Ids.uuid7Time(EXAMPLE), Ids.ulidTime("01fwhe4ydgfk1shh6w1g60eecf")));
        Range<UUID> range = Ids.uuid7Range(TIME, TIME.plusMillis(1));
        assertTrue(range.start().compareTo(EXAMPLE) < 0 && EXAMPLE.compareTo(range.end()) < 0);
        String zeros = "0".repeat(16);
        assertEquals(new Range<>("01FWHE4YDG" + zeros, "01FWHE4YDH" + zeros), Ids.ulidRange(TIME, TIME.plusMillis(1)));
    }

    @Test
    void badInputNamesItsFault() {
        Layout layout = Layout.of("default");
        refused(InvalidValue.class, "63 bits", () -> layout.decode(-1));
        refused(InvalidValue.class, "before it starts", () -> layout.range(TIME, Instant.EPOCH));
        refused(InvalidValue.class, "spreadsheet", () -> Encoding.DECIMAL.decode("1.2316E+18"));
        refused(InvalidValue.class, "", () -> Encoding.HEX.decode("\0\ud800é"));
        refused(InvalidValue.class, "lower-case", () -> Ids.toPrefixed(1, "Order"));
        refused(
                InvalidValue.class,
                "\"order\", and has \"user\"",
                () -> Ids.fromPrefixed("user_0000000000d8k", "order"));
        refused(InvalidValue.class, "version 4", () -> Ids.uuid7Time(UUID.randomUUID()));
        refused(InvalidValue.class, "128 bits", () -> Ids.ulidTime("8" + "0".repeat(25)));
        refused(InvalidValue.class, "1970", () -> new ManualClock(Instant.MAX));
        refused(InvalidValue.class, "another key", () -> new Keys(NEW).unmask(new Keys(OLD).mask(1, ""), ""));
        refused(Setting.class, "layout", () -> Layout.of("twiter"));
        refused(Setting.class, "32 hex digits", () -> new Keys(OLD.substring(1)));
        refused(Setting.class, "RIMEID_KEY", Keys::fromEnv);
        refused(Setting.class, "never guessed", () -> Generator.open(""));
        refused(Setting.class, "unknown setting", () -> Generator.open("nod=1"));
        refused(Setting.class, "tick", () -> Generator.builder()
                .node(1)
                .set("tick", Duration.ofMillis(-1))
                .open());
        refused(InvalidValue.class, "batch", () -> Generator.open("node=1").take(-1));
        assertThrows(NullPointerException.class, () -> Ids.ulidTime(null));
        assertThrows(NullPointerException.class, () -> Generator.builder().store(null));
    }

    private static void refused(Class<? extends RimeidException> kind, String words, Executable call) {
        String message = assertThrows(kind, call).getMessage();
        assertTrue(message.contains(words), message);
    }
}
