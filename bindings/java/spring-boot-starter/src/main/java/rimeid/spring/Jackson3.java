package rimeid.spring;

import com.fasterxml.jackson.annotation.JsonFormat;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.jsontype.TypeSerializer;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.std.ToStringSerializer;

/** Has Jackson 3 write a long that JavaScript would round as a string. It shares no type with Jackson 2. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(SimpleModule.class)
@ConditionalOnProperty(name = "rimeid.json-strings", matchIfMissing = true)
class Jackson3 {
    @Bean
    SimpleModule rimeidJackson3Module() {
        return new SimpleModule("rimeid")
                .addSerializer(Long.class, new One())
                .addSerializer(long.class, new One())
                .addSerializer(long[].class, new Many());
    }

    private static final class One extends ValueSerializer<Long> {
        /** A property that asks for a string gets one, whatever its value. */
        @Override
        public ValueSerializer<?> createContextual(SerializationContext context, BeanProperty property) {
            if (property == null) {
                return this;
            }
            JsonFormat.Value format = property.findPropertyFormat(context.getConfig(), Long.class);
            return format.getShape() == JsonFormat.Shape.STRING ? ToStringSerializer.instance : this;
        }

        @Override
        public void serialize(Long number, JsonGenerator out, SerializationContext context) {
            if (JavaScript.isSafeInteger(number)) {
                out.writeNumber(number);
            } else {
                out.writeString(number.toString());
            }
        }

        /** A mapper that records types, as a cache's does, must read a long back. It gets Jackson's own form. */
        @Override
        public void serializeWithType(
                Long number, JsonGenerator out, SerializationContext context, TypeSerializer types) {
            var id = types.writeTypePrefix(out, context, types.typeId(number, JsonToken.VALUE_NUMBER_INT));
            out.writeNumber(number);
            types.writeTypeSuffix(out, context, id);
        }
    }

    private static final class Many extends ValueSerializer<long[]> {
        private final One one = new One();

        @Override
        public void serialize(long[] numbers, JsonGenerator out, SerializationContext context) {
            out.writeStartArray();
            for (long number : numbers) {
                one.serialize(number, out, context);
            }
            out.writeEndArray();
        }

        @Override
        public void serializeWithType(
                long[] numbers, JsonGenerator out, SerializationContext context, TypeSerializer types) {
            var id = types.writeTypePrefix(out, context, types.typeId(numbers, JsonToken.START_ARRAY));
            for (long number : numbers) {
                out.writeNumber(number);
            }
            types.writeTypeSuffix(out, context, id);
        }

        @Override
        public boolean isEmpty(SerializationContext context, long[] numbers) {
            return numbers.length == 0;
        }
    }
}
