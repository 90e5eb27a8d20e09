package io.ringstream.spring;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.ringstream.Codec;
import io.ringstream.codec.JacksonCodec;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.Order;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.json.JsonMapper;

/** Creates JSON codecs with the application's own mapper: Jackson 3 in Boot 4, and Jackson 2 in Boot 3. */
interface JsonCodecs {
    /** Returns a codec for {@code type}, or null if the application has no mapper of this Jackson version. */
    @Nullable
    Codec<Object> createCodec(Type type);

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(JsonMapper.class)
    final class Jackson3 {
        @Bean
        @Order(1)
        JsonCodecs ringstreamJackson3(ObjectProvider<JsonMapper> mappers) {
            return type -> {
                JsonMapper mapper = mappers.getIfAvailable();
                if (mapper == null) {
                    return null;
                }
                ObjectReader reader = mapper.readerFor(mapper.constructType(type));
                return Codec.of(mapper::writeValueAsBytes, reader::readValue);
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ObjectMapper.class)
    final class Jackson2 {
        @Bean
        @Order(2)
        JsonCodecs ringstreamJackson2(ObjectProvider<ObjectMapper> mappers) {
            return type -> {
                ObjectMapper mapper = mappers.getIfAvailable();
                return mapper == null
                        ? null
                        : JacksonCodec.of(mapper, new TypeReference<Object>() {
                            @Override
                            public Type getType() {
                                return type;
                            }
                        });
            };
        }
    }
}
