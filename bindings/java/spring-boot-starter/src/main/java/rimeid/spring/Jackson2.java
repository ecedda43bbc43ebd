package rimeid.spring;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.BeanProperty;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.jsontype.TypeSerializer;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.ContextualSerializer;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import java.io.IOException;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Has Jackson 2 write a long that JavaScript would round as a string. It shares no type with Jackson 3. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(SimpleModule.class)
@ConditionalOnProperty(name = "rimeid.json-strings", matchIfMissing = true)
class Jackson2 {
    @Bean
    SimpleModule rimeidJackson2Module() {
        return new SimpleModule("rimeid")
                .addSerializer(Long.class, new One())
                .addSerializer(long.class, new One())
                .addSerializer(long[].class, new Many());
    }

    private static final class One extends JsonSerializer<Long> implements ContextualSerializer {
        /** A property that asks for a string gets one, whatever its value. */
        @Override
        public JsonSerializer<?> createContextual(SerializerProvider context, BeanProperty property) {
            if (property == null) {
                return this;
            }
            JsonFormat.Value format = property.findPropertyFormat(context.getConfig(), Long.class);
            return format.getShape() == JsonFormat.Shape.STRING ? ToStringSerializer.instance : this;
        }

        @Override
        public void serialize(Long number, JsonGenerator out, SerializerProvider context) throws IOException {
            if (JavaScript.isSafeInteger(number)) {
                out.writeNumber(number);
            } else {
                out.writeString(number.toString());
            }
        }

        /** A mapper that records types, as a cache's does, must read a long back. It gets Jackson's own form. */
        @Override
        public void serializeWithType(Long number, JsonGenerator out, SerializerProvider context, TypeSerializer types)
                throws IOException {
            var id = types.writeTypePrefix(out, types.typeId(number, JsonToken.VALUE_NUMBER_INT));
            out.writeNumber(number);
            types.writeTypeSuffix(out, id);
        }
    }

    private static final class Many extends JsonSerializer<long[]> {
        private final One one = new One();

        @Override
        public void serialize(long[] numbers, JsonGenerator out, SerializerProvider context) throws IOException {
            out.writeStartArray();
            for (long number : numbers) {
                one.serialize(number, out, context);
            }
            out.writeEndArray();
        }

        @Override
        public void serializeWithType(
                long[] numbers, JsonGenerator out, SerializerProvider context, TypeSerializer types)
                throws IOException {
            var id = types.writeTypePrefix(out, types.typeId(numbers, JsonToken.START_ARRAY));
            for (long number : numbers) {
                out.writeNumber(number);
            }
            types.writeTypeSuffix(out, id);
        }

        @Override
        public boolean isEmpty(SerializerProvider context, long[] numbers) {
            return numbers.length == 0;
        }
    }
}
