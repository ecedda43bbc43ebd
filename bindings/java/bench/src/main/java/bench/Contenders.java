package bench;

import cn.hutool.core.lang.Snowflake;
import com.baomidou.mybatisplus.core.toolkit.Sequence;
import com.github.f4b6a3.tsid.TsidFactory;
import java.time.Instant;
import java.util.function.LongSupplier;
import me.ahoo.cosid.snowflake.MillisecondSnowflakeId;
import rimeid.Generator;
import rimeid.ManualClock;

/** The peers, each by its most direct call. */
final class Contenders {
    private Contenders() {}

    /** Loads a contender's code, which is part of the runtime's start. It leaves no state that a trial could meet. */
    static void load(String name) {
        if (name.startsWith("rimeid")) {
            var clock = new ManualClock(Instant.now());
            Generator.builder().node(0).clock(clock).open().nextId();
        } else {
            open(name, 0).getAsLong();
        }
    }

    static LongSupplier open(String name, int node) {
        return switch (name) {
            case "floor" -> () -> 0;
            case "rimeid" -> Generator.builder().node(node).open()::nextId;
            case "rimeid, coarse" -> Generator.open("clock=coarse node=" + node)::nextId;
            case "MyBatis-Plus" -> new Sequence(node % 32, node / 32)::nextId;
            case "Hutool" -> new Snowflake(node % 32, node / 32)::nextId;
            case "CosId" -> new MillisecondSnowflakeId(node)::generate;
            case "tsid-creator" -> {
                TsidFactory factory = TsidFactory.newInstance1024(node);
                yield () -> factory.create().toLong();
            }
            default -> throw new IllegalArgumentException("no contender is named " + name);
        };
    }
}
