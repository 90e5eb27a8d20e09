package io.ringstream.codec;

import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import io.ringstream.Codec;

/** Creates codecs that store protobuf messages in the binary wire format. */
public final class ProtobufCodec {
    private ProtobufCodec() {}

    /**
     * Creates a codec for one message type.
     *
     * @param <T> the message type
     * @param parser the message type's parser, such as {@code Order.parser()}
     * @return a codec that stores the serialized message in the field {@link Codec#FIELD}
     */
    public static <T extends MessageLite> Codec<T> of(Parser<T> parser) {
        return Codec.of(MessageLite::toByteArray, parser::parseFrom);
    }
}
