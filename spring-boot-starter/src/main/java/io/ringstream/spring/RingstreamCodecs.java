package io.ringstream.spring;

import com.google.protobuf.Internal;
import com.google.protobuf.MessageLite;
import io.ringstream.Codec;
import io.ringstream.codec.ProtobufCodec;
import java.util.Objects;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.ResolvableType;

/**
 * Resolves the codec for a type, so that publishers and listeners use the same one. It prefers a {@code Codec} bean for
 * the type, then the built-in codecs for strings, byte arrays and protobuf messages, and then JSON with the
 * application's mapper.
 */
public final class RingstreamCodecs {
    private final BeanFactory beanFactory;
    private final ObjectProvider<JsonCodecs> jsonCodecFactories;

    RingstreamCodecs(BeanFactory beanFactory, ObjectProvider<JsonCodecs> jsonCodecFactories) {
        this.beanFactory = beanFactory;
        this.jsonCodecFactories = jsonCodecFactories;
    }

    /**
     * Returns the codec that listeners use for a type.
     *
     * @param <T> the value type
     * @param type the class of the values
     * @return the codec
     * @throws IllegalArgumentException if no codec matches {@code type} and the application has no Jackson mapper
     * @throws org.springframework.beans.BeansException if several {@code Codec} beans match and none is primary
     */
    @SuppressWarnings("unchecked") // resolveCodec returns a codec for the given type.
    public <T> Codec<T> of(Class<T> type) {
        return (Codec<T>) resolveCodec(ResolvableType.forClass(type));
    }

    Codec<?> resolveCodec(ResolvableType type) {
        Codec<?> codecBean = beanFactory
                .<Codec<?>>getBeanProvider(ResolvableType.forClassWithGenerics(Codec.class, type))
                .getIfAvailable();
        Class<?> rawType = type.toClass();
        if (codecBean != null) {
            return codecBean;
        } else if (rawType == String.class) {
            return Codec.text();
        } else if (rawType == byte[].class) {
            return Codec.bytes();
        } else if (MessageLite.class.isAssignableFrom(rawType)) {
            return ProtobufCodec.of(Internal.getDefaultInstance(rawType.asSubclass(MessageLite.class))
                    .getParserForType());
        }
        return jsonCodecFactories
                .orderedStream()
                .map(factory -> factory.createCodec(type.getType()))
                .filter(Objects::nonNull)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("there is no codec for " + type + "; declare a Codec<"
                        + rawType.getSimpleName() + "> bean, or add spring-boot-starter-json"));
    }
}
