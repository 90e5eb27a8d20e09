package io.ringstream.membership.internal.swim;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.google.protobuf.DiscardUnknownFieldsParser;
import com.google.protobuf.InvalidProtocolBufferException;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.Identity;
import io.scalecube.cluster.transport.api.Message;

/** Gives the fuzzer access to the package-private {@link MessageConverter}. */
public final class MessageConverterFixture {
    private static final MessageConverter CONVERTER =
            new MessageConverter(new ScalecubeReflection(MessageConverter.class.getClassLoader()));

    private MessageConverterFixture() {}

    /** Asserts that a valid ping or gossip frame is unchanged by conversion to a scalecube message and back. */
    public static void checkRoundTrip(Frame frame) {
        if (frame.hasPing() || frame.hasGossipBatch()) {
            Message message = frame.hasPing()
                    ? CONVERTER.toMessage(frame.getPing())
                    : CONVERTER.toMessage(frame.getGossipBatch(), Identity.getDefaultInstance());
            assertEquals(discardUnknownFields(frame), discardUnknownFields(CONVERTER.toFrame(message)));
        }
    }

    private static Frame discardUnknownFields(Frame frame) {
        try {
            return DiscardUnknownFieldsParser.wrap(Frame.parser()).parseFrom(frame.toByteArray());
        } catch (InvalidProtocolBufferException e) {
            throw new AssertionError(e);
        }
    }
}
