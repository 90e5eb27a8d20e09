package io.ringstream.internal.transport.lettuce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.RingstreamException;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.StreamEntry;
import io.ringstream.testkit.RedisServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ExternalStreamClientTimeoutTest {
    private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(1);
    private static final int CHUNK_BYTES = 4096;
    private static final Duration CHUNK_INTERVAL = Duration.ofMillis(20);

    /** Takes 2.5 idle timeouts in each direction. */
    private static final int VALUE_BYTES = 125 * CHUNK_BYTES;

    /** The proxy accepts only one connection, so a retry would fail the test. */
    @Test
    void slowTransferIsNotTimedOutInEitherDirection() throws IOException {
        try (RedisServer server = RedisServer.start();
                var proxy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                var upstream = new Socket(InetAddress.getLoopbackAddress(), server.port());
                ExternalStreamClient stream =
                        openStream(server, (InetSocketAddress) proxy.getLocalSocketAddress(), () -> {
                            try (Socket client = proxy.accept()) {
                                Thread.startVirtualThread(() -> copySlowly(upstream, client));
                                copySlowly(client, upstream);
                            }
                        })) {
            stream.addEntries(
                    List.of(new StreamEntry(new Position(1, 0), List.of("f".getBytes(UTF_8), new byte[VALUE_BYTES]))));

            List<StreamEntry> entries =
                    stream.readRange(Position.START, Position.END, 8).entries();

            assertEquals(VALUE_BYTES, entries.getFirst().fieldsAndValues().getLast().length);
        }
    }

    @Test
    void unresponsiveServerFailsWithTheTimeout() {
        try (RedisServer server = RedisServer.start();
                ExternalStreamClient stream = openStream(server, server.socketAddress(), () -> {})) {
            server.freeze();

            var failure = assertThrows(RingstreamException.class, stream::fetchLength);

            assertTrue(failure.getMessage().contains("did not answer in 1 s"), failure::getMessage);
        }
    }

    private interface ProxyTask {
        void run() throws IOException;
    }

    private static ExternalStreamClient openStream(
            RedisServer server, InetSocketAddress mappedAddress, ProxyTask proxy) {
        Thread.startVirtualThread(() -> {
            try {
                proxy.run();
            } catch (IOException _) {
                // The test has closed the proxy.
            }
        });
        var config = new ConnectionConfig(() -> null, false, null, null, _ -> mappedAddress, 10_000);
        return new ExternalStreamClient(Address.parse(server.address()), config, "orders", IDLE_TIMEOUT);
    }

    private static void copySlowly(Socket source, Socket destination) {
        byte[] chunk = new byte[CHUNK_BYTES];
        try {
            int length;
            while ((length = source.getInputStream().read(chunk)) >= 0) {
                destination.getOutputStream().write(chunk, 0, length);
                Thread.sleep(CHUNK_INTERVAL);
            }
        } catch (IOException | InterruptedException _) {
            // The test has closed the sockets.
        }
    }
}
