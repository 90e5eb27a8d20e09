package io.ringstream.membership.internal.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.membership.Agent;
import io.ringstream.membership.Counters;
import io.ringstream.membership.GossipKey;
import io.ringstream.membership.SampleFrames;
import io.ringstream.membership.internal.codec.Limits;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.ToLongFunction;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sends invalid frames to a real agent. After each test, the agent must still accept a new member. */
class InvalidFramesTest {
    private static final byte[] ANNOUNCEMENT_FRAME = SampleFrames.parse(
                    "state_update {announcement {version: 1 value: 'plaintext'}}")
            .toByteArray();

    private final GossipKey key = GossipKey.generate();
    private final Agent agent = Agent.builder().key(key).start();
    private final List<Socket> sockets = new ArrayList<>();

    @AfterEach
    void assertAgentStillAcceptsMembers() throws IOException {
        try (agent;
                Agent validPeer = createJoiningBuilder().key(key).start()) {
            waitUntil(() -> agent.snapshot().members().size() == 2);
            assertTrue(agent.snapshot().members().contains(validPeer.self()));
        } finally {
            for (Socket socket : sockets) {
                socket.close();
            }
        }
    }

    @Test
    void wrongKeyOrClusterNameIsRejectedAndCountedOnBothSides() {
        for (Agent.Builder builder : List.of(
                createJoiningBuilder().key(GossipKey.generate()),
                createJoiningBuilder(),
                createJoiningBuilder().key(key).cluster("other"))) {
            try (Agent unauthenticated = builder.start()) {
                waitUntil(() -> unauthenticated.counters().unauthentic() > 0);
                assertEquals(1, unauthenticated.snapshot().members().size());
            }
        }
        waitUntil(() -> agent.counters().unauthentic() >= 3);
        assertEquals(0, agent.counters().received());
    }

    @Test
    void frameReplayOnSameConnectionIsRejected() throws IOException {
        Client client = new Client().completeHandshake();
        byte[] frame = client.cipher.encrypt(ANNOUNCEMENT_FRAME);
        assertFalse(new String(frame, ISO_8859_1).contains("plaintext"));
        client.write(frame);
        client.write(frame);
        waitForCount(1, Counters::unauthentic);
        assertEquals(1, agent.counters().received());
    }

    @Test
    void connectionReplayIsRejected() throws IOException {
        Client recorded = new Client().completeHandshake();
        recorded.write(recorded.cipher.encrypt(ANNOUNCEMENT_FRAME));
        waitForCount(1, Counters::received);
        new Client().write(recorded.written.toByteArray());
        waitForCount(1, Counters::unauthentic);
        assertEquals(1, agent.counters().received());
    }

    @Test
    void modifiedFrameIsDropped() throws IOException {
        Client client = new Client().completeHandshake();
        byte[] frame = client.cipher.encrypt(ANNOUNCEMENT_FRAME);
        frame[10] ^= 1;
        client.write(frame);
        waitForCount(1, Counters::unauthentic);
        assertEquals(0, agent.counters().received());
    }

    @Test
    void oversizedFrameIsDroppedByLengthPrefix() throws IOException {
        new Client().completeHandshake().write(encodeLength(Limits.MAX_FRAME_BYTES + FrameCipher.TAG_BYTES + 1));
        new Client().completeHandshake().write(encodeLength(-1));
        Client unauthenticated = new Client();
        unauthenticated.write(unauthenticated.salt);
        unauthenticated.write(encodeLength(InboundHandler.MAX_IDENTITY_BYTES + FrameCipher.TAG_BYTES + 1));
        waitForCount(3, Counters::oversized);
    }

