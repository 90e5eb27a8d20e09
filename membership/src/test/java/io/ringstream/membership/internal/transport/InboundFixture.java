package io.ringstream.membership.internal.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.ringstream.membership.internal.transport.FrameStats.DropReason;
import io.ringstream.proto.Gossip.Identity;
import java.util.Arrays;

/** An {@link InboundHandler} on an embedded channel, for the fuzzer. */
public final class InboundFixture {
    static final byte[] IDENTITY = Identity.newBuilder()
            .setId("peer")
            .setAddress("127.0.0.1:2")
            .build()
            .toByteArray();

    private static final ClusterSecret CLUSTER_SECRET = new ClusterSecret("fuzz", new byte[32]);
    private static final byte[] ZERO_BYTES = new byte[FrameCipher.RANDOM_BYTES];

    private final FrameStats frameStats = new FrameStats();
    private final InboundHandler handler =
            new InboundHandler(CLUSTER_SECRET, ZERO_BYTES, frameStats, (sender, frame) -> {});
    private final EmbeddedChannel channel = new EmbeddedChannel(handler);
    private final FrameCipher cipher = new FrameCipher(CLUSTER_SECRET, ZERO_BYTES, ZERO_BYTES);

    private InboundFixture() {
        write(ZERO_BYTES);
    }

    /** Asserts that unencrypted bytes are rejected and counted as one drop, both before and after the handshake. */
    public static void checkAsStream(byte[] bytes) {
        InboundFixture fixture = new InboundFixture();
        if (bytes.length % 2 == 0) {
            fixture.write(fixture.cipher.encrypt(IDENTITY));
        }
        fixture.write(bytes);
        fixture.channel.finishAndReleaseAll();
        assertFalse(fixture.handler.isAuthenticated() && bytes.length % 2 == 1);
        assertEquals(0, fixture.frameStats.getReceivedCount());
        assertEquals(Math.min(bytes.length, 1), fixture.countDrops());
    }

    /**
     * Asserts that an encrypted message is either accepted or counted as dropped, both as an identity and as a frame.
     */
    public static void checkAsMessage(byte[] message) {
        InboundFixture asIdentity = new InboundFixture();
        asIdentity.write(asIdentity.cipher.encrypt(message));
        asIdentity.channel.finishAndReleaseAll();
        assertNotEquals(asIdentity.handler.isAuthenticated(), asIdentity.countDrops() == 1);

        InboundFixture asFrame = new InboundFixture();
        asFrame.write(asFrame.cipher.encrypt(IDENTITY));
        asFrame.write(asFrame.cipher.encrypt(message));
        assertTrue(asFrame.channel.isOpen());
        asFrame.channel.finishAndReleaseAll();
        assertEquals(1, asFrame.frameStats.getReceivedCount() + asFrame.countDrops());
    }

    /** Writes {@code bytes} in two fragments, as TCP may deliver them. */
    private void write(byte[] bytes) {
        int splitIndex = Math.floorMod(Arrays.hashCode(bytes), bytes.length + 1);
        channel.writeInbound(Unpooled.copiedBuffer(bytes, 0, splitIndex));
        if (channel.isOpen()) {
            channel.writeInbound(Unpooled.copiedBuffer(bytes, splitIndex, bytes.length - splitIndex));
        }
    }

    private long countDrops() {
        return Arrays.stream(DropReason.values())
                .mapToLong(frameStats::getDroppedCount)
                .sum();
    }
}
