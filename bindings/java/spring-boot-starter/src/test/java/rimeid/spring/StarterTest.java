package rimeid.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.databind.Module;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.actuate.health.Status;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import rimeid.Generator;
import rimeid.Layout;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.json.JsonMapper;

class StarterTest {
    private static final long ID = (1L << 53) + 1;

    private final ApplicationContextRunner bare =
            new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(RimeidAutoConfiguration.class));
    private final ApplicationContextRunner onANode = bare.withPropertyValues("rimeid.node=7");

    record Item(long id, Long orderId, List<Long> tags, long[] more, Map<String, Long> counts) {}

    record Asked(@JsonFormat(shape = JsonFormat.Shape.STRING) long count) {}

    record Typed(@JsonTypeInfo(use = JsonTypeInfo.Id.CLASS) Object value) {}

    @Test
    void thePropertiesMakeTheBeans() {
        onANode.withPropertyValues("rimeid.layout=twitter").run(context -> {
            Generator ids = context.getBean(Generator.class);
            assertThat(ids).isSameAs(Generator.getDefault());
            assertThat(ids.layout()).isEqualTo(Layout.of("twitter"));
            long id = context.getBean(IdentifierGenerator.class).nextId(null).longValue();
            assertThat(ids.decode(id).node()).isEqualTo(7);

            HealthIndicator indicator = context.getBean(HealthIndicator.class);
            assertThat(indicator.health().getStatus()).isEqualTo(Status.UP);
            ids.close();
            assertThat(indicator.health().getStatus()).isEqualTo(Status.DOWN);
        });
    }

    @Test
    void aWrongOrMissingSettingStopsTheStart() {
        bare.run(context -> assertThat(context).getFailure().hasMessageContaining("never guessed"));
        onANode.withPropertyValues("rimeid.layuot=twitter")
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("rimeid.layuot"));
        onANode.withPropertyValues("rimeid.max-skew=1s")
                .run(context -> assertThat(context).getFailure().hasMessageContaining("max-skew"));
        onANode.withPropertyValues("rimeid.wait=doze")
                .run(context -> assertThat(context).getFailure().hasMessageContaining("sleep or spin"));
    }

    @Test
    void theApplicationsOwnGeneratorIsUsedAndNoOtherLibraryIsNeeded() {
        bare.withBean(Generator.class, () -> Generator.open("node=9"))
                .withClassLoader(new FilteredClassLoader("com.baomidou", "com.fasterxml", "tools.jackson"))
                .run(context -> assertThat(Generator.getDefault()).isSameAs(context.getBean(Generator.class)));
    }

    @Test
    void bothJacksonsWriteEveryIdAsAStringAndReadItBack() {
        var item = new Item(ID, ID, List.of(ID), new long[] {ID}, Map.of("small", ID - 2));
        String json = "{'id':'X','orderId':'X','tags':['X'],'more':['X'],'counts':{'small':9007199254740991}}"
                .replace("X", "9007199254740993")
                .replace('\'', '"');
        onANode.run(context -> {
            var two = new ObjectMapper().registerModule(context.getBean(Module.class));
            var three = JsonMapper.builder()
                    .addModule(context.getBean(JacksonModule.class))
                    .build();
            assertThat(List.of(two.writeValueAsString(item), three.writeValueAsString(item)))
                    .containsOnly(json);
            assertThat(two.readValue(json, Item.class))
                    .usingRecursiveComparison()
                    .isEqualTo(item);
            assertThat(three.readValue(json, Item.class))
                    .usingRecursiveComparison()
                    .isEqualTo(item);
            for (Object typed : List.of(new Typed(ID), new Typed(new long[] {ID}), new Asked(7))) {
                assertThat(List.of(two.writeValueAsString(typed), three.writeValueAsString(typed)))
                        .containsOnly(new ObjectMapper().writeValueAsString(typed));
            }
        });
        onANode.withPropertyValues("rimeid.json-strings=false")
                .run(context ->
                        assertThat(context).doesNotHaveBean(Module.class).doesNotHaveBean(JacksonModule.class));
    }
}
