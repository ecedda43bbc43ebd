package rimeid.mybatisplus;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import cn.hutool.core.lang.Snowflake;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.MybatisSqlSessionFactoryBuilder;
import com.baomidou.mybatisplus.core.incrementer.DefaultIdentifierGenerator;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.core.toolkit.GlobalConfigUtils;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import rimeid.Generator;
import rimeid.RimeidException;

class IdGeneratorTest {
    public static class Purchase {
        @TableId
        Long id;
    }

    public static class Narrow {
        @TableId
        Integer id;
    }

    interface Purchases extends BaseMapper<Purchase> {}

    interface Narrows extends BaseMapper<Narrow> {}

    @Test
    void eachRowGetsAWholeIdOfItsOwn() {
        var ids = Generator.open("node=7");
        var database = new JdbcDataSource();
        database.setURL(
                "jdbc:h2:mem:test;DB_CLOSE_DELAY=-1;INIT=CREATE TABLE IF NOT EXISTS purchase (id BIGINT PRIMARY KEY)");
        var configuration = new MybatisConfiguration(new Environment("test", new JdbcTransactionFactory(), database));
        GlobalConfigUtils.getGlobalConfig(configuration).setIdentifierGenerator(new IdGenerator(ids));
        configuration.addMapper(Purchases.class);
        configuration.addMapper(Narrows.class);
        try (var session =
                new MybatisSqlSessionFactoryBuilder().build(configuration).openSession(true)) {
            Purchases purchases = session.getMapper(Purchases.class);
            purchases.insert(new Purchase());
            purchases.insert(Stream.generate(Purchase::new).limit(500).toList());
            List<Purchase> rows = purchases.selectList(null);
            assertEquals(501, rows.size());
            rows.forEach(row -> assertEquals(7, ids.decode(row.id).node()));
            assertEquals(7, ids.decode(IdWorker.getId()).node());

            var refusal = assertThrows(PersistenceException.class, () -> session.getMapper(Narrows.class)
                    .insert(new Narrow()));
            assertTrue(refusal.getMessage().contains("must be a Long"), refusal.getMessage());
        }
    }

    @Test
    void idsGoOnFromThoseOfMyBatisPlusAndHutool(@TempDir Path store) {
        var myBatisPlus = new DefaultIdentifierGenerator(5, 1);
        for (LongSupplier old : List.<LongSupplier>of(() -> myBatisPlus.nextId(null), new Snowflake(5, 1)::nextId)) {
            long start = System.currentTimeMillis();
            long highest = old.getAsLong();
            var settings = Generator.builder()
                    .store(store.toString())
                    .set("within", "512..1024")
                    .above(highest);
            assertThrows(RimeidException.class, settings::open, "the default layout would sort below");

            try (var ids = settings.layout("twitter").open()) {
                var parts = ids.decode(highest);
                assertEquals(32 + 5, parts.node());
                assertTrue(start <= parts.time().toEpochMilli() && !parts.time().isAfter(Instant.now()));
                var seen = new HashSet<Long>();
                for (int n = 0; n < 20_000; n++) {
                    long id = ids.nextId();
                    assertTrue(id > highest && seen.add(id) && seen.add(old.getAsLong()));
                }
            }
        }
    }
}