    @Test
    void truncatedFrameIsDropped() throws IOException {
        Client client = new Client().completeHandshake();
        client.write(Arrays.copyOf(client.cipher.encrypt(ANNOUNCEMENT_FRAME), 20));
        client.socket.close();
        waitForCount(1, Counters::truncated);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "ping {kind: ACK correlation_id: 'c'}",
                "gossip_batch {messages {origin: 'peer'}}",
                "gossip_batch {messages {origin: 'peer' sequence: -1 status {id: 'peer' state: ALIVE}}}",
                "state_update {members {status {id: 'peer' state: ALIVE} metadata {address: 'nowhere'}}}",
                "sync {endpoints {endpoint: 'x' version: 9223372036854775807}}",
                "probe_response {endpoint: 'x' outcome: 9}"
            })
    void malformedMessageIsDroppedAndConnectionStaysOpen(String text) throws IOException {
        Client client = new Client().completeHandshake();
        client.write(client.cipher.encrypt(SampleFrames.parse(text).toByteArray()));
        client.write(client.cipher.encrypt(InboundFixture.IDENTITY));
        String leave = "gossip_batch {messages {origin: 'peer' status {id: 'gone' state: LEFT}}}";
        client.write(client.cipher.encrypt(SampleFrames.parse(leave).toByteArray()));
        waitForCount(2, Counters::tableRows);
        assertEquals(2, agent.counters().malformed());
    }

    @Test
    void repeatedMalformedFramesAreAllCountedAndLoggedOnce() throws IOException {
        PrintStream original = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, UTF_8));
        try {
            Client client = new Client().completeHandshake();
            for (int i = 0; i < 2000; i++) {
                client.write(client.cipher.encrypt(new byte[] {-1}));
            }
            waitForCount(2000, Counters::malformed);
        } finally {
            System.setErr(original);
        }
        assertEquals(
                1,
                log.toString(UTF_8)
                        .lines()
                        .filter(line -> line.contains("Dropped"))
                        .count());
    }

    @Test
    void idleUnauthenticatedConnectionsDoNotBlockMembers() throws IOException {
        for (int i = 0; i < Acceptor.MAX_UNAUTHENTICATED + 10; i++) {
            sockets.add(new Socket(
                    agent.boundAddress().getAddress(), agent.boundAddress().getPort()));
        }
        // The read returns only when the agent closes the oldest connection.
        sockets.get(0).setSoTimeout(30_000);
        assertEquals(
                Integer.BYTES + FrameCipher.RANDOM_BYTES,
                sockets.get(0).getInputStream().readAllBytes().length);
    }

    private Agent.Builder createJoiningBuilder() {
        return Agent.builder().seeds(List.of(agent.self().address()));
    }

    private void waitForCount(long expected, ToLongFunction<Counters> counter) {
        waitUntil(() -> counter.applyAsLong(agent.counters()) == expected);
    }

    private static void waitUntil(Callable<Boolean> condition) {
        Awaitility.await()
                .pollInterval(Duration.ofMillis(2))
                .atMost(Duration.ofSeconds(30))
                .until(condition);
    }

    private static byte[] encodeLength(int value) {
        return ByteBuffer.allocate(Integer.BYTES).putInt(value).array();
    }

    /** The connecting side of the handshake, with the correct key. */
    private final class Client {
        final Socket socket = new Socket(
                agent.boundAddress().getAddress(), agent.boundAddress().getPort());
        final ByteArrayOutputStream written = new ByteArrayOutputStream();
        final byte[] salt = FrameCipher.generateRandomBytes();
        final FrameCipher cipher;

        Client() throws IOException {
            sockets.add(socket);
            socket.setSoTimeout(30_000);
            DataInputStream in = new DataInputStream(socket.getInputStream());
            assertEquals(FrameCipher.MAGIC, in.readInt());
            cipher = new FrameCipher(
                    new ClusterSecret("default", key.bytes()), in.readNBytes(FrameCipher.RANDOM_BYTES), salt);
        }

        Client completeHandshake() throws IOException {
            write(salt);
            write(cipher.encrypt(InboundFixture.IDENTITY));
            return this;
        }

        void write(byte[] bytes) throws IOException {
            written.writeBytes(bytes);
            socket.getOutputStream().write(bytes);
        }
    }
}
